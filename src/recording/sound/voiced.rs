//! Telling a sound from the silence or the steady noise around it.

use core::ops::Range;

use super::mel::{BANDS, Slice};
use crate::recording::decibels::energy;

/// A sound begins and ends where it has this share of its loudest slice's energy: -25 dB.
const EDGE: f32 = 1.0 / 300.0;
/// The slices that the noise must last to be taken for it, and not for a part of the sound.
pub const NOISE_SLICES: usize = 16;
/// Noise stays within this factor of the quietest slice, and the loudest is far above that.
const NOISE_RANGE: f32 = 2.5;
const ABOVE_NOISE: f32 = 4.0;

/// Where the sound in some slices lies, and what lies under it.
pub struct Voiced {
    pub span: Range<usize>,
    /// The energy of the noise in each band.
    noise: [f32; BANDS],
    /// The energy of the loudest slice, and that below which a slice is silent.
    pub loudest: f32,
    pub edge: f32,
}

impl Voiced {
    /// `None` for digital silence.
    #[cfg_attr(on_demand, inline)]
    pub fn find(slices: &[Slice]) -> Option<Self> {
        slices.as_flattened().iter().find(|level| **level > 0)?;
        let (quietest, loudest) = slices
            .iter()
            .map(total)
            .fold((f32::MAX, 0f32), |(least, most), total| (least.min(total), most.max(total)));
        let (mut noise, mut count) = ([0.0; BANDS], 0);
        for slice in slices.iter().filter(|slice| total(slice) <= NOISE_RANGE * quietest) {
            noise.iter_mut().zip(slice).for_each(|(sum, level)| *sum += energy(*level));
            count += 1;
        }
        let is_noise = count >= NOISE_SLICES && loudest > ABOVE_NOISE * NOISE_RANGE * quietest;
        let noise = noise.map(|sum| if is_noise { sum / count as f32 } else { 0.0 });
        let edge = (EDGE * loudest).max(2.0 * noise.iter().sum::<f32>());
        let is_loud = |slice: &Slice| total(slice) >= edge;
        let span = slices.iter().position(is_loud)?..slices.iter().rposition(is_loud)? + 1;
        Some(Self { span, noise, loudest, edge })
    }

    /// The energy in each band, less the noise.
    pub fn energies(&self, slice: &Slice) -> [f32; BANDS] {
        core::array::from_fn(|band| {
            let energy = energy(slice[band]);
            (energy - self.noise[band]).max(0.1 * energy)
        })
    }
}

/// The energy in all bands.
pub fn total(slice: &Slice) -> f32 {
    let quarters = slice.as_chunks::<8>().0.iter();
    let sums =
        quarters.fold([0.0; 8], |sums, x| core::array::from_fn(|at| sums[at] + energy(x[at])));
    sums.iter().sum()
}
