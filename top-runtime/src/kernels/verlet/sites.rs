//! The targets, their images near the cell, and the queries, sorted into pencils.
//!
//! A pencil is a row of bins along the first axis, as wide as the reach on the other two. All
//! that is within reach of a tile of queries lies in one stretch of each of nine pencils. Only
//! the sorted keys are kept, so empty space costs nothing.

use std::{
    ops::Range,
    sync::atomic::{AtomicUsize, Ordering::Relaxed},
};

use rayon::prelude::*;

use super::grid::{FINE, Grid, Key, sort};
use crate::{
    Points,
    periodic::{Lattice, Shift, UNSHIFTED},
    search::Job,
    simd::Real,
    vector::{Vector, lookup, minus, padded, plus},
};

/// The most queries that share their candidates.
pub const TILE: usize = 16;
/// The sites that are read as one vector. Columns have as many more, as padding.
pub const GROUP: usize = 8;
/// The sites that make it worth waking another thread.
pub const SITES_PER_TASK: usize = 4096;

/// A position or a sum, padded to the width of a vector.
pub type Place = [f64; 4];

/// The image of a row under a shift.
#[derive(Clone, Copy)]
pub struct Site {
    pub row: u32,
    pub shift: Shift,
}

/// Where the sites of a set's rows are now.
#[inline(always)]
pub fn positions<'a, F: Real>(
    set: &'a Points<F>,
    lattice: Lattice,
) -> impl Fn(&Site) -> Vector + Copy + Sync + 'a {
    let point = lookup(set);
    #[inline(always)]
    move |site| match site.shift {
        UNSHIFTED => point(site.row),
        shift => plus(point(site.row), lattice.offset(shift)),
    }
}

impl Site {
    /// The shift of the pair of this query and `target`.
    #[inline(always)]
    pub fn shift_to(&self, target: &Self) -> Shift {
        let (own, other) = (self.shift, target.shift);
        [other[0] - own[0], other[1] - own[1], other[2] - own[2]]
    }
}

/// Where a site lies, in the order of shifts, from the one image of its row that is in the cell.
use std::cmp::Ordering as Side;

type Found = (Site, Side);

/// Sites by slot: those of the targets in order of their keys, then likewise any of other queries.
pub struct Sites {
    pub sites: Vec<Site>,
    /// Where they were when they were sorted, axis by axis: the positions of their ghosts.
    pub anchors: [Vec<f64>; 3],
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
    /// Of a pencil. It is more than the reach.
    pub width: f64,
    keys: Vec<Key>,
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
        let lattice = job.lattice.copied().unwrap_or_default();
        let is_shared = job.is_self_join() && queries.is_none();
        let others = if is_shared { 0 } else { queries.map_or(job.queries.len(), <[u32]>::len) };
        let most = most.min(u32::MAX as usize - 1).checked_sub(others)?;

        let (mut found, row_starts) = near_cell(job.targets, &lattice, reach, most)?;
        let targets = found.len();
        found.extend((0..others).map(|at| {
            let row = queries.map_or(at as u32, |queries| queries[at]);
            let shift = lattice.homeward(padded(job.queries.row(row as usize)));
            (Site { row, shift }, Side::Equal)
        }));

        let (found, sets) =
            (&found[..], [job.targets, job.queries].map(|set| positions(set, lattice)));
        let position = |order: usize| sets[usize::from(order >= targets)](&found[order].0);
        let grid = Grid::new(job.dim(), reach, targets, position);
        let orders = (0..found.len()).into_par_iter().with_min_len(SITES_PER_TASK);
        let mut keys: Vec<_> =
            orders.map(|at| Key::new(grid.bins(position(at)), at as u32)).collect();
        sort(&mut keys[..targets]);
        sort(&mut keys[targets..]);

        let (mut anchors, mut turns) =
            ([(); 3].map(|()| vec![0.0; keys.len() + GROUP]), vec![0; keys.len() + GROUP]);
        let (mut sites, mut by_row, mut queries) = (Vec::new(), vec![0; targets], Vec::new());
        rayon::join(
            || {
                let [xs, ys, zs] = &mut anchors;
                for (((x, y), z), key) in xs.iter_mut().zip(ys).zip(zs).zip(&keys) {
                    [*x, *y, *z] = position(key.order() as usize);
                }
            },
            || {
                sites.reserve_exact(keys.len());
                queries.reserve_exact(if is_shared { job.queries.len() } else { others });
                for ((slot, key), turn) in (0..).zip(&keys).zip(&mut turns) {
                    let (order, (site, side)) = (key.order() as usize, found[key.order() as usize]);
                    *turn = [0, slot, u32::MAX][(side as isize + 1) as usize];
                    sites.push(site);
                    by_row.get_mut(order).into_iter().for_each(|place| *place = slot);
                    if side == Side::Equal && (is_shared || order >= targets) {
                        queries.push(slot);
                    }
                }
            },
        );

        let (tiles, width) = (Vec::new(), grid.width);
        let sites =
            Self { sites, anchors, turns, queries, tiles, by_row, row_starts, reach, width, keys };
        Some(Self { tiles: sites.cut_tiles(), ..sites })
    }

    /// A tile keeps to one pencil, and to two widths, where `f32` can still tell its pairs.
    fn cut_tiles(&self) -> Vec<Range<usize>> {
        let (mut tiles, mut start) = (Vec::new(), 0);
        while let Some(&first) = self.queries.get(start) {
            let pencil = |slot: u32| self.keys[slot as usize].pencil();
            let joins = |&&slot: &&u32| {
                let gap = minus(self.anchor(slot), self.anchor(first));
                pencil(slot) == pencil(first) && gap.iter().all(|gap| gap.abs() <= 2.0 * self.width)
            };
            let len = self.queries[start..].iter().take(TILE).take_while(joins).count();
            tiles.push(start..start + len);
            start += len;
        }
        tiles
    }

    #[inline(always)]
    pub fn anchor(&self, slot: u32) -> Vector {
        let [x, y, z] = &self.anchors;
        [x[slot as usize], y[slot as usize], z[slot as usize]]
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

    /// A number that puts the sites of the targets in order of row and shift.
    #[inline(always)]
    pub fn order(&self, slot: usize) -> u32 {
        self.keys[slot].order()
    }

    /// The slots of the targets that may be within reach of a tile, in rising order.
    /// `stretches` comes with those of any tile: the last one's make the search short.
    pub fn find_stretches(&self, tile: usize, stretches: &mut [Range<usize>; 9]) {
        let ([layer, pencil, first], [.., last]) = self.corners(tile..tile + 1);
        for (at, stretch) in (0..).zip(stretches) {
            let (layer, pencil) = (layer + at / 3 - 1, pencil + at % 3 - 1);
            let bins = [[layer, pencil, first - FINE], [layer, pencil, last + FINE]];
            *stretch = self.between(bins, stretch.clone());
        }
    }

    /// Slots that include all [`stretches`](Self::find_stretches) of some tiles.
    pub fn window(&self, tiles: Range<usize>) -> Range<usize> {
        let (first, last) = self.corners(tiles);
        self.between([[first[0] - 1, first[1] - 1, 0], [last[0] + 1, last[1] + 1, u32::MAX]], 0..0)
    }

    /// The bins of the first and the last query of some tiles.
    fn corners(&self, tiles: Range<usize>) -> ([u32; 3], [u32; 3]) {
        let bins = |query: usize| self.keys[self.queries[query] as usize].bins();
        (bins(self.tiles[tiles.start].start), bins(self.tiles[tiles.end - 1].end - 1))
    }

    /// The slots from one bin through another, which are likely to end a little after `hint`'s.
    fn between(&self, [first, last]: [[u32; 3]; 2], hint: Range<usize>) -> Range<usize> {
        const NEAR: usize = 32;
        let keys = &self.keys[..self.by_row.len()];
        let count_below =
            |bound: Key, hint: usize| match keys.get(hint.wrapping_sub(1)..hint + NEAR) {
                Some(near) if near[0] < bound && near[NEAR] >= bound => {
                    hint + near[1..=NEAR].partition_point(|&key| key < bound)
                }
                _ => keys.partition_point(|&key| key < bound),
            };
        count_below(Key::new(first, 0), hint.start)..count_below(Key::new(last, u32::MAX), hint.end)
    }
}

/// The images of a set that are within `reach` of the cell, in order of row and shift, and where
/// each row starts among them. None if there are more than `most`.
fn near_cell<F: Real>(
    set: &Points<F>,
    lattice: &Lattice,
    reach: f64,
    most: usize,
) -> Option<(Vec<Found>, Vec<u32>)> {
    let (margins, total) = (lattice.margins(reach), AtomicUsize::new(0));
    if margins.iter().map(|margin| 2.0 * margin).product::<f64>() > most as f64 {
        return None;
    }
    let point = lookup(set);
    let part = |first: usize| {
        let (mut found, mut counted) = (Vec::with_capacity(2 * SITES_PER_TASK), 0);
        for row in first..set.len().min(first + SITES_PER_TASK) {
            let visit = |shift, side| found.push((Site { row: row as u32, shift }, side));
            lattice.for_each_near_cell(point(row as u32), margins, visit);
            if found.len() - counted > SITES_PER_TASK {
                let new = found.len() - std::mem::replace(&mut counted, found.len());
                (total.fetch_add(new, Relaxed) <= most).then_some(())?;
            }
        }
        Some(found)
    };
    let parts: Option<Vec<_>> =
        (0..set.len()).into_par_iter().step_by(SITES_PER_TASK).map(part).collect();
    let found = Some(parts?.concat()).filter(|found| found.len() <= most)?;
    let mut row_starts = vec![0; set.len() + 1];
    (1..).zip(&found).for_each(|(end, (site, _))| row_starts[site.row as usize + 1] = end);
    Some((found, row_starts))
}
