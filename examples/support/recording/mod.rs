//! Recordings in CSV and WAV files, read whole or as they come.

mod conform;
mod table;
#[cfg(test)]
mod tests;
mod wav;

use std::fs::File;
use std::path::Path;

use anyhow::{Context, Result, ensure};
pub use conform::Conform;
use table::Table;
use ventral::recording::MOST_READINGS;
use wav::Wav;

/// What a file's readings are.
#[derive(Clone, Debug, PartialEq)]
pub enum Format {
    Sensor(Sensor),
    /// Mono, at this rate.
    Sound(u32),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Sensor {
    pub channels: usize,
    pub names: Option<Vec<String>>,
    /// Readings a second.
    pub rate: Option<f64>,
}

impl Format {
    pub fn channels(&self) -> usize {
        match self {
            Self::Sensor(sensor) => sensor.channels,
            Self::Sound(_) => 1,
        }
    }

    pub fn rate(&self) -> Option<f64> {
        match self {
            Self::Sensor(sensor) => sensor.rate,
            Self::Sound(rate) => Some(f64::from(*rate)),
        }
    }
}

impl Sensor {
    /// Such as `3 channels (x, y, z)`.
    pub fn describe(&self) -> String {
        let names =
            self.names.as_ref().map_or(String::new(), |names| format!(" ({})", names.join(", ")));
        format!("{} channel{}{names}", self.channels, if self.channels == 1 { "" } else { "s" })
    }
}

/// An open file, whose readings are still to come.
pub struct Source {
    pub format: Format,
    reader: Reader,
}

enum Reader {
    Table(Table),
    Wav(Box<Wav>),
}

impl Source {
    pub fn open(path: &Path) -> Result<Self> {
        let file = File::open(path)?;
        if path.extension().is_some_and(|end| end.eq_ignore_ascii_case("wav")) {
            let wav = Box::new(Wav::open(file)?);
            return Ok(Self { format: Format::Sound(wav.rate), reader: Reader::Wav(wav) });
        }
        let table = Table::open(file)?;
        let sensor =
            Sensor { channels: table.channels(), names: table.names(), rate: table.rate() };
        Ok(Self { format: Format::Sensor(sensor), reader: Reader::Table(table) })
    }

    /// Hands `take` the samples, some whole readings at a time.
    pub fn read(self, take: impl FnMut(&[f32]) -> Result<()>) -> Result<()> {
        match self.reader {
            Reader::Table(table) => table.read(take),
            Reader::Wav(wav) => wav.read(take),
        }
    }
}

/// A whole file.
pub struct Recording {
    pub format: Format,
    /// The channels take turns.
    pub samples: Vec<f32>,
}

impl Recording {
    pub fn read(path: &Path) -> Result<Self> {
        let read = || {
            let (source, mut samples) = (Source::open(path)?, Vec::new());
            let format = source.format.clone();
            source.read(|block| {
                samples.extend_from_slice(block);
                ensure!(
                    samples.len() / format.channels() <= MOST_READINGS,
                    "it has more than {MOST_READINGS} readings; `teach find` takes any length"
                );
                Ok(())
            })?;
            ensure!(!samples.is_empty(), "it holds no samples");
            anyhow::Ok(Self { format, samples })
        };
        read().with_context(|| format!("cannot read {}", path.display()))
    }
}
