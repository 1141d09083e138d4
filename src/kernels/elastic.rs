//! The derived distance between two feature maps, with each map's own patches as templates.
//!
//! Every patch of either map is compared with the other map's patches nearby, and keeps its best
//! match. Maps are planes of 16 x 16 words, so that a row of cells is one run of lanes and a shift
//! is an offset. Overlapping patches share their cells' distances through box sums.

use bytemuck::{cast_mut, cast_slice};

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

/// A plane of words with a row to spare, which shifted reads run into.
type Plane = [u32; CELLS + SIDE];

#[inline(always)]
fn distance<S: Simd, const PLANES: usize>(
    s: S,
    query: &[u8],
    example: &[u8],
    scratch: &mut [u32; SCRATCH_WORDS],
) -> u32 {
    let (query, example) =
        (&query[..PLANES * PLANE_BYTES + 8 * MARGIN], &example[..PLANES * PLANE_BYTES]);
    let [columns, shifted_best, example_best, query_best]: &mut [Plane; 4] = cast_mut(scratch);
    // Lanes that hold no patch read past the rows just written, and must not wrap around.
    columns.fill(0);
    example_best.fill(NEVER);
    query_best.fill(NEVER);
    for across in 0..=2 * REACH {
        // The query's best matches at this shift, one row down and still in the example's lanes.
        shifted_best.fill(NEVER);
        let query = &query[4 * (MARGIN + across - REACH)..][..PLANES * PLANE_BYTES];
        let (maps, best) = ((query, example), (&mut *shifted_best, &mut *example_best));
        // Constant rows leave the inner loops no bounds to check.
        shift::<S, PLANES, 0, 2>(s, maps, across, columns, (best.0, best.1));
        shift::<S, PLANES, 0, 1>(s, maps, across, columns, (best.0, best.1));
        shift::<S, PLANES, 0, 0>(s, maps, across, columns, (best.0, best.1));
        shift::<S, PLANES, 1, 0>(s, maps, across, columns, (best.0, best.1));
        shift::<S, PLANES, 2, 0>(s, maps, across, columns, best);
        // A row's first lanes read the missing ones of the row above.
        let aligned = &shifted_best[SIDE + REACH - across..][..PLACES * SIDE];
        for vector in 0..PLACES * SIDE / S::LANES {
            let at = vector * S::LANES;
            keep_smaller(s, s.load_words(&aligned[at..]), &mut query_best[at..]);
        }
    }
    let mut totals = [0; SIDE];
    for lane in 0..SIDE / S::LANES {
        let mut total = s.zero();
        for best in [&*example_best, &*query_best] {
            for row in 0..PLACES {
                let patch =
                    s.shr_i32(s.load_words(&best[row * SIDE + lane * S::LANES..]), DROPPED_BITS);
                let patch = s.min_i32(patch, s.splat(FARTHEST));
                total = s.add_i32(total, s.mul_i32(patch, patch));
            }
        }
        s.store_words(total, &mut totals[lane * S::LANES..]);
    }
    totals[..PLACES].iter().fold(0, |sum, total| sum.wrapping_add(*total))
}

/// Compares the patches at one shift, where the query's row `QUERY_ROW` meets the example's row `EXAMPLE_ROW`.
#[inline(always)]
fn shift<S: Simd, const PLANES: usize, const QUERY_ROW: usize, const EXAMPLE_ROW: usize>(
    s: S,
    (query, example): (&[u8], &[u8]),
    across: usize,
    columns: &mut Plane,
    (query_best, example_best): (&mut Plane, &mut Plane),
) {
    let (down, vectors) = (QUERY_ROW + EXAMPLE_ROW, SIDE / S::LANES);
    for vector in 0..vectors {
        let lane = vector * S::LANES;
        // The sums over the last one, two and three rows.
        let mut recent = [s.zero(); PATCH - 1];
        for row in 0..SIDE - down {
            let [in_query, in_example] =
                [4 * ((QUERY_ROW + row) * SIDE + lane), 4 * ((EXAMPLE_ROW + row) * SIDE + lane)];
            let cell = cell_distance::<S, PLANES>(s, &query[in_query..], &example[in_example..]);
            if row >= PATCH - 1 {
                s.store_words(
                    s.add_i32(recent[2], cell),
                    &mut columns[(row + 1 - PATCH) * SIDE + lane..],
                );
            }
            recent = [cell, s.add_i32(recent[0], cell), s.add_i32(recent[1], cell)];
        }
    }
    let cost = s.splat((down * down + across.abs_diff(REACH).pow(2)) as u32 * MOVE_COST);
    for vector in 0..vectors {
        let lane = vector * S::LANES;
        let cost = s.add_i32(cost, s.load_words(&MISSING[across][lane..]));
        for row in 0..PLACES - down {
            let (at, mut sum) = (row * SIDE + lane, cost);
            for column in 0..PATCH {
                sum = s.add_i32(sum, s.load_words(&columns[at + column..]));
            }
            keep_smaller(s, sum, &mut example_best[EXAMPLE_ROW * SIDE + at..]);
            keep_smaller(s, sum, &mut query_best[(1 + QUERY_ROW) * SIDE + at..]);
        }
    }
}

#[inline(always)]
fn cell_distance<S: Simd, const PLANES: usize>(s: S, query: &[u8], example: &[u8]) -> S::Vector {
    let (is_float, mut sum) = (PLANES == CHANNELS, s.zero());
    for plane in 0..PLANES {
        let (a, b) =
            (s.load(&query[plane * PLANE_BYTES..]), s.load(&example[plane * PLANE_BYTES..]));
        let difference = if is_float { s.sub_f32(a, b) } else { s.abs_diff_u8(a, b) };
        sum = if is_float {
            s.mul_add_f32(difference, difference, sum)
        } else if S::PREFERS_SIGNED_DOT {
            s.dot_i8(sum, difference, difference)
        } else {
            s.dot_u8(sum, difference, difference)
        };
    }
    if is_float { s.f32_to_i32(sum) } else { sum }
}

#[inline(always)]
fn keep_smaller<S: Simd>(s: S, candidate: S::Vector, best: &mut [u32]) {
    s.store_words(s.min_i32(candidate, s.load_words(best)), best);
}
