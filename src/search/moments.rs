//! Correlations from moments that are exact integers, so neither a bright nor a flat patch loses digits.

use super::score::padded_line;
use crate::error::{Error, Result, ensure};
use crate::kernels::overlay::Overlay;
use crate::kernels::search::scores as kernel;
use crate::map::Shape;
use crate::memory::{Arena, padded};

/// A template's side of a correlation.
#[derive(Clone, Copy)]
pub(super) struct Moments<'a> {
    /// A template of ones in the first channel, whose product with a patch is that channel's sum.
    first_channel: &'a [u8],
    /// Each channel's sum.
    pub sums: &'a [i32],
    /// The pixels that count, and their number times their squared deviations from the means.
    pub pixels: i32,
    pub variation: i64,
}

impl<'a> Moments<'a> {
    /// What [`new`](Self::new) takes from its arena.
    pub const fn storage_bytes(shape: Shape) -> usize {
        padded(padded_line(shape) * shape.height) + padded(4 * shape.channels)
    }

    /// Lowers the pixels that count by 128, to the signed bytes that products take.
    pub fn new(
        shape: Shape,
        pixels: &mut [u8],
        mask: &[u8],
        arena: &mut Arena<'a>,
    ) -> Result<Self> {
        let (first_channel, sums) =
            (arena.take::<u8>(pixels.len()), arena.take::<i32>(shape.channels));
        first_channel.fill(0);
        sums.fill(0);
        let (mut count, mut squares) = (0, 0);
        for (element, _) in mask.iter().enumerate().filter(|(_, counts)| **counts != 0) {
            let at = element / shape.row_len() * padded_line(shape) + element % shape.row_len();
            let (value, channel) = (i32::from(pixels[at]) - 128, element % shape.channels);
            (pixels[at], first_channel[at]) = (value as u8, u8::from(channel == 0));
            sums[channel] += value;
            count += i32::from(channel == 0);
            squares += i64::from(value * value);
        }
        let squared_sums: i64 = sums.iter().map(|sum| i64::from(*sum).pow(2)).sum();
        let variation = i64::from(count) * squares - squared_sums;
        ensure!(variation > 0, Error::FlatTemplate);
        Ok(Self { first_channel, sums, pixels: count, variation })
    }

    /// Writes the score of each placement of `overlay`. The other slices are scratch.
    #[cfg_attr(on_demand, inline)]
    pub fn correlate(
        &self,
        overlay: Overlay,
        [words, spare]: [&mut [u32]; 2],
        variations: &mut [i64],
        scores: &mut [i64],
    ) {
        let (backend, covariations) = (overlay.backend, scores);
        covariations.fill(0);
        variations.fill(0);
        for strip in overlay.strips() {
            strip.products(words);
            kernel::add_multiples(backend, self.pixels, words, covariations);
            strip.energies(words);
            kernel::add_multiples(backend, self.pixels, words, variations);
        }
        for (channel, template_sum) in self.sums.iter().enumerate() {
            overlay.channel_sums(channel, self.sums.len(), self.first_channel, words);
            kernel::add_multiples(backend, -template_sum, words, covariations);
            kernel::subtract_squares(backend, words, variations);
        }
        kernel::correlate(backend, self.variation as f32, variations, [words, spare], covariations);
    }
}
