//! The TOP compiler.
//!
//! A `.top` spec is parsed, checked into a [`Program`](program::Program), and rewritten once. The
//! result is then printed as Rust by [`to_rust`], or run by `topc`. The pass over Rust functions in
//! [`rust`] shares the analysis in [`flow`].
//!
//! ```
//! let spec = top_lang::library::find("kmeans").unwrap();
//! let program = top_lang::compile(spec, None)?;
//! let nearest = &program[program.entry].relations()[0];
//! assert_eq!(nearest.facts.category, top_lang::flow::Category::TargetMoves);
//! # Ok::<(), top_lang::Error>(())
//! ```

pub mod builtins;
mod check;
mod diagnostic;
mod emit;
mod explain;
pub mod flow;
mod include;
pub mod library;
pub mod limits;
pub mod program;
mod rewrite;
pub mod rust;
mod shards;
mod source;
mod syntax;

pub use diagnostic::{Diagnostic, Error, name_list, nearest_name};
pub use include::{build, include_top};
pub use shards::Shards;
pub use source::{Source, Sources, Span};
pub use syntax::parse_size;

/// Checks and analyzes a spec. `distance`, such as `minkowski(3)`, replaces that of each tuple.
pub fn compile(spec: Source, distance: Option<Source>) -> Result<program::Program, Error> {
    with_stack(|| {
        let mut program = check::check(spec, distance)?;
        program.problems.iter_mut().for_each(rewrite::rewrite);
        Ok(program)
    })
}

/// A spec as Rust source. `runtime` is the path of the runtime crate, such as `::top_runtime`.
pub fn to_rust(spec: Source, runtime: &str) -> Result<String, Error> {
    with_stack(|| emit::emit(&compile(spec, None)?, &runtime.parse().map_err(Error::plain)?))
}

/// A macro or a build script runs unoptimized, on a stack whose size is not ours to choose.
fn with_stack<T>(pass: impl FnOnce() -> T) -> T {
    stacker::maybe_grow(limits::STACK_BYTES / 2, limits::STACK_BYTES, pass)
}
