//! The derived distance between two feature maps, with each map's own patches as templates.
//!
//! Every patch of either map is compared with the other map's patches nearby, and keeps its best
//! match. Maps are planes of 16 x 16 words, so that a row of cells is one run of lanes and a shift
//! is an offset. Overlapping patches share their cells' distances through box sums.

use bytemuck::cast_slice;

use crate::simd::{Backend, Simd, dispatch};

/// Cells along each side of a map.
pub const SIDE: usize = 16;
pub const CELLS: usize = SIDE * SIDE;
/// Features in a cell.
pub const CHANNELS: usize = 8;
/// The value of a saturated feature. Below 128, a difference is a signed byte too.
pub const FULL_SCALE: u8 = 127;
/// Words that surround the query's planes, so that shifted rows stay inside the slice.
pub const MARGIN: usize = SIDE;
pub const SCRATCH_WORDS: usize = 4 * (CELLS + SIDE);
/// Patches that are matched, counting both maps.
const MATCHES: usize = 2 * PLACES * PLACES;
/// Low bits that a patch's distance gives up before it is squared.
const DROPPED_BITS: u32 = 8;

/// Cells along each side of a patch.
const PATCH: usize = 4;
/// How far a patch may move, in cells.
const REACH: usize = 2;
/// What a patch pays per squared cell that it moves.
const MOVE_COST: u32 = 807;

/// Above any real patch's distance; it keeps features from a forged file from wrapping the total.
const FARTHEST: u32 = (u32::MAX / MATCHES as u32).isqrt();

const PLACES: usize = SIDE - PATCH + 1;
const PLANE_BYTES: usize = 4 * CELLS;
/// The distance of a patch that does not exist; sums with it stay positive.
const NEVER: u32 = 1 << 30;

/// For each shift along a row: zero in the lanes where both patches exist, else [`NEVER`].
static MISSING: [[u32; SIDE]; 2 * REACH + 1] = {
    let mut rows = [[NEVER; SIDE]; 2 * REACH + 1];
    let mut index = 0;
    while index < rows.len() * PLACES {
        let (shift, place) = (index / PLACES, index % PLACES);
        if place + shift >= REACH && place + shift < PLACES + REACH {
            rows[shift][place] = 0;
        }
        index += 1;
    }
    rows
};

/// Takes the query with its margins, an example, and scratch. Returns the sum over all
/// [`MATCHES`] of the squared patch distance.
pub type Elastic = fn(Backend, &[u32], &[u8], &mut [u32; SCRATCH_WORDS]) -> u32;

/// For planes that hold four `u8` channels in a word.
pub fn bytes(
    backend: Backend,
    query: &[u32],
    example: &[u8],
    scratch: &mut [u32; SCRATCH_WORDS],
) -> u32 {
    dispatch!(backend, s => distance::<_, { CHANNELS / 4 }>(s, cast_slice(query), example, scratch))
}

/// For planes that hold one `f32` channel.
pub fn floats(
    backend: Backend,
    query: &[u32],
    example: &[u8],
    scratch: &mut [u32; SCRATCH_WORDS],
) -> u32 {
    dispatch!(backend, s => distance::<_, CHANNELS>(s, cast_slice(query), example, scratch))
}

#[inline(always)]
fn distance<S: Simd, const PLANES: usize>(
    s: S,
    query: &[u8],
    example: &[u8],
    scratch: &mut [u32; SCRATCH_WORDS],
) -> u32 {
    let (query, example) =
        (&query[..PLANES * PLANE_BYTES + 8 * MARGIN], &example[..PLANES * PLANE_BYTES]);
    scratch.fill(NEVER);
    let [columns, patches, example_best, query_best] =
        scratch.as_chunks_mut::<{ CELLS + SIDE }>().0
    else {
        return 0;
    };
    // Lanes that hold no patch read past the rows just written, and must not wrap around.
    columns.fill(0);
    for down in 0..=2 * REACH {
        // Rows of the example's patches that have a partner this far down.
        let rows = REACH.saturating_sub(down)..PLACES.min(PLACES + REACH - down);
        for across in 0..=2 * REACH {
            let offset = MARGIN + (rows.start + down - REACH) * SIDE + across - REACH;
            let cells = (&query[4 * offset..], &example[4 * rows.start * SIDE..]);
            sum_columns::<S, PLANES>(s, cells, rows.len(), columns);

            let moved = (down.abs_diff(REACH).pow(2) + across.abs_diff(REACH).pow(2)) as u32;
            for lane in (0..SIDE).step_by(S::LANES) {
                let cost =
                    s.add_i32(s.load_words(&MISSING[across][lane..]), s.splat(moved * MOVE_COST));
                for row in 0..rows.len() {
                    let at = row * SIDE + lane;
                    let mut sum = cost;
                    for column in 0..PATCH {
                        sum = s.add_i32(sum, s.load_words(&columns[at + column..]));
                    }
                    s.store_words(sum, &mut patches[SIDE + at..]);
                    keep_smaller(s, sum, &mut example_best[rows.start * SIDE + at..]);
                }
            }
            // The same distances, seen from the query. A row's start reads the missing lanes above.
            let first = (rows.start + down - REACH) * SIDE;
            for at in (0..rows.len() * SIDE).step_by(S::LANES) {
                keep_smaller(
                    s,
                    s.load_words(&patches[SIDE + REACH - across + at..]),
                    &mut query_best[first + at..],
                );
            }
        }
    }
    let square = |best: &u32| (best >> DROPPED_BITS).min(FARTHEST).pow(2);
    let total = |best: &[u32]| {
        best.chunks(SIDE)
            .take(PLACES)
            .map(|row| row[..PLACES].iter().map(square).sum::<u32>())
            .sum::<u32>()
    };
    total(example_best) + total(query_best)
}

/// Writes `rows` rows of sums, each over [`PATCH`] cells' distances downwards.
#[inline(always)]
fn sum_columns<S: Simd, const PLANES: usize>(
    s: S,
    (query, example): (&[u8], &[u8]),
    rows: usize,
    columns: &mut [u32],
) {
    for lane in (0..SIDE).step_by(S::LANES) {
        // The sums over the last one, two and three rows.
        let mut recent = [s.zero(); PATCH - 1];
        for row in 0..rows + PATCH - 1 {
            let at = 4 * (row * SIDE + lane);
            let cell = cell_distance::<S, PLANES>(s, &query[at..], &example[at..]);
            if row >= PATCH - 1 {
                s.store_words(
                    s.add_i32(recent[2], cell),
                    &mut columns[(row + 1 - PATCH) * SIDE + lane..],
                );
            }
            recent = [cell, s.add_i32(recent[0], cell), s.add_i32(recent[1], cell)];
        }
    }
}

#[inline(always)]
fn cell_distance<S: Simd, const PLANES: usize>(s: S, query: &[u8], example: &[u8]) -> S::Vector {
    let mut sum = s.zero();
    for plane in 0..PLANES {
        let (a, b) =
            (s.load(&query[plane * PLANE_BYTES..]), s.load(&example[plane * PLANE_BYTES..]));
        sum = if PLANES == CHANNELS {
            let difference = s.sub_f32(a, b);
            s.mul_add_f32(difference, difference, sum)
        } else if S::PREFERS_SIGNED_DOT {
            let difference = s.abs_diff_u8(a, b);
            s.dot_i8(sum, difference, difference)
        } else {
            let difference = s.abs_diff_u8(a, b);
            s.dot_u8(sum, difference, difference)
        };
    }
    if PLANES == CHANNELS { s.f32_to_i32(sum) } else { sum }
}

#[inline(always)]
fn keep_smaller<S: Simd>(s: S, candidate: S::Vector, best: &mut [u32]) {
    s.store_words(s.min_i32(candidate, s.load_words(best)), best);
}
