//! Where the values of an array come from, and the arrays over stored values.

use std::ops::Deref;
use std::sync::Arc;

use super::block::{Block, Rows, Scratch, View, by_width};
use super::element::{Slice, typed};
use super::{Array, Element, Extent, Name, Shape, vectorized};
use crate::{Float, Points, Result};

type Fill<'a> = dyn Fn(Block, &mut [f64]) -> Result<()> + Send + Sync + 'a;

pub enum Source<'a> {
    Scalar(f64),
    /// Rows that were computed, which a result can take over.
    Owned(Vec<f64>),
    Lent(Slice<'a>),
    /// One row of something lent, for every row.
    Row(Slice<'a>),
    Stored(Box<dyn Stored + 'a>),
    /// A column of row numbers, which picks rows without passing through floats.
    RowNumbers(Box<dyn Fn(Block) -> Vec<usize> + Send + Sync + 'a>),
    /// The values that come with the block.
    Given,
    Computed(Box<Fill<'a>>),
}

pub trait Stored: Send + Sync {
    fn values(&self) -> Slice<'_>;
}

/// Something that holds values, and the way to them.
struct Holder<H>(H, fn(&H) -> Slice<'_>);

impl<H: Send + Sync> Stored for Holder<H> {
    fn values(&self) -> Slice<'_> {
        self.1(&self.0)
    }
}

/// Points that are borrowed, owned or shared.
pub trait HeldPoints<'a, F: Float> {
    /// The array over them.
    fn into_array(self, name: Name) -> Array<'a>;
}

impl<'a, F: Float> HeldPoints<'a, F> for &'a Points<'_, F> {
    fn into_array(self, name: Name) -> Array<'a> {
        Array {
            shape: Shape::of_points(name, self),
            source: Source::Lent(F::slice(self.as_slice())),
        }
    }
}

impl<'a, 'p: 'a, F: Float> HeldPoints<'a, F> for Arc<Points<'p, F>> {
    fn into_array(self, name: Name) -> Array<'a> {
        Array::held(Shape::of_points(name, &self), self, |points| F::slice(points.as_slice()))
    }
}

impl<'a, 'p: 'a, F: Float> HeldPoints<'a, F> for Points<'p, F> {
    fn into_array(self, name: Name) -> Array<'a> {
        Arc::new(self).into_array(name)
    }
}

impl<'a> Array<'a> {
    /// One number, repeated for any number of rows.
    #[inline]
    pub fn scalar(value: f64) -> Self {
        Self { shape: Shape::SCALAR, source: Source::Scalar(value) }
    }

    /// The numbers from 0 to below `rows`. Errors call them `name`.
    pub fn row_numbers(name: impl Into<Name>, rows: usize) -> Self {
        let shape = Shape::new(name, Extent::Rows(rows), None);
        Self::of_row_numbers(shape, |block| block.row_numbers().into_owned())
    }

    /// A value for each row, from a `Vec` or a borrowed slice. Errors call it `name`.
    pub fn column<T: Element>(
        name: impl Into<Name>,
        values: impl AsRef<[T]> + Send + Sync + 'a,
    ) -> Self {
        let shape = Shape::new(name, Extent::Rows(values.as_ref().len()), None);
        Self::held(shape, values, |values| T::slice(values.as_ref()))
    }

    /// Like [`column`](Self::column), for a `Vec` behind a pointer such as `Arc`.
    pub fn shared_column<T: Element>(
        name: impl Into<Name>,
        values: impl Deref<Target = Vec<T>> + Send + Sync + 'a,
    ) -> Self {
        let shape = Shape::new(name, Extent::Rows(values.len()), None);
        Self::held(shape, values, |values| T::slice(values))
    }

    /// Points. Errors call them `name`.
    pub fn points<F: Float>(name: impl Into<Name>, points: impl HeldPoints<'a, F>) -> Self {
        points.into_array(name.into())
    }

    /// The values of `points`, as an input of the formula that [overwrites](Self::overwrite) them.
    pub fn overwritten<F: Float>(name: impl Into<Name>, points: &Points<F>) -> Self {
        Self { shape: Shape::of_points(name, points), source: Source::Given }
    }

    /// The first row, repeated for any number of rows. Panics when read, if there is no such row.
    pub fn repeated(self) -> Self {
        let shape = Shape { extent: Extent::Repeated, ..self.shape.clone() };
        let width = shape.width();
        Self::new(shape, move |_, out| {
            let row = self.view(Block::run(0..1), width)?;
            out.chunks_exact_mut(width).for_each(|out| out.copy_from_slice(&row));
            Ok(())
        })
    }

    pub(super) fn new(
        shape: Shape,
        fill: impl Fn(Block, &mut [f64]) -> Result<()> + Send + Sync + 'a,
    ) -> Self {
        Self { shape, source: Source::Computed(Box::new(fill)) }
    }

    pub(super) fn held<H: Send + Sync + 'a>(
        shape: Shape,
        holder: H,
        values: fn(&H) -> Slice<'_>,
    ) -> Self {
        Self { shape, source: Source::Stored(Box::new(Holder(holder, values))) }
    }

    pub(super) fn of_row_numbers(
        shape: Shape,
        rows: impl Fn(Block) -> Vec<usize> + Send + Sync + 'a,
    ) -> Self {
        Self { shape, source: Source::RowNumbers(Box::new(rows)) }
    }

    /// Rows that are already computed.
    pub(super) fn owned(shape: Shape, values: Vec<f64>) -> Self {
        match (shape.extent, &values[..]) {
            (Extent::Repeated, &[value]) => Self { shape, source: Source::Scalar(value) },
            (Extent::Repeated, _) => Self { shape, source: Source::Owned(values) }.repeated(),
            _ => Self { shape, source: Source::Owned(values) },
        }
    }

    /// All the values, if they are stored.
    pub(super) fn stored(&self) -> Option<Slice<'_>> {
        match &self.source {
            Source::Owned(values) => Some(Slice::F64(values)),
            Source::Lent(values) => Some(*values),
            Source::Stored(stored) => Some(stored.values()),
            _ => None,
        }
    }

    /// Writes the block's rows to `out`, one after another.
    pub(super) fn fill(&self, block: Block, out: &mut [f64]) -> Result<()> {
        match &self.source {
            Source::Scalar(value) => vectorized(
                #[inline(always)]
                || out.fill(*value),
            ),
            Source::Owned(values) => gather(Slice::F64(values), self.shape.width(), block, out),
            Source::Lent(values) => gather(*values, self.shape.width(), block, out),
            Source::Row(row) => {
                let width = self.shape.width();
                out.chunks_exact_mut(width)
                    .for_each(|out| gather(*row, width, Block::run(0..1), out));
            }
            Source::Stored(stored) => gather(stored.values(), self.shape.width(), block, out),
            Source::RowNumbers(rows) => {
                out.iter_mut().zip(rows(block)).for_each(|(out, row)| *out = row as i64 as f64);
            }
            Source::Given => out.copy_from_slice(block.given),
            Source::Computed(fill) => fill(block, out)?,
        }
        Ok(())
    }

    /// Like [`fill`](Self::fill), at a `width` that repeats each value of a column along its row.
    pub(super) fn fill_at(&self, block: Block, width: usize, out: &mut [f64]) -> Result<()> {
        #[inline(always)]
        fn spread(values: &[f64], out: &mut [f64], width: usize) {
            out.chunks_exact_mut(width).zip(values).for_each(|(out, &value)| out.fill(value));
        }
        match (self.shape.width(), self.shape.extent) {
            _ if matches!(self.source, Source::Scalar(_)) => self.fill(block, out)?,
            (1, Extent::Repeated) if out.len() > 1 => {
                self.fill(Block::run(0..1), &mut out[..1])?;
                let value = out[0];
                out.fill(value);
            }
            (own, _) if own < width => by_width!(width, spread(&self.view(block, 1)?, out)),
            _ => self.fill(block, out)?,
        }
        Ok(())
    }

    /// The block's rows at `width`, without a copy where none is needed.
    #[inline]
    pub(super) fn view<'s>(&'s self, block: Block<'s>, width: usize) -> Result<View<'s>> {
        match self.source {
            Source::Given => Ok(View::Lent(block.given)),
            _ => self.view_of_rows(block, width),
        }
    }

    fn view_of_rows<'s>(&'s self, block: Block, width: usize) -> Result<View<'s>> {
        if let (Some(Slice::F64(all)), Rows::Run { first, len }) = (self.stored(), block.rows)
            && self.shape.width() == width
        {
            return Ok(View::Lent(&all[first * width..][..len * width]));
        }
        let mut values = Scratch::new(block.len() * width);
        self.fill_at(block, width, &mut values)?;
        Ok(View::Computed(values))
    }
}

/// Copies the block's rows out of `values`, which has `width` values in a row.
pub(super) fn gather(values: Slice, width: usize, block: Block, out: &mut [f64]) {
    #[inline(always)]
    fn copy<T: Element>(values: &[T], out: &mut [f64]) {
        out.iter_mut().zip(values).for_each(|(out, value)| *out = value.to_number());
    }
    #[inline(always)]
    fn pick<T: Element>(values: &[T], rows: &[usize], out: &mut [f64], width: usize) {
        for (out, &row) in out.chunks_exact_mut(width).zip(rows) {
            copy(&values[row * width..][..width], out);
        }
    }
    /// Short rows move as a whole, with one check of their number.
    fn pick_short<T: Element, const WIDTH: usize>(values: &[T], rows: &[usize], out: &mut [f64]) {
        let values = values.as_chunks::<WIDTH>().0;
        for (out, &row) in out.as_chunks_mut::<WIDTH>().0.iter_mut().zip(rows) {
            copy(&{ values[row] }, out);
        }
    }
    typed!(Slice, values, |values| match block.rows {
        Rows::Run { first, len } => copy(&values[first * width..][..len * width], out),
        Rows::Picked(rows) => match width {
            1 => pick_short::<_, 1>(values, rows, out),
            2 => pick_short::<_, 2>(values, rows, out),
            3 => pick_short::<_, 3>(values, rows, out),
            _ => pick(values, rows, out, width),
        },
    });
}
