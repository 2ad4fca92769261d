//! Arrays over stored values.

use std::borrow::Borrow;
use std::marker::PhantomData;
use std::ops::Deref;

use zerocopy::{FromBytes, IntoBytes};

use super::{Array, Block, Extent, Rows, Shape, Source};
use crate::{Float, Points, Result, Totals};

/// The largest int of the language. Arithmetic runs on `f64`, which holds every integer up to it.
pub(super) const LARGEST_INT: f64 = ((1u64 << 53) - 1) as f64;

/// What a column can hold: `f32`, `f64`, `i64` or `bool`.
pub trait Element: Copy + Default + Send + Sync + 'static {
    /// What its values are, for an error.
    const RANGE: &'static str;

    /// Its value in arithmetic. A bool is 0 or 1.
    fn to_number(self) -> f64;

    /// The value that `number` stands for, if there is one.
    fn from_number(number: f64) -> Option<Self>;
}

impl<F: Float> Element for F {
    const RANGE: &'static str = "a number";

    #[inline]
    fn to_number(self) -> f64 {
        self.to_f64()
    }

    #[inline]
    fn from_number(number: f64) -> Option<Self> {
        (!number.is_nan()).then(|| F::from_f64(number))
    }
}

impl Element for i64 {
    const RANGE: &'static str = "an int, whose size is below 2^53";

    #[inline]
    fn to_number(self) -> f64 {
        self as f64
    }

    #[inline]
    fn from_number(number: f64) -> Option<Self> {
        (number.abs() <= LARGEST_INT).then_some(number as i64)
    }
}

impl Element for bool {
    const RANGE: &'static str = "a bool";

    #[inline]
    fn to_number(self) -> f64 {
        self.into()
    }

    #[inline]
    fn from_number(number: f64) -> Option<Self> {
        Some(number != 0.0)
    }
}

/// Writes `value(row)` for each of the block's rows.
pub(super) fn gather(block: Block, out: &mut [f64], value: impl Fn(usize) -> f64) -> Result<()> {
    match block.rows {
        Rows::Run { first, .. } => out.iter_mut().zip(first..).for_each(|(o, row)| *o = value(row)),
        Rows::Picked(rows) => out.iter_mut().zip(rows).for_each(|(out, &row)| *out = value(row)),
    }
    Ok(())
}

/// Copies the block's rows out of `values`, which has `width` values in a row.
pub(super) fn gather_rows<T: Element>(
    values: &[T],
    width: usize,
    block: Block,
    out: &mut [f64],
) -> Result<()> {
    #[inline(always)]
    fn copy<T: Element>(values: &[T], out: &mut [f64]) {
        out.iter_mut().zip(values).for_each(|(out, value)| *out = value.to_number());
    }
    #[inline(always)]
    fn pick<T: Element>(values: &[T], width: usize, rows: &[usize], out: &mut [f64]) {
        for (out, &row) in out.chunks_exact_mut(width).zip(rows) {
            copy(&values[row * width..][..width], out);
        }
    }
    match (block.rows, width) {
        (Rows::Run { first, len }, _) => copy(&values[first * width..][..len * width], out),
        (Rows::Picked(rows), 1) => pick(values, 1, rows, out),
        (Rows::Picked(rows), 2) => pick(values, 2, rows, out),
        (Rows::Picked(rows), 3) => pick(values, 3, rows, out),
        (Rows::Picked(rows), _) => pick(values, width, rows, out),
    }
    Ok(())
}

struct StoredPoints<'a, P, F: Float>(P, PhantomData<Points<'a, F>>);

impl<'a, P: Borrow<Points<'a, F>> + Send + Sync, F: Float> Source for StoredPoints<'a, P, F> {
    fn fill(&self, block: Block, out: &mut [f64]) -> Result<()> {
        let points = self.0.borrow();
        gather_rows(points.as_slice(), points.dim(), block, out)
    }

    fn lend<'s>(&'s self, block: Block<'s>) -> Option<&'s [f64]> {
        let (Rows::Run { first, len }, points) = (block.rows, self.0.borrow()) else { return None };
        let values = &points.as_slice()[first * points.dim()..][..len * points.dim()];
        (size_of::<F>() == size_of::<f64>())
            .then(|| <[f64]>::ref_from_bytes(values.as_bytes()).ok())?
    }

    fn totals(&self, groups: Option<&[u32]>, count: usize) -> Option<Result<Totals>> {
        let points = self.0.borrow();
        Some(Totals::of(points.as_slice(), points.dim(), groups, count, None))
    }
}

impl<'a> Array<'a> {
    /// One number, repeated for any number of rows.
    pub fn scalar(value: f64) -> Self {
        let shape = Shape::new("a number", Extent::Repeated, None);
        Self::new(shape, move |block, out| gather(block, out, |_| value))
    }

    /// The numbers from 0 to below `rows`. Errors call them `name`.
    pub fn row_numbers(name: &str, rows: usize) -> Self {
        let shape = Shape::new(name, Extent::Rows(rows), None);
        Self::new(shape, |block, out| gather(block, out, |row| row as f64))
    }

    /// A value for each row, from a `Vec` or a borrowed slice. Errors call it `name`.
    pub fn column<T: Element>(name: &str, values: impl AsRef<[T]> + Send + Sync + 'a) -> Self {
        let shape = Shape::new(name, Extent::Rows(values.as_ref().len()), None);
        Self::new(shape, move |block, out| gather_rows(values.as_ref(), 1, block, out))
    }

    /// Like [`column`](Self::column), for a `Vec` behind a pointer such as `Arc`.
    pub fn shared_column<T: Element>(
        name: &str,
        values: impl Deref<Target = Vec<T>> + Send + Sync + 'a,
    ) -> Self {
        let shape = Shape::new(name, Extent::Rows(values.len()), None);
        Self::new(shape, move |block, out| gather_rows(&values, 1, block, out))
    }

    /// Points, which may be owned, borrowed or shared. Errors call them `name`.
    pub fn points<'p: 'a, F: Float>(
        name: &str,
        points: impl Borrow<Points<'p, F>> + Send + Sync + 'a,
    ) -> Self {
        let (rows, dim) = (points.borrow().len(), points.borrow().dim());
        let shape =
            Shape::new(name, Extent::Rows(rows), Some(dim)).in_shard(points.borrow().shard());
        Self { shape, source: Box::new(StoredPoints(points, PhantomData)) }
    }

    /// The first row, repeated for any number of rows. Panics when read, if there is no such row.
    pub fn repeated(self) -> Self {
        let shape = Shape { extent: Extent::Repeated, ..self.shape.clone() };
        let width = shape.width();
        Self::new(shape, move |_, out| {
            let row = self.load(Block::run(0, 1), width)?;
            out.chunks_exact_mut(width).for_each(|out| out.copy_from_slice(&row));
            Ok(())
        })
    }

    /// Rows that are already computed.
    pub(super) fn computed(shape: Shape, values: Vec<f64>) -> Self {
        let (width, is_repeated) = (shape.width(), shape.extent == Extent::Repeated);
        let rows = Points::new(values, width).expect("the values are whole rows of the shape");
        let array = Self { shape, source: Box::new(StoredPoints(rows, PhantomData)) };
        if is_repeated { array.repeated() } else { array }
    }
}
