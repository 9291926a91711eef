//! Measures the tests of the user's C test files, by interpreting each test program as a whole.
//!
//! 1. [`matching`] finds the analysed functions in the test program, which is compiled separately.
//! 2. [`baseline`] runs each test once, records its evaluations of all those functions, and saves the state after it.
//! 3. [`seeds`] captures the inputs of the calls that add coverage, from which the search for missing tests starts.
//! 4. [`mutants`] runs each test with probes, and then again for each mutant that it infects.
//!
//! The result is one [`Evidence`] for each function. Its analysis treats the goals in it as met.

mod baseline;
mod evidence;
mod execution;
mod matching;
mod mutants;
mod preparation;
mod seeds;

use std::sync::atomic::AtomicU32;

use fencepost_grammar::Diagnostic;
use fencepost_report::{CTest, Message};

use super::setup::{Sampling, list_mutants};
use crate::ir::{Definition, FunctionId, Program};
use crate::mutation::Mutant;
use crate::request::{Command, Options};
use baseline::Baseline;
pub use evidence::{Evidence, list_killable_mutants};
use execution::Executor;
pub use execution::TestEnvironment;
pub use preparation::prepare_test_program;

/// A test program that executes more statements runs its mutants after the others.
const MAX_SHORT_STATEMENT_COUNT: u64 = 100_000;

/// An analysed function.
struct Subject<'p> {
    id: FunctionId,
    definition: &'p Definition,
    mutants: Vec<Mutant<'p>>,
    /// For each of `mutants`, the lowest index, in the order of execution, of a test program that has killed it. Later programs skip the mutant.
    first_killing_programs: Vec<AtomicU32>,
}

/// The measurement of any number of test programs, which may run on separate threads.
pub struct Measurement<'p> {
    program: &'p Program,
    options: &'p Options,
    subjects: Vec<Subject<'p>>,
}

/// The result of one test program. Its evidence refers to `tests` by index.
#[derive(Default)]
pub struct ProgramResult {
    pub tests: Vec<CTest>,
    pub evidence: Vec<(FunctionId, Evidence)>,
    pub warnings: Vec<Message>,
}

impl<'p> Measurement<'p> {
    /// Prepares to measure the goals that `options` gives the `functions` of `program`.
    pub fn new(program: &'p Program, options: &'p Options, functions: &[FunctionId]) -> Self {
        let create_subject = |&id: &FunctionId| {
            let definition = program.function(id).get_definition()?;
            let mutants = match options.command {
                Command::Mutate => list_mutants(program, options, &[(id, definition)], Sampling::ByMutant),
                _ => Vec::new(),
            };
            let first_killing_programs = mutants.iter().map(|_| AtomicU32::new(u32::MAX)).collect();
            Some(Subject { id, definition, mutants, first_killing_programs })
        };
        Self { program, options, subjects: functions.iter().filter_map(create_subject).collect() }
    }

    /// Runs the test program at `program_index`, whose `main` is `entry`. [`prepare_test_program`] must have been called on
    /// `test_program`.
    ///
    /// With `may_defer`, returns `None` if the program is too long to run on mutants that a shorter one may kill.
    pub fn run_program(
        &self,
        program_index: u32,
        test_program: &Program,
        entry: FunctionId,
        environment: TestEnvironment,
        may_defer: bool,
    ) -> Option<ProgramResult> {
        let (matches, mismatches) = matching::match_functions(self.program, &self.subjects, test_program);
        let mut executor = Executor::new(test_program, self.options, entry, environment);
        let is_limited = may_defer && self.options.command == Command::Mutate;
        let max_statement_count = if is_limited { MAX_SHORT_STATEMENT_COUNT } else { u64::MAX };
        let baseline = Baseline::record(&mut executor, &matches, max_statement_count)?;
        let mut evidence = baseline.collect_evidence(&matches);
        seeds::capture_seeds(&mut executor, &baseline, &matches, &mut evidence);
        mutants::run_mutants(&mut executor, &baseline, &matches, program_index, &mut evidence);

        let test_path = environment.test_path;
        let warn_of_mismatch = |id: FunctionId| {
            let function = self.program.function(id);
            let message = format!(
                "{test_path} compiles `{}` to different code, so its tests don't count for that function; pass the \
                 macros that it defines with -D",
                function.name
            );
            self.program.message(&Diagnostic { span: function.span, message })
        };
        Some(ProgramResult {
            tests: baseline.describe_tests(test_program, self.program, test_path),
            evidence: matches.iter().map(|function| function.subject.id).zip(evidence).collect(),
            warnings: mismatches.into_iter().map(warn_of_mismatch).collect(),
        })
    }
}
