//! Reads NumPy's NPY format: `npyz` parses the header, and the data is read in bulk.

use std::io::Read;

use bytemuck::Pod;
use half::f16;
use npyz::{DType, Endianness, NpyHeader, Order, TypeChar, TypeStr};

use super::error::{Fault, quoted};
use super::{Selection, Table, Values};

pub(super) const MAGIC: &[u8] = b"\x93NUMPY";

/// NumPy's own limit.
const MAX_HEADER_BYTES: usize = 10_000;

/// Data is read in pieces that stay in the cache while they are converted and checked.
const PIECE_BYTES: usize = 1 << 17;

/// Reads a file of `size` bytes, whose magic string `source` has already passed.
pub(super) fn read(source: impl Read, size: u64, selection: &Selection) -> Result<Table, Fault> {
    let mut source = source.take(size.saturating_sub(MAGIC.len() as u64));
    let header = read_header(&mut source)?;
    let DType::Plain(element) = header.dtype() else {
        return Err(Fault::new(RECORDS));
    };
    let (rows, width) = match *header.shape() {
        [rows] => (rows, 1),
        [rows, width] if width > 0 => (rows, width),
        ref shape => {
            let cause = format!("the array has shape {shape:?}; reshape it to rows by columns");
            return Err(Fault::new(cause));
        }
    };
    let (columns, id) = selection.resolve(&[], width as usize)?;
    if id.is_some() {
        return Err(Fault::new("an NPY file has no id column; select the coordinates instead"));
    }
    let array = Array {
        rows: rows as usize,
        width: width as usize,
        order: header.order(),
        swapped: ![Endianness::of_machine(), Endianness::Irrelevant]
            .contains(&element.endianness()),
        columns,
        available: source.limit(),
        source,
    };
    let (rows, columns) = (array.rows, array.kept_width());
    let values = array.values(&element)?;
    Ok(Table { rows, columns, values, names: None, ids: None, notes: Vec::new() })
}

const RECORDS: &str = "the array holds records; save a plain one, as \
                       `numpy.lib.recfunctions.structured_to_unstructured` gives";

/// `npyz` trusts the header's length, nesting and shape, so they are bounded before it sees them.
fn read_header(source: &mut impl Read) -> Result<NpyHeader, Fault> {
    let broken = |_| Fault::new("the NPY header is damaged");
    let mut version = [0; 2];
    source.read_exact(&mut version).map_err(broken)?;
    let mut length = [0; 4];
    let length_bytes = if version[0] == 1 { 2 } else { 4 };
    source.read_exact(&mut length[..length_bytes]).map_err(broken)?;
    let claimed = u32::from_le_bytes(length) as usize;
    if claimed > MAX_HEADER_BYTES {
        let cause =
            format!("the NPY header claims {claimed} bytes; the limit is {MAX_HEADER_BYTES}");
        return Err(Fault::new(cause));
    }
    let mut dictionary = vec![0; claimed];
    source.read_exact(&mut dictionary).map_err(broken)?;

    // A plain array's header is one dictionary around one tuple.
    let text = String::from_utf8_lossy(&dictionary);
    if text.matches(['{', '[', '(']).count() > 2 {
        return Err(Fault::new(RECORDS));
    }
    text.split(|c: char| !c.is_ascii_digit())
        .filter(|digits| !digits.is_empty())
        .try_fold(1usize, |bytes, digits| bytes.checked_mul(digits.parse::<usize>().ok()?.max(1)))
        .ok_or_else(|| Fault::new("the NPY header claims more data than a file can hold"))?;

    let header = [MAGIC, &version, &length[..length_bytes], &dictionary].concat();
    NpyHeader::from_reader(&header[..]).map_err(broken)
}

/// The data that follows a header.
struct Array<R> {
    source: R,
    available: u64,
    rows: usize,
    width: usize,
    order: Order,
    swapped: bool,
    /// The columns to keep; all, if empty.
    columns: Vec<usize>,
}

impl<R: Read> Array<R> {
    fn kept_width(&self) -> usize {
        if self.columns.is_empty() { self.width } else { self.columns.len() }
    }

    fn values(self, element: &TypeStr) -> Result<Values, Fault> {
        use TypeChar::{Bool, Float, Int, Uint};
        Ok(match (element.type_char(), element.size_field()) {
            (Float, 2) => Values::F32(self.read(|bits| f16::from_bits(bits).to_f32())?),
            (Float, 4) => Values::F32(self.read(|x: f32| x)?),
            (Float, 8) => Values::F64(self.read(|x: f64| x)?),
            (Bool | Uint, 1) => Values::F32(self.read::<u8, _>(f32::from)?),
            (Uint, 2) => Values::F32(self.read::<u16, _>(f32::from)?),
            (Uint, 4) => Values::F64(self.read::<u32, _>(f64::from)?),
            (Uint, 8) => Values::F64(self.read(|x: u64| exact(x.into()))?),
            (Int, 1) => Values::F32(self.read::<i8, _>(f32::from)?),
            (Int, 2) => Values::F32(self.read::<i16, _>(f32::from)?),
            (Int, 4) => Values::F64(self.read::<i32, _>(f64::from)?),
            (Int, 8) => Values::F64(self.read(|x: i64| exact(x.into()))?),
            _ => {
                return Err(Fault::new(format!(
                    "the array's type is {}; save it as real numbers of at most 64 bits",
                    quoted(&element.to_string())
                )));
            }
        })
    }

    fn read<S: Pod, F: Copy + Into<f64>>(
        mut self,
        widen: impl Fn(S) -> F,
    ) -> Result<Vec<F>, Fault> {
        let count = self.rows * self.width;
        let claimed = count as u128 * size_of::<S>() as u128;
        if claimed != u128::from(self.available) {
            return Err(Fault::new(format!(
                "the header describes {claimed} bytes of data, but the file holds {}",
                self.available
            )));
        }
        let mut values = Vec::new();
        values.try_reserve_exact(count).map_err(std::io::Error::from)?;
        let mut buffer = vec![S::zeroed(); count.min(PIECE_BYTES / size_of::<S>())];
        let mut finite = true;
        while values.len() < count {
            let (start, length) = (values.len(), buffer.len().min(count - values.len()));
            let piece = &mut buffer[..length];
            self.source.read_exact(bytemuck::cast_slice_mut(piece))?;
            if self.swapped {
                piece.iter_mut().for_each(|x| bytemuck::bytes_of_mut(x).reverse());
            }
            values.extend(piece.iter().map(|&x| widen(x)));
            // Without an early exit the loop vectorizes.
            finite &= values[start..].iter().fold(true, |all, &x| all & x.into().is_finite());
        }
        let values = self.arrange(values);
        if !finite {
            self.check_finite(&values)?;
        }
        Ok(values)
    }

    fn column(&self, kept: usize) -> usize {
        self.columns.get(kept).copied().unwrap_or(kept)
    }

    /// The kept columns, row after row.
    fn arrange<F: Copy>(&self, stored: Vec<F>) -> Vec<F> {
        let (row_step, column_step) = match self.order {
            Order::C if self.columns.is_empty() => return stored,
            Order::C => (self.width, 1),
            Order::Fortran => (1, self.rows),
        };
        let mut values = Vec::with_capacity(self.rows * self.kept_width());
        for row in 0..self.rows {
            let cell = |kept| stored[row * row_step + self.column(kept) * column_step];
            values.extend((0..self.kept_width()).map(cell));
        }
        values
    }

    fn check_finite<F: Copy + Into<f64>>(&self, values: &[F]) -> Result<(), Fault> {
        let Some(at) = values.iter().position(|&x| !x.into().is_finite()) else {
            return Ok(());
        };
        let (row, column) = (at / self.kept_width(), self.column(at % self.kept_width()));
        let cause = match values[at].into() {
            x if x.to_bits() == INEXACT.to_bits() => "an integer too large for f64 to hold exactly",
            x if x.is_nan() => "NaN, not a finite number",
            _ => "infinite, not a finite number",
        };
        Err(Fault::new(format!("element [{row}, {column}] is {cause}")))
    }
}

/// A NaN with a payload of our own, so that one check finds both kinds of bad element.
const INEXACT: f64 = f64::from_bits(0x7ff8_0000_0000_0001);

fn exact(integer: i128) -> f64 {
    match i32::try_from(integer) {
        Ok(small) => small.into(),
        Err(_) if integer as f64 as i128 == integer => integer as f64,
        Err(_) => INEXACT,
    }
}
