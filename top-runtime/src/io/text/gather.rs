//! Joins parsed blocks, in their order, into tables.

use std::mem::take;

use super::{
    number::Decimal,
    parser::{Parser, Part},
    rows::line_breaks,
};
use crate::{
    Points,
    buffer::Buffer,
    io::{Table, error::Fault, table::skipped_note},
};

pub(super) struct Gather<'a> {
    parser: &'a Parser,
    /// The decimal mark, once a block has shown it.
    pub mark: Option<Decimal>,
    /// The size of the file, by which the room for its values is guessed.
    size: u64,
    batch: usize,
    is_first_batch: bool,
    /// The coordinates of `rest.rows` rows, then room for more.
    values: Buffer<f64>,
    /// All else, with lines and faults counted from the start of the file.
    rest: Part,
    skipped: usize,
    notes: Vec<String>,
}

impl<'a> Gather<'a> {
    /// `lines` stand above the first block.
    pub fn new(
        parser: &'a Parser,
        notes: Vec<String>,
        lines: u64,
        size: Option<u64>,
        batch: usize,
    ) -> Self {
        let numbers = vec![Vec::new(); parser.picks.numbers.len()];
        let texts = vec![Vec::new(); parser.picks.texts.len()];
        Self {
            parser,
            mark: None,
            size: size.unwrap_or(0),
            batch,
            is_first_batch: true,
            values: Buffer::default(),
            rest: Part { lines, numbers, texts, ..Part::default() },
            skipped: 0,
            notes,
        }
    }

    /// Counts the lines of `rows`, which precede all that are gathered, and notes their decimal mark.
    pub fn pass_over(&mut self, rows: &[u8]) {
        self.rest.lines += line_breaks(rows);
        self.mark = self.mark.or_else(|| self.parser.decimal(rows).ok()?);
    }

    /// Takes the `part` parsed from `block`. Returns a table if that completes a batch.
    pub fn push(&mut self, block: &[u8], part: &mut Part) -> Result<Option<Table>, Fault> {
        if self.mark.is_some()
            && (part.fault.is_some() || part.mark.is_some_and(|m| Some(m) != self.mark))
        {
            self.parser.parse(block, self.mark, part);
        }
        let lines = self.rest.lines;
        let in_file = |fault: &mut Option<Fault>| fault.take().map(|fault| fault.below(lines));
        in_file(&mut part.fault).map_or(Ok(()), Err)?;
        self.mark = self.mark.or(part.mark);

        let start = self.rest.rows * self.parser.picks.coordinates.len();
        let end = start + part.values.len();
        if end > self.values.len() {
            // Pages that are never touched cost nothing, so the guess is generous.
            let blocks = (self.size as usize / block.len()).max(1);
            let guess = (blocks * part.values.len() / 4 * 5).min(self.batch.saturating_add(end));
            let room = if self.is_first_batch { guess.max(2 * start) } else { self.batch + end };
            let mut values = Buffer::try_zeroed(room.max(end))
                .or_else(|_| Buffer::try_zeroed(end + start / 4))?;
            values[..start].copy_from_slice(&self.values[..start]);
            self.values = values;
        }
        self.values[start..end].copy_from_slice(&part.values);

        let rest = &mut self.rest;
        let first_row = rest.rows + rest.skipped.len();
        rest.skipped.extend(part.skipped.iter().map(|row| first_row + row));
        rest.first_skipped = rest.first_skipped.take().or(in_file(&mut part.first_skipped));
        rest.numbers.iter_mut().zip(&mut part.numbers).for_each(|(all, new)| all.append(new));
        rest.texts.iter_mut().zip(&mut part.texts).for_each(|(all, new)| all.append(new));
        rest.ids.append(&mut part.ids);
        if part.rows > 0 {
            rest.as_last = in_file(&mut part.as_last);
        }
        rest.rows += part.rows;
        rest.lines += part.lines;
        self.skipped += part.skipped.len();
        (end >= self.batch).then(|| self.take_table()).transpose()
    }

    pub fn finish(mut self, ends_file: bool) -> Result<Table, Fault> {
        self.rest.as_last.take().filter(|_| ends_file).map_or(Ok(()), Err)?;
        let skipped = self.rest.first_skipped.take().map(|fault| skipped_note(self.skipped, fault));
        self.notes.extend(skipped);
        self.take_table()
    }

    fn take_table(&mut self) -> Result<Table, Fault> {
        let (Parser { schema, picks, .. }, rest) = (self.parser, &mut self.rest);
        let (mut values, dim) = (take(&mut self.values), picks.coordinates.len());
        values.truncate(rest.rows * dim);
        let mut table = Table {
            rows: take(&mut rest.rows),
            names: schema.names_of(&picks.coordinates),
            ids: picks.id.map(|_| take(&mut rest.ids)),
            numbers: rest.numbers.iter_mut().map(take).collect(),
            texts: rest.texts.iter_mut().map(take).collect(),
            skipped: take(&mut rest.skipped),
            notes: take(&mut self.notes),
            ..Table::of(Points::of_buffer(values, dim.max(1)).into())
        };
        if take(&mut self.is_first_batch) {
            schema.check_not_counting(picks, table.values.column(0), &mut table.notes)?;
        }
        Ok(table)
    }
}
