//! A periodic cell, as a user gives it.

use super::Lattice;
use crate::{Result, error::require, vector::padded};

/// The cell that a [periodic](crate::Space::periodic) space repeats, in up to 3 dimensions.
///
/// Points may lie anywhere: only the lattice vectors matter, not where the cell is.
#[derive(Clone, Debug, PartialEq)]
pub struct Cell {
    /// `dim` rows of `dim` values come first. A row of zeros does not repeat.
    values: [f64; 9],
    dim: usize,
}

impl Cell {
    /// The same side along each of `dim` axes.
    pub fn cube(side: f64, dim: usize) -> Result<Self> {
        check_dim(dim)?;
        Self::orthogonal(&[side; 3][..dim])
    }

    /// A side for each axis. An axis whose side is infinite does not repeat.
    pub fn orthogonal(sides: &[f64]) -> Result<Self> {
        let dim = sides.len();
        check_dim(dim)?;
        let mut vectors = vec![0.0; dim * dim];
        for (axis, &side) in sides.iter().enumerate() {
            require!(side > 0.0, "a side of a cell must be above 0, but it is {side}");
            vectors[axis * dim + axis] = if side.is_finite() { side } else { 0.0 };
        }
        Self::triclinic(&vectors, dim)
    }

    /// Lattice vectors of `dim` coordinates, one after another. With fewer than `dim`, or with some
    /// that are zero, space repeats along the others only.
    pub fn triclinic(vectors: &[f64], dim: usize) -> Result<Self> {
        check_dim(dim)?;
        require!(
            vectors.len().is_multiple_of(dim) && vectors.len() <= dim * dim,
            "a cell needs a row for each lattice vector, and no more rows than its {dim} axes"
        );
        let values = std::array::from_fn(|at| vectors.get(at).copied().unwrap_or_default());
        let cell = Self { values, dim };
        cell.lattice(dim).map(|_| cell)
    }

    /// The cell with every vector `factor` times as long.
    pub fn scaled(&self, factor: f64) -> Result<Self> {
        require!(factor > 0.0, "a cell must be scaled by more than 0, not by {factor}");
        Self::triclinic(&self.values.map(|value| value * factor)[..self.vectors().len()], self.dim)
    }

    /// The number of coordinates of the points that it holds.
    pub fn dim(&self) -> usize {
        self.dim
    }

    /// `dim` lattice vectors, one after another. Those along which space does not repeat are zero.
    pub fn vectors(&self) -> &[f64] {
        &self.values[..self.dim * self.dim]
    }

    pub(crate) fn lattice(&self, dim: usize) -> Result<Lattice> {
        require!(
            dim == self.dim,
            "the cell has {} dimensions, but the points have {dim}",
            self.dim
        );
        let vector = |at| self.vectors().chunks(dim).nth(at).map(padded).unwrap_or_default();
        Lattice::new([0, 1, 2].map(vector))
    }
}

fn check_dim(dim: usize) -> Result<()> {
    require!((1..=3).contains(&dim), "a periodic space has 1 to 3 dimensions, not {dim}");
    Ok(())
}
