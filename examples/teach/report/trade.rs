//! What each bar on the confidence would keep and reject.

use anyhow::Result;
use maud::Markup;

use super::chart::{Axis, Chart, Height};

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

    pub fn chart(&self) -> Result<Markup> {
        let bars = |steps: u8| (0..=steps).map(move |step| f64::from(step) / f64::from(steps));
        let x = Axis::linear("least confidence that is kept", bars(5));
        let mut chart = Chart::new("Each bar", x, Axis::percent("share", 0.0));
        for (group, fate) in ["kept", "rejected"].into_iter().enumerate() {
            let all = self.groups[group].len() as f64;
            let point = |bar: f64| {
                let count = self.count(group, |answer| answer.confidence >= bar as f32);
                (bar, Height { value: count as f64 / all, margin: 0.0 })
            };
            if all > 0.0 {
                chart.line(format!("{} {fate}", self.names[group]), bars(100).map(point));
            }
        }
        chart.panel()
    }
}
