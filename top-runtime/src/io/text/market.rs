//! The header of a Matrix Market file, and a dense one as rows of points.

use super::{
    lines::number,
    statements::{Line, check_count, lines},
};
use crate::io::{
    MAX_COLUMNS, Selection, Table, Values, binary::columns, error::Fault, input::decode,
    schema::Schema,
};

const BANNER: &str = "%%MatrixMarket";

pub fn is_market(head: &[u8]) -> bool {
    let (text, ..) = encoding_rs::UTF_8.decode(head);
    text.trim_start().get(..BANNER.len()).is_some_and(|start| start.eq_ignore_ascii_case(BANNER))
}

pub struct Header {
    /// Whether the entries go down each column in turn, instead of naming their places.
    pub is_dense: bool,
    /// Whether they have no values.
    pub is_pattern: bool,
    /// Whether only those from the diagonal down are given.
    pub is_symmetric: bool,
    pub rows: u64,
    pub columns: u64,
    pub entries: u64,
}

impl Header {
    /// The header of `text`, and the lines of its entries.
    pub fn parse(text: &str) -> Result<(Self, impl Iterator<Item = Line<'_>>), Fault> {
        let mut lines = lines(text);
        let banner = lines.next().ok_or_else(|| Fault::new("the file is empty"))?;
        let [is_dense, is_pattern, is_symmetric] = banner.read(|line| {
            line.word("the banner")?;
            line.choice("the object", &["matrix"])?;
            Ok([
                line.choice("the format", &["coordinate", "array"])? == 1,
                line.choice("the field", &["pattern", "real", "double", "integer"])? == 0,
                line.choice("the symmetry", &["general", "symmetric"])? == 1,
            ])
        })?;
        let mut lines = lines.filter(|line| !line.whole.starts_with('%'));
        let sizes =
            lines.next().ok_or_else(|| Fault::new("the file ends before the matrix's size"))?;
        let header = sizes.read(|line| {
            let rows = line.count("the number of rows")?;
            let columns = line.count("the number of columns")?;
            let entries = match (is_dense, is_symmetric) {
                (false, _) => line.count("the number of entries")?,
                (true, false) => rows.saturating_mul(columns),
                (true, true) => rows.saturating_mul(columns).saturating_add(rows) / 2,
            };
            Ok(Self { is_dense, is_pattern, is_symmetric, rows, columns, entries })
        })?;
        Ok((header, lines))
    }
}

pub fn read(bytes: Vec<u8>, selection: &Selection) -> Result<Table, Fault> {
    let text = decode(&bytes)?;
    let (header, lines) = Header::parse(&text)?;
    if !header.is_dense || header.is_pattern || header.is_symmetric {
        let cause = "only a general array of real numbers is points; a sparse matrix is a graph";
        return Err(Fault::new(cause).on_line(1));
    }
    let values = lines.map(|line| line.read(|line| number(line.word("the value")?)));
    let values = values.collect::<Result<Vec<_>, _>>()?;
    check_count(values.len() as u64, header.entries, "entries")?;
    // Without rows, nothing else ties the width to the file's size.
    let (rows, most) = (header.rows as usize, MAX_COLUMNS.min(text.len()));
    if !(1..=most as u64).contains(&header.columns) {
        return Err(Fault::new(format!(
            "this file cannot hold points of {} values",
            header.columns
        )));
    }
    let column = |column: usize| Ok(Values::of(values[column * rows..][..rows].to_vec(), 1));
    columns::read(&Schema::unnamed(header.columns as usize), &column, selection)
}
