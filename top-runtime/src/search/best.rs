//! One query's best pairs, for any `k`.

use super::Goal;
use crate::simd::{NO_ROW, Rank, Real};

/// A buffer and a threshold. Pairs that beat the threshold pile up, and now and then a selection
/// keeps the best `k` and raises the bar, so a pair costs constant time.
pub struct Best<F: Real> {
    goal: Goal<F>,
    ranks: Vec<F::Rank>,
    worst: F::Rank,
    /// The length at which to select.
    room: usize,
}

impl<F: Real> Best<F> {
    pub fn new(goal: Goal<F>) -> Self {
        Self { goal, ranks: Vec::new(), worst: goal.worst(), room: goal.k.unwrap_or(usize::MAX) }
    }

    /// The most that one holds for `k` pairs, spare capacity included.
    pub fn bytes(k: usize) -> usize {
        (3 * k + 8) * size_of::<F::Rank>()
    }

    pub fn clear(&mut self) {
        self.ranks.clear();
        (self.worst, self.room) = (self.goal.worst(), self.goal.k.unwrap_or(usize::MAX));
    }

    /// No pair with a worse distance can be kept.
    #[inline(always)]
    pub fn threshold(&self) -> F {
        self.goal.score(self.worst.score())
    }

    #[inline(always)]
    pub fn offer(&mut self, row: u32, distance: F) {
        let rank = F::Rank::new(self.goal.score(distance), row);
        if rank < self.worst && self.goal.admits(distance) {
            self.ranks.push(rank);
            if self.ranks.len() >= self.room {
                self.select();
            }
        }
    }

    /// Brings the threshold up to date.
    pub fn select(&mut self) {
        let Some(k) = self.goal.k.filter(|&k| k <= self.ranks.len()) else { return };
        self.worst = *self.ranks.select_nth_unstable(k - 1).1;
        self.ranks.truncate(k);
        self.room = k + k.div_ceil(2);
    }

    /// The pairs, in the order of a result.
    pub fn sorted(&mut self) -> impl Iterator<Item = (u32, F)> + Clone {
        match self.goal.k {
            Some(_) => {
                self.select();
                self.ranks.sort_unstable();
            }
            None => self.ranks.sort_unstable_by_key(|rank| rank.row()),
        }
        debug_assert!(self.ranks.iter().all(|rank| rank.row() != NO_ROW));
        self.ranks.iter().map(|rank| (rank.row(), self.goal.score(rank.score())))
    }
}
