//! Resource limits. Input that exceeds a limit is rejected with a diagnostic. Every limit is far above the requirements
//! of real code.

/// The maximum size of one source file, in bytes.
pub const MAX_FILE_SIZE: usize = 32 << 20;
/// The maximum total size of the headers of one translation unit, in bytes, counting each inclusion separately.
pub const MAX_UNIT_SIZE: usize = 128 << 20;
/// The maximum number of translation units in a build, and of files in a translation unit. Both indices must fit in 16
/// bits, built-in files included.
pub const MAX_FILE_COUNT: usize = 50_000;
/// The maximum depth of the include stack.
pub const MAX_INCLUDE_DEPTH: usize = 200;
/// The maximum number of `#include` directives executed in one translation unit.
pub const MAX_INCLUDE_COUNT: usize = 200_000;
/// The maximum number of tokens in a translation unit after preprocessing.
pub const MAX_UNIT_TOKEN_COUNT: usize = 3_000_000;
/// The maximum number of tokens processed for one outermost macro invocation, and of tokens in one directive.
pub const MAX_EXPANSION_SIZE: usize = 2_000_000;
/// The maximum number of tokens processed for all macro invocations of a translation unit.
pub const MAX_UNIT_EXPANSION_SIZE: usize = 30_000_000;
/// The maximum nesting depth of macro invocations in macro arguments.
pub const MAX_EXPANSION_DEPTH: usize = 200;
/// The maximum nesting depth of expressions, statements and declarations.
pub const MAX_TREE_DEPTH: usize = 256;
/// The maximum total size of the string literals of a translation unit, in bytes.
pub const MAX_TOTAL_LITERAL_SIZE: usize = 16 << 20;
/// The maximum number of items with a syntax error in one translation unit.
pub const MAX_MALFORMED_ITEM_COUNT: usize = 10_000;
