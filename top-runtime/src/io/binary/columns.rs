//! Makes a table of a file whose columns can be read one at a time.

use rayon::prelude::*;

use super::element::flaw;
use crate::{
    Float, Points,
    buffer::Buffer,
    io::{
        Selection, Table, Values, error::Fault, schema::Schema, table::skipped_note, values::either,
    },
};

/// Columns of equal length.
pub trait Columns: Sync {
    /// A column, which has several numbers in a row if it holds lists. What is missing is NaN.
    fn numbers(&self, column: usize) -> Result<Values, Fault>;

    fn texts(&self, column: usize) -> Result<Vec<String>, Fault> {
        as_texts(self.numbers(column)?)
    }

    /// The line that a row is on, in a text.
    fn line(&self, _row: usize) -> Option<u64> {
        None
    }
}

impl<T: Fn(usize) -> Result<Values, Fault> + Sync> Columns for T {
    fn numbers(&self, column: usize) -> Result<Values, Fault> {
        self(column)
    }
}

pub fn as_texts(values: Values) -> Result<Vec<String>, Fault> {
    let values = single(values)?;
    if let Some((row, value)) = values.column(0).enumerate().find(|(_, x)| !x.is_finite()) {
        return Err(Fault::new(format!("the id in row {row} is {}", flaw(value))));
    }
    Ok(either!(values, points => points.as_slice().iter().map(ToString::to_string).collect()))
}

fn single(values: Values) -> Result<Values, Fault> {
    match values.dim() {
        1 => Ok(values),
        dim => Err(Fault::new(format!("a column of single values has {dim} in each row"))),
    }
}

pub fn read(schema: &Schema, source: &dyn Columns, selection: &Selection) -> Result<Table, Fault> {
    let mut notes = Vec::new();
    let picks = schema.pick(selection, &mut notes)?;
    let parts: Vec<_> = picks.coordinates.par_iter().map(|&c| source.numbers(c)).collect();
    let parts = parts.into_iter().collect::<Result<Vec<_>, _>>()?;
    let numbers = picks.numbers.iter().map(|&c| Ok(single(source.numbers(c)?)?.into_f64()));
    let numbers = numbers.collect::<Result<Vec<_>, Fault>>()?;
    let texts = picks.texts.iter().map(|&c| source.texts(c)).collect::<Result<Vec<_>, _>>()?;
    let ids = picks.id.map(|column| source.texts(column)).transpose()?;

    let lengths = parts.iter().map(Values::rows).chain(numbers.iter().map(Vec::len));
    let lengths: Vec<_> = lengths.chain(texts.iter().chain(&ids).map(Vec::len)).collect();
    if lengths.iter().any(|&rows| rows != lengths[0]) {
        return Err(Fault::new("the file is damaged: its columns differ in length"));
    }
    let spans = picks.coordinates.iter().zip(&parts);
    let mut origins: Vec<_> = spans.flat_map(|(&column, part)| vec![column; part.dim()]).collect();
    let names = schema.names_of(&origins).filter(|_| origins.len() == parts.len());
    origins.extend(&picks.numbers);

    let values = side_by_side(parts);
    schema.check_not_counting(&picks, values.column(0), &mut notes)?;
    let mut table =
        Table { rows: lengths[0], names, ids, numbers, texts, notes, ..Table::of(values) };
    let place = |row, at: usize| {
        let row = source.line(row).map_or(format!("row {row}"), |line| format!("line {line}"));
        format!("column {} of {row}", schema.title(origins[at]))
    };
    require_finite(&mut table, selection.skip_bad_rows, &place)?;
    Ok(table)
}

fn side_by_side(mut parts: Vec<Values>) -> Values {
    fn joined<F: Float>(parts: &[Values]) -> Points<'static, F> {
        const ROWS: usize = 1 << 10;
        let dim: usize = parts.iter().map(Values::dim).sum();
        let mut values = Buffer::zeroed_for_threads(parts[0].rows() * dim);
        values.par_chunks_mut(ROWS * dim).enumerate().for_each(|(chunk, values)| {
            let mut start = 0;
            for part in parts {
                either!(part, points => {
                    let rows = values.chunks_exact_mut(dim).zip(points.rows().skip(chunk * ROWS));
                    for (row, from) in rows {
                        let pairs = row[start..].iter_mut().zip(from);
                        pairs.for_each(|(value, from)| *value = F::from_f64(from.to_f64()));
                    }
                });
                start += part.dim();
            }
        });
        Points::of_buffer(values, dim)
    }
    match parts.len() {
        0 => Values::of(Vec::<f32>::new(), 1),
        1 => parts.remove(0),
        _ if parts.iter().all(|part| matches!(part, Values::F32(_))) => {
            joined::<f32>(&parts).into()
        }
        _ => joined::<f64>(&parts).into(),
    }
}

/// Skips the rows with a number that is not finite, or else names the first. `place` describes a
/// row and a column, where the further columns follow the coordinates.
pub fn require_finite(
    table: &mut Table,
    skips: bool,
    place: &dyn Fn(usize, usize) -> String,
) -> Result<(), Fault> {
    let first_flaw = |row: usize| {
        let further = table.numbers.iter().map(|column| column[row]);
        either!(&table.values, points => {
            let coordinates = if points.is_empty() { &[] } else { points.row(row) };
            let cells = coordinates.iter().map(|value| value.to_f64()).chain(further);
            cells.enumerate().find(|(_, value)| !value.is_finite())
        })
    };
    let bad: Vec<_> =
        (0..table.rows).into_par_iter().filter(|&r| first_flaw(r).is_some()).collect();
    let Some((column, value)) = bad.first().and_then(|&row| first_flaw(row)) else { return Ok(()) };
    let fault = Fault::new(format!("{} is {}", place(bad[0], column), flaw(value)));
    if !skips {
        return Err(fault.skippable());
    }
    table.notes.push(skipped_note(bad.len(), fault));
    table.skip(bad);
    Ok(())
}
