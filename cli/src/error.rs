//! Exit statuses, and the errors for invalid input or usage.

use std::fmt::Display;

use fencepost_core::report::Message;
pub use fencepost_core::workspace::create_file_error;

pub const EXIT_SUCCESS: u8 = 0;
/// A gate or a user-supplied test failed, or `check` reported a finding.
pub const EXIT_FAILURE: u8 = 1;
/// The arguments or an input file are invalid.
pub const EXIT_INVALID_INPUT: u8 = 2;
/// The status that a shell reports for a process that SIGINT terminated.
pub const EXIT_INTERRUPTED: u8 = 130;

pub type Result<T, E = Message> = std::result::Result<T, E>;

/// Returns an error that has no source location.
pub fn create_error(text: impl Display) -> Message {
    Message { text: text.to_string(), ..Message::default() }
}
