//! A rigid motion as its homogeneous matrix.

use std::sync::Arc;

use rayon::prelude::*;

use super::{check_dim, of_queries, of_targets, rigid_fit};
use crate::{
    Float, Pairs, Points, Result,
    array::Array,
    error::require,
    vector::{Vector, cross, dot, padded},
};

/// How far from orthonormal a given rotation may be: poses are often printed to four digits.
const RIGID_TOLERANCE: f64 = 1e-3;
/// The points that make it worth waking another thread.
const POINTS_PER_TASK: usize = 8192;

/// A rotation and then a translation, in 2 or 3 dimensions.
///
/// ```
/// use top_runtime::{Points, Transform};
///
/// let quarter_turn = Transform::from_matrix(&[0.0, -1.0, 5.0, 1.0, 0.0, 0.0, 0.0, 0.0, 1.0])?;
/// let placed = quarter_turn.apply(&Points::from(vec![[1.0, 0.0]]))?;
/// assert_eq!(placed.as_slice(), [5.0, 1.0]);
/// # Ok::<(), top_runtime::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct Transform {
    dim: usize,
    matrix: Vec<f64>,
}

impl Transform {
    /// The motion that leaves points of `dim` coordinates where they are.
    pub fn identity(dim: usize) -> Result<Self> {
        check_dim(dim)?;
        Ok(Self::from_fn(dim, |row, column| f64::from(row == column)))
    }

    /// From a homogeneous 3 × 3 or 4 × 4 matrix, row after row.
    pub fn from_matrix(matrix: &[f64]) -> Result<Self> {
        let len = matrix.len();
        require!(len == 9 || len == 16, "a transform is a 3 × 3 or 4 × 4 matrix");
        require!(matrix.iter().all(|value| value.is_finite()), "a transform must be finite");
        let dim = len.isqrt() - 1;
        let transform = Self::from_fn(dim, |row, column| matrix[row * (dim + 1) + column]);
        require!(
            transform.matrix == matrix,
            "the last row of a transform must be zeros and then 1; is it transposed?"
        );
        let (rows, _) = transform.parts();
        let is_orthonormal =
            |(i, j)| (dot(rows[i], rows[j]) - f64::from(i == j)).abs() <= RIGID_TOLERANCE;
        require!(
            (0..9).map(|at: usize| (at / 3, at % 3)).all(is_orthonormal),
            "a transform must be rigid, but this one scales or shears"
        );
        require!(
            dot(cross(rows[0], rows[1]), rows[2]) > 0.0,
            "a transform must be rigid, but this one reflects"
        );
        Ok(transform)
    }

    /// The motion that brings each pair's row of `source` closest to its row of `model`, by least
    /// squares. `weights` has a value for each pair.
    pub fn fit<F: Float>(
        source: &Points<F>,
        model: &Points<F>,
        pairs: &Arc<Pairs<F>>,
        weights: Option<&[f64]>,
    ) -> Result<Self> {
        let weights = weights.map(|weights| Array::column("weights", weights));
        rigid_fit(of_queries(source, pairs)?, of_targets("model", model, pairs)?, weights, None)
    }

    /// Like [`fit`](Self::fit), but closest to the plane through each row of `model` that has that
    /// row of `normals`.
    pub fn fit_to_planes<F: Float>(
        source: &Points<F>,
        model: &Points<F>,
        normals: &Points<F>,
        pairs: &Arc<Pairs<F>>,
        weights: Option<&[f64]>,
    ) -> Result<Self> {
        rigid_fit(
            of_queries(source, pairs)?,
            of_targets("model", model, pairs)?,
            weights.map(|weights| Array::column("weights", weights)),
            Some(of_targets("normals", normals, pairs)?),
        )
    }

    /// The number of coordinates of the points that it moves.
    pub fn dim(&self) -> usize {
        self.dim
    }

    /// The homogeneous matrix: `dim + 1` rows of as many values.
    pub fn matrix(&self) -> &[f64] {
        &self.matrix
    }

    /// The moved points. They are computed in `f64` and rounded once.
    pub fn apply<F: Float>(&self, points: &Points<F>) -> Result<Points<'static, F>> {
        self.require_dim("the points have", points.dim())?;
        let moved = Points::new((F::compiled().transform)(self, points.as_slice()), self.dim)?;
        Ok(moved.in_shard(points.shard().cloned()))
    }

    /// The motion that is `first` and then this one.
    pub fn after(&self, first: &Self) -> Result<Self> {
        self.require_dim("the other has", first.dim)?;
        let product =
            |row, column| (0..=self.dim).map(|k| self.at(row, k) * first.at(k, column)).sum();
        Ok(Self::from_fn(self.dim, product))
    }

    fn require_dim(&self, other_has: &str, dim: usize) -> Result<()> {
        require!(
            dim == self.dim,
            "the transform has {} dimensions, but {other_has} {dim}",
            self.dim
        );
        Ok(())
    }

    /// `entry` gives all rows but the last.
    pub(super) fn from_fn(dim: usize, entry: impl Fn(usize, usize) -> f64) -> Self {
        let entries = (0..=dim).flat_map(|row| (0..=dim).map(move |column| (row, column)));
        let entry = |(row, column)| match row < dim {
            true => entry(row, column),
            false => f64::from(column == dim),
        };
        Self { dim, matrix: entries.map(entry).collect() }
    }

    fn at(&self, row: usize, column: usize) -> f64 {
        self.matrix[row * (self.dim + 1) + column]
    }

    /// The rows of the rotation, and the translation, as they act on space.
    fn parts(&self) -> ([Vector; 3], Vector) {
        let rotation = |row: usize, column: usize| match row.max(column) < self.dim {
            true => self.at(row, column),
            false => f64::from(row == column),
        };
        let translation = |row| if row < self.dim { self.at(row, self.dim) } else { 0.0 };
        ([0, 1, 2].map(|row| [0, 1, 2].map(|at| rotation(row, at))), [0, 1, 2].map(translation))
    }

    pub(crate) fn apply_to_rows<F: Float>(&self, values: &[F]) -> Vec<F> {
        fn of<F: Float, const DIM: usize>(transform: &Transform, values: &[F]) -> Vec<F> {
            let (rotation, translation) = transform.parts();
            let moved = move |point: &[F; DIM]| -> [F; DIM] {
                let point = padded(point);
                std::array::from_fn(|row| F::from_f64(dot(rotation[row], point) + translation[row]))
            };
            let points = values.as_chunks().0.par_iter().with_min_len(POINTS_PER_TASK);
            points.map(moved).collect::<Vec<_>>().into_flattened()
        }
        if self.dim == 2 { of::<F, 2>(self, values) } else { of::<F, 3>(self, values) }
    }
}
