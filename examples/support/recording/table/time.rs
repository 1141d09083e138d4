//! Columns that count time or rows, and are no sensors.

use anyhow::{Result, ensure};

use super::field;

/// Headings with one of these words are never a sensor's, unless a word like "of" qualifies it.
const TIMES: [&str; 16] = [
    "time",
    "timestamp",
    "timestamps",
    "datetime",
    "date",
    "epoch",
    "elapsed",
    "uptime",
    "millis",
    "micros",
    "nanos",
    "seconds",
    "milliseconds",
    "index",
    "unnamed",
    "zeit",
];
/// Headings that begin with one of these count time or rows if their values never fall.
const COUNTS: [&str; 20] = [
    "t", "ts", "s", "sec", "secs", "ms", "us", "ns", "i", "n", "no", "nr", "id", "idx", "row",
    "sample", "frame", "count", "counter", "tick",
];
const UNITS: [(f64, &[&str]); 4] = [
    (1e-9, &["ns", "nanos", "nanoseconds"]),
    (1e-6, &["us", "µs", "μs", "micros", "microseconds"]),
    (1e-3, &["ms", "msec", "millis", "milliseconds"]),
    (1.0, &["s", "sec", "secs", "seconds"]),
];
/// A step this many times the usual one is a gap, and not a logger's jitter.
const GAP: f64 = 5.0;
const DAY: f64 = 86_400.0;

/// Whether a column with these first values counts time or rows.
pub fn is_time(heading: Option<&str>, is_first: bool, values: &[f64]) -> bool {
    let steps = sorted_steps(values);
    let (Some(&least), Some(&most)) = (steps.first(), steps.last()) else { return false };
    let rises = least >= 0.0 && most > 0.0;
    let is_within = |factor: f64| {
        let (low, high) = (steps[steps.len() / 10], steps[steps.len() - 1 - steps.len() / 10]);
        rises && low > 0.0 && high <= factor * low
    };
    let words = field::words(heading.unwrap_or(""));
    let has = |list: &[&str]| words.iter().any(|word| list.contains(&&**word));
    match words.first() {
        None => is_within(if is_first { 4.0 } else { 1.001 }) || rises && values[0] > 1e8,
        Some(_) if has(&TIMES) && !has(&["of", "refractive", "uv"]) => true,
        Some(first)
            if COUNTS.contains(&&**first)
                || has(&UNITS.map(|unit| unit.1).concat()) && words.len() == 1 =>
        {
            rises && (is_first || is_within(4.0))
        }
        // Names in other languages; no sensor rises so evenly.
        Some(_) => steps.len() >= 8 && is_within(if is_first { 1.5 } else { 1.001 }),
    }
}

fn sorted_steps(values: &[f64]) -> Vec<f64> {
    let mut steps: Vec<_> = values.windows(2).map(|pair| pair[1] - pair[0]).collect();
    steps.sort_by(f64::total_cmp);
    steps
}

/// Follows a column of times, to find its gaps.
pub struct Clock {
    pub column: usize,
    /// Whether its fields are times of day.
    pub is_text: bool,
    /// Readings a second, if the unit is known.
    pub rate: Option<f64>,
    usual_step: f64,
    last: Option<f64>,
}

impl Clock {
    /// `None` for a column that stands still, as a date does.
    pub fn new(
        column: usize,
        heading: Option<&str>,
        is_text: bool,
        values: &[f64],
    ) -> Option<Self> {
        let mut steps = sorted_steps(values);
        let all = steps.len();
        // A coarse clock shows one time for several readings.
        steps.retain(|step| *step != 0.0);
        let usual_step = steps.get(steps.len() / 2)?.abs();
        steps.retain(|step| (0.0..=GAP * usual_step).contains(step));
        let mean_step = steps.iter().sum::<f64>() / all as f64;

        let words = field::words(heading.unwrap_or(""));
        let named =
            UNITS.iter().find(|(_, names)| words.iter().any(|word| names.contains(&&**word)));
        // A date of these decades, counted from 1970, gives its unit away.
        let dated = UNITS.iter().find(|(unit, _)| (1e9..4e9).contains(&(values[0] * unit)));
        let unit = named.or(dated).map(|(unit, _)| *unit);
        let unit = if is_text { Some(1.0) } else { unit.or((usual_step < 0.5).then_some(1.0)) };
        // The few steps of a coarse clock say little.
        let is_sure = steps.len() * 2 > all || steps.len() >= 20;
        let rate = unit.filter(|_| is_sure).map(|unit| 1.0 / (mean_step * unit));
        Some(Self { column, is_text, rate, usual_step, last: None })
    }

    /// Takes the next row's time.
    pub fn advance(&mut self, time: f64) -> Result<()> {
        let Some(last) = self.last.replace(time) else { return Ok(()) };
        let step = time - last + if self.is_text && time < last - DAY / 2.0 { DAY } else { 0.0 };
        ensure!(
            step <= GAP * self.usual_step,
            "there is a gap: the time jumps by {:.0} of its usual steps; cut the file in two there",
            step / self.usual_step
        );
        ensure!(step >= 0.0, "the time goes backwards; sort the rows, oldest first");
        Ok(())
    }
}
