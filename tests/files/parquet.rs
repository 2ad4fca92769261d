#![cfg(feature = "parquet")]

use std::sync::Arc;

use parquet::{
    data_type::{DataType, FloatType, Int32Type},
    file::writer::SerializedFileWriter,
    schema::parser::parse_message_type,
};
use top_runtime::io::{Output, Selection, Staged};

use crate::{assert_refused, assert_survives_damage, narrow, read, read_selected, select, wide};

fn written(output: &Output) -> Vec<u8> {
    let folder = tempfile::tempdir().unwrap();
    let (path, mut files) = (folder.path().join("out.parquet"), Staged::new());
    files.add(&path, "out", output).unwrap();
    std::fs::read(&files.commit().unwrap()[0]).unwrap()
}

/// A file of one column, with these values and their levels of definition and repetition.
fn one_column<T: DataType>(column: &str, values: &[T::T], levels: Option<[&[i16]; 2]>) -> Vec<u8> {
    let schema = Arc::new(parse_message_type(&format!("message m {{ {column} }}")).unwrap());
    let mut file = SerializedFileWriter::new(Vec::new(), schema, Arc::default()).unwrap();
    let mut group = file.next_row_group().unwrap();
    let mut column = group.next_column().unwrap().unwrap();
    let [defined, repeated] = [0, 1].map(|at| levels.map(|levels| levels[at]));
    column.typed::<T>().write_batch(values, defined, repeated).unwrap();
    column.close().unwrap();
    group.close().unwrap();
    file.into_inner().unwrap()
}

/// A column of lists, where an empty one is missing.
fn lists(rows: &[&[f32]]) -> Vec<u8> {
    let levels = |row: &&[f32]| {
        Vec::from_iter(
            (0..row.len().max(1)).map(|at| (2 * i16::from(!row.is_empty()), i16::from(at > 0))),
        )
    };
    let (defined, repeated): (Vec<_>, Vec<_>) = rows.iter().flat_map(levels).unzip();
    let column = "optional group vector (LIST) { repeated group list { required float element; } }";
    one_column::<FloatType>(column, &rows.concat(), Some([&defined, &repeated]))
}

#[test]
fn short_integers_are_narrow() {
    let of =
        |kind| one_column::<Int32Type>(&format!("required int32 x ({kind});"), &[-7, 300], None);
    assert_eq!(read(of("INT_16")).unwrap().values, narrow(&[-7.0, 300.0], 1));
    assert_eq!(read(of("INT_32")).unwrap().values, wide(&[-7.0, 300.0], 1));
}

#[test]
fn what_is_written_reads_back() {
    let values = [0.1, 2.0, -3.0, 1e30];
    assert_eq!(read(written(&Output::matrix(&values[..], 2))).unwrap().values, narrow(&values, 2));

    let ids = ["007", "=x"].map(String::from);
    let relation = Output::relation(&[0, 0, 2], &[1, 0], &[0.5, 1.5][..]).with_row_ids("id", &ids);
    let file = written(&relation);
    assert_refused(&file, "column `target` of row 0 is NaN or missing");
    let table =
        read_selected(&file, &Selection { skip_bad_rows: true, ..select(&[], Some("query")) })
            .unwrap();
    assert_eq!(table.values, wide(&[1.0, 0.5, 0.0, 1.5], 2));
    assert_eq!(table.ids.unwrap(), ["007", "=x", "=x"]);
    assert_survives_damage(&file);
}

#[test]
fn an_id_keeps_digits_that_a_float_would_lose() {
    let file =
        written(&Output::records([("key", [i64::MAX][..].into()), ("x", [1.5f32][..].into())]));
    let table = read_selected(&file, &select(&[], Some("key"))).unwrap();
    assert_eq!((table.ids.unwrap(), table.values), (vec![i64::MAX.to_string()], narrow(&[1.5], 1)));
    assert!(read_selected(&file, &select(&["key"], None)).unwrap_err().contains("too large"));
}

#[test]
fn a_column_of_lists_is_the_points() {
    let gapped = lists(&[&[], &[1.0, 2.0], &[3.0, 4.0]]);
    let table =
        read_selected(&gapped, &Selection { skip_bad_rows: true, ..Selection::default() }).unwrap();
    assert_eq!((table.skipped, table.values), (vec![0], narrow(&[1.0, 2.0, 3.0, 4.0], 2)));
    assert_refused(lists(&[&[1.0, 2.0], &[3.0]]), "has lists of 2 values, but 1 in row 1");
    assert_survives_damage(&gapped);
}
