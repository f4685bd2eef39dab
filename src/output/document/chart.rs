//! Stacked bars as SVG. The colours read on a light page and on a dark one, and the style sheet colours the words.

use plotters::prelude::*;
use plotters::style::text_anchor::{HPos, Pos, VPos};

use super::blocks::{Chart, Tone};
use crate::text::untrusted::{cut, line};

/// In pixels. It is narrow, so that a phone shows it at nearly its own size.
const WIDTH: u32 = 400;
const ROW: u32 = 22;
const NAMES: u32 = 92;
const TOTALS: u32 = 44;

fn colour(tone: Tone) -> RGBColor {
    match tone {
        Tone::Good => RGBColor(0x1f, 0x8a, 0x70),
        Tone::Likely => RGBColor(0x7f, 0xcb, 0xb5),
        Tone::Odd => RGBColor(0xe0, 0xa0, 0x30),
        Tone::Neutral => RGBColor(0x5b, 0x84, 0xd6),
        Tone::Faint => RGBColor(0x9a, 0xa4, 0xb0),
        Tone::Bad => RGBColor(0xd8, 0x4a, 0x4a),
    }
}

pub fn css(tone: Tone) -> String {
    let RGBColor(red, green, blue) = colour(tone);
    format!("#{red:02x}{green:02x}{blue:02x}")
}

/// `None` if there is nothing to draw.
pub fn svg(chart: &Chart) -> Option<String> {
    let longest = chart
        .rows
        .iter()
        .map(|(_, parts)| parts.iter().sum::<usize>())
        .max()
        .filter(|longest| *longest > 0)?;
    let rows = chart.rows.len();
    let mut svg = String::new();
    {
        let area = SVGBackend::with_string(&mut svg, (WIDTH, ROW * u32::try_from(rows).ok()?))
            .into_drawing_area();
        let mut builder = ChartBuilder::on(&area);
        let mut plot = builder
            .margin_left(NAMES)
            .margin_right(TOTALS)
            .build_cartesian_2d(0.0..longest as f64, rows as f64..0.0)
            .ok()?;
        let words = TextStyle::from(("sans-serif", 16)).pos(Pos::new(HPos::Left, VPos::Center));
        for (row, (name, parts)) in chart.rows.iter().enumerate() {
            let top = row as f64;
            let mut end = 0.0;
            for (part, (_, tone)) in parts
                .iter()
                .zip(&chart.series)
                .filter(|(part, _)| **part > 0)
            {
                let corners = [(end, top + 0.15), (end + *part as f64, top + 0.85)];
                plot.draw_series([Rectangle::new(corners, colour(*tone).filled())])
                    .ok()?;
                end += *part as f64;
            }
            let (x, y) = plot.backend_coord(&(end, top + 0.5));
            area.draw_text(&cut(&line(name), 11), &words, (0, y)).ok()?;
            area.draw_text(&end.to_string(), &words, (x + 5, y)).ok()?;
        }
        area.present().ok()?;
    }
    Some(
        svg.replacen(
            "<svg ",
            &format!("<svg role=\"img\" aria-label=\"{}\" ", chart.title),
            1,
        )
        .replace(" xmlns=\"http://www.w3.org/2000/svg\"", ""),
    )
}
