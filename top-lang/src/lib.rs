//! The TOP compiler. A build script needs only [`build`], which writes a `.top` spec as Rust.
//!
//! ```no_run
//! top_lang::build("specs/kmeans.top")?;
//! # Ok::<(), top_lang::Error>(())
//! ```
//!
//! All else is hidden from this reference: it serves `topc` and the macros, and may change. A spec is
//! parsed (`syntax`), checked into a `Program` (`check`) and rewritten once (`rewrite`). The result is
//! printed as Rust (`emit`), or run by `topc`. The pass over Rust functions (`rust`) shares the
//! analysis in `flow`.

#[doc(hidden)]
pub mod builtins;
mod check;
mod diagnostic;
mod emit;
mod explain;
#[doc(hidden)]
pub mod flow;
mod include;
#[doc(hidden)]
pub mod library;
#[doc(hidden)]
pub mod limits;
#[doc(hidden)]
pub mod program;
mod rewrite;
mod rust;
mod shards;
mod source;
mod syntax;

pub use diagnostic::Error;
pub use include::build;
#[doc(hidden)]
pub use {
    diagnostic::{Diagnostic, name_list, nearest_name},
    include::include_top,
    rust::top_problem,
    shards::Shards,
    source::{Source, Sources, Span},
    syntax::parse_size,
};

/// Checks and analyzes a spec. `distance`, such as `minkowski(3)`, replaces that of each tuple.
#[doc(hidden)]
pub fn compile(spec: Source, distance: Option<Source>) -> Result<program::Program, Error> {
    with_stack(|| {
        let mut program = check::check(spec, distance)?;
        program.problems.iter_mut().for_each(rewrite::rewrite);
        Ok(program)
    })
}

/// A spec as Rust source. `runtime` is the path of the runtime crate, such as `::top_runtime`.
#[doc(hidden)]
pub fn to_rust(spec: Source, runtime: &str) -> Result<String, Error> {
    with_stack(|| emit::emit(&compile(spec, None)?, &runtime.parse().map_err(Error::plain)?))
}

/// A macro or a build script runs unoptimized, on a stack whose size is not ours to choose.
fn with_stack<T>(pass: impl FnOnce() -> T) -> T {
    stacker::maybe_grow(limits::STACK_BYTES / 2, limits::STACK_BYTES, pass)
}
