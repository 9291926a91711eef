//! Runs one of the targets in `fuzz/`, seeded from the corpus.

use std::fs;
use std::process::Command;

use anyhow::{Context, Result};

use crate::{create_cargo_command, get_workspace_root, run_command};

/// The corpus files that `fuzz/lib.rs` embeds as the program for the `tests` target.
const SUBJECT_FILES: [&str; 4] =
    ["export/stubs.c", "export/devices.c", "beyond/tlv_buffer_parser.c", "plain/contactor_sequencer.c"];

const DEFAULT_DURATION_SECONDS: &str = "900";

pub fn run_fuzz_target(target: Option<String>, seconds: Option<String>) -> Result<()> {
    let target = target.context("TARGET is missing: name one of the targets in fuzz/targets")?;
    let corpus_directory = format!("fuzz/corpus/{target}");
    fs::create_dir_all(get_workspace_root().join(&corpus_directory))?;
    let seed_directories: &[&str] = match &*target {
        "configuration" => &["fuzz/seeds"],
        "tests" => {
            let outputs = ["csv", "json"].map(|format| format!("--output={format}:{corpus_directory}/"));
            let sources = SUBJECT_FILES.map(|file| format!("corpus/{file}"));
            run_command(create_cargo_command().args(["run", "--", "gen", "--force"]).args(sources).args(outputs))?;
            &[]
        }
        _ => &["corpus", "core/tests/c/programs", "grammar/include"],
    };
    // The project has no unsafe code for a sanitiser to check. Only rustup's own `cargo` reads `+nightly`.
    run_command(
        Command::new("cargo")
            .current_dir(get_workspace_root())
            .args(["+nightly", "fuzz", "run", "--sanitizer=none", "--debug-assertions", &target, &corpus_directory])
            .args(seed_directories)
            .args(["--", "-dict=fuzz/c.dict", "-max_len=4096", "-timeout=20"])
            .arg(format!("-max_total_time={}", seconds.as_deref().unwrap_or(DEFAULT_DURATION_SECONDS))),
    )
}
