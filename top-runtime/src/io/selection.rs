//! What a reader is asked for.

use std::ops::Range;

use super::error::{Fault, listed, quoted};

/// What a file is read for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Content {
    /// Rows of coordinates.
    #[default]
    Points,
    /// Latitudes and longitudes, which are found by name and put in that order.
    Places,
    /// A value for each row, where `true` and `yes` are 1, and `false` and `no` are 0.
    Column,
    /// A text for each row: a line of a word list, or a cell of a table. It becomes the last of
    /// [`Table::texts`](super::Table::texts), and there are no coordinates.
    Text,
    /// The vectors of a periodic cell, which an extended XYZ file holds beside its atoms.
    Cell,
}

/// Which columns to read. Each is given by its name in the header, or by its position from 1.
#[derive(Clone, Debug, Default)]
pub struct Selection {
    /// What the file is read for.
    pub content: Content,
    /// The coordinates, in this order. If empty: every numeric column that is no id or label, and
    /// is not asked for below.
    pub columns: Vec<String>,
    /// A column that names the rows.
    pub id: Option<String>,
    /// Further columns to read as numbers, as under [`Content::Column`].
    pub numbers: Vec<String>,
    /// Further columns to read as text.
    pub texts: Vec<String>,
    /// Whether a row with a bad cell is left out, instead of being an error.
    pub skip_bad_rows: bool,
    /// The share of the rows to read. Row numbers in the table then count from the first of them.
    pub share: Share,
}

/// One of several runs of rows that follow one another and cover a file. Some may be empty.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Share {
    index: usize,
    count: usize,
}

impl Share {
    /// All rows.
    pub const WHOLE: Self = Self { index: 0, count: 1 };

    /// The share at `index` of `count`. Panics unless `index < count`.
    pub fn new(index: usize, count: usize) -> Self {
        assert!(index < count, "there is no share {index} of {count}");
        Self { index, count }
    }

    /// Its part of `total` rows or bytes.
    pub(super) fn of(self, total: usize) -> Range<usize> {
        let start = |index: usize| (total as u128 * index as u128 / self.count as u128) as usize;
        start(self.index)..start(self.index + 1)
    }

    pub(super) fn is_last(self) -> bool {
        self.index + 1 == self.count
    }
}

impl Default for Share {
    fn default() -> Self {
        Self::WHOLE
    }
}

impl Selection {
    /// The indices of `columns` and of `id` in a file of `width` columns.
    pub(super) fn resolve(
        &self,
        names: &[String],
        width: usize,
    ) -> Result<(Vec<usize>, Option<usize>), Fault> {
        let find = |wanted: &String| find(wanted, names, width);
        let columns = self.columns.iter().map(find).collect::<Result<_, _>>()?;
        Ok((columns, self.id.as_ref().map(find).transpose()?))
    }

    /// The same columns of every row.
    pub(super) fn whole(&self) -> Self {
        Self { share: Share::WHOLE, ..self.clone() }
    }

    /// Every column that it asks for.
    pub(super) fn wanted(&self) -> impl Iterator<Item = &str> {
        let lists = self.columns.iter().chain(&self.id).chain(&self.numbers).chain(&self.texts);
        lists.map(|name| name.trim())
    }

    /// Those of them that only a header can give.
    pub(super) fn names(&self) -> impl Iterator<Item = &str> {
        self.wanted().filter(|name| name.parse::<usize>().is_err())
    }
}

pub(super) fn find(wanted: &str, names: &[String], width: usize) -> Result<usize, Fault> {
    let wanted = wanted.trim();
    let named = |same: fn(&str, &str) -> bool| -> Vec<usize> {
        (0..names.len()).filter(|&index| same(&names[index], wanted)).collect()
    };
    let mut found = named(|a, b| a == b);
    if found.is_empty() {
        found = named(|a, b| a.to_lowercase() == b.to_lowercase());
    }
    let position = wanted.parse().ok().filter(|position| (1..=width).contains(position));
    let wanted = quoted(wanted);
    let cause = match (&found[..], position) {
        (&[index], _) => return Ok(index),
        ([], Some(position)) => return Ok(position - 1),
        ([], None) if names.is_empty() => {
            format!("no column {wanted}; without a header, give positions from 1 to {width}")
        }
        ([], None) => {
            let names = listed(names.iter().map(|name| quoted(name)));
            format!("no column {wanted}; the columns are {names}")
        }
        _ => format!("several columns are named {wanted}; give a position from 1 to {width}"),
    };
    Err(Fault::new(cause))
}
