//! The fvecs, ivecs and bvecs files of search benchmarks: each vector follows its length.

use super::{
    array::Array,
    element::{Class, Element},
    word,
};
use crate::io::{MAX_COLUMNS, Selection, Table, error::Fault, input::Input};

/// The element type that a file's extension names.
pub fn element(extension: &str) -> Option<Element> {
    match extension {
        "fvecs" => Element::new(Class::Float, 4, false),
        "ivecs" => Element::new(Class::Signed, 4, false),
        "bvecs" => Element::new(Class::Unsigned, 1, false),
        _ => None,
    }
}

/// The array that starts with `head`, with its number of rows left at 0.
pub fn array(head: &[u8], element: Element) -> Result<Array, Fault> {
    let dim = word(head, 0).ok_or_else(|| Fault::new("the file is empty"))?;
    let lead = size_of::<u32>() / element.size;
    if !(1..=MAX_COLUMNS).contains(&dim) {
        let cause =
            format!("the first vector claims {dim} values; the range is 1 to {MAX_COLUMNS}");
        return Err(Fault::new(cause));
    }
    Ok(Array { element, rows: 0, width: lead + dim, lead, fortran_axes: None, first_row: 0 })
}

pub fn read(input: Input, element: Element, selection: &Selection) -> Result<Table, Fault> {
    let mut array = array(input.head(), element)?;
    let source = input.stored()?;
    array.rows = whole_rows(&array, source.size() as usize)?;
    array.read(&source, 0, selection)
}

pub fn whole_rows(array: &Array, bytes: usize) -> Result<usize, Fault> {
    match bytes.is_multiple_of(array.row_bytes()) {
        true => Ok(bytes / array.row_bytes()),
        false => Err(Fault::new("the file ends in the middle of a row")),
    }
}
