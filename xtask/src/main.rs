//! The project's development tasks, run as `cargo xtask TASK`.

mod architecture;
mod bench;
mod bench_project;
mod cache_keys;
mod dist;
mod fuzz;
mod packages;
mod pgo;
mod playground;
mod sysroot;
mod toolchain;

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, bail, ensure};

const USAGE: &str = "usage: cargo xtask TASK

  setup        install the compilers, CBMC and the browser that the tests need; missing Debian packages need sudo
  test         run `setup`, then the tests of every crate and of the playground; --lint adds `lint`
  lint         check formatting, lints, and the imports between modules
  bench        time the corpus, against CBMC if that is on the PATH: bench [BINARY]
               or time each command on your own code: bench DIRECTORY [BINARY] [-- FLAGS]
  dist         build the release files into target/dist: dist [linux] [windows] [npm] [--quick]
  fuzz         run a fuzz target: fuzz TARGET [SECONDS]; needs nightly Rust and cargo-fuzz
  playground   build the playground into playground/dist; --quick skips most optimisation";

/// Every native build selects these packages, and so the same features of each dependency. The browser tests cover the one left out.
const NATIVE_PACKAGE_FLAGS: [&str; 3] = ["--workspace", "--exclude", "fencepost-wasm"];
const INTEGRATION_TEST_FLAGS: [&str; 4] = ["--test", "*", "--bin", "xtask"];
/// The unit tests need a second build of `fencepost-core`, whose optimisation would take far longer than they do.
const UNIT_TEST_FLAGS: [&str; 3] = ["--lib", "--config", "profile.dev.package.fencepost-core.opt-level=0"];

fn main() -> Result<()> {
    let get_argument = |index| std::env::args().nth(index);
    let has_flag = |flag: &str| std::env::args().any(|argument| argument == flag);
    match get_argument(1).as_deref() {
        Some("setup") => install_test_tools(),
        Some("test") => run_tests(has_flag("--lint")),
        Some("lint") => playground::build_playground(true).and_then(|()| run_lints()),
        Some("bench") => run_benchmark(&Vec::from_iter(std::env::args().skip(2))),
        Some("dist") => dist::build_distribution(&Vec::from_iter(std::env::args().skip(2))),
        Some("fuzz") => fuzz::run_fuzz_target(get_argument(2), get_argument(3)),
        Some("playground") => playground::build_playground(has_flag("--quick")),
        _ => bail!(USAGE),
    }
}

fn run_benchmark(arguments: &[String]) -> Result<()> {
    let (paths, flags) =
        arguments.split_at(arguments.iter().position(|argument| argument == "--").unwrap_or(arguments.len()));
    match paths.first().map(Path::new).filter(|path| path.is_dir()) {
        Some(directory) => bench_project::run_project_benchmark(
            &bench::find_binary(paths.get(1))?,
            directory,
            flags.get(1..).unwrap_or_default(),
        ),
        None => bench::run_benchmark(&bench::find_binary(paths.first())?),
    }
}

fn install_test_tools() -> Result<()> {
    packages::install_missing_packages()?;
    sysroot::install_missing_tools()
}

/// Each task has single-threaded phases, so they run in pairs. Cargo locks the target directory while it compiles, so only one
/// task of a pair may compile.
fn run_tests(includes_lints: bool) -> Result<()> {
    let run_cargo_test = |flags: &[&[&str]]| {
        run_command(create_cargo_command().args(["test", "--locked"]).args(NATIVE_PACKAGE_FLAGS).args(flags.concat()))
    };
    run_concurrently(|| run_cargo_test(&[&INTEGRATION_TEST_FLAGS, &["--no-run"]]), install_test_tools)?;
    run_concurrently(|| run_cargo_test(&[&INTEGRATION_TEST_FLAGS]), || playground::build_playground(true))?;
    run_concurrently(playground::test_playground, || {
        run_cargo_test(&[&UNIT_TEST_FLAGS])?;
        run_cargo_test(&[&["--doc"]])?;
        if includes_lints { run_lints() } else { Ok(()) }
    })
}

/// Requires a build of the playground.
fn run_lints() -> Result<()> {
    architecture::check_imports(get_workspace_root())?;
    cache_keys::check_program_scans(get_workspace_root())?;
    run_command(create_cargo_command().args(["fmt", "--all", "--check"]))?;
    run_command(create_cargo_command().args(["fmt", "--manifest-path", "fuzz/Cargo.toml", "--check"]))?;
    let clippy_arguments = ["clippy", "--workspace", "--all-targets", "--all-features", "--locked"];
    run_command(create_cargo_command().args(clippy_arguments).args(["--", "--deny", "warnings"]))?;
    playground::lint_playground()
}

fn get_workspace_root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().expect("xtask is a subdirectory of the workspace")
}

fn get_target_directory() -> PathBuf {
    get_workspace_root().join(std::env::var_os("CARGO_TARGET_DIR").unwrap_or_else(|| "target".into()))
}

fn create_cargo_command() -> Command {
    let mut command = Command::new(env!("CARGO"));
    command.current_dir(get_workspace_root());
    command
}

/// Waits for both tasks, and returns the error of `first_task`, or else the result of `second_task`.
fn run_concurrently(
    first_task: impl FnOnce() -> Result<()>,
    second_task: impl FnOnce() -> Result<()> + Send,
) -> Result<()> {
    std::thread::scope(|scope| {
        let second_thread = scope.spawn(second_task);
        first_task().and(second_thread.join().unwrap_or_else(|payload| std::panic::resume_unwind(payload)))
    })
}

/// Prints `command` and runs it. Returns an error unless its exit code is 0.
fn run_command(command: &mut Command) -> Result<()> {
    let arguments = std::iter::once(command.get_program()).chain(command.get_args());
    let command_line = arguments.map(|argument| argument.to_string_lossy()).collect::<Vec<_>>().join(" ");
    eprintln!("$ {command_line}");
    let status = command.status().with_context(|| format!("can't start `{command_line}`; is it installed?"))?;
    ensure!(status.success(), "`{command_line}` failed ({status})");
    Ok(())
}
