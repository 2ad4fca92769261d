//! Colors as a PNG picture.

use std::io::{self, Write};

use super::{
    output::{Output, Shape},
    sheet::Cell,
};
use crate::io::Picture;

const NO_PIXELS: &str = "a PNG file holds a color for each pixel of a picture that was read";

impl Picture {
    /// Writes it as PNG, with the red, green and blue of each pixel in `colors`.
    #[doc(hidden)]
    pub fn write_png(&self, colors: &[u8], out: &mut dyn Write) -> io::Result<()> {
        if colors.len() as u64 != 3 * u64::from(self.width) * u64::from(self.height) {
            return Err(io::Error::other(NO_PIXELS));
        }
        let mut encoder = png::Encoder::new(out, self.width, self.height);
        encoder.set_color(if self.alpha.is_some() {
            png::ColorType::Rgba
        } else {
            png::ColorType::Rgb
        });
        let with_alpha = self.alpha.as_ref().map(|alpha| {
            let pixels = colors.as_chunks().0.iter().zip(alpha);
            Vec::from_iter(
                pixels.flat_map(|(&[red, green, blue], &alpha)| [red, green, blue, alpha]),
            )
        });
        let mut writer = encoder.write_header()?;
        writer.write_image_data(with_alpha.as_deref().unwrap_or(colors))?;
        Ok(writer.finish()?)
    }
}

pub fn write(output: &Output, out: &mut dyn Write) -> io::Result<()> {
    let (Shape::Matrix(colors, 3), Some(picture)) = (&output.shape, output.picture) else {
        return Err(io::Error::other(NO_PIXELS));
    };
    let byte = |at| match colors.cell(at) {
        Cell::F32(value) => value.round() as u8,
        Cell::F64(value) => value.round() as u8,
        Cell::Int(value) => value.clamp(0, 255) as u8,
        _ => 0,
    };
    picture.write_png(&Vec::from_iter((0..colors.len()).map(byte)), out)
}
