//! A tile's lists: for each of its queries, the sites whose ghosts are within reach of its own.

use std::ops::Range;

use fearless_simd::{f32x16, prelude::*};

use super::sites::{Side, Sites, TILE};
use crate::{
    simd::{Real, dispatch},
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
    /// Their coordinates in the tile's [`Frame`].
    axes: [Vec<f32>; 3],
    stretches: [Range<usize>; 9],
    lists: Lists,
    /// Between ghosts, so far.
    pub distances: u64,
}

/// Coordinates from a tile's first query, in widths of a pencil.
struct Frame<'a> {
    sites: &'a Sites,
    origin: Vector,
    scale: f64,
}

impl<'a> Frame<'a> {
    fn new(sites: &'a Sites, tile: usize) -> Self {
        Self { sites, origin: sites.anchor(sites.tile(tile)[0]), scale: 1.0 / sites.width }
    }

    #[inline(always)]
    fn place(&self, slot: u32) -> [f32; 3] {
        let [x, y, z] = scaled(minus(self.sites.anchor(slot), self.origin), self.scale);
        [x as f32, y as f32, z as f32]
    }

    /// No ghosts within reach of each other have a greater square.
    fn limit(&self) -> f32 {
        (self.sites.reach * self.scale + ROUNDING).powi(2) as f32
    }
}

impl Lister {
    /// How many ghosts are within `sure` of that of each query, unless some may lie between that and
    /// the reach.
    pub fn count(&mut self, sites: &Sites, tile: usize, sure: f64) -> Option<[u32; TILE]> {
        let frame = Frame::new(sites, tile);
        let sure = Some(sure * frame.scale - ROUNDING).filter(|&sure| sure > 0.0)?.powi(2) as f32;
        sites.find_stretches(tile, &mut self.stretches);
        self.candidates.clear();
        for slots in &self.stretches {
            self.candidates.extend(slots.clone().map(|slot| slot as u64));
        }
        self.place_candidates(&frame, tile);
        let (mut counts, limit, axes) = ([0; TILE], frame.limit(), &self.axes);
        let mut doubts = 0;
        dispatch!(simd => for (count, &query) in counts.iter_mut().zip(sites.tile(tile)) {
            let query = frame.place(query);
            for first in (0..axes[0].len()).step_by(16) {
                let squares = squares(simd, query, axes, first);
                let near = squares.simd_le(limit).to_bitmask();
                doubts |= near ^ squares.simd_le(sure).to_bitmask();
                *count += near.count_ones();
            }
        });
        (doubts == 0).then_some(counts)
    }

    pub fn list(&mut self, sites: &Sites, tile: usize, kind: Kind) -> &Lists {
        let (queries, frame) = (sites.tile(tile), Frame::new(sites, tile));
        match kind {
            Kind::Full => self.gather_full(&frame, tile),
            Kind::Half => self.gather_half(sites, tile),
        }
        self.place_candidates(&frame, tile);
        let Self { candidates, axes, lists, .. } = self;
        lists.slots.clear();
        dispatch!(simd => for (lane, &query) in queries.iter().enumerate() {
            // A half list's first candidates are the tile's queries, and each takes the later ones.
            let allowed = if kind == Kind::Half { !1 << lane } else { !0 };
            let start = lists.slots.len();
            select(simd, frame.place(query), frame.limit(), allowed, axes, candidates, &mut lists.slots);
            lists.lens[lane] = (lists.slots.len() - start) as u32;
            let padded = lists.slots.len().next_multiple_of(CHUNK);
            lists.slots.extend([query; CHUNK]);
            lists.slots.truncate(padded);
        });
        lists
    }

    fn place_candidates(&mut self, frame: &Frame, tile: usize) {
        let (len, padded) = (self.candidates.len(), self.candidates.len().next_multiple_of(WORD));
        for axis in &mut self.axes {
            axis.resize(padded, 0.0);
            axis[len..].fill(f32::INFINITY);
        }
        let [xs, ys, zs] = &mut self.axes;
        for (((x, y), z), &candidate) in xs.iter_mut().zip(ys).zip(zs).zip(&self.candidates) {
            [*x, *y, *z] = frame.place(candidate as u32);
        }
        self.candidates.resize(padded, 0);
        self.distances += (frame.sites.tile(tile).len() * padded) as u64;
    }

    /// One sort for the tile puts all its lists in order. Only what is near its box takes part.
    fn gather_full(&mut self, frame: &Frame, tile: usize) {
        let (sites, limit) = (frame.sites, frame.limit());
        let (mut low, mut high) = ([0.0f32; 3], [0.0f32; 3]);
        for place in sites.tile(tile).iter().map(|&query| frame.place(query)) {
            low = [0, 1, 2].map(|axis| low[axis].min(place[axis]));
            high = [0, 1, 2].map(|axis| high[axis].max(place[axis]));
        }
        self.candidates.clear();
        self.gather(sites, tile, |slot| {
            let place = frame.place(slot as u32);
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

/// The squared distances from `query` to 16 candidates.
#[inline(always)]
fn squares<S: Simd>(simd: S, query: [f32; 3], axes: &[Vec<f32>; 3], first: usize) -> f32x16<S> {
    let mut squares = f32x16::splat(simd, 0.0);
    for axis in 0..3 {
        let step = f32x16::from_slice(simd, &axes[axis][first..first + 16]) - query[axis];
        squares = step.mul_add_precise(step, squares);
    }
    squares
}

/// Appends the candidates whose squared distance from `query` is at most `limit`. Of the first
/// [`WORD`], only those in `allowed` can be.
#[inline(always)]
fn select<S: Simd>(
    simd: S,
    query: [f32; 3],
    limit: f32,
    mut allowed: u64,
    axes: &[Vec<f32>; 3],
    candidates: &[u64],
    slots: &mut Vec<u32>,
) {
    for (word, candidates) in candidates.as_chunks::<WORD>().0.iter().enumerate() {
        let mut near = 0u64;
        for bit in [0, 16, 32, 48] {
            near |=
                squares(simd, query, axes, word * WORD + bit).simd_le(limit).to_bitmask() << bit;
        }
        near &= std::mem::replace(&mut allowed, !0);
        slots.extend((0..near.count_ones()).map(move |_| {
            let at = near.trailing_zeros() as usize % WORD;
            near &= near.wrapping_sub(1);
            candidates[at] as u32
        }));
    }
}
