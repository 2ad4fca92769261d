//! PLY, PCD, LAS and LAZ.
#![cfg(feature = "clouds")]

use std::io::Cursor;

use top_runtime::io::{self, Output, Selection, Staged};

use crate::{assert_refused, assert_survives_damage, narrow, read, read_selected, select, wide};

const POINTS: [f32; 6] = [1.0, 2.5, -3.0, 4.0, 5.0, 6.0];

fn ply(format: &str, count: u64, body: &[u8]) -> Vec<u8> {
    let header = format!(
        "ply\r\nformat {format} 1.0\r\nelement camera 1\r\nproperty list uchar uchar lens\r\n\
         element vertex {count}\r\nproperty uchar red\r\nproperty float x\r\nproperty float y\r\n\
         property float z\r\nelement face 0\r\nproperty list uchar int corners\r\nend_header\r\n"
    );
    [header.as_bytes(), body].concat()
}

fn records(bytes: fn(f32) -> [u8; 4]) -> Vec<u8> {
    POINTS
        .chunks(3)
        .flat_map(|row| [7].into_iter().chain(row.iter().flat_map(move |&x| bytes(x))))
        .collect()
}

fn pcd(encoding: &str, count: u64, body: &[u8]) -> Vec<u8> {
    let header = format!(
        "# .PCD v0.7\nVERSION 0.7\nFIELDS red x y z\nSIZE 1 4 4 4\nTYPE U F F F\nCOUNT 1 1 1 1\n\
         WIDTH {count}\nHEIGHT 1\nPOINTS {count}\nDATA {encoding}\n"
    );
    [header.as_bytes(), body].concat()
}

/// The fields one after another, as one literal run of LZF.
fn compressed() -> Vec<u8> {
    let fields = [0, 3, 1, 4, 2, 5].map(|at| POINTS[at].to_le_bytes()).concat();
    [&[27, 0, 0, 0, 26, 0, 0, 0, 25, 7, 7][..], &fields].concat()
}

fn las(is_compressed: bool) -> Vec<u8> {
    let mut header = las::Builder::from((1, 4));
    header.point_format.is_compressed = is_compressed;
    header.transforms.x.offset = 500_000.0;
    let mut writer =
        las::Writer::new(Cursor::new(Vec::new()), header.into_header().unwrap()).unwrap();
    for (x, y, z, intensity) in [(500_001.0, 2.5, -3.0, 9), (500_004.0, 5.0, 6.0, 8)] {
        writer.write_point(las::Point { x, y, z, intensity, ..Default::default() }).unwrap();
    }
    writer.into_inner().unwrap().into_inner()
}

#[test]
fn every_encoding_gives_the_same_cloud() {
    let lens = |records: Vec<u8>| [vec![2, 9, 9], records].concat();
    for file in [
        ply("ascii", 2, b"2 9 9\r\n7 1 2.5 -3\r\n 7 4 5 6e0\r\n"),
        ply("binary_little_endian", 2, &lens(records(f32::to_le_bytes))),
        ply("binary_big_endian", 2, &lens(records(f32::to_be_bytes))),
        pcd("ascii", 2, b"7 1 2.5 -3\n7 4 5 6\n"),
        pcd("binary", 2, &records(f32::to_le_bytes)),
        pcd("binary_compressed", 2, &compressed()),
    ] {
        assert_eq!(read(&file).unwrap().values.widen(), narrow(&POINTS, 3).widen());
        let red = read_selected(&file, &select(&["red"], None)).unwrap();
        assert_eq!(red.values.into_f64(), [7.0; 2]);
        assert_survives_damage(&file);
    }
}

#[test]
fn a_scan_is_scaled_and_offset() {
    for file in [las(false), las(true)] {
        assert_eq!(
            read(&file).unwrap().values,
            wide(&[500_001.0, 2.5, -3.0, 500_004.0, 5.0, 6.0], 3)
        );
        let intensity = read_selected(&file, &select(&["intensity"], None)).unwrap();
        assert_eq!(intensity.values.into_f64(), [9.0, 8.0]);
    }
    assert_survives_damage(&las(false));
}

#[test]
fn a_depth_camera_s_gaps_can_be_skipped() {
    let file = pcd("ascii", 2, b"7 nan nan nan\n7 4 5 6\n");
    assert_refused(&file, "column `x` of line 11 is NaN");
    let table = read_selected(&file, &Selection { skip_bad_rows: true, ..Selection::default() });
    assert_eq!(table.unwrap().row_numbers(), [1]);
}

#[test]
fn a_false_count_is_refused() {
    let huge = 1 << 40;
    assert_refused(ply("binary_big_endian", huge, &[0]), "more than the file holds");
    assert_refused(ply("ascii", 3, b"0\n7 1 2 3\n"), "claims 3 points, but 1 follow");
    assert_refused(pcd("binary", huge, &[0; 26]), "more than the file holds");
    assert_refused(pcd("binary_compressed", huge, &compressed()), "which the file does not hold");

    const LAZ_ITEMS: usize = 375 + 54 + 32;
    let mut without_items = las(true);
    without_items[LAZ_ITEMS] = 0;
    assert_refused(without_items, "does not describe the file's points");
}

#[test]
fn points_are_written_as_a_cloud() {
    let folder = tempfile::tempdir().unwrap();
    let (path, mut files) = (folder.path().join("cloud.ply"), Staged::new());
    assert!(files.add(&path, "cloud", &Output::matrix(&POINTS[..], 6)).is_err());
    files.add(&path, "cloud", &Output::matrix(&POINTS[..], 3)).unwrap();
    files.commit().unwrap();
    assert_eq!(io::read(path, &Selection::default()).unwrap().values, narrow(&POINTS, 3));
}
