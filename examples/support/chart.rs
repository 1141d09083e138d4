//! Line charts with confidence bands.

use std::ops::Range;

use anyhow::Result;
use maud::{Markup, PreEscaped, html};
use plotters::coord::ranged1d::{KeyPointHint, NoDefaultFormatting, ValueFormatter};
use plotters::prelude::*;

/// The rules that a page needs for its charts.
pub const STYLE: &str = include_str!("chart.css");

/// A line with more points than this does not mark them.
const MOST_MARKS: usize = 24;

/// A point's height, and how far its band reaches either way.
#[derive(Clone, Copy)]
pub struct Height {
    pub value: f64,
    pub margin: f64,
}

/// Okabe and Ito's colours, which stay apart under colour blindness.
const COLOURS: [RGBColor; 7] = [
    RGBColor(90, 98, 112),
    RGBColor(230, 159, 0),
    RGBColor(0, 158, 115),
    RGBColor(0, 114, 178),
    RGBColor(213, 94, 0),
    RGBColor(204, 121, 167),
    RGBColor(86, 180, 233),
];

/// An axis from its first tick to its last.
#[derive(Clone)]
pub struct Axis {
    name: &'static str,
    ticks: Vec<f64>,
    /// From a value to where it lies, in any unit.
    place: fn(f64) -> f64,
    label: fn(f64) -> String,
}

impl Axis {
    pub fn linear(name: &'static str, ticks: impl IntoIterator<Item = f64>) -> Self {
        let label = |value| (value as f32).to_string();
        Self { name, ticks: ticks.into_iter().collect(), place: |value| value, label }
    }

    #[allow(dead_code, reason = "not every example has such an axis")]
    pub fn logarithmic(name: &'static str, ticks: impl IntoIterator<Item = f64>) -> Self {
        Self { place: f64::ln, ..Self::linear(name, ticks) }
    }

    /// Fractions in percent, from the last multiple of 10% below `lowest` up to 100%.
    pub fn percent(name: &'static str, lowest: f64) -> Self {
        let ticks = ((lowest * 10.0).min(9.0) as u8..=10).map(|tenths| f64::from(tenths) / 10.0);
        Self { label: |value| format!("{:.0}%", 100.0 * value), ..Self::linear(name, ticks) }
    }
}

impl Ranged for Axis {
    type FormatOption = NoDefaultFormatting;
    type ValueType = f64;

    fn map(&self, value: &f64, (from, to): (i32, i32)) -> i32 {
        let Range { start, end } = self.range();
        let [start, end, value] = [start, end, value.clamp(start, end)].map(self.place);
        from + (f64::from(to - from) * (value - start) / (end - start)).round() as i32
    }

    fn key_points<Hint: KeyPointHint>(&self, hint: Hint) -> Vec<f64> {
        if hint.weight().allow_light_points() { Vec::new() } else { self.ticks.clone() }
    }

    fn range(&self) -> Range<f64> {
        self.ticks[0]..self.ticks[self.ticks.len() - 1]
    }
}

impl ValueFormatter<f64> for Axis {
    fn format_ext(&self, value: &f64) -> String {
        (self.label)(*value)
    }
}

pub struct Chart {
    title: String,
    x: Axis,
    y: Axis,
    lines: Vec<(String, Vec<(f64, Height)>)>,
}

impl Chart {
    pub fn new(title: impl ToString, x: Axis, y: Axis) -> Self {
        Self { title: title.to_string(), x, y, lines: Vec::new() }
    }

    /// Adds a line in the next colour.
    pub fn line(
        &mut self,
        name: impl ToString,
        points: impl IntoIterator<Item = (f64, impl Into<Height>)>,
    ) {
        self.lines
            .push((name.to_string(), points.into_iter().map(|(x, y)| (x, y.into())).collect()));
    }

    /// The chart with its title and legend, as a panel of a figure.
    pub fn panel(&self) -> Result<Markup> {
        Ok(html! {
            div.panel.chart {
                h3 { (self.title) }
                (PreEscaped(self.svg()?))
                div.legend {
                    @for ((name, _), RGBColor(r, g, b)) in self.lines.iter().zip(COLOURS.iter().cycle()) {
                        span { i style={ "background: rgb(" (r) " " (g) " " (b) ")" } {} (name) }
                    }
                }
            }
        })
    }

    fn svg(&self) -> Result<String> {
        let mut svg = String::new();
        {
            let area = SVGBackend::with_string(&mut svg, (440, 310)).into_drawing_area();
            let mut chart = ChartBuilder::on(&area)
                .margin(10)
                .margin_right(18)
                .x_label_area_size(40)
                .y_label_area_size(58)
                .build_cartesian_2d(self.x.clone(), self.y.clone())?;
            chart
                .configure_mesh()
                .x_desc(self.x.name)
                .y_desc(self.y.name)
                .label_style(("sans-serif", 15).into_font().color(&RGBColor(75, 85, 99)))
                .bold_line_style(RGBColor(233, 235, 239))
                .axis_style(RGBColor(156, 163, 175))
                .draw()?;
            for ((_, points), colour) in self.lines.iter().zip(COLOURS.iter().cycle()) {
                let edge =
                    |side: f64| points.iter().map(move |(x, y)| (*x, y.value + side * y.margin));
                let band: Vec<_> = edge(1.0).chain(edge(-1.0).rev()).collect();
                chart.draw_series([Polygon::new(band, colour.mix(0.2))])?;
                let style = colour.filled().stroke_width(2);
                let mark = if points.len() > MOST_MARKS { 0 } else { 3 };
                chart.draw_series(LineSeries::new(edge(0.0), style).point_size(mark))?;
            }
            area.present()?;
        }
        Ok(svg)
    }
}
