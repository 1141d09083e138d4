//! Which way a map is pooled. This is a pure function of sizes.
//!
//! The first of these that applies is taken. A gain is how much slower the worst case of
//! `benches/sweep` gets without it (AVX-512, Zen 5).
//!
//! | Route | For | How | Gain |
//! |---|---|---|--:|
//! | `Small` | means of 2 or 3 rows by up to 4 columns, not on a chip | one fold from the input to the output | 1.6x |
//! | `Parts` | minima, maxima and means of a whole large map whose rows touch | read straight through as rows of whole vectors | 9x |
//! | `Slabs` | the same over regions of up to 64 rows | down first, then across, while a slab is in cache | 17x |
//! | `Streamed` | the rest, soft pooling, and a scratch too small for the others | across first, as in a layer | |
//!
//! The first three carry NaN and infinity into their results and check those, so the input is read
//! once. `u8` means of up to 128 members are summed in 16 bits and rounded exactly, halves up.
//! Folds over sites shorter than a vector run at every byte and are then picked (11x), or are
//! regrouped if they are long (1.6x); regions that move by one share their members (1.1x).

use super::Task;
use super::parts::Parts;
use super::slabs::Slabs;
use super::streamed::Streamed;
use crate::element::Pixel;
use crate::layer::pooling::Pooling;
use crate::memory::larger;
use crate::simd::CHIP;

#[derive(Clone, Copy)]
pub(super) enum Route {
    /// Means of 2 or 3 rows by up to 4 columns, in one pass from the input to the output.
    Small,
    Parts(Parts),
    Slabs(Slabs),
    Streamed(Streamed),
}

/// What the caller's buffers allow.
#[derive(Clone, Copy)]
pub(super) struct Buffers {
    pub input_rows_touch: bool,
    /// Whether the output has the input's type, and rows that touch.
    pub plain_output: bool,
    pub scratch: usize,
}

impl Task {
    /// The scratch for the quickest route, whether or not the input's rows touch.
    #[inline(always)]
    pub(super) const fn scratch<T: Pixel>(&self) -> usize {
        let by_rows = match Slabs::new::<T>(self) {
            Some(slabs) => slabs.scratch(),
            None => Streamed::new::<T>(self).scratch(),
        };
        if let Some(parts) = Parts::new::<T>(self) {
            larger(by_rows, parts.scratch())
        } else {
            by_rows
        }
    }

    /// The quickest route that the buffers allow, and the scratch that it asks for.
    #[inline(always)]
    pub(super) const fn route<T: Pixel>(&self, buffers: Buffers) -> (Route, usize) {
        let needed = self.scratch::<T>();
        // Streaming is slower, but may need less.
        if buffers.scratch < needed
            && let streamed = Streamed::new::<T>(self)
            && streamed.scratch() <= buffers.scratch
        {
            return (Route::Streamed(streamed), streamed.scratch());
        }
        let small = matches!(
            (self.pooling, self.region.height, self.region.width),
            (Pooling::Mean, 2..=3, ..=4)
        );
        let route = if small && buffers.plain_output && !CHIP {
            Route::Small
        } else if let (Some(parts), true) = (Parts::new::<T>(self), buffers.input_rows_touch) {
            Route::Parts(parts)
        } else if let Some(slabs) = Slabs::new::<T>(self) {
            Route::Slabs(slabs)
        } else {
            Route::Streamed(Streamed::new::<T>(self))
        };
        (route, needed)
    }
}
