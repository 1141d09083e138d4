//! Lower bounds on a zone's scores, from sums over blocks of pixels.
//!
//! The frame is cut into blocks of `b` x `b`. A placement covers a rectangle of whole blocks, and
//! meets them at one of `b * b` phases. The template's block sums at each phase are one template of
//! a bank, so a [`Layer`](crate::Layer) on the frame's block sums bounds `b * b` placements at once,
//! with its lanes across the phases, for a `b * b`-th of their work.

mod blocks;
mod correlation;
mod distance;

use super::measure::Measure;
use super::score::Scorer;
use super::zone::{Grid, Zone};
use crate::error::{Result, attempt};
use crate::map::{MapView, Shape};
use crate::memory::{Arena, larger, room_for};
use crate::simd::CHIP;
use blocks::{Blocks, Template};
use correlation::CorrelationBound;
use distance::DistanceBound;

/// The sides of blocks, in the order in which they are tried.
const SIDES: [usize; 3] = [16, 8, 4];

/// The most zones that one call bounds. A layer on one zone's blocks is mostly overhead.
pub(super) const LONGEST_RUN: usize = if CHIP { 4 } else { 9 };

pub(super) const fn longest_run(measure: Measure) -> usize {
    if matches!(measure, Measure::Distance(_)) { LONGEST_RUN } else { 1 }
}

pub(super) type Bounds<'a> = heapless::Vec<Bound<'a>, { SIDES.len() }>;

#[derive(Clone, Copy)]
pub(super) enum Bound<'a> {
    Distance(DistanceBound<'a>),
    Correlation(CorrelationBound<'a>),
}

/// The blocks of this level, if a template has enough of them for a bound to pay.
const fn level(index: usize, template: Shape, measure: Measure) -> Option<Blocks> {
    let fewest = match measure {
        Measure::Distance(_) if index + 1 == SIDES.len() => 9,
        Measure::Correlation if index + 1 == SIDES.len() => 100usize.div_ceil(template.channels),
        _ => 49,
    };
    Blocks::new(SIDES[index], template, fewest)
}

pub(super) const fn storage_bytes(template: Shape, measure: Measure) -> usize {
    let (mut bytes, mut index) = (0, 0);
    while index < SIDES.len() {
        bytes += match (level(index, template, measure), measure) {
            (None, _) => 0,
            (Some(blocks), Measure::Distance(_)) => DistanceBound::storage_bytes(blocks),
            (Some(blocks), Measure::Correlation) => CorrelationBound::storage_bytes(blocks),
        };
        index += 1;
    }
    bytes
}

pub(super) const fn scratch_bytes(grid: Grid, template: Shape, measure: Measure) -> Result<usize> {
    // A narrower run's layer may take more rows at once, so every width is tried.
    let widths = longest_run(measure) + 1;
    let (mut bytes, mut index) = (0, 0);
    while index < SIDES.len() * widths {
        if let Some(blocks) = level(index / widths, template, measure) {
            let run = match index % widths {
                0 => grid.zone_at(0, grid.columns - 1),
                zones => grid.run_at(0, 0, zones),
            };
            let area = blocks.under(run);
            let own = attempt!(match measure {
                Measure::Distance(_) => DistanceBound::scratch_bytes(blocks, area),
                Measure::Correlation => CorrelationBound::scratch_bytes(blocks, area),
            });
            bytes = larger(bytes, room_for(&[blocks.summing_bytes(area), own]));
        }
        index += 1;
    }
    Ok(bytes)
}

/// `mask` has an element for each of the template's. The storage is for the shape `whole`, from
/// which `pixels` are cut.
#[cfg_attr(on_demand, inline)]
pub(super) fn prepare<'a>(
    whole: Shape,
    pixels: MapView<u8>,
    mask: &[u8],
    measure: Measure,
    arena: &mut Arena<'a>,
) -> Result<Bounds<'a>> {
    let mut bounds = Bounds::new();
    let stored = (0..SIDES.len()).filter(|index| level(*index, whole, measure).is_some());
    for blocks in stored.filter_map(|index| level(index, pixels.shape(), measure)) {
        let template = Template { blocks, pixels, mask };
        bounds.extend(match measure {
            Measure::Distance(lp) => DistanceBound::new(template, lp, arena)?.map(Bound::Distance),
            Measure::Correlation => CorrelationBound::new(template, arena)?.map(Bound::Correlation),
        });
    }
    Ok(bounds)
}

impl Bound<'_> {
    /// The side of its blocks.
    pub const fn side(&self) -> usize {
        match self {
            Self::Distance(bound) => bound.blocks.side,
            Self::Correlation(bound) => bound.blocks.side,
        }
    }

    /// For each zone of a run, a score that none of its placements is below.
    #[cfg_attr(on_demand, inline)]
    pub fn least_scores(
        &self,
        scorer: &Scorer,
        frame: MapView<u8>,
        run: Zone,
        scratch: &mut [u8],
    ) -> Result<[u64; LONGEST_RUN]> {
        let mut arena = Arena::scratch(scratch, 0)?;
        match self {
            Self::Distance(bound) => {
                let sums = bound.blocks.sums_under(frame, run, &mut arena)?;
                bound.least_scores(scorer, sums, arena)
            }
            Self::Correlation(bound) => {
                let sums = bound.blocks.sums_under(frame, run, &mut arena)?;
                Ok([bound.least_score(scorer, sums, arena)?; LONGEST_RUN])
            }
        }
    }
}
