//! The targets, their images near the cell, and the queries, sorted into pencils.
//!
//! A pencil is a row of bins along the first axis, as wide as the reach on the other two. All
//! that is within reach of a tile of queries lies in one stretch of each of nine pencils.

use std::ops::Range;

use rayon::prelude::*;

use super::{
    found::Found,
    grid::{Bin, FINE, Grid, Starts},
    site::{SITES_PER_TASK, Site, positions},
};
use crate::{
    buffer::Buffer,
    search::Job,
    simd::Real,
    vector::{Vector, minus},
};

/// The most queries that share their candidates.
pub const TILE: usize = 16;
/// The sites that are read as one vector. Columns have as many more, as padding.
pub const GROUP: usize = 8;

/// A position or a sum, padded to the width of a vector.
pub type Place = [f64; 4];

/// Sites by slot: those of the targets in order of their bins, then likewise any of other queries.
pub struct Sites {
    pub sites: Vec<Site>,
    /// Where they were when they were sorted, axis by axis: the positions of their ghosts.
    anchors: Buffer<f64>,
    /// A half list takes a site whose turn is after its tile's last slot. A pair inside the cell
    /// thus goes to its earlier slot; of a pair across the boundary and its opposite, exactly one
    /// has a target that lies ahead of the cell.
    pub turns: Vec<u32>,
    /// The slots of the queries, and the stretch of those that makes each tile.
    pub queries: Vec<u32>,
    pub tiles: Vec<Range<usize>>,
    /// The slots of the targets in order of row and shift, and where each row starts among them.
    pub by_row: Vec<u32>,
    pub row_starts: Vec<u32>,
    pub reach: f64,
    pub grid: Grid,
    /// Each target's place in order of row and shift.
    pub orders: Vec<u32>,
    starts: Starts,
}

impl Sites {
    /// Sites among which no pair within `reach` is missed, unless there would be more than `most`.
    /// `queries` are the rows that are wanted, if not all.
    pub fn new<F: Real>(
        job: &Job<F>,
        queries: Option<&[u32]>,
        reach: f64,
        most: usize,
    ) -> Option<Self> {
        let is_shared = job.is_self_join() && queries.is_none();
        let others = if is_shared { 0 } else { queries.map_or(job.queries.len(), <[u32]>::len) };
        let others = (0..others).map(|at| queries.map_or(at as u32, |queries| queries[at]));
        let all = Found::new(job, others, reach, most)?;
        let (len, targets, grid, found) = (all.len(), all.targets, all.grid, all.lookup());

        let (mut orders, bin) = (vec![0; len], |order: u32| found(order).0);
        let sorting = || {
            Starts::sort(targets as u32..len as u32, bin, &mut orders[targets..]);
            Starts::sort(0..targets as u32, bin, &mut orders[..targets])
        };
        let (starts, (row_starts, mut anchors)) = rayon::join(sorting, || {
            let mut starts = vec![0; job.targets.len() + 1];
            for order in 0..targets as u32 {
                starts[found(order).1.row as usize + 1] = order + 1;
            }
            (starts, Buffer::zeroed_for_threads(3 * (len + GROUP)))
        });

        let (mut sites, mut queries) =
            (Vec::with_capacity(len), Vec::with_capacity(job.queries.len()));
        let (mut turns, mut by_row) = (vec![0; len + GROUP], vec![0; targets]);
        let anchoring = || {
            let lattice = job.lattice.copied().unwrap_or_default();
            let sets = [job.targets, job.queries].map(|set| positions(set, lattice));
            let (xs, rest) = anchors.split_at_mut(len + GROUP);
            let (ys, zs) = rest.split_at_mut(len + GROUP);
            for (slot, &order) in orders.iter().enumerate() {
                [xs[slot], ys[slot], zs[slot]] =
                    sets[usize::from(slot >= targets)](&found(order).1);
            }
        };
        rayon::join(anchoring, || {
            for ((slot, &order), turn) in (0..).zip(&orders).zip(&mut turns) {
                let (_, site, side) = found(order);
                *turn = [0, slot, u32::MAX][(side as isize + 1) as usize];
                sites.push(site);
                by_row.get_mut(order as usize).into_iter().for_each(|place| *place = slot);
                if side.is_eq() && (is_shared || order as usize >= targets) {
                    queries.push(slot);
                }
            }
        });
        let tiles = Vec::new();
        let sites = Self {
            sites,
            anchors,
            turns,
            queries,
            tiles,
            by_row,
            row_starts,
            reach,
            grid,
            orders,
            starts,
        };
        Some(Self { tiles: sites.cut_tiles(|slot| bin(sites.orders[slot as usize])), ..sites })
    }

    /// A tile keeps to one pencil, and to two widths, where `f32` can still tell its pairs.
    fn cut_tiles(&self, bin: impl Fn(u32) -> Bin) -> Vec<Range<usize>> {
        let (mut tiles, mut start, anchors) = (Vec::new(), 0, self.anchors());
        while let Some(&first) = self.queries.get(start) {
            let (origin, [layer, pencil, _]) = (anchors.of(first), bin(first));
            let joins = |&&slot: &&u32| {
                bin(slot)[..2] == [layer, pencil]
                    && minus(anchors.of(slot), origin)
                        .iter()
                        .all(|gap| gap.abs() <= 2.0 * self.grid.width)
            };
            let len = self.queries[start..].iter().take(TILE).take_while(joins).count();
            tiles.push(start..start + len);
            start += len;
        }
        tiles
    }

    #[inline(always)]
    pub fn anchors(&self) -> Anchors<'_> {
        let (all, len) = (&*self.anchors, self.sites.len() + GROUP);
        Anchors([&all[..len], &all[len..2 * len], &all[2 * len..][..len]])
    }

    /// Writes what `place` makes of each target's site.
    pub fn fill(&self, places: &mut [Place], place: impl Fn(&Site) -> Place + Sync) {
        let sites = self.sites[..self.by_row.len()].par_chunks(SITES_PER_TASK);
        places.par_chunks_mut(SITES_PER_TASK).zip(sites).for_each(|(places, sites)| {
            places.iter_mut().zip(sites).for_each(|(to, site)| *to = place(site));
        });
    }

    /// The slots of a tile's queries.
    pub fn tile(&self, tile: usize) -> &[u32] {
        &self.queries[self.tiles[tile].clone()]
    }

    /// The slots of the targets that may be within reach of a tile, in rising order.
    /// `stretches` comes with those of any tile: the last one's make the search short.
    pub fn find_stretches(&self, tile: usize, stretches: &mut [Range<usize>; 9]) {
        let ([layer, pencil, first], [.., last]) = self.corners(tile..tile + 1);
        for (at, stretch) in (0..).zip(stretches) {
            let (layer, pencil) = (layer + at / 3 - 1, pencil + at % 3 - 1);
            let beyond = last.saturating_add(FINE + 1);
            *stretch = self.starts.of([layer, pencil, first - FINE], stretch.start)
                ..self.starts.of([layer, pencil, beyond], stretch.end);
        }
    }

    /// Slots that include all [`stretches`](Self::find_stretches) of some tiles.
    pub fn window(&self, tiles: Range<usize>) -> Range<usize> {
        let (first, last) = self.corners(tiles);
        self.starts.of([first[0] - 1, first[1] - 1, 0], 0)
            ..self.starts.of([last[0] + 1, last[1] + 2, 0], 0)
    }

    /// The bins of the first and the last query of some tiles.
    fn corners(&self, tiles: Range<usize>) -> (Bin, Bin) {
        let bin = |query: usize| self.grid.bin(self.anchors().of(self.queries[query]));
        (bin(self.tiles[tiles.start].start), bin(self.tiles[tiles.end - 1].end - 1))
    }
}

/// The positions of the ghosts, a column for each axis.
#[derive(Clone, Copy)]
pub struct Anchors<'a>(pub [&'a [f64]; 3]);

impl Anchors<'_> {
    #[inline(always)]
    pub fn of(&self, slot: u32) -> Vector {
        [self.0[0][slot as usize], self.0[1][slot as usize], self.0[2][slot as usize]]
    }
}
