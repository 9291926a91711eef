//! Splits a suite into parts that each fit a given flash size. The sizes are estimates for 32-bit Thumb code.

use super::test_group::ExportedTest;
use crate::ir::{FunctionId, Program};

/// The bytes of the runtime, the start-up code and the parts of the C library that they use.
const RUNTIME_SIZE: u64 = 32 << 10;
/// The bytes of code for one statement of a test, without its string literals.
const STATEMENT_SIZE: u64 = 32;
/// The bytes of code for one expression of the source.
const EXPRESSION_SIZE: u64 = 4;

/// The result of splitting a suite.
#[derive(Clone, Copy)]
pub(super) struct Split {
    pub part_count: usize,
    /// The estimated bytes of flash that each part needs besides its tests.
    pub shared_size: u64,
    pub flash_size: u64,
}

/// Returns the estimated bytes of flash that every part needs. `support_length` is the length of the text of the stubs
/// and the copy, which need about one byte for each character, and `embedded_size` the number of bytes that the staleness check embeds.
pub(super) fn estimate_shared_size(
    program: &Program,
    functions: impl Iterator<Item = FunctionId>,
    support_length: usize,
    embedded_size: usize,
) -> u64 {
    let definitions = functions.filter_map(|id| program.function(id).get_definition());
    let code_size: u64 = definitions.map(|definition| u64::from(definition.expr_count) * EXPRESSION_SIZE).sum();
    RUNTIME_SIZE + code_size + support_length as u64 + embedded_size as u64
}

/// Assigns consecutive `tests` to parts of at most `capacity` bytes, and returns the number of parts. A test that exceeds
/// `capacity` gets its own part.
pub(super) fn assign_parts<'t>(tests: impl Iterator<Item = &'t mut ExportedTest>, capacity: u64) -> usize {
    let (mut part_count, mut part_size) = (1, 0);
    for test in tests {
        let size = test.body.lines().count() as u64 * STATEMENT_SIZE + test.name.len() as u64;
        if part_size > 0 && part_size + size > capacity {
            (part_count, part_size) = (part_count + 1, 0);
        }
        part_size += size;
        test.part = Some(part_count);
    }
    part_count
}
