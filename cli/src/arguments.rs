//! The command-line arguments, which clap parses. The doc comments on fields and variants are the text of `--help`.

use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::str::FromStr;

use clap::builder::{PossibleValue, PossibleValuesParser, TypedValueParser};
use clap::{Args, Parser};
use fencepost_core::format::{FORMATS, Format};
use fencepost_core::report::Tier;
use fencepost_core::request::Oracle;
use fencepost_core::study::Study;
use fencepost_core::target::Target;
use fencepost_core::workspace::{CharSignedness, Encoding, Gate, Shard};
use serde::de::{DeserializeOwned, IntoDeserializer, value};

use crate::destination::Destination;

/// The maximum value of `--effort`.
const MAX_EFFORT: i64 = 100_000;

const EXAMPLES: &str = "\
Examples:
  fencepost gen limits.c                        Show the tests that limits.c needs
  fencepost mutate src/ --root . --kill         Score them, and add tests until no mutant survives
  fencepost gen limits.c -o test_limits.c       Write them as a C program
  fencepost cover limits.c --tests mine.csv     Measure the coverage of existing tests

Exit status: 0 success; 1 a gate failed, a user-supplied test failed or couldn't run, or `check` has a finding; 2 invalid input or usage.";

const GEN_EXAMPLES: &str = "\
Examples:
  fencepost gen limits.c --function check_cell --criterion mbvc
  fencepost gen src/ --root . --target arm -o c:tests/ -o report.html
  fencepost gen limits.c --tests mine.csv -o all.csv      Keep existing tests, and add the missing ones";

const MUTATE_EXAMPLES: &str = "\
Examples:
  fencepost mutate limits.c --kill -o test_limits.c
  fencepost mutate limits.c --tests mine.csv --operators all --fail-under mutation=90";

const COVER_EXAMPLES: &str = "\
Examples:
  fencepost cover limits.c --tests mine.csv
  fencepost cover src/ --tests suite.json --fail-under mcdc=100 -o junit.xml -o lcov.info";

const CHECK_EXAMPLES: &str = "\
Examples:
  fencepost check limits.c
  fencepost check proof.c ring.c --harness --function harness
  fencepost check build/compile_commands.json --target avr -o findings.sarif";

const RUN_EXAMPLES: &str = "\
Examples:
  fencepost run hello.c
  fencepost run limits.c --function check_cell --input millivolts=4251 --input 'pack->mode=CHARGING'";

const INLINE_EXAMPLES: &str = "\
Examples:
  fencepost inline modes.c
  fencepost inline modes.c --function modes_step > modes_inlined.c";

const STUDY_EXAMPLES: &str = "\
Examples:
  fencepost study src/ --root .
  fencepost study modes.c --outputs mode,alarm -o study.html -o study.json";

/// Writes the unit tests that catch off-by-one and wrong-operator faults in C
#[derive(Parser)]
#[command(name = "fencepost", version, after_help = EXAMPLES)]
pub struct Arguments {
    #[command(subcommand)]
    pub subcommand: Subcommand,
}

#[derive(clap::Subcommand)]
#[command(defer = true)]
pub enum Subcommand {
    /// Generate a minimal suite, and prove that the uncovered obligations are infeasible
    #[command(after_help = GEN_EXAMPLES)]
    Gen {
        #[command(flatten)]
        analysis: AnalysisArguments,
        #[command(flatten)]
        goals: GoalArguments,
    },
    /// Run mutants against the generated or user-supplied suite, and report a verdict for each surviving mutant
    #[command(after_help = MUTATE_EXAMPLES)]
    Mutate {
        #[command(flatten)]
        analysis: AnalysisArguments,
        #[command(flatten)]
        goals: GoalArguments,
        #[command(flatten)]
        mutants: MutantArguments,
    },
    /// Measure the coverage of existing tests
    #[command(after_help = COVER_EXAMPLES)]
    Cover {
        #[command(flatten)]
        analysis: AnalysisArguments,
        #[command(flatten)]
        goals: GoalArguments,
    },
    /// Find undefined behaviour, failing assertions and constant conditions
    #[command(after_help = CHECK_EXAMPLES)]
    Check {
        #[command(flatten)]
        analysis: AnalysisArguments,
        #[command(flatten)]
        checks: crate::check::CheckArguments,
    },
    /// Interpret `main`, or one function on specified inputs
    #[command(after_help = RUN_EXAMPLES)]
    Run(RunArguments),
    /// Print a file with Boolean intermediates and pure calls inlined into the decisions that use them
    Inline(InlineArguments),
    /// Repeat the two papers' experiments on this code
    Study(StudyArguments),
    /// Find the compilation database, the sources and the target, and write a fencepost.toml
    Init(InitArguments),
    /// Print a completion script for a shell
    Completions { shell: clap_complete::Shell },
}

#[derive(Args)]
#[command(next_help_heading = "Sources")]
pub struct SourceArguments {
    /// C files, directories or a compile_commands.json [default: `paths` in fencepost.toml]
    #[arg(value_name = "PATH")]
    pub paths: Vec<PathBuf>,
    /// Search this directory recursively for missing headers
    #[arg(long, value_name = "DIR")]
    pub root: Vec<PathBuf>,
    /// Read the target and each file's flags from this compilation database
    #[arg(short = 'p', long, value_name = "FILE")]
    pub compile_commands: Option<PathBuf>,
    /// The target architecture [default: that of the compilation database, else x86_64]
    #[arg(long, value_parser = create_enum_parser::<Target>(&["x86_64", "i386", "arm", "armeb", "arm-none-eabi", "aarch64", "riscv32", "avr", "msp430"]))]
    pub target: Option<Target>,
    /// The encoding of the sources, such as shift_jis
    #[arg(long, value_name = "NAME", value_parser = Encoding::from_str)]
    pub encoding: Option<Encoding>,
    /// Stub these functions even though they have a body
    #[arg(long, value_name = "NAMES", value_delimiter = ',')]
    pub stub: Vec<String>,
    /// Treat these macros as assertions, in addition to those whose name contains "assert"
    #[arg(long, value_name = "NAMES", value_delimiter = ',')]
    pub assert_macro: Vec<String>,
    /// Read this configuration [default: the nearest fencepost.toml in or above the current directory]
    #[arg(long, value_name = "FILE")]
    pub config: Option<PathBuf>,
    /// Ignore fencepost.toml
    #[arg(long, conflicts_with = "config")]
    pub no_config: bool,
    #[command(flatten)]
    pub compiler: CompilerArguments,
}

#[derive(Args)]
#[command(next_help_heading = "Compiler options")]
pub struct CompilerArguments {
    /// Add this include directory
    #[arg(short = 'I', value_name = "DIR")]
    pub include: Vec<String>,
    /// Define a macro
    #[arg(short = 'D', value_name = "NAME[=VALUE]")]
    pub defines: Vec<String>,
    /// Undefine a macro that the target, the compilation database or the configuration defines
    #[arg(short = 'U', value_name = "NAME")]
    pub undefines: Vec<String>,
    /// Search this directory for `#include "name"` only, before -I
    #[arg(long, value_name = "DIR")]
    pub iquote: Vec<String>,
    /// Search this directory after -I
    #[arg(long, value_name = "DIR")]
    pub isystem: Vec<String>,
    /// Search this directory after the standard headers
    #[arg(long, value_name = "DIR")]
    pub idirafter: Vec<String>,
    /// Read the system headers under this directory
    #[arg(long, value_name = "DIR")]
    pub sysroot: Option<String>,
    /// Read the macros of this header before each source
    #[arg(long, value_name = "FILE")]
    pub imacros: Vec<String>,
    /// Include this header before each source, as gcc's -include does
    #[arg(long, value_name = "FILE")]
    pub force_include: Vec<String>,
    /// The language standard, such as c99 or gnu23
    #[arg(long = "std", value_name = "NAME")]
    pub standard: Option<String>,
    /// The signedness of plain `char` [default: that of the target]
    #[arg(long = "char", value_name = "SIGNEDNESS", value_parser = create_enum_parser::<CharSignedness>(&["signed", "unsigned"]))]
    pub char_signedness: Option<CharSignedness>,
    /// Give each enum the smallest type that holds its values [default: as on the target]
    #[arg(long, value_name = "BOOL", num_args = 0..=1, require_equals = true, default_missing_value = "true")]
    pub short_enums: Option<bool>,
    /// Limit the alignment of struct members to N bytes
    #[arg(long, value_name = "N")]
    pub pack_struct: Option<u8>,
    /// Apply these gcc flags, as in --cflags "-mcpu=cortex-m4 -Os"
    #[arg(long, value_name = "FLAGS", allow_hyphen_values = true)]
    pub cflags: Vec<String>,
    /// Declare that this unsupported compiler flag doesn't change the meaning of the code
    #[arg(long, value_name = "FLAG", allow_hyphen_values = true)]
    pub ignore_flag: Vec<String>,
}

#[derive(Args)]
pub struct InitArguments {
    /// The project's root directory
    #[arg(value_name = "DIR", default_value = ".")]
    pub directory: PathBuf,
    /// Use this compilation database [default: the least deeply nested compile_commands.json]
    #[arg(short = 'p', long, value_name = "FILE")]
    pub compile_commands: Option<PathBuf>,
    /// Replace an existing fencepost.toml
    #[arg(long)]
    pub force: bool,
}

#[derive(Args)]
pub struct AnalysisArguments {
    /// Analyse only these functions
    #[arg(short, long, value_name = "NAMES", value_delimiter = ',')]
    pub function: Vec<String>,
    /// Include the goals of each function's callees, as reached from that function
    #[arg(long)]
    pub with_callees: bool,
    /// Reach the state that a function writes through earlier calls, instead of treating that state as an input
    #[arg(long)]
    pub from_reset: bool,
    /// Run this function once before each test
    #[arg(long, value_name = "NAME")]
    pub init: Option<String>,
    /// Define signed overflow and left shifts as wrapping
    #[arg(long)]
    pub wrapping: bool,
    /// Multiply every solver budget by N, to resolve `unknown` goals [default: 1]
    #[arg(long, value_name = "N", value_parser = create_effort_parser())]
    pub effort: Option<u32>,
    /// Use only this solver tier
    #[arg(long, hide = true, value_parser = create_enum_parser::<Tier>(&["rewriting", "reuse", "integer", "bits"]))]
    pub only_tier: Option<Tier>,
    /// Analyse N functions in parallel [default: the number of CPU cores]
    #[arg(short, long, value_name = "N")]
    pub jobs: Option<NonZeroUsize>,
    /// Analyse every Nth function, starting with the Kth
    #[arg(long, value_name = "K/N")]
    pub shard: Option<Shard>,
    /// Print the time and cost of each function, engine and expensive goal to standard error
    #[arg(long)]
    pub stats: bool,
    /// Log each phase, engine, solver pass and goal to standard error
    #[arg(long)]
    pub trace: bool,
    #[command(flatten)]
    pub sources: SourceArguments,
    #[command(flatten)]
    pub outputs: OutputArguments,
    #[command(flatten)]
    pub cache: crate::cache::CacheArguments,
}

#[derive(Args)]
#[command(next_help_heading = "Output")]
pub struct OutputArguments {
    /// The output format [default: inferred from the output's extension, else text]
    #[arg(long, value_parser = create_format_parser())]
    pub format: Option<Format>,
    /// Write to a file, or merge into the suite in it; may be repeated. A directory (ending in /) receives one file per source
    #[arg(short, long, value_name = "[FORMAT:]PATH")]
    pub output: Vec<Destination>,
    /// Overwrite files that fencepost didn't write, or that were edited since; never an input or saved tests
    #[arg(long)]
    pub force: bool,
    /// Split a C or Unity export into parts that each fit this much flash, such as 256k
    #[arg(long, value_name = "BYTES", value_parser = crate::export::parse_byte_count)]
    pub flash_size: Option<u64>,
    /// Add each test's execution path, each decision's truth table rows and each mutant's killing tests to the JSON
    #[arg(long)]
    pub details: bool,
}

#[derive(Args, Default)]
#[command(next_help_heading = "Goals")]
pub struct GoalArguments {
    /// Coverage criteria: bvc, mbvc, decision, condition, mcdc, mcdc-short-circuit, mcdc-unique [default: mbvc,mcdc]
    #[arg(short, long, value_name = "NAMES", value_delimiter = ',')]
    pub criterion: Vec<String>,
    /// Inline Boolean intermediates and pure calls into the decisions that use them
    #[arg(long)]
    pub inline: bool,
    /// Count an obligation only when its condition also changes an output
    #[arg(long)]
    pub observable: bool,
    /// The values that a test checks: the outputs, or all state and local variables too [default: output]
    #[arg(long, value_parser = create_enum_parser::<Oracle>(&["output", "internal"]))]
    pub oracle: Option<Oracle>,
    /// Restrict the outputs to these names
    #[arg(long = "outputs", value_name = "NAMES", value_delimiter = ',')]
    pub output_names: Vec<String>,
    /// Read existing tests from a C, CSV or JSON file or a directory of them; may be repeated
    #[arg(short, long, value_name = "FILE")]
    pub tests: Vec<PathBuf>,
    /// The encoding of the --tests files, such as windows-1252 [default: UTF-8]
    #[arg(long, value_name = "NAME", value_parser = Encoding::from_str, requires = "tests")]
    pub tests_encoding: Option<Encoding>,
    /// Treat floating-point values within WIDTH of a boundary as adjacent to the boundary
    #[arg(long, value_name = "WIDTH")]
    pub float_tolerance: Option<f64>,
    /// Generate one test per goal, without packing or minimisation
    #[arg(long)]
    pub plain: bool,
    /// Exit with 1 if a score is below PERCENT, as in mcdc=100,mutation=90; without SCORE, this applies to every score
    #[arg(long, value_name = "[SCORE=]PERCENT", value_delimiter = ',')]
    pub fail_under: Vec<Gate>,
}

#[derive(Args, Default)]
#[command(next_help_heading = "Mutants")]
pub struct MutantArguments {
    /// Mutation operators: boundary, relational, arithmetic, boolean, negation, constant, variable, delay; or all [default: boundary]
    #[arg(long, value_name = "NAMES", value_delimiter = ',')]
    pub operators: Vec<String>,
    /// Add tests that kill the mutants which survive the suite
    #[arg(short, long)]
    pub kill: bool,
    /// Sample N mutants per function, with the same proportion for every operator
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    pub sample: Option<u32>,
    /// The random seed for --sample [default: 0]
    #[arg(long, value_name = "N", requires = "sample")]
    pub seed: Option<u32>,
}

#[derive(Args)]
pub struct RunArguments {
    /// Call this function instead of `main`, and print its outputs
    #[arg(short, long, value_name = "NAME")]
    pub function: Option<String>,
    /// Set an input of that function; may be repeated
    #[arg(short, long, value_name = "NAME=VALUE", value_parser = parse_assignment, requires = "function")]
    pub input: Vec<(String, String)>,
    /// Multiply the limit on executed statements by N [default: 1]
    #[arg(long, value_name = "N", value_parser = create_effort_parser())]
    pub effort: Option<u32>,
    #[command(flatten)]
    pub sources: SourceArguments,
}

#[derive(Args)]
#[command(after_help = INLINE_EXAMPLES)]
pub struct InlineArguments {
    /// Inline only these functions
    #[arg(short, long, value_name = "NAMES", value_delimiter = ',')]
    pub function: Vec<String>,
    #[command(flatten)]
    pub sources: SourceArguments,
}

#[derive(Args)]
#[command(after_help = STUDY_EXAMPLES)]
pub struct StudyArguments {
    /// Study only these functions
    #[arg(short, long, value_name = "NAMES", value_delimiter = ',')]
    pub function: Vec<String>,
    /// Restrict the outputs to these names
    #[arg(long = "outputs", value_name = "NAMES", value_delimiter = ',')]
    pub output_names: Vec<String>,
    /// Reach the state that a function writes through earlier calls, instead of treating that state as an input
    #[arg(long)]
    pub from_reset: bool,
    /// The random seed for sampling mutants and reducing suites
    #[arg(long, value_name = "N", default_value_t = 0)]
    pub seed: u32,
    /// Multiply every solver budget by N, to resolve `unknown` goals [default: 1]
    #[arg(long, value_name = "N", value_parser = create_effort_parser())]
    pub effort: Option<u32>,
    /// Study N functions in parallel [default: the number of CPU cores]
    #[arg(short, long, value_name = "N")]
    pub jobs: Option<NonZeroUsize>,
    /// The output format [default: inferred from the output's extension, else text]
    #[arg(long, value_parser = Study::FORMATS)]
    pub format: Option<String>,
    /// Write to a file; may be repeated
    #[arg(short, long, value_name = "[FORMAT:]PATH")]
    pub output: Vec<Destination>,
    /// Overwrite files that fencepost didn't write, or that were edited since; never an input or saved tests
    #[arg(long)]
    pub force: bool,
    #[command(flatten)]
    pub sources: SourceArguments,
}

/// Returns a parser that accepts `names`, which must be the serde names of variants of the enum `T`.
fn create_enum_parser<T>(names: &'static [&'static str]) -> impl TypedValueParser<Value = T>
where
    T: DeserializeOwned + Clone + Send + Sync + 'static,
{
    PossibleValuesParser::new(names)
        .try_map(|name| T::deserialize(IntoDeserializer::<value::Error>::into_deserializer(name)))
}

fn create_effort_parser() -> impl TypedValueParser<Value = u32> {
    clap::value_parser!(u32).range(1..=MAX_EFFORT)
}

fn create_format_parser() -> impl TypedValueParser<Value = Format> {
    let names = FORMATS.iter().map(|format| PossibleValue::new(format.name).help(format.about));
    PossibleValuesParser::new(names).try_map(|name| Format::named(&name).ok_or("unknown format"))
}

fn parse_assignment(text: &str) -> Result<(String, String), &'static str> {
    let (name, value) = text.split_once('=').ok_or("expected NAME=VALUE")?;
    Ok((name.trim().into(), value.trim().into()))
}
