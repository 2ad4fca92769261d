//! `--plot`: a picture of a run's results.

mod draw;
mod figure;

use std::io::{self, Write};
use std::path::Path;

use plotters::prelude::{BitMapBackend, FontStyle, IntoDrawingArea, SVGBackend};
use top_lang::Error;
use top_runtime::Float;
use top_runtime::io::{Picture, Staged};

use super::Result;
use super::outputs::Solution;
use figure::Panel;

/// The pixels of a panel.
const PANEL: (u32, u32) = (760, 600);

/// Each point is an element of an SVG file, so it takes fewer before viewers slow down.
const SVG_POINTS: usize = 10_000;
const PNG_POINTS: usize = 200_000;

fn is_svg(path: &Path) -> Result<bool> {
    match path.extension().map(|extension| extension.to_ascii_lowercase()) {
        Some(extension) if extension == "svg" || extension == "png" => Ok(extension == "svg"),
        _ => Err(Error::plain(format!(
            "{}: a plot's name must end in `.svg` or `.png`",
            path.display()
        ))),
    }
}

pub fn check(path: &Path) -> Result<()> {
    is_svg(path).map(drop)
}

pub fn stage<F: Float>(path: &Path, solution: &Solution<F>, files: &mut Staged) -> Result<()> {
    let is_svg = is_svg(path)?;
    let panels = figure::panels(solution, if is_svg { SVG_POINTS } else { PNG_POINTS });
    if panels.is_empty() {
        return Err(Error::plain("--plot found no points, pairs or numbers to draw"));
    }
    files.add_with(path, |out| write(&panels, is_svg, out)).map_err(Error::plain)
}

fn write(panels: &[Panel], is_svg: bool, out: &mut dyn Write) -> io::Result<()> {
    // The font is built in, so that a picture is the same on every machine.
    plotters::style::register_font(draw::FONT, FontStyle::Normal, dejavu::sans::regular())
        .map_err(|_| io::Error::other("the built-in font is damaged"))?;
    let columns = panels.len().min(2);
    let grid = (panels.len().div_ceil(columns), columns);
    let (width, height) = (PANEL.0 * grid.1 as u32, PANEL.1 * grid.0 as u32);
    if is_svg {
        let mut text = String::new();
        let area = SVGBackend::with_string(&mut text, (width, height)).into_drawing_area();
        draw::all(area, grid, panels).map_err(io::Error::other)?;
        return out.write_all(text.as_bytes());
    }
    let mut colors = vec![0; (3 * width * height) as usize];
    let area = BitMapBackend::with_buffer(&mut colors, (width, height)).into_drawing_area();
    draw::all(area, grid, panels).map_err(io::Error::other)?;
    Picture { width, height, alpha: None }.write_png(&colors, out)
}
