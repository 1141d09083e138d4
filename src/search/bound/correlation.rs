//! What no gain and offset can fit of a template's block sums, none can fit of the template.
//!
//! If the blocks hold a share `s` of the template's variation and correlate by `r` with the frame's,
//! the coefficient of the pixels is at most `sqrt(1 - s * (1 - r * r))`.

use super::blocks::{Blocks, Template};
use crate::distance::dot;
use crate::error::{Result, attempt};
use crate::layer::{Dot, Encoder, Layer, Plan};
use crate::map::{MapMut, MapView, Shape};
use crate::memory::{Arena, larger, padded, room_for};
use crate::metric::{L2, Weighted};
use crate::search::score::{Method, Scorer};
use crate::templates::{Bank, BankBuilder, BankShape};

/// Several times the relative error that `f32` layers promise.
const ROUNDING: f32 = 1e-4;

#[derive(Clone, Copy)]
pub(in crate::search) struct CorrelationBound<'a> {
    pub(super) blocks: Blocks,
    /// Vectors of length 1: each phase without its means, then each channel's mean.
    directions: Bank<'a, f32>,
    /// The distance from these zeros is the length of a patch.
    zeros: Bank<'a, f32>,
    weighted: Weighted<'a, f32>,
    /// The blocks' elements that count.
    count: f32,
    /// The least that the blocks explain of the squared deviations from the means, at any phase.
    explained: f32,
}

const fn bank_shapes(blocks: Blocks) -> [BankShape; 2] {
    let window = blocks.window;
    [BankShape::new(blocks.phases() + window.channels, window), BankShape::new(1, window)]
}

impl<'a> CorrelationBound<'a> {
    pub(super) const fn storage_bytes(blocks: Blocks) -> usize {
        let [directions, zeros] = bank_shapes(blocks);
        let banks =
            padded(directions.storage_bytes::<f32>()) + padded(zeros.storage_bytes::<f32>());
        banks + 2 * padded(4 * blocks.window.len()) + blocks.summing_bytes(blocks.window)
    }

    pub(super) const fn scratch_bytes(blocks: Blocks, area: Shape) -> Result<usize> {
        let [directions, zeros] = bank_shapes(blocks);
        let dots = attempt!(Plan::new::<f32>(area, directions).sizes());
        let lengths = attempt!(Plan::new::<f32>(area, zeros).sizes());
        let layers = larger(dots.scratch, lengths.scratch);
        Ok(room_for(&[4 * area.len(), 4 * dots.output.len(), 4 * lengths.output.len(), layers]))
    }

    /// `None` if the blocks that the mask leaves are flat at some phase.
    #[cfg_attr(on_demand, inline)]
    pub(super) fn new(template: Template, arena: &mut Arena<'a>) -> Result<Option<Self>> {
        let (blocks, [shape, zeros]) = (template.blocks, bank_shapes(template.blocks));
        let (window, channels) = (blocks.window, blocks.window.channels);
        let weights = arena.take::<f32>(window.len());
        MapMut::packed(weights, window).fill_with(|y, x, _| u8::from(template.counts(y, x)).into());
        let counted = |channel: usize| {
            (channel..window.len()).step_by(channels).filter(|at| weights[*at] > 0.0)
        };
        let blocks_counted = counted(0).count() as i32;

        let zeros = BankBuilder::new(arena.take(zeros.storage_bytes::<f32>()), zeros)?.finish();
        let mut directions = BankBuilder::new(arena.take(shape.storage_bytes::<f32>()), shape)?;
        let mut explained = f32::MAX;
        for index in 0..shape.count {
            let arena = &mut arena.reborrow();
            let vector = arena.take::<f32>(window.len());
            vector.fill(0.0);
            if let Some(channel) = index.checked_sub(blocks.phases()) {
                counted(channel).for_each(|at| vector[at] = 1.0);
            } else {
                let sums = template.sums_at(index, arena)?.span();
                for channel in 0..channels {
                    let total: i32 = counted(channel).map(|at| sums[at] as i32).sum();
                    let deviation = |at: usize| {
                        (blocks_counted * sums[at] as i32 - total) as f32 / blocks_counted as f32
                    };
                    counted(channel).for_each(|at| vector[at] = deviation(at));
                }
            }
            let squares = dot::<f32, _, _>(vector, vector)?;
            if squares == 0.0 {
                return Ok(None);
            }
            if index < blocks.phases() {
                explained = explained.min(squares / blocks.phases() as f32);
            }
            vector.iter_mut().for_each(|element| *element /= libm::sqrtf(squares));
            directions.set(index, 0, &MapView::packed(vector, window))?;
        }
        let (weighted, count) =
            (Weighted::new(L2, weights)?, blocks_counted as f32 * channels as f32);
        Ok(Some(Self {
            blocks,
            directions: directions.finish(),
            zeros,
            weighted,
            count,
            explained,
        }))
    }

    #[cfg_attr(on_demand, inline)]
    pub(super) fn least_score(
        &self,
        scorer: &Scorer,
        sums: MapView<u32>,
        mut arena: Arena,
    ) -> Result<u64> {
        let Method::Correlation(moments) = scorer.method else { return Ok(0) };
        let (area, window, phases) = (sums.shape(), self.blocks.window, self.blocks.phases());
        // An offset changes no correlation, and this one keeps the rounding errors small.
        let (centred, centre) =
            (arena.take::<f32>(area.len()), sums.cell(area.height / 2, area.width / 2));
        for (channel, centre) in centre.iter().enumerate() {
            let centre =
                |(target, sum): (&mut f32, &u32)| *target = (*sum as i32 - *centre as i32) as f32;
            let pairs = centred[channel..].iter_mut().zip(&sums.span()[channel..]);
            if area.channels == 1 {
                pairs.for_each(centre)
            } else {
                pairs.step_by(area.channels).for_each(centre)
            }
        }
        let centred = MapView::packed(centred, area);
        let places = (area.height - window.height + 1) * (area.width - window.width + 1);
        let (dots, lengths) =
            (arena.take::<f32>(places * (phases + area.channels)), arena.take::<f32>(places));
        let scratch = arena.rest();
        Layer::new(self.directions, Dot).apply(&centred, dots, scratch)?;
        Layer::new(self.zeros, self.weighted).apply(&centred, lengths, scratch)?;

        let mut fitted = 0f32;
        for (dots, length) in dots.chunks(phases + area.channels).zip(&*lengths) {
            let (by_phase, means) = dots.split_at(phases);
            let squares = self.count * length * length;
            let error = ROUNDING * squares * area.channels as f32;
            let variation = squares - means.iter().map(|mean| mean * mean).sum::<f32>() - error;
            // Positive floats order as their bits do, and integer maxima vectorise.
            let best = f32::from_bits(
                by_phase.iter().map(|dot| dot.to_bits() as i32).fold(0, i32::max) as u32,
            );
            if squares > 0.0 {
                fitted = fitted.max(if variation > 0.0 {
                    (best * best + error) / variation
                } else {
                    1.0
                });
            }
        }
        let share = self.explained * moments.pixels as f32 / moments.variation as f32;
        let coefficient = libm::sqrtf(1.0 + ROUNDING - share * (1.0 - fitted.min(1.0)));
        Ok(if coefficient < 1.0 { (1.0 - coefficient).to_bits().into() } else { 0 })
    }
}
