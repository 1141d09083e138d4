//! Softmin and softmax pooling: the mean of the members weighted by `exp(-beta * member)`.
//!
//! Weights are taken relative to the extreme member, so none exceeds 1. Pooling across a row leaves
//! three planes (that extreme, the sum of the weights, and the weighted sum of the members' excess
//! over the extreme), and pooling down the rows merges them.

use core::f32::consts::LOG2_E;

use super::fold::{Fold, Members, Reduction, Total, run};
use super::math::{exp2, mul_add};
use crate::simd::{Simd, dispatch};

/// Planes that a row's partial result has.
pub const PLANES: usize = 3;

struct Soft<const MERGE: bool, const FUSED: bool, const ORDER_FREE: bool>;

impl<const MERGE: bool, const FUSED: bool, const ORDER_FREE: bool> Reduction
    for Soft<MERGE, FUSED, ORDER_FREE>
{
    const LIGHT: bool = false;

    #[inline(always)]
    fn reduce<S: Simd, const N: usize>(s: S, members: Members<S, N>, target: &mut [u8]) {
        let Fold { members: count, runs, run_bytes, beta, .. } = *members.fold;
        let extremes = extreme(s, &members, beta >= 0.0);
        let rate = s.splat_f32((-beta * LOG2_E).clamp(f32::MIN, f32::MAX));

        let mut weights = [Total::<S, ORDER_FREE>::new(s, count, s.splat_f32(1.0)); N];
        let mut excesses = weights;
        if ORDER_FREE {
            let others = extreme(s, &members, beta < 0.0);
            for vector in 0..N {
                excesses[vector] =
                    Total::new(s, count, s.sub_f32(others[vector], extremes[vector]));
            }
        }
        for age in 0..count {
            let index = members.by_age(age);
            let member = members.load(index, 0);
            for vector in 0..N {
                let mut excess = s.sub_f32(member[vector], extremes[vector]);
                let factor = exp2::<S, FUSED>(s, s.mul_f32(excess, rate));
                let mut weight = factor;
                if MERGE {
                    let row_weight = members.load(index, plane_bytes(run_bytes))[vector];
                    let row_excess = members.load(index, 2 * plane_bytes(run_bytes))[vector];
                    excess = mul_add::<S, FUSED>(s, excess, row_weight, row_excess);
                    weight = s.mul_f32(factor, row_weight);
                }
                weights[vector].add(s, weight);
                excesses[vector].add(s, s.mul_f32(excess, factor));
            }
            if (age + 1) % Total::<S, ORDER_FREE>::BATCH == 0 {
                for vector in 0..N {
                    weights[vector].flush(s);
                    excesses[vector].flush(s);
                }
            }
        }

        let mut planes = [extremes; PLANES];
        for vector in 0..N {
            let (weight, excess) = (weights[vector].value(s), excesses[vector].value(s));
            (planes[1][vector], planes[2][vector]) = (weight, excess);
            if MERGE {
                planes[0][vector] = s.add_f32(extremes[vector], s.div_f32(excess, weight));
            }
        }
        for plane in 0..if MERGE { 1 } else { PLANES } {
            members.store(planes[plane], target, plane * plane_bytes(runs * run_bytes));
        }
    }
}

#[inline(always)]
fn extreme<S: Simd, const N: usize>(s: S, members: &Members<S, N>, lowest: bool) -> [S::Vector; N] {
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

/// The room that each plane of a row of `bytes` takes, which keeps the planes on cache lines.
#[inline(always)]
pub const fn plane_bytes(bytes: usize) -> usize {
    bytes.saturating_add(63) & !63
}

macro_rules! folders {
    ($($(#[$doc:meta])* $name:ident = $reduction:ty;)*) => {$(
        $(#[$doc])*
        pub fn $name(fold: &Fold, source: &[u8], target: &mut [u8]) {
            dispatch!(fold.backend, s => run::<_, $reduction>(s, fold, source, target));
        }
    )*};
}

folders! {
    across = Soft<false, true, false>;
    down = Soft<true, true, false>;
    /// The same bits on every backend.
    across_alike = Soft<false, false, false>;
    /// The same bits on every backend and for any order of the members.
    across_in_any_order = Soft<false, false, true>;
    down_alike = Soft<true, false, false>;
}
