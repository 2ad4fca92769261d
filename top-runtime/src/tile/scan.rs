//! Measuring targets against a tile, and offering those that any lane wants.

use fearless_simd::prelude::*;

use super::{Gauge, Rows, Tile};
use crate::simd::{Lanes, Mask, Real, ones, splat};

impl<S: Simd, F: Real, G: Gauge<F>> Tile<'_, S, F, G> {
    /// Offers targets that are all one point, in order of row. Only the first few can win a tie.
    #[inline(always)]
    pub fn scan_equal(&mut self, targets: Rows<F>) {
        let mut needed = self.goal.k.map_or(usize::MAX, |k| k + usize::from(self.job.distinct));
        if self.counts() {
            let admitted = |&lane: &usize| {
                self.goal.admits(self.gauge.reference(
                    self.simd,
                    self.queries.point(lane),
                    targets.point(0),
                ))
            };
            let lanes =
                (0..self.queries.len()).filter(admitted).fold(0, |lanes, lane| lanes | 1 << lane);
            self.keeper.count(lanes, targets.len() as u32);
            self.work.distances += self.queries.len() as u64;
            needed = 0;
        }
        self.scan(targets.slice(0..needed.min(targets.len())));
    }

    /// Offers `targets`, and returns each lane's least signed square among them.
    #[inline(always)]
    pub fn scan(&mut self, targets: Rows<F>) -> Lanes<S, F> {
        self.simd.vectorize(
            #[inline(always)]
            || {
                self.work.distances += (targets.len() * self.width()) as u64;
                let (mut best, mut rest) = (splat(self.simd, F::INFINITY), targets);
                // As many targets at once as there are registers for their sums.
                if size_of::<F>() == 4 {
                    self.scan_blocks::<8>(&mut rest, &mut best);
                } else {
                    self.scan_blocks::<4>(&mut rest, &mut best);
                }
                self.scan_blocks::<1>(&mut rest, &mut best);
                best
            },
        )
    }

    #[inline(always)]
    fn scan_blocks<const N: usize>(&mut self, rest: &mut Rows<F>, best: &mut Lanes<S, F>) {
        while rest.len() >= N {
            let mut block = self.gauge.points::<S, N>(self.simd, &self.axes, rest.points);
            if self.goal.far {
                for square in &mut block {
                    *square = -*square;
                }
            }
            let mut least = block[0];
            for &square in &block[1..] {
                least = least.min(square);
            }
            *best = best.min(least);
            if self.wants(least) {
                if self.sketching() && !self.sketch.has_room(N) {
                    self.give_up_sketch();
                }
                if self.sketching() {
                    self.sketch_wanted(rest, &block);
                } else {
                    if !(self.wants_one && self.offer_least(rest, &block, least)) {
                        self.offer_wanted(rest, &block);
                    }
                    self.tighten();
                }
            }
            *rest = rest.slice(N..rest.len());
        }
    }

    /// Offers each lane its best of a block, unless a lane's best two are too close to tell by their squares.
    #[inline(always)]
    fn offer_least<const N: usize>(
        &mut self,
        targets: &Rows<F>,
        block: &[Lanes<S, F>; N],
        least: Lanes<S, F>,
    ) -> bool {
        let (close, none) =
            (least.abs() * self.limit_factor + F::TINY, Mask::<S, F>::splat(self.simd, false));
        let (mut rows, mut found, mut tied) = (least, none, none);
        for (square, &row) in block.iter().zip(&targets.rows[..N]) {
            let best = square.simd_le(close);
            (rows, tied, found) = (
                best.select(splat(self.simd, F::carrying(row)), rows),
                tied | found & best,
                found | best,
            );
        }
        let clear = (tied & least.simd_le(self.limits)).all_false();
        if clear {
            self.keeper.offer_each(&self.goal, rows, Self::root(least));
        }
        clear
    }

    /// The places in a block of the targets that some lane wants.
    #[inline(always)]
    fn wanted<const N: usize>(
        &self,
        block: &[Lanes<S, F>; N],
    ) -> impl Iterator<Item = usize> + use<S, F, G, N> {
        let mut wanted = 0;
        for (at, &square) in block.iter().enumerate() {
            wanted |= u64::from(self.wants(square)) << at;
        }
        ones(wanted)
    }

    /// The lanes whose query is barred from `row`.
    #[inline(always)]
    fn own(&self, row: u32) -> Mask<S, F> {
        self.own_rows.to_bits().simd_eq(splat(self.simd, F::carrying(row)).to_bits())
    }

    #[inline(always)]
    fn sketch_wanted<const N: usize>(&mut self, targets: &Rows<F>, block: &[Lanes<S, F>; N]) {
        for at in self.wanted(block) {
            self.sketch.offer(targets.rows[at], block[at % N], self.own(targets.rows[at]));
        }
        self.limits = self.limits.min(self.sketch.limits());
    }

    /// Passes the sketch's offers on to the keeper, which takes over.
    #[inline(always)]
    pub(super) fn give_up_sketch(&mut self) {
        self.simd.vectorize(
            #[inline(always)]
            || {
                for (row, squares) in self.sketch.log() {
                    let passed = squares.simd_le(self.limits);
                    if passed.any_true() {
                        self.keeper.offer(&self.goal, row, squares.sqrt(), passed, self.own(row));
                    }
                }
                self.sketch.active = false;
            },
        );
    }

    #[inline(always)]
    fn offer_wanted<const N: usize>(&mut self, targets: &Rows<F>, block: &[Lanes<S, F>; N]) {
        let filter = !self.gauge.is_exact(self.simd, self.axes.len());
        for at in self.wanted(block) {
            let (row, squares) = (targets.rows[at], block[at % N]);
            let (passed, mut distances) = (squares.simd_le(self.limits), Self::root(squares));
            if filter {
                distances = self.references(targets.point(at), distances, passed);
            }
            self.keeper.offer(&self.goal, row, distances, passed, self.own(row));
            if filter {
                self.tighten();
            }
        }
    }

    /// Replaces the `passed` lanes of `distances` by their reference values.
    #[inline(always)]
    fn references(
        &self,
        target: &[F],
        mut distances: Lanes<S, F>,
        passed: Mask<S, F>,
    ) -> Lanes<S, F> {
        for lane in ones(passed.to_bitmask()) {
            distances[lane] = self.gauge.reference(
                self.simd,
                self.queries.point(lane.min(self.queries.len() - 1)),
                target,
            );
        }
        distances
    }
}
