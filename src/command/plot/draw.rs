//! Draws panels with plotters.

use std::ops::Range;

use plotters::coord::Shift;
use plotters::prelude::*;

use super::figure::{Layer, Mark, Panel, Spot, bounds};

pub const FONT: &str = "sans-serif";

const INK: RGBColor = RGBColor(40, 40, 40);
const FAINT: RGBColor = RGBColor(190, 190, 190);
/// Paul Tol's vibrant and muted schemes, which color-blind readers can tell apart.
const COLORS: [RGBColor; 12] = [
    RGBColor(0x00, 0x77, 0xbb),
    RGBColor(0xee, 0x77, 0x33),
    RGBColor(0x00, 0x99, 0x88),
    RGBColor(0xcc, 0x33, 0x11),
    RGBColor(0x33, 0xbb, 0xee),
    RGBColor(0xee, 0x33, 0x77),
    RGBColor(0x99, 0x99, 0x33),
    RGBColor(0x33, 0x22, 0x88),
    RGBColor(0xdd, 0xcc, 0x77),
    RGBColor(0x11, 0x77, 0x33),
    RGBColor(0xaa, 0x44, 0x99),
    RGBColor(0x88, 0x22, 0x55),
];

const MARGIN: u32 = 16;
const LABELS: (u32, u32) = (104, 48);
/// The title and the legend.
const TOP: u32 = 56;
/// Axes are kept to a range in which plotters can place ticks.
const LARGEST: f64 = 1e150;

type Drawn<B> = Result<(), DrawingAreaErrorKind<<B as DrawingBackend>::ErrorType>>;

pub fn all<B: DrawingBackend>(
    area: DrawingArea<B, Shift>,
    grid: (usize, usize),
    panels: &[Panel],
) -> Result<(), String> {
    let draw = || {
        area.fill(&WHITE)?;
        area.split_evenly(grid)
            .iter()
            .zip(panels)
            .try_for_each(|(area, panel)| one(area, panel))?;
        area.present()
    };
    draw().map_err(|error| error.to_string())
}

fn one<B: DrawingBackend>(area: &DrawingArea<B, Shift>, panel: &Panel) -> Drawn<B> {
    let (top, below) = area.split_vertically(TOP);
    let (width, height) = below.dim_in_pixel();
    let [x, y] = ranges(
        panel,
        [width - LABELS.0, height - LABELS.1].map(|side| f64::from(side - 2 * MARGIN)),
    );
    let (x_label, y_label) = (label(&x), label(&y));
    let mut chart = ChartBuilder::on(&below)
        .margin(MARGIN)
        .y_label_area_size(LABELS.0)
        .x_label_area_size(LABELS.1)
        .build_cartesian_2d(x, y)?;
    chart
        .configure_mesh()
        .x_labels(7)
        .y_labels(7)
        .x_label_formatter(&x_label)
        .y_label_formatter(&y_label)
        .max_light_lines(0)
        .bold_line_style(RGBColor(235, 235, 235))
        .label_style((FONT, 15, &INK))
        .x_desc(&panel.axes[0])
        .y_desc(&panel.axes[1])
        .draw()?;
    let mut left = (MARGIN + LABELS.0) as i32;
    top.draw_text(&panel.title, &(FONT, 22, &INK).into_text_style(&top), (left, 10))?;

    let (plot, mut colors) = (chart.plotting_area(), COLORS.iter().cycle());
    let points: usize = panel.layers.iter().map(|layer| layer.spots.len()).sum();
    for layer @ Layer { name, mark, spots } in &panel.layers {
        let color = match mark {
            Mark::Centers => INK,
            Mark::Links => FAINT,
            _ => *colors.next().unwrap_or(&INK),
        };
        let (shades, range) = shades(layer, color);
        let is_shown = |spot: &Spot| spot.0.abs() <= LARGEST && spot.1.abs() <= LARGEST;
        let radius = match points {
            ..=300 => 4,
            301..=20_000 => 2,
            _ => 1,
        };
        match mark {
            Mark::Curve if spots.len() > 1 => {
                let shown = Vec::from_iter(spots.iter().copied().filter(is_shown));
                plot.draw(&PathElement::new(shown, color.stroke_width(2)))?;
            }
            Mark::Links => {
                spots.chunks(2).try_for_each(|ends| plot.draw(&PathElement::new(ends, color)))?
            }
            Mark::Centers => {
                let radius = if spots.len() > 50 { 3 } else { 6 };
                for &spot in spots.iter().filter(|spot| is_shown(spot)) {
                    plot.draw(&Circle::new(spot, radius + 2, WHITE.filled()))?;
                    plot.draw(&Circle::new(spot, radius, color.filled()))?;
                }
            }
            _ => {
                let opacity =
                    if panel.layers.len() > 1 && matches!(mark, Mark::Dots) { 0.6 } else { 1.0 };
                for (&spot, shade) in spots.iter().zip(shades).filter(|(spot, _)| is_shown(spot)) {
                    plot.draw(&Circle::new(spot, radius, shade.mix(opacity).filled()))?;
                }
            }
        }
        if !name.is_empty() {
            let (text, style) = (format!("{name}{range}"), (FONT, 15, &INK).into_text_style(&top));
            let key = if matches!(mark, Mark::Shades(_)) { heat(1.0) } else { color };
            top.draw(&Circle::new((left + 5, 47), 5, key.filled()))?;
            top.draw_text(&text, &style, (left + 15, 40))?;
            left += top.estimate_text_size(&text, &style)?.0 as i32 + 40;
        }
    }
    Ok(())
}

/// The color of each spot, and what the legend adds about them.
fn shades(layer: &Layer, plain: RGBColor) -> (Vec<RGBColor>, String) {
    match &layer.mark {
        Mark::Groups(groups) => {
            let mut distinct = Vec::from_iter(groups.iter().copied().filter(|&group| group >= 0));
            distinct.sort_unstable();
            distinct.dedup();
            let color =
                |group| distinct.binary_search(group).map_or(FAINT, |at| COLORS[at % COLORS.len()]);
            (groups.iter().map(color).collect(), String::new())
        }
        Mark::Shades(values) => {
            let [[least, most], _] =
                bounds(&Vec::from_iter(values.iter().map(|&value| (value, 0.0))));
            let shades = values.iter().map(|value| heat((value - least) / (most - least)));
            let text = label(&(least..most));
            (shades.collect(), format!(", from {} (blue) to {} (red)", text(&least), text(&most)))
        }
        _ => (vec![plain; layer.spots.len()], String::new()),
    }
}

/// From light blue at 0 to dark red at 1.
fn heat(share: f64) -> RGBColor {
    let share = if share.is_nan() { 0.0 } else { share.clamp(0.0, 1.0) };
    let mix = |low: f64, high: f64| (low + (high - low) * share) as u8;
    RGBColor(mix(140.0, 190.0), mix(195.0, 10.0), mix(235.0, 10.0))
}

/// The axes of a panel whose plot has this many `pixels` each way.
fn ranges(panel: &Panel, pixels: [f64; 2]) -> [Range<f64>; 2] {
    let [x, y] = bounds(panel.layers.iter().flat_map(|layer| &layer.spots)).map(|[least, most]| {
        let [least, most] = if least <= most {
            [least, most].map(|end| end.clamp(-LARGEST, LARGEST))
        } else {
            [0.0; 2]
        };
        let (middle, half) = (least.midpoint(most), 0.53 * (most - least));
        (
            middle,
            if half > 0.0 {
                half.max(middle.abs() * 1e-9).max(1.0 / LARGEST)
            } else {
                middle.abs().max(1.0) / 10.0
            },
        )
    });
    let scale = (x.1 / pixels[0]).max(y.1 / pixels[1]);
    [(x, pixels[0]), (y, pixels[1])].map(|((middle, half), pixels)| {
        let half = if panel.is_map { (scale * pixels).max(half) } else { half };
        middle - half..middle + half
    })
}

/// Prints numbers with the digits that tell apart those of `range`.
fn label(range: &Range<f64>) -> impl Fn(&f64) -> String + use<> {
    let (span, size) = (range.end - range.start, range.start.abs().max(range.end.abs()));
    let digits = |of: f64| (2.0 - (span / of).log10()).clamp(0.0, 10.0) as usize;
    let (is_plain, decimals, significant) =
        ((1e-3..1e8).contains(&size), digits(1.0), digits(size));
    move |&value| match value {
        _ if value.abs() <= span * 1e-9 => "0".to_owned(),
        _ if is_plain => {
            format!("{value:.decimals$}").parse().map_or(String::new(), |x: f64| x.to_string())
        }
        _ => format!("{value:.significant$e}"),
    }
}
