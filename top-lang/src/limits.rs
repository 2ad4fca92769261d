//! Bounds on a spec. They keep the recursive passes within their stack, and compile time short.

/// The size of a file.
pub const SOURCE_BYTES: u64 = 256 << 10;
/// How deep loops and expressions nest. Each operator of a chain such as `a + b + c` is a level.
pub const DEPTH: usize = 64;
/// The stack that the passes run on, which is ample for that depth.
pub(crate) const STACK_BYTES: usize = 64 << 20;
/// The operations in one statement, once helper functions are expanded.
pub const STATEMENT_NODES: usize = 2_000;
/// The operations in a whole spec, likewise.
pub const SPEC_NODES: usize = 200_000;
/// The parameters, arguments, results or relations in one list.
pub const LIST: usize = 64;
/// The length of a name.
pub const NAME_BYTES: usize = 100;
/// The length of a chain of problems that call one another.
pub const CALL_DEPTH: usize = 8;
/// The errors reported at once.
pub const ERRORS: usize = 20;
/// The size of an `int`. Arithmetic runs on `f64`, which holds every integer up to this one.
pub const INT: i64 = (1 << 53) - 1;
