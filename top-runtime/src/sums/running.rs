//! Grouped sums that follow their rows from group to group.

use std::sync::Arc;

use super::{Terms, Totals, folds::Entry};
use crate::{Stamp, buffer::Buffer, simd::Real};

/// The moves that are applied at one time.
const MOVES: usize = 1 << 13;

/// Each row's group.
pub struct Labels<'a> {
    pub groups: &'a [u32],
    /// If known, all the rows that may have changed groups since the last labels from this source.
    pub changed: Option<Vec<u32>>,
}

impl<'a> From<&'a [u32]> for Labels<'a> {
    fn from(groups: &'a [u32]) -> Self {
        Self { groups, changed: None }
    }
}

/// The totals of some values under the labels that they last had.
pub struct Running {
    totals: Totals,
    values: Stamp,
    weights: Option<Vec<f64>>,
    labels: Buffer<u32>,
}

impl Running {
    /// The totals of `terms`, whose values have `stamp`, under `labels`. `kept` makes it cheaper
    /// when it comes from the same terms.
    pub fn totals<'a, F: Real>(
        kept: &mut Option<Self>,
        terms: Terms<F>,
        stamp: Stamp,
        labels: impl Into<Labels<'a>>,
        groups: usize,
    ) -> Totals {
        let Labels { groups: labels, changed } = labels.into();
        kept.take_if(|kept| {
            let folds = &kept.totals.0;
            kept.values != stamp
                || kept.weights.as_deref() != terms.weights
                || folds.groups() != groups
                || !folds.is_exact()
        });
        match (&mut *kept, changed) {
            (Some(kept), Some(changed)) => kept.follow(terms, labels, changed.into_iter()),
            (Some(kept), None) => kept.follow(terms, labels, 0..labels.len() as u32),
            (None, _) => {}
        }
        let fresh = || Self {
            totals: Totals::of_terms(terms, Some(labels), groups),
            values: stamp,
            weights: terms.weights.map(<[f64]>::to_vec),
            labels: Buffer::copied(labels),
        };
        kept.get_or_insert_with(fresh).totals.clone()
    }

    fn follow<F: Real>(
        &mut self,
        terms: Terms<F>,
        labels: &[u32],
        mut rows: impl ExactSizeIterator<Item = u32>,
    ) {
        let (known, folds) = (&mut *self.labels, Arc::make_mut(&mut self.totals.0));
        let mut moves = Vec::with_capacity(2 * rows.len().min(MOVES));
        while rows.len() > 0 {
            moves.clear();
            for row in rows.by_ref().take(MOVES) {
                let (new, old) = (labels[row as usize], &mut known[row as usize]);
                if *old != new {
                    moves.extend([
                        Entry { row, group: *old, leaves: true },
                        Entry { row, group: new, leaves: false },
                    ]);
                    *old = new;
                }
            }
            folds.apply(terms, moves.len(), |at| moves[at]);
        }
    }
}

/// The memory of the moves.
pub const RUNNING_BYTES: usize = 2 * MOVES * size_of::<Entry>();
