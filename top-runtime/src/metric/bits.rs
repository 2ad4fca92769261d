//! The Hamming and Jaccard distances, between rows of bytes.

use rayon::prelude::*;

use super::{
    Pairwise,
    pairwise::{self, Own},
    sets::{PointSets, SIDES},
};
use crate::{
    Category, Definition, Error, Plan, Points, Result, Shape, Stamp, Work,
    kernels::slices::{Features, Slice, Slices},
    search::{Ask, Description, Measure, Sink, State, narrowing},
    simd::{Real, dispatch, ones},
};

pub struct Bits<'a, F: Real> {
    pub sets: PointSets<'a, F>,
    pub jaccard: bool,
}

/// The targets and then the queries, as whole words.
struct Packed {
    words: Vec<u64>,
    width: usize,
    sizes: Vec<u32>,
    jaccard: bool,
    round: fn(f64) -> f64,
}

#[derive(Default)]
struct Kept {
    slices: Option<(Stamp, Slices)>,
    pairwise: State,
}

impl<F: Real> Bits<'_, F> {
    fn pack(&self) -> Result<Packed> {
        let (width, sets) = (self.sets.dim().div_ceil(8), self.sets.both());
        let mut words = vec![0; (sets[0].len() + sets[1].len()) * width];
        let (targets, queries) = words.split_at_mut(sets[1].len() * width);
        for ((set, words), side) in sets.into_iter().zip([queries, targets]).zip(SIDES) {
            let rows = set.as_slice().par_chunks(set.dim()).zip(words.par_chunks_mut(width));
            if !rows.with_min_len(256).all(|(row, words)| dispatch!(_simd => pack_row(row, words)))
            {
                return Err(no_byte(set, side));
            }
        }
        let sizes = dispatch!(_simd => words.chunks_exact(width).map(|row| row.iter().map(|word| word.count_ones()).sum()).collect());
        Ok(Packed {
            words,
            width,
            sizes,
            jaccard: self.jaccard,
            round: |share| F::from_f64(share).to_f64(),
        })
    }
}

/// Returns whether every value is a byte.
#[inline(always)]
fn pack_row<F: Real>(row: &[F], words: &mut [u64]) -> bool {
    // Adding this puts a whole number in the low bits.
    let (shift, mut are_bytes) = (F::from_f64(f64::from(F::PRECISION - 1).exp2()), true);
    for (byte, &value) in zerocopy::IntoBytes::as_mut_bytes(words).iter_mut().zip(row) {
        *byte = (value + shift).carried() as u8;
        are_bytes &= F::from_f64(f64::from(*byte)) == value;
    }
    are_bytes
}

fn no_byte<F: Real>(set: &Points<F>, side: &str) -> Error {
    let at = set
        .as_slice()
        .iter()
        .position(|value| f64::from(value.to_f64() as u8) != value.to_f64())
        .unwrap_or(0);
    let (row, column, value) = (at / set.dim(), at % set.dim(), set.as_slice()[at]);
    Error::Invalid(format!(
        "{side} {row}, column {column} is {value}, but this distance compares bytes: whole numbers from 0 to 255"
    ))
}

impl Packed {
    #[inline(always)]
    fn row(&self, row: u32) -> &[u64] {
        &self.words[row as usize * self.width..][..self.width]
    }

    fn distances(&self, from: u32, to: &[u32], out: &mut [f64]) {
        dispatch!(_simd => for (out, &to) in out.iter_mut().zip(to) {
            let both = self.row(from).iter().zip(self.row(to)).map(|(a, b)| (a & b).count_ones());
            *out = self.bound([self.size(from), self.size(to)], both.sum::<u32>() as usize);
        });
    }

    fn search(
        &self,
        of: Description,
        ask: &Ask,
        kept: &mut Kept,
        sink: &Sink<f64>,
    ) -> Result<Work> {
        let distances = |from: u32, to: &[u32], out: &mut [f64]| self.distances(from, to, out);
        let (stamp, metric) = (of.stamps[1], Pairwise::new(of, f32::EPSILON.into(), &distances));
        if ask.plan.definition != Definition::Slices {
            return metric.search(ask, &mut kept.pairwise, sink);
        }
        kept.slices.take_if(|(kept, _)| *kept != stamp);
        let (_, slices) =
            kept.slices.get_or_insert_with(|| (stamp, Slices::new(self, ask.shape.targets)));
        Ok(slices.search(self, &metric, ask, sink))
    }
}

impl Features for Packed {
    fn columns(&self) -> usize {
        64 * self.width
    }

    #[inline(always)]
    fn size(&self, row: u32) -> usize {
        self.sizes[row as usize] as usize
    }

    fn list(&self, row: u32, features: &mut Vec<u32>) {
        features.reserve(self.size(row) + 8);
        for (at, &word) in self.row(row).iter().enumerate() {
            features.extend(ones(word).map(|bit| (64 * at + bit) as u32));
        }
    }

    #[inline(always)]
    fn bound(&self, [a, b]: [usize; 2], shared: usize) -> f64 {
        let differing = (a + b - 2 * shared) as f64;
        if self.jaccard {
            (self.round)(differing / (a + b - shared).max(1) as f64)
        } else {
            differing
        }
    }

    fn is_loose(&self) -> bool {
        false
    }

    fn slice(&self, rows: &[u32], slices: &mut [Slice]) {
        for (at, &row) in rows.iter().enumerate() {
            for (&word, slices) in self.row(row).iter().zip(slices.as_chunks_mut::<64>().0) {
                (slices[at % 32][at / 32], slices[32 + at % 32][at / 32]) =
                    (word as u32, (word >> 32) as u32);
            }
        }
        dispatch!(_simd => for square in slices.as_chunks_mut::<32>().0 {
            transpose(square);
        });
    }
}

/// Mirrors the 32 by 32 bits in each lane, by trading ever smaller quarters.
#[inline(always)]
fn transpose(square: &mut [Slice; 32]) {
    for side in [16, 8, 4, 2, 1] {
        let low_halves = u32::MAX / ((1 << side) + 1);
        for rows in square.chunks_exact_mut(2 * side) {
            let (upper, lower) = rows.split_at_mut(side);
            for (upper, lower) in upper.as_flattened_mut().iter_mut().zip(lower.as_flattened_mut())
            {
                let traded = (*upper >> side ^ *lower) & low_halves;
                (*upper, *lower) = (*upper ^ traded << side, *lower ^ traded);
            }
        }
    }
}

impl<F: Real> Measure<F> for Bits<'_, F> {
    fn describe(&self) -> Description {
        self.sets.describe(if self.jaccard { "jaccard" } else { "hamming" })
    }

    fn plan(&self, category: Category, shape: &Shape) -> Result<Plan> {
        let packed = (shape.queries + shape.targets) * (shape.dim.next_multiple_of(8) + 4);
        let rest = Shape { budget: shape.budget.saturating_sub(packed), ..*shape };
        let plan = pairwise::plan(
            category,
            &rest,
            Some(Own::slices(shape, 8 * shape.dim.next_multiple_of(8))),
        );
        Ok(Plan { memory: plan.memory + packed, ..plan })
    }

    fn search(&self, ask: &Ask, state: &mut State, sink: &Sink<F>) -> Result<Work> {
        self.pack()?.search(self.describe(), ask, state.get_or(Kept::default), &narrowing(sink))
    }

    fn select(&self, queries: &[u32], targets: &[u32]) -> Result<Box<dyn Measure<F> + '_>> {
        Ok(Box::new(Bits { sets: self.sets.select(queries, targets)?, jaccard: self.jaccard }))
    }
}
