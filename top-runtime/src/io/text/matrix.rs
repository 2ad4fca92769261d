//! A dense Matrix Market file, as rows of points.

use super::lines::Lines;
use crate::io::binary::columns::{self, Columns};
use crate::io::error::Fault;
use crate::io::input::decode;
use crate::io::schema::Schema;
use crate::io::{MAX_COLUMNS, Selection, Table, Values};

pub const MAGIC: &[u8] = b"%%MatrixMarket";

pub fn read(bytes: Vec<u8>, selection: &Selection) -> Result<Table, Fault> {
    let text = decode(&bytes)?;
    let mut lines = text.lines();
    let banner = lines.next().unwrap_or_default().to_lowercase();
    let kind: Vec<_> = banner.split_whitespace().skip(1).collect();
    if !matches!(kind[..], ["matrix", "array", "real" | "double" | "integer", "general"]) {
        let cause = "only a general array of real numbers is points; a sparse matrix is a graph";
        return Err(Fault::new(cause).on_line(1));
    }
    let is_size = |(line, _): &(&str, u64)| !line.starts_with('%') && !line.trim().is_empty();
    let (size, line) = lines.by_ref().zip(2..).find(is_size).unwrap_or(("", 2));
    let size: Vec<_> = size.split_whitespace().map(str::parse::<usize>).collect();
    let [Ok(rows), Ok(width @ 1..=MAX_COLUMNS)] = size[..] else {
        return Err(Fault::new("expected the numbers of rows and columns").on_line(line));
    };
    let values = Lines::take(&mut lines, rows.saturating_mul(width), line)?.numbers(0)?.into_f64();
    if lines.any(|line| !line.trim().is_empty()) {
        return Err(Fault::new(format!("there are more than {rows} × {width} values")));
    }
    let column = |column: usize| Ok(Values::of(values[column * rows..][..rows].to_vec(), 1));
    let coordinates = Some((0..width).collect());
    let schema = Schema { names: Vec::new(), numeric: vec![true; width], coordinates };
    columns::read(&schema, &column, selection)
}
