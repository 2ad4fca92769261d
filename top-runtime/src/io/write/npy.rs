//! Results as NumPy arrays.

use std::{
    borrow::Cow,
    io::{self, Write},
};

use super::{
    numbers::Numbers,
    output::{Output, Shape},
};
use crate::io::binary::npy::MAGIC;

/// The content of one NPY file.
pub enum NpyArray<'a> {
    /// One-dimensional, or in rows of the given width.
    Plain(Numbers<'a>, Option<usize>),
    Structured(&'a [(&'a str, Numbers<'a>)]),
    Texts(&'a [Cow<'a, str>]),
}

/// The arrays of a result, each with what it puts before the file's extension.
pub fn arrays<'a>(output: &'a Output) -> Vec<(&'static str, NpyArray<'a>)> {
    let mut arrays = match &output.shape {
        Shape::Column(values) => vec![("", NpyArray::Plain(*values, None))],
        Shape::Texts(texts) => vec![("", NpyArray::Texts(texts))],
        Shape::Matrix(values, width) => vec![("", NpyArray::Plain(*values, Some(*width)))],
        Shape::Records(columns) => vec![("", NpyArray::Structured(columns))],
        &Shape::Relation { offsets, target, distance } => {
            let k = offsets.get(1).copied();
            let k = k.filter(|&k| k > 0 && offsets.windows(2).all(|o| o[1] - o[0] == k));
            vec![
                ("offsets.", NpyArray::Plain(offsets.into(), None)),
                ("target.", NpyArray::Plain(target.into(), k)),
                ("distance.", NpyArray::Plain(distance, k)),
            ]
        }
        Shape::Paths { offsets, nodes } => {
            let nodes = arrays(nodes).into_iter().map(|(_, array)| ("node.", array));
            nodes.chain([("offsets.", NpyArray::Plain((*offsets).into(), None))]).collect()
        }
    };
    arrays.extend(output.rows.map(|rows| ("rows.", NpyArray::Plain(rows.into(), None))));
    arrays
}

impl NpyArray<'_> {
    pub fn write(&self, out: &mut dyn Write) -> io::Result<()> {
        match *self {
            Self::Plain(values, width) => {
                let shape = match width {
                    None => format!("({},)", values.len()),
                    Some(width) => format!("({}, {width})", values.len() / width.max(1)),
                };
                write_header(&descr(values), &shape, out)?;
                out.write_all(values.bytes())
            }
            Self::Structured(columns) => {
                let field = |&(name, values): &(&str, _)| format!("({name:?}, {})", descr(values));
                let fields: Vec<_> = columns.iter().map(field).collect();
                let rows = columns.first().map_or(0, |column| column.1.len());
                write_header(&format!("[{}]", fields.join(", ")), &format!("({rows},)"), out)?;
                for row in 0..rows {
                    for (_, values) in columns {
                        let size = values.code().1;
                        out.write_all(&values.bytes()[row * size..][..size])?;
                    }
                }
                Ok(())
            }
            Self::Texts(texts) => {
                let length = texts.iter().map(|text| text.chars().count()).fold(1, usize::max);
                write_header(&format!("'<U{length}'"), &format!("({},)", texts.len()), out)?;
                let padded = texts
                    .iter()
                    .flat_map(|t| t.chars().chain(std::iter::repeat('\0')).take(length));
                padded.map(u32::from).try_for_each(|unit| out.write_all(&unit.to_le_bytes()))
            }
        }
    }
}

fn descr(values: Numbers) -> String {
    let (letter, size) = values.code();
    format!("'{}{letter}{size}'", npyz::Endianness::of_machine().to_str())
}

/// `npyz` writes a header only together with its own element-by-element encoding of the data.
fn write_header(descr: &str, shape: &str, out: &mut dyn Write) -> io::Result<()> {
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
