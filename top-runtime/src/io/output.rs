//! Results, and their bytes as CSV and NPY.

use std::io::{self, Write};
use std::path::Path;

use super::npy::MAGIC;

/// The format of an output file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    /// Comma-separated text with a header.
    Csv,
    /// NumPy's binary format.
    Npy,
}

impl Format {
    /// The format that the extension of `path` names.
    pub fn of(path: &Path) -> Option<Self> {
        let extension = path.extension()?;
        [Self::Csv, Self::Npy].into_iter().find(|f| extension.eq_ignore_ascii_case(f.extension()))
    }

    /// The extension, without its dot.
    pub fn extension(self) -> &'static str {
        match self {
            Self::Csv => "csv",
            Self::Npy => "npy",
        }
    }
}

macro_rules! numbers {
    ($($variant:ident($type:ty) as $code:literal, $print:expr;)*) => {
        /// A borrowed run of numbers of one type. Slices convert with `into`.
        #[derive(Clone, Copy, Debug)]
        pub enum Numbers<'a> {
            $(#[doc = concat!("`", stringify!($type), "` values.")] $variant(&'a [$type]),)*
        }

        $(impl<'a> From<&'a [$type]> for Numbers<'a> {
            fn from(values: &'a [$type]) -> Self {
                Self::$variant(values)
            }
        })*

        impl<'a> Numbers<'a> {
            fn len(self) -> usize {
                match self { $(Self::$variant(values) => values.len(),)* }
            }

            fn bytes(self) -> &'a [u8] {
                match self { $(Self::$variant(values) => bytemuck::cast_slice(values),)* }
            }

            /// NumPy's letter for the type, and its size.
            fn kind(self) -> (char, usize) {
                match self { $(Self::$variant(_) => ($code, size_of::<$type>()),)* }
            }

            fn print(self, index: usize, out: &mut dyn Write) -> io::Result<()> {
                match self { $(Self::$variant(values) => $print(values[index], out),)* }
            }
        }
    };
}

numbers! {
    F32(f32) as 'f', print_float;
    F64(f64) as 'f', print_float;
    I64(i64) as 'i', print_integer;
    U32(u32) as 'u', print_integer;
    // Signed, since NumPy turns arithmetic on mixed 64-bit integers into floats.
    Usize(usize) as 'i', print_integer;
    Bool(bool) as 'b', |x, out| print_integer(u8::from(x), out);
}

/// Prints the shortest text that reads back as `x`.
fn print_float(x: impl ryu::Float, out: &mut dyn Write) -> io::Result<()> {
    out.write_all(ryu::Buffer::new().format(x).as_bytes())
}

fn print_integer(x: impl itoa::Integer, out: &mut dyn Write) -> io::Result<()> {
    out.write_all(itoa::Buffer::new().format(x).as_bytes())
}

/// One result, ready to be written.
#[derive(Clone, Debug)]
pub struct Output<'a>(Shape<'a>);

#[derive(Clone, Debug)]
enum Shape<'a> {
    Column(Numbers<'a>),
    Matrix(Numbers<'a>, usize),
    Records(Vec<(&'a str, Numbers<'a>)>),
    Relation { offsets: &'a [usize], target: &'a [u32], distance: Numbers<'a> },
}

impl<'a> Output<'a> {
    /// A value for each row.
    pub fn column(values: impl Into<Numbers<'a>>) -> Self {
        Self(Shape::Column(values.into()))
    }

    /// Rows of `width` values. Panics unless the values fill whole rows.
    pub fn matrix(values: impl Into<Numbers<'a>>, width: usize) -> Self {
        let values = values.into();
        assert!(values.len().is_multiple_of(width), "the last row is incomplete");
        Self(Shape::Matrix(values, width))
    }

    /// Named columns. Panics unless they are equally long.
    pub fn records(columns: impl IntoIterator<Item = (&'a str, Numbers<'a>)>) -> Self {
        let columns: Vec<_> = columns.into_iter().collect();
        assert!(columns.windows(2).all(|c| c[0].1.len() == c[1].1.len()), "unequal columns");
        Self(Shape::Records(columns))
    }

    /// Pairs, of which query `q` has those in `offsets[q]..offsets[q + 1]`.
    /// Panics unless the offsets rise from 0 to the number of pairs.
    pub fn relation(
        offsets: &'a [usize],
        target: &'a [u32],
        distance: impl Into<Numbers<'a>>,
    ) -> Self {
        let distance = distance.into();
        let spans_pairs = offsets.first() == Some(&0) && offsets.last() == Some(&target.len());
        assert!(spans_pairs && offsets.is_sorted(), "the offsets do not divide the pairs");
        assert_eq!(target.len(), distance.len(), "unequal columns");
        Self(Shape::Relation { offsets, target, distance })
    }

    /// Writes a header and the rows. `name` heads a single column.
    pub fn write_csv(&self, name: &str, out: &mut dyn Write) -> io::Result<()> {
        match self.0 {
            Shape::Column(values) => {
                write_csv(&[name], values.len(), out, |row, _, out| values.print(row, out))
            }
            Shape::Matrix(values, width) => {
                let names: Vec<_> = (1..=width).map(|axis| format!("x{axis}")).collect();
                write_csv(&names, values.len() / width.max(1), out, |row, column, out| {
                    values.print(row * width + column, out)
                })
            }
            Shape::Records(ref columns) => {
                let names: Vec<_> = columns.iter().map(|column| column.0).collect();
                write_csv(&names, record_count(columns), out, |row, column, out| {
                    columns[column].1.print(row, out)
                })
            }
            Shape::Relation { offsets, target, distance } => {
                write_pairs(offsets, target, distance, out)
            }
        }
    }

    /// The arrays of the NPY form, each with what it puts before the file's extension.
    pub(super) fn npy_arrays(&self) -> Vec<(&'static str, NpyArray<'_>)> {
        match self.0 {
            Shape::Column(values) => vec![("", NpyArray::Plain(values, None))],
            Shape::Matrix(values, width) => vec![("", NpyArray::Plain(values, Some(width)))],
            Shape::Records(ref columns) => vec![("", NpyArray::Structured(columns))],
            Shape::Relation { offsets, target, distance } => {
                let k = offsets.get(1).copied();
                let k = k.filter(|&k| k > 0 && offsets.windows(2).all(|o| o[1] - o[0] == k));
                vec![
                    ("offsets.", NpyArray::Plain(offsets.into(), None)),
                    ("target.", NpyArray::Plain(target.into(), k)),
                    ("distance.", NpyArray::Plain(distance, k)),
                ]
            }
        }
    }
}

fn record_count(columns: &[(&str, Numbers)]) -> usize {
    columns.first().map_or(0, |column| column.1.len())
}

fn write_csv(
    names: &[impl AsRef<str>],
    rows: usize,
    out: &mut dyn Write,
    cell: impl Fn(usize, usize, &mut dyn Write) -> io::Result<()>,
) -> io::Result<()> {
    let mut header = csv::Writer::from_writer(&mut *out);
    header.write_record(names.iter().map(|name| inert(name.as_ref())))?;
    header.flush()?;
    drop(header);
    for row in 0..rows {
        for column in 0..names.len() {
            cell(row, column, out)?;
            out.write_all(if column + 1 < names.len() { b"," } else { b"\n" })?;
        }
    }
    Ok(())
}

/// Text that no spreadsheet takes for a formula.
fn inert(text: &str) -> String {
    let formula = text.trim_start().starts_with(['=', '+', '-', '@']);
    if formula { format!("'{text}") } else { text.to_owned() }
}

fn write_pairs(
    offsets: &[usize],
    target: &[u32],
    distance: Numbers,
    out: &mut dyn Write,
) -> io::Result<()> {
    out.write_all(b"query,target,distance\n")?;
    for (query, span) in offsets.windows(2).enumerate() {
        if span[0] == span[1] {
            writeln!(out, "{query},,")?;
        }
        for (pair, target) in (span[0]..).zip(&target[span[0]..span[1]]) {
            write!(out, "{query},{target},")?;
            distance.print(pair, out)?;
            out.write_all(b"\n")?;
        }
    }
    Ok(())
}

/// The content of one NPY file.
pub(super) enum NpyArray<'a> {
    /// One-dimensional, or in rows of the given width.
    Plain(Numbers<'a>, Option<usize>),
    Structured(&'a [(&'a str, Numbers<'a>)]),
}

impl NpyArray<'_> {
    pub fn write(&self, out: &mut dyn Write) -> io::Result<()> {
        match *self {
            Self::Plain(values, width) => {
                let shape = match width {
                    None => format!("({},)", values.len()),
                    Some(width) => format!("({}, {width})", values.len() / width.max(1)),
                };
                write_npy_header(&descr(values), &shape, out)?;
                out.write_all(values.bytes())
            }
            Self::Structured(columns) => {
                let field = |&(name, values): &(&str, _)| format!("({name:?}, {})", descr(values));
                let fields: Vec<_> = columns.iter().map(field).collect();
                let rows = record_count(columns);
                write_npy_header(&format!("[{}]", fields.join(", ")), &format!("({rows},)"), out)?;
                for row in 0..rows {
                    for (_, values) in columns {
                        let size = values.kind().1;
                        out.write_all(&values.bytes()[row * size..][..size])?;
                    }
                }
                Ok(())
            }
        }
    }
}

fn descr(values: Numbers) -> String {
    let (letter, size) = values.kind();
    format!("'{}{letter}{size}'", npyz::Endianness::of_machine().to_str())
}

/// `npyz` writes a header only together with its own element-by-element encoding of the data.
fn write_npy_header(descr: &str, shape: &str, out: &mut dyn Write) -> io::Result<()> {
    const ALIGNMENT: usize = 64;
    let text = format!("{{'descr': {descr}, 'fortran_order': False, 'shape': {shape}, }}");
    // Every reader knows version 1. Version 3 allows UTF-8 and longer headers.
    let fits_version_1 = text.is_ascii() && text.len() + ALIGNMENT < usize::from(u16::MAX);
    let (version, length_bytes) = if fits_version_1 { (1, 2) } else { (3, 4) };
    let before = MAGIC.len() + 2 + length_bytes;
    let length = (before + text.len() + 1).next_multiple_of(ALIGNMENT) - before;
    out.write_all(&[MAGIC, &[version, 0], &length.to_le_bytes()[..length_bytes]].concat())?;
    writeln!(out, "{text}{}", " ".repeat(length - text.len() - 1))
}
