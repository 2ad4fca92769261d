//! Fused sums whose terms depend on a pair's distance and delta alone.

use std::sync::OnceLock;

use super::block::Block;
use super::{Array, Extent, Per, Reduced, Shape, Source};
use crate::{Float, Relation, Result, Sets, error::require, search::Radial};

impl Array<'_> {
    /// The squared distance of each pair that passes through [`reduce_radial`] or [`reduce_deltas`].
    pub fn streamed_squares() -> Self {
        Self { shape: Shape::streamed(None), source: Source::Given }
    }
}

/// [`Relation::sum_radial`] of streamed `terms`, over a set against itself.
pub fn reduce_radial<F: Float>(
    terms: Array,
    relation: Relation<F, impl Sets<F>>,
    per: Per,
) -> Result<Reduced> {
    // Each pair has its opposite, so the sums by target are those by query.
    let shape = Shape::per(&relation, if per == Per::Target { Per::Query } else { per }, None)?;
    let mut sums = sums(&terms, &relation, false)?;
    if per == Per::Relation {
        sums = relation.total(&sums, 1)?;
    }
    Ok(Reduced::new(shape, sums, Vec::new()))
}

/// [`Relation::sum_deltas`] with streamed `factors`.
pub fn reduce_deltas<F: Float>(
    factors: Array,
    relation: Relation<F, impl Sets<F>>,
) -> Result<Reduced> {
    let shape = Shape::per(&relation, Per::Query, Some(relation.dim()?))?;
    Ok(Reduced::new(shape, sums(&factors, &relation, true)?, Vec::new()))
}

fn sums<F: Float>(
    factors: &Array,
    relation: &Relation<F, impl Sets<F>>,
    times_delta: bool,
) -> Result<Vec<f64>> {
    require!(
        factors.shape.dim.is_none() && !matches!(factors.shape.extent, Extent::Rows(_)),
        "a radial sum needs a column over streamed squares"
    );
    let failure = OnceLock::new();
    let factor = |squares: &[f64], out: &mut [f64]| {
        let block = Block { given: squares, ..Block::run(0..squares.len()) };
        if let Err(error) = factors.fill(block, out) {
            failure.get_or_init(|| error);
        }
    };
    let sums = relation.radial(&Radial { factor: &factor, times_delta })?;
    failure.into_inner().map_or(Ok(sums), Err)
}
