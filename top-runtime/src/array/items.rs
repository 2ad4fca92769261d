//! Rows that have no arithmetic. They are stored, and what is computed of them is their row numbers.

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::{Array, Name};
use crate::graph::{Nodes, Paths};
use crate::{Error, Float, Points, Result, Strings};

/// Rows that can be picked and joined.
pub trait List {
    /// The same, borrowing nothing.
    type Owned: List<Owned = Self::Owned>;

    /// The number of rows.
    fn count(&self) -> usize;

    /// These rows, which must exist.
    fn pick(&self, rows: &[u32]) -> Self::Owned;

    /// The rows of all `parts`, one after another.
    fn join(parts: &[&Self]) -> Result<Self::Owned>;
}

impl List for Strings {
    type Owned = Self;

    fn count(&self) -> usize {
        self.len()
    }

    fn pick(&self, rows: &[u32]) -> Self {
        rows.iter().map(|&row| &self[row as usize]).collect()
    }

    fn join(parts: &[&Self]) -> Result<Self> {
        Ok(parts.iter().flat_map(|part| part.iter()).collect())
    }
}

macro_rules! lists {
    ($($list:ty),*) => {$(
        impl List for $list {
            type Owned = Self;

            fn count(&self) -> usize {
                self.len()
            }

            fn pick(&self, rows: &[u32]) -> Self {
                rows.iter().map(|&row| self.get(row as usize)).collect()
            }

            fn join(parts: &[&Self]) -> Result<Self> {
                Ok(parts.iter().flat_map(|part| part.iter()).collect())
            }
        }
    )*};
}

lists!(Nodes, Paths);

impl<F: Float> List for Points<'_, F> {
    type Owned = Points<'static, F>;

    fn count(&self) -> usize {
        self.len()
    }

    fn pick(&self, rows: &[u32]) -> Self::Owned {
        let values: Vec<_> = rows.iter().flat_map(|&row| self.row(row as usize)).copied().collect();
        Points::new(values, self.dim()).expect("they are whole rows")
    }

    fn join(parts: &[&Self]) -> Result<Self::Owned> {
        super::concat(parts.iter().map(|&part| Array::points::<F>("points", part)))?.into_points()
    }
}

/// The row of `items` for each row number in `rows`.
pub fn take<L: List>(items: &L, rows: Array) -> Result<L::Owned> {
    let count = items.count();
    let missing = |row| Error::Invalid(format!("there is no row {row} among {count} items"));
    Ok(items.pick(&rows.all_positions_in(0..count, &missing)?))
}

/// The rows of all `parts`, one after another.
pub fn join<L: List>(parts: &[&L]) -> Result<L::Owned> {
    L::join(parts)
}

/// Each string in Unicode's lower case.
pub fn lowercase(strings: &Strings) -> Strings {
    strings.iter().map(str::to_lowercase).collect()
}

/// Each string without white space at its ends.
pub fn trim(strings: &Strings) -> Strings {
    strings.iter().map(str::trim).collect()
}

/// For each of `strings`, the first row of `dictionary` that equals it, or -1.
pub fn codes(name: impl Into<Name>, strings: &Strings, dictionary: &Strings) -> Array<'static> {
    let mut rows = FxHashMap::default();
    dictionary.iter().zip(0i64..).for_each(|(word, row)| _ = rows.entry(word).or_insert(row));
    let code = |row: usize| rows.get(&strings[row]).copied().unwrap_or(-1);
    Array::column(name, (0..strings.len()).into_par_iter().map(code).collect::<Vec<_>>())
}
