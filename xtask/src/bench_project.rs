//! Times each command on a directory of C code with `--jobs 1`, and prints a Markdown table. It needs GNU time.

use std::fs;
use std::path::Path;
use std::process::{Command, Stdio};

use anyhow::{Context, Result};

use crate::bench::TIMEOUT_EXIT_CODE;

const TIMEOUT_SECONDS: &str = "600";
/// The commands, in order. `@` denotes the directory for outputs, and `cover` and `accept` read the suite of `gen`.
const COMMANDS: [&str; 10] = [
    "gen --jobs 1 -o @/suite.csv",
    "gen --jobs 1 -o c:@/tests/",
    "cover --jobs 1 --tests @/suite.csv",
    "accept --yes --tests @/suite.csv",
    "mutate --jobs 1",
    "mutate --jobs 1 --kill",
    "check --jobs 1",
    "study --jobs 1",
    // The first of these fills the cache, and the second reads it.
    "gen --jobs 1 --cache-dir @/cache",
    "gen --jobs 1 --cache-dir @/cache",
];

/// Runs `binary` on the sources in `directory`, with the additional `flags`. It writes only under the target directory.
pub fn run_project_benchmark(binary: &Path, directory: &Path, flags: &[String]) -> Result<()> {
    let output_directory = crate::get_target_directory().join("bench-project");
    if output_directory.exists() {
        fs::remove_dir_all(&output_directory)?;
    }
    fs::create_dir_all(&output_directory)?;
    let usage_path = output_directory.join("usage.txt");
    println!("| Command | Processor time, s | Peak MB | Exit status |\n|---|--:|--:|--:|");
    for template in COMMANDS {
        let mut command = Command::new("time");
        command.args(["-f", "%U %S %M", "-o"]).arg(&usage_path).args(["timeout", TIMEOUT_SECONDS]).arg(binary);
        command.args(template.split(' ').map(|argument| argument.replace('@', &output_directory.to_string_lossy())));
        command.args([".", "--root", "."]).args(flags).current_dir(directory).env("FENCEPOST_CACHE", "off");
        let output = command.stdout(Stdio::null()).output().context("can't start GNU time; is it installed?")?;
        let [user_time, system_time, kilobytes] = parse_usage(&fs::read_to_string(&usage_path)?)?;
        let status = match output.status.code() {
            Some(TIMEOUT_EXIT_CODE) => "timeout".into(),
            Some(code @ (0 | 1)) => code.to_string(),
            _ => {
                eprint!("{}", String::from_utf8_lossy(&output.stderr));
                format!("**{}**", output.status)
            }
        };
        let name = template.replace("@/", "").replace(" --jobs 1", "");
        println!("| `{name}` | {:.2} | {:.0} | {status} |", user_time + system_time, kilobytes / 1024.0);
    }
    Ok(())
}

/// Returns the three numbers in the last line of `text`, the output of GNU time.
fn parse_usage(text: &str) -> Result<[f64; 3]> {
    let numbers = text.lines().last().unwrap_or_default().split(' ').filter_map(|field| field.parse().ok());
    Vec::from_iter(numbers).try_into().ok().with_context(|| format!("unexpected output of GNU time: {text}"))
}
