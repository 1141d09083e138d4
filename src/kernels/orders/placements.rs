//! Lanes across neighbouring placements, with the templates broadcast: for few templates on a wide map.
//!
//! ```text
//! for each run of the map that fits a buffer:
//!     for each tile of 4 * LANES units in the run:     a unit is a byte or a word
//!         sum the window that starts at every unit, wanted or not
//!     pick the units that are placements
//! ```
//!
//! Loads are then plain and whole, whatever the stride. Only the sums depend on the term; the walk
//! and the picking are compiled once.

use bytemuck::{Zeroable, cast_slice, cast_slice_mut};

use super::choose::Means;
use super::enter;
use super::subtotals::Subtotals;
use super::weights::{Weights, add_to_each};
use crate::kernels::job::{BLOCK, Blocks, Job, Single};
use crate::kernels::pick::{Picks, pick};
use crate::kernels::pieces::LONG_LINE;
use crate::kernels::terms::{Sum, Term};
use crate::simd::{CHIP, Lattice, MAX_LANES, Simd};

/// Templates wherever their words lie. All distances are in bytes.
pub struct Few<'a> {
    bytes: &'a [u8],
    template_step: usize,
    line_stride: usize,
    step: usize,
}

impl<'a> Few<'a> {
    #[inline]
    pub fn in_block(blocks: &Blocks<'a>, first: usize, job: &Job) -> Self {
        let (bytes, step) = (cast_slice(&blocks.words[BLOCK + first..]), 4 * BLOCK);
        Self { bytes, template_step: 4, line_stride: step * job.window.steps_per_line(), step }
    }

    #[inline]
    pub fn poses(template: &Single<'a>, first: usize, job: &Job) -> Self {
        let bytes = &template.bytes[first * job.poses.1..];
        Self { bytes, template_step: job.poses.1, line_stride: template.line_stride, step: 4 }
    }
}

/// As many templates as share each load on this backend.
#[inline(always)]
pub fn of_several<S: Simd, T: Term>(s: S, job: &Job, few: &Few, responses: &mut [u32]) {
    if const { Means::of::<S, T>().together == 4 } {
        run::<S, T, 4>(s, job, few, responses)
    } else {
        run::<S, T, 2>(s, job, few, responses)
    }
}

pub fn run<S: Simd, T: Term, const TEMPLATES: usize>(
    s: S,
    job: &Job,
    few: &Few,
    responses: &mut [u32],
) {
    walk(job, &const { Means::of::<S, T>() }, TEMPLATES, responses, &|map, start, sums| {
        enter!(s, at_every_unit::<S, T, TEMPLATES>(s, job, few, map, start, sums))
    });
}

/// A map whose lines can all be read for `reach` bytes, though the last ones end sooner.
struct Padded<'a> {
    bytes: &'a [u8],
    unit: usize,
    reach: usize,
    /// A copy of the bytes from `tail_start` on, with room after them.
    tail: &'a [u8],
    tail_start: usize,
}

impl Padded<'_> {
    #[inline(always)]
    fn line(&self, at: usize) -> &[u8] {
        let rest = if at < self.tail_start {
            &self.bytes[at..]
        } else {
            &self.tail[at - self.tail_start..]
        };
        &rest[..self.reach]
    }
}

/// Fills whole tiles with the responses from a byte of the map on, by unit and then by template.
type AtEveryUnit<'a> = dyn Fn(&Padded, usize, &mut [u32]) + 'a;

#[cfg_attr(on_demand, inline)]
fn walk(job: &Job, means: &Means, templates: usize, responses: &mut [u32], kernel: &AtEveryUnit) {
    const MOST_REACH: usize = 4 * LONG_LINE + if CHIP { 16 } else { 16 * MAX_LANES };
    const BUFFERS: [usize; 2] = if CHIP { [16; 2] } else { [256, 2048] };
    let (grid, piece, unit, tile) = (&job.grid, job.piece, means.unit(&job.grid), 4 * means.lanes);
    let (unit_bits, tile_bits) = (unit.ilog2(), tile.ilog2());

    let bytes = &grid.bytes[piece.corner(grid.line_stride)..];
    let reach = 4 * piece.steps + (tile - 1) * unit;
    let last_line =
        (grid.rows - 1) * grid.row_pitch + grid.row_span() + (piece.lines - 1) * grid.line_stride;
    let (mut map, mut tail) =
        (Padded { bytes, unit, reach, tail: &[], tail_start: usize::MAX }, None);
    if last_line + reach > bytes.len() {
        let (tail, start) = (tail.insert([0; 2 * MOST_REACH]), bytes.len().saturating_sub(reach));
        tail[..bytes.len() - start].copy_from_slice(&bytes[start..]);
        (map.tail, map.tail_start) = (tail, start);
    }

    let (pitch, row_pitch, span) =
        (grid.column_pitch >> unit_bits, grid.row_pitch >> unit_bits, grid.row_span() >> unit_bits);
    let [by_rows, running_on] = means.tiles(grid);
    // Where every unit is wanted, long rows go straight to their place. The next row overwrites the excess.
    let direct = (pitch, job.response_step) == (1, 1) && 8 * by_rows <= 9 * running_on;
    // A short job would feel the clearing of a large buffer.
    let short = running_on * tile * templates < BUFFERS[0];
    let buffer: &mut [u32] =
        if short || direct { &mut [0; BUFFERS[0]] } else { &mut [0; BUFFERS[1]] };
    let room = buffer.len() >> templates.ilog2();
    // Whole rows go together if the units between them cost less than the tiles' unused ends.
    let (most_rows, most_columns) = match room.checked_sub(span + pitch) {
        _ if pitch >= tile => (1, 1),
        Some(_) if short => (grid.rows, grid.columns),
        Some(spare) if running_on < by_rows + grid.rows / 2 => {
            (spare / row_pitch + 1, grid.columns)
        }
        _ => (1, room / pitch),
    };

    let mut row = 0;
    while row < grid.rows {
        let (start, responses) =
            (row * grid.row_pitch, &mut responses[row * grid.columns * job.response_step..]);
        if let Some(whole) = responses.get_mut(..(span | (tile - 1)) + 1).filter(|_| direct) {
            kernel(&map, start, whole);
            row += 1;
            continue;
        }
        let (rows, mut column) = (most_rows.min(grid.rows - row), 0);
        while column < grid.columns {
            let count = most_columns.min(grid.columns - column);
            let tiles = (((rows - 1) * row_pitch + (count - 1) * pitch) >> tile_bits) + 1;
            kernel(
                &map,
                start + column * grid.column_pitch,
                &mut buffer[..tiles * tile * templates],
            );
            let (len, step) = (4 * templates, 4 * job.response_step);
            let picks = Picks {
                rows,
                count,
                len,
                from: [row_pitch * len, pitch * len],
                to: [grid.columns * step, step],
            };
            pick(
                job.backend,
                &picks,
                cast_slice(buffer),
                cast_slice_mut(&mut responses[column * job.response_step..]),
            );
            column += count;
        }
        row += rows;
    }
}

#[inline(always)]
fn at_every_unit<S: Simd, T: Term, const TEMPLATES: usize>(
    s: S,
    job: &Job,
    few: &Few,
    map: &Padded,
    mut start: usize,
    responses: &mut [u32],
) {
    let (job, piece) = (&{ *job }, job.piece);
    let (weights, in_words) =
        (Weights::<S, T>::new(s, job), T::ELEMENT_BYTES == 4 || map.unit == 4);
    // A lane of bytes spans four placements' starts, so the vectors begin one byte apart.
    let spread = if in_words { S::BYTES } else { 1 };
    let map = Padded { reach: 4 * (piece.steps - 1) + 3 * spread + S::BYTES, ..*map };
    let words = if const { T::READS_TEMPLATE } {
        let bytes = &few.bytes[piece.first_line * few.line_stride + piece.first_step * few.step..];
        let axes = [
            (piece.lines, few.line_stride),
            (piece.steps, few.step),
            (TEMPLATES, few.template_step),
        ];
        Lattice::new(bytes, axes, 4)
    } else {
        Lattice::new(&[0; 4], [(piece.lines, 0), (piece.steps, 0), (TEMPLATES, 0)], 4)
    };

    let aside = &mut Zeroable::zeroed();
    let mut subtotals = Subtotals::new::<T>(aside);
    for tile in responses.chunks_exact_mut(4 * S::LANES * TEMPLATES) {
        let mut sums: [[Sum<S>; 4]; TEMPLATES] = Zeroable::zeroed();
        let (mut words, mut at) = (words, start);
        while words.left(0) > 0 {
            let line = piece.lines - words.left(0);
            let mut pixels = Lattice::new(map.line(at), [(piece.steps, 4), (4, spread)], S::BYTES);
            let mut words = words.take(0);
            subtotals.before::<T>(s, &mut sums, piece.steps);
            while words.left(1) > 0 {
                let last = words.left(1) == 1;
                let weight = weights.of_step(line, piece.steps - words.left(1), last);
                let (pixels, words) = (pixels.take(0), words.take(1));
                let mut vectors: [S::Vector; 4] = Zeroable::zeroed();
                for vector in 0..4 {
                    vectors[vector] = s.load(pixels.at([0, vector]));
                }
                for template in 0..TEMPLATES {
                    let word = s.splat(bytemuck::pod_read_unaligned(words.at([0, 0, template])));
                    sums[template] =
                        add_to_each(&weights, sums[template], vectors, [word, weight], last);
                }
            }
            at += job.grid.line_stride;
        }
        subtotals.finish::<T>(s, &mut sums);

        let mut vectors: [[S::Vector; 4]; TEMPLATES] = Zeroable::zeroed();
        for template in 0..TEMPLATES {
            for vector in 0..4 {
                vectors[template][vector] =
                    weights.term.response(s, weights.term.settle(s, sums[template][vector]));
            }
            if !in_words {
                // Vector v holds the units v, v + 4, v + 8 and so on.
                vectors[template] = transpose(s, vectors[template]);
            }
        }
        for vector in 0..4 {
            let mut by_unit: [S::Vector; 4] = Zeroable::zeroed();
            for template in 0..TEMPLATES {
                by_unit[template] = vectors[template][vector];
            }
            if const { TEMPLATES == 4 } {
                by_unit = transpose(s, by_unit);
            } else if const { TEMPLATES == 2 } {
                [by_unit[0], by_unit[1]] = s.interleave(by_unit[0], by_unit[1]);
            }
            for part in 0..TEMPLATES {
                s.store_words(by_unit[part], &mut tile[(vector * TEMPLATES + part) * S::LANES..]);
            }
        }
        start += 4 * S::LANES * map.unit;
    }
}

/// The lanes `a0 b0 c0 d0 a1 b1 ...`.
#[inline(always)]
pub fn transpose<S: Simd>(s: S, [a, b, c, d]: [S::Vector; 4]) -> [S::Vector; 4] {
    let (even, odd) = (s.interleave(a, c), s.interleave(b, d));
    let ([a, b], [c, d]) = (s.interleave(even[0], odd[0]), s.interleave(even[1], odd[1]));
    [a, b, c, d]
}

/// [Completes](Term::expand) the responses to the first vector of a block's templates.
#[inline(always)]
pub fn expand<S: Simd, T: Term>(s: S, job: &Job, headers: &[u32], responses: &mut [u32]) {
    let (term, headers) = (T::new(job.parameters), s.load_words(headers));
    for (words, energy) in
        responses.chunks_mut(job.response_step).zip(&job.energies[..job.grid.count()])
    {
        s.store_words(term.expand(s, s.load_words(words), headers, s.splat(*energy)), words);
    }
}
