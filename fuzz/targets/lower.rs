//! Lowering returns a located error, or a program that passes the IR verifier, has valid spans and can be inlined.

#![no_main]

use fencepost_core::request::Options;
use fencepost_core::workspace::{Config, Workspace};
use fencepost_fuzz::{assert_valid_span, compile_project, create_build, split_files};

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let files = split_files(input);
    let Some(project) = compile_project(Config::default(), create_build(&files), &files) else { return };
    let program = &project.program;
    program.warnings.iter().for_each(|warning| assert_valid_span(&program.sources, warning.span));
    for definition in program.functions.iter().filter_map(|function| function.get_definition()) {
        for root in definition.statements.iter().filter_map(|statement| statement.get_expr()) {
            root.visit_preorder(&mut |expr| assert_valid_span(&program.sources, expr.span));
        }
    }
    Workspace::new(project, Options::default()).unwrap().render_inlined_source();
});
