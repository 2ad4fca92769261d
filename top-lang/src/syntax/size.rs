//! Amounts of memory.

const UNITS: [(&str, u64); 9] = [
    ("B", 1),
    ("KB", 1_000),
    ("MB", 1_000_000),
    ("GB", 1_000_000_000),
    ("TB", 1_000_000_000_000),
    ("KiB", 1 << 10),
    ("MiB", 1 << 20),
    ("GiB", 1 << 30),
    ("TiB", 1 << 40),
];

/// The bytes in a size such as `2 GiB` or `64MB`. A bare number counts bytes.
pub fn parse_size(text: &str) -> Result<u64, String> {
    let number = text.trim_end_matches(|c: char| c.is_ascii_alphabetic());
    let unit = if number == text { "B" } else { &text[number.len()..] };
    let Some((_, scale)) = UNITS.iter().find(|(name, _)| name.eq_ignore_ascii_case(unit)) else {
        let units = crate::name_list(UNITS.map(|(name, _)| name));
        return Err(format!("`{unit}` is not a unit of memory; the units are {units}"));
    };
    let bytes = number.trim().replace('_', "").parse().map(|count: f64| count * *scale as f64);
    match bytes {
        Ok(bytes) if (1.0..u64::MAX as f64).contains(&bytes) => Ok(bytes as u64),
        _ => Err(format!("`{text}` is not a size from one byte up, such as `2 GiB`")),
    }
}
