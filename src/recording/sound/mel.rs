//! From samples to *slices*: the levels in mel bands of 25 ms of sound, every 10 ms.
//!
//! Bands are fixed in hertz and slices in seconds, so sound at any rate gives the same slices.

use crate::error::{Error, Result, ensure};
use crate::recording::{decibels, spectrum};

pub const BANDS: usize = 32;
/// The bands below 3.8 kHz, which every rate carries.
pub const LOW_BANDS: usize = 24;
/// The floats that the largest transform takes.
pub const BUFFER: usize = spectrum::LONGEST;

/// A [level](decibels) for each band.
pub type Slice = [u8; BANDS];

/// Band `b` is a triangle from corner `b` over `b + 1` to `b + 2`, in hertz: from 74 to 7,200.
const CORNERS: [f32; BANDS + 2] = {
    let (mut corners, mut at, mut shifted) = ([0.0; BANDS + 2], 0, 773.6);
    while at < corners.len() {
        // The mel scale is the logarithm of 700 Hz more than the frequency.
        (corners[at], at, shifted) = (shifted - 700.0, at + 1, shifted * 1.07297);
    }
    corners
};

/// The front end for one rate.
#[derive(Clone, Copy, Debug)]
pub struct Mel {
    rate: u32,
    bands: usize,
}

impl Mel {
    /// Bands from `bands` on stay empty, as do those that the rate does not carry.
    pub fn new(rate: u32, bands: usize) -> Result<Self> {
        ensure!(
            (8_000..=96_000).contains(&rate),
            Error::Parameter("sound must have a rate of 8,000 to 96,000 Hz")
        );
        // Recorders' filters take the last few percent below half the rate.
        let carried = CORNERS[2..].iter().filter(|top| **top <= 0.48 * rate as f32).count();
        Ok(Self { rate, bands: bands.min(carried) })
    }

    pub const fn bands(self) -> usize {
        self.bands
    }

    /// The samples in a slice.
    pub const fn window(self) -> usize {
        window(self.rate)
    }

    /// The floats that a slice's transform takes.
    pub const fn transformed(self) -> usize {
        transformed(self.rate)
    }

    /// The samples from one slice to the next.
    pub const fn hop(self) -> usize {
        self.rate as usize / 100
    }

    /// The slice of the first `len` samples in `buffer`, from 1 to [`window`](Self::window).
    /// `buffer` is as long as what is [`transformed`](Self::transformed).
    #[cfg_attr(on_demand, inline)]
    pub fn slice(self, buffer: &mut [f32], len: usize) -> Slice {
        // A microphone's offset would leak into the lowest bands.
        let mean = sum(&buffer[..len]) / len as f32;
        let power = spectrum::power(buffer, len, mean);
        let bins_per_hertz = (2 * power.len()) as f32 / self.rate as f32;
        let (mut slice, mut rising) = ([0; BANDS], 0.0);
        // The bins between two corners are shared by the band that falls there and the one that rises.
        for (corner, ends) in CORNERS[..self.bands + 2].windows(2).enumerate() {
            let (low, high) = (ends[0] * bins_per_hertz, ends[1] * bins_per_hertz);
            let first = low as usize + 1;
            let (mut total, mut moment, mut from_low) = (0.0, 0.0, first as f32 - low);
            for [bin, _] in &power[first..=high as usize] {
                (total, moment, from_low) = (total + bin, moment + bin * from_low, from_low + 1.0);
            }
            let next = moment / (high - low);
            if let Some(band) = corner.checked_sub(1) {
                slice[band] = decibels::level((rising + total - next).abs());
            }
            rising = next;
        }
        slice
    }
}

/// The samples in a slice at this rate.
pub const fn window(rate: u32) -> usize {
    crate::memory::smaller(rate as usize / 40, BUFFER)
}

/// The floats that a slice's transform takes at this rate.
pub const fn transformed(rate: u32) -> usize {
    window(rate).next_power_of_two()
}

/// Eight sums side by side, which vectorise and still add in one order everywhere.
fn sum(values: &[f32]) -> f32 {
    let (whole, rest) = values.as_chunks::<8>();
    let sums = whole.iter().fold([0.0; 8], |sums, x| core::array::from_fn(|at| sums[at] + x[at]));
    sums.iter().chain(rest).sum()
}
