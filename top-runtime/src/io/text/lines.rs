//! A known number of lines of words, as follow the header of an XYZ, PLY or PCD file.

use crate::io::Values;
use crate::io::binary::columns::Columns;
use crate::io::error::{Fault, quoted};

/// Each line, with its number.
pub struct Lines<'a>(Vec<(&'a str, u64)>);

impl<'a> Lines<'a> {
    /// The next `count` of `lines` that are not blank. The file has `above` lines before them.
    pub fn take(lines: &mut std::str::Lines<'a>, count: usize, above: u64) -> Result<Self, Fault> {
        let filled = lines.zip(above + 1..).filter(|(line, _)| !line.trim_start().is_empty());
        match Vec::from_iter(filled.take(count)) {
            lines if lines.len() == count => Ok(Self(lines)),
            lines => Err(Fault::new(format!(
                "the header claims {count} points, but {} follow",
                lines.len()
            ))),
        }
    }

    fn each<T>(
        &self,
        column: usize,
        read: impl Fn(&str) -> Result<T, Fault>,
    ) -> Result<Vec<T>, Fault> {
        let cell = |&(words, line): &(&str, u64)| {
            let cell = words.split_ascii_whitespace().nth(column);
            let cell = cell.ok_or_else(|| Fault::new("the line ends early"));
            cell.and_then(&read).map_err(|fault| fault.on_line(line).in_column(column))
        };
        self.0.iter().map(cell).collect()
    }
}

impl Columns for Lines<'_> {
    fn numbers(&self, column: usize) -> Result<Values, Fault> {
        let unusual = |cell: &str| match cell {
            "T" | "True" => Ok(1.0),
            "F" | "False" => Ok(0.0),
            // Fortran writes `1.5D-3`, and C may write `-nan(ind)`.
            _ if cell.trim_start_matches('-').starts_with("nan(") => Ok(f64::NAN),
            _ => cell
                .replace(['D', 'd'], "e")
                .parse()
                .map_err(|_| Fault::new(format!("{} is not a number", quoted(cell)))),
        };
        Ok(Values::of(self.each(column, |cell| cell.parse().or_else(|_| unusual(cell)))?, 1))
    }

    fn texts(&self, column: usize) -> Result<Vec<String>, Fault> {
        self.each(column, |cell| Ok(cell.to_owned()))
    }

    fn line(&self, row: usize) -> Option<u64> {
        Some(self.0[row].1)
    }
}
