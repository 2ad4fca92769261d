//! PNG and JPEG pictures, as a row of red, green and blue from 0 to 255 for each pixel.

use std::io::Cursor;

use exif::{In, Tag};
use zune_jpeg::{
    JpegDecoder,
    zune_core::{colorspace::ColorSpace, options::DecoderOptions},
};

use super::unreadable;
use crate::io::{Picture, Selection, Table, Values, binary::columns, error::Fault, schema::Schema};

const MAX_PIXELS: usize = 1 << 28;
/// Neither format packs more pixels into a byte: PNG reaches 8 × 1,032, and JPEG less.
const MOST_PIXELS_IN_A_BYTE: usize = 1 << 14;

/// Pixels as they are stored.
struct Pixels {
    width: usize,
    height: usize,
    /// Gray or three colors for each pixel, then perhaps its opacity.
    samples: Vec<u8>,
    exif: Option<Vec<u8>>,
}

fn check_size(width: usize, height: usize, file_bytes: usize) -> Result<(), Fault> {
    let cause = match width.saturating_mul(height) {
        pixels if pixels > MAX_PIXELS => format!("the limit is {MAX_PIXELS}"),
        pixels if pixels == 0 || pixels / MOST_PIXELS_IN_A_BYTE > file_bytes => {
            "the file cannot hold them".into()
        }
        _ => return Ok(()),
    };
    Err(Fault::new(format!("the header claims {width} × {height} pixels; {cause}")))
}

pub fn read_png(bytes: Vec<u8>, selection: &Selection) -> Result<Table, Fault> {
    let mut decoder = png::Decoder::new(Cursor::new(&bytes));
    decoder.set_transformations(png::Transformations::EXPAND);
    let (width, height) = decoder.read_header_info().map_err(unreadable("PNG"))?.size();
    let (width, height) = (width as usize, height as usize);
    check_size(width, height, bytes.len())?;
    let mut reader = decoder.read_info().map_err(unreadable("PNG"))?;
    let mut samples = vec![0; reader.output_buffer_size().unwrap_or(0)];
    let is_deep = reader.next_frame(&mut samples).map_err(unreadable("PNG"))?.bit_depth
        == png::BitDepth::Sixteen;
    if is_deep {
        samples = samples.into_iter().step_by(2).collect();
    }
    let exif = reader.info().exif_metadata.as_deref().map(<[u8]>::to_vec);
    let mut table = Pixels { width, height, samples, exif }.read(selection)?;
    table.notes.extend(is_deep.then(|| "took the upper 8 of each color's 16 bits".to_owned()));
    Ok(table)
}

pub fn read_jpeg(bytes: Vec<u8>, selection: &Selection) -> Result<Table, Fault> {
    let options = DecoderOptions::default().set_max_width(1 << 16).set_max_height(1 << 16);
    let options = options.set_strict_mode(true).jpeg_set_out_colorspace(ColorSpace::RGB);
    let mut decoder = JpegDecoder::new_with_options(Cursor::new(&bytes), options);
    decoder.decode_headers().map_err(unreadable("JPEG"))?;
    let (width, height) = decoder.dimensions().unwrap_or_default();
    check_size(width, height, bytes.len())?;
    let samples = decoder.decode().map_err(unreadable("JPEG"))?;
    Pixels { width, height, samples, exif: decoder.exif().cloned() }.read(selection)
}

impl Pixels {
    /// Rows run from the top left of the picture as a viewer shows it, which a camera may have
    /// stored turned or mirrored.
    fn read(mut self, selection: &Selection) -> Result<Table, Fault> {
        let exif = self.exif.take().and_then(|exif| exif::Reader::new().read_raw(exif).ok());
        let orientation =
            exif.and_then(|e| e.get_field(Tag::Orientation, In::PRIMARY)?.value.get_uint(0));
        let is = |any: [u32; 4]| orientation.is_some_and(|orientation| any.contains(&orientation));
        let (is_turned, flips_x, flips_y) = (is([5, 6, 7, 8]), is([2, 3, 7, 8]), is([3, 4, 6, 7]));
        let (width, height) =
            if is_turned { (self.height, self.width) } else { (self.width, self.height) };

        let channels = self.samples.len() / (width * height);
        let channel = |channel: usize| {
            let shown = (0..height)
                .flat_map(|y| (0..width).map(move |x| if is_turned { (y, x) } else { (x, y) }));
            let Self { width, height, ref samples, .. } = self;
            shown.map(move |(x, y)| {
                let (x, y) = (
                    if flips_x { width - 1 - x } else { x },
                    if flips_y { height - 1 - y } else { y },
                );
                samples[(y * width + x) * channels + channel]
            })
        };
        let color = |color: usize| {
            let mut values = Vec::with_capacity(width * height);
            channel(if channels < 3 { 0 } else { color })
                .for_each(|sample| values.push(f32::from(sample)));
            Ok(Values::of(values, 1))
        };
        let names = ["red", "green", "blue"].map(String::from).to_vec();
        let schema = Schema { names, ..Schema::unnamed(3) };
        let alpha = channels.is_multiple_of(2).then(|| channel(channels - 1).collect());
        let picture = Picture { width: width as u32, height: height as u32, alpha };
        Ok(Table { picture: Some(picture), ..columns::read(&schema, &color, selection)? })
    }
}
