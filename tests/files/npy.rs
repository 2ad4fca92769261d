use top_runtime::io::Selection;

use crate::{
    assert_refused, assert_survives_damage, narrow, read, read_named, read_selected, select, wide,
};

pub fn npy(descr: &str, fortran: &str, shape: &str, data: &[u8]) -> Vec<u8> {
    let header = format!("{{'descr': {descr}, 'fortran_order': {fortran}, 'shape': {shape}, }}\n");
    [b"\x93NUMPY\x01\x00", &(header.len() as u16).to_le_bytes()[..], header.as_bytes(), data]
        .concat()
}

fn pair(code: &str, data: &[u8]) -> Vec<u8> {
    npy(&format!("'{code}'"), "False", "(1, 2)", data)
}

#[test]
fn every_type_widens_without_loss() {
    for (code, data, expected) in [
        ("|b1", vec![1, 0], narrow(&[1.0, 0.0], 2)),
        ("|u1", vec![255, 1], narrow(&[255.0, 1.0], 2)),
        ("|i1", vec![255, 1], narrow(&[-1.0, 1.0], 2)),
        ("<u2", vec![255, 255, 1, 0], narrow(&[65535.0, 1.0], 2)),
        (">i2", vec![255, 254, 1, 0], narrow(&[-2.0, 256.0], 2)),
        ("<f2", vec![0, 0x3e, 0xff, 0xfb], narrow(&[1.5, -65504.0], 2)),
        (">f4", [0.1f32, -2.0].map(f32::to_be_bytes).concat(), narrow(&[0.1, -2.0], 2)),
        ("<f8", [0.1, 1e300].map(f64::to_le_bytes).concat(), wide(&[0.1, 1e300], 2)),
        ("<i4", [16_777_217, -1].map(i32::to_le_bytes).concat(), wide(&[16_777_217.0, -1.0], 2)),
        ("<u4", [u32::MAX, 0].map(u32::to_le_bytes).concat(), wide(&[4_294_967_295.0, 0.0], 2)),
        (">i8", [1 << 60, -3].map(i64::to_be_bytes).concat(), wide(&[2f64.powi(60), -3.0], 2)),
        ("<u8", [1 << 63, 3].map(u64::to_le_bytes).concat(), wide(&[2f64.powi(63), 3.0], 2)),
    ] {
        assert_eq!(read(pair(code, &data)).unwrap().values, expected, "{code}");
    }
}

#[test]
fn either_order_reads_row_after_row() {
    let c = npy("'|u1'", "False", "(2, 3)", &[1, 2, 3, 4, 5, 6]);
    let fortran = npy("'|u1'", "True", "(2, 3)", &[1, 4, 2, 5, 3, 6]);
    for file in [c, fortran] {
        assert_eq!(read(&file).unwrap().values, narrow(&[1.0, 2.0, 3.0, 4.0, 5.0, 6.0], 3));
        let chosen = read_selected(&file, &select(&["3", "1"], None)).unwrap();
        assert_eq!((chosen.columns, chosen.values), (2, narrow(&[3.0, 1.0, 6.0, 4.0], 2)));
    }
}

#[test]
fn a_bad_element_is_named_unless_its_column_is_left_out() {
    let mut values = vec![1.0f32; 200_000];
    values[150_001] = f32::NAN;
    let data: Vec<u8> = values.iter().flat_map(|value| value.to_le_bytes()).collect();
    let file = npy("'<f4'", "False", "(100000, 2)", &data);
    assert_refused(&file, "element [75000, 1] is NaN");
    assert_eq!(read_selected(&file, &select(&["1"], None)).unwrap().rows, 100_000);
    assert_refused(pair("<f2", &[0, 0x7c, 0, 0]), "element [0, 0] is infinite");
    let inexact = [0, i64::MAX].map(i64::to_le_bytes).concat();
    assert_refused(pair("<i8", &inexact), "element [0, 1] is an integer too large");
}

#[test]
fn a_header_is_not_trusted() {
    let claiming = |shape| npy("'<f8'", "False", shape, &[0; 16]);
    assert_refused(claiming("(1000000000000, 2)"), "but the file holds 16");
    assert_refused(claiming("(1, 1)"), "describes 8 bytes of data, but the file holds 16");
    assert_refused(claiming("(4294967296, 4294967296)"), "more data than a file can hold");
    assert_refused(claiming("(2, 0)"), "shape [2, 0]");
    assert_refused(claiming("(-1, 2)"), "damaged");
    assert_refused(&claiming("(1, 2)")[..30], "damaged");
    assert_refused(b"\x93NUMPY\x02\x00\xff\xff\xff\xff", "the limit is 10000");
    assert_refused(pair("<c8", &[0; 16]), "type is `<c8`");
    assert_refused(pair("|O", &[0; 16]), "type is `|O`");
    assert_refused(npy("[('a', [('b', '<i4')])]", "False", "(1,)", &[0; 4]), "nested records");
}

#[test]
fn further_axes_are_flattened_in_either_order() {
    let c = npy("'|u1'", "False", "(2, 2, 3)", &Vec::from_iter(0..12));
    let fortran = npy("'|u1'", "True", "(2, 2, 3)", &[0, 6, 3, 9, 1, 7, 4, 10, 2, 8, 5, 11]);
    for table in [c, fortran].map(|file| read(file).unwrap()) {
        assert_eq!(table.values, narrow(&Vec::from_iter((0..12u8).map(f32::from)), 6));
        assert!(table.notes[0].contains("as 2 rows of 6 values"));
    }
}

#[test]
fn records_are_named_columns() {
    let descr = "[('x', '<i2'), ('tag', '|S2'), ('y', '|u1')]";
    let file = npy(descr, "False", "(2,)", b"\xff\xffa\0\x05\x02\0bc\x06");
    assert_survives_damage(&file);
    let table = read_selected(file, &select(&[], Some("tag"))).unwrap();
    assert_eq!(table.values, narrow(&[-1.0, 5.0, 2.0, 6.0], 2));
    assert_eq!(table.ids.unwrap(), ["a", "bc"]);
}

#[test]
fn an_array_of_many_pages_keeps_its_order_and_can_skip_rows() {
    let mut values = Vec::from_iter((0..1_200_000).map(|at| at as f32));
    values[900_001] = f32::NAN;
    let data: Vec<u8> = values.iter().flat_map(|value| value.to_le_bytes()).collect();
    let skipping = Selection { skip_bad_rows: true, ..Selection::default() };
    let table = read_selected(npy("'<f4'", "False", "(400000, 3)", &data), &skipping).unwrap();
    values.drain(900_000..900_003);
    assert!(table.skipped == [300_000] && table.values == narrow(&values, 3));
}

#[test]
fn vectors_follow_their_lengths() {
    let read =
        |name, bytes: &[u8]| read_named(name, bytes, &Selection::default()).map(|t| t.values);
    assert_eq!(
        read("a.bvecs", b"\x02\0\0\0\x07\xff\x02\0\0\0\x01\x02"),
        Ok(narrow(&[7.0, 255.0, 1.0, 2.0], 2))
    );
    assert_eq!(
        read("a.ivecs", &[1, -5, 1, 6].map(i32::to_le_bytes).concat()),
        Ok(wide(&[-5.0, 6.0], 1))
    );
    let ragged = [1, 0, 3, 0, 0, 0].map(i32::to_le_bytes).concat();
    assert!(read("a.fvecs", &ragged).unwrap_err().contains("vector 1 has another length"));
    assert!(read("a.fvecs", &[255; 8]).unwrap_err().contains("claims 4294967295 values"));
}
