//! The closest target when targets move, in few dimensions.
//!
//! A target t that moved from its ghost t′ has d(q, t) ≥ d(q, t′) − d(t, t′). Queries lie in tiles
//! and targets in groups. One *gap* for each tile and group bounds how much farther the group is
//! than each lane's own target, that target aside. It shrinks by both drifts, and only a group
//! whose gap has closed is scanned.

mod step;

use rayon::prelude::*;

use super::labeller::{Bounds, Labeller, Outcome};
use crate::{
    buffer::{Buffer, footprint},
    index::{ghosts::Ghosts, hierarchy::Hierarchy},
    search::Job,
    simd::{MAX_LANES, Real, dispatch, width},
    tile::{lay_out, task_size},
};
use step::Step;

pub type TileGhost<F> = Labeller<F, Gaps<F>>;

pub struct Gaps<F> {
    /// The queries' rows in tile order, and where each tile starts among them. One tile stands for a
    /// whole run of equal ones, so lane `i` has every `lanes`-th row from the `i`-th.
    rows: Buffer<u32>,
    starts: Vec<u32>,
    /// For each tile, a vector for each axis.
    axes: Buffer<F>,
    /// Each lane's own target, as a [carried](Real::carrying) place among the ghosts.
    owners: Buffer<F>,
    /// For each tile a gap for each group, padded with infinite ones to whole vectors.
    gaps: Buffer<F>,
}

impl<F: Real> Gaps<F> {
    /// The number of gaps, and the most memory in use. `group_size` is a power of two, and 8 or more.
    pub fn size(queries: usize, targets: usize, dim: usize, group_size: usize) -> (usize, usize) {
        let (lanes, float, groups) = (width::<F>(), size_of::<F>(), targets.div_ceil(group_size));
        let (tiles, padded) = (queries.div_ceil(lanes), queries + MAX_LANES);
        let (tree, building) = Hierarchy::<F>::bytes(queries, dim);
        let tiled = footprint(padded * 4) + footprint(padded * dim * float) + 8 * (tiles + 1);
        let bounds =
            footprint(padded * float) + footprint(tiles * groups.next_multiple_of(lanes) * float);
        let scratch = rayon::current_num_threads() * groups * 6 * MAX_LANES * float
            + 3 * (targets + group_size + MAX_LANES) * dim * float;
        let searching = tiled + bounds + scratch + TileGhost::<F>::bytes(queries, targets, dim);
        (
            tiles * groups,
            (building.max(tree + tiled) + Ghosts::<F>::bytes(targets, dim)).max(searching),
        )
    }
}

impl<F: Real> Bounds<F> for Gaps<F> {
    fn new(job: &Job<F>, ghosts: &Ghosts<F>) -> Self {
        let (lanes, dim, tree) = (width::<F>(), job.dim(), Hierarchy::new(job.queries));
        let ordered = tree.ordered();
        let tile = |start: u32| {
            ordered.slice(start as usize..ordered.len().min(start as usize + lanes)).points
        };
        let all = (0..ordered.len() as u32).into_par_iter().step_by(lanes).with_min_len(1 << 12);
        let mut starts: Vec<u32> =
            all.filter(|&start| start == 0 || tile(start) != tile(start - lanes as u32)).collect();
        let (tiles, share) = (starts.len(), task_size(ordered.len()));
        let mut axes = Buffer::zeroed(tiles * lanes * dim);
        axes.par_chunks_mut(share * lanes * dim).zip(starts.par_chunks(share)).for_each(|(axes, starts)| {
            dispatch!(simd => lay_out(simd, starts.iter().map(|&start| tile(start)), axes, dim));
        });
        let rows = tree.into_order();
        starts.push(rows.len() as u32);
        let gaps = Buffer::zeroed(tiles * ghosts.groups().next_multiple_of(lanes));
        Self { rows, starts, axes, owners: Buffer::zeroed(tiles * lanes), gaps }
    }

    fn step(&mut self, job: &Job<F>, ghosts: &Ghosts<F>, afresh: bool) -> Vec<Outcome> {
        let (lanes, step) = (width::<F>(), Step::new(job, ghosts, afresh, &self.rows));
        let (share, starts) = (task_size(self.starts.len()), &self.starts);
        let bounds = self
            .owners
            .par_chunks_mut(share * lanes)
            .zip(self.gaps.par_chunks_mut(share * step.stride));
        let tasks = bounds.zip(self.axes.par_chunks(share * lanes * job.dim())).enumerate();
        tasks.map(|(index, ((owners, gaps), axes))| dispatch!(simd => step.task(simd, index * share, starts, axes, owners, gaps))).collect()
    }

    /// A slot is a lane of a tile.
    fn write_labels(
        &self,
        slots: impl Iterator<Item = usize>,
        ghosts: &Ghosts<F>,
        mut write: impl FnMut(u32, u32),
    ) {
        let (lanes, rows, owners, targets) =
            (width::<F>(), &*self.rows, &*self.owners, ghosts.ordered().rows);
        for slot in slots {
            let (tile, label) = (slot >> lanes.ilog2(), targets[owners[slot].carried() as usize]);
            let mut at = self.starts[tile] as usize + (slot & (lanes - 1));
            while at < self.starts[tile + 1] as usize {
                write(rows[at], label);
                at += lanes;
            }
        }
    }

    fn slots(&self) -> usize {
        self.owners.len()
    }
}
