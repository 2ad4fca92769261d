//! The best `k` ranks of each lane, kept in order by comparisons that all lanes make at once.
//!
//! For a small `k`, an offer runs down all the slots. For a larger one, offers wait until there are
//! enough for a bitonic sort and merge, which takes about log² `k` comparisons for each.

use fearless_simd::Simd;

use crate::{
    simd::{RankLanes, Real},
    tuning::INSERTED_MAX_K,
};

pub struct Network<S: Simd, F: Real> {
    /// In order once [settled](Self::settle). Until then, the last is still a valid threshold.
    pub slots: Vec<F::Ranks<S>>,
    /// Slots from this one on are still empty.
    filled: usize,
    waiting: Vec<F::Ranks<S>>,
    /// The offers that are merged at once: a power of two below `k`, or 0 if each is inserted.
    batch: usize,
    empty: F::Ranks<S>,
    simd: S,
}

impl<S: Simd, F: Real> Network<S, F> {
    /// No rank that is worse than `empty` is kept.
    #[inline(always)]
    pub fn new(simd: S, k: usize, empty: F::Ranks<S>) -> Self {
        let batch = if k <= INSERTED_MAX_K { 0 } else { 1 << (k / 2).ilog2() };
        let (slots, waiting) = (vec![empty; k], Vec::with_capacity(batch));
        Self { slots, filled: 0, waiting, batch, empty, simd }
    }

    #[inline(always)]
    pub fn clear(&mut self) {
        self.slots.fill(self.empty);
        self.filled = 0;
    }

    #[inline(always)]
    pub fn last(&self) -> &F::Ranks<S> {
        &self.slots[self.slots.len() - 1]
    }

    #[inline(always)]
    pub fn offer(&mut self, ranks: F::Ranks<S>) {
        self.filled = self.slots.len().min(self.filled + 1);
        if self.batch == 0 {
            return ranks.insert(&mut self.slots[..self.filled]);
        }
        self.waiting.push(ranks);
        if self.waiting.len() == self.batch {
            self.merge();
        }
    }

    /// Takes in the offers that wait.
    #[inline(always)]
    pub fn settle(&mut self) {
        if !self.waiting.is_empty() {
            self.merge();
        }
    }

    #[inline(never)]
    fn merge(&mut self) {
        self.simd.vectorize(
            #[inline(always)]
            || {
                let (waiting, slots) = (&mut self.waiting, &mut self.slots[..self.filled]);
                waiting.resize(waiting.len().next_power_of_two().max(4), self.empty);
                for [a, b, c, d] in waiting.as_chunks_mut().0 {
                    let ([a0, b0], [c0, d0]) = (a.ordered(*b), c.ordered(*d));
                    let ([a1, d1], [b1, c1]) = (a0.ordered(d0), b0.ordered(c0));
                    ([*a, *b], [*c, *d]) = (a1.ordered(b1), c1.ordered(d1));
                }
                for level in 2..waiting.len().ilog2() {
                    for run in waiting.chunks_exact_mut(2 << level) {
                        let (low, high) = run.split_at_mut(1 << level);
                        for (low, high) in low.iter_mut().rev().zip(high) {
                            [*low, *high] = low.ordered(*high);
                        }
                    }
                    sort_bitonic::<S, F>(waiting, 1 << level);
                }
                // The best of both now rise and then fall.
                for (slot, offer) in slots.iter_mut().rev().zip(&*waiting) {
                    [*slot, _] = slot.ordered(*offer);
                }
                sort_bitonic::<S, F>(slots, slots.len().next_power_of_two().max(4));
                waiting.clear();
            },
        );
    }
}

/// Sorts bitonic runs of `size`, a power of two from 4 on. Runs are counted from the end, and the
/// first may be short if it rises and then falls: it is as if the best ranks of all came before it.
#[inline(always)]
fn sort_bitonic<S: Simd, F: Real>(ranks: &mut [F::Ranks<S>], size: usize) {
    for level in (2..size.ilog2()).rev() {
        for run in ranks.rchunks_mut(2 << level) {
            let (low, high) = run.split_at_mut(run.len().saturating_sub(1 << level));
            for (low, high) in low.iter_mut().rev().zip(high.iter_mut().rev()) {
                [*low, *high] = low.ordered(*high);
            }
        }
    }
    let (first, fours) = ranks.as_rchunks_mut();
    for [a, b, c, d] in fours {
        let ([a0, c0], [b0, d0]) = (a.ordered(*c), b.ordered(*d));
        ([*a, *b], [*c, *d]) = (a0.ordered(b0), c0.ordered(d0));
    }
    for end in 1..first.len() {
        for at in 0..end {
            [first[at], first[end]] = first[at].ordered(first[end]);
        }
    }
}
