//! The match on a microcontroller, for cells of eight bytes: one example at a time, with all shifts
//! across at once, so that each cell is loaded once for them.

use super::{Match, Total};
use crate::memory::larger;
use crate::simd::CHIP;
use crate::simd::chip::SMALL_CHIP;
use crate::simd::chip::matching::{self as tiles, LANES, MOST_SHIFTS, WIDEST, WIDEST_PATCH};

impl<
    const H: usize,
    const W: usize,
    const C: usize,
    const PATCH: usize,
    const REACH: usize,
    const FLOAT: bool,
    const PLANAR: bool,
> Match<H, W, C, PATCH, REACH, FLOAT, PLANAR>
{
    /// Whether the tiles take these maps. Others go through the one lane.
    pub(super) const TILED: bool = CHIP
        && !FLOAT
        && C == 8
        && larger(H, W) <= WIDEST
        && PATCH <= WIDEST_PATCH
        && 2 * REACH < MOST_SHIFTS;

    /// The cells of a map that are converted at once. A small chip holds one row, and converts it
    /// again for each shift, as it takes those one at a time.
    pub(super) const HELD: usize = if SMALL_CHIP { W } else { H * W };
    /// Without Helium: the words of the example's cells and patches, of the query's, and of the ring.
    /// The query's rows of patches share the gaps between them.
    pub(super) const BY_ROWS: [usize; 5] = [
        4 * Self::HELD,
        2 * Self::ROWS * Self::COLUMNS,
        4 * (Self::HELD + 2 * REACH),
        2 * (Self::ROWS * (Self::COLUMNS + REACH) + REACH),
        (Self::PATCH_HEIGHT + 1) * W * if SMALL_CHIP { 1 } else { 2 * REACH + 1 },
    ];
    /// With it: those of either map's cells and patches, and of the planes.
    pub(super) const BY_PLANES: [usize; 3] = [
        2 * H * W,
        2 * Self::ROWS * tiles::stride(W, PATCH),
        H * (2 * REACH + 1) * (W + 1) + LANES,
    ];
    /// One size serves both, as C's header states it.
    pub(super) const TILED_WORDS: usize = {
        let ([a, b, c, d, e], [cells, patches, planes]) = (Self::BY_ROWS, Self::BY_PLANES);
        larger(a + b + c + d + e, if SMALL_CHIP { 0 } else { 2 * (cells + patches) + planes })
    };

    #[inline(always)]
    pub(super) fn on_a_chip(
        query: &[u8],
        examples: &[&[u8]],
        rule: (u32, Total),
        totals: &mut [u32],
        scratch: &mut [u32],
    ) {
        let scratch = &mut scratch[..Self::TILED_WORDS];
        // Stable Rust cannot compute a constant parameter.
        match () {
            _ if const { REACH == 0 } => Self::tiled::<1>(query, examples, rule, totals, scratch),
            _ if const { REACH == 1 } => Self::tiled::<3>(query, examples, rule, totals, scratch),
            _ => Self::tiled::<5>(query, examples, rule, totals, scratch),
        }
    }
}

/// Splits this many words off the front.
#[inline(always)]
pub(super) fn take<'a>(scratch: &mut &'a mut [u32], words: usize) -> &'a mut [u32] {
    let taken;
    (taken, *scratch) = core::mem::take(scratch).split_at_mut(words);
    taken
}
