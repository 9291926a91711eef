//! Builds, tests and lints the npm package in `wasm` and the single-file page `playground/dist/fencepost.html`.

use std::path::PathBuf;
use std::process::Command;

use anyhow::Result;

use crate::{
    NATIVE_PACKAGE_FLAGS, create_cargo_command, get_target_directory, get_workspace_root, run_command, toolchain,
};

const WASM_TARGET: &str = "wasm32-unknown-unknown";
const PACKAGER: &str = "fencepost-packager";

/// `is_quick` selects the dev profile, which compiles faster and produces a larger and slower page.
pub fn build_playground(is_quick: bool) -> Result<()> {
    install_npm_packages()?;
    toolchain::install_target(WASM_TARGET)?;
    let (profile, profile_directory) = if is_quick { ("dev", "debug") } else { ("wasm", "wasm") };
    let build_arguments = ["build", "--package", "fencepost-wasm", "--target", WASM_TARGET, "--profile", profile];
    run_command(create_cargo_command().args(build_arguments))?;

    let module_path = get_target_directory().join(WASM_TARGET).join(profile_directory).join("fencepost_wasm.wasm");
    run_command(Command::new(build_packager(is_quick)?).arg(module_path).arg(get_workspace_root().join("wasm/pkg")))?;
    run_command(create_npm_command().args(["run", "build"]))
}

/// Returns the path of the packager. With `is_quick`, it links the same build of `fencepost-core` as the tests.
fn build_packager(is_quick: bool) -> Result<PathBuf> {
    let mut build = create_cargo_command();
    build.args(["build", "--bin", PACKAGER]).args(NATIVE_PACKAGE_FLAGS);
    if !is_quick {
        // The packager only reads the type declarations of `fencepost-core`, so that crate needs no optimisation.
        build.args(["--config", "profile.dev.package.fencepost-core.opt-level=0"]);
    }
    run_command(&mut build)?;
    Ok(get_target_directory().join("debug").join(PACKAGER))
}

/// Tests the built page in Chromium and Firefox, and the package in Node.js, against the binary that `cargo test` built.
pub fn test_playground() -> Result<()> {
    run_command(create_npm_command().arg("test").env("FENCEPOST", get_target_directory().join("debug/fencepost")))
}

/// Requires the TypeScript declarations that `build_playground` generates.
pub fn lint_playground() -> Result<()> {
    run_command(create_npm_command().args(["run", "check"]))
}

fn install_npm_packages() -> Result<()> {
    let get_modification_time = |path: &str| {
        get_workspace_root().join("playground").join(path).metadata().and_then(|metadata| metadata.modified()).ok()
    };
    if get_modification_time("node_modules/.package-lock.json") >= get_modification_time("package-lock.json") {
        return Ok(());
    }
    run_command(create_npm_command().args(["ci", "--no-audit", "--no-fund"]))
}

fn create_npm_command() -> Command {
    let mut command = Command::new(if cfg!(windows) { "npm.cmd" } else { "npm" });
    command.current_dir(get_workspace_root().join("playground"));
    command
}
