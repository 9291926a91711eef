//! The contracts under which an operation is safe, and the configuration that states them.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use serde::{Deserialize, Serialize};

use crate::message::format_lines;
use crate::wire::FunctionReport;

/// The start of the text of [`Contract::from_read_lines`]. No other contract starts with it.
const READ_LINES_PREFIX: &str = "no stub changes what is read at ";

/// A requirement on the callers or the environment of a function.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[serde(tag = "kind", rename_all = "kebab-case")]
pub enum Contract {
    NotNull {
        parameter: String,
    },
    /// `parameter` points to `length` elements. `length` is a number or a parameter's name, or null if it is not known.
    Length {
        parameter: String,
        length: Option<String>,
    },
    /// A C expression over the parameters that holds on entry.
    Precondition {
        expression: String,
    },
    /// Any other requirement that a caller can break.
    Caller {
        text: String,
    },
    /// A requirement on stubs, the allocator or the linker.
    Environment {
        text: String,
    },
}

impl fmt::Display for Contract {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::NotNull { parameter } => write!(out, "`{parameter}` is not null"),
            Self::Length { parameter, .. } => {
                write!(out, "`{parameter}` points to as many elements as this access needs")
            }
            Self::Precondition { expression } => write!(out, "`{expression}` holds on entry"),
            Self::Caller { text } | Self::Environment { text } => out.write_str(text),
        }
    }
}

impl Contract {
    /// Returns the requirement that stubs don't change the memory that the code reads at `lines`.
    pub fn from_read_lines(lines: &[u32]) -> Self {
        Self::Environment { text: format!("{READ_LINES_PREFIX}{}", format_lines(lines)) }
    }

    /// Returns the argument of [`Self::from_read_lines`], or `None` if `self` is another contract.
    pub fn parse_read_lines(&self) -> Option<Vec<u32>> {
        let Self::Environment { text } = self else { return None };
        let (_, numbers) = text.strip_prefix(READ_LINES_PREFIX)?.split_once(' ')?;
        numbers.split(", ").map(|number| number.parse().ok()).collect()
    }

    /// Returns the reason of a check that is safe under `contracts`.
    pub fn format_reason(contracts: &[Self]) -> String {
        format!("safe if {}", Vec::from_iter(contracts.iter().map(Self::to_string)).join("; and "))
    }
}

impl FunctionReport {
    /// Returns the lines of a `fencepost.toml` table that states the contracts of this function's checks, or none if no
    /// contract can be stated.
    pub fn format_contract_table(&self) -> Vec<String> {
        let (mut preconditions, mut lengths) = (BTreeSet::new(), BTreeMap::<_, BTreeSet<_>>::new());
        for contract in self.checks.iter().flat_map(|check| &check.contracts) {
            match contract {
                Contract::NotNull { parameter } => preconditions.extend([format!("\"{parameter} != 0\"")]),
                Contract::Precondition { expression } => preconditions.extend([format!("\"{expression}\"")]),
                Contract::Length { parameter, length } => lengths.entry(parameter).or_default().extend([length]),
                Contract::Caller { .. } | Contract::Environment { .. } => {}
            }
        }
        // A length that suits only some accesses of a buffer would turn the others into findings.
        let buffers = Vec::from_iter(lengths.into_iter().filter_map(|(parameter, lengths)| {
            let length = lengths.first().filter(|_| lengths.len() == 1)?.as_ref()?;
            let quote = if length.parse::<u64>().is_ok() { "" } else { "\"" };
            Some(format!("{} = {quote}{length}{quote}", format_key(parameter)))
        }));
        let mut lines = Vec::new();
        if !preconditions.is_empty() {
            lines.push(format!("preconditions = [{}]", Vec::from_iter(preconditions).join(", ")));
        }
        if !buffers.is_empty() {
            lines.push(format!("buffers = {{ {} }}", buffers.join(", ")));
        }
        if !lines.is_empty() {
            lines.insert(0, format!("[functions.{}]", format_key(&self.name)));
        }
        lines
    }
}

/// Returns the C identifier `name` as a TOML key.
fn format_key(name: &str) -> String {
    let is_bare = name.chars().all(|character| character.is_ascii_alphanumeric() || character == '_');
    if is_bare { name.to_owned() } else { format!("\"{name}\"") }
}
