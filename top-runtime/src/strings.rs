//! Sets of texts.

use std::ops::Index;

use crate::{Set, Stamp};

/// Rows of text, kept in one allocation. Every change renews the set's [`Stamp`].
#[derive(Clone, Debug)]
pub struct Strings {
    text: String,
    /// Where each row starts, and then where the last ends.
    offsets: Vec<usize>,
    stamp: Stamp,
    moved: f64,
}

impl Strings {
    /// The number of rows.
    pub fn len(&self) -> usize {
        self.offsets.len() - 1
    }

    /// Whether there are no rows.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// One row, if there is such a row.
    pub fn get(&self, row: usize) -> Option<&str> {
        (row < self.len()).then(|| &self[row])
    }

    /// Each row in turn.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = &str> + Clone {
        (0..self.len()).map(|row| &self[row])
    }

    /// Replaces the rows, and returns the most edits that any of them took: infinite if their
    /// number changes. An update that changes nothing keeps the stamp.
    pub fn update(&mut self, new: Self) -> f64 {
        let edits = (0..self.len()).map(|row| crate::metric::edits_between(&self[row], &new[row]));
        let moved = if self.len() == new.len() { edits.fold(0.0, f64::max) } else { f64::INFINITY };
        if moved > 0.0 {
            *self = new;
        }
        self.moved = moved;
        moved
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
}

impl<T: AsRef<str>> FromIterator<T> for Strings {
    fn from_iter<I: IntoIterator<Item = T>>(rows: I) -> Self {
        let (mut text, mut offsets) = (String::new(), vec![0]);
        for row in rows {
            text.push_str(row.as_ref());
            offsets.push(text.len());
        }
        Self { text, offsets, stamp: Stamp::fresh(), moved: f64::INFINITY }
    }
}

impl Index<usize> for Strings {
    type Output = str;

    #[inline]
    fn index(&self, row: usize) -> &str {
        &self.text[self.offsets[row]..self.offsets[row + 1]]
    }
}

impl PartialEq for Strings {
    fn eq(&self, other: &Self) -> bool {
        self.offsets == other.offsets && self.text == other.text
    }
}

impl<'a> Set<'a> for Strings {
    type Rows = Self;
    type Float = f64;

    fn set(&'a self) -> &'a Self {
        self
    }
}
