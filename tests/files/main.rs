//! Reading and writing files.

mod blocks;
mod clouds;
mod columns;
mod graphs;
mod npy;
mod output;
mod parquet;
mod pictures;
mod text;

use std::path::Path;

use top_runtime::{
    Points,
    io::{self, Selection, Table, Values},
};

fn read_selected(bytes: impl AsRef<[u8]>, selection: &Selection) -> Result<Table, String> {
    read_named("data", bytes, selection)
}

fn read_named(name: &str, bytes: impl AsRef<[u8]>, selection: &Selection) -> Result<Table, String> {
    with_file(name, bytes, |path| io::read(path, selection))
}

/// Reads `bytes` as a file of this name, whose name in an error is `data`.
fn with_file<T>(
    name: &str,
    bytes: impl AsRef<[u8]>,
    read: impl FnOnce(&Path) -> Result<T, io::Error>,
) -> Result<T, String> {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join(name);
    std::fs::write(&path, bytes).unwrap();
    read(&path).map_err(|error| {
        assert_eq!(error.path, path);
        io::Error { path: "data".into(), ..error }.to_string()
    })
}

fn read(bytes: impl AsRef<[u8]>) -> Result<Table, String> {
    read_selected(bytes, &Selection::default())
}

fn select(columns: &[&str], id: Option<&str>) -> Selection {
    let columns = columns.iter().map(|&column| column.into()).collect();
    Selection { columns, id: id.map(Into::into), ..Selection::default() }
}

fn narrow(values: &[f32], dim: usize) -> Values {
    Points::new(values.to_vec(), dim).unwrap().into()
}

fn wide(values: &[f64], dim: usize) -> Values {
    Points::new(values.to_vec(), dim).unwrap().into()
}

#[track_caller]
fn assert_refused(bytes: impl AsRef<[u8]>, expected: &str) {
    let error = read(bytes).expect_err(expected);
    assert!(error.contains(expected), "`{error}` lacks `{expected}`");
}

/// No change of one byte makes the reader panic, or return values that do not fill its rows.
fn assert_survives_damage(file: &[u8]) {
    for (at, byte) in (0..file.len()).flat_map(|at| [0, 0x7f, 0xff].map(|byte| (at, byte))) {
        let damaged = [&file[..at], &[byte], &file[at + 1..]].concat();
        if let Ok(table) = read(damaged) {
            assert_eq!(table.values.into_f64().len(), table.rows * table.columns, "byte {at}");
        }
    }
}
