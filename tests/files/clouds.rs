//! PLY, PCD, LAS and LAZ.
#![cfg(feature = "clouds")]

use std::io::Cursor;

use top_runtime::io::{self, Output, Selection, Staged};

use crate::{assert_refused, assert_survives_damage, narrow, read, read_selected, select, wide};

const POINTS: [f32; 6] = [1.0, 2.5, -3.0, 4.0, 5.0, 6.0];
/// Where the record that describes the compression starts in [`las`].
const LAZ_RECORD: usize = 375 + 54;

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

fn las(format: u8, is_compressed: bool) -> Vec<u8> {
    let mut header = las::Builder::from((1, 4));
    header.point_format = las::point::Format::new(format).unwrap();
    header.point_format.extra_bytes = u16::from(format > 6);
    header.point_format.is_compressed = is_compressed;
    header.transforms.x.offset = 500_000.0;
    let mut writer =
        las::Writer::new(Cursor::new(Vec::new()), header.into_header().unwrap()).unwrap();
    for (x, y, z, intensity) in [(500_001.0, 2.5, -3.0, 9), (500_004.0, 5.0, 6.0, 8)] {
        let mut point = las::Point { x, y, z, intensity, ..Default::default() };
        point.gps_time = (format >= 6).then_some(0.0);
        point.color = (format >= 7).then(Default::default);
        point.nir = (format >= 8).then_some(0);
        point.extra_bytes = vec![0; usize::from(format > 6)];
        writer.write_point(point).unwrap();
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
    for file in [las(0, false), las(0, true), las(6, true), las(7, true), las(8, true)] {
        assert_eq!(
            read(&file).unwrap().values,
            wide(&[500_001.0, 2.5, -3.0, 500_004.0, 5.0, 6.0], 3)
        );
        let intensity = read_selected(&file, &select(&["intensity"], None)).unwrap();
        assert_eq!(intensity.values.into_f64(), [9.0, 8.0]);
    }
    assert_survives_damage(&las(0, false));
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
    let empties = "element a 90\nelement b 90\nelement vertex 0\nproperty float x\nend_header\n";
    assert_refused(format!("ply\nformat binary_big_endian 1.0\n{empties}"), "claims 90 of `b`");
    assert_refused(pcd("binary", huge, &[0; 26]), "more than the file holds");
    assert_refused(pcd("binary_compressed", huge, &compressed()), "which the file does not hold");

    let mut without_items = las(0, true);
    without_items[LAZ_RECORD + 32] = 0;
    assert_refused(without_items, "does not describe the file's points");
}

/// Where a scan's points start. In LAZ, the offset of the table of chunks comes first.
fn points_of(file: &[u8]) -> usize {
    las::raw::Header::read_from(file).unwrap().offset_to_point_data as usize
}

#[test]
fn a_false_size_of_a_layer_is_refused() {
    let mut file = las(6, true);
    let first_layer = points_of(&file) + 8 + 30 + 4;
    file[first_layer..][..4].fill(0xff);
    assert_refused(file, "claim more data than the file holds");
}

/// The decoder panics if chunks vary in size and their table is empty.
#[test]
fn a_damaged_scan_is_one_error_and_prints_no_panic() {
    let mut file = las(0, true);
    let table = i64::from_le_bytes(*file[points_of(&file)..].first_chunk().unwrap()) as usize;
    file[LAZ_RECORD + 12..][..4].fill(0xff);
    file[table + 4] = 0;
    let scan = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&scan, file).unwrap();
    let mut topc = std::process::Command::new(env!("CARGO_BIN_EXE_topc"));
    let run =
        topc.args(["run", "kmeans", &format!("data={}", scan.path().display())]).output().unwrap();
    let message = String::from_utf8(run.stderr).unwrap();
    assert!(message.contains("its data is damaged") && !message.contains("panic"), "{message}");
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
