//! A set in an order that keeps near points together, with a box around every run of a binary hierarchy.
//!
//! Every cut falls between two units of 8 or 16 points, so tiles are full, and a cut's position
//! numbers its node.

mod build;
mod cut;

use std::ops::Range;

use crate::{
    Points, Stamp,
    buffer::{Buffer, footprint},
    simd::{MAX_LANES, Real, width},
    tile::Rows,
};
use build::Part;

/// In place of a cut: the node is one unit.
pub const LEAF: u32 = 0;
/// In place of a cut: the node's points are all equal, and in order of row.
pub const EQUAL: u32 = u32::MAX;

pub struct Hierarchy<F> {
    pub stamp: Stamp,
    pub unit: usize,
    dim: usize,
    len: usize,
    points: Buffer<F>,
    rows: Buffer<u32>,
    /// For the cut before each unit, the boxes of its two sides. The root is the second side of unit 0.
    boxes: Buffer<F>,
    /// Likewise, the cut of each side.
    cuts: Buffer<[u32; 2]>,
}

impl<F: Real> Hierarchy<F> {
    /// The memory of one over `len` points, and the most that it takes while being built.
    pub fn bytes(len: usize, dim: usize) -> (usize, usize) {
        let (len, float) = (len + 2 * MAX_LANES, size_of::<F>());
        let kept =
            [len * dim * float, len * 4, len / 2 * dim * float, len].map(footprint).iter().sum();
        (kept, kept + footprint(len * (dim + 1) * float) + 64 * dim * size_of::<&[F]>())
    }

    /// The hierarchy in `kept`, built first unless it is of this very set.
    pub fn cached<'a>(kept: &'a mut Option<Self>, set: &Points<F>) -> &'a Self {
        kept.take_if(|kept| kept.stamp != set.stamp());
        kept.get_or_insert_with(|| Self::new(set))
    }

    /// `set` must not be empty.
    pub fn new(set: &Points<F>) -> Self {
        let (len, dim, unit) = (set.len(), set.dim(), width::<F>().max(8));
        let (units, padded) = (len.div_ceil(unit), len.next_multiple_of(unit));
        // An odd number of units between columns keeps them in different cache sets.
        let stride = (units | 1) * unit;
        let mut storage = Buffer::zeroed(stride * (dim + 1));
        let mut tree = Self {
            stamp: set.stamp(),
            unit,
            dim,
            len,
            points: Buffer::zeroed(padded * dim),
            rows: Buffer::zeroed(padded),
            boxes: Buffer::zeroed(units * 4 * dim),
            cuts: Buffer::zeroed(units),
        };
        let mut whole = Part {
            columns: storage.chunks_mut(stride).map(|column| &mut column[..padded]).collect(),
            points: &mut tree.points,
            rows: &mut tree.rows,
            boxes: &mut tree.boxes,
            cuts: &mut tree.cuts,
            first_unit: 0,
            len,
            unit,
            dim,
        };
        whole.fill(set.as_slice());
        whole.build();
        tree
    }

    /// The rows in the hierarchy's order.
    pub fn into_order(mut self) -> Buffer<u32> {
        self.rows.truncate(self.len);
        self.rows
    }

    /// The points in the hierarchy's order.
    #[inline(always)]
    pub fn ordered(&self) -> Rows<'_, F> {
        Rows {
            points: &self.points[..self.len * self.dim],
            rows: &self.rows[..self.len],
            dim: self.dim,
        }
    }

    #[inline(always)]
    pub fn nodes(&self) -> Nodes<'_, F> {
        Nodes { ordered: self.ordered(), boxes: &self.boxes, cuts: &self.cuts, unit: self.unit }
    }
}

/// A hierarchy, borrowed for walking.
#[derive(Clone, Copy)]
pub struct Nodes<'a, F> {
    pub ordered: Rows<'a, F>,
    boxes: &'a [F],
    cuts: &'a [[u32; 2]],
    unit: usize,
}

/// A run of points, and the unit before which it is cut.
#[derive(Clone, Copy)]
pub struct Node {
    pub start: u32,
    pub end: u32,
    pub cut: u32,
}

impl Node {
    #[inline(always)]
    pub fn range(self) -> Range<usize> {
        self.start as usize..self.end as usize
    }
}

impl<'a, F> Nodes<'a, F> {
    #[inline(always)]
    pub fn root(&self) -> Node {
        Node { start: 0, end: self.ordered.len() as u32, cut: self.cuts[0][1] }
    }

    /// The sides of a node that is cut, and their two boxes.
    #[inline(always)]
    pub fn sides(&self, node: Node) -> ([Node; 2], &'a [F]) {
        let ([left, right], middle) = (self.cuts[node.cut as usize], node.cut * self.unit as u32);
        let sides =
            [Node { end: middle, cut: left, ..node }, Node { start: middle, cut: right, ..node }];
        (sides, &self.boxes[node.cut as usize * 4 * self.ordered.dim..])
    }
}
