//! Rigid motions, and the least-squares problems of scan registration.

mod eigen;
mod fit;
mod normal;
mod planes;
mod transform;

use std::sync::Arc;

pub use fit::rigid_fit;
pub(crate) use normal::group_normals;
pub use transform::Transform;

use crate::{
    Float, Pairs, Points, Result,
    array::{self, Array, Groups, Reduction},
    error::require,
};

/// An eigenvalue, or a gap between two, below this share of the largest is taken for rounding.
const DEGENERATE: f64 = 1e-10;

/// For each query, the unit normal of the plane that best fits its rows of `points`, or in two
/// dimensions of the line. It is zero where they fix none.
pub fn normals<F: Float>(points: &Points<F>, pairs: &Arc<Pairs<F>>) -> Result<Points<'static, F>> {
    let groups = Groups::By(Array::queries("pairs", pairs), pairs.queries() as i64);
    let neighbors = of_targets("points", points, pairs)?;
    array::reduce(Reduction::Normal, neighbors, None, groups)?.or(Array::scalar(0.0))?.into_points()
}

fn of_queries<'a, F: Float>(set: &'a Points<F>, pairs: &Arc<Pairs<F>>) -> Result<Array<'a>> {
    array::select(Array::points("source", set), Array::queries("pairs", pairs))
}

fn of_targets<'a, F: Float>(
    name: &'static str,
    set: &'a Points<F>,
    pairs: &Arc<Pairs<F>>,
) -> Result<Array<'a>> {
    array::select(Array::points(name, set), Array::targets("pairs", pairs))
}

fn check_dim(dim: usize) -> Result<()> {
    require!(dim == 2 || dim == 3, "expected points of 2 or 3 coordinates, but they have {dim}");
    Ok(())
}
