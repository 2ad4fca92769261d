//! The Point Cloud Library's PCD format.
//!
//! `pcd-rs` panics or allocates gigabytes on a false header, so the header is parsed and checked
//! here. What follows it is lines or records, as in other formats.

use std::collections::HashMap;

use super::{records::Records, unreadable};
use crate::io::{
    Selection, Table,
    binary::{
        columns,
        element::{Class, Element},
        word,
    },
    error::{Fault, quoted},
    schema::Schema,
    text::lines::Lines,
};

/// The most values in a point.
const MAX_VALUES: usize = 1 << 16;
/// LZF makes at most 264 bytes of 3.
const MOST_COMPRESSION: usize = 88;

pub fn read(bytes: Vec<u8>, selection: &Selection) -> Result<Table, Fault> {
    let (mut header, mut data, mut lines) = (Header::default(), &bytes[..], 0);
    while !header.0.contains_key("DATA") && !data.is_empty() {
        let line;
        (line, data) = data.split_at(memchr::memchr(b'\n', data).map_or(data.len(), |at| at + 1));
        let mut words = str::from_utf8(line).unwrap_or_default().split_whitespace();
        header.0.extend(words.next().map(|key| (key, words.collect())));
        lines += 1;
    }
    let rows = match header.number("POINTS", 0) {
        Ok(points) => points,
        Err(_) => {
            header.number("WIDTH", 0)?.saturating_mul(header.number("HEIGHT", 0).unwrap_or(1))
        }
    };
    let (names, fields) = header.fields()?;
    let schema = Schema::spatial(names);
    let elements = || fields.iter().flat_map(|&(element, count)| vec![element; count]).collect();
    match header.word("DATA", 0)? {
        "ascii" => {
            let text = String::from_utf8_lossy(data);
            columns::read(&schema, &Lines::take(&mut text.lines(), rows, lines)?, selection)
        }
        "binary" => columns::read(&schema, &Records::new(data, rows, elements())?, selection),
        "binary_compressed" => {
            let row_bytes: usize = fields.iter().map(|(element, count)| element.size * count).sum();
            let data = decompressed(data, rows.saturating_mul(row_bytes))?;
            // Each field's values lie together.
            let (mut columns, mut start) = (Vec::new(), 0);
            for &(element, count) in &fields {
                columns.extend(
                    (0..count).map(|at| (element, start + at * element.size, count * element.size)),
                );
                start += rows * count * element.size;
            }
            columns::read(&schema, &Records { bytes: &data, rows, columns }, selection)
        }
        other => Err(Fault::new(format!("{} is no encoding of PCD", quoted(other)))),
    }
}

fn decompressed(data: &[u8], size: usize) -> Result<Vec<u8>, Fault> {
    let packed = word(data, 0).and_then(|packed| data.get(8..)?.get(..packed));
    let may_fit =
        |packed: &&[u8]| word(data, 4) == Some(size) && size <= packed.len() * MOST_COMPRESSION;
    let data = match packed.filter(may_fit) {
        Some(packed) if size > 0 => lzf::decompress(packed, size).map_err(unreadable("PCD"))?,
        _ => Vec::new(),
    };
    if data.len() != size {
        let cause =
            format!("the header describes {size} bytes of data, which the file does not hold");
        return Err(Fault::new(cause));
    }
    Ok(data)
}

/// The words that follow each keyword.
#[derive(Default)]
struct Header<'a>(HashMap<&'a str, Vec<&'a str>>);

/// The type of a field's values, and their number.
type Field = (Element, usize);

impl Header<'_> {
    fn word(&self, key: &str, at: usize) -> Result<&str, Fault> {
        self.0.get(key).and_then(|words| words.get(at)).copied().ok_or_else(|| damaged(key))
    }

    fn number(&self, key: &str, at: usize) -> Result<usize, Fault> {
        self.word(key, at)?.parse().map_err(|_| damaged(key))
    }

    /// The name of each value of a point, and the fields.
    fn fields(&self) -> Result<(Vec<String>, Vec<Field>), Fault> {
        let (mut names, mut fields) = (Vec::new(), Vec::new());
        for (at, name) in self.0.get("FIELDS").ok_or_else(|| damaged("FIELDS"))?.iter().enumerate()
        {
            let class = match self.word("TYPE", at)? {
                "F" => Class::Float,
                "I" => Class::Signed,
                "U" => Class::Unsigned,
                _ => return Err(damaged("TYPE")),
            };
            let element = Element::new(class, self.number("SIZE", at)?, false)
                .ok_or_else(|| damaged("SIZE"))?;
            let count = if self.0.contains_key("COUNT") { self.number("COUNT", at)? } else { 1 };
            if count > MAX_VALUES - names.len() {
                return Err(Fault::new(format!("a point has at most {MAX_VALUES} values")));
            }
            names.extend(Schema::names_for(name, count));
            fields.push((element, count));
        }
        Ok((names, fields))
    }
}

fn damaged(key: &str) -> Fault {
    Fault::new(format!("the `{key}` line of the PCD header is missing or damaged"))
}
