#![cfg(feature = "images")]

use top_runtime::io::Picture;

use crate::{assert_refused, assert_survives_damage, narrow, read};

/// Two gray blocks of 8 × 8 side by side, of 128 and 143, with this EXIF orientation.
fn jpeg(orientation: u8, width: u16, height: u16) -> Vec<u8> {
    let segment = |marker: u8, parts: &[&[u8]]| {
        let body = parts.concat();
        [&[0xff, marker, 0, body.len() as u8 + 2][..], &body].concat()
    };
    let exif: &[u8] = b"Exif\0\0II*\0\x08\0\0\0\x01\0\x12\x01\x03\0\x01\0\0\0";
    [
        vec![0xff, 0xd8],
        segment(0xe1, &[exif, &[orientation], &[0; 7]]),
        segment(0xdb, &[&[0], &[8; 64]]),
        segment(0xc0, &[&[8], &height.to_be_bytes(), &width.to_be_bytes(), &[1, 1, 0x11, 0]]),
        segment(0xc4, &[&[0x00, 0, 2], &[0; 14], &[0, 4]]),
        segment(0xc4, &[&[0x10, 1], &[0; 15], &[0]]),
        segment(0xda, &[&[1, 1, 0, 0, 63, 0]]),
        vec![0x0f, 0xbf, 0xff, 0xd9],
    ]
    .concat()
}

#[test]
fn a_photo_is_read_upright() {
    for (orientation, width, first) in
        [(1, 16, 128.0), (3, 16, 143.0), (6, 8, 128.0), (8, 8, 143.0)]
    {
        let table = read(jpeg(orientation, 16, 8)).unwrap();
        assert_eq!((table.rows, table.picture.unwrap().width), (128, width));
        assert_eq!(table.values.into_f64()[..3], [first; 3], "{orientation}");
    }
    assert_refused(jpeg(1, 60_000, 60_000), "claims 60000 × 60000 pixels");
    assert_survives_damage(&jpeg(1, 16, 8));
}

#[test]
fn a_png_keeps_its_colors_and_opacity() {
    for alpha in [None, Some(vec![255, 9])] {
        let (picture, mut file) = (Picture { width: 1, height: 2, alpha }, Vec::new());
        assert!(picture.write_png(&[0; 9], &mut file).is_err());
        picture.write_png(&[1, 2, 3, 255, 0, 6], &mut file).unwrap();
        let table = read(&file).unwrap();
        assert_eq!(
            (table.values, table.picture),
            (narrow(&[1.0, 2.0, 3.0, 255.0, 0.0, 6.0], 3), Some(picture))
        );
        assert_survives_damage(&file);
    }
}
