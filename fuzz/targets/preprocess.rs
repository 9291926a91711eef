//! The preprocessor returns tokens or a located error.

#![no_main]

use fencepost_fuzz::{assert_valid_span, split_files};
use fencepost_grammar::{Options, Sources, preprocess_translation_unit};

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let files = split_files(input);
    let mut sources = Sources::default();
    let main = sources.add_file("main.c".into(), files[0].1.into());
    if let Err(error) = preprocess_translation_unit(&mut sources, main, &Options::default(), &files) {
        assert_valid_span(&sources, error.span);
    }
});
