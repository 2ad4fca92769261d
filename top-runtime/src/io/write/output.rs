//! One result, ready to be written.

use std::{
    borrow::Cow,
    io::{self, Write},
};

use super::{numbers::Numbers, sheet::Sheet};
use crate::io::Picture;

/// One result, ready to be written.
#[derive(Clone, Debug)]
pub struct Output<'a> {
    pub(super) shape: Shape<'a>,
    pub(super) first_row: usize,
    pub(super) rows: Option<&'a [usize]>,
    pub(super) row_ids: Option<(&'a str, &'a [String])>,
    pub(super) value_ids: Option<&'a [String]>,
    #[cfg_attr(not(feature = "images"), allow(dead_code, reason = "only PNG has pixels"))]
    pub(super) picture: Option<&'a Picture>,
}

#[derive(Clone, Debug)]
pub(super) enum Shape<'a> {
    Column(Numbers<'a>),
    Texts(Vec<Cow<'a, str>>),
    Matrix(Numbers<'a>, usize),
    Records(Vec<(&'a str, Numbers<'a>)>),
    Relation { offsets: &'a [usize], target: &'a [u32], distance: Numbers<'a> },
    Paths { offsets: &'a [usize], nodes: Box<Output<'a>> },
}

impl<'a> Output<'a> {
    fn of(shape: Shape<'a>) -> Self {
        Self { shape, first_row: 0, rows: None, row_ids: None, value_ids: None, picture: None }
    }

    /// A value for each row.
    pub fn column(values: impl Into<Numbers<'a>>) -> Self {
        Self::of(Shape::Column(values.into()))
    }

    /// A text for each row.
    pub fn texts(texts: impl IntoIterator<Item: Into<Cow<'a, str>>>) -> Self {
        Self::of(Shape::Texts(texts.into_iter().map(Into::into).collect()))
    }

    /// Rows of `width` values. Panics unless the values fill whole rows.
    pub fn matrix(values: impl Into<Numbers<'a>>, width: usize) -> Self {
        let values = values.into();
        assert!(values.len().is_multiple_of(width), "the last row is incomplete");
        Self::of(Shape::Matrix(values, width))
    }

    /// Named columns. Panics unless they are equally long.
    pub fn records(columns: impl IntoIterator<Item = (&'a str, Numbers<'a>)>) -> Self {
        let columns: Vec<_> = columns.into_iter().collect();
        assert!(columns.windows(2).all(|c| c[0].1.len() == c[1].1.len()), "unequal columns");
        Self::of(Shape::Records(columns))
    }

    /// Pairs, of which query `q` has those in `offsets[q]..offsets[q + 1]`.
    /// Panics unless the offsets rise from 0 to the number of pairs.
    pub fn relation(
        offsets: &'a [usize],
        target: &'a [u32],
        distance: impl Into<Numbers<'a>>,
    ) -> Self {
        let distance = distance.into();
        assert!(divides(offsets, target.len()), "the offsets do not divide the pairs");
        assert_eq!(target.len(), distance.len(), "unequal columns");
        Self::of(Shape::Relation { offsets, target, distance })
    }

    /// Paths, of which path `p` is `offsets[p]..offsets[p + 1]` of `nodes`, a column of numbers or
    /// texts. Panics unless the offsets rise from 0 to the number of nodes.
    pub fn paths(offsets: &'a [usize], nodes: Self) -> Self {
        let is_column = matches!(nodes.shape, Shape::Column(_) | Shape::Texts(_));
        assert!(is_column && divides(offsets, nodes.len()), "the offsets do not divide the nodes");
        Self::of(Shape::Paths { offsets, nodes: Box::new(nodes) })
    }

    /// The number of rows. A relation has one for each query.
    fn len(&self) -> usize {
        match &self.shape {
            Shape::Column(values) => values.len(),
            Shape::Texts(texts) => texts.len(),
            Shape::Matrix(values, width) => values.len() / width.max(&1),
            Shape::Records(columns) => columns.first().map_or(0, |column| column.1.len()),
            Shape::Relation { offsets, .. } | Shape::Paths { offsets, .. } => offsets.len() - 1,
        }
    }

    /// Says which row of an input each row stands for, where some were skipped. Panics unless
    /// there is a number for each row.
    #[doc(hidden)]
    pub fn with_rows(self, rows: &'a [usize]) -> Self {
        assert_eq!(rows.len(), self.len(), "each row needs a number");
        Self { rows: Some(rows), ..self }
    }

    /// Numbers a relation's queries, or the rows of [`with_rows`](Self::with_rows), from
    /// `first_row` in a table. Ids and NPY files stay as they are.
    #[doc(hidden)]
    pub fn starting_at(self, first_row: usize) -> Self {
        Self { first_row, ..self }
    }

    /// Names the rows, or a relation's queries, in a first column called `heading`. `ids` has an
    /// entry for each row number. NPY files keep the numbers.
    #[doc(hidden)]
    pub fn with_row_ids(self, heading: &'a str, ids: &'a [String]) -> Self {
        Self { row_ids: Some((heading, ids)), ..self }
    }

    /// Shows a column of row numbers, or a relation's targets, as the `ids` of those rows. NPY
    /// files keep the numbers.
    #[doc(hidden)]
    pub fn with_value_ids(self, ids: &'a [String]) -> Self {
        Self { value_ids: Some(ids), ..self }
    }

    /// Says that the rows are the pixels of `picture`, so that colors can be written as PNG.
    #[doc(hidden)]
    pub fn with_picture(self, picture: &'a Picture) -> Self {
        Self { picture: Some(picture), ..self }
    }

    pub(super) fn sheet<'s>(&'s self, name: &str) -> Sheet<'s> {
        Sheet::new(self, name, self.len())
    }

    /// Writes a header and the rows. `name` heads a single column.
    pub fn write_csv(&self, name: &str, out: &mut dyn Write) -> io::Result<()> {
        super::csv::write(&self.sheet(name), out)
    }
}

fn divides(offsets: &[usize], len: usize) -> bool {
    offsets.first() == Some(&0) && offsets.last() == Some(&len) && offsets.is_sorted()
}
