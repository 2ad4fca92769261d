//! The coordinates of a table, in either float type.

use rayon::prelude::*;

use crate::{Float, Points, buffer::Buffer};

/// Rows of numbers, in the narrowest float type that holds the file's type exactly.
#[derive(Clone, Debug, PartialEq)]
pub enum Values {
    /// From binary files of f32, f16, bools, and integers of up to 16 bits.
    F32(Points<'static, f32>),
    /// From text, and from binary files of f64 and wider integers.
    F64(Points<'static, f64>),
}

/// Evaluates `$body` on the points of either float type.
macro_rules! either {
    ($values:expr, $points:pat => $body:expr) => {
        match $values {
            $crate::io::Values::F32($points) => $body,
            $crate::io::Values::F64($points) => $body,
        }
    };
}
pub(super) use either;

impl From<Points<'static, f32>> for Values {
    fn from(points: Points<'static, f32>) -> Self {
        Self::F32(points)
    }
}

impl From<Points<'static, f64>> for Values {
    fn from(points: Points<'static, f64>) -> Self {
        Self::F64(points)
    }
}

impl Values {
    /// The same rows as f64.
    pub fn widen(self) -> Points<'static, f64> {
        match self {
            Self::F32(points) => {
                let mut wide = Buffer::zeroed(points.as_slice().len());
                let pairs = wide.par_chunks_mut(1 << 18).zip(points.as_slice().par_chunks(1 << 18));
                pairs.for_each(|(wide, narrow)| {
                    wide.iter_mut().zip(narrow).for_each(|(wide, &narrow)| *wide = narrow.into());
                });
                Points::of_buffer(wide, points.dim())
            }
            Self::F64(points) => points,
        }
    }

    /// The same numbers as f64, row after row.
    pub fn into_f64(self) -> Vec<f64> {
        self.widen().into_vec()
    }

    /// `values` holds whole rows.
    pub(super) fn of<F: Float>(values: Vec<F>, dim: usize) -> Self
    where
        Self: From<Points<'static, F>>,
    {
        Points::of_buffer(Buffer::Heap(values), dim).into()
    }

    pub(super) fn dim(&self) -> usize {
        either!(self, points => points.dim())
    }

    pub(super) fn rows(&self) -> usize {
        either!(self, points => points.len())
    }

    pub(super) fn column(&self, column: usize) -> impl ExactSizeIterator<Item = f64> {
        (0..self.rows()).map(move |row| either!(self, points => points.row(row)[column].to_f64()))
    }
}
