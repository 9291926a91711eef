//! Installs optional parts of the Rust toolchain.

use std::path::PathBuf;
use std::process::Command;

use anyhow::{Context, Result};

use crate::run_command;

pub fn install_target(target: &str) -> Result<()> {
    if get_library_directory(Some(target))?.is_dir() {
        return Ok(());
    }
    run_command(Command::new("rustup").args(["target", "add", target]))
}

/// Returns the path of the LLVM program `name` that matches the compiler.
pub fn install_llvm_tool(name: &str) -> Result<PathBuf> {
    run_command(Command::new("rustup").args(["component", "add", "llvm-tools"]))?;
    Ok(get_library_directory(None)?.with_file_name("bin").join(name))
}

/// Returns the directory of the standard library for `target`, or else for the host.
fn get_library_directory(target: Option<&str>) -> Result<PathBuf> {
    let target_flag = target.map(|target| format!("--target={target}"));
    let output = Command::new("rustc").args(["--print", "target-libdir"]).args(target_flag).output();
    Ok(String::from_utf8(output.context("can't start rustc")?.stdout)?.trim().into())
}
