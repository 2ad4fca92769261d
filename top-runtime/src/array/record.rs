//! The tables that `record` appends to.

use super::Array;

/// Named columns of numbers. A bool is 0 or 1.
#[derive(Clone, Debug, PartialEq)]
pub struct Table {
    columns: Vec<(String, Vec<f64>)>,
}

impl Table {
    /// A table with these columns and no rows.
    #[doc(hidden)]
    pub fn new(names: &[impl AsRef<str>]) -> Self {
        Self { columns: names.iter().map(|name| (name.as_ref().to_owned(), Vec::new())).collect() }
    }

    /// Appends a row. Panics unless it has a value for each column.
    #[doc(hidden)]
    pub fn push(&mut self, row: &[f64]) {
        assert_eq!(row.len(), self.columns.len(), "a row needs a value for each column");
        self.columns.iter_mut().zip(row).for_each(|((_, column), &value)| column.push(value));
    }

    /// The number of rows.
    pub fn len(&self) -> usize {
        self.columns.first().map_or(0, |(_, column)| column.len())
    }

    /// Whether there are no rows.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Each column's name and values.
    pub fn columns(&self) -> impl Iterator<Item = (&str, &[f64])> {
        self.columns.iter().map(|(name, values)| (name.as_str(), values.as_slice()))
    }

    /// A copy of the column at `position`. Panics if there is none.
    #[doc(hidden)]
    pub fn array<'a>(&self, position: usize) -> Array<'a> {
        let (name, values) = &self.columns[position];
        Array::column(name.clone(), values.clone())
    }
}
