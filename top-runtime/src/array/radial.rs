//! Fused sums whose terms depend on a pair's distance and delta alone.

use std::sync::OnceLock;

use super::source::gather_rows;
use super::{Array, Block, Extent, Per, Reduced, Rows, Shape, Source};
use crate::{Float, Relation, Result, Sets, error::require, search::Radial};

impl Array<'_> {
    /// The squared distance of each pair that passes through [`reduce_radial`] or [`reduce_deltas`].
    pub fn streamed_squares() -> Self {
        Self { shape: Shape::streamed(None), source: Box::new(Squares) }
    }
}

struct Squares;

impl Source for Squares {
    fn fill(&self, block: Block, out: &mut [f64]) -> Result<()> {
        gather_rows(block.squares, 1, block, out)
    }

    fn lend<'s>(&'s self, block: Block<'s>) -> Option<&'s [f64]> {
        let Rows::Run { first, len } = block.rows else { return None };
        block.squares.get(first..first + len)
    }
}

/// [`Relation::sum_radial`] of streamed `terms`, over a set against itself.
pub fn reduce_radial<F: Float>(
    terms: Array,
    relation: Relation<F, impl Sets<F>>,
    per: Per,
) -> Result<Reduced> {
    let groups = (per != Per::Relation).then(|| relation.sizes[0]);
    let shape = Shape::of_groups(relation.kernel.name(), groups, None)?;
    let shape = shape.in_shard(relation.shard().filter(|_| groups.is_some()));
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
    let (queries, dim) = (relation.sizes[0], relation.dim()?);
    let shape = Shape::of_groups(relation.kernel.name(), Some(queries), Some(dim))?;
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
        let block = Block { squares, ..Block::run(0, squares.len()) };
        if let Err(error) = factors.source.fill(block, out) {
            failure.get_or_init(|| error);
        }
    };
    let sums = relation.radial(&Radial { factor: &factor, times_delta })?;
    failure.into_inner().map_or(Ok(sums), Err)
}
