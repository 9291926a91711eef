//! The limits that can leave a goal `unknown`. All of them count operations, never time.
//!
//! [`Limits`] has those that effort raises. The constants bound the memory or stack of a single operation, and are fixed.

/// The maximum number of nested calls in a test.
pub const MAX_CALL_DEPTH: usize = 100;
/// The maximum number of nested calls in a whole program, which is run on a larger stack.
pub const MAX_PROGRAM_CALL_DEPTH: usize = 2_000;
/// The same in a C test. It suffices for code that limits its own recursion to 10,000 levels, or to 1,000 levels of two
/// calls each where the address space limits the stack, as on WebAssembly.
pub const MAX_TEST_PROGRAM_CALL_DEPTH: usize = if usize::BITS < 64 { 2_500 } else { 12_500 };
/// The maximum number of memory cells that one copy or fill in a test writes.
pub const MAX_COPIED_CELL_COUNT: u64 = 1 << 17;
/// The maximum number of output bits that one operation in a test writes. Every step lists each output, even zeros.
pub const MAX_OUTPUT_WIDTH: u64 = 8 << 18;
/// The maximum sum of the active functions' expression depths in a test. It fits a browser's WebAssembly stack.
pub const MAX_TEST_EXPRESSION_DEPTH: usize = 1_000;
/// The maximum sum of the active functions' expression depths in a whole program.
pub const MAX_PROGRAM_EXPRESSION_DEPTH: usize = 40_000;
/// The same in a C test.
pub const MAX_TEST_PROGRAM_EXPRESSION_DEPTH: usize = 16 * MAX_TEST_PROGRAM_CALL_DEPTH;
/// The maximum number of heap blocks that a test allocates.
pub const MAX_HEAP_BLOCK_COUNT: u32 = 1024;
/// The maximum size in bytes of a block that is allocated, copied or filled at once.
pub const MAX_BLOCK_SIZE: i128 = 1 << 24;
/// The maximum size in bytes of a copy or fill whose size is symbolic.
pub const MAX_SYMBOLIC_BLOCK_SIZE: usize = 256;
/// The maximum number of values that a channel's symbolic event counter may have.
pub const MAX_EVENT_INDEX_COUNT: usize = 1024;
/// The number of input variables at which events with a high index are refused, since each event may add variables.
pub const MAX_INPUT_COUNT: usize = 200_000;
/// The maximum number of locations that one symbolic access may refer to.
pub const MAX_LOCATION_COUNT: usize = 4096;
/// The maximum number of fixed addresses that one symbolic access may refer to.
pub const MAX_FIXED_ADDRESS_COUNT: usize = 64;
/// The maximum length of a chain of pointer inputs that is followed.
pub const MAX_POINTEE_DEPTH: usize = 8;
/// The maximum index of the fixpoint iteration that finds the variables that an abstracted loop modifies.
pub const MAX_FIXPOINT_ROUND: u32 = 8;
/// The maximum number of scalars that an abstracted loop may modify.
pub const MAX_LOOP_VARIABLE_COUNT: usize = 1024;
/// A concrete run checks a loop for a recurring state once in this many iterations. It must be a power of two.
pub const CYCLE_CHECK_INTERVAL: u8 = 32;
/// The maximum number of statements that loop acceleration skips in one test. The exported test executes them all, and must end
/// within its timeout.
pub const MAX_SKIPPED_STATEMENT_COUNT: u64 = 400_000_000;
/// The maximum of [`Limits::max_term_count`]. It keeps term indexes within their type at any effort.
const MAX_TERM_COUNT: usize = 120_000_000;

/// The limits that [`Options::effort`](crate::request::Options::effort) multiplies. Budgets are in the cost units of
/// [`fencepost_solver::Budget`].
#[derive(Clone, Copy, Debug)]
pub struct Limits {
    /// The budget of one function.
    pub budget: u64,
    /// The cost of a function's analysis beyond which it gets no further budget for choices or for many mutants.
    pub max_total_cost: u64,
    /// The part of `budget` that may be spent without resolving a goal. An exact encoding gets a multiple of it.
    pub stall_budget: u64,
    /// What each open goal adds to `stall_budget`, and what each mutant of a large function adds to `budget`.
    pub budget_per_goal: u64,
    /// The budget of each havoc encoding. For goals that can have no test, it is not taken from `budget`.
    pub havoc_budget: u64,
    /// The budget for tests that make choices, such as related pointers. It is not taken from `budget`.
    pub choice_budget: u64,
    /// The budget for mutants that run much longer than the original: in a generated suite, and again in the search.
    pub long_run_budget: u64,
    /// The budget for negating the branches of one path in the fuzzer.
    pub concolic_budget: u64,
    /// The budget that the fuzzer's random mutation may spend without a new branch or progress towards a goal.
    pub mutation_stall_budget: u64,
    /// The solver rounds that are added to the default. Each round costs four times as much as the previous one.
    pub extra_round_count: u32,

    /// The unwinding bound for loops and recursion in bounded model checking.
    pub max_unwinding_bound: u32,
    /// The steps of a test in bounded model checking.
    pub max_step_count: u32,
    /// The terms that one symbolic execution may create.
    pub max_term_count: usize,
    /// The statements that one test may execute.
    pub max_statement_count: u64,
    /// The statements that `fencepost run` may execute.
    pub max_program_statement_count: u64,
    /// The reachable states of the product of a function and one mutant.
    pub max_product_state_count: usize,

    /// The consecutive tests without new coverage that end a fuzzing session.
    pub max_runs_without_coverage: u64,
    /// The statements that one fuzzed test may execute.
    pub max_fuzzed_statement_count: u64,
    /// The statements of a test whose whole path the fuzzer executes concolically.
    pub max_concolic_statement_count: u64,
    /// The steps of one fuzzed test. This limit and the next are extended for a test that still approaches a boundary.
    pub max_fuzzed_step_count: u32,
    /// The inputs in all steps of one fuzzed test.
    pub max_fuzzed_input_count: u32,
    /// The input variables of the function, beyond which the fuzzer creates no more.
    pub max_fuzzed_variable_count: usize,
    /// The values in all tests of the fuzzer's corpus.
    pub max_corpus_size: usize,
}

impl Limits {
    /// Returns the default limits multiplied by `effort`. An `effort` of 0 counts as 1.
    pub fn new(effort: u32) -> Self {
        let effort = effort.max(1);
        let scale_u64 = |limit: u64| limit * u64::from(effort);
        let scale_u32 = |limit: u32| limit.saturating_mul(effort);
        let scale_usize = |limit: usize| limit.saturating_mul(effort as usize);
        Self {
            budget: scale_u64(300_000_000),
            max_total_cost: scale_u64(450_000_000),
            stall_budget: scale_u64(16_000_000),
            budget_per_goal: scale_u64(250_000),
            havoc_budget: scale_u64(20_000_000),
            choice_budget: scale_u64(120_000_000),
            long_run_budget: scale_u64(30_000_000),
            concolic_budget: scale_u64(3_000_000),
            mutation_stall_budget: scale_u64(12_000_000),
            extra_round_count: effort.ilog2() / 2,
            max_unwinding_bound: scale_u32(1_024),
            max_step_count: scale_u32(64),
            max_term_count: scale_usize(120_000).min(MAX_TERM_COUNT),
            max_statement_count: scale_u64(2_000_000),
            max_program_statement_count: scale_u64(1 << 23),
            max_product_state_count: scale_usize(300),
            max_runs_without_coverage: scale_u64(4_000),
            max_fuzzed_statement_count: scale_u64(400_000),
            max_concolic_statement_count: scale_u64(30_000),
            max_fuzzed_step_count: scale_u32(1_024),
            max_fuzzed_input_count: scale_u32(4_096),
            max_fuzzed_variable_count: scale_usize(50_000),
            max_corpus_size: scale_usize(4_000_000),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn list_values(limits: Limits) -> Vec<(String, u64)> {
        let parse_field = |line: &str| {
            let (name, value) = line.trim().trim_end_matches(',').split_once(": ")?;
            Some((name.to_owned(), value.parse().unwrap()))
        };
        format!("{limits:#?}").lines().filter_map(parse_field).collect()
    }

    #[test]
    fn effort_multiplies_every_limit() {
        let defaults = list_values(Limits::new(1));
        assert!(defaults.len() > 10);
        for ((name, default), (_, scaled)) in defaults.into_iter().zip(list_values(Limits::new(16))) {
            assert_eq!(scaled, if name == "extra_round_count" { 2 } else { 16 * default }, "{name}");
        }
    }

    #[test]
    fn the_greatest_effort_saturates() {
        assert_eq!(Limits::new(u32::MAX).max_unwinding_bound, u32::MAX);
    }
}
