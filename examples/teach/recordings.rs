//! How the presets for recordings take an input, and what a recording looks like in a report.

use anyhow::{Context, Result, ensure};
use image::{DynamicImage, Rgb, RgbImage};
use ventral::recognise::{Describe, Preset};
use ventral::{Audio, Signal, Sound};

use crate::input::{Input, Kind, Reads, drawn};
use crate::recording::{Conform, Format, Recording, Sensor};

/// The preset for recordings like this one. `names` is where their names are kept.
pub fn signal_for<'a>(sensor: &Sensor, names: &'a mut String) -> Result<Signal<'a>> {
    let mut signal = Signal::with_channels(sensor.channels).with_context(|| {
        format!("the examples have {}; remove the columns that are no sensors", sensor.describe())
    })?;
    if let Some(headings) = &sensor.names {
        ensure!(
            headings.iter().enumerate().all(|(at, name)| !headings[..at].contains(name)),
            "two columns have one name: the examples have {}",
            sensor.describe()
        );
        *names = headings.join("\n");
        signal = signal.named(names)?;
    }
    Ok(sensor.rate.map_or(Ok(signal), |rate| signal.at_rate(rate as f32))?)
}

/// What brings a file to a model's channels and rate.
pub fn conform(format: &Format, signal: &Signal) -> Result<Conform> {
    let Format::Sensor(file) = format else { return Err(Kind::Sound.given_to(Kind::Table)) };
    let names =
        Some(Vec::from_iter(signal.names().map(String::from))).filter(|all| !all.is_empty());
    let model = Sensor { channels: signal.channels(), names, rate: signal.rate().map(f64::from) };
    Conform::new(file, &model)
}

pub fn sound_rate(format: &Format) -> Result<u32> {
    match format {
        Format::Sound(rate) => Ok(*rate),
        Format::Sensor(_) => Err(Kind::Table.given_to(Kind::Sound)),
    }
}

impl Reads for Signal<'_> {
    type Given<'i> = Vec<f32>;

    fn lend<R>(
        &self,
        input: &Input,
        work: impl FnOnce(&Vec<f32>) -> ventral::Result<R>,
    ) -> Result<R> {
        let Recording { format, samples } = input.recording(Kind::Table)?;
        let (mut conform, mut conformed) = (conform(format, self)?, Vec::new());
        for reading in samples.chunks(format.channels()) {
            conform.push(reading, &mut conformed);
            if conformed.len() > ventral::recording::MOST_READINGS * self.channels() {
                break;
            }
        }
        Ok(work(&conformed)?)
    }

    fn prepared(&self, input: &Input) -> Option<DynamicImage> {
        outline(self, input)
    }
}

impl Reads for Sound {
    type Given<'i> = Audio<'i, f32>;

    fn lend<R>(
        &self,
        input: &Input,
        work: impl FnOnce(&Audio<f32>) -> ventral::Result<R>,
    ) -> Result<R> {
        let Recording { format, samples } = input.recording(Kind::Sound)?;
        Ok(work(&Audio::new(samples, sound_rate(format)?))?)
    }

    fn prepared(&self, input: &Input) -> Option<DynamicImage> {
        outline(self, input)
    }
}

/// The input as it would be drawn if it were an example.
fn outline<'a, P>(preset: &P, input: &Input) -> Option<DynamicImage>
where
    P: Preset<'a> + Reads + for<'i> Describe<P::Given<'i>>,
{
    let mut words = vec![0u32; preset.feature_bytes() / 4];
    let (features, scratch) =
        (bytemuck::cast_slice_mut(&mut words), &mut vec![0; P::SCRATCH_BYTES]);
    let shows = preset.lend(input, |given| preset.describe_pose(given, 0, features, scratch));
    drawn(preset, features).filter(|_| shows.is_ok_and(|shows| shows))
}

/// Each channel's course over time in a strip of its own, at its own scale.
pub fn plot(Recording { format, samples }: &Recording, side: u32) -> DynamicImage {
    const COLOURS: [[u8; 3]; 3] = [[0, 90, 170], [200, 80, 0], [0, 130, 90]];
    let (channels, side) = (format.channels(), side as usize);
    let (len, strip) = (samples.len() / channels, (side / channels).max(1));
    let mut image = RgbImage::from_pixel(side as u32, side as u32, Rgb([255; 3]));
    for channel in 0..channels.min(side) {
        let value = |at: usize| samples[at.min(len - 1) * channels + channel];
        let between = |time: f64| {
            let (at, share) = (time as usize, time.fract() as f32);
            (1.0 - share) * value(at) + share * value(at + 1)
        };
        let widen = |(low, high): (f32, f32), value: f32| (low.min(value), high.max(value));
        let (least, most) = (0..len).map(value).fold((f32::MAX, f32::MIN), widen);
        let row = |value: f32| {
            let down = if most > least { (most - value) / (most - least) } else { 0.5 };
            channel * strip + (((0.08 + 0.84 * down) * strip as f32) as usize).min(strip - 1)
        };
        for column in 0..side {
            let [start, end] = [column, column + 1].map(|at| (at * (len - 1)) as f64 / side as f64);
            let inside = (start.ceil() as usize..=end as usize).map(value).chain([between(end)]);
            let (low, high) = inside.fold((between(start), between(start)), widen);
            for y in row(high)..=row(low) {
                image.put_pixel(column as u32, y as u32, Rgb(COLOURS[channel % COLOURS.len()]));
            }
        }
    }
    image.into()
}
