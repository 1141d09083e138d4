//! About how many nanoseconds each way to deal with a placement takes, as fitted on a Zen 5.
//! These choose between ways that give the same answers.

use super::transform::Sheets;
use crate::map::Shape;
use crate::search::measure::Measure;
use crate::search::score::Scorer;
use crate::search::zone::{COLUMNS, ROWS};
use crate::simd::{Backend, Copies, Simd, dispatch};

/// What the costs depend on.
#[derive(Clone, Copy)]
pub(in crate::search) struct Costs {
    pub window: Shape,
    pub measure: Measure,
    pub is_masked: bool,
    /// Without an instruction for them, products of bytes cost twice as much beside a transform.
    pub lacks_dots: bool,
}

const fn has_dots<S: Simd>(_: S) -> bool {
    S::PREFERS_SIGNED_DOT
}

impl Costs {
    /// On the current backend.
    #[inline]
    pub fn of(scorer: &Scorer) -> Self {
        Self {
            window: scorer.lines.shape,
            measure: scorer.measure,
            is_masked: !scorer.lines.mask.is_empty(),
            lacks_dots: !dispatch!(Backend::current(), Copies::Dots, bare s => has_dots(s)),
        }
    }

    const fn is_correlation(self) -> bool {
        matches!(self.measure, Measure::Correlation)
    }

    const fn relative(self, nanoseconds: f32) -> f32 {
        if self.lacks_dots { 2.0 * nanoseconds } else { nanoseconds }
    }

    /// The products besides the template's own that a mask calls for.
    const fn mask_products(self) -> f32 {
        match (self.is_masked, self.is_correlation()) {
            (false, _) => 0.0,
            (true, false) => 1.0,
            (true, true) => 1.0 + self.window.channels as f32,
        }
    }

    /// One exact score. The kernels work at every byte, of which a placement has one per channel.
    pub const fn score(self) -> f32 {
        let channels = self.window.channels as f32;
        let sums = if self.is_correlation() { 1.0 + channels } else { 1.0 };
        // A masked square takes two products, and as many other operations.
        let masking = if self.is_masked { 2.0 + self.mask_products() } else { 0.0 };
        let products = 0.0026 * self.window.len() as f32 * (1.0 + masking);
        self.relative(channels * (products + sums * (0.2 + 0.006 * self.window.row_len() as f32)))
    }

    /// One placement's share of a bound from blocks of this side, on a run of `zones`.
    pub const fn bound(self, side: usize, zones: usize) -> f32 {
        let Shape { height, width, channels } = self.window;
        let under =
            ((height + ROWS) * (width + zones * COLUMNS)) as f32 / (ROWS * zones * COLUMNS) as f32;
        let summing = under * if channels == 1 { 0.02 } else { 0.04 * channels as f32 };
        let blocks = self.window.len() as f32 / (side * side) as f32;
        let each = if self.is_correlation() { 0.02 } else { 0.0045 * (1.0 + self.mask_products()) };
        summing + self.relative(blocks * each)
    }

    /// The floors of all placements.
    pub(super) const fn screen(self, frame: Shape, sheets: &Sheets) -> f32 {
        let channels = self.window.channels as f32;
        let planes = if self.is_correlation() { 1.0 + channels } else { 1.0 };
        let running = if self.is_masked { 0.0 } else { 0.25 * planes };
        sheets.nanoseconds() * (0.3 + 0.7 * channels + self.mask_products())
            + running * (frame.height * frame.width) as f32
    }
}
