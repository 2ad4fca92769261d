//! A set in an order that keeps near points together, with a box around every run of a binary hierarchy.
//!
//! Every cut falls between two units of 8 or 16 points, so tiles are full, and a cut's position
//! numbers its node.

use std::ops::Range;

use fearless_simd::Simd;
use rayon::prelude::*;

use super::cut;
use crate::{
    Points, Stamp,
    buffer::{Buffer, footprint},
    simd::{MAX_LANES, Real, dispatch, width},
    tile::Rows,
};

/// Parts with fewer coordinates than this are finished by one thread.
const SERIAL_VALUES: usize = 1 << 14;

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

/// Some whole units of a hierarchy under construction. Building a run of them leaves its box and
/// cut as the second side of its first unit.
struct Part<'a, F> {
    /// One for each axis, and then the row numbers.
    columns: Vec<&'a mut [F]>,
    /// Until a run is finished, its share of `points` and `rows` is scratch.
    points: &'a mut [F],
    rows: &'a mut [u32],
    boxes: &'a mut [F],
    cuts: &'a mut [[u32; 2]],
    first_unit: usize,
    /// The number of points. The last unit may have padding after them.
    len: usize,
    unit: usize,
    dim: usize,
}

impl<F: Real> Part<'_, F> {
    fn fill(&mut self, values: &[F]) {
        let (dim, share) = (
            self.dim,
            self.len.div_ceil(rayon::current_num_threads()).max(SERIAL_VALUES / self.dim + 1),
        );
        let mut shares: Vec<Vec<&mut [F]>> =
            values.chunks(share * dim).map(|_| Vec::new()).collect();
        for column in &mut self.columns {
            shares
                .iter_mut()
                .zip(column.chunks_mut(share))
                .for_each(|(share, piece)| share.push(piece));
        }
        shares.into_par_iter().zip(values.par_chunks(share * dim)).enumerate().for_each(
            |(index, (mut columns, values))| {
                // Short runs of rows stay in cache while each column takes its axis from them.
                const RUN: usize = 128;
                for (run, values) in values.chunks(RUN * dim).enumerate() {
                    for (axis, column) in columns[..dim].iter_mut().enumerate() {
                        column[run * RUN..]
                            .iter_mut()
                            .zip(values.chunks_exact(dim))
                            .for_each(|(to, point)| *to = point[axis]);
                    }
                }
                columns[dim]
                    .iter_mut()
                    .zip(index * share..)
                    .for_each(|(to, row)| *to = F::carrying(row as u32));
            },
        );
    }

    fn build(&mut self) {
        let all = 0..self.rows.len();
        if all.len() * self.dim <= SERIAL_VALUES || all.len() == self.unit {
            return dispatch!(simd => self.build_run(simd, all));
        }
        let Some(middle) = dispatch!(simd => self.cut(simd, all.clone())) else {
            return dispatch!(simd => self.finish(simd, all));
        };
        let (unit, dim, units) = (self.unit, self.dim, middle / self.unit);
        let (left_columns, right_columns) =
            self.columns.iter_mut().map(|column| column.split_at_mut(middle)).unzip();
        let (points, rows) =
            (self.points.split_at_mut(middle * dim), self.rows.split_at_mut(middle));
        let (boxes, cuts) =
            (self.boxes.split_at_mut(units * 4 * dim), self.cuts.split_at_mut(units));
        let part = |columns, points, rows, boxes, cuts, first_unit, len| Part {
            columns,
            points,
            rows,
            boxes,
            cuts,
            first_unit,
            len,
            unit,
            dim,
        };
        let mut left =
            part(left_columns, points.0, rows.0, boxes.0, cuts.0, self.first_unit, middle);
        let mut right = part(
            right_columns,
            points.1,
            rows.1,
            boxes.1,
            cuts.1,
            self.first_unit + units,
            self.len - middle,
        );
        rayon::join(|| left.build(), || right.build());
        self.join(0, units);
    }

    fn build_run<S: Simd>(&mut self, simd: S, run: Range<usize>) {
        simd.vectorize(
            #[inline(always)]
            || match self.cut(simd, run.clone()) {
                None => self.finish(simd, run),
                Some(middle) => {
                    self.build_run(simd, run.start..middle);
                    self.build_run(simd, middle..run.end);
                    let shift = self.unit.ilog2();
                    self.join(run.start >> shift, middle >> shift);
                }
            },
        );
    }

    /// Cuts a run near the mean of its axis of greatest variance, unless it is one unit or all one point.
    #[inline(always)]
    fn cut<S: Simd>(&mut self, simd: S, run: Range<usize>) -> Option<usize> {
        let padding = self.len.min(run.end)..run.end;
        if !padding.is_empty() {
            for column in &mut self.columns {
                let last = column[padding.start - 1];
                column[padding.clone()].fill(last);
            }
        }
        if run.len() == self.unit {
            return None;
        }
        let (mut axis, mut widest, mut pivot) = (0, F::ZERO, F::ZERO);
        for (at, column) in self.columns[..self.dim].iter().enumerate() {
            let (spread, mean) = cut::spread(simd, &column[run.clone()]);
            (axis, widest, pivot) =
                if spread > widest { (at, spread, mean) } else { (axis, widest, pivot) };
        }
        if widest == F::ZERO {
            // The sample was all one point, but the run need not be.
            for (at, column) in self.columns[..self.dim].iter().enumerate() {
                let (low, high) = cut::extent(simd, &column[run.clone()]);
                (axis, widest, pivot) =
                    if high - low > widest { (at, high - low, low) } else { (axis, widest, pivot) };
            }
        }
        if widest == F::ZERO {
            return None;
        }
        self.columns[axis][padding].fill(F::MAX);
        let (marks, scratch) = (
            &mut self.rows[run.clone()],
            &mut self.points[run.start * self.dim..run.end * self.dim],
        );
        let marked = cut::mark_least(
            simd,
            &self.columns[axis][run.clone()],
            pivot,
            self.unit,
            marks,
            scratch,
        );
        let (pairs, odd) = self.columns.as_chunks_mut::<2>();
        let (pairs, odd) =
            if self.dim == 1 { (&mut [][..], pairs.as_flattened_mut()) } else { (pairs, odd) };
        for [first, second] in pairs {
            cut::partition(
                simd,
                [&mut first[run.clone()], &mut second[run.clone()]],
                marks,
                scratch,
            );
        }
        for column in odd {
            cut::partition(simd, [&mut column[run.clone()]], marks, scratch);
        }
        Some(run.start + marked)
    }

    /// Writes out a run that is not cut.
    #[inline(always)]
    fn finish<S: Simd>(&mut self, simd: S, run: Range<usize>) {
        let (dim, first) = (self.dim, run.start >> self.unit.ilog2());
        let (low, high) = self.boxes[(4 * first + 2) * dim..][..2 * dim].split_at_mut(dim);
        let points = &mut self.points[run.start * dim..run.end * dim];
        for (axis, column) in self.columns[..dim].iter().enumerate() {
            (low[axis], high[axis]) = cut::extent(simd, &column[run.clone()]);
            for (at, &value) in column[run.clone()].iter().enumerate() {
                points[at * dim + axis] = value;
            }
        }
        for (row, carrier) in self.rows[run.clone()].iter_mut().zip(&self.columns[dim][run.clone()])
        {
            *row = carrier.carried();
        }
        self.cuts[first][1] = if run.len() == self.unit { LEAF } else { EQUAL };
    }

    /// Makes one node of the finished runs that start at units `first` and `middle`.
    #[inline(always)]
    fn join(&mut self, first: usize, middle: usize) {
        let dim = self.dim;
        let (before, sides) = self.boxes.split_at_mut(4 * middle * dim);
        let (whole, (left, right)) = (
            &mut before[(4 * first + 2) * dim..][..2 * dim],
            sides[..4 * dim].split_at_mut(2 * dim),
        );
        for axis in 0..dim {
            (left[axis], left[dim + axis]) = (whole[axis], whole[dim + axis]);
            whole[axis] = whole[axis].lesser(right[axis]);
            whole[dim + axis] = whole[dim + axis].greater(right[dim + axis]);
        }
        self.cuts[middle][0] =
            std::mem::replace(&mut self.cuts[first][1], (self.first_unit + middle) as u32);
    }
}
