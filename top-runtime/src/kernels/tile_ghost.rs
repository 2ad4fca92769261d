//! The closest target when targets move, in few dimensions.
//!
//! A target t that moved from its ghost t′ has d(q, t) ≥ d(q, t′) − d(t, t′). Queries lie in tiles
//! and targets in groups. One *gap* for each tile and group bounds how much farther the group is
//! than each lane's own target, that target aside. It shrinks by both drifts, and only a group
//! whose gap has closed is scanned.

use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use fearless_simd::prelude::*;
use rayon::prelude::*;

use super::paired;
use crate::{
    Stamp, Work,
    buffer::{Buffer, footprint},
    euclidean::{Outward, distance, slack, squares},
    index::{ghosts::Ghosts, hierarchy::Hierarchy},
    search::{Job, Searcher, Sink, largest_coordinate},
    simd::{Lanes, MAX_LANES, Real, dispatch, load, ones, splat, width},
    tile::{lay_out, task_size},
};

pub struct TileGhost<F> {
    /// A power of two, and 8 or more.
    group_size: usize,
    state: Option<State<F>>,
}

struct State<F> {
    queries: Stamp,
    /// The queries in tile order: their rows, and for each tile a vector for each axis.
    rows: Buffer<u32>,
    axes: Buffer<F>,
    /// Each lane's own target, as a [carried](Real::carrying) place among the ghosts.
    owners: Buffer<F>,
    gaps: Buffer<F>,
    labels: Buffer<u32>,
    ghosts: Ghosts<F>,
}

impl<F: Real> TileGhost<F> {
    pub fn new(group_size: usize) -> Self {
        Self { group_size, state: None }
    }

    /// The number of gaps, and the most memory in use.
    pub fn size(queries: usize, targets: usize, dim: usize, group_size: usize) -> (usize, usize) {
        let (lanes, float, groups) = (width::<F>(), size_of::<F>(), targets.div_ceil(group_size));
        let (tiles, padded) = (queries.div_ceil(lanes), queries + MAX_LANES);
        let (tree, building) = Hierarchy::<F>::bytes(queries, dim);
        let tiled = footprint(padded * 4) + footprint(padded * dim * float);
        let bounds = [padded * float, padded * 4, tiles * groups.next_multiple_of(lanes) * float]
            .map(footprint);
        let scratch = rayon::current_num_threads() * groups * 6 * MAX_LANES * float
            + 3 * (targets + group_size + MAX_LANES) * dim * float;
        let searching =
            tiled + bounds.iter().sum::<usize>() + Ghosts::<F>::bytes(targets, dim) + scratch;
        (tiles * groups, building.max(tree + tiled).max(searching))
    }
}

impl<F: Real> State<F> {
    fn new(job: &Job<F>, group_size: usize) -> Self {
        let (lanes, dim, tree) = (width::<F>(), job.dim(), Hierarchy::new(job.queries));
        let (ordered, tiles) = (tree.ordered(), job.queries.len().div_ceil(lanes));
        let (rows, mut axes) = (Buffer::copied(ordered.rows), Buffer::zeroed(tiles * lanes * dim));
        let share = task_size(ordered.len()) * dim;
        let shares = axes.par_chunks_mut(share).zip(ordered.points.par_chunks(share));
        shares.for_each(|(axes, points)| dispatch!(simd => lay_out(simd, points, axes, dim)));
        drop(tree);
        let ghosts = Ghosts::new(job.targets, group_size);
        let gaps = Buffer::zeroed(tiles * ghosts.groups().next_multiple_of(lanes));
        let (owners, labels) = (Buffer::zeroed(tiles * lanes), Buffer::zeroed(rows.len()));
        Self { queries: job.queries.stamp(), rows, axes, owners, gaps, labels, ghosts }
    }

    fn step(&mut self, job: &Job<F>, afresh: bool) -> Work {
        let (lanes, dim, ghosts) = (width::<F>(), job.dim(), &self.ghosts);
        let (size, stride) =
            (4 * task_size(self.rows.len() / 2), ghosts.groups().next_multiple_of(lanes));
        // Padding is farther than any target can be, and its square is still finite.
        let mut targets = ghosts.ordered().points.to_vec();
        targets.resize(
            ghosts.ordered().len().next_multiple_of(8) * dim,
            F::from_f64(4.0 * largest_coordinate::<F>(dim)),
        );
        let step = Step {
            job,
            ghosts,
            targets: &targets,
            boxes: afresh.then(|| group_boxes(ghosts, stride)),
            labels: self.labels.shared(),
            outward: Outward::by(slack::<F>(dim + ghosts.group_size)),
            stride,
        };
        let inputs = self.rows.par_chunks(size).zip(self.axes.par_chunks(size * dim));
        let tasks = inputs.zip(
            self.owners.par_chunks_mut(size).zip(self.gaps.par_chunks_mut(size / lanes * stride)),
        );
        let work = tasks.map(|((rows, axes), (owners, gaps))| dispatch!(simd => step.task(simd, rows, axes, owners, gaps)));
        work.sum::<Work>()
            + Work { landmark_distances: 2 * job.targets.len() as u64, ..Work::default() }
    }
}

impl<F: Real> Searcher<F> for TileGhost<F> {
    fn search(&mut self, job: &Job<F>, sink: &Sink<F>) -> Work {
        paired::measure_labels(self, job, sink)
    }

    fn labels(&mut self, job: &Job<F>) -> Option<(&[u32], Work)> {
        let reshaped = |state: &mut State<F>| {
            state.queries != job.queries.stamp()
                || state.ghosts.ordered().len() != job.targets.len()
        };
        self.state.take_if(reshaped);
        let mut afresh = self.state.is_none();
        let state = self.state.get_or_insert_with(|| State::new(job, self.group_size));
        let moved = state.ghosts.stamp != job.targets.stamp();
        if moved && !state.ghosts.follow(job.targets) {
            (state.ghosts, afresh) = (Ghosts::new(job.targets, self.group_size), true);
        }
        let work = if afresh || moved { state.step(job, afresh) } else { Work::default() };
        Some((&state.labels, work))
    }
}

/// For each axis, every group's least coordinate and then every group's greatest.
fn group_boxes<F: Real>(ghosts: &Ghosts<F>, stride: usize) -> Vec<F> {
    let dim = ghosts.ordered().dim;
    let mut boxes = vec![F::INFINITY; 2 * dim * stride];
    for (group, corners) in ghosts.boxes().chunks_exact(2 * dim).enumerate() {
        for axis in 0..dim {
            (boxes[2 * axis * stride + group], boxes[(2 * axis + 1) * stride + group]) =
                (corners[axis], corners[dim + axis]);
        }
    }
    boxes
}

/// What all tiles share in one search.
struct Step<'a, F: Real> {
    job: &'a Job<'a, F>,
    ghosts: &'a Ghosts<F>,
    /// The ghosts' points, padded to whole blocks.
    targets: &'a [F],
    /// Present when there are no gaps yet.
    boxes: Option<Vec<F>>,
    labels: &'a [AtomicU32],
    outward: Outward<F>,
    /// The gaps of a tile, padded with infinite ones to whole vectors.
    stride: usize,
}

/// A group with each lane's least two squares in it. Their lowest bits hold the target's place in the group.
type Scanned<S, F> = (usize, [Lanes<S, F>; 2]);

impl<F: Real> Step<'_, F> {
    #[inline(always)]
    fn task<S: Simd>(
        &self,
        simd: S,
        rows: &[u32],
        axes: &[F],
        owners: &mut [F],
        gaps: &mut [F],
    ) -> Work {
        let (width, dim, shift) =
            (Lanes::<S, F>::LEN, self.job.dim(), self.ghosts.group_size.ilog2());
        let (mut tile, mut scanned, mut work) =
            (vec![splat(simd, F::ZERO); dim], Vec::new(), Work::default());
        let tiles = owners.chunks_exact_mut(width).zip(gaps.chunks_exact_mut(self.stride));
        for ((owners, gaps), (rows, axes)) in
            tiles.zip(rows.chunks(width).zip(axes.chunks_exact(width * dim)))
        {
            if self.boxes.is_none() && !self.shrink(simd, owners, gaps) {
                continue;
            }
            for (axis, values) in tile.iter_mut().zip(axes.chunks_exact(width)) {
                *axis = load(simd, values);
            }
            match &self.boxes {
                Some(boxes) => self.open(simd, &tile, boxes, gaps, &mut work),
                None => owners
                    .iter()
                    .for_each(|owner| gaps[owner.carried() as usize >> shift] = F::ZERO),
            }
            scanned.clear();
            for (vector, gaps) in gaps.chunks_exact(width).enumerate() {
                for group in ones(load(simd, gaps).simd_le(F::ZERO).to_bitmask()) {
                    let group = vector * width + group;
                    scanned.push((group, self.scan(simd, &tile, group, &mut work)));
                }
            }
            let new = self.settle(simd, rows, &scanned, gaps, &mut work);
            let changed = if self.boxes.is_some() {
                !0
            } else {
                new.to_bits().simd_ne(load(simd, owners).to_bits()).to_bitmask()
            };
            new.store_slice(owners);
            for lane in ones(changed & ((1 << rows.len()) - 1)) {
                let label = self.ghosts.ordered().rows[owners[lane].carried() as usize];
                self.labels[rows[lane] as usize].store(label, Relaxed);
            }
        }
        work
    }

    /// Takes the drift off a tile's gaps, and tells whether any closed.
    #[inline(always)]
    fn shrink<S: Simd>(&self, simd: S, owners: &[F], gaps: &mut [F]) -> bool {
        let mut own_drift = F::ZERO;
        for owner in owners {
            own_drift = own_drift.greater(self.ghosts.drifts[owner.carried() as usize]);
        }
        let (width, down) = (Lanes::<S, F>::LEN, F::from_f64(1.0 - 2.0 * F::EPSILON));
        let mut least = splat(simd, F::INFINITY);
        for (gaps, drifts) in
            gaps.chunks_exact_mut(width).zip(self.ghosts.group_drifts.chunks_exact(width))
        {
            let shrunk = load(simd, gaps) * down - (load(simd, drifts) + own_drift);
            shrunk.store_slice(gaps);
            least = least.min(shrunk);
        }
        least.simd_le(F::ZERO).any_true()
    }

    /// Makes a tile's first gaps, from its box to the groups' boxes.
    #[inline(always)]
    fn open<S: Simd>(
        &self,
        simd: S,
        tile: &[Lanes<S, F>],
        boxes: &[F],
        gaps: &mut [F],
        work: &mut Work,
    ) {
        let width = Lanes::<S, F>::LEN;
        gaps.fill(F::ZERO);
        for (axis, corners) in tile.iter().zip(boxes.chunks_exact(2 * self.stride)) {
            let (low, high) = (splat(simd, axis.reduce_min()), axis.reduce_max());
            for (at, sums) in gaps.chunks_exact_mut(width).enumerate() {
                let (lows, highs) = (
                    load(simd, &corners[at * width..]),
                    load(simd, &corners[self.stride + at * width..]),
                );
                let step = (lows - high).max(low - highs).max(F::ZERO);
                step.mul_add(step, load(simd, sums)).store_slice(sums);
            }
        }
        work.landmark_distances += self.stride as u64;
        let nearest = (1..self.ghosts.groups())
            .fold(0, |nearest, group| if gaps[group] < gaps[nearest] { group } else { nearest });
        let reach = self.outward.above(self.scan(simd, tile, nearest, work)[0].reduce_max().sqrt());
        for gaps in gaps.chunks_exact_mut(width) {
            (self.outward.lanes_below::<S>(load(simd, gaps).sqrt()) - reach).store_slice(gaps);
        }
    }

    #[inline(always)]
    fn scan<S: Simd>(
        &self,
        simd: S,
        tile: &[Lanes<S, F>],
        group: usize,
        work: &mut Work,
    ) -> [Lanes<S, F>; 2] {
        let (size, dim) = (self.ghosts.group_size, tile.len());
        let targets =
            &self.targets[group * size * dim..self.targets.len().min((group + 1) * size * dim)];
        work.distances +=
            (self.ghosts.group(group).len().next_multiple_of(8) * Lanes::<S, F>::LEN) as u64;
        if size_of::<F>() == 4 {
            least_two::<S, F, 8>(simd, tile, targets, size)
        } else {
            least_two::<S, F, 4>(simd, tile, targets, size)
        }
    }

    /// Finds each lane's closest target among the scanned groups, and renews their gaps.
    #[inline(always)]
    fn settle<S: Simd>(
        &self,
        simd: S,
        rows: &[u32],
        scanned: &[Scanned<S, F>],
        gaps: &mut [F],
        work: &mut Work,
    ) -> Lanes<S, F> {
        let size = self.ghosts.group_size;
        let (mut first, mut second, mut owners) =
            (splat(simd, F::INFINITY), splat(simd, F::INFINITY), splat(simd, F::ZERO));
        for &(group, [least, next]) in scanned {
            owners = least
                .simd_lt(first)
                .select(splat(simd, F::carrying((group * size) as u32)), owners);
            second = second.min(next).min(first.max(least));
            first = first.min(least);
        }
        owners = SimdFloat::from_bits(
            owners.to_bits()
                | (first.to_bits() & splat(simd, F::carrying(size as u32 - 1)).to_bits()),
        );

        // Squares this close may be a tie or in the wrong order, so reference distances decide.
        let close = first.max(F::TINY) * (self.outward.up * self.outward.up) + F::TINY;
        let unsure = second.simd_le(close);
        for lane in ones(unsure.to_bitmask()) {
            let query = self.job.queries.row(rows[lane.min(rows.len() - 1)] as usize);
            let mut best = (F::INFINITY, 0, 0);
            for &(group, _) in scanned.iter().filter(|(_, [least, _])| least[lane] <= close[lane]) {
                let targets = self.ghosts.group(group);
                work.distances += targets.len() as u64;
                for (at, &row) in targets.rows.iter().enumerate() {
                    let candidate =
                        (distance(simd, query, targets.point(at)), row, group * size + at);
                    best = if candidate < best { candidate } else { best };
                }
            }
            owners[lane] = F::carrying(best.2 as u32);
        }

        let own = self.outward.lanes_above::<S>(first.max(F::TINY).sqrt());
        for &(group, [least, next]) in scanned {
            let others = (least.simd_eq(first) & !unsure).select(next, least);
            gaps[group] =
                (self.outward.lanes_below::<S>(others.max(F::TINY).sqrt()) - own).reduce_min();
        }
        owners
    }
}

#[inline(always)]
fn least_two<S: Simd, F: Real, const N: usize>(
    simd: S,
    tile: &[Lanes<S, F>],
    targets: &[F],
    group_size: usize,
) -> [Lanes<S, F>; 2] {
    let (high_bits, one) = (
        !splat(simd, F::carrying(group_size as u32 - 1)).to_bits(),
        splat(simd, F::carrying(1)).to_bits(),
    );
    let (mut first, mut second, mut place) =
        (splat(simd, F::INFINITY), splat(simd, F::INFINITY), one - one);
    let mut rest = targets;
    while let Some((block, later)) = rest.split_at_checked(N * tile.len()) {
        for square in squares::<S, F, N>(simd, tile, block) {
            let square = Lanes::<S, F>::from_bits(square.to_bits() & high_bits | place);
            second = second.min(first.max(square));
            first = first.min(square);
            place += one;
        }
        rest = later;
    }
    [first, second]
}
