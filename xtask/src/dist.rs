//! Builds the release files into `target/dist`: an archive for each platform, the npm package, and their checksums.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, bail, ensure};

use crate::{
    NATIVE_PACKAGE_FLAGS, create_cargo_command, get_target_directory, get_workspace_root, pgo, playground, run_command,
    toolchain,
};

const VERSION: &str = env!("CARGO_PKG_VERSION");
/// The source that each executable must analyse before it is packaged.
const SMOKE_TEST_SOURCE: &str = "corpus/papers/figure1_masked_boundary.c";

struct Platform {
    name: &'static str,
    rust_target: &'static str,
    /// The directory of the executable in the npm package, as Node.js names the platform and the architecture.
    node_name: &'static str,
    executable_name: &'static str,
    rustc_arguments: &'static [&'static str],
    /// The host can record a profile of the executable, and optimise it with that.
    uses_profile: bool,
    /// The program that runs the executable on the Linux host.
    runner: &'static str,
}

const PLATFORMS: [Platform; 2] = [
    Platform {
        name: "linux",
        rust_target: "x86_64-unknown-linux-gnu",
        node_name: "linux-x64",
        executable_name: "fencepost",
        rustc_arguments: &["-Ctarget-feature=+crt-static", "-Crelocation-model=static", "-Cstrip=symbols"],
        uses_profile: true,
        runner: "env",
    },
    Platform {
        name: "windows",
        rust_target: "x86_64-pc-windows-gnu",
        node_name: "win32-x64",
        executable_name: "fencepost.exe",
        // The main thread analyses functions too, and its default stack on Windows is too small.
        rustc_arguments: &["-Clink-arg=-Wl,--stack,134217728", "-Cstrip=symbols"],
        uses_profile: false,
        runner: "wine",
    },
];

/// Builds the files that `arguments` name: `linux`, `windows` and `npm`, or all of them. With `--quick`, the executables are
/// those of the dev profile.
pub fn build_distribution(arguments: &[String]) -> Result<()> {
    let (flags, names): (Vec<_>, Vec<_>) =
        arguments.iter().map(String::as_str).partition(|&argument| argument == "--quick");
    if let Some(name) =
        names.iter().find(|&&name| name != "npm" && PLATFORMS.iter().all(|platform| platform.name != name))
    {
        bail!("unknown argument `{name}`; expected linux, windows, npm or --quick");
    }
    let (is_quick, is_selected) = (!flags.is_empty(), |name| names.is_empty() || names.contains(&name));
    let (output_directory, native_directory) =
        (get_target_directory().join("dist"), get_workspace_root().join("wasm/native"));
    // A file of an earlier build must not enter this release.
    for directory in [&output_directory, &native_directory].into_iter().filter(|directory| directory.exists()) {
        fs::remove_dir_all(directory)?;
    }
    for platform in PLATFORMS.iter().filter(|platform| is_selected(platform.name)) {
        let executable = build_executable(platform, is_quick)?;
        let mut smoke_test = Command::new(platform.runner);
        smoke_test.arg(&executable).args([
            "mutate",
            SMOKE_TEST_SOURCE,
            "--kill",
            "--fail-under",
            "100",
            "--format",
            "summary",
        ]);
        run_command(smoke_test.current_dir(get_workspace_root()))?;
        write_archive(platform, &executable, &output_directory)?;
        copy_file(&executable, &native_directory.join(platform.node_name))?;
    }
    if is_selected("npm") {
        ensure!(native_directory.exists(), "the npm package needs an executable; name a platform too");
        playground::build_playground(is_quick)?;
        let mut pack = Command::new("npm");
        run_command(
            pack.args(["pack", "--pack-destination"])
                .arg(&output_directory)
                .current_dir(get_workspace_root().join("wasm")),
        )?;
    }
    run_command(Command::new("sh").args(["-c", "sha256sum fencepost-* > SHA256SUMS"]).current_dir(&output_directory))
}

/// Returns the path of the executable for `platform`.
fn build_executable(platform: &Platform, is_quick: bool) -> Result<PathBuf> {
    if is_quick && platform.name == "linux" {
        run_command(
            create_cargo_command().args(["build", "--bin", "fencepost", "--locked"]).args(NATIVE_PACKAGE_FLAGS),
        )?;
        return Ok(get_target_directory().join("debug/fencepost"));
    }
    toolchain::install_target(platform.rust_target)?;
    if !platform.uses_profile {
        return compile_executable(platform, is_quick, None);
    }
    let profile = pgo::record_profile(|flag| compile_executable(platform, false, Some(flag)))?;
    compile_executable(platform, false, Some(&format!("-Cprofile-use={}", profile.display())))
}

/// Passes `rustc_flag` to every crate. Returns the path of the executable.
fn compile_executable(platform: &Platform, is_quick: bool, rustc_flag: Option<&str>) -> Result<PathBuf> {
    let mut build = create_cargo_command();
    build.envs(rustc_flag.map(|flag| ("CARGO_ENCODED_RUSTFLAGS", flag)));
    let (profile, directory) = if is_quick { ("dev", "debug") } else { ("release", "release") };
    build.args(["rustc", "--profile", profile, "--locked", "--package", "fencepost", "--bin", "fencepost"]);
    run_command(build.args(["--target", platform.rust_target, "--"]).args(platform.rustc_arguments))?;
    Ok(get_target_directory().join(platform.rust_target).join(directory).join(platform.executable_name))
}

/// Writes an archive of one directory, which has `executable`, the README and the licences.
fn write_archive(platform: &Platform, executable: &Path, output_directory: &Path) -> Result<()> {
    let name = format!("fencepost-{VERSION}-{}", platform.rust_target);
    let staging_directory = output_directory.join(&name);
    copy_file(executable, &staging_directory)?;
    for entry in fs::read_dir(get_workspace_root())? {
        let entry = entry?;
        if ["README", "LICENSE", "CHANGELOG"]
            .iter()
            .any(|prefix| entry.file_name().to_string_lossy().starts_with(prefix))
        {
            copy_file(&entry.path(), &staging_directory)?;
        }
    }
    let (program, flags, extension) =
        if platform.name == "windows" { ("zip", "-qr", "zip") } else { ("tar", "-czf", "tar.gz") };
    run_command(
        Command::new(program).args([flags, &format!("{name}.{extension}"), &name]).current_dir(output_directory),
    )?;
    Ok(fs::remove_dir_all(staging_directory)?)
}

fn copy_file(path: &Path, directory: &Path) -> Result<()> {
    fs::create_dir_all(directory)?;
    fs::copy(path, directory.join(path.file_name().unwrap_or_default()))
        .with_context(|| format!("can't copy {}", path.display()))?;
    Ok(())
}
