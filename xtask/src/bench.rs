//! Times the command on the corpus with `--jobs 1`, and prints a Markdown table. CBMC, if on the `PATH`, solves the
//! same MBVC goals, exported with `--format cbmc`. Its time excludes that export.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Instant;

use anyhow::{Context, Result, ensure};

const CORPUS_DIRECTORIES: [&str; 3] = ["plain", "traps", "hard"];
/// fencepost's time is the median of this many runs. CBMC runs once.
const RUN_COUNT: usize = 5;
const CBMC_TIMEOUT_SECONDS: &str = "30";
/// The exit code of `timeout` when the time limit expires.
pub const TIMEOUT_EXIT_CODE: i32 = 124;

/// Returns the absolute form of `path`, or builds the release binary and returns its path.
pub fn find_binary(path: Option<&String>) -> Result<PathBuf> {
    if let Some(path) = path {
        return fs::canonicalize(path).with_context(|| format!("can't find {path}"));
    }
    crate::run_command(crate::create_cargo_command().args(["build", "--release", "--locked"]))?;
    Ok(crate::get_target_directory().join("release/fencepost"))
}

pub fn run_benchmark(binary: &Path) -> Result<()> {
    let has_cbmc = Command::new("cbmc").arg("--version").output().is_ok();
    let mut columns = vec!["Unit", "`gen`, ms", "`mutate`, ms", "`mutate`, peak MB"];
    if has_cbmc {
        columns.extend(["CBMC, ms", "CBMC / `gen`", "Goals given to CBMC", "Disputed"]);
    }
    println!("| {} |\n|---|{}", columns.join(" | "), "--:|".repeat(columns.len() - 1));
    for directory in CORPUS_DIRECTORIES {
        let mut ratios = Vec::new();
        for unit in list_units(directory)? {
            let create_command = |subcommand: &str, format: &str| {
                let mut command = Command::new(binary);
                command.env("FENCEPOST_CACHE", "off");
                command.arg(subcommand).arg(&unit).args(["--criterion", "mbvc", "--jobs", "1", "--format", format]);
                command
            };
            let gen_time = measure_median_time(create_command("gen", "json"))?;
            let mutate_time = measure_median_time(create_command("mutate", "json"))?;
            let name = unit.file_stem().unwrap_or_default().display();
            let memory = measure_peak_memory(&create_command("mutate", "json"));
            print!("| {directory}/{name} | {gen_time:.1} | {mutate_time:.1} | {} |", memory.unwrap_or("n/a".into()));
            if has_cbmc {
                let program = time_command(&mut create_command("gen", "cbmc"))?.1;
                let goal_count = program.matches("__CPROVER_cover(").count();
                match time_cbmc(&unit, &program)? {
                    Some((time, disagreement_count)) if goal_count > 0 => {
                        ratios.push(time / gen_time);
                        print!(" {time:.0} | {:.1} | {goal_count} | {disagreement_count} |", time / gen_time);
                    }
                    Some(_) => print!(" | | 0 | |"),
                    None => print!(" over {CBMC_TIMEOUT_SECONDS} s | | {goal_count} | |"),
                }
            }
            println!();
        }
        if !ratios.is_empty() {
            let mean = (ratios.iter().map(|ratio| ratio.ln()).sum::<f64>() / ratios.len() as f64).exp();
            println!("| **{directory}, geometric mean of {}** | | | | | **{mean:.1}** | | |", ratios.len());
        }
    }
    Ok(())
}

fn list_units(directory: &str) -> Result<Vec<PathBuf>> {
    let entries = fs::read_dir(crate::get_workspace_root().join("corpus").join(directory))?;
    let mut paths = entries.map(|entry| Ok(entry?.path())).collect::<Result<Vec<_>>>()?;
    paths.retain(|path| path.extension().is_some_and(|extension| extension == "c"));
    paths.sort();
    Ok(paths)
}

/// Runs `command`. Returns the elapsed time in milliseconds, and the standard output.
fn time_command(command: &mut Command) -> Result<(f64, String)> {
    let start = Instant::now();
    let output = command.output().with_context(|| format!("can't start {command:?}"))?;
    let time = start.elapsed().as_secs_f64() * 1e3;
    ensure!(output.status.success(), "{command:?} failed: {}", String::from_utf8_lossy(&output.stderr));
    Ok((time, String::from_utf8(output.stdout)?))
}

fn measure_median_time(mut command: Command) -> Result<f64> {
    let mut times = (0..RUN_COUNT).map(|_| Ok(time_command(&mut command)?.0)).collect::<Result<Vec<_>>>()?;
    times.sort_by(f64::total_cmp);
    Ok(times[RUN_COUNT / 2])
}

/// Returns the peak resident memory of `command` in MB, or `None` if GNU time is not installed.
fn measure_peak_memory(command: &Command) -> Option<String> {
    let output = Command::new("time").args(["-f", "%M"]).arg(command.get_program()).args(command.get_args()).output();
    let kilobytes: f64 = String::from_utf8(output.ok()?.stderr).ok()?.lines().last()?.parse().ok()?;
    Some(format!("{:.0}", kilobytes / 1024.0))
}

/// Returns CBMC's time on `program` in milliseconds and the number of contradicted verdicts, or `None` on a timeout.
fn time_cbmc(unit: &Path, program: &str) -> Result<Option<(f64, usize)>> {
    let source = fs::read_to_string(unit)?;
    let path = crate::get_workspace_root().join("target/cbmc-goals.c");
    let unwind =
        source.lines().find_map(|line| line.split_once("unwind: ")).context("the unit has no `unwind:` comment")?.1;
    let arguments = program
        .lines()
        .find_map(|line| line.split_once("cbmc THIS_FILE.c"))
        .context("the exported program has no `cbmc` command line")?
        .1;
    fs::write(&path, program)?;
    let mut command = Command::new("timeout");
    command
        .args([CBMC_TIMEOUT_SECONDS, "cbmc"])
        .arg(&path)
        .args(arguments.split_whitespace())
        .args(["--unwind", unwind.trim()]);
    // For arrays of the sizes in the corpus, a field-sensitive encoding is faster than array theory.
    command.args(["--max-field-sensitivity-array-size", "4096"]);
    let start = Instant::now();
    let output = command.output()?;
    let time = start.elapsed().as_secs_f64() * 1e3;
    if output.status.code() == Some(TIMEOUT_EXIT_CODE) {
        return Ok(None);
    }
    ensure!(output.status.success(), "{command:?} failed: {}", String::from_utf8_lossy(&output.stderr));
    let is_disagreement = |line: &&str| {
        line.contains("'covered_") && line.ends_with("FAILED")
            || line.contains("'infeasible_") && line.ends_with("SATISFIED")
    };
    Ok(Some((time, String::from_utf8_lossy(&output.stdout).lines().filter(is_disagreement).count())))
}
