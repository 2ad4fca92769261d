//! LAS and LAZ scans, through the `las` crate.

use std::io::Cursor;

use las::{Header, PointData, Reader, raw};

use super::{guard::guarded, laz, unreadable};
use crate::io::{Selection, Table, Values, binary::columns, error::Fault, schema::Schema};

/// Points are decoded in pieces of this size, so that a false count sets nothing aside.
const PIECE_BYTES: usize = 1 << 22;
/// Where LAS 1.4 says how to find its extended records.
const EXTENDED_RECORDS: std::ops::Range<usize> = 235..247;

type Column = fn(&PointData, &mut Vec<f64>);

const COLUMNS: &[(&str, Column)] = &[
    ("x", |points, out| out.extend(points.x())),
    ("y", |points, out| out.extend(points.y())),
    ("z", |points, out| out.extend(points.z())),
    ("intensity", |points, out| out.extend(points.intensity().map(f64::from))),
    ("classification", |points, out| out.extend(points.classification().map(f64::from))),
    ("return_number", |points, out| out.extend(points.return_number().map(f64::from))),
    ("red", |points, out| out.extend(points.rgb().into_iter().flatten().map(|c| f64::from(c.0)))),
    ("green", |points, out| out.extend(points.rgb().into_iter().flatten().map(|c| f64::from(c.1)))),
    ("blue", |points, out| out.extend(points.rgb().into_iter().flatten().map(|c| f64::from(c.2)))),
];

pub fn read(mut bytes: Vec<u8>, selection: &Selection) -> Result<Table, Fault> {
    let header = raw::Header::read_from(&bytes[..]).map_err(unreadable("LAS"))?;
    // The crate allocates whatever an extended record claims, and they hold no points.
    bytes.get_mut(EXTENDED_RECORDS).filter(|_| header.evlr.is_some()).unwrap_or_default().fill(0);
    let rows = header.large_file.map_or(0, |large| large.number_of_point_records);
    let rows = rows.max(header.number_of_point_records.into());
    if rows > u32::MAX.into() {
        return Err(Fault::new("the header claims more points than the file holds"));
    }
    let described = Header::new(Cursor::new(&bytes)).map_err(unreadable("LAS"))?;
    let format = *described.point_format();
    if format.is_compressed {
        laz::check(&described, &bytes, header.offset_to_point_data as usize)?;
    }
    let mut reader = guarded("LAS", || Reader::new(Cursor::new(bytes)))?;
    let columns = &COLUMNS[..COLUMNS.len() - if format.has_color { 0 } else { 3 }];
    let (mut pieces, piece_rows) = (Vec::new(), PIECE_BYTES as u64 / u64::from(format.len()));
    loop {
        match guarded("LAS", || reader.read_points(piece_rows))? {
            piece if piece.is_empty() => break,
            piece => pieces.push(piece),
        }
    }
    let column = |column: usize| {
        let mut values = Vec::with_capacity(pieces.iter().map(PointData::len).sum());
        pieces.iter().for_each(|piece| columns[column].1(piece, &mut values));
        Ok(Values::of(values, 1))
    };
    let names = columns.iter().map(|&(name, _)| name.to_owned()).collect();
    columns::read(&Schema::spatial(names), &column, selection)
}
