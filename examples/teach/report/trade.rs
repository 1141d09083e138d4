//! What each bar on the confidence would keep and reject.

use anyhow::Result;
use plotters::prelude::*;

const BLUE: RGBColor = RGBColor(0, 0x72, 0xb2);
const ORANGE: RGBColor = RGBColor(0xd5, 0x5e, 0);

pub struct Answer {
    pub confidence: f32,
    /// Whether `--reject` keeps it.
    pub is_known: bool,
    pub is_right: bool,
    pub is_taught: bool,
}

/// The answers that should be kept and those that should be rejected, and what to call them.
pub struct Trade<'a> {
    groups: [Vec<&'a Answer>; 2],
    names: [&'static str; 2],
}

impl<'a> Trade<'a> {
    /// If every class was taught, the wrong answers are the ones to reject.
    pub fn of(answers: &'a [Answer]) -> Self {
        let has_strangers = answers.iter().any(|answer| !answer.is_taught);
        let is_wanted =
            |answer: &&Answer| if has_strangers { answer.is_taught } else { answer.is_right };
        let names = match has_strangers {
            true => ["inputs of taught classes", "inputs of other classes"],
            false => ["right answers", "wrong answers"],
        };
        Self { groups: answers.iter().partition(is_wanted).into(), names }
    }

    /// How many of a group a rule treats as it should.
    fn count(&self, group: usize, keeps: impl Fn(&Answer) -> bool) -> usize {
        self.groups[group].iter().filter(|answer| keeps(answer) == (group == 0)).count()
    }

    pub fn summary(&self) -> String {
        let [kept, rejected] = [0, 1].map(|group| {
            let count = self.count(group, |answer| answer.is_known);
            format!("{count} of {} {}", self.groups[group].len(), self.names[group])
        });
        format!(
            "--reject keeps {kept}, and rejects {rejected}. A bar of your own on the confidence would do this:"
        )
    }

    pub fn chart(&self) -> Result<String> {
        let mut svg = String::new();
        let area = SVGBackend::with_string(&mut svg, (640, 400)).into_drawing_area();
        let mut chart = ChartBuilder::on(&area)
            .margin(12)
            .margin_top(60)
            .x_label_area_size(44)
            .y_label_area_size(52)
            .build_cartesian_2d(0f32..1.0, 0f32..100.0)?;
        chart
            .configure_mesh()
            .max_light_lines(0)
            .bold_line_style(BLACK.mix(0.08))
            .label_style(("sans-serif", 16))
            .y_label_formatter(&|percent| format!("{percent:.0}"))
            .x_desc("least confidence that is kept")
            .y_desc("percent")
            .draw()?;
        for (group, fate, colour) in [(0, "kept", BLUE), (1, "rejected", ORANGE)] {
            let all = self.groups[group].len() as f32;
            let point = |bar: f32| {
                (bar, 100.0 * self.count(group, |answer| answer.confidence >= bar) as f32 / all)
            };
            let (points, style) =
                ((0..=100).map(|step| point(step as f32 / 100.0)), colour.stroke_width(2));
            if all > 0.0 {
                chart
                    .draw_series(LineSeries::new(points, style))?
                    .label(format!("{} {fate}", self.names[group]))
                    .legend(move |(x, y)| PathElement::new([(x, y), (x + 18, y)], style));
            }
        }
        let mut legend = chart.configure_series_labels();
        legend
            .position(SeriesLabelPosition::Coordinate(0, -58))
            .label_font(("sans-serif", 16))
            .draw()?;
        area.present()?;
        drop((chart, area));
        Ok(svg)
    }
}
