//! The `topc` command, and the evaluator that runs a spec with no Rust toolchain.

mod command;
pub mod eval;

pub use command::Command;

/// The Rust in the manual runs as doctests.
#[cfg(doctest)]
mod manual {
    #[doc = include_str!("../docs/cluster.md")]
    mod cluster {}
    #[doc = include_str!("../docs/graphs.md")]
    mod graphs {}
    #[doc = include_str!("../docs/metrics.md")]
    mod metrics {}
    #[doc = include_str!("../docs/rust.md")]
    mod rust {}
    #[doc = include_str!("../docs/streams.md")]
    mod streams {}
    #[doc = include_str!("../docs/tutorial.md")]
    mod tutorial {}
}
