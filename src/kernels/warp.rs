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
//! What is kept is `best[i][j] - (i + j) penalty`, in which waiting is free.
//!
//! Every path weighs `2 * STEPS` costs, so none wins by being short. Each cell waits for its left
//! neighbour, which leaves nothing to do side by side within one pair. So each lane holds another
//! example, and the query's words are broadcast.

use core::ops::Range;

use crate::simd::{Backend, CHIP, Copies, MAX_LANES, Simd, dispatch};

/// Steps in a series.
pub const STEPS: usize = 32;
/// How many steps one series may be ahead of the other.
pub const REACH: usize = 9;
/// The total of a path that does not exist; sums with it stay positive.
const NEVER: u32 = 1 << 30;

/// The scratch for series with this many words in a step.
pub const fn scratch_words(step_words: usize) -> usize {
    // Helium has eight lanes here, and every chip has one size of scratch.
    STEPS * step_words * if CHIP { 8 } else { MAX_LANES }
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
    #[cfg(arm_helium)]
    if count > 1 {
        return by_eights(backend, query, (count, example), scratch, take);
    }
    dispatch!(backend, Copies::Dots, s => in_lanes(s, query, (count, example), scratch, take))
}

/// The steps of the example that step `i` of the query may meet.
#[inline(always)]
fn band(i: usize) -> Range<usize> {
    i.saturating_sub(REACH)..STEPS.min(i + REACH + 1)
}

/// In 16 bits. The rare total that needs more is measured again by itself.
#[cfg(arm_helium)]
#[inline(never)]
fn by_eights<'e>(
    backend: Backend,
    query: Query,
    (count, example): (usize, &dyn Fn(usize) -> &'e [u32]),
    scratch: &mut [u32],
    take: &mut dyn FnMut(usize, u32),
) {
    use crate::simd::warping::{Eight, add_costs, advance};
    const NEVER: Eight = [u16::MAX; 8];
    let (words, penalty) = (query.steps.len() / STEPS, query.penalty.min(0xffff) as u16);
    // The row is one longer, for what lies before its first step.
    let mut row = [[0; 8]; STEPS + 1];
    let mut costs = [[0; 8]; 2 * REACH + 1];
    for first in (0..count).step_by(8) {
        let (used, pairs) =
            (8.min(count - first), bytemuck::cast_slice_mut(scratch).as_chunks_mut().0);
        for lane in 0..used {
            for (pairs, word) in pairs.as_chunks_mut().0.iter_mut().zip(example(first + lane)) {
                let [low, high]: &mut [Eight; 2] = pairs;
                (low[lane], high[lane]) = (*word as u16, (word >> 16) as u16);
            }
        }
        row.fill(NEVER);
        for (i, step) in query.steps.chunks_exact(words.max(1)).take(STEPS).enumerate() {
            let (band, costs) = (band(i), &mut costs[..band(i).len()]);
            for (at, bytes) in step.as_chunks().0.iter().enumerate() {
                add_costs(*bytes, &pairs[2 * words * band.start + 4 * at..], 2 * words, costs);
            }
            let (before, best) = row.split_at_mut(band.start + 1);
            advance(if i == 0 { &[0; 8] } else { &before[band.start] }, best, costs, penalty);
        }
        for (index, total) in (first..first + used).zip(row[STEPS]) {
            if total < u16::MAX {
                take(index, total.into());
            } else {
                let take = &mut |_, total| take(index, total);
                distances(backend, query, (1, &|_| example(index)), scratch, take);
            }
        }
    }
}

#[inline(always)]
fn in_lanes<'e, S: Simd>(
    s: S,
    query: Query,
    (count, example): (usize, &dyn Fn(usize) -> &'e [u32]),
    scratch: &mut [u32],
    take: &mut dyn FnMut(usize, u32),
) {
    let interleaved = &mut scratch[..if CHIP { 0 } else { query.steps.len() * S::LANES }];
    for first in (0..count).step_by(S::LANES) {
        let used = S::LANES.min(count - first);
        for lane in (0..used).filter(|_| !CHIP) {
            for (lanes, word) in interleaved.chunks_exact_mut(S::LANES).zip(example(first + lane)) {
                lanes[lane] = *word;
            }
        }
        let interleaved = if CHIP { example(first) } else { &*interleaved };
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

#[cfg_attr(chip, inline(never))]
#[cfg_attr(not(chip), inline(always))]
fn best_path<S: Simd, const WORDS: usize>(s: S, query: Query, examples: &[u32]) -> S::Vector {
    let (never, spared) = (s.splat(NEVER), s.splat((2 * query.penalty).wrapping_neg()));
    // One row of `best`, overwritten from left to right.
    let mut row = [never; STEPS];
    let steps = query.steps.as_chunks::<WORDS>().0;
    for (i, words) in steps[..STEPS].iter().enumerate() {
        let mut step = [s.zero(); WORDS];
        for word in 0..WORDS {
            step[word] = s.splat(words[word]);
        }
        let Range { start, end } = band(i);
        let mut left = never;
        let mut diagonal = match (i, start) {
            (0, _) => s.zero(),
            (_, 0) => never,
            _ => s.add_i32(row[start - 1], spared),
        };
        let theirs = examples[..STEPS * WORDS * S::LANES].chunks_exact(WORDS * S::LANES);
        for (best, theirs) in row[start..end].iter_mut().zip(theirs.skip(start)) {
            let mut cost = s.zero();
            for word in 0..WORDS {
                cost =
                    s.sum_abs_diff_u8(cost, step[word], s.load_words(&theirs[word * S::LANES..]));
            }
            let from_above = s.min_i32(s.add_i32(diagonal, cost), *best);
            // Only these two operations wait for the last cell.
            left = s.add_i32(s.min_i32(from_above, left), cost);
            diagonal = s.add_i32(core::mem::replace(best, left), spared);
        }
    }
    s.add_i32(row[STEPS - 1], s.splat(2 * (STEPS as u32 - 1) * query.penalty))
}
