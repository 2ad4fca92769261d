//! A tile's lists: for each of its queries, the sites whose ghosts are within reach of its own.

use std::ops::Range;

use fearless_simd::{f32x8, prelude::*, u32x8};

use super::sites::{Side, Sites, TILE};
use crate::{
    simd::{Real, dispatch},
    vector::{Vector, minus, scaled},
};

/// Each list is padded to a multiple of this, with its query's own slot.
pub const CHUNK: usize = 4;
/// The candidates in a vector.
const GROUP: usize = 8;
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
    spare: Vec<u64>,
    groups: Vec<Group>,
    /// Room for the lists, which vectors are written to whole.
    found: Vec<u32>,
    stretches: [Range<usize>; 9],
    lists: Lists,
    /// Between ghosts, so far.
    pub distances: u64,
}

/// Candidates, with their coordinates in the tile's [`Frame`].
#[derive(Clone)]
#[repr(align(32))]
struct Group {
    axes: [[f32; GROUP]; 3],
    slots: [u32; GROUP],
}

impl Group {
    const EMPTY: Self = Self { axes: [[f32::INFINITY; GROUP]; 3], slots: [0; GROUP] };

    #[inline(always)]
    fn squares<S: Simd>(&self, simd: S, query: [f32; 3]) -> f32x8<S> {
        let x = f32x8::from_slice(simd, &self.axes[0]) - query[0];
        let y = f32x8::from_slice(simd, &self.axes[1]) - query[1];
        let z = f32x8::from_slice(simd, &self.axes[2]) - query[2];
        x * x + y * y + z * z
    }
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
        let (mut counts, mut doubts, limit) = ([0; TILE], 0, frame.limit());
        dispatch!(simd => for (count, &query) in counts.iter_mut().zip(sites.tile(tile)) {
            let (zero, one) = (u32x8::splat(simd, 0), u32x8::splat(simd, 1));
            let (query, mut near, mut surely) = (frame.place(query), zero, zero);
            for group in &self.groups {
                let squares = group.squares(simd, query);
                near += squares.simd_le(limit).select(one, zero);
                surely += squares.simd_le(sure).select(one, zero);
            }
            *count = near.reduce_sum();
            doubts += *count - surely.reduce_sum();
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
        let Self { groups, found, lists, .. } = self;
        let (mut end, limit) = (0, frame.limit());
        for (lane, &query) in queries.iter().enumerate() {
            // A half list's first candidates are the tile's queries, and each takes the later ones.
            if kind == Kind::Half {
                groups[lane / GROUP].axes[0][lane % GROUP] = f32::INFINITY;
            }
            found.resize(found.len().max(end + GROUP * groups.len() + CHUNK), 0);
            let (place, room) = (frame.place(query), &mut found[end..]);
            let len = dispatch!(simd => select(simd, place, limit, groups, room));
            found[end + len..][..CHUNK].fill(query);
            (lists.lens[lane], end) = (len as u32, end + len.next_multiple_of(CHUNK));
        }
        lists.slots.clear();
        lists.slots.extend_from_slice(&found[..end]);
        lists
    }

    fn place_candidates(&mut self, frame: &Frame, tile: usize) {
        let len = self.candidates.len().div_ceil(GROUP);
        self.groups.resize(len, Group::EMPTY);
        self.groups[len.saturating_sub(1)..].fill(Group::EMPTY);
        for (group, candidates) in self.groups.iter_mut().zip(self.candidates.chunks(GROUP)) {
            let [xs, ys, zs] = &mut group.axes;
            for (lane, &candidate) in (0..GROUP).zip(candidates) {
                group.slots[lane] = candidate as u32;
                [xs[lane], ys[lane], zs[lane]] = frame.place(candidate as u32);
            }
        }
        self.distances += (frame.sites.tile(tile).len() * len * GROUP) as u64;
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
        sort_by_high_half(&mut self.candidates, &mut self.spare, sites.by_row.len());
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

/// A radix sort, which for a few hundred values is several times as fast as comparing them. Their
/// high halves are below `bound`.
fn sort_by_high_half(values: &mut Vec<u64>, spare: &mut Vec<u64>, bound: usize) {
    const FEW: usize = 64;
    if values.len() < FEW {
        return values.sort_unstable();
    }
    spare.resize(values.len(), 0);
    for byte in 0..=bound.ilog2() / 8 {
        let digit = |value: u64| usize::from((value >> (32 + 8 * byte)) as u8);
        let mut starts = [0u32; 256];
        values.iter().for_each(|&value| starts[digit(value)] += 1);
        starts.iter_mut().fold(0, |start, count| start + std::mem::replace(count, start));
        let sorted = &mut spare[..];
        for &value in &*values {
            sorted[starts[digit(value)] as usize] = value;
            starts[digit(value)] += 1;
        }
        std::mem::swap(values, spare);
    }
}

/// Writes the candidates whose squared distance from `query` is at most `limit`, and counts them.
#[inline(always)]
fn select<S: Simd>(
    simd: S,
    query: [f32; 3],
    limit: f32,
    groups: &[Group],
    out: &mut [u32],
) -> usize {
    let mut len = 0;
    for group in groups {
        let near = group.squares(simd, query).simd_le(limit);
        u32x8::from_slice(simd, &group.slots)
            .compress(near)
            .store_slice(&mut out[len..len + GROUP]);
        len += near.to_bitmask().count_ones() as usize;
    }
    len
}
