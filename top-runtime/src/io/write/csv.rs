//! Results as CSV, printed by all threads.

use std::io::{self, Write};

use rayon::prelude::*;

use super::sheet::{Cell, Sheet};

/// The cells that one thread prints at a time.
const CHUNK_CELLS: usize = 1 << 14;
const CHUNKS_AT_ONCE: usize = 16;

pub fn write(sheet: &Sheet, out: &mut dyn Write) -> io::Result<()> {
    let mut texts = vec![Vec::new(); CHUNKS_AT_ONCE];
    print_line(sheet.columns.iter().map(|column| Cell::Text(&column.name)), &mut texts[0]);
    out.write_all(&texts[0])?;
    for chunks in sheet.chunks(CHUNK_CELLS).chunks(CHUNKS_AT_ONCE) {
        texts.par_iter_mut().zip(chunks).for_each(|(text, rows)| {
            text.clear();
            for line in sheet.lines(rows.clone()) {
                print_line(sheet.columns.iter().map(|column| (column.cell)(line)), text);
            }
        });
        texts[..chunks.len()].iter().try_for_each(|text| out.write_all(text))?;
    }
    Ok(())
}

/// A float is the shortest text that reads back as the same value.
fn print_line<'a>(cells: impl Iterator<Item = Cell<'a>>, out: &mut Vec<u8>) {
    for cell in cells {
        match cell {
            Cell::Empty => {}
            Cell::Bool(x) => out.push(b'0' + u8::from(x)),
            Cell::Int(x) => out.extend_from_slice(itoa::Buffer::new().format(x).as_bytes()),
            Cell::F32(x) => out.extend_from_slice(ryu::Buffer::new().format(x).as_bytes()),
            Cell::F64(x) => out.extend_from_slice(ryu::Buffer::new().format(x).as_bytes()),
            Cell::Text(text) => print_text(text, out),
        }
        out.push(b',');
    }
    out.pop();
    out.push(b'\n');
}

/// Text that no spreadsheet takes for a formula, whichever delimiter it splits at.
fn print_text(text: &str, out: &mut Vec<u8>) {
    const DELIMITERS: [char; 5] = [',', ';', '\t', '\n', '\r'];
    let is_formula = |text: &str| {
        let text = text.trim_start_matches(|c: char| c.is_whitespace() || c == '"');
        text.starts_with(['=', '+', '-', '@']) && !text.parse().is_ok_and(f64::is_finite)
    };
    let is_quoted = text.is_empty() || text.contains(DELIMITERS) || text.contains('"');
    out.extend(is_quoted.then_some(b'"'));
    // A spreadsheet that splits at semicolons or tabs does not see the quotes of a later field.
    for piece in text.split_inclusive(&DELIMITERS[1..]) {
        out.extend(is_formula(piece).then_some(b'\''));
        piece
            .bytes()
            .for_each(|byte| out.extend(std::iter::repeat_n(byte, 1 + usize::from(byte == b'"'))));
    }
    out.extend(is_quoted.then_some(b'"'));
}
