//! Checks the sizes that a LAZ file claims, for which the `laz` crate would set memory aside.

use las::Header;

use crate::io::{binary::word, error::Fault};

/// `start` is where the points begin in `bytes`.
pub fn check(header: &Header, bytes: &[u8], start: usize) -> Result<(), Fault> {
    let (undescribed, mut layers) =
        (|| Fault::new("the LAZ record does not describe the file's points"), 0);
    let record = header.laz_vlr().map_err(|_| undescribed())?;
    let mut point_bytes = 0;
    for item in record.items() {
        layers += layers_of(item.item_type().into(), item.size()).ok_or_else(undescribed)?;
        point_bytes += usize::from(item.size());
    }
    if point_bytes != usize::from(header.point_format().len()) {
        return Err(undescribed());
    }
    let damaged = || Fault::new("the compressed points claim more data than the file holds");
    if chunk_count(bytes, start).is_some_and(|chunks| chunks > bytes.len()) {
        return Err(damaged());
    }

    // After the table's offset, a layered chunk has its first point, its number of points, the size
    // of each layer, and the layers.
    let (mut at, mut left) = (start + 8, header.number_of_points());
    while layers > 0 && left > 0 {
        let field = |index: usize| word(bytes, at + point_bytes + 4 * index).ok_or_else(damaged);
        let points = match record.uses_variable_size_chunks() {
            true => field(0)? as u64,
            false => record.chunk_size().into(),
        };
        let data = (1..=layers).map(field).sum::<Result<usize, _>>()?;
        (at, left) = (at + point_bytes + 4 * (1 + layers) + data, left.saturating_sub(points));
        if at > bytes.len() {
            return Err(damaged());
        }
    }
    Ok(())
}

/// The layers of a type of item, by its code, if it can have this size. Before LAS 1.4 there are none.
fn layers_of(code: u16, size: u16) -> Option<usize> {
    match (code, size) {
        (0, 1..) | (6, 20) | (7, 8) | (8, 6) | (9, 29) => Some(0),
        (10, 30) => Some(9),
        (11, 6) | (13, 29) => Some(1),
        (12, 8) => Some(2),
        (14, 1..) => Some(size.into()),
        _ => None,
    }
}

/// What the table of chunks claims, if there is one.
fn chunk_count(bytes: &[u8], start: usize) -> Option<usize> {
    let offset =
        |at: usize| usize::try_from(i64::from_le_bytes(*bytes.get(at..)?.first_chunk()?)).ok();
    // A writer that cannot seek puts the table's offset at the end.
    let table = offset(start)
        .filter(|&table| table > start)
        .or_else(|| offset(bytes.len().checked_sub(8)?))?;
    word(bytes, table.checked_add(4)?)
}
