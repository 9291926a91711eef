//! The wire types of the report that `--format json` prints. Lists refer to one another by 0-based index.

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use super::{Cause, Failure, Test};
use crate::message::{Location, Message};

/// The version of the report's format, which saved suites share.
pub const SCHEMA: u32 = 1;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[serde(rename_all = "lowercase")]
pub enum Command {
    Gen,
    Mutate,
    Cover,
    Check,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[serde(default)]
pub struct FunctionReport {
    pub name: String,
    pub status: FunctionStatus,
    pub location: Location,
    /// Set if the function's file has several builds: the file's path, followed by `#N` for the Nth build after the first.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub unit: Option<String>,
    /// Why the function is not analysed. Set if `status` is `refused`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reason: Option<Message>,
    /// The assumptions that the function's proofs depend on.
    pub assumptions: Vec<String>,
    /// Set if a missing header may have changed the code. Each goal that no test satisfies is then `unknown`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub doubt: Option<Message>,
    /// Informational messages, such as that MC/DC is complete as written but not when inlined.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub notes: Vec<String>,
    pub decisions: Vec<Decision>,
    pub conditions: Vec<Condition>,
    pub obligations: Vec<Obligation>,
    pub mutants: Vec<Mutant>,
    /// The operations that the command `check` analysed.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub checks: Vec<Check>,
    /// Every input and output that a test or witness names, in the column order of the test table.
    pub signals: Vec<Signal>,
    pub tests: Vec<Test>,
    /// Whether `tests` is proved to be a minimum set cover of the satisfied goals, among the generated test inputs.
    pub optimal: bool,
    /// The failures of user-supplied tests: an output differs from its expected value, or the behaviour is undefined.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub failures: Vec<Failure>,
    /// With the option `record_queries`: the unsatisfiable queries of the function's proofs, as SMT-LIB commands.
    #[serde(skip)]
    pub queries: Option<String>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[serde(rename_all = "lowercase")]
pub enum FunctionStatus {
    #[default]
    Analysed,
    Refused,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[serde(default)]
pub struct Decision {
    pub location: Location,
    pub text: String,
    pub tree: Tree,
    /// Each distinct evaluation of the decision in each test. Recorded with the option `details`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub rows: Vec<Row>,
}

/// The Boolean structure of a decision. Each leaf is an index into the function's `conditions`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[serde(rename_all = "lowercase")]
pub enum Tree {
    Condition(u32),
    Not(Box<Tree>),
    And(Vec<Tree>),
    Or(Vec<Tree>),
}

impl Default for Tree {
    fn default() -> Self {
        Self::Condition(0)
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[serde(default)]
pub struct Row {
    pub test: u32,
    /// One character per condition, from left to right: `T` or `F` if the condition is decisive, `t` or `f` if it is
    /// masked, and `-` if it is short-circuited.
    pub values: String,
    pub outcome: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[serde(default)]
pub struct Condition {
    pub location: Location,
    pub text: String,
    pub decision: u32,
    /// The index of the comparison site. Like `left`, `operator` and `right`, it is set only for a comparison.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub site: Option<u32>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub left: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub operator: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub right: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[serde(default)]
pub struct Obligation {
    pub criterion: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub site: Option<u32>,
    /// The boundary point: the left operand minus the right operand. For pointer equality, 0 means equal and 1 means
    /// different.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub point: Option<i8>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub decision: Option<u32>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub condition: Option<u32>,
    /// The required value of `condition` or, if that is not set, of `decision`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub outcome: Option<bool>,
    /// Set for a `case` or `default` label. Any other obligation has the location of its condition or decision.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub location: Option<Location>,
    /// The requirement on a test, as in "`speed` is one below `LIMIT`".
    pub text: String,
    #[serde(flatten)]
    pub verdict: Verdict,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[serde(default)]
pub struct Mutant {
    pub operator: String,
    /// The index of the comparison site. Set only for a mutant of a comparison.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub site: Option<u32>,
    /// The replacement: an operator, `-1`, `+1`, `!`, or a variable name.
    pub change: String,
    pub location: Location,
    pub original: String,
    pub replacement: String,
    /// Whether substituting `replacement` at `location` produces the mutant's source. False inside a macro body.
    pub patchable: bool,
    #[serde(flatten)]
    pub verdict: Verdict,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[serde(default)]
pub struct Check {
    /// The kind of check: `overflow`, `division-by-zero`, `shift`, `float-range`, `null`, `out-of-bounds`, `unset`,
    /// `missing-return`, `use-after-free`, `double-free`, `invalid-free`, `dangling`, `overlap`, `leak`, `assigns`,
    /// `assertion`, `unexplored` or `constant-condition`.
    pub kind: String,
    pub location: Location,
    pub text: String,
    /// For `assumed`, and for some findings: the contracts of the analysed function under which the operation is safe.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub contracts: Vec<crate::Contract>,
    #[serde(flatten)]
    pub verdict: Verdict,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[serde(default)]
pub struct Verdict {
    pub status: Status,
    /// The indices of the tests that satisfy the goal. For a mutant, only one is listed unless the option `details` is
    /// set.
    pub tests: Vec<u32>,
    /// The indices in the report's `c_tests` of the C tests that satisfy the goal. For a mutant, only one is listed.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub c_tests: Vec<u32>,
    /// Why no test exists, where a surviving mutant's error is masked, or which limit was reached and which option
    /// raises it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    /// For `unknown` and `assumed`: the kind of limit or simplification that `reason` describes.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub cause: Option<Cause>,
    /// Whether the condition is decisive only as a guard: negating it makes the rest of its decision undefined.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub guard: bool,
    /// The numbers of the source lines that `reason` refers to.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub lines: Vec<u32>,
    /// A test that satisfies the goal, if the suite doesn't.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub witness: Option<Test>,
    /// The solver tier that decided the goal.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub tier: Option<Tier>,
    /// The user's written justification, from the configuration.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub justification: Option<String>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[serde(rename_all = "lowercase")]
pub enum Status {
    Covered,
    Uncovered,
    Infeasible,
    Killed,
    Survived,
    Equivalent,
    /// No test that kills the mutant was found, but a test in the suite causes undefined behaviour or non-termination
    /// in the mutant.
    Trapped,
    /// For a check: a witness triggers the runtime error, or the condition is constant.
    Found,
    /// For a check: proved never to raise a runtime error.
    Safe,
    /// For a check: safe only under an implicit contract, which `reason` states.
    Assumed,
    #[default]
    Unknown,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[serde(rename_all = "lowercase")]
pub enum Tier {
    /// Constant folding and equality saturation on terms.
    #[default]
    Rewriting,
    /// Reuse of another goal's satisfying assignment, unchanged or after local search.
    Reuse,
    /// Interval propagation with clause learning.
    Integer,
    /// Bit-blasting to SAT.
    Bits,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[serde(default)]
pub struct Signal {
    pub name: String,
    /// The signal's type, in C syntax.
    pub ty: String,
    pub input: bool,
    pub output: bool,
    /// For an enum type: the enumerator names, keyed by decimal value.
    #[serde(default, skip_serializing_if = "IndexMap::is_empty")]
    pub enumerators: IndexMap<String, String>,
}
