//! The sites that are near the box of a tile's queries, in `f32` and a vector at a time.

use std::ops::Range;

use fearless_simd::{f32x8, prelude::*, u32x8};

use super::sites::{Anchors, GROUP, Sites};
use crate::{
    simd::{Real, dispatch},
    vector::{Vector, minus, scaled},
};

/// Exceeds the error of an `f32` distance between candidates, in widths of a pencil.
pub const ROUNDING: f64 = 4e-6;

/// Coordinates from a tile's first query, in widths of a pencil.
pub struct Frame<'a> {
    sites: &'a Sites,
    anchors: Anchors<'a>,
    tile: usize,
    origin: Vector,
    pub scale: f64,
}

impl<'a> Frame<'a> {
    pub fn new(sites: &'a Sites, tile: usize) -> Self {
        let (anchors, scale) = (sites.anchors(), 1.0 / sites.grid.width);
        Self { sites, anchors, tile, origin: anchors.of(sites.tile(tile)[0]), scale }
    }

    #[inline(always)]
    pub fn place(&self, slot: u32) -> [f32; 3] {
        let [x, y, z] = scaled(minus(self.anchors.of(slot), self.origin), self.scale);
        [x as f32, y as f32, z as f32]
    }

    /// One axis of the places from slot `first` on.
    #[inline(always)]
    fn places<S: Simd>(&self, simd: S, axis: usize, first: usize) -> f32x8<S> {
        let mut places = [0.0; GROUP];
        for (place, anchor) in places.iter_mut().zip(&self.anchors.0[axis][first..first + GROUP]) {
            *place = ((anchor - self.origin[axis]) * self.scale) as f32;
        }
        f32x8::from_slice(simd, &places)
    }

    /// No ghosts within reach of each other have a greater square.
    pub fn limit(&self) -> f32 {
        (self.sites.reach * self.scale + ROUNDING).powi(2) as f32
    }
}

/// Candidates, with their coordinates in the tile's [`Frame`].
#[derive(Clone)]
#[repr(align(32))]
pub struct Group {
    pub axes: [[f32; GROUP]; 3],
    pub slots: [u32; GROUP],
}

impl Group {
    const EMPTY: Self = Self { axes: [[f32::INFINITY; GROUP]; 3], slots: [0; GROUP] };

    #[inline(always)]
    pub fn squares<S: Simd>(&self, simd: S, query: [f32; 3]) -> f32x8<S> {
        let x = f32x8::from_slice(simd, &self.axes[0]) - query[0];
        let y = f32x8::from_slice(simd, &self.axes[1]) - query[1];
        let z = f32x8::from_slice(simd, &self.axes[2]) - query[2];
        z.mul_add(z, y.mul_add(y, x * x))
    }
}

/// One tile's candidates, in space that serves the next again.
#[derive(Default)]
pub struct Candidates {
    pub groups: Vec<Group>,
    /// The first `len` values of these columns are the candidates, in the order they were found.
    axes: [Vec<f32>; 3],
    slots: Vec<u32>,
    len: usize,
    stretches: [Range<usize>; 9],
    keys: [Vec<u64>; 2],
}

impl Candidates {
    /// Those of a `half` list are the tile's queries, and then the sites whose turn comes later.
    pub fn find(&mut self, frame: &Frame, half: bool) {
        let (sites, queries) = (frame.sites, frame.sites.tile(frame.tile));
        sites.find_stretches(frame.tile, &mut self.stretches);
        let room = queries.len() + self.stretches.iter().map(Range::len).sum::<usize>() + GROUP;
        if self.slots.len() < room {
            (self.axes, self.slots) = ([(); 3].map(|()| vec![0.0; 2 * room]), vec![0; 2 * room]);
        }
        let [xs, ys, zs] = self.axes.each_mut().map(|axis| &mut axis[..room]);
        let (slots, mut low, mut high) = (&mut self.slots[..room], [0.0f32; 3], [0.0f32; 3]);
        for (at, &query) in queries.iter().enumerate() {
            let place = frame.place(query);
            low = [0, 1, 2].map(|axis| low[axis].lesser(place[axis]));
            high = [0, 1, 2].map(|axis| high[axis].greater(place[axis]));
            ([xs[at], ys[at], zs[at]], slots[at]) = (place, query);
        }
        let (mut len, limit) = (if half { queries.len() } else { 0 }, frame.limit());
        let first_turn = if half { queries[queries.len() - 1] + 1 } else { 0 };
        dispatch!(simd => for stretch in &self.stretches {
            for first in stretch.clone().step_by(GROUP) {
                let group = u32x8::from_slice(simd, &[0, 1, 2, 3, 4, 5, 6, 7]) + first as u32;
                let (mut places, mut square) = ([f32x8::splat(simd, 0.0); 3], f32x8::splat(simd, 0.0));
                for (axis, place) in places.iter_mut().enumerate() {
                    *place = frame.places(simd, axis, first);
                    let gap = *place - place.max(low[axis]).min(high[axis]);
                    square = gap.mul_add(gap, square);
                }
                let turns = u32x8::from_slice(simd, &sites.turns[first..first + GROUP]);
                let wanted =
                    square.simd_le(limit) & group.simd_lt(stretch.end as u32) & turns.simd_ge(first_turn);
                places[0].compress(wanted).store_slice(&mut xs[len..len + GROUP]);
                places[1].compress(wanted).store_slice(&mut ys[len..len + GROUP]);
                places[2].compress(wanted).store_slice(&mut zs[len..len + GROUP]);
                group.compress(wanted).store_slice(&mut slots[len..len + GROUP]);
                len += wanted.to_bitmask().count_ones() as usize;
            }
        });
        xs[len..len + GROUP].fill(f32::INFINITY);
        self.len = len;
    }

    /// Groups them in the order they were found.
    pub fn group(&mut self) {
        let [xs, ys, zs] = self.axes.each_ref().map(|axis| axis.as_chunks().0);
        let slots = self.slots.as_chunks().0;
        let group = |at: usize| Group { axes: [xs[at], ys[at], zs[at]], slots: slots[at] };
        self.groups.clear();
        self.groups.extend((0..self.len.div_ceil(GROUP)).map(group));
    }

    /// Groups them in order of row and shift. One sort for the tile puts all its lists in order.
    pub fn group_in_order(&mut self, sites: &Sites) {
        let ([keys, spare], slots) = (&mut self.keys, &self.slots[..self.len]);
        let [xs, ys, zs] = self.axes.each_ref().map(|axis| &axis[..slots.len()]);
        let key = |(&slot, at): (&u32, u64)| u64::from(sites.orders[slot as usize]) << 32 | at;
        keys.clear();
        keys.extend(slots.iter().zip(0..).map(key));
        sort_by_high_half(keys, spare, sites.by_row.len());
        self.groups.clear();
        self.groups.resize(slots.len().div_ceil(GROUP), Group::EMPTY);
        for (Group { axes: [x, y, z], slots: own }, keys) in
            self.groups.iter_mut().zip(keys.chunks(GROUP))
        {
            for (lane, at) in (0..GROUP).zip(keys.iter().map(|&key| key as u32 as usize)) {
                (own[lane], x[lane], y[lane], z[lane]) = (slots[at], xs[at], ys[at], zs[at]);
            }
        }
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
        spread(values, spare, 32 + 8 * byte);
        std::mem::swap(values, spare);
    }
}

/// Orders values by their eight bits from the `first`, and otherwise as they are.
#[inline(never)]
fn spread(values: &[u64], sorted: &mut [u64], first: u32) {
    let (digit, mut starts) = (|value: u64| usize::from((value >> first) as u8), [0u32; 256]);
    values.iter().for_each(|&value| starts[digit(value)] += 1);
    starts.iter_mut().fold(0, |start, count| start + std::mem::replace(count, start));
    for &value in values {
        let start = starts[digit(value)];
        starts[digit(value)] = start + 1;
        sorted[start as usize] = value;
    }
}
