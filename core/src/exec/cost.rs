//! What each operation adds to [`ExecutionTrace::operation_cost`](super::ExecutionTrace::operation_cost), in budget units.

/// One node that is evaluated from the IR.
pub const EXPRESSION: u64 = 2;
/// An expression that is evaluated by its bytecode costs this much, and one unit for each `INSTRUCTIONS_PER_UNIT`.
pub const BYTECODE_ENTRY: u64 = 1;
pub const INSTRUCTIONS_PER_UNIT: u64 = 2;
pub const CALL: u64 = 8;
/// A stub call or a device access.
pub const EVENT: u64 = 30;
pub const SPECULATION: u64 = 4;
pub const INPUT_READ: u64 = 3;
pub const CHOICE_READ: u64 = 3;
pub const COPIED_CELL: u64 = 4;
pub const COMPARED_FIELD: u64 = 10;
