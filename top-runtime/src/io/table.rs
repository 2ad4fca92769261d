//! What a reader returns.

use std::collections::HashMap;

use super::{
    Share,
    error::{listed, quoted},
    values::{Values, either},
};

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
    #[doc(hidden)]
    pub fn skip(&mut self, skipped: Vec<usize>) {
        self.rows -= skipped.len();
        self.skipped = skipped;
        self.keep(&self.row_numbers());
    }

    /// Keeps these `rows` of the coordinates and the further columns.
    fn keep(&mut self, rows: &[usize]) {
        fn kept<T: Clone>(values: &[T], dim: usize, rows: &[usize]) -> Vec<T> {
            rows.iter().flat_map(|row| &values[row * dim..][..dim]).cloned().collect()
        }
        let dim = self.columns;
        if self.values.rows() > 0 {
            self.values =
                either!(&self.values, p => Values::of(kept(p.as_slice(), dim, rows), dim));
        }
        self.numbers.iter_mut().for_each(|column| *column = kept(column, 1, rows));
        self.texts.iter_mut().for_each(|column| *column = kept(column, 1, rows));
    }

    /// The `share` of a table that was read whole.
    pub(super) fn cut(mut self, share: Share) -> Self {
        if share == Share::WHOLE {
            return self;
        }
        let in_file = share.of(self.rows + self.skipped.len());
        let read = |row: usize| row - self.skipped.partition_point(|&skipped| skipped < row);
        let rows = Vec::from_iter(read(in_file.start)..read(in_file.end));
        self.keep(&rows);
        let ids = self.ids.map(|ids| ids[in_file.clone()].to_vec());
        let skipped = self.skipped.iter().filter(|row| in_file.contains(row));
        let skipped = skipped.map(|row| row - in_file.start).collect();
        Self { rows: rows.len(), ids, skipped, picture: None, ..self }
    }

    /// Puts the columns in the order of `names`, if the table has just those names in another
    /// order, so that `lon,lat` is never measured against `lat,lon`. Adds a note if it does.
    #[doc(hidden)]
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
