//! Finding the few responses that may belong to a nearest example.
//!
//! ```text
//! for each run of examples, whose responses are rows of 16 lanes:
//!     take each lane's least response, and stop if none is within its lane's bound
//!     tighten the bounds to those, plus a margin
//!     mark the rows that are still within them, for the caller to measure exactly
//! ```
//!
//! Loop orders round differently, so a response can only rule an example out, by that margin.

#[cfg(feature = "std")]
pub mod coarse;

use bytemuck::{must_cast_slice, must_cast_slice_mut};

use super::job::BLOCK;
use super::readout::Readout;
use crate::simd::{Backend, Lattice, Response, Simd, dispatch};

/// The key of 0. Every bound is at least one less.
const ZERO: i32 = 1 << 24;
/// The bound that lets every response pass.
const OPEN: i32 = i32::MAX;

/// Keys order as responses do, integer or float, except that a NaN of either sign and a float near or
/// past overflow wrap to below [`ZERO`]. Those say nothing about the distance, and always pass.
#[inline(always)]
fn key(response: Response) -> i32 {
    response.sum().wrapping_add(ZERO)
}

/// How far responses can be from ordering examples as their distances do.
#[derive(Clone, Copy)]
pub struct Margin {
    /// Keys below this are in no order.
    floor: i32,
    slack: i32,
}

impl Margin {
    #[inline(always)]
    pub const fn of(readout: &Readout) -> Self {
        match readout.shift {
            // At least 4e-4 of a sum, which is 1e-4 of its fourth root. Powers under 1e-24 may underflow.
            _ if !readout.integer => {
                Self { floor: 1e-24f32.to_bits() as i32 + ZERO, slack: 1 << 13 }
            }
            0 => Self { floor: ZERO, slack: 0 },
            // Each piece of a shifted sum is rounded up.
            shift => Self { floor: ZERO, slack: 1 << shift },
        }
    }

    /// Whether this response neither overflowed nor underflowed.
    #[inline(always)]
    pub fn orders(self, response: Response) -> bool {
        key(response) >= self.floor
    }

    /// The bound for examples that may be as near as the one with this key.
    #[inline(always)]
    fn rivals(self, key: i32) -> i32 {
        if key < ZERO { OPEN } else { key.max(self.floor).min(OPEN - self.slack) + self.slack }
    }
}

/// What a row's lanes hold.
#[derive(Clone, Copy)]
pub enum Lanes {
    /// One example's responses to this many queries.
    #[cfg_attr(not(feature = "std"), expect(dead_code))]
    Queries(usize),
    /// Consecutive examples' responses to one query, whose `k` nearest are wanted.
    Examples { k: usize },
}

#[derive(Clone, Copy)]
pub struct Sieve {
    lanes: Lanes,
    margin: Margin,
    bounds: [i32; BLOCK],
    limit: i32,
    /// For each lane, a bit for each of the last rows that passed: those from 0 on, and from 32 on.
    passed: [[u32; BLOCK]; 2],
    lanes_passed: u32,
}

impl Sieve {
    #[cfg(feature = "std")]
    pub const MOST_ROWS: usize = 64;
    /// What fills a last row of examples. It tightens no bound.
    pub const PADDING: Response = bytemuck::must_cast(OPEN - ZERO);

    #[inline]
    pub fn new(lanes: Lanes, margin: Margin) -> Self {
        let used = if let Lanes::Queries(count) = lanes { count } else { BLOCK };
        let bounds = core::array::from_fn(|lane| if lane < used { OPEN } else { i32::MIN });
        Self { lanes, margin, bounds, limit: OPEN, passed: [[0; BLOCK]; 2], lanes_passed: 0 }
    }

    /// Takes the next `rows` of responses, at most 64 and `step` apart, and returns whether any may have [passed](Self::passed).
    #[cfg_attr(on_demand, inline)]
    pub fn sift(
        &mut self,
        backend: Backend,
        responses: &[Response],
        rows: usize,
        step: usize,
    ) -> bool {
        let responses = Lattice::new(must_cast_slice(responses), [(rows, step)], BLOCK);
        dispatch!(backend, s => self.sift_on(s, responses))
    }

    /// The lane and the row of each response that passed, by lane and then by row.
    #[inline]
    pub fn passed(&self) -> impl Iterator<Item = (usize, usize)> + use<> {
        let Self { lanes_passed, passed: [early, late], .. } = *self;
        set_bits(lanes_passed.into()).flat_map(move |lane| {
            set_bits(u64::from(early[lane]) | u64::from(late[lane]) << 32)
                .map(move |row| (lane, row))
        })
    }

    /// For one query: its `k`th nearest example so far has this response.
    #[inline]
    pub fn limit(&mut self, kth: Response) {
        self.limit = self.margin.rivals(key(kth));
        self.bounds = self.bounds.map(|bound| bound.min(self.limit));
    }

    /// Whether a response that passed is also within the latest [limit](Self::limit).
    #[inline]
    pub fn admits(&self, response: Response) -> bool {
        key(response) <= self.limit
    }

    #[inline(always)]
    fn sift_on<S: Simd>(&mut self, s: S, responses: Lattice<u32, 1>) -> bool {
        let (zero, mut least) = (s.splat(ZERO as u32), [0; BLOCK]);
        macro_rules! next_key {
            ($rows:ident, $lane:ident) => {
                s.add_i32(s.load_words(&$rows.take(0).first()[$lane..]), zero)
            };
        }
        for lane in (0..BLOCK).step_by(S::LANES) {
            let (mut rows, mut chains) = (responses, [s.splat(OPEN as u32); 4]);
            while rows.left(0) >= 4 {
                for chain in 0..4 {
                    chains[chain] = s.min_i32(chains[chain], next_key!(rows, lane));
                }
            }
            let mut keys =
                s.min_i32(s.min_i32(chains[0], chains[1]), s.min_i32(chains[2], chains[3]));
            while rows.left(0) > 0 {
                keys = s.min_i32(keys, next_key!(rows, lane));
            }
            s.store_words(keys, must_cast_slice_mut::<i32, _>(&mut least[lane..]));
        }
        let (mut any, mut rivals) = (false, [0; BLOCK]);
        for lane in 0..BLOCK {
            any |= least[lane] <= self.bounds[lane];
            rivals[lane] = self.margin.rivals(least[lane]);
        }
        if !any {
            return false;
        }
        if let Lanes::Examples { k } = self.lanes {
            rivals = [if k == 1 { rivals.into_iter().fold(OPEN, i32::min) } else { kth(rivals, k) };
                BLOCK];
        }

        let (mut now, mut lanes_passed) = ([0; BLOCK], 0);
        for lane in 0..BLOCK {
            now[lane] = self.bounds[lane].min(rivals[lane]) as u32;
            lanes_passed |= u32::from(least[lane] <= now[lane] as i32) << lane;
            // A later example must be nearer, as ties go to the earliest.
            self.bounds[lane] =
                self.bounds[lane].min(rivals[lane] - i32::from(rivals[lane] < OPEN));
        }
        for lane in (0..BLOCK).step_by(S::LANES) {
            let (mut rows, bound) = (responses, s.load_words(&now[lane..]));
            for half in 0..2 {
                let (mut bits, mut bit, later) =
                    (s.zero(), s.splat(1), rows.left(0).saturating_sub(32));
                while rows.left(0) > later {
                    bits = s.xor(bits, s.if_less_i32(bound, next_key!(rows, lane), s.zero(), bit));
                    bit = s.shl_i32(bit, 1);
                }
                s.store_words(bits, &mut self.passed[half][lane..]);
            }
        }
        self.lanes_passed = lanes_passed;
        true
    }
}

#[inline(always)]
pub fn set_bits(mut bits: u64) -> impl Iterator<Item = usize> {
    core::iter::from_fn(move || {
        let lowest = (bits != 0).then_some(bits.trailing_zeros() as usize);
        bits &= bits.wrapping_sub(1);
        lowest
    })
}

/// The nearest examples of `k` lanes rule out all that are farther than each of them.
#[inline(never)]
fn kth(bounds: [i32; BLOCK], k: usize) -> i32 {
    let has_k = |bound: &i32| bounds.iter().filter(|other| *other <= bound).count() >= k;
    bounds.into_iter().filter(has_k).fold(OPEN, i32::min)
}
