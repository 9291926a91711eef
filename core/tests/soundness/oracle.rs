//! Compiles instrumented programs with gcc, runs them, and returns an observation for each claim.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::claims::Claim;
use crate::program::{GeneratedProgram, MAX_EXHAUSTIVE_B};

const HEADER: &str = include_str!("runtime/oracle.h");
const RUNTIME: [&str; 3] = [
    include_str!("runtime/instrumentation.c"),
    include_str!("runtime/environment.c"),
    include_str!("runtime/driver.c"),
];

/// The number of runs per program. For an exhaustive program, they enumerate every pair of `a` and `b`.
const SAMPLE_COUNT: u32 = 256 * (MAX_EXHAUSTIVE_B + 1);

pub enum Observation {
    /// A run recorded the claim's facts. For a proof, `trace` lists that run's inputs and the effects of its stubs.
    Met { trace: String },
    /// No sampled run recorded the claim's facts.
    Missed,
    /// No possible run records the claim's facts.
    Unreachable,
}

pub struct Oracle {
    directory: PathBuf,
}

fn run_command(directory: &Path, command: &mut Command) -> String {
    let output =
        command.current_dir(directory).output().unwrap_or_else(|error| panic!("can't start {command:?}: {error}"));
    let errors = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.success(), "{command:?} in {directory:?} failed with {}: {errors}", output.status);
    String::from_utf8(output.stdout).unwrap()
}

fn format_program(program: &GeneratedProgram, claims: &[Claim]) -> String {
    let GeneratedProgram { seed, rendering, max_step_count, .. } = program;
    let format_query =
        |claim: &Claim| format!("{{{}, {}, {}}},", claim.site, claim.facts, u8::from(claim.kind.is_proof()));
    format!(
        "static long function_{seed}(void) {}\
         static const struct query queries_{seed}[] = {{{}}};\n\
         static const struct program program_{seed} =\n\
         {{function_{seed}, {seed}u, \" {} \", {}, {max_step_count}, {}, {}, queries_{seed}}};\n",
        rendering.instrumented,
        claims.iter().map(format_query).collect::<String>(),
        program.names.join(" "),
        u8::from(program.is_exhaustive),
        rendering.site_count,
        claims.len(),
    )
}

fn parse_observation(line: &str) -> Observation {
    match (line, line.strip_prefix("met")) {
        (_, Some(trace)) => Observation::Met { trace: trace.into() },
        ("missed", _) => Observation::Missed,
        ("unreachable", _) => Observation::Unreachable,
        _ => panic!("unexpected line from the driver: {line}"),
    }
}

impl Oracle {
    /// Compiles the runtime in a directory that belongs to this process.
    pub fn new() -> Self {
        let directory = Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("soundness-{}", std::process::id()));
        fs::create_dir_all(&directory).unwrap();
        let oracle = Self { directory };
        let source = format!("enum {{ SAMPLE_COUNT = {SAMPLE_COUNT} }};\n{}", RUNTIME.concat());
        oracle.compile_source("runtime.o", &source, &["-O2", "-c"]);
        oracle
    }

    fn compile_source(&self, output_name: &str, source: &str, arguments: &[&str]) {
        let source_name = format!("{output_name}.c");
        fs::write(self.directory.join(&source_name), format!("{HEADER}{source}")).unwrap();
        let mut command = Command::new("gcc");
        command.args(["-w", "-fwrapv", "-fno-strict-aliasing", "-ffp-contract=off", &source_name, "-o", output_name]);
        run_command(&self.directory, command.args(arguments));
    }

    /// Returns one observation per claim, in order. Concurrent calls need different values of `batch_name`.
    pub fn observe_batch(&self, batch_name: &str, batch: &[(GeneratedProgram, Vec<Claim>)]) -> Vec<Observation> {
        let definitions: String = batch.iter().map(|(program, claims)| format_program(program, claims)).collect();
        let addresses: String = batch.iter().map(|(program, _)| format!("&program_{}, ", program.seed)).collect();
        let source = format!("{definitions}const struct program *const programs[] = {{{addresses}0}};\n");
        self.compile_source(batch_name, &source, &["-O0", "runtime.o", "-lm"]);
        let output = run_command(&self.directory, &mut Command::new(self.directory.join(batch_name)));
        let observations: Vec<_> = output.lines().map(parse_observation).collect();
        assert_eq!(observations.len(), batch.iter().map(|(_, claims)| claims.len()).sum::<usize>());
        observations
    }

    /// Not a destructor, so that the files remain after a failure of gcc or the driver.
    pub fn remove_files(self) {
        fs::remove_dir_all(self.directory).unwrap();
    }
}
