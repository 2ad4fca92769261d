//! Any result as lines of named columns, for the formats that are tables.

use std::ops::Range;

use super::output::{Output, Shape};

#[derive(Clone, Copy, Debug)]
pub enum Cell<'a> {
    Empty,
    Bool(bool),
    Int(i64),
    F32(f32),
    F64(f64),
    Text(&'a str),
}

/// A row of the result, and one of the items in it. A row of a relation may have none.
#[derive(Clone, Copy)]
pub struct Line {
    row: usize,
    item: Option<usize>,
}

pub struct Column<'a> {
    pub name: String,
    /// A cell of the type that all its filled cells have.
    #[cfg_attr(
        not(feature = "parquet"),
        expect(dead_code, reason = "only Parquet has typed columns")
    )]
    pub sample: Cell<'a>,
    pub cell: Box<dyn Fn(Line) -> Cell<'a> + Sync + 'a>,
}

pub struct Sheet<'a> {
    pub columns: Vec<Column<'a>>,
    rows: usize,
    /// Divides the items among the rows, unless each row is one item.
    offsets: Option<&'a [usize]>,
}

impl<'a> Column<'a> {
    fn new(name: &str, sample: Cell<'a>, cell: impl Fn(Line) -> Cell<'a> + Sync + 'a) -> Self {
        Self { name: name.to_owned(), sample, cell: Box::new(cell) }
    }

    fn of_items(
        name: &str,
        sample: Cell<'a>,
        cell: impl Fn(usize) -> Cell<'a> + Sync + 'a,
    ) -> Self {
        Self::new(name, sample, move |line| line.item.map_or(Cell::Empty, &cell))
    }

    /// Replaces row numbers with the `ids` of those rows.
    fn shown_as(self, ids: Option<&'a [String]>) -> Self {
        let Some(ids) = ids else { return self };
        Self::new(&self.name, Cell::Text(""), move |line| match (self.cell)(line) {
            Cell::Int(row) => ids.get(row as usize).map_or(Cell::Empty, |id| Cell::Text(id)),
            other => other,
        })
    }
}

impl<'a> Sheet<'a> {
    pub fn new(output: &'a Output, name: &str, rows: usize) -> Self {
        let (heading, offsets) = match output.shape {
            Shape::Relation { offsets, .. } => (Some("query"), Some(offsets)),
            Shape::Paths { offsets, .. } => (Some("pair"), Some(offsets)),
            _ => (output.row_ids.map(|ids| ids.0).or(output.rows.map(|_| "row")), None),
        };
        let first_row = if output.row_ids.is_some() { 0 } else { output.first_row };
        let number = move |line: Line| {
            Cell::Int((first_row + output.rows.map_or(line.row, |r| r[line.row])) as i64)
        };
        let first = heading.map(|heading| Column::new(heading, Cell::Int(0), number));
        let first = first.map(|column| column.shown_as(output.row_ids.map(|ids| ids.1)));
        let mut columns: Vec<_> = first.into_iter().chain(values(output, name)).collect();
        if columns.iter().skip(1).any(|other| other.name == columns[0].name) && heading.is_some() {
            columns[0].name += "_id";
        }
        Self { columns, rows, offsets }
    }

    /// Runs of rows that hold about this many `cells` each.
    pub fn chunks(&self, cells: usize) -> Vec<Range<usize>> {
        let lines = cells.div_ceil(self.columns.len().max(1));
        let (mut chunks, mut start) = (Vec::new(), 0);
        while start < self.rows {
            let fitting =
                |o: &[usize]| o[start..].partition_point(|&end| end <= o[start] + lines) - 1;
            let end = start + self.offsets.map_or(lines, fitting).clamp(1, lines);
            chunks.push(start..end.min(self.rows));
            start = end;
        }
        chunks
    }

    pub fn lines(&self, rows: Range<usize>) -> impl Iterator<Item = Line> {
        rows.flat_map(|row| {
            let items = self.offsets.map_or(row..row + 1, |offsets| offsets[row]..offsets[row + 1]);
            let none = items.is_empty().then_some(None);
            items.map(Some).chain(none).map(move |item| Line { row, item })
        })
    }
}

fn values<'a>(output: &'a Output, name: &str) -> Vec<Column<'a>> {
    let numbers = |name: &str, values: super::Numbers<'a>| {
        Column::of_items(name, values.sample(), move |item| values.cell(item))
    };
    match &output.shape {
        Shape::Column(values) => vec![numbers(name, *values).shown_as(output.value_ids)],
        Shape::Texts(texts) => {
            vec![Column::of_items(name, Cell::Text(""), |item| Cell::Text(&texts[item]))]
        }
        &Shape::Matrix(values, width) => {
            let axis = |axis| {
                let cell = move |row| values.cell(row * width + axis);
                Column::of_items(&format!("x{}", axis + 1), values.sample(), cell)
            };
            (0..width).map(axis).collect()
        }
        Shape::Records(columns) => {
            columns.iter().map(|&(name, values)| numbers(name, values)).collect()
        }
        &Shape::Relation { target, distance, .. } => {
            vec![
                numbers("target", target.into()).shown_as(output.value_ids),
                numbers("distance", distance),
            ]
        }
        Shape::Paths { offsets, nodes } => {
            let step = |Line { row, item }| {
                item.map_or(Cell::Empty, |at| Cell::Int((at - offsets[row]) as i64))
            };
            [Column::new("step", Cell::Int(0), step)]
                .into_iter()
                .chain(values(nodes, "node"))
                .collect()
        }
    }
}
