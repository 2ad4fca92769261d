//! A tile's way through the groups of targets, by its loosened bounds.

use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use fearless_simd::prelude::*;

use super::Marks;
use crate::{
    Points,
    euclidean::{Outward, box_squares, distance},
    index::ghosts::Ghosts,
    search::Job,
    simd::{Lanes, Real, load, splat},
    tile::{Tile, Walk},
};

pub struct Visit<'a, F: Real> {
    pub job: &'a Job<'a, F>,
    pub marks: Marks,
    pub first: bool,
    pub query_ghosts: &'a Points<'a, F>,
    pub targets: &'a Ghosts<F>,
    pub between: &'a [F],
    /// The groups' boxes, which give the first search its bounds.
    pub boxes: Option<&'a [F]>,
    pub best: &'a [AtomicU32],
    pub bounds: &'a mut [F],
    /// The values in `bounds` for each query.
    pub stride: usize,
    pub outward: Outward<F>,
}

impl<F: Real> Walk<F> for Visit<'_, F> {
    #[inline(always)]
    fn walk<S: Simd>(&mut self, tile: &mut Tile<S, F>, position: usize) {
        let (simd, width) = (tile.simd, tile.width());
        let mut bounds = self.loosened(tile, position);
        self.tighten_by_target_set(tile, &mut bounds);

        // The groups that mattered last time go first, and set thresholds for the others.
        let mut likely = splat(simd, F::INFINITY);
        for &bound in &bounds {
            likely = likely.min(bound);
        }
        if !self.first {
            likely = likely.max(load(simd, &self.bounds[position * self.stride..]));
        }
        let mut seen = vec![false; bounds.len()];
        for late in [false, true] {
            for (group, (bound, seen)) in bounds.iter_mut().zip(&mut seen).enumerate() {
                if !*seen
                    && (late || bound.simd_le(likely).any_true())
                    && tile.wants_distance(tile.signed(*bound))
                {
                    let squares = tile.scan(self.targets.group(group));
                    (*bound, *seen) = (self.bound_of(tile, squares), true);
                }
            }
        }
        let (thresholds, kept) =
            self.bounds[position * self.stride..][..width * self.stride].split_at_mut(width);
        tile.signed(tile.thresholds()).store_slice(thresholds);
        for (bound, kept) in bounds.iter().zip(kept.chunks_exact_mut(width)) {
            bound.store_slice(kept);
        }
    }
}

impl<F: Real> Visit<'_, F> {
    #[inline(always)]
    fn bound_of<S: Simd>(&self, tile: &Tile<S, F>, squares: Lanes<S, F>) -> Lanes<S, F> {
        let lengths = squares.abs().sqrt();
        if tile.goal.far {
            -self.outward.lanes_above::<S>(lengths)
        } else {
            self.outward.lanes_below::<S>(lengths)
        }
    }

    /// A tile's bounds from its ghosts, or at first from the groups' boxes.
    #[inline(always)]
    fn loosened<S: Simd>(&self, tile: &mut Tile<S, F>, position: usize) -> Vec<Lanes<S, F>> {
        let (simd, width, queries) = (tile.simd, tile.width(), tile.queries());
        let mut bounds = vec![splat(simd, -F::INFINITY); self.targets.groups()];
        if let Some(boxes) = self.boxes {
            for (bound, corners) in bounds.iter_mut().zip(boxes.chunks_exact(2 * queries.dim)) {
                *bound = self.bound_of(
                    tile,
                    box_squares::<S, F, 1>(simd, &tile.axes, corners, tile.goal.far)[0],
                );
            }
            tile.work.landmark_distances += (bounds.len() * width) as u64;
        } else if !self.first {
            let mut drifts = splat(simd, F::ZERO);
            if self.marks.query_ghosts {
                for lane in 0..width {
                    let at = lane.min(queries.len() - 1);
                    drifts[lane] = self.outward.drift(
                        simd,
                        self.query_ghosts.row(queries.rows[at] as usize),
                        queries.point(at),
                    );
                }
                tile.work.landmark_distances += queries.len() as u64;
            }
            let kept = self.bounds[position * self.stride..][width..width * self.stride]
                .chunks_exact(width);
            for ((bound, kept), &drift) in
                bounds.iter_mut().zip(kept).zip(&self.targets.group_drifts)
            {
                let kept = load(simd, kept);
                *bound = kept - kept.abs() * F::from_f64(2.0 * F::EPSILON) - (drifts + drift);
            }
        }
        bounds
    }

    #[inline(always)]
    fn tighten_by_target_set<S: Simd>(&self, tile: &mut Tile<S, F>, bounds: &mut [Lanes<S, F>]) {
        let (queries, groups) = (tile.queries(), bounds.len());
        if self.between.is_empty() {
            return;
        }
        for lane in 0..tile.width() {
            let at = lane.min(queries.len() - 1);
            // Any target is a valid landmark for a query that had none.
            let mark = (self.best[queries.rows[at] as usize].load(Relaxed) as usize)
                .min(self.job.targets.len() - 1);
            let length = self.outward.above(distance(
                tile.simd,
                queries.point(at),
                self.job.targets.row(mark),
            ));
            for (bound, &between) in bounds.iter_mut().zip(&self.between[mark * groups..]) {
                bound[lane] = bound[lane].greater(between - length);
            }
        }
        tile.work.landmark_distances += queries.len() as u64;
    }
}
