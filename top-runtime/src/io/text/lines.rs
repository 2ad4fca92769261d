//! A known number of lines of words, as follow the header of an XYZ, PLY or PCD file.

use crate::io::{
    Values,
    binary::columns::Columns,
    error::{Fault, quoted},
};

/// The lines of `text`, which end in LF, CRLF or CR.
pub fn split(text: &str) -> impl Iterator<Item = &str> {
    text.lines().flat_map(|line| line.trim_end_matches('\r').split('\r'))
}

/// Each line, with its number.
pub struct Lines<'a>(Vec<(&'a str, u64)>);

impl<'a> Lines<'a> {
    /// The next `count` of `lines` that are not blank. The file has `above` lines before them.
    pub fn take(
        lines: &mut dyn Iterator<Item = &'a str>,
        count: usize,
        above: u64,
    ) -> Result<Self, Fault> {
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
        Ok(Values::of(self.each(column, number)?, 1))
    }

    fn texts(&self, column: usize) -> Result<Vec<String>, Fault> {
        self.each(column, |cell| Ok(cell.to_owned()))
    }

    fn line(&self, row: usize) -> Option<u64> {
        Some(self.0[row].1)
    }
}

/// A number as a program prints it, which need not be finite.
pub fn number(word: &str) -> Result<f64, Fault> {
    word.parse().or_else(|_| match word {
        "T" | "True" => Ok(1.0),
        "F" | "False" => Ok(0.0),
        // C may write `-nan(ind)`, and Fortran `1.5D-3`.
        _ if word.trim_start_matches('-').starts_with("nan(") => Ok(f64::NAN),
        _ => word
            .replace(['D', 'd'], "e")
            .parse()
            .map_err(|_| Fault::new(format!("{} is not a number", quoted(word)))),
    })
}
