//! The vertices of a PLY file. `ply-rs-bw` parses what precedes them, and they are read in bulk.

use ply_rs_bw::{
    parser::{Parser, Reader},
    ply::{DefaultElement, ElementDef, Encoding, PropertyDef, PropertyType, ScalarType},
};

use super::{records::Records, unreadable};
use crate::io::{
    Selection, Table,
    binary::{
        columns,
        element::{Class, Element},
    },
    error::{Fault, quoted},
    schema::Schema,
    text::{lines::Lines, rows::line_breaks},
};

pub fn read(bytes: Vec<u8>, selection: &Selection) -> Result<Table, Fault> {
    let (parser, mut reader) = (Parser::<DefaultElement>::new(), Reader::new(&bytes[..]));
    let header = parser.read_header(&mut reader).map_err(unreadable("PLY"))?;
    let mut claimed = 0usize;
    let is_too_many = |element: &&ElementDef| {
        claimed = claimed.saturating_add(element.count);
        claimed > bytes.len()
    };
    if let Some(element) = header.elements.values().find(is_too_many) {
        let (name, count) = (quoted(&element.name), element.count);
        return Err(Fault::new(format!(
            "the header claims {count} of {name}, more than the file holds"
        )));
    }
    let mut elements = header.elements.values();
    let vertices = loop {
        match elements.next().ok_or_else(|| Fault::new("found no vertices, so no coordinates"))? {
            element if ["vertex", "point"].contains(&&*element.name) => break element,
            other => parser
                .read_payload_for_element(&mut reader, other, &header)
                .map_err(unreadable("PLY"))?,
        };
    };
    let (data, rows) = (reader.into_inner(), vertices.count);
    let is_big_endian = header.encoding == Encoding::BinaryBigEndian;
    let scalar =
        |property: &PropertyDef| Some((property.name.clone(), element(property, is_big_endian)?));
    let (names, elements): (_, Vec<_>) = vertices.properties.values().map_while(scalar).unzip();
    let schema = Schema::spatial(names);

    if header.encoding == Encoding::Ascii {
        let (text, above) =
            (String::from_utf8_lossy(data), line_breaks(&bytes[..bytes.len() - data.len()]));
        return columns::read(&schema, &Lines::take(&mut text.lines(), rows, above)?, selection);
    }
    if elements.len() < vertices.properties.len() {
        return Err(Fault::new("the vertices hold lists; save the file as ASCII, or without them"));
    }
    columns::read(&schema, &Records::new(data, rows, elements)?, selection)
}

/// `None` for a list.
fn element(property: &PropertyDef, is_big_endian: bool) -> Option<Element> {
    let PropertyType::Scalar(scalar) = &property.data_type else { return None };
    let (class, size) = match scalar {
        ScalarType::Char => (Class::Signed, 1),
        ScalarType::UChar => (Class::Unsigned, 1),
        ScalarType::Short => (Class::Signed, 2),
        ScalarType::UShort => (Class::Unsigned, 2),
        ScalarType::Int => (Class::Signed, 4),
        ScalarType::UInt => (Class::Unsigned, 4),
        ScalarType::Float => (Class::Float, 4),
        ScalarType::Double => (Class::Float, 8),
    };
    Element::new(class, size, is_big_endian)
}
