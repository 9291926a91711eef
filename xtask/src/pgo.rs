//! Records the profile for profile-guided optimisation of a release. The linker also uses it to group the functions that run,
//! which reduces the page faults of a short run.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Result, ensure};

use crate::{get_target_directory, get_workspace_root, run_command, toolchain};

/// Each directory, with the commands that run on each of its C files.
const TRAINING_RUNS: [(&str, &[&str]); 4] = [
    ("corpus", &["gen -c mbvc --format json", "mutate --kill", "gen --format c", "check"]),
    ("core/tests/c/verdicts", &["gen --format csv"]),
    ("core/tests/c/verdicts/check", &["check --format json", "check --harness --format json"]),
    ("core/tests/c/programs", &["run"]),
];

/// Returns the path of the profile. `build_executable` gets the flag that instruments all crates.
pub fn record_profile(build_executable: impl FnOnce(&str) -> Result<PathBuf>) -> Result<PathBuf> {
    let profdata_tool = toolchain::install_llvm_tool("llvm-profdata")?;
    let (directory, profile) = (get_target_directory().join("pgo"), get_target_directory().join("fencepost.profdata"));
    if directory.exists() {
        fs::remove_dir_all(&directory)?;
    }
    let executable = build_executable(&format!("-Cprofile-generate={}", directory.display()))?;
    for (source_directory, commands) in TRAINING_RUNS {
        for entry in walkdir::WalkDir::new(get_workspace_root().join(source_directory)).sort_by_file_name() {
            let path = entry?.into_path();
            if path.extension().is_some_and(|extension| extension == "c") {
                commands.iter().try_for_each(|arguments| run_training(&executable, arguments, &path))?;
            }
        }
    }
    run_command(Command::new(profdata_tool).args(["merge", "--output"]).args([&profile, &directory]))?;
    Ok(profile)
}

/// Accepts any exit code, since some sources have findings or need options.
fn run_training(executable: &Path, arguments: &str, source: &Path) -> Result<()> {
    let mut command = Command::new(executable);
    command.args(arguments.split(' ')).arg(source).arg("--no-config").env("FENCEPOST_CACHE", "off");
    let status = command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null()).status()?;
    ensure!(status.code().is_some(), "`fencepost {arguments} {}` ended with {status}", source.display());
    Ok(())
}
