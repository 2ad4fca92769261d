//! The binary body of a PLY or PCD file.

use crate::io::{
    Values,
    binary::{columns::Columns, element::Element},
    error::Fault,
};

/// Columns whose values lie at even steps in some bytes.
pub struct Records<'a> {
    pub bytes: &'a [u8],
    pub rows: usize,
    /// The type of each column, the offset of its first value, and the step to the next.
    pub columns: Vec<(Element, usize, usize)>,
}

impl<'a> Records<'a> {
    /// The first `rows` records of `bytes`, each of which is these `elements` in turn.
    pub fn new(bytes: &'a [u8], rows: usize, elements: Vec<Element>) -> Result<Self, Fault> {
        let stride = elements.iter().map(|element| element.size).sum();
        if rows.saturating_mul(stride) > bytes.len() {
            return Err(Fault::new(format!(
                "the header claims {rows} points, more than the file holds"
            )));
        }
        let columns = elements.into_iter().scan(0, |end, element| {
            *end += element.size;
            Some((element, *end - element.size, stride))
        });
        Ok(Self { bytes, rows, columns: columns.collect() })
    }
}

impl Columns for Records<'_> {
    fn numbers(&self, column: usize) -> Result<Values, Fault> {
        let (element, start, stride) = self.columns[column];
        Ok(element.column(self.bytes.get(start..).unwrap_or_default(), stride, self.rows))
    }
}
