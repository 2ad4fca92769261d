//! The `topc` command, and the evaluator that runs a spec with no Rust toolchain.
//!
//! This library serves the command and its tests. Programs use the crate `top-runtime`.

mod command;
#[doc(hidden)]
pub mod eval;

#[doc(hidden)]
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
