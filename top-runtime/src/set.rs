//! What can be a query set or a target set.

use std::ops::Deref;

use crate::{Float, Points};

/// [`Points`], [`Strings`](crate::Strings), [`Items`](crate::Items) or the nodes of a graph, behind
/// any number of references.
pub trait Set<'a> {
    /// The set itself.
    type Rows: Sync + 'a;
    /// The type of the distances between its rows.
    type Float: Float;

    /// The set itself.
    fn set(&'a self) -> &'a Self::Rows;
}

impl<'a, 'b: 'a, F: Float> Set<'a> for Points<'b, F> {
    type Rows = Points<'a, F>;
    type Float = F;

    fn set(&'a self) -> &'a Self::Rows {
        self
    }
}

impl<'a, P: Deref<Target: Set<'a> + 'a>> Set<'a> for P {
    type Rows = <P::Target as Set<'a>>::Rows;
    type Float = <P::Target as Set<'a>>::Float;

    fn set(&'a self) -> &'a Self::Rows {
        (**self).set()
    }
}
