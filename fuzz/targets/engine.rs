//! Every program that compiles can be analysed and rendered without a panic.

#![no_main]

use fencepost_core::request::{Command, Options};
use fencepost_core::target::Target;
use fencepost_core::workspace::Config;
use fencepost_fuzz::{analyse_project, compile_project, create_build, split_files};

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let files = split_files(input);
    let Some(project) = compile_project(Config::default(), create_build(&files), &files) else { return };
    // The remainder of this division selects the target, and the bits of the quotient select the options.
    let is_bit_set = |index: usize| ((input.len() / Target::ALL.len()) >> index) & 1 == 1;
    let options = Options {
        command: if is_bit_set(0) && is_bit_set(1) { Command::Check } else { Command::Mutate },
        inline: is_bit_set(2),
        with_callees: is_bit_set(3),
        kill: true,
        details: true,
        ..Options::default()
    };
    analyse_project(project, options);
});
