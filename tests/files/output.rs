use std::{fs, path::Path};

use top_runtime::io::{self, Format, Output, Selection, Staged, Table};

fn save(folder: &Path, format: Format, output: &Output) {
    let mut files = Staged::new();
    files.add_in(folder, "out", format, output).unwrap();
    files.commit().unwrap();
}

fn load(folder: &Path, name: &str) -> Table {
    io::read(folder.join(name), &Selection::default()).unwrap()
}

fn csv(output: &Output) -> String {
    let mut bytes = Vec::new();
    output.write_csv("out", &mut bytes).unwrap();
    String::from_utf8(bytes).unwrap()
}

fn names_in(folder: &Path) -> Vec<std::ffi::OsString> {
    fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().file_name()).collect()
}

#[test]
fn numbers_round_trip() {
    let folder = tempfile::tempdir().unwrap();
    let wide = [0.1 + 0.2, -0.0, 5e-324, f64::MAX, 1e15 + 0.5, 2f64.powi(53) + 2.0];
    let narrow = [0.1, f32::MIN_POSITIVE, 16_777_216.0, f32::MAX];
    for (format, name) in [(Format::Csv, "out.csv"), (Format::Npy, "out.npy")] {
        save(folder.path(), format, &Output::matrix(&wide[..], 3));
        let table = load(folder.path(), name);
        let bits: Vec<_> = table.values.into_f64().into_iter().map(f64::to_bits).collect();
        assert_eq!((table.columns, bits), (3, wide.map(f64::to_bits).to_vec()));

        save(folder.path(), format, &Output::column(&narrow[..]));
        let values = load(folder.path(), name).values.into_f64();
        assert_eq!(values.into_iter().map(|value| value as f32).collect::<Vec<_>>(), narrow);
    }
}

#[test]
fn csv_has_a_header_that_is_no_formula() {
    assert_eq!(csv(&Output::column(&[true, false][..])), "out\n1\n0\n");
    assert_eq!(csv(&Output::matrix(&[1i64, -2, 3, 4][..], 2)), "x1,x2\n1,-2\n3,4\n");
    let records = Output::records([("=1+1", [7u32][..].into()), ("a,b", [0.5][..].into())]);
    assert_eq!(csv(&records), "'=1+1,\"a,b\"\n7,0.5\n");
}

#[test]
fn a_relation_keeps_its_unmatched_queries() {
    let relation = Output::relation(&[0, 2, 2, 3], &[4, 1, 0], &[0.5f32, 1.0, 2.5][..]);
    assert_eq!(csv(&relation), "query,target,distance\n0,4,0.5\n0,1,1.0\n1,,\n2,0,2.5\n");
}

#[test]
fn a_relation_is_three_arrays_shaped_by_k() {
    let folder = tempfile::tempdir().unwrap();
    let (target, distance) = ([4, 1, 0, 2], [0.5f32, 1.0, 2.5, 3.0]);
    for (offsets, columns) in [([0, 2, 4], 2), ([0, 1, 4], 1)] {
        save(folder.path(), Format::Npy, &Output::relation(&offsets, &target, &distance[..]));
        let [read_offsets, read_target, read_distance] = ["offsets", "target", "distance"]
            .map(|part| load(folder.path(), &format!("out.{part}.npy")));
        assert_eq!((read_target.columns, read_distance.columns), (columns, columns));
        assert_eq!(read_offsets.values.into_f64(), offsets.map(|offset| offset as f64));
        assert_eq!(read_target.values.into_f64(), target.map(f64::from));
        assert_eq!(read_distance.values, crate::narrow(&distance, columns));
    }
}

#[test]
#[cfg(target_endian = "little")]
fn records_are_a_structured_array() {
    let folder = tempfile::tempdir().unwrap();
    let columns = [("step", [1u32, 2][..].into()), ("done", [false, true][..].into())];
    save(folder.path(), Format::Npy, &Output::records(columns));
    let bytes = fs::read(folder.path().join("out.npy")).unwrap();
    let (header, data) = bytes.split_at(128);
    assert!(String::from_utf8_lossy(header).contains(r#"[("step", '<u4'), ("done", '<b1')]"#));
    assert_eq!(data, [1, 0, 0, 0, 0, 2, 0, 0, 0, 1]);
}

#[test]
fn a_failed_set_leaves_the_folder_as_it_was() {
    let folder = tempfile::tempdir().unwrap();
    let (old, column) = (folder.path().join("old.csv"), Output::column(&[1.0][..]));
    fs::write(&old, "old").unwrap();
    let mut files = Staged::new();
    files.add(&old, "old", &column).unwrap();
    files.add(folder.path().join("new.npy"), "new", &column).unwrap();
    let errors = [
        files.add(&old, "again", &column),
        files.add(folder.path().join("new.xlsx"), "new", &column),
        files.add_with(folder.path().join("report"), |_| Err(std::io::Error::other("disk full"))),
        files.add_with(folder.path(), |_| Ok(())),
    ];
    let causes = errors.map(|error| error.unwrap_err().cause);
    let extension = &Format::expected();
    assert_eq!(causes, ["two outputs have this name", extension, "disk full", "is a directory"]);
    drop(files);
    assert_eq!(names_in(folder.path()), ["old.csv"]);
    assert_eq!(fs::read_to_string(old).unwrap(), "old");
}

#[test]
#[cfg(unix)]
fn a_link_is_written_through() {
    let folder = tempfile::tempdir().unwrap();
    let (real, link) = (folder.path().join("real"), folder.path().join("out.csv"));
    fs::write(&real, "old").unwrap();
    std::os::unix::fs::symlink(&real, &link).unwrap();
    save(folder.path(), Format::Csv, &Output::column(&[1u32][..]));
    assert!(link.is_symlink());
    assert_eq!(fs::read_to_string(real).unwrap(), "out\n1\n");
}

#[test]
fn texts_stay_text_in_any_spreadsheet() {
    let texts = ["007", "-5", "=1+1", " @a", "a;=b", "c,\"d\"", ""];
    let expected = "out\n007\n-5\n'=1+1\n' @a\n\"a;'=b\"\n\"c,\"\"d\"\"\"\n\"\"\n";
    assert_eq!(csv(&Output::texts(texts)), expected);

    let folder = tempfile::tempdir().unwrap();
    save(folder.path(), Format::Npy, &Output::texts(["Müller", ""]));
    let as_text = Selection { content: io::Content::Text, ..Selection::default() };
    assert_eq!(io::read(folder.path().join("out.npy"), &as_text).unwrap().texts, [["Müller", ""]]);
}

#[test]
fn ids_and_row_numbers_come_first() {
    let ids = ["a", "b", "c"].map(String::from);
    let labels = Output::column(&[2u32, 0][..]).with_rows(&[0, 2]);
    assert_eq!(csv(&labels), "row,out\n0,2\n2,0\n");
    assert_eq!(csv(&labels.clone().starting_at(5)), "row,out\n5,2\n7,0\n");
    assert_eq!(
        csv(&labels.with_row_ids("shop", &ids).with_value_ids(&ids)),
        "shop,out\na,c\nc,a\n"
    );
    let paths = Output::paths(&[0, 2, 3], Output::texts(["s", "t", "u"]));
    assert_eq!(csv(&paths), "pair,step,node\n0,0,s\n0,1,t\n1,0,u\n");
}

#[test]
fn a_long_relation_is_written_in_order() {
    let counts = (0..3000).map(|query| if query == 7 { 40_000 } else { query % 40 });
    let offsets: Vec<usize> = [0]
        .into_iter()
        .chain(counts)
        .scan(0, |end, n| {
            *end += n;
            Some(*end)
        })
        .collect();
    let target = Vec::from_iter(0..offsets[3000] as u32);
    let mut expected = "query,target,distance\n".to_owned();
    for (query, span) in offsets.windows(2).enumerate() {
        expected.extend((span[0] == span[1]).then(|| format!("{query},,\n")));
        expected.extend((span[0]..span[1]).map(|pair| format!("{query},{pair},{pair}\n")));
    }
    assert!(csv(&Output::relation(&offsets, &target, &target[..])) == expected);
}
