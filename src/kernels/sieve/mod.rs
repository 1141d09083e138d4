//! Finding the few responses that may belong to a nearest example.
//!
//! Loop orders round differently, so a response only rules an example out, by a margin. Responses are
//! compared as [keys](key), and one passes if its key is at most a bound.

#[cfg(feature = "std")]
pub mod lanes;
pub mod tiles;

use crate::simd::{Backend, dispatch};

/// The key of 0. Every bound is at least one less.
const ZERO: i32 = 1 << 24;
/// The bound that lets every response pass.
pub const OPEN: i32 = i32::MAX;

/// Keys order as responses do, integer or float, except that a NaN of either sign and a float near or
/// past overflow wrap to below [`ZERO`]. Those say nothing about the distance, and always pass.
#[inline(always)]
pub fn key(response: u32) -> i32 {
    (response as i32).wrapping_add(ZERO)
}

/// How far responses can be from ordering examples as their distances do.
#[derive(Clone, Copy)]
pub struct Margin {
    /// Keys below this are in no order.
    floor: i32,
    slack: i32,
}

impl Margin {
    /// At least 4e-4 of a sum, which is 1e-4 of its fourth root. Powers under 1e-24 may underflow.
    pub const FLOATS: Self = Self { floor: 1e-24f32.to_bits() as i32 + ZERO, slack: 1 << 13 };

    /// For integer sums that may be too large by `slack`.
    pub const fn integers(slack: i32) -> Self {
        Self { floor: ZERO, slack }
    }

    /// Whether the response with this key neither overflowed nor underflowed.
    #[inline(always)]
    pub fn orders(self, key: i32) -> bool {
        key >= self.floor
    }

    /// The bound for examples that may be as near as the one with this key.
    #[inline(always)]
    pub fn rivals(self, key: i32) -> i32 {
        if key < ZERO { OPEN } else { key.max(self.floor).saturating_add(self.slack) }
    }

    /// The bound for examples that may be nearer than the one with this key.
    #[inline(always)]
    pub fn nearer(self, key: i32) -> i32 {
        let rivals = self.rivals(key);
        rivals - i32::from(rivals < OPEN)
    }
}

/// The least key of `responses`.
pub fn least(backend: Backend, responses: &[u32]) -> i32 {
    dispatch!(backend, _s => least_key(responses))
}

/// The place of the first response that passes `bound`.
pub fn first_within(backend: Backend, responses: &[u32], bound: i32) -> Option<usize> {
    const TOGETHER: usize = 16;
    dispatch!(backend, _s => {
        let mut place = 0;
        for group in responses.as_chunks::<TOGETHER>().0 {
            let mut passes = false;
            for response in group {
                passes |= key(*response) <= bound;
            }
            if passes {
                break;
            }
            place += TOGETHER;
        }
        (place..responses.len()).find(|place| key(responses[*place]) <= bound)
    })
}

#[inline(always)]
fn least_key(responses: &[u32]) -> i32 {
    let mut least = OPEN;
    for response in responses {
        least = least.min(key(*response));
    }
    least
}
