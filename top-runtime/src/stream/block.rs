//! Weighted points, in the one float type that summaries are computed in.

use std::{borrow::Cow, sync::Arc};

use zerocopy::{FromBytes, IntoBytes};

use crate::{Float, Points, buffer::Buffer};

/// Borrowed points, all of positive weight.
#[derive(Clone, Copy)]
pub struct Rows<'a> {
    pub values: &'a [f64],
    /// Absent if all are 1.
    pub weights: Option<&'a [f64]>,
    pub dim: usize,
}

impl<'a> Rows<'a> {
    pub fn len(&self) -> usize {
        self.values.len() / self.dim
    }

    pub fn row(&self, row: usize) -> &'a [f64] {
        &self.values[row * self.dim..][..self.dim]
    }

    #[inline(always)]
    pub fn weight(&self, row: usize) -> f64 {
        self.weights.map_or(1.0, |weights| weights[row])
    }

    pub fn total_weight(&self) -> f64 {
        self.weights.map_or(self.len() as f64, |weights| weights.iter().sum())
    }

    /// Without weights if all are 1, so that it cannot matter how they were given.
    pub fn plain(self) -> Self {
        Self { weights: self.weights.filter(|all| all.iter().any(|&weight| weight != 1.0)), ..self }
    }

    /// The coordinates of some rows.
    pub fn gather(&self, rows: &[u32]) -> Vec<f64> {
        Points::new(self.values, self.dim).expect("these are whole rows").gather(rows)
    }

    /// Up to `len` rows, from `start` on.
    pub fn part(&self, start: usize, len: usize) -> Self {
        let end = self.len().min(start + len);
        Self {
            values: &self.values[start * self.dim..end * self.dim],
            weights: self.weights.map(|weights| &weights[start..end]),
            dim: self.dim,
        }
    }
}

/// Points that stand for others, which were moved onto them.
#[derive(Clone, Debug)]
pub struct Block {
    pub values: Buffer<f64>,
    pub weights: Buffer<f64>,
    pub dim: usize,
    /// At least the total of weight times distance moved.
    pub error: f64,
}

impl Block {
    pub fn zeroed(len: usize, dim: usize) -> Self {
        Self { values: Buffer::zeroed(len * dim), weights: Buffer::zeroed(len), dim, error: 0.0 }
    }

    /// The rows of `parts`, one after another and unmoved.
    pub fn joined(parts: &[Rows], dim: usize) -> Self {
        let (mut block, mut at) = (Self::zeroed(parts.iter().map(Rows::len).sum(), dim), 0);
        for part in parts {
            block.write(at, *part);
            at += part.len();
        }
        block
    }

    pub fn write(&mut self, at: usize, rows: Rows) {
        self.values[at * self.dim..][..rows.values.len()].copy_from_slice(rows.values);
        let weights = &mut self.weights[at..][..rows.len()];
        match rows.weights {
            Some(given) => weights.copy_from_slice(given),
            None => weights.fill(1.0),
        }
    }

    pub fn len(&self) -> usize {
        self.weights.len()
    }

    pub fn rows(&self) -> Rows<'_> {
        Rows { values: &self.values, weights: Some(&self.weights), dim: self.dim }
    }

    /// Counts a movement that was summed over `rows`, rounded up to cover that sum and its terms.
    pub fn moved(mut self, movement: f64, rows: Rows) -> Self {
        self.error = movement * (1.0 + (rows.len() + rows.dim + 16) as f64 * f64::EPSILON);
        self
    }

    /// Adds the error of the points that were moved onto these.
    pub fn after(mut self, error: f64) -> Self {
        self.error = add_up(self.error, error);
        self
    }
}

/// The points of all `blocks` and then of `rest`, with the blocks' errors.
pub fn union(blocks: &[Arc<Block>], rest: Option<Rows>, dim: usize) -> Block {
    let parts: Vec<_> = blocks.iter().map(|block| block.rows()).chain(rest).collect();
    blocks.iter().fold(Block::joined(&parts, dim), |union, block| union.after(block.error))
}

/// A sum of errors that is never rounded down.
pub fn add_up(a: f64, b: f64) -> f64 {
    if a == 0.0 || b == 0.0 { a + b } else { (a + b).next_up() }
}

/// The same values as `f64`, which are copied only if they are not that already.
pub fn widened<F: Float>(values: &[F]) -> Cow<'_, [f64]> {
    if size_of::<F>() == size_of::<f64>() {
        return <[f64]>::ref_from_bytes(values.as_bytes()).expect("the type is f64").into();
    }
    values.iter().map(|value| value.to_f64()).collect()
}

/// The same values as `F`, in which each must be exact.
pub fn narrowed<F: Float>(values: &[f64]) -> Cow<'_, [F]> {
    if size_of::<F>() == size_of::<f64>() {
        return <[F]>::ref_from_bytes(values.as_bytes()).expect("the type is f64").into();
    }
    values.iter().map(|&value| F::from_f64(value)).collect()
}
