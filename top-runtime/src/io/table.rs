//! What a reader returns.

use std::collections::HashMap;

use rayon::prelude::*;

use super::Share;
use super::error::{listed, quoted};
use crate::buffer::Buffer;
use crate::{Float, Points};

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

/// The columns of a file that a [`Selection`](super::Selection) asked for. Numbers are finite.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Table {
    /// The number of rows, which may be 0. Skipped rows do not count.
    pub rows: usize,
    /// The number of coordinates in a row, at least 1.
    pub columns: usize,
    /// The coordinates.
    pub values: Values,
    /// The name of each coordinate, if the file has a header.
    pub names: Option<Vec<String>>,
    /// The cells of the id column, those of skipped rows included.
    pub ids: Option<Vec<String>>,
    /// The further columns of numbers.
    pub numbers: Vec<Vec<f64>>,
    /// The further columns of text.
    pub texts: Vec<Vec<String>>,
    /// The numbers of the rows that were skipped, counted from 0, in order.
    pub skipped: Vec<usize>,
    /// The picture, if the rows are the colors of one.
    pub picture: Option<Picture>,
    /// What was left out and why. Show these to the user.
    pub notes: Vec<String>,
}

/// All of a picture but its colors.
#[derive(Clone, Debug, PartialEq)]
pub struct Picture {
    /// The pixels in a row.
    pub width: u32,
    /// The rows of pixels.
    pub height: u32,
    /// The opacity of each pixel, if the picture has any.
    pub alpha: Option<Vec<u8>>,
}

impl Table {
    pub(super) fn of(values: Values) -> Self {
        Self {
            rows: values.rows(),
            columns: values.dim(),
            values,
            names: None,
            ids: None,
            numbers: Vec::new(),
            texts: Vec::new(),
            skipped: Vec::new(),
            picture: None,
            notes: Vec::new(),
        }
    }

    /// For each row, its number in the file.
    pub fn row_numbers(&self) -> Vec<usize> {
        let mut skipped = self.skipped.iter().peekable();
        (0..self.rows + self.skipped.len())
            .filter(|row| skipped.next_if_eq(&row).is_none())
            .collect()
    }

    /// Leaves out the rows in `skipped`, which are in order. None has been left out before.
    pub fn skip(&mut self, skipped: Vec<usize>) {
        fn keep<T: Clone>(rows: &[T], dim: usize, kept: &[usize]) -> Vec<T> {
            kept.iter().flat_map(|row| &rows[row * dim..][..dim]).cloned().collect()
        }
        self.rows -= skipped.len();
        self.skipped = skipped;
        let (kept, dim) = (self.row_numbers(), self.columns);
        if self.values.rows() > 0 {
            self.values =
                either!(&self.values, p => Values::of(keep(p.as_slice(), dim, &kept), dim));
        }
        self.numbers.iter_mut().for_each(|column| *column = keep(column, 1, &kept));
        self.texts.iter_mut().for_each(|column| *column = keep(column, 1, &kept));
    }

    /// The `share` of a table that was read whole.
    pub(super) fn cut(mut self, share: Share) -> Self {
        if share == Share::WHOLE {
            return self;
        }
        let in_file = share.of(self.rows + self.skipped.len());
        let read = |row: usize| row - self.skipped.partition_point(|&skipped| skipped < row);
        let (rows, dim) = (read(in_file.start)..read(in_file.end), self.columns);
        if self.values.rows() > 0 {
            let values = rows.start * dim..rows.end * dim;
            self.values =
                either!(&self.values, p => Values::of(p.as_slice()[values].to_vec(), dim));
        }
        self.numbers.iter_mut().for_each(|column| *column = column[rows.clone()].to_vec());
        self.texts.iter_mut().for_each(|column| *column = column[rows.clone()].to_vec());
        let ids = self.ids.map(|ids| ids[in_file.clone()].to_vec());
        let skipped = self.skipped.iter().filter(|row| in_file.contains(row));
        let skipped = skipped.map(|row| row - in_file.start).collect();
        Self { rows: rows.len(), ids, skipped, picture: None, ..self }
    }

    /// Puts the columns in the order of `names`, if the table has just those names in another
    /// order, so that `lon,lat` is never measured against `lat,lon`. Adds a note if it does.
    pub fn align_with(&mut self, names: &[String]) {
        let Some(own) = self.names.as_mut().filter(|own| own.len() == names.len()) else { return };
        let mut unused: HashMap<_, _> = own.iter().map(|n| n.to_lowercase()).zip(0..).collect();
        let order: Option<Vec<usize>> =
            names.iter().map(|name| unused.remove(&name.to_lowercase())).collect();
        let Some(order) = order.filter(|order| !order.is_sorted()) else { return };
        permute(own, &order);
        either!(&mut self.values, points => permute(points.as_mut_slice(), &order));
        let names = listed(own.iter().map(|name| quoted(name)));
        self.notes.push(format!("put the columns in the order {names}, as in the other file"));
    }
}

/// The note on `count` skipped rows, the first of which had this `fault`.
pub(super) fn skipped_note(count: usize, fault: impl std::fmt::Display) -> String {
    match count {
        1 => format!("skipped a bad row ({fault})"),
        _ => format!("skipped {count} bad rows (the first: {fault})"),
    }
}

fn permute<T: Clone>(rows: &mut [T], order: &[usize]) {
    let mut permuted = Vec::with_capacity(order.len());
    for row in rows.chunks_exact_mut(order.len()) {
        permuted.clear();
        permuted.extend(order.iter().map(|&column| row[column].clone()));
        row.swap_with_slice(&mut permuted);
    }
}
