//! Word lists, columns of text and flags, places, and XYZ files.

use top_runtime::io::{Content, Selection, Table};

use crate::{assert_refused, read, read_named, read_selected, select, wide};

fn read_as(
    name: &str,
    bytes: impl AsRef<[u8]>,
    content: Content,
    columns: &[&str],
) -> Result<Table, String> {
    read_named(name, bytes, &Selection { content, ..select(columns, None) })
}

fn texts(name: &str, text: &str, columns: &[&str]) -> Vec<String> {
    read_as(name, text, Content::Text, columns).unwrap().texts.remove(0)
}

#[test]
fn a_word_list_is_verbatim() {
    let words = ["name", "007", "a, \"b\"", "", " Müller", "# c"];
    for end in ["\n", "\r\n", "\r"] {
        assert_eq!(
            texts("words.txt", &format!("\u{feff}{}{end}{end}", words.join(end)), &[]),
            words
        );
    }
    let error = read_as("words", b"a\nK\xf6ln\n", Content::Text, &[]).unwrap_err();
    assert!(error.contains("line 2") && error.contains("not UTF-8"), "{error}");
}

#[test]
fn a_word_list_may_be_its_own_numbers() {
    let both =
        Selection { content: Content::Text, numbers: vec!["1".into()], ..Selection::default() };
    let table = read_selected("007\n2\n", &both).unwrap();
    assert_eq!(table.numbers, [[7.0, 2.0]]);
    assert_eq!(table.texts, [["007", "2"]]);
}

#[test]
fn a_column_of_text_needs_no_numbers_beside_it() {
    let expected = ["12 Mill St, Ayr", "6\" nail"];
    for (text, columns) in [
        ("name\n\"12 Mill St, Ayr\"\n\"6\"\" nail\"\n", &[][..]),
        ("12 Mill St, Ayr\n6\" nail\n", &[]),
        ("id,place\n1,\"12 Mill St, Ayr\"\n2,6\" nail\n", &[]),
        ("Places, 2024\n\ntown;place;\nA;12 Mill St, Ayr;\n;;\nB; 6\" nail ;\n", &["place"]),
        ("5\t12 Mill St, Ayr\n6\t6\" nail\n", &["2"]),
    ] {
        assert_eq!(texts("table.csv", text, columns), expected, "{text:?}");
    }
    let error = read_as("table.csv", "a,b\nc,d\n", Content::Text, &[]).unwrap_err();
    assert!(error.contains("pick one of `a`, `b`"), "{error}");
}

#[test]
fn flags_are_a_column_but_no_coordinates() {
    for text in ["open\nyes\nNO\nTrue\n", "TRUE\nfalse\nyes\n", "id,open\n7,yes\n3,no\n9,yes\n"] {
        let table = read_as("open.csv", text, Content::Column, &[]).unwrap();
        assert_eq!(table.values, wide(&[1.0, 0.0, 1.0], 1), "{text:?}");
    }
    assert_refused("x,y\n1,2\n3,yes\n", "`yes` is not a number");
}

#[test]
fn further_columns_are_no_coordinates() {
    let further = Selection {
        numbers: vec!["open".into(), "mass".into()],
        texts: vec!["chain".into()],
        ..Selection::default()
    };
    let table =
        read_selected("x,chain,open,mass,y\n1,007,yes,2.5,2\n3,8,0,4,4\n", &further).unwrap();
    assert_eq!(table.values, wide(&[1.0, 2.0, 3.0, 4.0], 2));
    assert_eq!(
        (table.numbers, table.texts),
        (vec![vec![1.0, 0.0], vec![2.5, 4.0]], vec![vec!["007".to_owned(), "8".to_owned()]])
    );
}

#[test]
fn latitude_and_longitude_are_found_by_name() {
    for (text, columns) in [
        ("lat,lon\n50,8\n", &[][..]),
        ("Longitude,people,Latitude\n8,1000,50\n", &[]),
        ("stop_lng,stop_lat\n8,50\n", &["stop_lng", "stop_lat"]),
        ("decimalLongitude,decimalLatitude\n8,50\n", &[]),
        ("a,b\n50,8\n", &[]),
    ] {
        assert_eq!(
            read_as("p", text, Content::Places, columns).unwrap().values,
            wide(&[50.0, 8.0], 2),
            "{text:?}"
        );
    }
}

#[test]
fn an_xyz_file_gives_its_first_frame_and_its_cell() {
    let comment =
        "Lattice=\"4 0 0 0 5 0 0 0 6\" Properties=species:S:1:q:R:1:pos:R:3 pbc=\"T F T\"";
    let extended = format!("2\n{comment}\nO -1 1 2 3\nH 0.5 4 5 6\n").repeat(2);
    let atoms = wide(&[1.0, 2.0, 3.0, 4.0, 5.0, 6.0], 3);
    for text in [
        &extended,
        " 2\r\nwater, 2 of 3\r\n O 1 2 3\r\n H 4 5 0.6D1\r\n\r\n",
        "2\rwater\rO 1 2 3\rH 4 5 6\r",
        "2\n\n8 1 2 3\n1 4 5 6\n",
    ] {
        assert_eq!(read(text).unwrap().values, atoms, "{text:?}");
    }
    assert_eq!(
        read_selected(&extended, &select(&[], Some("species"))).unwrap().ids.unwrap(),
        ["O", "H"]
    );
    let cell = read_as("a.xyz", &extended, Content::Cell, &[]).unwrap();
    assert_eq!(cell.values, wide(&[4.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 6.0], 3));
    assert_eq!(
        read_as("scan.xyz", "1 2 3 255\n4 5 6 9\n", Content::Points, &[]).unwrap().values,
        atoms
    );

    assert_refused(
        "1\nProperties=pos:R:3:q:R:16000000\n1 2 3\n",
        "line 2: `Properties` claims more",
    );
    assert_refused("99999999999\n\nO 1 2 3\n", "claims 99999999999 points, but 1 follow");
    assert_refused("1\n\nO 1 2 3\nH 4 5 6\n", "line 4: the header claims 1 points, but more");
    assert_refused("2\n\nO 1 2 3\nH 4 x 6\n", "line 4, column 3: `x` is not a number");
}

#[test]
fn a_dense_matrix_is_stored_by_columns() {
    let file = "%%MatrixMarket matrix array real general\n% made by hand\n3 2\n1\n2\n3\n4\n5\n6\n";
    for saved in
        [file.into(), format!("\u{feff}{file}"), file.replace('\n', "\r"), file.to_lowercase()]
    {
        assert_eq!(read(saved).unwrap().values, wide(&[1.0, 4.0, 2.0, 5.0, 3.0, 6.0], 2));
    }
    assert_refused(
        "%%MatrixMarket matrix array real general\n0 16000000\n",
        "cannot hold points of",
    );
    assert_refused(file.replace("3 2", "2 2"), "it has 4 entries, but it has 6");
    assert_refused(
        file.replace("array", "coordinate").replace("3 2", "3 2 6"),
        "a sparse matrix is a graph",
    );
}
