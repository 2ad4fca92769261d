//! Grouped sums that follow their rows from group to group.

use std::sync::Arc;

use super::{Terms, Totals, folds::Entry};
use crate::{Stamp, buffer::Buffer, simd::Real};

/// The rows that are compared at once. Most such runs hold no change.
const RUN: usize = 32;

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
    pub fn totals<F: Real>(
        kept: &mut Option<Self>,
        terms: Terms<F>,
        stamp: Stamp,
        labels: &[u32],
        groups: usize,
    ) -> Totals {
        kept.take_if(|kept| {
            let folds = &kept.totals.0;
            kept.values != stamp
                || kept.weights.as_deref() != terms.weights
                || folds.groups() != groups
                || !folds.is_exact()
        });
        if let Some(kept) = kept {
            kept.follow(terms, labels);
        }
        let fresh = || Self {
            totals: Totals::of_terms(terms, Some(labels), groups),
            values: stamp,
            weights: terms.weights.map(<[f64]>::to_vec),
            labels: Buffer::copied(labels),
        };
        kept.get_or_insert_with(fresh).totals.clone()
    }

    fn follow<F: Real>(&mut self, terms: Terms<F>, labels: &[u32]) {
        let rows = labels.len();
        let sampled = (0..rows)
            .step_by(rows / 256 + 1)
            .filter(|&row| labels[row] != self.labels[row])
            .count();
        let (known, expected) = (&*self.labels, 2 * sampled * (rows / 256 + 1));
        Arc::make_mut(&mut self.totals.0).apply(terms, rows, expected, &|range, entries| {
            for start in range.clone().step_by(RUN) {
                let run = start..range.end.min(start + RUN);
                let (old, new) = (&known[run.clone()], &labels[run]);
                if old.iter().zip(new).fold(0, |differ, (old, new)| differ | (old ^ new)) == 0 {
                    continue;
                }
                for (row, (&old, &new)) in
                    (start as u32..).zip(old.iter().zip(new)).filter(|(_, (old, new))| old != new)
                {
                    entries.extend([
                        Entry { row, group: old, sign: -1.0 },
                        Entry { row, group: new, sign: 1.0 },
                    ]);
                }
            }
        });
        self.labels.copy_from_slice(labels);
    }
}
