//! Computes an array, block by block.

use std::any::Any;

use super::block::{Block, Scratch, fill_blocks, first_nan, first_unfit};
use super::element::{Slice, SliceMut, typed};
use super::rows::{CONCAT, CONCATENATED};
use super::source::{Source, gather};
use super::{Array, Element, Extent, Name, Shape, vectorized};
use crate::{Bytes, Error, Float, Points, Result, buffer::Buffer, error::require, memory};

/// The allocator reuses the pages of smaller arrays, which loops store again and again.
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

/// The same values, computed now, so that they borrow nothing and cost little to pick from.
pub fn stored(array: Array) -> Result<Array<'static>> {
    let mut values = vec![0.0; array.shape.values::<f64>()?];
    fill_blocks(&mut values, array.shape.width(), |rows, out| array.fill(Block::run(rows), out))?;
    Ok(Array::owned(array.shape, values))
}

impl Shape {
    /// The number of values, if this machine can hold them as `T`.
    pub(super) fn values<T>(&self) -> Result<usize> {
        let rows = self.rows()?;
        require_room::<T>(rows, self.width()).map(|()| rows * self.width())
    }

    pub(super) fn unfit(&self, value: f64, range: &str) -> Error {
        Error::Invalid(format!(
            "a value computed from `{}` is {value}, which is not {range}",
            self.name
        ))
    }

    /// Fails unless each of the `values` stands for a `T`.
    pub(super) fn require<T: Element>(&self, values: &[f64]) -> Result<()> {
        let unfit = vectorized(
            #[inline(always)]
            || first_unfit(values, |value| T::from_number(value).is_some()),
        );
        unfit.map_or(Ok(()), |value| Err(self.unfit(value, T::RANGE)))
    }
}

impl Array<'_> {
    /// Computes a single value: that of a reduction without groups, or of one row of a column.
    pub fn into_scalar<T: Element>(self) -> Result<T> {
        let value = match (&self.source, self.shape.extent) {
            (&Source::Scalar(value), Extent::Repeated) => value,
            _ => self.only_value()?,
        };
        T::from_number(value).ok_or_else(|| self.shape.unfit(value, T::RANGE))
    }

    /// Computes the values, row after row.
    pub fn into_column<T: Element>(mut self) -> Result<Vec<T>> {
        if let Some(values) = self.take_owned::<T>() {
            return values;
        }
        let mut values = vec![T::default(); self.shape.values::<T>()?];
        self.store(T::slice_mut(&mut values)).map(|()| values)
    }

    /// Computes the rows as points.
    pub fn into_points<F: Float>(mut self) -> Result<Points<'static, F>> {
        let values = match self.take_owned::<F>() {
            Some(values) => Buffer::Heap(values?),
            None => {
                let mut values = match self.shape.values::<F>()? {
                    len @ ..REUSED_VALUES => Buffer::Heap(vec![F::default(); len]),
                    len => Buffer::zeroed_for_threads(len),
                };
                self.store(F::slice_mut(&mut values)).map(|()| values)?
            }
        };
        Ok(Points::of_buffer(values, self.shape.width())
            .in_shard(self.shape.shard.map(|shard| *shard)))
    }

    /// Computes a formula over the [`overwritten`](Self::overwritten) `points` in their place.
    pub fn overwrite<F: Float>(self, points: &mut Points<F>) -> Result<()> {
        self.store_over(F::slice_mut(points.as_mut_slice()))
    }

    /// Makes `list` the `concat` of itself and this column, with no copy of it.
    pub fn append_to<T: Element>(mut self, list: &mut Vec<T>) -> Result<()> {
        let known = list.len();
        list.resize(known + self.follow(T::slice(list))?, T::default());
        self.store(T::slice_mut(&mut list[known..]))
    }

    /// The `concat` of `head`, which is copied as it is, and these points. Errors call it `name`.
    pub fn into_points_after<F: Float>(
        mut self,
        name: impl Into<Name>,
        head: &Points<F>,
    ) -> Result<Points<'static, F>> {
        let shape = Shape::of_points(name, head);
        shape.require_whole(CONCAT)?;
        shape.require_dim_of(&self.shape)?;
        let head = head.as_slice();
        let len = head.len() + self.follow(F::slice(head))?;
        let mut values = Vec::with_capacity(len);
        values.extend_from_slice(head);
        values.resize(len, F::default());
        self.store(F::slice_mut(&mut values[head.len()..]))?;
        Points::new(values, shape.width())
    }

    /// Becomes the end of a `concat` that starts with `head`, and gives its own number of values.
    fn follow(&mut self, head: Slice) -> Result<usize> {
        self.shape.require_whole(CONCAT)?;
        self.shape.name = CONCATENATED.into();
        let nan = vectorized(
            #[inline(always)]
            || typed!(Slice, head, |head| first_nan(head).is_some()),
        );
        if nan { Err(self.shape.unfit(f64::NAN, f64::RANGE)) } else { self.shape.values::<f64>() }
    }

    fn only_value(&self) -> Result<f64> {
        let (count, mut value) = (self.shape.values::<f64>()?, [0.0]);
        require!(count == 1, "expected one value, but there are {count}");
        self.fill(Block::run(0..1), &mut value).map(|()| value[0])
    }

    /// The values with no copy, if they are computed already and `T` is `f64`.
    fn take_owned<T: Element>(&mut self) -> Option<Result<Vec<T>>> {
        let Source::Owned(values) = &mut self.source else { return None };
        let values = std::mem::take((values as &mut dyn Any).downcast_mut::<Vec<T>>()?);
        let numbers = (&values as &dyn Any).downcast_ref::<Vec<f64>>()?;
        Some(self.require_numbers(numbers).map(|()| values))
    }

    fn require_numbers(&self, values: &[f64]) -> Result<()> {
        self.shape.require::<f64>(values)
    }

    fn store(&self, out: SliceMut) -> Result<()> {
        typed!(SliceMut, out, |out| {
            fill_blocks(out, self.shape.width(), |rows, out| {
                self.store_block(Block::run(rows), out)
            })
        })
    }

    fn store_over(&self, out: SliceMut) -> Result<()> {
        let width = self.shape.width();
        typed!(SliceMut, out, |out| fill_blocks(out, width, |rows, out| {
            let mut old = Scratch::new(out.len());
            gather(Element::slice(out), width, Block::run(0..rows.len()), &mut old);
            self.store_block(Block { given: &old, ..Block::run(rows) }, out)
        }))
    }

    fn store_block<T: Element>(&self, block: Block, out: &mut [T]) -> Result<()> {
        let convert =
            |value| T::from_number(value).ok_or_else(|| self.shape.unfit(value, T::RANGE));
        match (&self.source, &mut *out) {
            (&Source::Scalar(value), [only]) => *only = convert(value)?,
            (&Source::Row(row), out) if block.len() == 1 => {
                typed!(Slice, row, |row| for (out, value) in out.iter_mut().zip(row) {
                    *out = convert(value.to_number())?;
                });
            }
            (_, out) => {
                if let SliceMut::F64(out) = T::slice_mut(out) {
                    self.fill(block, out)?;
                    return self.require_numbers(out);
                }
                let values = self.view(block, self.shape.width())?;
                self.shape.require::<T>(&values)?;
                let store =
                    |(out, &value): (&mut T, _)| *out = T::from_number(value).unwrap_or_default();
                vectorized(
                    #[inline(always)]
                    || out.iter_mut().zip(&*values).for_each(store),
                );
            }
        }
        Ok(())
    }
}
