//! The exact score of every placement in a tile, from the layers' kernels.
//!
//! A score is an integer sum where the distance has one, and else the bits of the distance.

use bytemuck::{cast_slice_mut, pod_align_to_mut};

use super::measure::Measure;
use super::pattern::{Pattern, padded_line};
use super::sweep::Sweep;
use super::tile::{COLUMNS, Grid, ROWS, Tile};
use crate::error::{Error, Result, ensure};
use crate::kernels::catalog;
use crate::kernels::job::{BLOCK, Job};
use crate::kernels::math::{bytes_of, clamp, map};
use crate::kernels::readout::{self, Readout, Root};
use crate::map::{MapMut, MapView, Shape};
use crate::memory::{Arena, room_for};
use crate::metric::{Lp, Spec, Weighted};
use crate::simd::{Backend, Simd, dispatch};

/// Above every score.
pub(super) const SUPPRESSED: i64 = 1 << 48;

/// How a pattern's scores are made, and what that needs.
#[derive(Clone, Copy)]
pub(super) enum Scoring<'a> {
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

/// A template's side of a correlation.
#[derive(Clone, Copy)]
pub(super) struct Moments<'a> {
    /// A template of ones in the first channel, whose product with a patch is that channel's sum.
    first_channel: &'a [u8],
    /// Each channel's sum.
    sums: &'a [i32],
    /// The pixels that count, and their number times their squared deviations from the means.
    pub pixels: i64,
    pub variation: i64,
}

impl<'a> Scoring<'a> {
    pub fn distance(lp: Lp, weighted: Option<Weighted<'a, u8>>, pixels: &[u8]) -> Self {
        if Measure::Distance(lp) == Measure::L2 && weighted.is_none() {
            return Self::Expanded {
                squares: pixels.iter().map(|pixel| i64::from(*pixel).pow(2)).sum(),
            };
        }
        Self::Direct { lp, weighted }
    }

    /// Lowers the pixels that count by 128, to the signed bytes that products take.
    pub fn correlation(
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
            (count, squares) =
                (count + i64::from(channel == 0), squares + i64::from(value * value));
        }
        let variation =
            count * squares - sums.iter().map(|sum| i64::from(*sum).pow(2)).sum::<i64>();
        ensure!(
            variation > 0,
            Error::Parameter("a flat template has no correlation with anything")
        );
        Ok(Self::Correlation(Moments { first_channel, sums, pixels: count, variation }))
    }
}

/// The lengths of the buffers of words and of 64-bit sums. The latter has a spare, to align it.
const fn buffers(grid: Grid, measure: Measure) -> (usize, usize) {
    let len = grid.tile_at(0, 0).len().next_multiple_of(BLOCK);
    (len, if matches!(measure, Measure::Correlation) { 2 * len + 1 } else { len + 1 })
}

pub(super) const fn scratch_bytes(grid: Grid, measure: Measure) -> usize {
    let (len, sums) = buffers(grid, measure);
    room_for(&[4 * len, 8 * len, 8 * sums])
}

/// The tile's scores, row by row.
pub(super) fn of_tile<'s>(
    pattern: &Pattern,
    frame: MapView<u8>,
    grid: Grid,
    tile: Tile,
    scratch: &'s mut [u8],
) -> Result<&'s mut [i64]> {
    let (len, sums) = buffers(grid, pattern.measure());
    let mut arena = Arena::new("the scratch", scratch, scratch_bytes(grid, pattern.measure()))?;
    let (words, spare) = (arena.take::<u32>(len), arena.take::<u32>(2 * len));
    let (scores, rest) =
        pod_align_to_mut::<u32, i64>(arena.take(2 * sums)).1.split_at_mut(tile.len());
    let sweep = Sweep::new(pattern, frame, tile);
    match pattern.scoring {
        Scoring::Direct { lp, weighted } => {
            direct(sweep, Spec { lp, measure: weighted.as_ref() }, words, spare, scores)?;
        }
        Scoring::Expanded { squares } => expanded(sweep, squares, words, spare, scores),
        Scoring::Correlation(moments) => {
            correlation(sweep, moments, words, spare, scores, &mut rest[..tile.len()]);
        }
    }
    Ok(scores)
}

/// Sets each total to `f` of itself and its two words, on the widest vectors.
#[inline(always)]
fn update(totals: &mut [i64], a: &[u32], b: &[u32], f: impl Fn(i64, i32, i32) -> i64) {
    dispatch!(Backend::current(), _s => {
        for ((total, a), b) in totals.iter_mut().zip(a).zip(b) {
            *total = f(*total, *a as i32, *b as i32);
        }
    });
}

fn direct(
    sweep: Sweep,
    spec: Spec<u8>,
    words: &mut [u32],
    spare: &mut [u32],
    scores: &mut [i64],
) -> Result<()> {
    let choice = spec.fastest(sweep.shape.len())?;
    let (kernel, readout) = (choice.kernel, choice.readout);
    scores.fill(0);
    if readout.integer && readout.root == Root::Square {
        for strip in sweep.strips() {
            strip.run(kernel.single, words);
            update(scores, words, words, move |total, sum, _| total + i64::from(sum));
        }
        return Ok(());
    }
    if readout.integer {
        sweep.run(kernel.single, words);
    } else {
        let job = sweep.job(&choice.parameters);
        let mut job = Job { piece: kernel.joiner.first_piece(job.window, true), ..job };
        kernel
            .joiner
            .run(&mut job, words, spare, |job, sums| (kernel.single)(job, &sweep.template(), sums));
        readout::decode(job.backend, &readout, &mut words[..scores.len()]);
    }
    update(scores, words, words, move |_, score, _| score.into());
    Ok(())
}

fn expanded(
    sweep: Sweep,
    squares: i64,
    energies: &mut [u32],
    spare: &mut [u32],
    scores: &mut [i64],
) {
    for (index, strip) in sweep.strips().enumerate() {
        strip.run(catalog::u8_running_expansion_energy, energies);
        strip.run(catalog::u8_expansion_product, spare);
        let sum = |energy: i32, product: i32| i64::from(energy.wrapping_sub(product << 1));
        if index == 0 {
            update(scores, energies, spare, move |_, energy, product| {
                squares + sum(energy, product)
            });
        } else {
            update(scores, energies, spare, move |total, energy, product| {
                total + sum(energy, product)
            });
        }
    }
}

/// Both moments are exact integers, so neither a bright nor a flat patch loses digits.
fn correlation(
    sweep: Sweep,
    moments: Moments,
    words: &mut [u32],
    spare: &mut [u32],
    covariations: &mut [i64],
    variations: &mut [i64],
) {
    let pixels = moments.pixels as i32;
    let product = |a: i32, b: i32| i64::from(a) * i64::from(b);
    let [energy, sum] = if sweep.is_masked() {
        [catalog::u8_masked_energy, catalog::U8_PRODUCT.single]
    } else {
        [catalog::u8_running_energy, catalog::u8_running_product]
    };
    covariations.fill(0);
    variations.fill(0);
    for strip in sweep.strips() {
        strip.run(catalog::U8_PRODUCT.single, words);
        update(covariations, words, words, move |total, sum, _| total + product(pixels, sum));
        strip.run(energy, words);
        update(variations, words, words, move |total, sum, _| total + product(pixels, sum));
    }
    for (channel, template_sum) in moments.sums.iter().copied().enumerate() {
        sweep.channel(channel, moments.first_channel).run(sum, words);
        update(covariations, words, words, move |total, sum, _| total - product(sum, template_sum));
        update(variations, words, words, move |total, sum, _| total - product(sum, sum));
    }

    let template_variation = moments.variation as f32;
    dispatch!(Backend::current(), s => {
        for (word, covariation) in words.iter_mut().zip(&*covariations) {
            *word = (*covariation as f32).to_bits();
        }
        for (word, variation) in spare.iter_mut().zip(&*variations) {
            *word = ((*variation).max(1) as f32 * template_variation).to_bits();
        }
        for (words, squares) in words.chunks_exact_mut(bytes_of(s) / 4).zip(spare.chunks_exact(bytes_of(s) / 4)) {
            let coefficient = s.div_f32(s.load_words(words), s.sqrt_f32(s.load_words(squares)));
            s.store_words(s.sub_f32(s.splat_f32(1.0), clamp(s, coefficient, -1.0, 1.0)), words);
        }
        covariations.iter_mut().zip(&*words).for_each(|(score, word)| *score = (*word).into());
    });
}

/// The least score and its index, the first among equals, unless all are suppressed.
pub(super) fn least(scores: &[i64]) -> Option<(u64, usize)> {
    const PLACES: i64 = (ROWS * COLUMNS) as i64;
    let least = dispatch!(Backend::current(), _s => {
    let mut least = i64::MAX;
           for (index, score) in scores.iter().enumerate() {
               least = least.min(score * PLACES + index as i64);
           }
           least
       });
    (least / PLACES < SUPPRESSED).then_some(((least / PLACES) as u64, (least % PLACES) as usize))
}

/// Rounds as [`Readout::value`] does, so that the map holds the matches' very distances.
pub(super) fn to_distances(readout: Readout, scores: &[i64], mut map: MapMut<f32>) {
    dispatch!(Backend::current(), s => for (y, scores) in scores.chunks(map.shape().width).enumerate() {
        let row = map.row_mut(y);
        for (distance, score) in row.iter_mut().zip(scores) {
            *distance = if readout.integer { *score as f32 } else { f32::from_bits(*score as u32) };
        }
        if readout.integer {
            let bytes = cast_slice_mut::<f32, u8>(row);
            map!(s, bytes, sums => {
                let means = s.div_f32(sums, s.splat_f32(readout.count as f32));
                let rooted = if readout.root == Root::Square { s.sqrt_f32(means) } else { means };
                s.div_f32(rooted, s.splat_f32(readout.full_scale))
            });
        }
    });
}
