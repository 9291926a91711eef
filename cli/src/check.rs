//! The arguments that only `check` has, and its gate for `unknown`.

use clap::Args;
use fencepost_core::report::{Category, Cause, Report};
use fencepost_core::request::{ContractSettings, Options};

/// The maximum value of `--unwind`.
const MAX_UNWINDING_BOUND: i64 = 100_000;

#[derive(Args, Default)]
#[command(next_help_heading = "Checks")]
pub struct CheckArguments {
    /// Read the function as CBMC does: called once from reset, with arbitrary uninitialised locals, and every assertion a property [default function: main]
    #[arg(long, conflicts_with = "init")]
    pub harness: bool,
    /// Report the heap blocks that a harness doesn't free
    #[arg(long, requires = "harness")]
    pub memory_leak_check: bool,
    /// Check this function against its contract, in any state that __CPROVER_requires allows
    #[arg(long, value_name = "NAME", requires = "harness", conflicts_with = "memory_leak_check")]
    pub enforce_contract: Option<String>,
    /// Replace the calls of these functions by their contracts, which are assumed to hold
    #[arg(
        long,
        value_name = "NAMES",
        value_delimiter = ',',
        requires = "harness",
        conflicts_with = "memory_leak_check"
    )]
    pub replace_call_with_contract: Vec<String>,
    /// Check each loop that has a contract by induction on its __CPROVER_loop_invariant
    #[arg(long, requires = "harness", conflicts_with = "memory_leak_check")]
    pub apply_loop_contracts: bool,
    /// Search only N iterations of each loop. A check without a finding is then bounded, not proved
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..=MAX_UNWINDING_BOUND))]
    pub unwind: Option<u32>,
    /// Exit with 1 if a function is refused, or a check is unknown and neither justified nor bounded by --unwind
    #[arg(long)]
    pub fail_on_unknown: bool,
}

impl CheckArguments {
    pub fn get_contract_settings(&self) -> ContractSettings {
        ContractSettings {
            enforced: self.enforce_contract.clone(),
            replaced: self.replace_call_with_contract.clone(),
            applies_loop_contracts: self.apply_loop_contracts,
        }
    }

    /// Returns `options` with these arguments applied.
    pub fn apply_to_options(&self, mut options: Options) -> Options {
        if self.harness && options.functions.is_empty() {
            options.functions.push("main".to_owned());
        }
        Options { harness: self.harness, check_leaks: self.memory_leak_check, unwind: self.unwind, ..options }
    }

    /// Returns the failure message of `--fail-on-unknown`, if `report` fails that gate.
    pub fn evaluate_gate(&self, report: &Report) -> Option<String> {
        let verdicts = report.functions.iter().flat_map(|function| &function.checks).map(|check| &check.verdict);
        let unknown_count = verdicts
            .filter(|verdict| verdict.classify() == Category::Unknown && verdict.cause != Some(Cause::Bounded))
            .count();
        let refused_count = report.functions.iter().filter(|function| function.reason.is_some()).count();
        (self.fail_on_unknown && unknown_count + refused_count > 0)
            .then(|| format!("gate failed: unknown checks: {unknown_count}, refused functions: {refused_count}"))
    }
}
