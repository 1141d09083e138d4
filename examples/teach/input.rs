//! The kinds of input, and how each preset takes them.

use std::ffi::OsStr;
use std::fmt;
use std::path::Path;

use anyhow::Result;
use image::{DynamicImage, GrayImage};
use ventral::Pixel;
use ventral::prepare::{Frame, Preparation};
use ventral::recognise::{Large, Literal, Photo, Preset, Standard, Tiny, Turned};

use crate::pictures::{LONGEST_SIDE, Picture};
use crate::recording::{Format, Recording};
use crate::recordings;

/// What one file holds.
pub enum Input {
    Picture(Picture),
    Recording(Recording),
}

/// A model takes inputs of one kind.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    Picture,
    Table,
    Sound,
}

impl Kind {
    /// By a file's name. A picture's format is told from its content, so all else may be one.
    pub fn of(path: &Path) -> Self {
        match path.extension().map(OsStr::to_ascii_lowercase).as_deref().and_then(OsStr::to_str) {
            Some("wav") => Self::Sound,
            Some("csv" | "tsv" | "txt" | "dat" | "log") => Self::Table,
            _ => Self::Picture,
        }
    }

    pub fn given_to(self, wanted: Self) -> anyhow::Error {
        Mixed { found: self, wanted }.into()
    }
}

/// An input of another kind than the model's.
#[derive(Debug)]
pub struct Mixed {
    found: Kind,
    wanted: Kind,
}

impl fmt::Display for Mixed {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let found =
            ["a picture", "a sensor's recording", "a recording of sound"][self.found as usize];
        let wanted = ["pictures", "sensors' recordings (CSV)", "recordings of sound (WAV)"];
        let wanted = wanted[self.wanted as usize];
        write!(formatter, "it is {found}, and the examples are {wanted}; a model cannot mix them")
    }
}

impl std::error::Error for Mixed {}

impl Input {
    pub fn read(path: &Path) -> Result<Self> {
        match Kind::of(path) {
            Kind::Picture => Picture::read(path, LONGEST_SIDE).map(Self::Picture),
            Kind::Table | Kind::Sound => Recording::read(path).map(Self::Recording),
        }
    }

    pub fn picture(&self) -> Result<&Picture> {
        match self {
            Self::Picture(picture) => Ok(picture),
            Self::Recording(recording) => Err(match recording.format {
                Format::Sensor(_) => Kind::Table.given_to(Kind::Picture),
                Format::Sound(_) => Kind::Sound.given_to(Kind::Picture),
            }),
        }
    }

    pub fn recording(&self, wanted: Kind) -> Result<&Recording> {
        match self {
            Self::Picture(_) => Err(Kind::Picture.given_to(wanted)),
            Self::Recording(recording) => Ok(recording),
        }
    }

    /// Whether it holds nothing for any preset.
    pub fn is_blank(&self) -> bool {
        match self {
            Self::Picture(picture) => picture.is_flat(),
            Self::Recording(_) => false,
        }
    }

    /// The memory that it takes, at most.
    pub fn bytes(&self) -> usize {
        match self {
            Self::Picture(picture) => 4 * picture.grey.len(),
            Self::Recording(recording) => size_of_val(&*recording.samples),
        }
    }

    /// For a report, with no side above `side`.
    pub fn thumbnail(&self, side: u32) -> DynamicImage {
        match self {
            Self::Picture(picture) => picture.thumbnail(side),
            Self::Recording(recording) => recordings::plot(recording, side),
        }
    }
}

/// A preset that `teach` can use.
pub trait Reads {
    /// What its recogniser is given.
    type Given<'i>;

    /// Lends `work` the input in that form, or says why this model cannot take it.
    fn lend<R>(
        &self,
        input: &Input,
        work: impl FnOnce(&Self::Given<'_>) -> ventral::Result<R>,
    ) -> Result<R>;

    /// The input as it is before it is described, if that can be shown.
    fn prepared(&self, _input: &Input) -> Option<DynamicImage> {
        None
    }
}

impl Reads for Photo {
    type Given<'i> = Frame<'i>;

    fn lend<R>(&self, input: &Input, work: impl FnOnce(&Frame) -> ventral::Result<R>) -> Result<R> {
        Ok(work(&input.picture()?.photograph()?)?)
    }

    fn prepared(&self, input: &Input) -> Option<DynamicImage> {
        let mut square = [[0; Photo::SIDE]; Photo::SIDE];
        self.prepare(input.picture().ok()?.photograph().ok()?, &mut square);
        square_image(Photo::SIDE, square.as_flattened())
    }
}

macro_rules! reads_symbols {
    ($([$($generics:tt)*] $preset:ty: $preparation:expr;)*) => {$(
        impl<$($generics)*> Reads for $preset {
            type Given<'i> = Frame<'i>;

            fn lend<R>(&self, input: &Input, work: impl FnOnce(&Frame) -> ventral::Result<R>) -> Result<R> {
                Ok(work(&input.picture()?.symbol()?)?)
            }

            fn prepared(&self, input: &Input) -> Option<DynamicImage> {
                prepared_symbol($preparation(self)?, input)
            }
        }
    )*};
}

reads_symbols! {
    [T: Pixel] Standard<'_, T>: |preset: &Self| Some(preset.preparation());
    [] Tiny<'_>: |preset: &Self| Some(preset.preparation());
    ['a, P: Preset<'a>] Turned<P>: |preset: &Self| Some(preset.preparation());
    [] Large<'_>: |preset: &Self| Some(preset.preparation());
    [T: Pixel] Literal<'_, T>: |_| None;
}

fn prepared_symbol(preparation: Preparation, input: &Input) -> Option<DynamicImage> {
    let side = usize::from(preparation.side);
    let mut square = vec![0; side * side];
    preparation.apply_to_frame(input.picture().ok()?.symbol().ok()?, &mut square).ok()?;
    square_image(side, &square)
}

/// A stored example, if its preset can draw it.
pub fn drawn<'a>(preset: &impl Preset<'a>, features: &[u8]) -> Option<DynamicImage> {
    let mut drawing = [0; _];
    square_image(preset.draw(features, &mut drawing), &drawing)
}

fn square_image(side: usize, pixels: &[u8]) -> Option<DynamicImage> {
    let image = GrayImage::from_raw(side as u32, side as u32, pixels[..side * side].to_vec());
    image.filter(|_| side > 0).map(DynamicImage::from)
}
