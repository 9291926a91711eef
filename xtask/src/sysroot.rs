//! Unpacks the test tools that can't be installed system-wide into `target/tools`, without root privileges.
//!
//! Debian 12 has neither CBMC nor gcc 14, the Linux cross compilers conflict with `gcc-multilib`, and its QEMU
//! conflicts with a backported `qemu-utils`. So apt downloads their Debian 13 packages with all dependencies, and a
//! launcher script in `target/tools/bin` runs each tool under that release's dynamic loader. The tests append that
//! directory to their `PATH`.

use std::fs;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result};

use crate::{get_target_directory, run_command};

const RELEASE: &str = "trixie";
const KEYRING: &str = "/usr/share/keyrings/debian-archive-keyring.gpg";

const PACKAGES: [&str; 7] = [
    "cbmc",
    "gcc-14",
    "libc6-dev",
    "gcc-12-arm-linux-gnueabi",
    "gcc-12-aarch64-linux-gnu",
    "libc6-dev-arm64-cross",
    "qemu-system-arm",
];

/// Each tool's name, and the arguments that its launcher adds. `-wrapper` runs gcc's subprocesses under the loader too.
const TOOLS: [(&str, &str); 6] = [
    ("cbmc", ""),
    // Static linking makes the compiled program independent of the host's C library, which may be older. The
    // host's linker can't load the sysroot's LTO plugin.
    ("gcc-14", r#"-wrapper "$tools/load" --sysroot="$tools/sysroot" -static -fno-use-linker-plugin"#),
    ("gcov-14", ""),
    ("arm-linux-gnueabi-gcc-12", r#"-wrapper "$tools/load""#),
    ("aarch64-linux-gnu-gcc-12", r#"-wrapper "$tools/load""#),
    ("qemu-system-arm", ""),
];

/// Runs the program `$1` of the sysroot with the sysroot's shared libraries.
const LOADER_SCRIPT: &str = r#"#!/bin/sh
usr="${0%/*}/sysroot/usr"
libraries="$usr/lib/x86_64-linux-gnu"
program=$(PATH="$usr/bin" command -v "$1")
shift
exec "$libraries/ld-linux-x86-64.so.2" --library-path "$libraries:$usr/lib" "$program" "$@"
"#;

/// Does nothing if each of `TOOLS` is on the `PATH` or already has a launcher.
pub fn install_missing_tools() -> Result<()> {
    let directory = get_target_directory().join("tools");
    let is_installed =
        |name: &str| directory.join("bin").join(name).exists() || Command::new(name).arg("--version").output().is_ok();
    if TOOLS.iter().all(|(name, _)| is_installed(name)) {
        return Ok(());
    }
    let package_list = PACKAGES.join(" ");
    eprintln!("Unpacking these Debian 13 packages into {}: {package_list}", directory.display());
    if directory.exists() {
        fs::remove_dir_all(&directory)?;
    }
    unpack_packages(&directory).with_context(|| format!("can't unpack {package_list}; put their tools on the PATH"))?;
    write_launchers(&directory)
}

/// Downloads `PACKAGES` with a private, empty apt state, and extracts them into `directory/sysroot`.
fn unpack_packages(directory: &Path) -> Result<()> {
    let apt_directory = directory.join("apt");
    let archive_directory = apt_directory.join("cache/archives");
    fs::create_dir_all(archive_directory.join("partial"))?;
    fs::create_dir_all(apt_directory.join("lists/partial"))?;
    fs::create_dir_all(apt_directory.join("sources.list.d"))?;
    let source = format!("deb [signed-by={KEYRING}] {} {RELEASE} main\n", find_debian_mirror()?);
    fs::write(apt_directory.join("sources.list"), source)?;
    fs::write(apt_directory.join("status"), "")?;
    let create_apt_command = || {
        let mut command = Command::new("apt-get");
        for (option, name) in [
            ("Dir::Etc::SourceList", "sources.list"),
            ("Dir::Etc::SourceParts", "sources.list.d"),
            ("Dir::State", ""),
            ("Dir::State::status", "status"),
            ("Dir::Cache", "cache"),
        ] {
            command.arg("-o").arg(format!("{option}={}", apt_directory.join(name).display()));
        }
        command.arg("-qq");
        command
    };
    run_command(create_apt_command().arg("update"))?;
    run_command(create_apt_command().args(["install", "--download-only", "--no-install-recommends"]).args(PACKAGES))?;
    let extraction = r#"for archive in "$0"/*.deb; do dpkg-deb --extract "$archive" "$1"; done"#;
    run_command(Command::new("sh").args(["-ec", extraction]).arg(archive_directory).arg(directory.join("sysroot")))?;
    Ok(fs::remove_dir_all(apt_directory)?)
}

/// Returns the URI of the first Debian archive in the system's apt sources.
fn find_debian_mirror() -> Result<String> {
    let query =
        Command::new("apt-get").args(["indextargets", "--no-release-info", "--format", "$(REPO_URI)"]).output()?;
    let uris = String::from_utf8(query.stdout)?;
    let mirror = uris.lines().find(|uri| uri.ends_with("/debian/") || uri.ends_with("/debian.list/"));
    Ok(mirror.context("apt has no Debian mirror")?.to_owned())
}

fn write_launchers(directory: &Path) -> Result<()> {
    fs::create_dir(directory.join("bin"))?;
    fs::write(directory.join("load"), LOADER_SCRIPT)?;
    for (name, arguments) in TOOLS {
        let script = format!("#!/bin/sh\ntools=\"${{0%/*}}/..\"\nexec \"$tools/load\" {name} {arguments} \"$@\"\n");
        fs::write(directory.join("bin").join(name), script)?;
    }
    run_command(Command::new("chmod").args(["-R", "+x", "bin", "load"]).current_dir(directory))
}
