//! Tells a file's format from its first bytes.

use super::{
    binary::{element::Element, npy, vecs},
    error::Fault,
    formats,
    input::Input,
    text::{market, xyz},
};

/// Files that are often mistaken for tables, by their first bytes.
const OTHERS: &[(&[u8], &str)] = &[
    (b"PK\x03\x04", "this is a ZIP archive, such as XLSX or NPZ; save the table as CSV or NPY"),
    (b"\xd0\xcf\x11\xe0", "this is an XLS workbook; save the table as CSV"),
    (b"\xfd7zXZ\0", "this file is packed with xz; unpack it, or pipe it in through `xz -dc`"),
    (
        b"\x28\xb5\x2f\xfd",
        "this file is packed with zstd; unpack it, or pipe it in through `zstd -dc`",
    ),
];

pub(super) enum Kind {
    Text,
    Xyz,
    Npy,
    Vecs(Element),
    /// A format that is parsed from all its bytes at once.
    Whole(formats::Reader),
}

impl Kind {
    /// Only the vecs formats, which start with no mark, go by the file's name.
    pub fn of(input: &Input) -> Result<Self, Fault> {
        let head = input.head();
        if let Some(element) = vecs::element(&input.extension) {
            return Ok(Self::Vecs(element));
        }
        if let Some((_, cause)) = OTHERS.iter().find(|(mark, _)| head.starts_with(mark)) {
            return Err(Fault::new(*cause));
        }
        Ok(match head {
            _ if head.starts_with(npy::MAGIC) => Self::Npy,
            _ if market::is_market(head) => Self::Whole(market::read),
            _ if let Some(reader) = formats::reader(head) => Self::Whole(reader?),
            _ if xyz::is_xyz(input) => Self::Xyz,
            _ => Self::Text,
        })
    }
}
