//! The short cut for blocks of plain numbers. It declines whatever it is not sure of.

use memchr::memchr3;

use super::number::ALL_EXACT_BELOW;
use crate::io::schema::Picks;

#[derive(Clone, Copy, PartialEq)]
enum Role {
    Ignored,
    /// With its place in the row.
    Coordinate(usize),
    /// With its place among the further columns.
    Number(usize),
}

pub(super) struct Plain {
    delimiter: u8,
    roles: Vec<Role>,
    dim: usize,
}

impl Plain {
    /// `None` if a column is wanted as text, or twice.
    pub fn new(delimiter: u8, width: usize, picks: &Picks) -> Option<Self> {
        let mut roles = vec![Role::Ignored; width];
        let coordinates = picks.coordinates.iter().zip((0..).map(Role::Coordinate));
        for (&column, role) in coordinates.chain(picks.numbers.iter().zip((0..).map(Role::Number)))
        {
            (std::mem::replace(&mut roles[column], role) == Role::Ignored).then_some(())?;
        }
        let plain = Self { delimiter, roles, dim: picks.coordinates.len() };
        (picks.id.is_none() && picks.texts.is_empty()).then_some(plain)
    }

    /// Appends the rows of `text`, which has decimal points, and returns their number.
    pub fn parse(
        &self,
        mut text: &[u8],
        values: &mut Vec<f64>,
        numbers: &mut [Vec<f64>],
    ) -> Option<usize> {
        let mut rows = 0;
        loop {
            while let [b'\n' | b'\r', rest @ ..] = text {
                text = rest;
            }
            if text.is_empty() {
                return Some(rows);
            }
            let start = values.len();
            values.resize(start + self.dim, 0.0);
            for (column, &role) in self.roles.iter().enumerate() {
                if column > 0 {
                    text = text.strip_prefix(&[self.delimiter])?;
                }
                text = unpadded(text);
                let length = match role {
                    Role::Ignored => self.cell_length(text)?,
                    Role::Coordinate(at) => number(text).map(|(x, length)| {
                        values[start + at] = x;
                        length
                    })?,
                    Role::Number(at) => number(text).map(|(x, length)| {
                        numbers[at].push(x);
                        length
                    })?,
                };
                text = &text[length..];
            }
            text = unpadded(text);
            matches!(text, [] | [b'\n' | b'\r', ..]).then_some(())?;
            rows += 1;
        }
    }

    fn cell_length(&self, text: &[u8]) -> Option<usize> {
        let length = memchr3(self.delimiter, b'\n', b'\r', text).unwrap_or(text.len());
        let is_plain = !text.starts_with(b"\"") && (length > 0 || self.delimiter != b' ');
        is_plain.then_some(length)
    }
}

#[inline]
fn unpadded(mut text: &[u8]) -> &[u8] {
    while let [b' ', rest @ ..] = text {
        text = rest;
    }
    text
}

/// The number that `text` starts with, and its length.
#[inline]
fn number(text: &[u8]) -> Option<(f64, usize)> {
    fast_float2::parse_partial::<f64, _>(text).ok().filter(|(x, _)| x.abs() < ALL_EXACT_BELOW)
}
