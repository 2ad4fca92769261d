//! The queries and targets of a distance between points.

use std::borrow::Cow;

use crate::{Error, Float, Points, Result, search::Description};

/// What errors call each side.
pub const SIDES: [&str; 2] = ["query", "target"];

/// The queries and then the targets, borrowed or selected from larger sets.
pub struct PointSets<'a, F: Float>([Cow<'a, Points<'a, F>>; 2]);

impl<'a, F: Float> PointSets<'a, F> {
    pub fn new(queries: &'a Points<'a, F>, targets: &'a Points<'a, F>) -> Result<Self> {
        if queries.dim() != targets.dim() && !queries.is_empty() && !targets.is_empty() {
            return Err(Error::Dimensions { queries: queries.dim(), targets: targets.dim() });
        }
        Ok(Self([queries, targets].map(Cow::Borrowed)))
    }

    pub fn both(&self) -> [&Points<'_, F>; 2] {
        [&self.0[0], &self.0[1]]
    }

    pub fn dim(&self) -> usize {
        self.0[usize::from(!self.0[1].is_empty())].dim()
    }

    pub fn is_one_set(&self) -> bool {
        self.0[0].stamp() == self.0[1].stamp()
    }

    /// A row as [`Pairwise`](super::Pairwise) numbers them.
    #[inline(always)]
    pub fn row(&self, row: u32) -> &[F] {
        let [queries, targets] = self.both();
        match (row as usize * targets.dim()).checked_sub(targets.as_slice().len()) {
            None => targets.row(row as usize),
            Some(start) => &queries.as_slice()[start..][..targets.dim()],
        }
    }

    pub fn describe(&self, name: &str) -> Description {
        let sets = self.both();
        let plain = Description::new(name, sets.map(Points::len), sets.map(Points::stamp));
        Description { dim: self.dim(), ..plain }
    }

    pub fn select(&self, queries: &[u32], targets: &[u32]) -> Result<PointSets<'_, F>> {
        let pick = |side: usize, rows: &[u32]| {
            let set = self.both()[side];
            if rows.len() == set.len() && rows.is_sorted() {
                return Ok(Cow::Borrowed(set));
            }
            Points::new(set.gather(rows), set.dim()).map(Cow::Owned)
        };
        let first = pick(0, queries)?;
        let is_same = self.is_one_set() && queries == targets;
        let second = if is_same { first.clone() } else { pick(1, targets)? };
        Ok(PointSets([first, second]))
    }
}
