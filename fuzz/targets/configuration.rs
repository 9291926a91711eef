//! Any `fencepost.toml` results in options that the engine accepts, or in an error message. Its paths are never opened.

#![no_main]

use fencepost_core::request::Options;
use fencepost_core::workspace::Config;
use fencepost_fuzz::{SUBJECT, analyse_project, compile_project, create_build, render_error};

libfuzzer_sys::fuzz_target!(|text: &str| {
    apply_config(text);
});

fn apply_config(text: &str) -> Option<()> {
    let config = render_error(Config::parse("fencepost.toml".into(), text.into()))?;
    let build = config.create_build(create_build(&SUBJECT).units);
    let project = compile_project(config, build, &SUBJECT)?;
    render_error(project.config.validate_function_names(&project.program, |_| false))?;
    let options = project.config.create_options(&project.program);
    let name = options.buffers.keys().next().map_or("is_late", String::as_str).to_owned();
    analyse_project(project, Options { functions: vec![name], effort: 1, ..options })
}
