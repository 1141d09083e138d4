//! A distance is at least the same distance between the blocks' means, by Jensen's inequality.

use super::LONGEST_RUN;
use super::blocks::{Blocks, Template};
use crate::error::{Result, attempt};
use crate::kernels::search::blocks as kernel;
use crate::kernels::{Exponent, Readout, Root};
use crate::layer::{Layer, Min, Plan, Pooling, Region};
use crate::map::{MapMut, MapView, Shape};
use crate::memory::{Arena, padded, room_for, smaller};
use crate::metric::{L1, L2, Lp, Weighted};
use crate::search::score::Scorer;
use crate::search::zone::COLUMNS;
use crate::simd::Backend;
use crate::templates::{Bank, BankBuilder, BankShape};

/// Far more than the rounding of a distance that is summed in `f32`.
const FLOAT_MARGIN: f32 = 0.999;

#[derive(Clone, Copy)]
pub(in crate::search) struct DistanceBound<'a> {
    pub(super) blocks: Blocks,
    phases: Bank<'a, u8>,
    /// One with integer sums, and no larger than the pattern's: power means grow with `p`.
    metric: Lp,
    weighted: Option<Weighted<'a, u8>>,
    /// The blocks' elements that count.
    count: u64,
}

const fn bank_shape(blocks: Blocks) -> BankShape {
    BankShape::new(blocks.phases(), blocks.window)
}

/// The placements of the blocks' window that belong to one zone.
const fn region(blocks: Blocks, area: Shape) -> Region {
    let width = COLUMNS / blocks.side;
    Region::new(Region::ALL, smaller(width, area.width - blocks.window.width + 1), width)
}

/// The blocks' means, each within 1/2.
#[cfg_attr(on_demand, inline)]
fn means<'s>(blocks: Blocks, sums: MapView<u32>, arena: &mut Arena<'s>) -> MapView<'s, u8> {
    let means = arena.take::<u8>(sums.shape().len());
    kernel::means(Backend::current(), blocks.side, sums.span(), means);
    MapView::packed(means, sums.shape())
}

impl<'a> DistanceBound<'a> {
    pub(super) const fn storage_bytes(blocks: Blocks) -> usize {
        let bank = padded(bank_shape(blocks).storage_bytes::<u8>());
        bank + 2 * padded(blocks.window.len()) + blocks.summing_bytes(blocks.window)
    }

    pub(super) const fn scratch_bytes(blocks: Blocks, area: Shape) -> Result<usize> {
        let plan =
            Plan::new::<u8>(area, bank_shape(blocks)).pool(Pooling::Min, region(blocks, area));
        // A long run's layer makes do with fewer rows at once, so that it adds little to the scratch.
        let is_long = (area.width - blocks.window.width) * blocks.side >= 4 * COLUMNS;
        Ok(room_for(&[
            area.len(),
            4 * LONGEST_RUN * blocks.phases(),
            attempt!(plan.sizes_within(if is_long { 0 } else { usize::MAX })).scratch,
        ]))
    }

    /// `None` if the mask leaves no block.
    #[cfg_attr(on_demand, inline)]
    pub(super) fn new(template: Template, lp: Lp, arena: &mut Arena<'a>) -> Result<Option<Self>> {
        let (blocks, shape) = (template.blocks, bank_shape(template.blocks));
        let mask = arena.take::<u8>(shape.window.len());
        MapMut::packed(mask, shape.window).fill_with(|y, x, _| template.counts(y, x).into());
        let count = mask.iter().filter(|counts| **counts != 0).count();
        if count == 0 {
            return Ok(None);
        }
        let metric = match lp.exponent() {
            Exponent::One | Exponent::Two | Exponent::Infinite => lp,
            _ if lp.p() < 2.0 => L1.into(),
            _ => L2.into(),
        };
        let weighted = (count < mask.len()).then(|| Weighted::new(metric, mask)).transpose()?;
        let mut phases = BankBuilder::new(arena.take(shape.storage_bytes::<u8>()), shape)?;
        for phase in 0..shape.count {
            let arena = &mut arena.reborrow();
            phases.set(phase, 0, &means(blocks, template.sums_at(phase, arena)?, arena))?;
        }
        Ok(Some(Self { blocks, phases: phases.finish(), metric, weighted, count: count as u64 }))
    }

    #[cfg_attr(on_demand, inline)]
    pub(super) fn least_scores(
        &self,
        scorer: &Scorer,
        sums: MapView<u32>,
        mut arena: Arena,
    ) -> Result<[u64; LONGEST_RUN]> {
        let (means, region) =
            (means(self.blocks, sums, &mut arena), region(self.blocks, sums.shape()));
        let zones = (sums.shape().width - self.blocks.window.width + 1).div_ceil(region.stride);
        let (by_phase, scratch) = (arena.take::<i32>(zones * self.blocks.phases()), arena.rest());
        match self.weighted {
            Some(metric) => Layer::new(self.phases, metric)
                .pool(Min, region)
                .apply_sums(&means, by_phase, scratch),
            None => Layer::new(self.phases, self.metric)
                .pool(Min, region)
                .apply_sums(&means, by_phase, scratch),
        }?;
        let mut scores = [0; LONGEST_RUN];
        for (score, sums) in scores.iter_mut().zip(by_phase.chunks(self.blocks.phases())) {
            *score = self.least_score(scorer, sums.iter().copied().fold(i32::MAX, i32::min) as u64);
        }
        Ok(scores)
    }

    /// The least score of a placement whose rounded means have this sum of powers.
    fn least_score(&self, scorer: &Scorer, rounded: u64) -> u64 {
        // Rounding moved each difference by at most 1, which the triangle inequality takes off.
        let pixels = self.blocks.phases() as u64;
        let (sum, root) = match self.metric.exponent() {
            Exponent::Infinite => return rounded.saturating_sub(1),
            Exponent::One => (pixels * rounded.saturating_sub(self.count), Root::None),
            _ => {
                let cross = 2 * ((rounded * self.count).isqrt() + 1);
                let squares = if rounded > self.count {
                    (rounded + self.count).saturating_sub(cross)
                } else {
                    0
                };
                (pixels * squares, Root::Square)
            }
        };
        if scorer.readout.integer {
            return sum;
        }
        let readout = Readout { count: scorer.count, root, full_scale: 255.0, ..scorer.readout };
        (FLOAT_MARGIN * readout.value(sum as f32)).to_bits().into()
    }
}
