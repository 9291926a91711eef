//! Any CSV or JSON file results in executable tests, or in an error message.

#![no_main]

use std::sync::LazyLock;

use fencepost_core::FunctionId;
use fencepost_core::format::read_tests;
use fencepost_core::request::{Build, Command, Options};
use fencepost_core::target::Target;
use fencepost_core::workspace::{Config, Project};
use fencepost_fuzz::{SUBJECT, analyse_project, compile_project, create_build, render_error};

/// The compiled [`SUBJECT`] and its functions, for which every input is parsed.
static COMPILED_SUBJECT: LazyLock<(Project, Vec<FunctionId>)> = LazyLock::new(|| {
    let project = compile_subject();
    let functions = fencepost_core::select(&project.program, &Options::default()).unwrap();
    (project, functions)
});

libfuzzer_sys::fuzz_target!(|text: &str| {
    let (project, functions) = &*COMPILED_SUBJECT;
    let Some(tests) = render_error(read_tests("tests", text, &project.program, functions)) else { return };
    if !tests.is_empty() {
        let options = Options {
            command: Command::Cover,
            functions: tests.keys().cloned().collect(),
            criteria: Vec::new(),
            tests: Some(tests),
            ..Options::default()
        };
        // A workspace owns its project, so the analysis needs another compilation.
        analyse_project(compile_subject(), options);
    }
});

fn compile_subject() -> Project {
    let build = Build { target: Target::default(), ..create_build(&SUBJECT) };
    compile_project(Config::default(), build, &SUBJECT).unwrap()
}
