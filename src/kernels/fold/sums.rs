//! Sums of any number of floats.

use super::{Fold, Members, Reduction, run};
use crate::kernels::math::compensate;
use crate::simd::{Simd, Unrolled, dispatch};

/// The terms that a [`Total`] may take between flushes.
pub const BATCH: usize = 64;

/// A running `f32` sum whose error does not grow with the number of terms.
///
/// With `ORDER_FREE`, each term is split into a coarse and a fine part that both add up exactly, so
/// that any order of the same terms gives the same bits.
#[derive(Clone, Copy)]
pub struct Total<S: Simd, const ORDER_FREE: bool> {
    parts: [S::Vector; 2],
    /// Adding and subtracting these rounds a term to each part's grid.
    rounders: [S::Vector; 2],
}

impl<S: Simd, const ORDER_FREE: bool> Total<S, ORDER_FREE> {
    /// For `count` terms; with `ORDER_FREE`, none may exceed `bound` in magnitude.
    #[inline(always)]
    pub fn new(s: S, count: usize, bound: S::Vector) -> Self {
        let headroom = 4.0 * count.next_power_of_two() as f32;
        let coarse = s.mul_f32(s.and(bound, s.splat(0x7f80_0000)), s.splat_f32(1.5 * headroom));
        Self {
            parts: [s.zero(); 2],
            rounders: [coarse, s.mul_f32(coarse, s.splat_f32(headroom / (1 << 24) as f32))],
        }
    }

    #[inline(always)]
    pub fn add(&mut self, s: S, mut term: S::Vector) {
        if const { !ORDER_FREE } {
            self.parts[0] = s.add_f32(self.parts[0], term);
            return;
        }
        for part in 0..2 {
            let rounded = s.sub_f32(s.add_f32(term, self.rounders[part]), self.rounders[part]);
            self.parts[part] = s.add_f32(self.parts[part], rounded);
            term = s.sub_f32(term, rounded);
        }
    }

    #[inline(always)]
    pub fn add_product<const FUSED: bool>(&mut self, s: S, a: S::Vector, b: S::Vector) {
        if const { FUSED && !ORDER_FREE } {
            self.parts[0] = s.mul_add_f32(a, b, self.parts[0]);
        } else {
            self.add(s, s.mul_f32(a, b));
        }
    }

    /// Moves the batch into the second part, and keeps in the first what that addition lost.
    #[inline(always)]
    pub fn flush(&mut self, s: S) {
        if const { !ORDER_FREE } {
            self.parts = compensate(s, self.parts);
        }
    }

    #[inline(always)]
    pub fn value(&self, s: S) -> S::Vector {
        s.add_f32(self.parts[0], self.parts[1])
    }
}

#[derive(Clone, Copy)]
struct Add<const ORDER_FREE: bool>;

impl<const ORDER_FREE: bool> Reduction for Add<ORDER_FREE> {
    const LIGHT: bool = !ORDER_FREE;

    #[inline(always)]
    fn reduce<S: Simd, const N: usize>(
        self,
        s: S,
        mut members: Members<S, N, 1>,
    ) -> [[S::Vector; N]; 1] {
        let bound = if const { ORDER_FREE } {
            members.reduce(
                #[inline(always)]
                |a, b| s.max_i32(s.abs_f32(a), s.abs_f32(b)),
            )
        } else {
            [s.zero(); N]
        };
        let s = Unrolled::<S, N>(s);
        let mut total = Total::<_, ORDER_FREE>::new(s, members.count(), bound);
        while members.count() > BATCH {
            for _ in 0..BATCH {
                total.add(s, members.next()[0]);
            }
            total.flush(s);
        }
        while members.count() > 0 {
            total.add(s, members.next()[0]);
        }
        [total.value(s)]
    }
}

#[cfg_attr(on_demand, inline)]
pub fn add_f32(fold: &Fold, source: &[u8], target: &mut [u8]) {
    dispatch!(fold.backend, s => run::<_, _, 1, 1>(s, Add::<false>, fold, source, target));
}

/// A sum whose bits do not depend on the members' order.
#[cfg_attr(on_demand, inline)]
pub fn add_f32_in_any_order(fold: &Fold, source: &[u8], target: &mut [u8]) {
    dispatch!(fold.backend, s => run::<_, _, 1, 1>(s, Add::<true>, fold, source, target));
}
