//! Targets that only gain a few rows, as in farthest-point sampling. A query's closest is then its last
//! one, t, or a new one, n, and d(q, n) ≥ d(t, n) − d(q, t) rules out most of those.

use std::sync::Arc;

use fearless_simd::prelude::*;
use rayon::prelude::*;

use super::{Question, Request, may_underflow};
use crate::{
    Pairs, Points, Policy, Result, Work,
    buffer::{Buffer, footprint},
    euclidean::{Outward, distance, slack, unrolled},
    simd::{Lanes, MAX_LANES, Real, dispatch, load, ones, splat, width},
    tile::lay_out,
    tuning::GROWN_ROWS,
};

/// The coordinates of one task's queries.
const RUN: usize = 1 << 16;
/// From this many dimensions, a bound for each query costs less than a distance in a vector lane.
const BOUNDS_FROM: usize = 12;

/// What is kept while the targets are very few, or grow.
#[derive(Default)]
pub struct Growth<F> {
    /// Their coordinates at the last search.
    targets: Vec<F>,
    /// In few dimensions, the queries' coordinates, by tile and axis.
    tiles: Buffer<F>,
}

impl<F: Real> Growth<F> {
    /// The answer to `request`, if it follows from the `last` one.
    pub fn extend(
        &mut self,
        request: &Request<F>,
        last: Option<(Question, Arc<Pairs<F>>)>,
    ) -> Result<Option<(Pairs<F>, Work)>> {
        let (now, before) = (&request.question, std::mem::take(self));
        let Some([queries, targets]) = request.measure.euclidean_sets() else { return Ok(None) };
        let is_alike = |then: &Question| {
            let kind = |it: &Question| (it.of.stamps[0], it.of.periodic, it.rules, it.keep);
            then.of.name == now.of.name && kind(then) == kind(now)
        };
        let last = last.filter(|(then, _)| is_alike(then));
        let known = last.as_ref().map_or(0, |(then, _)| then.of.sizes[1]);
        if !(known + 1..=known + GROWN_ROWS).contains(&targets.len()) {
            return Ok(None);
        }
        let (shape, dim) = (now.shape::<F>(), targets.dim());
        if !shape.labels()
            || shape.paired
            || shape.policy != Policy::Auto
            || size_of_val(targets.as_slice()) > shape.budget / 16
        {
            return Ok(None);
        }
        request.measure.check()?;
        if may_underflow(queries) || may_underflow(targets) {
            return Ok(None);
        }
        self.targets = targets.as_slice().to_vec();
        let follows = known > 0
            && before.targets.len() == known * dim
            && self.targets.starts_with(&before.targets);
        let Some((_, last)) = last.filter(|_| follows) else { return Ok(None) };

        self.tiles = before.tiles;
        let len = queries.len().next_multiple_of(MAX_LANES) * dim;
        if self.tiles.is_empty()
            && dim < BOUNDS_FROM
            && footprint(len * size_of::<F>()) <= shape.budget / 4
        {
            self.tiles = Buffer::zeroed(len);
            let tiles = queries.as_slice().chunks(width::<F>() * dim);
            dispatch!(simd => lay_out(simd, tiles, &mut self.tiles, dim));
        }
        let mut pairs = Arc::unwrap_or_clone(last);
        let work =
            (known..targets.len()).map(|new| self.admit(queries, targets, new, &mut pairs)).sum();
        Ok(Some((pairs, work)))
    }

    /// Gives target `new` to the queries that it is closer to than their own.
    fn admit(
        &self,
        queries: &Points<F>,
        targets: &Points<F>,
        new: usize,
        pairs: &mut Pairs<F>,
    ) -> Work {
        let (dim, point, outward) = (targets.dim(), targets.row(new), Outward::new(targets.dim()));
        let (tiles, mut safe) = (&*self.tiles, Vec::new());
        if tiles.is_empty() {
            dispatch!(simd => for target in targets.rows().take(new.min(queries.len())) {
                let half = outward.below(distance(simd, target, point)) * F::from_f64(0.5);
                safe.push(outward.below(half));
            });
        }
        let ((rows, distances), size) =
            (pairs.columns_mut(), (RUN / dim).max(1).next_multiple_of(MAX_LANES));
        let runs = rows.par_chunks_mut(size).zip(distances.par_chunks_mut(size)).enumerate();
        let measured = runs.map(|(index, (rows, distances))| {
            let first = index * size * dim;
            let mut run = Run {
                queries: &queries.as_slice()[first..],
                rows,
                distances,
                new: new as u32,
                point,
            };
            dispatch!(simd => match tiles.is_empty() {
                true => run.by_bounds(simd, &safe),
                false => unrolled!(dim, by_tiles(simd, &mut run, &tiles[first..])),
            })
        });
        Work { distances: measured.sum(), landmark_distances: safe.len() as u64, ..Work::default() }
    }
}

/// Some queries with their closest targets so far, and the `new` one at its `point`.
struct Run<'a, F> {
    queries: &'a [F],
    rows: &'a mut [u32],
    distances: &'a mut [F],
    new: u32,
    point: &'a [F],
}

impl<F: Real> Run<'_, F> {
    /// A tie goes to the lower row, which is the old one.
    #[inline(always)]
    fn offer<S: Simd>(&mut self, simd: S, at: usize, dim: usize) {
        let length = distance(simd, &self.queries[at * dim..][..dim], &self.point[..dim]);
        if length < self.distances[at] {
            (self.rows[at], self.distances[at]) = (self.new, length);
        }
    }

    /// A query that is nearer to its target than what is `safe` for that stays. Returns the number of distances.
    #[inline(always)]
    fn by_bounds<S: Simd>(&mut self, simd: S, safe: &[F]) -> u64 {
        let mut measured = 0;
        for at in 0..self.rows.len() {
            if safe.get(self.rows[at] as usize).is_none_or(|&safe| self.distances[at] >= safe) {
                self.offer(simd, at, self.point.len());
                measured += 1;
            }
        }
        measured
    }
}

/// The squares in a tile's lanes rule out nearly all its queries. Returns the number of distances.
#[inline(always)]
fn by_tiles<S: Simd, F: Real>(simd: S, run: &mut Run<F>, tiles: &[F], dim: usize) -> u64 {
    let (width, len, point) = (Lanes::<S, F>::LEN, run.rows.len(), &run.point[..dim]);
    let factor = F::from_f64(1.0 + slack::<F>(dim));
    for (tile, axes) in (0..len / width).zip(tiles.chunks_exact(width * dim)) {
        let (mut square, own) = (splat(simd, F::ZERO), load(simd, &run.distances[tile * width..]));
        for (axis, &value) in axes.chunks_exact(width).zip(point) {
            let step = load(simd, axis) - value;
            square = step.mul_add(step, square);
        }
        for lane in ones(square.simd_le(own * own * factor + F::TINY).to_bitmask()) {
            run.offer(simd, tile * width + lane, dim);
        }
    }
    for at in len / width * width..len {
        run.offer(simd, at, dim);
    }
    len as u64
}
