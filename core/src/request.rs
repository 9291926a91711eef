//! The parameters of a compilation and of an analysis. These are wire types, which are populated from the command line,
//! `fencepost.toml` or JavaScript.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::target::{DataModelOptions, Target};
pub use fencepost_report::Command;
use fencepost_report::Test;

/// The translation units and the settings with which they are compiled.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[serde(default)]
pub struct Build {
    pub units: Vec<Unit>,
    pub target: Target,
    /// The options that override the types and layouts of `target`.
    pub data_model: DataModelOptions,
    /// Names of macros to treat as assertions, in addition to those whose name contains "assert".
    pub assert_macros: Vec<String>,
    /// Names of functions to stub even though they have a body.
    pub stubs: Vec<String>,
    /// C expressions that hold on entry, by function name.
    pub preconditions: BTreeMap<String, Vec<String>>,
    #[serde(skip)]
    pub contracts: ContractSettings,
}

/// The contracts in CBMC's syntax that are applied. They need [`Options::harness`].
#[derive(Clone, Debug, Default)]
pub struct ContractSettings {
    /// The name of the function that is checked against its contract.
    pub enforced: Option<String>,
    /// Names of the functions whose calls are replaced by their contracts.
    pub replaced: Vec<String>,
    pub applies_loop_contracts: bool,
}

/// One source file and its compiler flags. A build may have several units with the same `path`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[serde(default)]
pub struct Unit {
    pub path: String,
    /// Include directories, in search order.
    pub include: Vec<String>,
    /// Macro definitions, each as `NAME` or `NAME=VALUE`.
    pub defines: Vec<String>,
    /// Macros that are undefined before `defines` apply (`-U`).
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub undefines: Vec<String>,
    /// Directories that only `#include "name"` searches, before `include` (`-iquote`).
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub quote_include: Vec<String>,
    /// Directories that are searched after the standard headers (`-idirafter`).
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub after_include: Vec<String>,
    /// Headers of which only the macros are read, before `forced_includes` (`-imacros`).
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub macro_files: Vec<String>,
    /// Headers that are included before the source (`-include`).
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub forced_includes: Vec<String>,
    /// Further gcc flags that a compiler needs to read the source in the same way, such as `-std=c99` or
    /// `-mcpu=cortex-m4`. They are only passed on to exports: `implied_macros` describes their effect.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub compiler_flags: Vec<String>,
    /// The changes that the compiler and its flags make to the target's predefined macros: a value, or `None` for a
    /// macro that is not defined.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub implied_macros: BTreeMap<String, Option<String>>,
    /// Macros that the compiler may predefine differently. Code that depends on one has no proofs. `PREFIX*` matches each
    /// undefined macro whose name starts with `PREFIX`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub uncertain_macros: Vec<String>,
    /// The reason why the compiler may give the whole unit another meaning. If set, its functions have no proofs.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub doubt: Option<String>,
    /// Whether the unit is compiled with `-fwrapv`. If any unit is, a [`Workspace`](crate::workspace::Workspace) sets
    /// [`Options::wrapping`].
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub wrapping: bool,
}

/// The settings of the analysis of each function.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[serde(default)]
pub struct Options {
    pub command: Command,
    /// Names of the functions to analyse. If empty, selects every function that the units define outside headers.
    pub functions: Vec<String>,
    /// Names of the coverage criteria.
    pub criteria: Vec<String>,
    /// Names of the mutation operators for [`Command::Mutate`]. `all` selects every operator.
    pub operators: Vec<String>,
    /// Adds tests that kill the mutants which survive the suite.
    pub kill: bool,
    /// Restricts each function's mutants to a pseudorandom sample.
    pub sample: Option<Sample>,
    /// The maximum distance from a boundary at which a floating-point value counts as adjacent to the boundary.
    pub float_tolerance: Option<f64>,
    /// Inlines Boolean intermediates and pure calls into the decisions that use them.
    pub inline: bool,
    /// Counts an obligation as covered only if its condition also affects an output.
    pub observable: bool,
    /// Includes the goals of each function's callees.
    pub with_callees: bool,
    /// Reaches the state that a function writes through earlier calls, instead of treating that state as an input.
    pub from_reset: bool,
    pub oracle: Oracle,
    /// Restricts the outputs to these names and their members and elements.
    pub outputs: Vec<String>,
    /// User-supplied tests, by function name.
    pub tests: Option<BTreeMap<String, Vec<Test>>>,
    /// The minimum and maximum value of inputs, by function name (`*` for all) and then by input name.
    pub ranges: BTreeMap<String, BTreeMap<String, [String; 2]>>,
    /// An element count or the name of a length parameter, by function name and then by pointer name.
    pub buffers: BTreeMap<String, BTreeMap<String, String>>,
    /// The name of a function that runs once before the first step of each test.
    pub init: Option<String>,
    /// Defines signed overflow and left shifts of signed values as wrapping.
    pub wrapping: bool,
    /// The factor by which every solver budget is multiplied. Must be at least 1.
    pub effort: u32,
    /// Restricts the portfolio solver to one tier, so that the tier can be tested or measured in isolation. Goals that
    /// need another tier may be reported as `unknown`.
    pub only_tier: Option<fencepost_report::Tier>,
    /// Generates one test per goal, without packing or minimisation, as the papers' tools do.
    pub plain: bool,
    /// Adds each test's execution path, each decision's truth table rows and each mutant's killing tests to the report.
    pub details: bool,
    /// For [`Command::Check`]: reads each function as a verification harness, which is called once from reset.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub harness: bool,
    /// With `harness`: reports the heap blocks that are still allocated when the harness returns.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub check_leaks: bool,
    /// For [`Command::Check`]: the number of iterations of each loop to search, instead of seeking unbounded proofs.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub unwind: Option<u32>,
    /// For [`Command::Check`]: makes the witness of each finding a test of the suite, so that it can be exported.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub export_witnesses: bool,
    /// Records the queries of each proof, for the format `smtlib`.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub record_queries: bool,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            command: Command::Gen,
            functions: Vec::new(),
            criteria: vec!["mbvc".into(), "mcdc".into()],
            operators: vec!["boundary".into()],
            kill: false,
            sample: None,
            float_tolerance: None,
            inline: false,
            observable: false,
            with_callees: false,
            from_reset: false,
            oracle: Oracle::Output,
            outputs: Vec::new(),
            tests: None,
            ranges: BTreeMap::new(),
            buffers: BTreeMap::new(),
            init: None,
            wrapping: false,
            effort: 1,
            only_tier: None,
            plain: false,
            details: false,
            harness: false,
            check_leaks: false,
            unwind: None,
            export_witnesses: false,
            record_queries: false,
        }
    }
}

/// The values that a test checks: the outputs only, or all state and local variables too.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[serde(rename_all = "lowercase")]
pub enum Oracle {
    Output,
    Internal,
}

/// A stratified sample of `count` mutants, with the same proportion of every operator's mutants.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct Sample {
    pub count: u32,
    pub seed: u32,
}
