//! Computes an array, block by block.

use rayon::prelude::*;

use super::{Array, Block, Element, Shape};
use crate::{Bytes, Error, Float, Points, Result, buffer::Buffer, error::require, memory};

/// The values in a block: few enough for a formula's steps to stay in the nearest cache.
pub(super) const BLOCK_VALUES: usize = 1024;
/// The blocks that make it worth waking another thread.
pub(super) const BLOCKS_PER_TASK: usize = 8;
const REUSED_VALUES: usize = 1 << 21;

/// Refuses an array that this machine cannot hold.
pub(super) fn require_room<T>(rows: usize, width: usize) -> Result<()> {
    let (needs, limit) =
        (rows.saturating_mul(width).saturating_mul(size_of::<T>()), memory::result_limit());
    require!(
        needs <= limit,
        "{rows} rows need {}, but this machine can hold {}",
        Bytes(needs),
        Bytes(limit)
    );
    Ok(())
}

/// The first value that does not fit. The usual case, none, takes a loop with no branch.
pub(super) fn first_unfit<T: Copy>(values: &[T], fits: impl Fn(T) -> bool) -> Option<T> {
    let all_fit = values.iter().fold(true, |all, &value| all & fits(value));
    if all_fit { None } else { values.iter().copied().find(|&value| !fits(value)) }
}

/// The same values, computed now, so that they borrow nothing and cost little to pick from.
pub fn stored(array: Array) -> Result<Array<'static>> {
    let values = array.store(Some, |_| unreachable!("every number fits"))?;
    Ok(Array::computed(array.shape, values))
}

impl Shape {
    pub(super) fn unfit(&self, value: f64, range: &str) -> Error {
        Error::Invalid(format!(
            "a value computed from `{}` is {value}, which is not {range}",
            self.name
        ))
    }
}

impl Array<'_> {
    /// Computes a single value: that of a reduction without groups, or of one row of a column.
    pub fn into_scalar<T: Element>(self) -> Result<T> {
        let values = self.into_column()?;
        require!(values.len() == 1, "expected one value, but there are {}", values.len());
        Ok(values[0])
    }

    /// Computes the values, row after row.
    pub fn into_column<T: Element>(self) -> Result<Vec<T>> {
        self.store(T::from_number, |value| self.shape.unfit(value, T::RANGE))
    }

    /// Computes the rows as points.
    pub fn into_points<F: Float>(self) -> Result<Points<'static, F>> {
        let (dim, shard) = (self.shape.width(), self.shape.shard.clone());
        require_room::<F>(self.shape.rows()?, dim)?;
        // The allocator reuses the pages of smaller arrays, which loops store again and again.
        let len = self.shape.rows()? * dim;
        let mut values = if len < REUSED_VALUES {
            Buffer::Heap(vec![F::default(); len])
        } else {
            Buffer::zeroed_for_threads(len)
        };
        self.store_in(&mut values, F::from_number, |value| self.shape.unfit(value, F::RANGE))?;
        Ok(Points::of_buffer(values, dim).in_shard(shard))
    }

    /// Computes the values in the form that `convert` gives them. The error is that of the first
    /// block that has one, whatever the number of threads.
    pub(super) fn store<T: Copy + Default + Send>(
        &self,
        convert: impl Fn(f64) -> Option<T> + Sync,
        unfit: impl Fn(f64) -> Error + Sync,
    ) -> Result<Vec<T>> {
        let (rows, width) = (self.shape.rows()?, self.shape.width());
        require_room::<T>(rows, width)?;
        let mut stored = vec![T::default(); rows * width];
        self.store_in(&mut stored, convert, unfit).map(|()| stored)
    }

    fn store_in<T: Copy + Default + Send>(
        &self,
        stored: &mut [T],
        convert: impl Fn(f64) -> Option<T> + Sync,
        unfit: impl Fn(f64) -> Error + Sync,
    ) -> Result<()> {
        let width = self.shape.width();
        let block_rows = BLOCK_VALUES.div_ceil(width);
        let store_block = |values: &mut Vec<f64>, (block, out): (usize, &mut [T])| {
            let block = Block::run(block * block_rows, out.len() / width);
            let values = match self.source.lend(block) {
                Some(values) => values,
                None => {
                    values.resize(out.len(), 0.0);
                    self.source.fill(block, values)?;
                    values
                }
            };
            if let Some(value) = first_unfit(values, |value| convert(value).is_some()) {
                return Err(unfit(value));
            }
            out.iter_mut()
                .zip(values)
                .for_each(|(out, &value)| *out = convert(value).unwrap_or_default());
            Ok(())
        };
        let blocks =
            stored.par_chunks_mut(block_rows * width).enumerate().with_min_len(BLOCKS_PER_TASK);
        match blocks.map_init(Vec::new, store_block).find_map_first(Result::err) {
            Some(error) => Err(error),
            None => Ok(()),
        }
    }
}
