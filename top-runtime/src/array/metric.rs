//! Declared metrics: the norms of proven ones, and the formulas of all others.
//!
//! A formula runs over one query and a block of targets. Its columns have either a row for each of
//! those pairs, or a row for each coordinate of each pair.

use super::block::{BLOCK_VALUES, Block};
use super::{Array, Extent, Reduction, Shape};
use crate::{Error, Formula, Norms, Result, error::require};

/// The p-norm of the difference of two points, with one weight or one for each coordinate.
pub fn norm(p: f64, weights: Option<Array>) -> Result<Norms> {
    let Some(weights) = weights else { return Ok(Norms::p(p)) };
    if weights.shape.extent != Extent::Repeated {
        return Ok(Norms::weighted(p, weights.into_column::<f64>()?));
    }
    let weight: f64 = weights.into_scalar()?;
    Ok(Norms::p(p).times(if p.is_finite() && weight > 0.0 { weight.powf(1.0 / p) } else { weight }))
}

/// Writes the distance from a point to each of some rows.
pub type Distances = Box<dyn Fn(&[f64], &[f64], &mut [f64]) -> Result<()> + Send + Sync>;

/// The distance whose value for each pair is that of `distances`.
pub fn formula(name: &str, distances: Array<'static>) -> Formula<Distances> {
    let by_block: Distances = Box::new(move |query, targets, out| {
        let rows = BLOCK_VALUES.div_ceil(query.len());
        for (targets, out) in targets.chunks(rows * query.len()).zip(out.chunks_mut(rows)) {
            let block = Block { ends: [query, targets], ..Block::run(0..out.len()) };
            distances.fill(block, out)?;
        }
        Ok(())
    });
    Formula::new(name, by_block)
}

impl Block<'_> {
    fn dim(&self) -> usize {
        self.ends[0].len()
    }

    /// The same pairs, as `len` rows.
    fn resized(self, len: usize) -> Self {
        Self { ends: self.ends, ..Self::run(0..len) }
    }
}

fn streamed<'a>(fill: impl Fn(Block, &mut [f64]) -> Result<()> + Send + Sync + 'a) -> Array<'a> {
    Array::new(Shape::streamed(None), fill)
}

fn cycle(row: &[f64], out: &mut [f64]) -> Result<()> {
    out.chunks_exact_mut(row.len()).for_each(|out| out.copy_from_slice(row));
    Ok(())
}

impl Array<'_> {
    /// In a [`formula`]: the coordinates of each pair's query.
    pub fn query_coordinates() -> Self {
        streamed(|block, out| cycle(block.ends[0], out))
    }

    /// In a [`formula`]: the coordinates of each pair's target.
    pub fn target_coordinates() -> Self {
        streamed(|block, out| {
            out.copy_from_slice(block.ends[1]);
            Ok(())
        })
    }
}

/// In a [`formula`]: a column with a row for each coordinate, for each pair.
pub fn per_coordinate(column: Array) -> Result<Array<'static>> {
    let name = column.shape.name.clone();
    let row = column.into_column::<f64>()?;
    Ok(streamed(move |block, out| {
        let (rows, dim) = (row.len(), block.dim());
        require!(rows == dim, "`{name}` has {rows} rows, but the points have {dim} coordinates");
        cycle(&row, out)
    }))
}

/// In a [`formula`]: each pair's value, for each of its coordinates.
pub fn spread(values: Array) -> Result<Array> {
    Ok(streamed(move |block, out| {
        let values = values.view(block.resized(out.len() / block.dim()), 1)?;
        out.chunks_exact_mut(block.dim()).zip(&*values).for_each(|(out, &value)| out.fill(value));
        Ok(())
    }))
}

/// In a [`formula`]: the sum, mean, count, minimum or maximum over each pair's coordinates.
pub fn across(reduction: Reduction, values: Array) -> Result<Array> {
    let reduce: fn(&[f64]) -> f64 = match reduction {
        Reduction::Sum => |row| row.iter().sum(),
        Reduction::Mean => |row| row.iter().sum::<f64>() / row.len() as f64,
        Reduction::Count => |row| row.len() as f64,
        Reduction::Min => |row| row.iter().copied().fold(f64::NAN, f64::min),
        Reduction::Max => |row| row.iter().copied().fold(f64::NAN, f64::max),
        other => return Err(Error::Invalid(format!("{other:?} cannot reduce coordinates"))),
    };
    Ok(by_pair(values, move |row| Ok(reduce(row))))
}

/// In a [`formula`]: the coordinate of each pair that has the number in `axis`.
pub fn coordinate<'a>(values: Array<'a>, axis: Array) -> Result<Array<'a>> {
    let axis: i64 = axis.into_scalar()?;
    Ok(by_pair(values, move |row| {
        let value = usize::try_from(axis).ok().and_then(|axis| row.get(axis));
        value.copied().ok_or_else(|| {
            Error::Invalid(format!(
                "there is no coordinate {axis} in points that have {}",
                row.len()
            ))
        })
    }))
}

fn by_pair<'a>(
    values: Array<'a>,
    reduce: impl Fn(&[f64]) -> Result<f64> + Send + Sync + 'a,
) -> Array<'a> {
    streamed(move |block, out| {
        let values = values.view(block.resized(out.len() * block.dim()), 1)?;
        for (out, row) in out.iter_mut().zip(values.chunks_exact(block.dim())) {
            *out = reduce(row)?;
        }
        Ok(())
    })
}
