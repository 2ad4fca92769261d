//! The `topc` command, and the evaluator that runs a spec with no Rust toolchain.

mod command;
pub mod eval;

pub use command::Command;
