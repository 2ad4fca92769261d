//! A tile's lists: for each of its queries, the sites whose ghosts are within reach of its own.

use std::ops::Range;

use fearless_simd::{f32x16, prelude::*};

use super::sites::{Side, Sites, TILE};
use crate::{
    simd::{Real, dispatch, ones},
    vector::{Vector, minus, scaled},
};

/// Each list is padded to a multiple of this, with its query's own slot.
pub const CHUNK: usize = 4;
/// The candidates whose verdicts fill one word.
const WORD: usize = u64::BITS as usize;
/// Exceeds the error of an `f32` distance between candidates, in widths of a pencil.
const ROUNDING: f64 = 4e-6;

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    /// Every pair, in order of row and shift.
    Full,
    /// Of a set against itself, one of each two opposite pairs, in no particular order.
    Half,
}

#[derive(Clone, Default)]
pub struct Lists {
    pub slots: Vec<u32>,
    lens: [u32; TILE],
}

impl Lists {
    /// Where each query's list starts, and its length without padding.
    #[inline(always)]
    pub fn spans(&self) -> impl Iterator<Item = (usize, usize)> {
        self.lens.iter().scan(0, |next, &len| {
            let start = *next;
            *next += (len as usize).next_multiple_of(CHUNK);
            Some((start, len as usize))
        })
    }

    pub fn bytes(&self) -> usize {
        size_of::<Self>() + size_of_val(&*self.slots)
    }
}

/// Makes lists, with space that it reuses.
#[derive(Default)]
pub struct Lister {
    /// Each candidate's slot, and for full lists its order in the high half.
    candidates: Vec<u64>,
    /// Their coordinates from the tile's first query, in widths of a pencil.
    axes: [Vec<f32>; 3],
    stretches: [Range<usize>; 9],
    lists: Lists,
    /// Between ghosts, so far.
    pub distances: u64,
}

impl Lister {
    pub fn list(&mut self, sites: &Sites, tile: usize, kind: Kind) -> &Lists {
        let (queries, scale) = (sites.tile(tile), 1.0 / sites.width);
        let origin = sites.anchor(queries[0]);
        let local = |slot: u32| narrow(scaled(minus(sites.anchor(slot), origin), scale));
        let limit = (sites.reach * scale + ROUNDING).powi(2) as f32;
        match kind {
            Kind::Full => self.gather_full(sites, tile, local, limit),
            Kind::Half => self.gather_half(sites, tile),
        }
        let len = self.candidates.len();
        for axis in &mut self.axes {
            axis.clear();
            axis.resize(len.next_multiple_of(WORD), f32::INFINITY);
        }
        let [xs, ys, zs] = &mut self.axes;
        for (((x, y), z), &candidate) in xs.iter_mut().zip(ys).zip(zs).zip(&self.candidates) {
            [*x, *y, *z] = local(candidate as u32);
        }
        self.distances += (queries.len() * self.axes[0].len()) as u64;

        let Self { candidates, axes, lists, .. } = self;
        lists.slots.clear();
        dispatch!(simd => for (lane, &query) in queries.iter().enumerate() {
            // A half list's first candidates are the tile's queries, and each takes the later ones.
            let allowed = if kind == Kind::Half { !1 << lane } else { !0 };
            let start = lists.slots.len();
            select(simd, local(query), limit, allowed, axes, candidates, &mut lists.slots);
            lists.lens[lane] = (lists.slots.len() - start) as u32;
            let padded = lists.slots.len().next_multiple_of(CHUNK);
            lists.slots.extend([query; CHUNK]);
            lists.slots.truncate(padded);
        });
        lists
    }

    /// One sort for the tile puts all its lists in order. Only what is near its box takes part.
    fn gather_full(
        &mut self,
        sites: &Sites,
        tile: usize,
        local: impl Fn(u32) -> [f32; 3],
        limit: f32,
    ) {
        let (mut low, mut high) = ([0.0f32; 3], [0.0f32; 3]);
        for place in sites.tile(tile).iter().map(|&query| local(query)) {
            low = [0, 1, 2].map(|axis| low[axis].min(place[axis]));
            high = [0, 1, 2].map(|axis| high[axis].max(place[axis]));
        }
        self.candidates.clear();
        self.gather(sites, tile, |slot| {
            let place = local(slot as u32);
            let gap = |axis: usize| place[axis] - place[axis].greater(low[axis]).lesser(high[axis]);
            let is_near = gap(0) * gap(0) + gap(1) * gap(1) + gap(2) * gap(2) <= limit;
            (u64::from(sites.order(slot)) << 32 | slot as u64, is_near)
        });
        self.candidates.sort_unstable();
    }

    /// A pair inside the cell goes to its earlier slot. Of a pair across the boundary and its
    /// opposite, exactly one has a target that lies ahead of the cell.
    fn gather_half(&mut self, sites: &Sites, tile: usize) {
        let queries = sites.tile(tile);
        let last = queries[queries.len() - 1] as usize;
        self.candidates.clear();
        self.candidates.extend(queries.iter().map(|&query| u64::from(query)));
        self.gather(sites, tile, |slot| {
            (slot as u64, sites.sides[slot] as i8 + i8::from(slot > last) >= Side::Greater as i8)
        });
    }

    /// Appends the candidate that `judge` makes of each slot near a tile, if it wants it, with no branch.
    #[inline(always)]
    fn gather(&mut self, sites: &Sites, tile: usize, judge: impl Fn(usize) -> (u64, bool)) {
        sites.find_stretches(tile, &mut self.stretches);
        let mut len = self.candidates.len();
        self.candidates.resize(len + self.stretches.iter().map(Range::len).sum::<usize>(), 0);
        let candidates = &mut self.candidates[..];
        for slots in &self.stretches {
            for slot in slots.clone() {
                let (candidate, is_wanted) = judge(slot);
                candidates[len] = candidate;
                len += usize::from(is_wanted);
            }
        }
        self.candidates.truncate(len);
    }
}

#[inline(always)]
fn narrow([x, y, z]: Vector) -> [f32; 3] {
    [x as f32, y as f32, z as f32]
}

/// Appends the candidates whose squared distance from `query` is at most `limit`. Of the first
/// [`WORD`], only those in `allowed` can be.
#[inline(always)]
fn select<S: Simd>(
    simd: S,
    query: [f32; 3],
    limit: f32,
    mut allowed: u64,
    [xs, ys, zs]: &[Vec<f32>; 3],
    candidates: &[u64],
    slots: &mut Vec<u32>,
) {
    let words = [xs, ys, zs].map(|axis| axis.as_chunks::<WORD>().0);
    for (word, candidates) in candidates.chunks(WORD).enumerate() {
        let mut near = 0;
        for first in [0, 16, 32, 48] {
            let mut square = f32x16::splat(simd, 0.0);
            for axis in 0..3 {
                let step =
                    f32x16::from_slice(simd, &words[axis][word][first..][..16]) - query[axis];
                square = step.mul_add_precise(step, square);
            }
            near |= square.simd_le(limit).to_bitmask() << first;
        }
        near &= std::mem::replace(&mut allowed, !0);
        let mut places = ones(near);
        let slot = |_| candidates[places.next().unwrap_or_default()] as u32;
        slots.extend((0..near.count_ones()).map(slot));
    }
}
