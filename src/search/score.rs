//! The exact score of every placement in a zone, from the layers' kernels.
//!
//! A score is an integer sum where the distance has one, and else the bits of the distance.

use bytemuck::pod_align_to_mut;

use super::measure::Measure;
use super::moments::Moments;
use super::zone::{Grid, Zone};
use crate::error::Result;
use crate::kernels::overlay::Overlay;
use crate::kernels::search::scores as kernel;
use crate::kernels::{BLOCK, Comparison, Patch, Placements, Readout, Root};
use crate::map::{MapView, Shape};
use crate::memory::{Arena, room_for};
use crate::metric::sealed::Metric;
use crate::metric::{Lp, Weighted};

/// Bits below the point in a key: enough to keep apart the means of any two sums over a window.
const KEY_FRACTION: u32 = 24;

/// A template as the kernels read it.
#[derive(Clone, Copy)]
pub(super) struct Lines<'a> {
    pub shape: Shape,
    /// Lines padded with zeros to whole words, and zeros where masked. Signed for a correlation.
    pub pixels: &'a [u8],
    /// 255 for each element that counts and 0 for the others; empty if all count.
    pub mask: &'a [u8],
}

impl<'a> Lines<'a> {
    #[inline]
    fn over(self, frame: MapView<'a, u8>, zone: Zone) -> Overlay<'a> {
        let (corner, channels) = (frame.patch(self.shape), self.shape.channels);
        let first = Patch {
            elements: &corner.elements[zone.y * corner.line_stride + zone.x * channels..],
            ..corner
        };
        let placements =
            Placements::new(first, (zone.rows, corner.line_stride), (zone.columns, channels));
        let template =
            Patch { elements: self.pixels, line_stride: padded_line(self.shape), ..corner };
        Overlay::new(placements, template, self.mask)
    }
}

#[inline]
pub(super) const fn padded_line(shape: Shape) -> usize {
    shape.row_len().saturating_add(3) & !3
}

/// A template, how its scores are made, and what they mean.
#[derive(Clone, Copy)]
pub(super) struct Scorer<'a> {
    pub measure: Measure,
    pub lines: Lines<'a>,
    /// The elements that count.
    pub count: u32,
    pub method: Method<'a>,
    pub readout: Readout,
}

#[derive(Clone, Copy)]
pub(super) enum Method<'a> {
    /// By the metric's own kernel.
    Direct {
        lp: Lp,
        weighted: Option<Weighted<'a, u8>>,
    },
    /// Squared differences as the patch's squares, less twice a product, plus the template's squares.
    Expanded {
        squares: i64,
    },
    Correlation(Moments<'a>),
}

/// What [`Scorer::new`] takes from its arena.
pub(super) const fn storage_bytes(template: Shape, measure: Measure) -> usize {
    match measure {
        Measure::Distance(_) => 0,
        Measure::Correlation => Moments::storage_bytes(template),
    }
}

/// The lengths of the buffers of words and of 64-bit sums. The latter has a spare, to align it.
const fn buffers(grid: Grid, measure: Measure) -> (usize, usize) {
    let len = grid.zone_at(0, 0).len().next_multiple_of(BLOCK);
    (len, if matches!(measure, Measure::Correlation) { 2 * len + 1 } else { len + 1 })
}

pub(super) const fn scratch_bytes(grid: Grid, measure: Measure) -> usize {
    let (len, sums) = buffers(grid, measure);
    room_for(&[4 * len, 8 * len, 8 * sums])
}

impl<'a> Scorer<'a> {
    /// `pixels` and `mask` are as in [`Lines`], and `count` of the mask's elements are set.
    #[cfg_attr(on_demand, inline)]
    pub fn new(
        measure: Measure,
        shape: Shape,
        pixels: &'a mut [u8],
        (mask, count): (&'a [u8], usize),
        arena: &mut Arena<'a>,
    ) -> Result<Self> {
        let is_masked = count < shape.len();
        let (method, readout) = match measure {
            Measure::Correlation => {
                (Method::Correlation(Moments::new(shape, pixels, mask, arena)?), Readout::PLAIN)
            }
            Measure::Distance(lp) => {
                let weighted = is_masked.then(|| Weighted::new(lp, mask)).transpose()?;
                let readout = comparison(&lp, &weighted, shape)?.readout;
                let method = if measure == Measure::L2 && !is_masked {
                    let squares = pixels.iter().map(|pixel| i64::from(*pixel).pow(2)).sum();
                    Method::Expanded { squares }
                } else {
                    Method::Direct { lp, weighted }
                };
                (method, if readout.integer { readout } else { Readout::PLAIN })
            }
        };
        let lines = Lines { shape, pixels, mask: if is_masked { mask } else { &[] } };
        Ok(Self { measure, lines, count: count as u32, method, readout })
    }

    /// The zone's scores, row by row.
    #[cfg_attr(on_demand, inline)]
    pub fn scores<'s>(
        &self,
        frame: MapView<u8>,
        grid: Grid,
        zone: Zone,
        scratch: &'s mut [u8],
    ) -> Result<&'s mut [i64]> {
        let (len, sums) = buffers(grid, self.measure);
        let mut arena = Arena::scratch(scratch, scratch_bytes(grid, self.measure))?;
        let words = [arena.take::<u32>(len), arena.take::<u32>(2 * len)];
        let (scores, rest) =
            pod_align_to_mut::<u32, i64>(arena.take(2 * sums)).1.split_at_mut(zone.len());
        let overlay = self.lines.over(frame, zone);
        match self.method {
            Method::Direct { lp, weighted } => {
                direct(overlay, &comparison(&lp, &weighted, self.lines.shape)?, words, scores);
            }
            Method::Expanded { squares } => expanded(overlay, squares, words, scores),
            Method::Correlation(moments) => {
                moments.correlate(overlay, words, &mut rest[..zone.len()], scores);
            }
        }
        Ok(scores)
    }

    /// A number that orders scores as their distances, whichever template they are of.
    pub fn key(&self, score: u64) -> u64 {
        (score << KEY_FRACTION) / u64::from(self.readout.count)
    }

    /// The distance of the score that has this key.
    pub fn distance(&self, key: u64) -> f32 {
        let score = (key * u64::from(self.readout.count)).div_ceil(1 << KEY_FRACTION);
        if self.readout.integer {
            self.readout.value(score as f32)
        } else {
            f32::from_bits(score as u32)
        }
    }
}

#[inline]
fn comparison<'a>(
    lp: &'a Lp,
    weighted: &'a Option<Weighted<u8>>,
    shape: Shape,
) -> Result<Comparison<'a, u8>> {
    match weighted {
        Some(weighted) => weighted.comparison(shape.len()),
        None => lp.comparison(shape.len()),
    }
}

#[cfg_attr(on_demand, inline)]
fn direct(
    overlay: Overlay,
    comparison: &Comparison<u8>,
    [words, spare]: [&mut [u32]; 2],
    scores: &mut [i64],
) {
    if !comparison.readout.integer || comparison.readout.root != Root::Square {
        overlay.distances(comparison, words, spare);
        return kernel::widen(overlay.backend, words, scores);
    }
    scores.fill(0);
    for strip in overlay.strips() {
        strip.masked_squares(words);
        kernel::add_multiples(overlay.backend, 1, words, scores);
    }
}

#[cfg_attr(on_demand, inline)]
fn expanded(
    overlay: Overlay,
    squares: i64,
    [energies, products]: [&mut [u32]; 2],
    scores: &mut [i64],
) {
    let mut start = Some(squares);
    for strip in overlay.strips() {
        strip.expansion(energies, products);
        kernel::add_expansions(overlay.backend, start.take(), [energies, products], scores);
    }
}
