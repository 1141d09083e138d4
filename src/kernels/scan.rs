//! Plain passes over whole rows: checking, widening, choosing poses, and `u16` distances.

use crate::simd::{Backend, Response, Simd, dispatch};

/// The largest magnitude among `values`; infinite or NaN if any of them is.
#[cfg_attr(on_demand, inline)]
pub fn magnitude(backend: Backend, values: &[f32]) -> f32 {
    dispatch!(backend, s => largest_bits(s, bytemuck::cast_slice(values)))
}

#[inline(always)]
fn largest_bits<S: Simd>(s: S, bytes: &[u8]) -> f32 {
    let mut largest = [s.zero(); 4];
    let mut groups = bytes.chunks_exact(4 * S::BYTES);
    for group in &mut groups {
        for vector in 0..4 {
            largest[vector] =
                s.max_i32(largest[vector], s.abs_f32(s.load(&group[vector * S::BYTES..])));
        }
    }
    let mut largest =
        s.max_i32(s.max_i32(largest[0], largest[1]), s.max_i32(largest[2], largest[3]));
    for tail in groups.remainder().chunks(S::BYTES) {
        largest = s.max_i32(largest, s.abs_f32(s.load_first(tail, tail.len())));
    }
    for round in 0..S::LANES.ilog2() {
        largest = s.max_i32(largest, s.upper_lanes(largest, S::LANES >> (round + 1)));
    }
    f32::from_bits(s.first_lane(largest))
}

/// Writes each integer as an `f32`, unscaled.
pub fn widen<T: Copy + Into<f32>>(backend: Backend, integers: &[T], floats: &mut [f32]) {
    dispatch!(backend, _s => for (integer, float) in integers.iter().zip(floats) {
        *float = (*integer).into();
    });
}

/// Gives every pose of a placement the best one's responses: the least, or else the `LARGEST`.
/// Each pose has `depth` responses, which are sums if `integer`.
pub fn spread_best<const LARGEST: bool>(
    backend: Backend,
    integer: bool,
    responses: &mut [Response],
    [poses, depth]: [usize; 2],
) {
    // With a negative float's other bits flipped, floats order as integers do, and need no FPU.
    let flipped = if integer { 0 } else { i32::MAX };
    let key = move |response: Response| response.sum() ^ (response.sum() >> 31 & flipped);
    dispatch!(backend, _s => for placement in responses.chunks_exact_mut(poses * depth) {
        let (best, others) = placement.split_at_mut(depth);
        for pose in others.chunks_exact(depth) {
            for (best, other) in best.iter_mut().zip(pose) {
                *best = if (key(*other) > key(*best)) == LARGEST { *other } else { *best };
            }
        }
        for pose in others.chunks_exact_mut(depth) {
            pose.iter_mut().zip(&*best).for_each(|(other, best)| *other = *best);
        }
    });
}

/// `u16` distances need 64-bit sums, which the compiler vectorises better than 32-bit lanes could.
macro_rules! over_u16_differences {
    ($($name:ident($total:ident, $difference:ident) = $next:expr;)*) => {$(
        #[cfg_attr(on_demand, inline)]
        pub fn $name(backend: Backend, a: &[u16], b: &[u16]) -> u64 {
            dispatch!(backend, _s => {
                let mut $total = 0u64;
                for (a, b) in a.iter().zip(b) {
                    let $difference = u32::from(a.abs_diff(*b));
                    $total = $next;
                }
                $total
            })
        }
    )*};
}

over_u16_differences! {
    u16_absolute(total, difference) = total + u64::from(difference);
    u16_square(total, difference) = total + u64::from(difference * difference);
    u16_largest(total, difference) = total.max(difference.into());
}
