//! Lanes across placements, several rows of them at once: for one template and a cheap term.
//!
//! ```text
//! for each step across the window: for each line of the map under the tile:
//!     load it once, and add the term to every row, with the template's line that meets it there
//! ```
//!
//! A step is an instruction or two, so with one row the loads of the map, which straddle cache lines,
//! set the pace. Here each load serves every row whose window it lies in.

use bytemuck::Zeroable;

use super::choose::Means;
use super::placements::transpose;
use super::subtotals::Subtotals;
use super::weights::Weights;
use crate::kernels::job::{Grid, Job, STACKED_ROWS, Single};
use crate::kernels::terms::{Sum, Term};
use crate::simd::{Lattice, MAX_LANES, Simd};

/// A tile has four vectors per row: the bytes that it covers, and those between its vectors. A lane of bytes spans four
/// placements' starts, so those vectors begin one byte apart.
#[inline(always)]
const fn tile_bytes<S: Simd, T: Term>() -> (usize, usize) {
    if T::ELEMENT_BYTES == 1 { (S::BYTES, 1) } else { (4 * S::BYTES, S::BYTES) }
}

/// The responses of the first `rows` rows of placements.
#[inline(always)]
pub fn run<S: Simd, T: Term>(
    s: S,
    job: &Job,
    rows: usize,
    template: &Single,
    responses: &mut [u32],
) {
    let job = &{ *job };
    let (grid, height, weights) =
        (job.grid, const { Means::of::<S, T>().stacked_rows }, Weights::<S, T>::new(s, job));
    let aside = &mut Zeroable::zeroed();
    let subtotals = &mut Subtotals::new::<T>(aside);
    for row in (0..rows).step_by(height) {
        // The last tile overlaps the one before it.
        let row = row.min(rows - height);
        for start in (0..grid.row_span() + 1).step_by(tile_bytes::<S, T>().0) {
            let sums = tile_sums(
                &weights,
                subtotals,
                &grid.bytes[row * grid.row_pitch + start..],
                template,
            );
            for below in 0..height {
                let mut vectors = [s.zero(); 4];
                for vector in 0..4 {
                    vectors[vector] =
                        weights.term.response(s, weights.term.settle(s, sums[below][vector]));
                }
                store::<S, T>(
                    s,
                    &grid,
                    start,
                    vectors,
                    &mut responses[(row + below) * grid.columns..],
                );
            }
        }
    }
}

/// Keeps the placements' responses among those to the bytes of a row from `start` on.
#[inline(always)]
pub fn store<S: Simd, T: Term>(
    s: S,
    grid: &Grid,
    start: usize,
    vectors: [S::Vector; 4],
    row: &mut [u32],
) {
    let vectors = if T::ELEMENT_BYTES == 1 { transpose(s, vectors) } else { vectors };
    let (start, pitch) = (start / T::ELEMENT_BYTES, grid.column_pitch / T::ELEMENT_BYTES);
    let row = &mut row[..grid.columns];
    if pitch == 1
        && let Some(target) = row.get_mut(start..start + S::BYTES)
    {
        for vector in 0..4 {
            s.store_words(vectors[vector], &mut target[vector * S::LANES..]);
        }
    } else {
        let mut tile = [0; 4 * MAX_LANES];
        for vector in 0..4 {
            s.store_words(vectors[vector], &mut tile[vector * S::LANES..]);
        }
        gather(&tile[..S::BYTES], start, pitch, row);
    }
}

/// Marked cold so that registers are saved around this call, and not in the loop that may make it.
#[cold]
#[inline(never)]
fn gather(tile: &[u32], start: usize, pitch: usize, row: &mut [u32]) {
    let first = (start as u32).div_ceil(pitch as u32) as usize;
    let (tile, row) = (&tile[(first * pitch - start).min(tile.len())..], &mut row[first..]);
    if pitch == 1 {
        let len = row.len().min(tile.len());
        row[..len].copy_from_slice(&tile[..len]);
    } else {
        row.iter_mut().zip(tile.iter().step_by(pitch)).for_each(|(to, from)| *to = *from);
    }
}

#[inline(always)]
fn tile_sums<S: Simd, T: Term>(
    weights: &Weights<S, T>,
    subtotals: &mut Subtotals<S, STACKED_ROWS, 4>,
    map: &[u8],
    template: &Single,
) -> [[Sum<S>; 4]; STACKED_ROWS] {
    let (s, term, height) = (weights.s, weights.term, const { Means::of::<S, T>().stacked_rows });
    let (piece, line_stride) = (weights.job.piece, weights.job.grid.line_stride);
    let spread = tile_bytes::<S, T>().1;
    let axes = |lines, line_stride| [(piece.steps, 4), (lines, line_stride)];
    let mut map = Lattice::new(
        &map[piece.corner(line_stride)..],
        axes(piece.lines + height - 1, line_stride),
        3 * spread + S::BYTES,
    );
    let mut words = Lattice::new(
        &template.bytes[piece.corner(template.line_stride)..],
        axes(piece.lines, template.line_stride),
        4,
    );

    let mut sums: [[Sum<S>; 4]; STACKED_ROWS] = Zeroable::zeroed();
    for step in 0..piece.steps {
        let weight = weights.of_step(0, step, step + 1 == piece.steps);
        let (mut map, mut words) = (map.take(0), words.take(0));
        subtotals.before::<T>(s, &mut sums, piece.lines);
        // For each row, the template's word that meets the map's current line.
        let mut meeting = [s.zero(); STACKED_ROWS];
        macro_rules! next_line {
            ($rows:expr, $word:expr) => {{
                meeting = [$word, meeting[0], meeting[1], meeting[2]];
                let line = map.take(1).first();
                for vector in 0..4 {
                    let pixels = s.load(&line[vector * spread..]);
                    for row in 0..height {
                        if ($rows).contains(&row) {
                            sums[row][vector] =
                                term.add(s, sums[row][vector], pixels, meeting[row], weight);
                        }
                    }
                }
            }};
        }
        macro_rules! next_word {
            () => {
                s.splat(bytemuck::pod_read_unaligned(words.take(1).first()))
            };
        }
        // The lower rows start later and end later. Written out, so that the sums stay in registers.
        next_line!(0..1, next_word!());
        if const { Means::of::<S, T>().stacked_rows == STACKED_ROWS } {
            next_line!(0..2, next_word!());
            next_line!(0..3, next_word!());
        }
        while words.left(1) > 0 {
            next_line!(0..height, next_word!());
        }
        next_line!(1..height, s.zero());
        if const { Means::of::<S, T>().stacked_rows == STACKED_ROWS } {
            next_line!(2..height, s.zero());
            next_line!(3..height, s.zero());
        }
    }
    subtotals.finish::<T>(s, &mut sums);
    sums
}
