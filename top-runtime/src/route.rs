//! What [`top_problem`](crate::top_problem) wraps around a call.
//!
//! The macro sees that a function is named `closest`, but not whose it is. Method lookup decides: it
//! prefers the inherent [`Call::through`], which exists only for our relations, to the trait's.

use crate::{Float, Kernel, Relation, Result, kernel::Pick};

/// The result of a call that looks like a search.
#[derive(Debug)]
pub struct Call<T>(pub T);

impl<'a, F: Float, B> Call<Result<Relation<'a, F, B>>> {
    /// Makes the relation search through `kernel`, with the plan that `pick` chooses.
    pub fn through(self, kernel: &Kernel, pick: Pick) -> Result<Relation<'a, F, B>> {
        self.0.map(|relation| kernel.search(relation, pick))
    }
}

/// The way of every result that is no relation.
pub trait PassThrough<T> {
    /// Returns the result as it is.
    fn through(self, kernel: &Kernel, pick: Pick) -> T;
}

impl<T> PassThrough<T> for Call<T> {
    fn through(self, _: &Kernel, _: Pick) -> T {
        self.0
    }
}
