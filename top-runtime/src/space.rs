//! A distance with its constraints: the D and C of a problem.

use crate::Cell;

/// A distance and the constraints on its pairs.
#[derive(Clone, Debug, PartialEq)]
pub struct Space {
    pub(crate) memory: Option<usize>,
    pub(crate) distinct: bool,
    pub(crate) paired: bool,
    pub(crate) cell: Option<Cell>,
}

/// The Euclidean distance, with no constraint.
#[allow(non_upper_case_globals, reason = "a distance reads like a type")]
pub const Euclidean: Space = Space { memory: None, distinct: false, paired: false, cell: None };

impl Space {
    /// Limits a relation's working memory, beyond its inputs and results. The default is a quarter
    /// of the machine's.
    #[must_use]
    pub const fn memory(self, bytes: usize) -> Self {
        Self { memory: Some(bytes), ..self }
    }

    /// Leaves out the pair of query `i` and target `i`: a point is not its own neighbor.
    #[must_use]
    pub const fn distinct(self) -> Self {
        Self { distinct: true, ..self }
    }

    /// Allows only the pairs of query `i` and target `i`.
    #[must_use]
    pub const fn paired(self) -> Self {
        Self { paired: true, ..self }
    }

    /// Repeats space with `cell`. Each image of a target is then a pair of its own, and
    /// [`distinct`](Self::distinct) leaves out only the unshifted one.
    #[must_use]
    pub fn periodic(&self, cell: &Cell) -> Self {
        Self { cell: Some(cell.clone()), ..*self }
    }
}
