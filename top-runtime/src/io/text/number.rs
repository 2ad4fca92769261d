//! Numbers as people and spreadsheets spell them.

use crate::io::error::{Fault, quoted};

/// An f64 holds every integer of a smaller size.
pub(super) const ALL_EXACT_BELOW: f64 = (1u64 << f64::MANTISSA_DIGITS) as f64;

/// The mark between a number's whole part and its fraction. The other mark may group thousands.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(in crate::io) enum Decimal {
    Point,
    Comma,
}

impl Decimal {
    /// The value of `cell`, which may be NaN or infinite.
    pub fn parse(self, cell: &str) -> Option<f64> {
        if self == Self::Point
            && let Ok(value) = cell.parse()
        {
            return Some(value);
        }
        let (mark, other) = if self == Self::Point { ('.', ',') } else { (',', '.') };
        let cell = cell.replace('\u{2212}', "-");
        let (whole, fraction) = match cell.split_once(mark) {
            Some((_, "")) => return None,
            Some((whole, fraction)) => (whole, Some(fraction)),
            None => (&*cell, None),
        };
        let is_separator = |c: char| c == other || is_thin_separator(c);
        if whole.contains(is_separator) && !in_thousands(whole.split(is_separator)) {
            return None;
        }
        let mut plain = whole.replace(is_separator, "");
        plain.extend(fraction.into_iter().flat_map(|fraction| [".", fraction]));
        plain.parse().ok()
    }

    /// The finite value of `cell`, or why it has none.
    pub fn read(self, cell: &str) -> Result<f64, Fault> {
        let cause = match self.parse(cell) {
            Some(value) if value.is_finite() && !is_rounded_integer(cell, value) => {
                return Ok(value);
            }
            Some(value) if value.is_finite() => "is an integer too large for f64 to hold exactly",
            Some(_) if cell.contains(|c: char| c.is_ascii_digit()) => "is too large for f64",
            Some(_) => "is not a finite number",
            None if cell.is_empty() => return Err(Fault::new("the field is empty")),
            None if is_number(cell) => "has another decimal mark than the numbers before it",
            None if is_decorated(cell) => "is not a plain number; remove its symbol or unit",
            None => "is not a number",
        };
        Err(Fault::new(format!("{} {cause}", quoted(cell))))
    }
}

fn is_thin_separator(c: char) -> bool {
    matches!(c, ' ' | '\u{a0}' | '\u{202f}' | '\u{2009}' | '\'' | '\u{2019}')
}

fn in_thousands<'a>(mut groups: impl Iterator<Item = &'a str>) -> bool {
    let digits = |group: &str| group.bytes().all(|byte| byte.is_ascii_digit());
    let first = groups.next().unwrap_or_default().trim_start_matches(['-', '+']);
    (1..=3).contains(&first.len())
        && digits(first)
        && !first.starts_with('0')
        && groups.all(|group| group.len() == 3 && digits(group))
}

/// The integer that a float is, if it is surely one.
pub(in crate::io) fn integer(value: f64) -> Option<i64> {
    Some(value as i64).filter(|&whole| value.abs() <= ALL_EXACT_BELOW && whole as f64 == value)
}

fn is_rounded_integer(cell: &str, value: f64) -> bool {
    value.abs() >= ALL_EXACT_BELOW && cell.parse::<i64>().is_ok_and(|n| value as i128 != n.into())
}

/// Whether `cell` is a number under either decimal mark.
pub(in crate::io) fn is_number(cell: &str) -> bool {
    Decimal::Point.parse(cell).or_else(|| Decimal::Comma.parse(cell)).is_some()
}

/// Whether `cell` stands for a number, even one that cannot be read. A column of such cells is an
/// error, where a column of text would be left out.
pub(in crate::io) fn is_numeric(cell: &str) -> bool {
    is_number(cell) || is_decorated(cell)
}

/// Such as `$5`, `45%`, `(3.5)`, `3.5-` or `1.5 kg`.
fn is_decorated(cell: &str) -> bool {
    let bare =
        cell.trim_matches(|c: char| "$€£¥₹%°()'=\"+-\u{2212}".contains(c) || c.is_whitespace());
    let is_unit = |unit: &str| unit.len() <= 3 && unit.chars().all(char::is_alphabetic);
    is_number(bare) || bare.rsplit_once(' ').is_some_and(|(n, unit)| is_number(n) && is_unit(unit))
}

/// Whether `cell` marks a missing value, which says nothing about its column's type.
pub(in crate::io) fn is_missing(cell: &str) -> bool {
    const MARKS: [&str; 9] = ["", "-", "?", "NA", "N/A", "#N/A", "null", "None", "\\N"];
    MARKS.iter().any(|mark| cell.eq_ignore_ascii_case(mark))
}

/// 1 for `true` or `yes`, and 0 for `false` or `no`, in any case.
pub(in crate::io) fn flag(cell: &str) -> Option<f64> {
    let is = |words: [&str; 2]| words.iter().any(|word| cell.eq_ignore_ascii_case(word));
    is(["true", "yes"]).then_some(1.0).or(is(["false", "no"]).then_some(0.0))
}
