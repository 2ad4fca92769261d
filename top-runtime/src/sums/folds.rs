//! Exact sums in ordinary floating point.
//!
//! Each term is cut at fixed binary places into a few pieces, its folds. The places are so close
//! together that no sum of one fold's pieces can round. Adding is then associative, and taking a
//! term out restores the sum exactly.

use rayon::prelude::*;

use super::{
    Terms,
    rounding::{quotient, round_once, two_sum},
};
use crate::{
    magnitudes::{Magnitudes, magnitudes},
    simd::{Real, dispatch, prefetch},
};

/// Terms above this would overflow their cuts. They are added plainly, in row order.
const LARGEST_TERM: f64 = 1e290;
/// The rows whose entries are listed at one time.
const BLOCK: usize = 256;
/// Up to this many sums, each thread has its own.
const PRIVATE_CELLS: usize = 1 << 11;
/// A thread is worth waking for this many values.
const VALUES_PER_THREAD: usize = 1 << 15;

/// The memory of the sums and means of `groups` groups, for terms whose sizes span up to four folds.
pub fn folds_bytes(groups: usize, dim: usize) -> usize {
    groups * (dim + 1) * 8 * (4 + 1)
}

/// A row that joins a group, or leaves it.
#[derive(Clone, Copy)]
pub struct Entry {
    pub row: u32,
    pub group: u32,
    pub leaves: bool,
}

#[derive(Clone, Debug)]
pub struct Folds {
    /// Adding and subtracting `cuts[i]` rounds a number to fold `i`. The last fold takes the rest.
    cuts: Vec<f64>,
    exact: bool,
    dim: usize,
    /// For each group and fold, `dim` sums and then the weight.
    cells: Vec<f64>,
}

impl Folds {
    /// Empty sums, with room for `members` of `terms` in any one group.
    pub fn new<F: Real>(terms: Terms<F>, groups: usize, members: usize) -> Self {
        let (mut range, mut digits) = (terms.magnitudes, F::PRECISION);
        if let Some(weights) = terms.weights.map(magnitudes) {
            range = weights.union(Magnitudes {
                least: range.least * weights.least,
                most: range.most * weights.most,
            });
            digits = f64::PRECISION;
        } else {
            range.most = range.most.max(1.0);
        }
        let exponent = |value: f64| (value.to_bits() >> 52) as i32 - 1023;
        let lowest = (exponent(range.least).max(-1022) + 1 - digits).min(0);
        let fold_digits = 50 - members.max(2).ilog2() as i32;
        let exact = range.most <= LARGEST_TERM;
        let places = (1..).map(|fold| exponent(range.most) + 1 - fold * fold_digits);
        let cut = |place: i32| f64::from_bits(((place + 52 + 1023) as u64) << 52) * 1.5;
        let cuts: Vec<f64> = places.take_while(|&place| exact && place > lowest).map(cut).collect();
        let cells = vec![0.0; groups * (cuts.len() + 1) * (terms.dim + 1)];
        Self { cuts, exact, dim: terms.dim, cells }
    }

    /// Whether terms can be taken out again.
    pub fn is_exact(&self) -> bool {
        self.exact
    }

    pub fn dim(&self) -> usize {
        self.dim
    }

    pub fn groups(&self) -> usize {
        self.cells.len() / self.stride()
    }

    /// For each group, a few rows that add up to its sums and its weight.
    pub fn cells(&self) -> &[f64] {
        &self.cells
    }

    /// The same sums, with those of the last column as the weights.
    pub fn weighed_by_last_column(&self) -> Self {
        let cells = self.cells.chunks_exact(self.dim + 1).flat_map(|row| &row[..self.dim]);
        Self {
            cuts: self.cuts.clone(),
            exact: self.exact,
            dim: self.dim - 1,
            cells: cells.copied().collect(),
        }
    }

    fn stride(&self) -> usize {
        (self.cuts.len() + 1) * (self.dim + 1)
    }

    /// Applies `entry(0)` to `entry(len - 1)`.
    pub fn apply<F: Real>(
        &mut self,
        terms: Terms<F>,
        len: usize,
        entry: impl Fn(usize) -> Entry + Sync,
    ) {
        let threads =
            (len * (self.dim + 4) / VALUES_PER_THREAD).clamp(1, rayon::current_num_threads());
        let mut cells = std::mem::take(&mut self.cells);
        if self.exact && threads > 1 && cells.len() <= PRIVATE_CELLS {
            // Few sums are cheap to copy, so the threads share out the entries.
            let parts = (0..threads).into_par_iter().map(|thread| {
                let mut private = vec![0.0; cells.len()];
                self.add_own(
                    terms,
                    (len * thread / threads..len * (thread + 1) / threads).map(&entry),
                    0,
                    &mut private,
                );
                private
            });
            for part in parts.collect::<Vec<_>>() {
                cells.iter_mut().zip(part).for_each(|(cell, part)| *cell += part);
            }
        } else {
            let share = (cells.len() / self.stride()).div_ceil(threads).max(1);
            let parts = cells.par_chunks_mut(share * self.stride()).enumerate();
            parts.for_each(|(index, cells)| {
                self.add_own(terms, (0..len).map(&entry), index * share, cells)
            });
        }
        self.cells = cells;
    }

    /// Applies those of `entries` whose groups are in `cells`, which start at group `first`.
    fn add_own<F: Real>(
        &self,
        terms: Terms<F>,
        mut entries: impl ExactSizeIterator<Item = Entry>,
        first: usize,
        cells: &mut [f64],
    ) {
        let (mut own, groups) =
            ([Entry { row: 0, group: 0, leaves: false }; BLOCK], cells.len() / self.stride());
        while entries.len() > 0 {
            let mut count = 0;
            for entry in entries.by_ref().take(BLOCK) {
                let group = entry.group.wrapping_sub(first as u32);
                own[count % BLOCK] = Entry { group, ..entry };
                count += usize::from((group as usize) < groups);
            }
            self.add(terms, &own[..count], cells);
        }
    }

    fn add<F: Real>(&self, terms: Terms<F>, entries: &[Entry], cells: &mut [f64]) {
        dispatch!(_simd => match self.dim {
            1 => self.add_rows(terms, entries, cells, &mut [0.0; 2]),
            2 => self.add_rows(terms, entries, cells, &mut [0.0; 3]),
            3 => self.add_rows(terms, entries, cells, &mut [0.0; 4]),
            dim => self.add_rows(terms, entries, cells, &mut vec![0.0; dim + 1]),
        });
    }

    /// `rest` is room for a row and its weight. Where its length is a constant, the loops unroll.
    #[inline(always)]
    fn add_rows<F: Real>(
        &self,
        terms: Terms<F>,
        entries: &[Entry],
        cells: &mut [f64],
        rest: &mut [f64],
    ) {
        let (width, stride) = (rest.len(), self.stride());
        let dim = width - 1;
        for (at, entry) in entries.iter().enumerate() {
            if let Some(coming) = entries.get(at + if dim > 3 { 4 } else { 24 }) {
                prefetch(
                    &terms.values[coming.row as usize * dim..]
                        [..if dim > 3 { dim.min(64) } else { 1 }],
                );
            }
            let weight = terms.weights.map_or(1.0, |weights| weights[entry.row as usize]);
            let weight = if entry.leaves { -weight } else { weight };
            if weight == 0.0 {
                continue;
            }
            for (rest, value) in
                rest.iter_mut().zip(&terms.values[entry.row as usize * dim..][..dim])
            {
                *rest = value.to_f64() * weight;
            }
            rest[dim] = weight;
            let mut at = entry.group as usize * stride;
            for &cut in &self.cuts {
                for (cell, rest) in cells[at..][..width].iter_mut().zip(&mut *rest) {
                    let piece = (*rest + cut) - cut;
                    *cell += piece;
                    *rest -= piece;
                }
                at += width;
            }
            cells[at..][..width].iter_mut().zip(&*rest).for_each(|(cell, rest)| *cell += rest);
        }
    }

    /// The rounded sum, and what the rounding lost.
    #[inline]
    pub fn sum(&self, group: usize, column: usize) -> (f64, f64) {
        let fold = |fold: usize| self.cells[group * self.stride() + fold * (self.dim + 1) + column];
        match self.cuts.len() {
            0 => (fold(0), 0.0),
            1 => two_sum(fold(0), fold(1)),
            cuts => {
                let mut parts = [0.0; MAX_FOLDS + 1];
                (0..=cuts).for_each(|at| parts[at] = fold(at));
                let sum = round_once(&mut parts[..=cuts]);
                parts[cuts + 1] = -sum;
                (sum, round_once(&mut parts[..cuts + 2]))
            }
        }
    }

    pub fn weight(&self, group: usize) -> f64 {
        self.sum(group, self.dim).0
    }

    /// Writes the group's mean, unless its weight is 0.
    pub fn mean(&self, group: usize, means: &mut [f64]) -> bool {
        let weight = self.weight(group);
        dispatch!(_simd => if !self.quick_means(group, weight, means) {
            for (column, mean) in means.iter_mut().enumerate() {
                *mean = quotient(self.sum(group, column), weight);
            }
        });
        weight != 0.0
    }

    /// The same in vector code, if there are at most three folds and two floats hold each of their sums.
    #[inline(always)]
    fn quick_means(&self, group: usize, weight: f64, means: &mut [f64]) -> bool {
        let (cuts, cells) = (self.cuts.len(), &self.cells[group * self.stride()..]);
        let fold = |at: usize| &cells[at.min(cuts) * (self.dim + 1)..][..means.len()];
        let (high, middle, low, mut is_exact) = (fold(0), fold(1), fold(2), cuts < 3);
        for (at, mean) in means.iter_mut().enumerate() {
            let (sum, lost) = two_sum(high[at], if cuts > 0 { middle[at] } else { 0.0 });
            let (lost, rest) = two_sum(lost, if cuts > 1 { low[at] } else { 0.0 });
            *mean = quotient(two_sum(sum, lost), weight);
            is_exact &= rest == 0.0;
        }
        is_exact
    }
}

/// The range of `f64` over the digits of a fold when a group has 2^32 terms.
const MAX_FOLDS: usize = 2100 / 18;
