//! Which preset suits some examples.

use clap::ValueEnum;
use ventral::Sound;
use ventral::prepare::shows_a_symbol;
use ventral::recognise::Photo;

use crate::folders::Labelled;
use crate::input::Input;
use crate::recording::{Format, Sensor};

/// The most files that are looked at.
const SAMPLED: usize = 40;

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Choice {
    /// For crops of photographs: dials, print, faces, hands, things, textures
    Photo,
    /// For one symbol on a plain background, at any size and place
    Standard,
    /// The same in f32, which takes four times the memory
    StandardF32,
    /// For symbols on small chips; it wants dozens of examples of each class
    Tiny,
    /// For sensors' recordings in CSV files: gestures, activities, vibrations
    Signal,
    /// For WAV files: words, other short sounds, machines
    Sound,
}

/// What some of the examples are like.
#[derive(Default)]
pub struct Survey {
    symbols: usize,
    /// The height and width of each picture.
    sizes: Vec<[usize; 2]>,
    sensors: Vec<Sensor>,
    /// The rate of each sound.
    rates: Vec<u32>,
}

impl Survey {
    /// Files that cannot be read are named later, when they are learnt.
    pub fn of(files: &[Labelled]) -> Self {
        let mut survey = Self::default();
        // Every few files first, so that all classes are seen; the others stand in for unusable ones.
        let step = files.len().div_ceil(SAMPLED).max(1);
        let spread = (0..step).flat_map(|first| files.iter().skip(first).step_by(step));
        let inputs = spread.filter_map(|file| Input::read(&file.path).ok());
        for input in inputs.filter(|input| !input.is_blank()).take(SAMPLED) {
            match input {
                Input::Picture(picture) => {
                    survey.symbols += usize::from(picture.symbol().is_ok_and(shows_a_symbol));
                    survey.sizes.push(picture.size());
                }
                Input::Recording(recording) => match recording.format {
                    Format::Sensor(sensor) => survey.sensors.push(sensor),
                    Format::Sound(rate) => survey.rates.push(rate),
                },
            }
        }
        survey
    }

    /// The preset, and a sentence that says which and why.
    pub fn choice(&self) -> (Choice, String) {
        let (symbols, seen) = (self.symbols, self.sizes.len());
        let (tables, sounds) = (self.sensors.len(), self.rates.len());
        if sounds > seen && sounds >= tables {
            return (Choice::Sound, "Preset sound: the examples are WAV files.".to_owned());
        } else if let Some(sensor) = self.sensor().filter(|_| tables > seen) {
            let channels = sensor.describe();
            return (
                Choice::Signal,
                format!("Preset signal: the examples are tables of {channels}."),
            );
        }
        let symbol = "one symbol on a plain background";
        match 5 * symbols >= 3 * seen {
            true => (
                Choice::Standard,
                format!("Preset standard: {symbols} of {seen} pictures looked at show {symbol}."),
            ),
            false => {
                let others = seen - symbols;
                (
                    Choice::Photo,
                    format!(
                        "Preset photo: {others} of {seen} pictures looked at are photographs, and not {symbol}."
                    ),
                )
            }
        }
    }

    /// The first table that has the commonest channels, with names if any has them.
    pub fn sensor(&self) -> Option<&Sensor> {
        let alike = |one: &Sensor| {
            self.sensors.iter().filter(|other| other.channels == one.channels).count()
        };
        self.sensors.iter().rev().max_by_key(|one| (alike(one), one.channels, one.names.is_some()))
    }

    /// For the lowest rate. One that is out of range is named when its file is learnt.
    pub fn sound(&self) -> Sound {
        self.rates.iter().min().and_then(|rate| Sound::for_rate(*rate).ok()).unwrap_or_default()
    }

    /// For examples of the median size.
    pub fn photo(&self) -> Photo {
        let [height, width] = [0, 1].map(|axis| {
            let mut sides = Vec::from_iter(self.sizes.iter().map(|size| size[axis] as u16));
            sides.sort_unstable();
            sides.get(sides.len() / 2).copied().unwrap_or(0)
        });
        Photo::of_size(height, width)
    }
}
