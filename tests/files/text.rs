use crate::{assert_refused, read, read_selected, select};

const VALUES: [f64; 6] = [1.5, -2.0, 1234.5, 4.25, 5.0, 0.006];

#[track_caller]
fn assert_reads(bytes: impl AsRef<[u8]>) -> Vec<String> {
    let shown = String::from_utf8_lossy(bytes.as_ref()).into_owned();
    let table = read(bytes).unwrap_or_else(|error| panic!("{shown:?}: {error}"));
    assert_eq!((table.columns, table.values.into_f64()), (2, VALUES.to_vec()), "{shown:?}");
    table.notes
}

#[test]
fn every_dialect_gives_the_same_table() {
    for text in [
        "1.5,-2\n1234.5,4.25\n5,0.006",
        "x,y\n1.5,-2\n1234.5,4.25\n5,6e-3\n",
        "\u{feff}1.5,-2\r\n1234.5,4.25\r\n5,0.006\r\n",
        "\u{feff}\u{feff}x,y\n1.5,-2\n\u{feff}x,y\n1234.5,4.25\n5,0.006",
        "x,y\r1.5,-2\r1234.5,4.25\r5,0.006\r",
        "x;y\n1,5;-2\n1234,5;4,25\n5;0,006\n",
        "1,5;\u{2212}2\n1.234,5;4,25\n5;6,0E-03\n",
        "x;y\n1.5;-2\n1'234.5;4.25\n5;0.006\n",
        "x\ty\n1,5\t-2\n1\u{a0}234,5\t4,25\n5\t0,006\n",
        "x|y\n1.5|-2\n1234.5|4.25\n5|0.006\n",
        "     1.5    -2\n  1234.5  4.25\n     5   0.006\n",
        " x , y \n +1.5 , \"-2\" \n\"1,234.5\",\t4.25\n5., .006\n",
        "x,y\n\"1,5\",-2\n\"1234,5\",\"4,25\"\n5,\"0,006\"\n",
        "\nx,y,,\n,,,\n1.5,-2,,\n\n  \n1234.5,4.25,,\n5,0.006,,\n,,,\n",
        "# x y\n1.5 -2\n# a remark\n1234.5 4.25\n5 0.006\n",
        "x,y\n1.5,-2\nx,y\n1234.5,4.25\n5,0.006\n",
    ] {
        assert_eq!(assert_reads(text), [""; 0], "{text:?}");
    }
}

#[test]
fn utf16_and_legacy_encodings_are_read() {
    let text = "\u{feff}Länge\tHöhe\r\n1.5\t-2\r\n1234.5\t4.25\r\n5\t0.006\r\n";
    assert_reads(text.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>());
    assert_reads(text.encode_utf16().flat_map(u16::to_be_bytes).collect::<Vec<_>>());
    assert_reads(b"L\xe4nge,H\xf6he\n1.5,-2\n1234.5,4.25\n5,0.006\n");
}

#[test]
fn whatever_is_left_out_gets_a_note() {
    for (text, note) in [
        ("Survey, May 2024\n\nx,y\n1.5,-2\n1234.5,4.25\n5,0.006", "a line of text above"),
        ("sep=;\nSurvey;\nx;y\nm;m\n1,5;-2\n1234,5;4,25\n5;0,006", "3 lines of text above"),
        ("x,kind,y\n1.5,g,-2\n1234.5,\"h,\ni\",4.25\n5,,0.006", "`kind` (not numeric)"),
        ("a,1.5,-2\nb,1234.5,4.25\nc,5,0.006", "column 1 (not numeric)"),
        ("storeId,x,y\n7,1.5,-2\n3,1234.5,4.25\n9,5,0.006", "`storeId` (named like an id"),
        ("x,y,Label\n1.5,-2,0\n1234.5,4.25,1\n5,0.006,0", "`Label` (named like an id"),
        (",0,1\n0,1.5,-2\n1,1234.5,4.25\n2,5,0.006", "column 1 (named like an id"),
        ("0,1\n1.5,-2.0\n1234.5,4.25\n5.0,0.006", "as the header"),
        ("town,2019,2020\na,1.5,-2\nb,1234.5,4.25\nc,5,0.006", "as the header"),
    ] {
        let notes = assert_reads(text);
        assert!(notes.iter().any(|found| found.contains(note)), "{text:?}: {notes:?}");
    }
}

#[test]
fn small_tables_keep_their_shape() {
    for (text, shape) in [
        ("7", (1, 1)),
        ("label\n0\n1\n2\n", (3, 1)),
        ("0,1\n1,0\n", (2, 2)),
        ("x,y\n", (0, 2)),
        ("width,valid,grid\n3,1,4\n", (1, 3)),
    ] {
        let table = read(text).unwrap();
        assert_eq!((table.rows, table.columns), shape, "{text:?}");
    }
}

#[test]
fn whole_numbers_are_not_misread() {
    let routes = read("Route 66,100,200\nRoute 9,300,400\n").unwrap();
    assert_eq!(routes.values.into_f64(), [100.0, 200.0, 300.0, 400.0]);
    let from_pandas = read(format!("0,1,2,kind\n{}", "7,5,9,a\n".repeat(10))).unwrap();
    assert_eq!((from_pandas.rows, from_pandas.columns), (10, 3));
    assert_eq!(read("0,1,2\n3,4,5\n".repeat(10)).unwrap().rows, 20);
    assert_refused("0,1,\n2,5,3\n4,8,6\n", "line 1, column 3: the field is empty");
}

#[test]
fn a_bad_cell_is_named_by_line_and_column() {
    for (cell, cause) in [
        ("NaN", "`NaN` is not a finite number"),
        ("-inf", "`-inf` is not a finite number"),
        ("1e999", "`1e999` is too large for f64"),
        ("", "the field is empty"),
        ("N/A", "`N/A` is not a number"),
        ("1O", "`1O` is not a number"),
        ("$5", "`$5` is not a plain number"),
        ("9007199254740993", "`9007199254740993` is an integer too large"),
    ] {
        let at = |line| format!("data, line {line}, column 2: {cause}");
        assert_refused(format!("1,{cell}\n3,4\n5,6\n"), &at(1));
        assert_refused(format!("x,y\r\n\r\n1,2\r\n3,{cell}\r\n"), &at(4));
        assert_refused(format!("{}3,{cell}", "1,2\r".repeat(5000)), &at(5001));
    }
}

#[test]
fn a_broken_table_is_refused() {
    assert_refused(
        "1,2\n3\n5,6\n",
        "line 2, column 2: the table has 2 columns, but this row has 1",
    );
    assert_refused("1,2\n3,4,0\n5,6\n", "line 2, column 3: the table has 2 columns");
    assert_refused("1\n3,4\n5,6\n", "line 1, column 2");
    assert_refused("x,y,z\n1,2\n3,4\n", "line 2, column 3");
    assert_refused("x,y\n1,2,3\n4,5,6\n", "line 1: the header has 2 names");
    assert_refused("x,y,name\n1,2,a\n3,4,\"b\n5,6,c\n", "a quote left open");
    assert_refused(" \n", "the file is empty");
    assert_refused("one\ntwo\n", "found no numbers");
    assert_refused("id,name\n1,a\n", "found no coordinates");
    assert_refused(b"PK\x03\x04\x00\x00", "a ZIP archive");
}

#[test]
fn an_ambiguous_table_is_refused() {
    assert_refused("x;y\n1.234;5\n6;7\n", "line 2, column 1: `1.234` may have decimals");
    assert_refused("x\ty\n5\t1,234\n", "line 2, column 2: `1,234` may have decimals");
    assert_refused("x;y\n1,5;2\n3;4.5\n", "line 3, column 2: `4.5` has another decimal mark");
    assert_refused("height\n1,75\n1,8\n", "one name stands above two fields");
    assert_refused("name,x\na,1\nb,2\nTotal,3\n", "line 4: the last row is marked `Total`");
}

#[test]
fn a_counting_column_needs_a_decision() {
    let text: String = (1..=20).map(|row| format!("{row},0.5,{}\n", row * row)).collect();
    assert_refused(&text, "column 1 counts up by one");
    assert_eq!(read_selected(&text, &select(&[], Some("1"))).unwrap().columns, 2);
    assert_eq!(read_selected(&text, &select(&["1", "2", "3"], None)).unwrap().columns, 3);
    assert_eq!(read(format!("x,y,z\n{text}")).unwrap().columns, 3);
}

#[test]
fn columns_are_selected_by_name_or_position() {
    let text = "shop,Lat,Lon,staff\n\"Mill, The\",1,2,n/a\n007,3,4,5\n";
    let table = read_selected(text, &select(&["lon", "2"], Some("shop"))).unwrap();
    assert_eq!(table.values.into_f64(), [2.0, 1.0, 4.0, 3.0]);
    assert_eq!(table.names.unwrap(), ["Lon", "Lat"]);
    assert_eq!(table.ids.unwrap(), ["Mill, The", "007"]);
    assert_eq!(
        read_selected(text, &select(&["height"], None)).unwrap_err(),
        "data: no column `height`; the columns are `shop`, `Lat`, `Lon`, `staff`"
    );
    let error = read_selected(b"town,x\nK\xf6ln,1\n", &select(&[], Some("town"))).unwrap_err();
    assert!(error.contains("line 2, column 1") && error.contains("is not UTF-8"), "{error}");
}

#[test]
fn columns_are_aligned_only_if_the_names_match() {
    for (names, expected, notes) in [
        (["Lat", "Lon"], [2.0, 1.0, 4.0, 3.0], 1),
        (["lon", "lat"], [1.0, 2.0, 3.0, 4.0], 0),
        (["lat", "x"], [1.0, 2.0, 3.0, 4.0], 0),
        (["lat", "lat"], [1.0, 2.0, 3.0, 4.0], 0),
    ] {
        let mut table = read("lon,lat\n1,2\n3,4\n").unwrap();
        table.align_with(&names.map(String::from));
        assert_eq!((table.values.into_f64(), table.notes.len()), (expected.to_vec(), notes));
    }
}

#[test]
fn no_random_text_panics() {
    let pieces = ["0", "1", ",", ",", ";", "\n", "\r", "\"", "x", "#", " ", ".", "\u{feff}"];
    let mut random = fastrand::Rng::with_seed(1);
    for length in (0..1000).map(|round| round % 20) {
        let text: String = (0..length).map(|_| pieces[random.usize(..pieces.len())]).collect();
        if let Ok(table) = read(text) {
            assert_eq!(table.values.into_f64().len(), table.rows * table.columns);
        }
    }
}
