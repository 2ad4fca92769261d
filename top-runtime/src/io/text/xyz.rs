//! XYZ and extended XYZ: a count, a line of comment, then an atom on each line.

use super::{
    lines::{Lines, split},
    number::{Decimal, is_number},
};
use crate::io::{
    Content, MAX_COLUMNS, Selection, Table, Values,
    binary::columns,
    error::{Fault, quoted},
    input::{Input, decode},
    schema::Schema,
};

/// The lines above the atoms.
const HEADER_LINES: usize = 2;

/// Whether `input` starts with a count, and has an atom two lines down.
pub fn is_xyz(input: &Input) -> bool {
    let (text, ..) = encoding_rs::UTF_8.decode(input.head());
    let mut lines = split(&text);
    let (Some(count), Some(comment)) = (lines.next(), lines.next()) else { return false };
    let atom: Vec<_> = lines.next().unwrap_or_default().split_whitespace().collect();
    let is_named = input.extension.ends_with("xyz") && !comment.split_whitespace().all(is_number);
    let is_atom = atom.len() >= 4
        && atom[1..4].iter().all(|cell| is_number(cell))
        && (!is_number(atom[0]) || is_named || comment.trim().is_empty());
    count.trim().parse::<usize>().is_ok() && (is_atom || value(comment, "Properties").is_some())
}

/// Reads the first frame.
pub fn read(input: Input, selection: &Selection) -> Result<Table, Fault> {
    let bytes = input.bytes()?;
    let text = decode(&bytes)?;
    let mut lines = split(&text);
    let count: usize = lines.next().and_then(|count| count.trim().parse().ok()).unwrap_or(0);
    let comment = lines.next().unwrap_or_default();
    if selection.content == Content::Cell {
        return cell(comment).map_err(|fault| fault.on_line(2));
    }
    let atoms = Lines::take(&mut lines, count, HEADER_LINES as u64)?;
    let properties = value(comment, "Properties").unwrap_or("species:S:1:pos:R:3");
    let mut table = columns::read(
        &schema(properties, MAX_COLUMNS.min(text.len())).map_err(|e| e.on_line(2))?,
        &atoms,
        selection,
    )?;
    match lines.enumerate().find(|(_, line)| !line.trim().is_empty()) {
        None => {}
        Some((_, line)) if line.trim().parse::<usize>().is_ok() => {
            table.notes.push("took the first of several frames".to_owned());
        }
        Some((below, _)) => {
            let cause = format!("the header claims {count} points, but more follow");
            return Err(Fault::new(cause).on_line((HEADER_LINES + count + below + 1) as u64));
        }
    }
    Ok(table)
}

/// The value of `key=value` or `key="value"` in a comment line.
fn value<'a>(comment: &'a str, key: &str) -> Option<&'a str> {
    let is_key = |at: &usize| {
        let word = comment[..*at].trim_end().rsplit(char::is_whitespace).next();
        word.is_some_and(|word| word.eq_ignore_ascii_case(key))
    };
    let rest = comment[memchr::memchr_iter(b'=', comment.as_bytes()).take(256).find(is_key)? + 1..]
        .trim_start();
    match rest.strip_prefix(['"', '\'']) {
        Some(quoted) => quoted.split(['"', '\'']).next(),
        None => rest.split_whitespace().next(),
    }
}

/// The lattice vectors, with zeros for those along which space does not repeat.
fn cell(comment: &str) -> Result<Table, Fault> {
    let lattice = value(comment, "Lattice")
        .ok_or_else(|| Fault::new("the comment has no `Lattice=\"...\"`, so there is no cell"))?;
    let numbers = lattice.split_whitespace().map(|cell| Decimal::Point.read(cell));
    let mut vectors = numbers.collect::<Result<Vec<_>, _>>()?;
    if vectors.len() != 9 {
        return Err(Fault::new(format!("`Lattice` has {} numbers, not 9", vectors.len())));
    }
    let repeats = value(comment, "pbc").unwrap_or_default().split_whitespace();
    for (vector, _) in
        vectors.chunks_mut(3).zip(repeats).filter(|(_, r)| r.starts_with(['F', 'f', '0']))
    {
        vector.fill(0.0);
    }
    Ok(Table::of(Values::of(vectors, 3)))
}

/// `pos:R:3` is the columns `x`, `y` and `z`, and `velo:R:3` is `velo1` to `velo3`.
fn schema(properties: &str, most: usize) -> Result<Schema, Fault> {
    let damaged = || Fault::new(format!("{} is no list of properties", quoted(properties)));
    let mut names = Vec::new();
    for property in properties.split(':').collect::<Vec<_>>().chunks(3) {
        let [name, _, count] = *property else { return Err(damaged()) };
        match (name, count.parse::<usize>().map_err(|_| damaged())?) {
            (_, count) if count > most.saturating_sub(names.len()) => {
                return Err(Fault::new("`Properties` claims more columns than the file holds"));
            }
            ("pos", 3) => names.extend(["x", "y", "z"].map(String::from)),
            (_, count) => names.extend(Schema::names_for(name, count)),
        }
    }
    Ok(Schema::spatial(names))
}
