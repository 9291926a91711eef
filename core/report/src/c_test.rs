//! The wire types of the tests in the user's C test files.

use serde::{Deserialize, Serialize};

use crate::message::{Location, Message};

/// A test that fencepost interpreted from a C test file.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[serde(default)]
pub struct CTest {
    /// The name of the test. `main` denotes the code of a test program that is outside all tests.
    pub name: String,
    pub location: Location,
    pub status: CTestStatus,
    /// Why the test did not pass.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reason: Option<Message>,
    /// Whether the test passes, and the earlier tests meet every goal of the report that it meets.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub redundant: bool,
    /// The SHA-256 of the file at `location`, in hexadecimal.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub file_checksum: Option<String>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[serde(rename_all = "lowercase")]
pub enum CTestStatus {
    #[default]
    Passed,
    /// An assertion fails. The test counts for coverage, but kills no mutant.
    Failed,
    /// The test has undefined behaviour or an endless loop. It meets no goal.
    Undefined,
    /// The test skips itself. It meets no goal.
    Ignored,
    /// fencepost can't interpret the test. It meets no goal.
    Unsupported,
}

impl CTestStatus {
    /// Returns the status as the JSON report serializes it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Passed => "passed",
            Self::Failed => "failed",
            Self::Undefined => "undefined",
            Self::Ignored => "ignored",
            Self::Unsupported => "unsupported",
        }
    }

    /// Returns whether a test with this status fails the run.
    pub fn is_fault(self) -> bool {
        matches!(self, Self::Failed | Self::Undefined)
    }
}
