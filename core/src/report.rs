//! The results of an analysis: the wire types of the JSON report, and the scores that are computed from them.

pub use fencepost_report::*;
use serde::{Deserialize, Serialize};

use crate::ir::Program;
use crate::request::Options;
use crate::target::Target;

/// The document that `--format json` prints.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct Report {
    pub schema: u32,
    pub command: Command,
    pub target: Target,
    pub functions: Vec<FunctionReport>,
    /// The tests of the C test files, in the order of execution.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub c_tests: Vec<CTest>,
    pub warnings: Vec<Message>,
}

impl Report {
    pub fn new(program: &Program, options: &Options, functions: Vec<FunctionReport>) -> Self {
        let warnings = program.warnings.iter().map(|warning| program.message(warning)).collect();
        Self {
            schema: SCHEMA,
            command: options.command,
            target: program.target,
            functions,
            c_tests: Vec::new(),
            warnings,
        }
    }

    /// Returns a copy of this report with its function reports replaced by `functions`.
    pub fn with_functions(&self, functions: Vec<FunctionReport>) -> Self {
        Self { functions, c_tests: self.c_tests.clone(), warnings: self.warnings.clone(), ..*self }
    }
}
