//! The distance between two series of steps, pooled by its minimum over all warps of time.
//!
//! ```text
//! for each step i of the query, and each step j of the example within REACH of i:
//!     cost = the L1 distance between the two steps
//!     best[i][j] = min(best[i-1][j-1] + 2 cost,              both series advance
//!                      best[i-1][j] + cost + penalty,        the example waits
//!                      best[i][j-1] + cost + penalty)        the query waits
//! ```
//!
//! Every path weighs `2 * STEPS` costs, so none wins by being short. Each cell waits for its left
//! neighbour, which leaves nothing to do side by side within one pair. So each lane holds another
//! example, and the query's words are broadcast.

use crate::simd::{Backend, CHIP, Copies, MAX_LANES, Simd, dispatch};

/// Steps in a series.
pub const STEPS: usize = 32;
/// How many steps one series may be ahead of the other.
pub const REACH: usize = 9;
/// The total of a path that does not exist; sums with it stay positive.
const NEVER: u32 = 1 << 30;

/// The scratch for series with this many words in a step.
pub const fn scratch_words(step_words: usize) -> usize {
    STEPS * step_words * if CHIP { 1 } else { MAX_LANES }
}

/// A series of [`STEPS`] steps, each of 2, 4 or 6 words of four `u8`, to measure others against.
#[derive(Clone, Copy)]
pub struct Query<'a> {
    pub steps: &'a [u32],
    /// What a path pays each time that one series waits.
    pub penalty: u32,
}

/// Hands `take` the index and the distance of each of `count` examples, which have the query's size.
#[cfg_attr(on_demand, inline)]
pub fn distances<'e>(
    backend: Backend,
    query: Query,
    (count, example): (usize, &dyn Fn(usize) -> &'e [u32]),
    scratch: &mut [u32],
    take: &mut dyn FnMut(usize, u32),
) {
    dispatch!(backend, Copies::Dots, s => in_lanes(s, query, (count, example), scratch, take))
}

#[inline(always)]
fn in_lanes<'e, S: Simd>(
    s: S,
    query: Query,
    (count, example): (usize, &dyn Fn(usize) -> &'e [u32]),
    scratch: &mut [u32],
    take: &mut dyn FnMut(usize, u32),
) {
    let interleaved = &mut scratch[..query.steps.len() * S::LANES];
    for first in (0..count).step_by(S::LANES) {
        let used = S::LANES.min(count - first);
        for lane in 0..used {
            for (lanes, word) in interleaved.chunks_exact_mut(S::LANES).zip(example(first + lane)) {
                lanes[lane] = *word;
            }
        }
        let best = match query.steps.len() / STEPS {
            2 => best_path::<S, 2>(s, query, interleaved),
            4 => best_path::<S, 4>(s, query, interleaved),
            _ => best_path::<S, 6>(s, query, interleaved),
        };
        let mut totals = [0; MAX_LANES];
        s.store_words(best, &mut totals);
        for lane in 0..used {
            take(first + lane, totals[lane]);
        }
    }
}

#[inline(always)]
fn best_path<S: Simd, const WORDS: usize>(s: S, query: Query, examples: &[u32]) -> S::Vector {
    let (steps, examples) = (&query.steps[..STEPS * WORDS], &examples[..STEPS * WORDS * S::LANES]);
    let (never, penalty) = (s.splat(NEVER), s.splat(query.penalty));
    // One row of `best`, overwritten from left to right.
    let mut row = [never; STEPS];
    for i in 0..STEPS {
        let mut step = [s.zero(); WORDS];
        for word in 0..WORDS {
            step[word] = s.splat(steps[i * WORDS + word]);
        }
        let (start, end) = (i.saturating_sub(REACH), STEPS.min(i + REACH + 1));
        let mut left = never;
        let mut diagonal = match (i, start) {
            (0, _) => s.zero(),
            (_, 0) => never,
            _ => row[start - 1],
        };
        for j in start..end {
            let mut cost = s.zero();
            for word in 0..WORDS {
                let theirs = s.load_words(&examples[(j * WORDS + word) * S::LANES..]);
                cost = s.sum_abs_diff_u8(cost, step[word], theirs);
            }
            let (above, waiting) = (row[j], s.add_i32(cost, penalty));
            let from_above =
                s.min_i32(s.add_i32(diagonal, s.add_i32(cost, cost)), s.add_i32(above, waiting));
            // Only these two operations wait for the last cell.
            left = s.min_i32(from_above, s.add_i32(left, waiting));
            (row[j], diagonal) = (left, above);
        }
    }
    row[STEPS - 1]
}
