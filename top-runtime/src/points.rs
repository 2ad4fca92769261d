//! Sets of points.

use std::{borrow::Cow, ops::Deref, sync::OnceLock};

use crate::{
    Error, Float, Result, Stamp, buffer::Buffer, cluster::Shard, error::require,
    magnitudes::Magnitudes,
};

/// Like `Cow`, but what it owns may lie on huge pages.
#[derive(Clone, Debug)]
enum Storage<'a, F: Float> {
    Borrowed(&'a [F]),
    Owned(Buffer<F>),
}

impl<F: Float> Deref for Storage<'_, F> {
    type Target = [F];

    #[inline]
    fn deref(&self) -> &[F] {
        match self {
            Self::Borrowed(values) => values,
            Self::Owned(values) => values,
        }
    }
}

impl<F: Float> Storage<'_, F> {
    fn into_buffer(self) -> Buffer<F> {
        match self {
            Self::Borrowed(values) => Buffer::Heap(values.to_vec()),
            Self::Owned(values) => values,
        }
    }
}

/// Rows of `dim` coordinates, owned or borrowed.
///
/// Every change renews the set's stamp, which is how a kernel knows that its bounds still hold.
/// A search refuses coordinates that are not finite.
#[derive(Clone, Debug)]
pub struct Points<'a, F: Float> {
    values: Storage<'a, F>,
    dim: usize,
    stamp: Stamp,
    moved: f64,
    magnitudes: OnceLock<Magnitudes>,
    shard: Option<Shard>,
}

impl<'a, F: Float> Points<'a, F> {
    /// Takes a `Vec<F>` or borrows a `&[F]` that holds one row after another.
    pub fn new(values: impl Into<Cow<'a, [F]>>, dim: usize) -> Result<Self> {
        let values = values.into();
        require!(dim > 0, "points need at least one coordinate");
        require!(
            values.len() % dim == 0,
            "{} values do not make whole rows of {dim}",
            values.len()
        );
        Ok(Self::of_whole_rows(values, dim))
    }

    fn of_whole_rows(values: Cow<'a, [F]>, dim: usize) -> Self {
        match values {
            Cow::Borrowed(values) => Self::of_storage(Storage::Borrowed(values), dim),
            Cow::Owned(values) => Self::of_buffer(Buffer::Heap(values), dim),
        }
    }

    /// `values` holds whole rows, of at least one coordinate.
    pub(crate) fn of_buffer(values: Buffer<F>, dim: usize) -> Self {
        Self::of_storage(Storage::Owned(values), dim)
    }

    fn of_storage(values: Storage<'a, F>, dim: usize) -> Self {
        Self {
            values,
            dim,
            stamp: Stamp::fresh(),
            moved: f64::INFINITY,
            magnitudes: OnceLock::new(),
            shard: None,
        }
    }

    /// For a reader that has scanned the values already.
    #[cfg(feature = "io")]
    pub(crate) fn with_magnitudes(self, magnitudes: Magnitudes) -> Self {
        Self { magnitudes: magnitudes.into(), ..self }
    }

    pub(crate) fn in_shard(self, shard: Option<Shard>) -> Self {
        Self { shard, ..self }
    }

    /// On a cluster, which rows of a larger set these are.
    #[doc(hidden)]
    pub fn shard(&self) -> Option<&Shard> {
        self.shard.as_ref()
    }

    /// The number of rows.
    pub fn len(&self) -> usize {
        self.values.len() / self.dim
    }

    /// The same, but on a cluster the rows of all processes.
    #[doc(hidden)]
    pub fn total_len(&self) -> usize {
        self.shard.as_ref().map_or(self.len(), Shard::total)
    }

    /// Whether there are no rows.
    pub fn is_empty(&self) -> bool {
        self.values.is_empty()
    }

    /// The number of coordinates in a row.
    pub fn dim(&self) -> usize {
        self.dim
    }

    /// One row. Panics if there is no such row.
    pub fn row(&self, row: usize) -> &[F] {
        &self.values[row * self.dim..][..self.dim]
    }

    /// Each row in turn.
    pub fn rows(&self) -> std::slice::ChunksExact<'_, F> {
        self.values.chunks_exact(self.dim)
    }

    /// All coordinates, one row after another.
    pub fn as_slice(&self) -> &[F] {
        &self.values
    }

    /// All coordinates, for changing in place. A borrowed set is copied first.
    pub fn as_mut_slice(&mut self) -> &mut [F] {
        self.stamp = Stamp::fresh();
        self.magnitudes = OnceLock::new();
        if let Storage::Borrowed(values) = self.values {
            self.values = Storage::Owned(Buffer::Heap(values.to_vec()));
        }
        let Storage::Owned(values) = &mut self.values else { unreachable!("it was just copied") };
        values
    }

    /// All coordinates, one row after another.
    pub fn into_vec(self) -> Vec<F> {
        self.values.into_buffer().into_vec()
    }

    /// The same set, with the same stamp, borrowing its coordinates from this one.
    pub fn view(&self) -> Points<'_, F> {
        let Self { dim, stamp, moved, .. } = *self;
        Points {
            values: Storage::Borrowed(&self.values),
            dim,
            stamp,
            moved,
            magnitudes: self.magnitudes.clone(),
            shard: self.shard.clone(),
        }
    }

    /// The same set, with the same stamp, owning its coordinates.
    pub fn into_owned(self) -> Points<'static, F> {
        let Self { values, dim, stamp, moved, magnitudes, shard } = self;
        Points {
            values: Storage::Owned(values.into_buffer()),
            dim,
            stamp,
            moved,
            magnitudes,
            shard,
        }
    }

    /// Replaces the rows, and returns the longest Euclidean move of any of them: infinite if
    /// their number changes. An update that moves nothing keeps the stamp.
    pub fn update(&mut self, new: Points<'a, F>) -> Result<f64> {
        require!(
            new.dim == self.dim,
            "the set has {} coordinates, but its update has {}",
            self.dim,
            new.dim
        );
        new.check_finite()?;
        let mut moved = f64::INFINITY;
        if new.len() == self.len() {
            moved = (F::compiled().longest_move)(&self.values, &new.values, self.dim);
        }
        if let Some(shard) = &self.shard {
            require!(new.len() == self.len(), "the update of a shard must keep its number of rows");
            moved = shard.most(moved)?;
        }
        if moved > 0.0 {
            *self = new.in_shard(self.shard.clone());
        }
        self.moved = moved;
        Ok(moved)
    }

    /// What the last [`update`](Self::update) returned; infinite before the first.
    pub fn moved(&self) -> f64 {
        self.moved
    }

    /// Names the present contents.
    #[doc(hidden)]
    pub fn stamp(&self) -> Stamp {
        self.stamp
    }

    /// The coordinates of `rows`, in that order.
    pub(crate) fn gather(&self, rows: &[u32]) -> Vec<F> {
        fn of<F: Copy, const DIM: usize>(values: &[F], rows: &[u32]) -> Vec<F> {
            let points = values.as_chunks::<DIM>().0;
            rows.iter().map(|&row| points[row as usize]).collect::<Vec<_>>().into_flattened()
        }
        match self.dim {
            2 => of::<F, 2>(&self.values, rows),
            3 => of::<F, 3>(&self.values, rows),
            _ => rows.iter().map(|&row| self.row(row as usize)).collect::<Vec<_>>().concat(),
        }
    }

    /// Becomes `other`, which has the same size, in place.
    pub(crate) fn copy_from(&mut self, other: &Points<F>) {
        self.as_mut_slice().copy_from_slice(&other.values);
        self.stamp = other.stamp;
    }

    pub(crate) fn magnitudes(&self) -> Magnitudes {
        // The scan runs on the thread pool, which may come back here, so it holds no lock.
        self.magnitudes.get().copied().unwrap_or_else(|| {
            let scanned = (F::compiled().magnitudes)(&self.values);
            *self.magnitudes.get_or_init(|| scanned)
        })
    }

    pub(crate) fn check_finite(&self) -> Result<()> {
        match self.first_above(f64::MAX) {
            Some((row, column, value)) => Err(Error::NotFinite { row, column, value }),
            None => Ok(()),
        }
    }

    /// The row, column and value of the first coordinate that is NaN or beyond `limit`.
    pub(crate) fn first_above(&self, limit: f64) -> Option<(usize, usize, f64)> {
        if self.magnitudes().most <= limit {
            return None;
        }
        let at =
            self.values.iter().position(|value| !(-limit..=limit).contains(&value.to_f64()))?;
        Some((at / self.dim, at % self.dim, self.values[at].to_f64()))
    }
}

impl<F: Float> PartialEq for Points<'_, F> {
    fn eq(&self, other: &Self) -> bool {
        self.dim == other.dim && *self.values == *other.values
    }
}

impl<'a, F: Float, const DIM: usize> From<&'a [[F; DIM]]> for Points<'a, F> {
    fn from(rows: &'a [[F; DIM]]) -> Self {
        const { assert!(DIM > 0, "points need at least one coordinate") };
        Self::of_whole_rows(rows.as_flattened().into(), DIM)
    }
}

impl<F: Float, const DIM: usize> From<Vec<[F; DIM]>> for Points<'_, F> {
    fn from(rows: Vec<[F; DIM]>) -> Self {
        const { assert!(DIM > 0, "points need at least one coordinate") };
        Self::of_whole_rows(rows.into_flattened().into(), DIM)
    }
}

/// Borrows a view whose rows lie one after another, and copies any other.
///
/// ```
/// use top_runtime::Points;
///
/// let array = ndarray::array![[1.0, 2.0], [3.0, 4.0]];
/// assert_eq!(Points::try_from(array.view())?.as_slice().as_ptr(), array.as_ptr());
/// assert_eq!(Points::try_from(array.t())?.row(0), [1.0, 3.0]);
/// # Ok::<(), top_runtime::Error>(())
/// ```
#[cfg(feature = "ndarray")]
impl<'a, F: Float> TryFrom<ndarray::ArrayView2<'a, F>> for Points<'a, F> {
    type Error = Error;

    fn try_from(view: ndarray::ArrayView2<'a, F>) -> Result<Self> {
        let values = view.to_slice().map_or_else(|| view.iter().copied().collect(), Cow::Borrowed);
        Self::new(values, view.ncols())
    }
}
