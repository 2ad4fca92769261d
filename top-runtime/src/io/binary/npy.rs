//! NumPy's NPY format: `npyz` parses the header, and the data is read in bulk.

use npyz::{DType, Endianness, Field, NpyHeader, Order, TypeChar, TypeStr};

use super::{
    array::Array,
    columns::{self, Columns, as_texts},
    element::{Class, Element},
};
use crate::io::{
    MAX_COLUMNS, Selection, Table, Values,
    error::{Fault, quoted},
    input::Input,
    schema::Schema,
};

pub const MAGIC: &[u8] = b"\x93NUMPY";

/// NumPy's own limit.
const MAX_HEADER_BYTES: usize = 10_000;

pub struct Header {
    parsed: NpyHeader,
    /// Where the data starts.
    pub size: usize,
}

pub fn read(input: Input, selection: &Selection) -> Result<Table, Fault> {
    let header = Header::parse(input.head())?;
    let Some(array) = header.array()? else {
        return Ok(header
            .read_records(&input.bytes()?[header.size..], selection)?
            .cut(selection.share));
    };
    let mut table = array.read(&input.stored()?, header.size as u64, selection)?;
    table.notes.extend(header.note());
    Ok(table)
}

impl Header {
    /// `npyz` trusts the header's length, nesting and shape, so they are bounded before it sees them.
    pub fn parse(head: &[u8]) -> Result<Self, Fault> {
        let broken = || Fault::new("the NPY header is damaged");
        let (start, claimed) = match head[MAGIC.len()..] {
            [1, _, a, b, ..] => (10, u32::from_le_bytes([a, b, 0, 0]) as usize),
            [_, _, a, b, c, d, ..] => (12, u32::from_le_bytes([a, b, c, d]) as usize),
            _ => return Err(broken()),
        };
        if claimed > MAX_HEADER_BYTES {
            let cause =
                format!("the NPY header claims {claimed} bytes; the limit is {MAX_HEADER_BYTES}");
            return Err(Fault::new(cause));
        }
        let bytes = head.get(..start + claimed).ok_or_else(broken)?;
        let text = String::from_utf8_lossy(&bytes[start..]);

        // Records are a dictionary around a list of tuples.
        let mut depths = text.chars().scan(0usize, |depth, c| {
            *depth =
                depth.saturating_sub("}])".contains(c).into()) + usize::from("{[(".contains(c));
            Some(*depth)
        });
        if depths.any(|depth| depth > 3) {
            return Err(Fault::new("the array holds nested records; save a plain one"));
        }
        for tuple in text.split(['(', ')']) {
            let mut numbers = tuple.split(|c: char| !c.is_ascii_digit()).filter(|n| !n.is_empty());
            numbers
                .try_fold(16usize, |bytes, n| bytes.checked_mul(n.parse::<usize>().ok()?.max(1)))
                .ok_or_else(|| {
                    Fault::new("the NPY header claims more data than a file can hold")
                })?;
        }
        Ok(Self { parsed: NpyHeader::from_reader(bytes).map_err(|_| broken())?, size: bytes.len() })
    }

    /// `None` for an array of records or of strings.
    pub fn array(&self) -> Result<Option<Array>, Fault> {
        let element = match self.parsed.dtype() {
            DType::Plain(code) if !is_text(&code) => element(&code)?,
            _ => return Ok(None),
        };
        let shape: Vec<_> = self.parsed.shape().iter().map(|&axis| axis as usize).collect();
        let (&rows, axes) = shape.split_first().unwrap_or((&1, &[]));
        let width = axes.iter().product();
        if !(1..=MAX_COLUMNS).contains(&width) {
            let cause =
                format!("the array has shape {shape:?}; a row has 1 to {MAX_COLUMNS} values");
            return Err(Fault::new(cause));
        }
        let fortran_axes = (self.parsed.order() == Order::Fortran).then(|| axes.to_vec());
        Ok(Some(Array { element, rows, width, lead: 0, fortran_axes, first_row: 0 }))
    }

    pub fn note(&self) -> Option<String> {
        let shape @ [rows, _, _, ..] = self.parsed.shape() else { return None };
        let width: u64 = shape[1..].iter().product();
        Some(format!("took the array of shape {shape:?} as {rows} rows of {width} values"))
    }

    fn read_records(&self, bytes: &[u8], selection: &Selection) -> Result<Table, Fault> {
        let (fields, names) = match self.parsed.dtype() {
            DType::Record(fields) => {
                fields.into_iter().map(|Field { name, dtype }| (dtype, name)).unzip()
            }
            plain => (vec![plain], Vec::new()),
        };
        let (mut records, damaged) =
            (Records { bytes, ..Records::default() }, "the records are damaged");
        for field in fields {
            let size = field.num_bytes().filter(|&size| size > 0 && size <= u32::MAX as usize);
            let (DType::Plain(code), Some(size)) = (field, size) else {
                return Err(Fault::new(damaged));
            };
            records.fields.push((code, records.stride..records.stride + size));
            records.stride += size;
        }
        let claimed = u128::from(self.parsed.len()) * records.stride as u128;
        if self.parsed.shape().len() > 1 || records.stride == 0 || claimed != bytes.len() as u128 {
            return Err(Fault::new("records and strings must be one list that fills the file"));
        }
        let numeric = records.fields.iter().map(|(code, _)| element(code).is_ok()).collect();
        columns::read(&Schema { names, numeric, coordinates: None }, &records, selection)
    }
}

fn is_text(code: &TypeStr) -> bool {
    [TypeChar::UnicodeStr, TypeChar::ByteStr].contains(&code.type_char())
}

fn element(code: &TypeStr) -> Result<Element, Fault> {
    let class = match code.type_char() {
        TypeChar::Float => Some(Class::Float),
        TypeChar::Int => Some(Class::Signed),
        TypeChar::Uint | TypeChar::Bool => Some(Class::Unsigned),
        _ => None,
    };
    let (size, is_big_endian) = (code.size_field() as usize, code.endianness() == Endianness::Big);
    class.and_then(|class| Element::new(class, size, is_big_endian)).ok_or_else(|| {
        let complex = if code.type_char() == TypeChar::Complex { " (complex)" } else { "" };
        Fault::new(format!(
            "the array's type is {}{complex}; save it as real numbers of at most 64 bits",
            quoted(&code.to_string())
        ))
    })
}

#[derive(Default)]
struct Records<'a> {
    bytes: &'a [u8],
    stride: usize,
    /// The type of each field, and its bytes within a record.
    fields: Vec<(TypeStr, std::ops::Range<usize>)>,
}

impl Columns for Records<'_> {
    fn numbers(&self, column: usize) -> Result<Values, Fault> {
        let (code, place) = &self.fields[column];
        let bytes = self.bytes.get(place.start..).unwrap_or_default();
        Ok(element(code)?.column(bytes, self.stride, self.bytes.len() / self.stride))
    }

    fn texts(&self, column: usize) -> Result<Vec<String>, Fault> {
        let (code, place) = &self.fields[column];
        if !is_text(code) {
            return as_texts(self.numbers(column)?);
        }
        let is_big_endian = code.endianness() == Endianness::Big;
        let unit = if is_big_endian { u32::from_be_bytes } else { u32::from_le_bytes };
        let text = |record: &[u8]| {
            let cell = &record[place.clone()];
            let text: Option<String> = match code.type_char() {
                TypeChar::ByteStr => String::from_utf8(cell.to_vec()).ok(),
                _ => cell.as_chunks().0.iter().map(|&bytes| char::from_u32(unit(bytes))).collect(),
            };
            let text = text.ok_or_else(|| Fault::new("a string is not Unicode text"))?;
            Ok(text.trim_end_matches('\0').to_owned())
        };
        self.bytes.chunks_exact(self.stride).map(text).collect()
    }
}
