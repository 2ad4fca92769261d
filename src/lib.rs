//! The `topc` command, and the evaluator that runs a spec with no Rust toolchain.

mod command;
pub mod eval;

pub use command::Command;

#[cfg(doctest)]
#[doc = include_str!("../docs/rust.md")]
mod rust_guide {}

#[cfg(doctest)]
#[doc = include_str!("../docs/metrics.md")]
mod metrics_guide {}

#[cfg(doctest)]
#[doc = include_str!("../docs/cluster.md")]
mod cluster_guide {}
