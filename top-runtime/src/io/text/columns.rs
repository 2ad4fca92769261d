//! Decides which columns are coordinates when the user has not said.

use super::super::error::{Fault, listed, quoted};
use super::layout::{COUNTING_ROWS, Layout};

/// Names, in lower case, of columns that identify or classify a row instead of placing it.
const ID_NAMES: &[&str] = &[
    "#",
    "class",
    "cluster",
    "idx",
    "index",
    "key",
    "label",
    "no",
    "nr",
    "objectid",
    "row",
    "rowid",
    "uid",
    "unnamed: 0",
    "zip",
];

/// Every numeric column but `id` and those named like ids or labels.
pub(super) fn coordinates(
    layout: &Layout,
    id: Option<usize>,
    notes: &mut Vec<String>,
) -> Result<Vec<usize>, Fault> {
    let (numeric, text): (Vec<_>, Vec<_>) = (0..layout.width())
        .filter(|&column| Some(column) != id)
        .partition(|&column| layout.numeric[column]);
    let is_id = |column: usize| {
        layout
            .names
            .get(column)
            .is_some_and(|name| is_id_name(name) || (column, &**name) == (0, ""))
    };
    let (mut ids, mut kept): (Vec<_>, Vec<_>) = numeric.into_iter().partition(|&c| is_id(c));
    // A file of labels alone is read for those labels.
    if layout.width() == 1 {
        kept.append(&mut ids);
    }
    let left_out = [(text, "not numeric"), (ids, "named like an id or a label")]
        .into_iter()
        .filter(|(columns, _)| !columns.is_empty())
        .map(|(columns, why)| {
            let plural = if columns.len() > 1 { "s" } else { "" };
            let columns = listed(columns.into_iter().map(|column| title(layout, column)));
            format!("left out column{plural} {columns} ({why})")
        });
    if kept.is_empty() {
        let why: String = left_out.map(|note| format!("; {note}")).collect();
        return Err(Fault::new(format!("found no coordinates{why}")));
    }
    notes.extend(left_out);
    Ok(kept)
}

/// Refuses to guess whether a first column that counts the rows is a coordinate.
pub(super) fn check_not_counting(
    layout: &Layout,
    columns: &[usize],
    values: &[f64],
    notes: &mut Vec<String>,
) -> Result<(), Fault> {
    let rows = values.len() / columns.len();
    if columns.len() < 2 || rows < 3 || layout.names.get(columns[0]).is_some_and(|n| is_axis(n)) {
        return Ok(());
    }
    let mut first = values.iter().step_by(columns.len()).enumerate();
    if values[0].fract() != 0.0 || !first.all(|(row, &value)| value == values[0] + row as f64) {
        return Ok(());
    }
    let column = title(layout, columns[0]);
    if rows < COUNTING_ROWS {
        notes.push(format!("took column {column} as a coordinate, though it counts like an id"));
        return Ok(());
    }
    Err(Fault::new(format!(
        "column {column} counts up by one, like an id; list the coordinates with `--columns`"
    )))
}

fn title(layout: &Layout, column: usize) -> String {
    match layout.names.get(column) {
        Some(name) if !name.is_empty() => quoted(name),
        _ => (column + 1).to_string(),
    }
}

fn is_id_name(name: &str) -> bool {
    let lower = name.trim_end_matches('.').to_lowercase();
    let mut words = lower.split(|c: char| !c.is_alphanumeric());
    let camel_case = name.strip_suffix("Id").or(name.strip_suffix("ID"));
    ID_NAMES.contains(&&*lower)
        || words.any(|word| word == "id")
        || camel_case.is_some_and(|stem| stem.ends_with(char::is_lowercase))
}

/// Such as `x` or `x1`.
fn is_axis(name: &str) -> bool {
    name.strip_prefix(['x', 'y', 'z', 'X', 'Y', 'Z'])
        .is_some_and(|rest| rest.bytes().all(|byte| byte.is_ascii_digit()))
}
