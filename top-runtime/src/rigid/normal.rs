//! The normal of a group of points: the direction in which they spread least.

use rayon::prelude::*;

use super::{
    DEGENERATE, check_dim,
    eigen::{Matrix, add_outer, eigen},
};
use crate::{
    Result,
    vector::{Vector, minus, padded, scaled},
};

/// The moments of a group about its first point, which keeps their digits far from the origin.
#[derive(Clone, Default)]
struct Spread {
    origin: Option<Vector>,
    moments: Matrix<4>,
}

/// A row for each group, and the groups that are empty. `rows` gives each point's group and weight.
pub fn group_normals<'a>(
    rows: impl Iterator<Item = (usize, &'a [f64], f64)>,
    dim: usize,
    groups: usize,
) -> Result<(Vec<f64>, Vec<usize>)> {
    check_dim(dim)?;
    let mut spreads = vec![Spread::default(); groups];
    for (group, point, weight) in rows.filter(|&(.., weight)| weight > 0.0) {
        let (Spread { origin, moments }, point) = (&mut spreads[group], padded(point));
        let [x, y, z] = minus(point, *origin.get_or_insert(point));
        add_outer(moments, [weight * x, weight * y, weight * z, weight], [x, y, z, 1.0]);
    }
    let mut normals = vec![0.0; groups * dim];
    normals.par_chunks_mut(dim).zip(&spreads).for_each(|(normal, spread)| {
        normal.copy_from_slice(&spread.normal(dim).unwrap_or_default()[..dim]);
    });
    Ok((normals, (0..groups).filter(|&group| spreads[group].origin.is_none()).collect()))
}

impl Spread {
    /// Its largest coordinate is positive. There is none if two directions tie for least spread.
    fn normal(&self, dim: usize) -> Option<Vector> {
        fn thinnest<const N: usize>(moments: &Matrix<4>) -> Option<Vector> {
            let [.., sums] = moments;
            let covariance = |i: usize, j: usize| moments[i][j] - sums[i] * sums[j] / sums[3];
            let axes =
                eigen::<N>(std::array::from_fn(|i| std::array::from_fn(|j| covariance(i, j))));
            (axes[1].0 - axes[0].0 > DEGENERATE * axes[N - 1].0).then(|| padded(&axes[0].1))
        }
        self.origin?;
        let normal =
            if dim == 2 { thinnest::<2>(&self.moments) } else { thinnest::<3>(&self.moments) }?;
        let largest = normal.into_iter().max_by(|a, b| a.abs().total_cmp(&b.abs()))?;
        Some(scaled(normal, largest.signum()))
    }
}
