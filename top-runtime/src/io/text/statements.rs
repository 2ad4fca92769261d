//! Lines of words, as DIMACS and Matrix Market files have them.

use std::str::SplitWhitespace;

use super::{number::Decimal, rows::line_breaks};
use crate::io::error::{Fault, quoted};

pub(in crate::io) struct Line<'a> {
    /// The text above it.
    above: &'a str,
    words: SplitWhitespace<'a>,
    pub whole: &'a str,
}

/// The lines that are not blank.
pub(in crate::io) fn lines(text: &str) -> impl Iterator<Item = Line<'_>> {
    let mut start = 0;
    text.split(['\n', '\r']).filter_map(move |line| {
        let above = &text[..start];
        start += line.len() + 1;
        let whole = line.trim_matches(|c: char| c.is_whitespace() || c == '\u{1a}');
        (!whole.is_empty()).then(|| Line { above, words: whole.split_whitespace(), whole })
    })
}

impl<'a> Line<'a> {
    /// Runs `read` on the words, all of which it must take, and gives any fault this line's number.
    pub fn read<T>(mut self, read: impl FnOnce(&mut Self) -> Result<T, Fault>) -> Result<T, Fault> {
        let value = read(&mut self).and_then(|value| match self.words.next() {
            Some(word) => Err(Fault::new(format!("the line should end before {}", quoted(word)))),
            None => Ok(value),
        });
        value.map_err(|fault| fault.on_line(line_breaks(self.above.as_bytes()) + 1))
    }

    pub fn word(&mut self, what: &str) -> Result<&'a str, Fault> {
        self.words.next().ok_or_else(|| Fault::new(format!("the line ends before {what}")))
    }

    /// The position of the next word among the `known` ones.
    pub fn choice(&mut self, what: &str, known: &[&str]) -> Result<usize, Fault> {
        let word = self.word(what)?;
        known.iter().position(|known| known.eq_ignore_ascii_case(word)).ok_or_else(|| {
            Fault::new(format!("{what} is {}, but must be {}", quoted(word), known.join(" or ")))
        })
    }

    pub fn count(&mut self, what: &str) -> Result<u64, Fault> {
        let word = self.word(what)?;
        word.parse().map_err(|_| {
            Fault::new(format!("{what} is {}, which is no whole number", quoted(word)))
        })
    }

    pub fn weight(&mut self) -> Result<f64, Fault> {
        match self.word("the weight")? {
            word if word.contains(',') => Err(Fault::new(format!(
                "the weight {} has a comma; write it with a decimal point and no grouping",
                quoted(word)
            ))),
            word => Decimal::Point.read(word),
        }
    }
}

/// A file that was cut short still parses, so its own count is all that shows it.
pub(in crate::io) fn check_count(found: u64, stated: u64, what: &str) -> Result<(), Fault> {
    match found == stated {
        true => Ok(()),
        false => Err(Fault::new(format!(
            "the file says that it has {stated} {what}, but it has {found}"
        ))),
    }
}
