//! Softmin and softmax pooling: the mean of the members weighted by `exp(-beta * member)`.
//!
//! Weights are taken relative to the extreme member, so none exceeds 1. Pooling across a row leaves
//! three planes (that extreme, the sum of the weights, and the weighted sum of the members' excess
//! over the extreme), and pooling down the rows merges them.

use core::f32::consts::LOG2_E;

use super::fold::{BATCH, Fold, Members, Reduction, Total, run};
use super::math::{layer_exp2, mul_add};
use crate::simd::{Simd, Unrolled, dispatch};

/// Planes that a row's partial result has.
pub const PLANES: usize = 3;

/// From `FROM` planes to `TO`: one to three across a row, and three to one down the rows.
#[derive(Clone, Copy)]
struct Soft<const FUSED: bool, const ORDER_FREE: bool>;

impl<const FUSED: bool, const ORDER_FREE: bool, const FROM: usize, const TO: usize>
    Reduction<FROM, TO> for Soft<FUSED, ORDER_FREE>
{
    const LIGHT: bool = !ORDER_FREE && FROM == 1;
    const SLOW: bool = true;

    #[inline(always)]
    fn reduce<S: Simd, const N: usize>(
        self,
        s: S,
        mut members: Members<S, N, FROM>,
    ) -> [[S::Vector; N]; TO] {
        let (count, beta) = (members.count(), members.fold.beta);
        let extremes = extreme(s, members, beta >= 0.0);
        let others = if const { ORDER_FREE } { extreme(s, members, beta < 0.0) } else { extremes };
        let s = Unrolled::<S, N>(s);
        let rate = s.splat_f32((-beta * LOG2_E).clamp(f32::MIN, f32::MAX));

        let mut weights = Total::<_, ORDER_FREE>::new(s, count, s.splat_f32(1.0));
        let mut excesses = Total::<_, ORDER_FREE>::new(s, count, s.sub_f32(others, extremes));
        while members.count() > 0 {
            let later = members.count().saturating_sub(BATCH);
            while members.count() > later {
                let member = members.next();
                let mut excess = s.sub_f32(member[0], extremes);
                let factor = layer_exp2::<_, FUSED>(s, s.mul_f32(excess, rate));
                let mut weight = factor;
                if const { FROM == PLANES }
                    && let [_, row_weight, row_excess] = member[..]
                {
                    excess = mul_add::<_, FUSED>(s, excess, row_weight, row_excess);
                    weight = s.mul_f32(factor, row_weight);
                }
                weights.add(s, weight);
                excesses.add_product::<FUSED>(s, excess, factor);
            }
            if later > 0 {
                weights.flush(s);
                excesses.flush(s);
            }
        }

        let mut planes = [extremes; TO];
        match &mut planes[..] {
            [_, weight, excess] => (*weight, *excess) = (weights.value(s), excesses.value(s)),
            planes => {
                planes[0] = s.add_f32(extremes, s.div_f32(excesses.value(s), weights.value(s)))
            }
        }
        planes
    }
}

#[inline(always)]
fn extreme<S: Simd, const N: usize, const FROM: usize>(
    s: S,
    members: Members<S, N, FROM>,
    lowest: bool,
) -> [S::Vector; N] {
    if lowest {
        members.reduce(
            #[inline(always)]
            |a, b| s.min_f32(a, b),
        )
    } else {
        members.reduce(
            #[inline(always)]
            |a, b| s.max_f32(a, b),
        )
    }
}

macro_rules! folders {
    ($($(#[$doc:meta])* $name:ident = $reduction:expr, $from:tt to $to:tt;)*) => {$(
        $(#[$doc])*
        #[cfg_attr(on_demand, inline)]
        pub fn $name(fold: &Fold, source: &[u8], target: &mut [u8]) {
            dispatch!(fold.backend, s => run::<_, _, $from, $to>(s, $reduction, fold, source, target));
        }
    )*};
}

folders! {
    across = Soft::<true, false>, 1 to PLANES;
    down = Soft::<true, false>, PLANES to 1;
    /// The same bits on every backend.
    across_reproducibly = Soft::<false, false>, 1 to PLANES;
    /// The same bits on every backend and for any order of the members.
    across_in_any_order = Soft::<false, true>, 1 to PLANES;
    /// Joins partial results into one.
    merge = Soft::<true, false>, PLANES to PLANES;
    merge_reproducibly = Soft::<false, false>, PLANES to PLANES;
    down_reproducibly = Soft::<false, false>, PLANES to 1;
}
