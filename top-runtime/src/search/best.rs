//! One query's best pairs, for any `k`.

use smallvec::SmallVec;

use super::Goal;
use crate::{
    simd::{Rank, Real},
    tuning::IN_ORDER_MAX_K,
};

/// A few pairs are kept in order as they come. More pile up behind a threshold, and now and then a
/// selection keeps the best `k` and raises it, so that a pair costs constant time.
pub struct Best<F: Real> {
    goal: Goal<F>,
    ranks: SmallVec<[F::Rank; IN_ORDER_MAX_K]>,
    worst: F::Rank,
    /// The length at which to select.
    room: usize,
    in_order: bool,
}

impl<F: Real> Best<F> {
    #[inline(always)]
    pub fn new(goal: Goal<F>) -> Self {
        let (room, in_order) =
            (goal.k.unwrap_or(usize::MAX), goal.k.is_some_and(|k| k <= IN_ORDER_MAX_K));
        Self { goal, ranks: SmallVec::new(), worst: goal.worst(), room, in_order }
    }

    /// The most that one holds for `k` pairs, spare capacity included.
    pub fn bytes(k: usize) -> usize {
        size_of::<Self>() + (3 * k + 8) * size_of::<F::Rank>()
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

    /// Whether a target of this row or a later one could be kept, if its distance is no better than `bound`.
    #[inline(always)]
    pub fn wants(&self, row: u32, bound: F) -> bool {
        F::Rank::new(self.goal.score(bound), row) < self.worst
    }

    #[inline(always)]
    pub fn offer(&mut self, row: u32, distance: F) {
        let rank = F::Rank::new(self.goal.score(distance), row);
        if rank >= self.worst || !self.goal.admits(distance) {
            return;
        }
        if self.in_order {
            return self.insert(rank);
        }
        self.ranks.push(rank);
        if self.ranks.len() >= self.room {
            self.select();
        }
    }

    /// Offers the targets from row `first` on, but for the `barred` one.
    #[inline]
    pub fn offer_run(&mut self, first: u32, distances: &[F], barred: Option<u32>) {
        let (limit, far) = (self.threshold(), self.goal.far);
        let may_enter = |distance: F| if far { distance >= limit } else { distance <= limit };
        // With no early exit, the test is vector code.
        if distances.iter().fold(false, |any, &distance| any | may_enter(distance)) {
            for (row, &distance) in (first..).zip(distances) {
                if may_enter(distance) && Some(row) != barred {
                    self.offer(row, distance);
                }
            }
        }
    }

    #[inline(always)]
    fn insert(&mut self, mut rank: F::Rank) {
        for kept in &mut self.ranks {
            (*kept, rank) = (rank.min(*kept), rank.max(*kept));
        }
        if self.ranks.len() < self.room {
            self.ranks.push(rank);
        }
        if self.ranks.len() == self.room {
            self.worst = self.ranks[self.room - 1];
        }
    }

    /// Brings the threshold up to date.
    pub fn select(&mut self) {
        let Some(k) = self.goal.k.filter(|&k| k <= self.ranks.len() && !self.in_order) else {
            return;
        };
        self.worst = *self.ranks.select_nth_unstable(k - 1).1;
        self.ranks.truncate(k);
        self.room = k + k.div_ceil(2);
    }

    /// The pairs, in the order of a result.
    #[inline(always)]
    pub fn sorted(&mut self) -> impl ExactSizeIterator<Item = (u32, F)> + Clone {
        match self.goal.k {
            Some(_) if self.in_order => {}
            Some(_) => {
                self.select();
                self.ranks.sort_unstable();
            }
            None => self.ranks.sort_unstable_by_key(|rank| rank.row()),
        }
        self.ranks.iter().map(|rank| (rank.row(), self.goal.score(rank.score())))
    }
}
