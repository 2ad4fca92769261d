//! The sizes and settings of a problem.

use std::ops::Range;

use super::Policy;
use crate::{
    Keep, Result,
    error::require,
    search::{Description, Goal},
    simd::Real,
};

/// The sizes and settings that a plan is made for.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Shape {
    /// The number of queries.
    pub queries: usize,
    /// The number of targets.
    pub targets: usize,
    /// The number of coordinates of a point.
    pub dim: usize,
    /// The size of a coordinate: 4 or 8.
    pub float_bytes: usize,
    /// The relation.
    pub keep: Keep,
    /// Whether a point is barred from being its own neighbor.
    pub distinct: bool,
    /// Whether each query has just the target of its own row.
    pub paired: bool,
    /// Whether space repeats.
    pub periodic: bool,
    /// Whether queries and targets are one set.
    pub self_join: bool,
    /// The bytes of working memory allowed.
    pub budget: usize,
    /// How to choose.
    pub policy: Policy,
    /// The number of machines.
    pub nodes: usize,
}

/// Row numbers are 32-bit, with room for padding and for a mark that is no row.
const MAX_ROWS: usize = 2_000_000_000;

impl Shape {
    /// Empty sets with no constraint, on one machine.
    pub(crate) fn new<F>(keep: Keep) -> Self {
        Self {
            queries: 0,
            targets: 0,
            dim: 0,
            float_bytes: size_of::<F>(),
            keep,
            distinct: false,
            paired: false,
            periodic: false,
            self_join: false,
            budget: usize::MAX,
            policy: Policy::Auto,
            nodes: 1,
        }
    }

    /// The same relation, constraints and settings over other sets.
    pub(crate) fn over(self, sets: &Description) -> Self {
        let Description { sizes: [queries, targets], dim, periodic, stamps, .. } = *sets;
        Self { queries, targets, dim, periodic, self_join: stamps[0] == stamps[1], ..self }
    }

    pub(crate) fn goal<F: Real>(&self) -> Goal<F> {
        Goal::new(self.keep, if self.periodic { usize::MAX } else { self.targets })
    }

    pub(crate) fn has_no_pairs(&self) -> bool {
        self.queries == 0 || self.targets == 0 || self.k() == Some(0)
    }

    /// The targets that a query may have, `distinct` aside.
    pub(crate) fn partners(&self, query: u32) -> Range<u32> {
        if self.paired { query..query + 1 } else { 0..self.targets as u32 }
    }

    /// Whether `distinct` leaves a pair, in open space.
    #[inline]
    pub(crate) fn allows(&self, query: u32, target: u32) -> bool {
        !(self.distinct && query == target)
    }

    /// Why only the dense plan makes sense, if that is so.
    pub(crate) fn leaves_no_choice(&self) -> Option<&'static str> {
        match self {
            _ if self.keep.is_bound() => {
                Some("every pair is returned, with its bound from fixed landmarks")
            }
            _ if self.paired => Some("each query has one target, so there is nothing to search"),
            _ => self.has_no_pairs().then_some("there are no pairs"),
        }
    }

    pub(crate) fn check_rows(rows: usize) -> Result<()> {
        require!(rows <= MAX_ROWS, "a set has {rows} rows, but the limit is {MAX_ROWS}");
        Ok(())
    }

    /// The most pairs of a query, if the relation limits them.
    pub(crate) fn k(&self) -> Option<usize> {
        self.keep.k().map(|k| k.min(self.targets))
    }

    /// Whether every query gets exactly its closest target.
    pub(crate) fn labels(&self) -> bool {
        matches!(self.keep, Keep::Closest { within: f64::INFINITY, .. })
            && self.k() == Some(1)
            && !self.distinct
            && !self.periodic
    }

    /// Whether one plan serves both. Every kernel can follow a change of radius that leaves it one.
    pub(crate) fn plans_like(&self, other: &Self) -> bool {
        let plain = |shape: &Self| {
            let keep = match shape.keep {
                Keep::Closest { k, within } if within.is_finite() => {
                    Keep::Closest { k, within: 0.0 }
                }
                Keep::Within { .. } => Keep::Within { r: 0.0 },
                Keep::Beyond { .. } => Keep::Beyond { r: 0.0 },
                keep => keep,
            };
            Self { keep, ..*shape }
        };
        plain(self) == plain(other)
    }
}
