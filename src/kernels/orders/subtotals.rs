//! Keeping long sums of floats accurate within a tile.
//!
//! An accumulator may take only [`Term::CHAIN`] terms. Before it would take more, the tile's sums are
//! set aside in memory and start again from zero, which costs far less than another piece would.

use bytemuck::Zeroable;

use crate::kernels::terms::{Sum, Term};
use crate::simd::Simd;

/// What a tile of `ROWS` by `COLUMNS` accumulators has set aside.
pub struct Subtotals<'a, S: Simd, const ROWS: usize, const COLUMNS: usize> {
    aside: &'a mut [[S::Vector; COLUMNS]; ROWS],
    any: bool,
    /// The terms in each accumulator.
    taken: usize,
}

impl<'a, S: Simd, const ROWS: usize, const COLUMNS: usize> Subtotals<'a, S, ROWS, COLUMNS> {
    /// `aside` must be zeros.
    #[inline(always)]
    pub fn new<T: Term>(aside: &'a mut [[S::Vector; COLUMNS]; ROWS]) -> Self {
        // Left to itself, the compiler would take registers from the tile for these.
        let aside = if const { T::CHAIN > 0 } { core::hint::black_box(aside) } else { aside };
        Self { aside, any: false, taken: 0 }
    }

    /// Makes room for `terms` more in each accumulator.
    #[inline(always)]
    pub fn before<T: Term>(&mut self, s: S, sums: &mut [[Sum<S>; COLUMNS]; ROWS], terms: usize) {
        if const { T::CHAIN > 0 } {
            self.taken += terms;
            if self.taken > T::CHAIN {
                for row in 0..ROWS {
                    for column in 0..COLUMNS {
                        self.aside[row][column] =
                            s.add_f32(self.aside[row][column], sums[row][column][0]);
                    }
                }
                (*sums, self.any, self.taken) = (Zeroable::zeroed(), true, terms);
            }
        }
    }

    /// Adds back what was set aside, and is ready for the next tile.
    #[inline(always)]
    pub fn finish<T: Term>(&mut self, s: S, sums: &mut [[Sum<S>; COLUMNS]; ROWS]) {
        if const { T::CHAIN > 0 } && self.any {
            for row in 0..ROWS {
                for column in 0..COLUMNS {
                    sums[row][column][0] = s.add_f32(self.aside[row][column], sums[row][column][0]);
                }
            }
            *self.aside = Zeroable::zeroed();
        }
        (self.any, self.taken) = (false, 0);
    }
}
