//! Files long enough to be parsed in many blocks, whole and in batches.

use std::{fmt::Write as _, io::Write as _};

use top_runtime::io::{self, Selection, Share, Table};

use crate::{assert_refused, npy::npy, read, read_selected, select};

const ROWS: usize = 150_000;

fn point(row: usize) -> [f64; 2] {
    [(row * 7919 % 10_007) as f64 / 8.0, row as f64 - 0.5]
}

fn table(header: &str, line: impl Fn(usize, [f64; 2]) -> String) -> String {
    (0..ROWS).fold(header.to_owned(), |text, row| text + &line(row, point(row)))
}

fn batches(
    name: &str,
    bytes: impl AsRef<[u8]>,
    selection: &Selection,
) -> Vec<Result<Table, io::Error>> {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join(name), bytes).unwrap();
    io::read_batches(folder.path().join(name), selection).unwrap().collect()
}

#[test]
fn every_dialect_gives_the_same_rows() {
    let expected: Vec<_> = (0..ROWS).flat_map(point).collect();
    let plain = table("x,y\n", |_, [x, y]| format!("{x},{y}\n"));
    let mut packed = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::none());
    packed.write_all(plain.as_bytes()).unwrap();
    for bytes in [
        packed.finish().unwrap(),
        plain.replace('\n', "\r\n").into(),
        plain.replace('\n', "\r").into(),
        plain.replace(',', ";").replace('.', ",").into(),
        format!("\u{feff}{plain}").encode_utf16().flat_map(u16::to_le_bytes).collect(),
        table("", |_, [x, y]| format!(" {x:9} {y:e} \n")).into(),
        table("x,name,y\n", |row, [x, y]| format!("{x},{row}\" nail,{y}\n")).into(),
        table("x,name,y\n", |_, [x, y]| format!("{x},\"a\n\"\"b\"\"\nc\",{y}\n")).into(),
        plain.into(),
    ] {
        let start = String::from_utf8_lossy(&bytes[..40]).into_owned();
        assert!(read(bytes).unwrap().values.into_f64() == expected, "{start:?}");
    }
}

#[test]
fn a_late_fault_has_its_line_and_a_skipped_row_its_number() {
    let is_bad = |row| row % 70_001 == 70_000;
    let text = table("Survey\r\nname,x,y\r\n", |row, [x, y]| match is_bad(row) {
        true => format!("p{row},{x},nan\r\n"),
        false => format!("p{row},{x},{y}\r\n"),
    });
    assert_refused(&text, "line 70003, column 3: `nan` is not a finite number");
    let skipping = Selection { skip_bad_rows: true, ..select(&[], Some("name")) };
    let table = read_selected(&text, &skipping).unwrap();
    assert_eq!(table.skipped, [70_000, 140_001]);
    assert_eq!(table.ids.as_ref().unwrap()[table.row_numbers()[140_000]], "p140002");
    assert!(table.notes.last().unwrap().contains("2 bad rows (the first: line 70003"));
    let kept: Vec<_> = (0..ROWS).filter(|&row| !is_bad(row)).flat_map(point).collect();
    assert!(table.values.into_f64() == kept);
}

#[test]
fn one_decimal_mark_holds_for_all_blocks() {
    let whole = "3;4\n".repeat(400_000);
    let late = read(format!("{whole}1,5;2\n{whole}1.234;2\n")).unwrap().values.into_f64();
    assert_eq!([late[800_000], late[1_600_002]], [1.5, 1234.0]);
    assert_refused(format!("1,5;2\n{whole}2.5;2\n"), "line 400002, column 1: `2.5` has another");
    assert_refused(format!("{}Total,1\n\n", "a,3\n".repeat(400_000)), "line 400001: the last row");
}

#[test]
fn batches_hold_the_rows_of_the_whole_file() {
    let values: Vec<_> = (0..1_200_000).map(|at| (at * 31 % 97) as f32).collect();
    let mut text = "x,y,w\n".to_owned();
    values.chunks(3).for_each(|row| _ = writeln!(text, "{},{},{}", row[0], row[1], row[2]));
    let bytes = |row: &[f32]| Vec::from_iter(row.iter().flat_map(|value| value.to_le_bytes()));
    let array = npy("'<f4'", "False", "(400000, 3)", &bytes(&values));
    let vectors: Vec<_> =
        values.chunks(3).flat_map(|row| [vec![3, 0, 0, 0], bytes(row)].concat()).collect();
    let weighted = Selection { numbers: vec!["3".into()], ..Selection::default() };
    for (name, file) in [("a.csv", text.as_bytes()), ("a.npy", &array), ("a.fvecs", &vectors)] {
        let tables = batches(name, file, &weighted);
        assert!(tables.len() > 1, "{name}");
        let mut found = Vec::new();
        for table in tables.into_iter().map(Result::unwrap) {
            let (weights, points) = (&table.numbers[0], table.values.widen());
            found.extend(
                points.rows().zip(weights).flat_map(|(p, &w)| [p[0], p[1], w].map(|x| x as f32)),
            );
        }
        assert!(found == values, "{name}");
    }
    for (name, file, cause) in [
        ("a.csv", format!("{text}1,2\n").as_bytes(), "line 400002"),
        ("a.npy", &array[..array.len() - 12], "but the file holds"),
        ("a.fvecs", &vectors[..vectors.len() - 1], "ends in the middle of a row"),
    ] {
        let error = batches(name, file, &weighted).pop().unwrap().unwrap_err().to_string();
        assert!(error.contains(cause), "{error}");
    }
}

/// An id column sends every row to the general parser.
#[test]
fn the_short_cut_for_plain_numbers_agrees_with_the_general_parser() {
    let cells = [
        "1", "-2.5", "+3", "4.", ".5", "1e3", "1e", " 6 ", "", "0x1", "inf", "\"7\"", "8 9", "1_0",
    ];
    let mut random = fastrand::Rng::with_seed(2);
    for round in 0..600 {
        let delimiter = [",", "\t", " ", "|"][round % 4];
        let mut cell =
            || cells[if random.bool() { random.usize(..6) } else { random.usize(..cells.len()) }];
        let rows = [["n", "x", "y"], ["a", "1.5", "2"], ["b", "3", "4"], ["c", cell(), cell()]];
        let text = rows.map(|row| row.join(delimiter)).join("\n");
        let values = |id| read_selected(&text, &select(&["x", "y"], id)).map(|table| table.values);
        assert_eq!(values(None), values(Some("n")), "{text:?}");
    }
}

#[test]
fn shares_follow_one_another_and_cover_the_file() {
    let long = table("x,name,y\r\n", |_, [x, y]| format!("{x},\"a\nb\",{y}\r\n"));
    let array = npy("'|u1'", "False", "(5, 2)", &[9, 1, 4, 3, 7, 5, 0, 7, 2, 9]);
    let fortran = npy("'|u1'", "True", "(5, 2)", &[9, 1, 4, 3, 7, 5, 0, 7, 2, 9]);
    let short = b"x\ty\r1,5\t2\r1.234\t4\r9\t6\r";
    for (file, count) in [
        (long.as_bytes(), 3),
        (short, 7),
        (&array, 3),
        (&fortran, 2),
        (b"2\n\nO 1 2 3\nH 4 5 6", 3),
    ] {
        let (mut tables, mut streamed) = (Vec::new(), Vec::new());
        for index in 0..count {
            let share = Selection { share: Share::new(index, count), ..Selection::default() };
            tables.push(read_selected(file, &share).unwrap());
            streamed.extend(
                batches("a", file, &share).into_iter().flat_map(|t| t.unwrap().values.into_f64()),
            );
        }
        let whole = read(file).unwrap();
        assert!(
            tables.iter().all(|table| table.rows < whole.rows && table.columns == whole.columns)
        );
        let joined: Vec<_> = tables.into_iter().flat_map(|table| table.values.into_f64()).collect();
        assert!(joined == streamed && joined == whole.values.into_f64(), "{count}");
    }
    let last = Selection { share: Share::new(2, 3), ..Selection::default() };
    assert!(read_selected(long + "1,a,b", &last).unwrap_err().contains("line 300002, column 3"));
}
