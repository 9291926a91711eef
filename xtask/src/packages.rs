//! Installs the Debian packages that the tests need, system-wide.

use std::process::Command;

use anyhow::Result;

use crate::run_command;

const PACKAGES: [&str; 17] = [
    "gcc",
    "gcc-multilib",
    "gcc-avr",
    "avr-libc",
    "simavr",
    "gcc-arm-none-eabi",
    "libnewlib-arm-none-eabi",
    "gcc-riscv64-unknown-elf",
    "cvc5",
    "csmith",
    "libcsmith-dev",
    "clang-19",
    "llvm-19",
    "libclang-rt-19-dev",
    // Runs the browser tests with 40% less CPU time than the full `chromium`.
    "chromium-headless-shell",
    "firefox-esr",
    // Authenticates the downloads of the `sysroot` module.
    "debian-archive-keyring",
];

/// Installs the missing `PACKAGES` with apt. On a system without dpkg, only prints their names.
pub fn install_missing_packages() -> Result<()> {
    let mut missing_packages = Vec::new();
    for package in PACKAGES {
        let Ok(query) = Command::new("dpkg-query").args(["--show", "--showformat", "${Status}", package]).output()
        else {
            eprintln!("The tests need the equivalents of these Debian packages: {}", PACKAGES.join(" "));
            return Ok(());
        };
        if !query.stdout.ends_with(b"ok installed") {
            missing_packages.push(package);
        }
    }
    if missing_packages.is_empty() {
        return Ok(());
    }
    let is_root = Command::new("id").arg("-u").output()?.stdout == b"0\n";
    eprintln!(
        "Installing these Debian packages and their dependencies system-wide, with `{}apt-get`: {}",
        if is_root { "" } else { "sudo " },
        missing_packages.join(" ")
    );
    let create_apt_command = || {
        let mut command = Command::new(if is_root { "env" } else { "sudo" });
        command.args(["DEBIAN_FRONTEND=noninteractive", "apt-get"]);
        command
    };
    run_command(create_apt_command().arg("update"))?;
    let install_arguments = ["install", "--yes", "--no-remove", "--no-install-recommends"];
    run_command(create_apt_command().args(install_arguments).args(missing_packages))
}
