//! The parser returns a syntax tree or a located error.

#![no_main]

use fencepost_fuzz::{assert_valid_span, split_files};
use fencepost_grammar::ast::Item;
use fencepost_grammar::{Bump, Options, Sources, parse_translation_unit};

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let files = split_files(input);
    let mut sources = Sources::default();
    let arena = Bump::new();
    let main = sources.add_file("main.c".into(), files[0].1.into());
    match parse_translation_unit(&arena, &mut sources, main, &Options::default(), &files) {
        Err(error) => assert_valid_span(&sources, error.span),
        Ok(unit) => {
            assert_eq!(unit.items.len(), unit.extents.len());
            for item in &unit.items {
                if let Item::Malformed(malformed_item) = item {
                    assert_valid_span(&sources, malformed_item.error_span);
                }
            }
            unit.tainted_regions.iter().for_each(|region| assert_valid_span(&sources, region.span));
            unit.assertions.iter().for_each(|assertion| assert_valid_span(&sources, assertion.span));
        }
    }
});
