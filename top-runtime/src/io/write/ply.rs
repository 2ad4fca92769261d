//! Points as a binary PLY cloud.

use std::io::{self, Write};

use super::{
    numbers::Numbers,
    output::{Output, Shape},
};

pub fn write(output: &Output, out: &mut dyn Write) -> io::Result<()> {
    let (values, dim, element) = match output.shape {
        Shape::Matrix(values @ Numbers::F32(_), dim @ 2..=3) => (values, dim, "float"),
        Shape::Matrix(values @ Numbers::F64(_), dim @ 2..=3) => (values, dim, "double"),
        _ => return Err(io::Error::other("a PLY file holds points of two or three coordinates")),
    };
    let order = if cfg!(target_endian = "big") { "big" } else { "little" };
    writeln!(out, "ply\nformat binary_{order}_endian 1.0\nelement vertex {}", values.len() / dim)?;
    ["x", "y", "z"][..dim]
        .iter()
        .try_for_each(|axis| writeln!(out, "property {element} {axis}"))?;
    writeln!(out, "end_header")?;
    out.write_all(values.bytes())
}
