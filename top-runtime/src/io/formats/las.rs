//! LAS and LAZ scans, through the `las` crate.

use std::io::Cursor;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

use las::{Header, PointData, Reader, raw};

use super::unreadable;
use crate::io::binary::columns;
use crate::io::error::Fault;
use crate::io::schema::Schema;
use crate::io::{Selection, Table, Values};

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
    if rows > u32::MAX.into() || !has_sound_chunks(&header, &bytes) {
        return Err(Fault::new("the header claims more points than the file holds"));
    }
    let described = Header::new(Cursor::new(&bytes)).map_err(unreadable("LAS"))?;
    let format = *described.point_format();
    if format.is_compressed && !has_sound_items(&described) {
        return Err(Fault::new("the LAZ record does not describe the file's points"));
    }
    let mut reader =
        Reader::new(Cursor::new(Arc::<[u8]>::from(bytes))).map_err(unreadable("LAS"))?;
    let columns = &COLUMNS[..COLUMNS.len() - if format.has_color { 0 } else { 3 }];
    let mut pieces = Vec::new();
    loop {
        // The decompressor trusts its input, and may panic if that is damaged.
        let decode = || reader.read_points((PIECE_BYTES / usize::from(format.len())) as u64);
        let piece = catch_unwind(AssertUnwindSafe(decode))
            .map_err(|_| Fault::new("the compressed points are damaged"))?;
        match piece.map_err(unreadable("LAS"))? {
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

/// The `laz` crate sets memory aside for as many chunks as their table claims.
fn has_sound_chunks(header: &raw::Header, bytes: &[u8]) -> bool {
    let offset =
        |at: usize| usize::try_from(i64::from_le_bytes(*bytes.get(at..)?.first_chunk()?)).ok();
    let start = header.offset_to_point_data as usize;
    // A writer that cannot seek puts the table's offset at the end.
    let table = offset(start)
        .filter(|&table| table > start)
        .or_else(|| offset(bytes.len().checked_sub(8)?));
    let chunks = table.and_then(|table| bytes.get(table.checked_add(4)?..)?.first_chunk());
    let is_compressed = header.point_data_record_format >= 64;
    !is_compressed
        || chunks.is_none_or(|&chunks| u32::from_le_bytes(chunks) as usize <= bytes.len())
}

/// The `laz` crate panics unless the compressed items make up a point.
fn has_sound_items(header: &Header) -> bool {
    // The size of each type of item, by its code. Extra bytes have any size.
    const SIZES: [(u16, u16); 8] =
        [(6, 20), (7, 8), (8, 6), (9, 29), (10, 30), (11, 6), (12, 8), (13, 29)];
    let fits = |&(code, size): &(u16, u16)| {
        SIZES.contains(&(code, size)) || ([0, 14].contains(&code) && size > 0)
    };
    header.laz_vlr().is_ok_and(|record| {
        let items = record.items().iter().map(|item| (item.item_type().into(), item.size()));
        let total = items.map(|item| fits(&item).then_some(u64::from(item.1)));
        total.sum::<Option<u64>>() == Some(header.point_format().len().into())
    })
}
