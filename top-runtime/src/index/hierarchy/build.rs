//! Building a hierarchy, column by column and in place.

use std::ops::Range;

use fearless_simd::Simd;
use rayon::prelude::*;

use super::{EQUAL, LEAF, cut};
use crate::{
    euclidean::unrolled,
    simd::{Real, dispatch},
};

/// Parts with fewer coordinates than this are finished by one thread.
const SERIAL_VALUES: usize = 1 << 14;

/// Some whole units of a hierarchy under construction. Building a run of them leaves its box and
/// cut as the second side of its first unit.
pub struct Part<'a, F> {
    /// One for each axis, and then the row numbers.
    pub columns: Vec<&'a mut [F]>,
    /// Until a run is finished, its share of `points` and `rows` is scratch.
    pub points: &'a mut [F],
    pub rows: &'a mut [u32],
    pub boxes: &'a mut [F],
    pub cuts: &'a mut [[u32; 2]],
    pub first_unit: usize,
    /// The number of points. The last unit may have padding after them.
    pub len: usize,
    pub unit: usize,
    pub dim: usize,
}

impl<F: Real> Part<'_, F> {
    pub fn fill(&mut self, values: &[F]) {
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

    pub fn build(&mut self) {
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
        }
        unrolled!(dim, interleave(&self.columns, run.clone(), points));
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

/// Writes a `run` of the columns as rows, eight at a time.
#[inline(always)]
fn interleave<F: Real>(columns: &[&mut [F]], run: Range<usize>, points: &mut [F], dim: usize) {
    for (first, points) in run.step_by(8).zip(points.chunks_exact_mut(8 * dim)) {
        for (axis, column) in columns[..dim].iter().enumerate() {
            let points = &mut points[axis..=axis + 7 * dim];
            for (at, &value) in column[first..first + 8].iter().enumerate() {
                points[at * dim] = value;
            }
        }
    }
}
