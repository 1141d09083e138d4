//! Lanes across neighbouring placements, with the templates broadcast: for few templates on a wide map.

use super::weights::{Weights, add_to_each};
use crate::kernels::job::{Job, Piece, Placements};
use crate::kernels::terms::{Sum, Term};
use crate::simd::{Lattice, LatticeMut, MAX_LANES, Simd};

/// Templates wherever their words lie. All distances are in bytes.
pub struct Few<'a> {
    pub bytes: &'a [u8],
    pub template_step: usize,
    pub line_stride: usize,
    pub step: usize,
    pub headers: &'a [u32],
}

/// The bytes between the responses of a tile: an element, or a word if every placement starts at one.
#[inline(always)]
pub fn unit<T: Term>(grid: &Placements) -> usize {
    let in_words = T::ELEMENT_BYTES == 4 || (grid.column_pitch | grid.row_pitch).is_multiple_of(4);
    if in_words { 4 } else { 1 }
}

/// A tile is four vectors per template: the responses at `4 * LANES` consecutive units of the map,
/// of which those that are placements are kept. It runs on into the next rows when they are near.
#[inline(always)]
pub fn across_placements<S: Simd, T: Term, const TEMPLATES: usize>(
    s: S,
    job: &Job,
    templates: &Few,
    responses: &mut [u32],
) {
    let job = &{ *job };
    let (grid, term, weights) =
        (job.placements, T::new(job.parameters), Weights::<S, T>::new(s, job));
    let in_words = unit::<T>(&grid) == 4;
    let units = |bytes: usize| if in_words { bytes / 4 } else { bytes };
    let (tile_len, pitch) = (4 * S::LANES, units(grid.column_pitch));
    let packed = job.response_step == 1 && TEMPLATES == 1;
    let dense = pitch == 1 && packed;
    let mut tile = [[0; 4 * MAX_LANES]; TEMPLATES];
    let (walk, words) =
        ((job.piece, grid.line_stride, in_words), words_of::<T, TEMPLATES>(templates, job.piece));

    let (mut row, mut column) = (0, 0);
    while row < grid.rows {
        let start = row * grid.row_pitch + column * grid.column_pitch;
        let mut vectors =
            tile_responses::<S, T, TEMPLATES>(s, term, &weights, walk, &grid.bytes[start..], words);
        for template in 0..if in_words { 0 } else { TEMPLATES } {
            // Vector v holds the placements v, v + 4, v + 8 and so on.
            vectors[template] = transpose(s, vectors[template]);
        }
        if dense && grid.columns - column > tile_len {
            store(s, vectors[0], &mut responses[row * grid.columns + column..]);
            column += tile_len;
            continue;
        }
        for template in 0..TEMPLATES {
            store(s, vectors[template], &mut tile[template]);
        }

        let mut offset = 0;
        while row < grid.rows && offset < tile_len {
            let room = match pitch {
                1 => tile_len - offset,
                2 => (tile_len - offset).div_ceil(2),
                3 => (tile_len - offset).div_ceil(3),
                _ => (tile_len - offset).div_ceil(pitch),
            };
            let (kept, first) = (room.min(grid.columns - column), row * grid.columns + column);
            let target = &mut responses[first * job.response_step..];
            if dense {
                target[..kept].copy_from_slice(&tile[0][offset..][..kept]);
            } else if const { S::LANES > 1 } && packed && pitch <= 3 && kept >= S::LANES {
                let from = &tile.as_flattened()[offset..];
                if pitch == 2 {
                    every::<S, 2>(from, &mut target[..kept])
                } else {
                    every::<S, 3>(from, &mut target[..kept])
                }
            } else {
                let mut source = Lattice::new(
                    &tile.as_flattened()[offset..],
                    [(kept, pitch), (TEMPLATES, 4 * MAX_LANES)],
                    1,
                );
                let mut target = LatticeMut::new(target, [(kept, job.response_step)], TEMPLATES);
                while source.left(0) > 0 {
                    let energy =
                        if T::EXPANDED { job.energies[first + kept - source.left(0)] } else { 0 };
                    let (source, mut target) = (source.take(0), target.take(0));
                    for template in 0..TEMPLATES {
                        let word = source.at([0, template])[0];
                        target.first()[template] = if T::EXPANDED {
                            T::expand_word(word, templates.headers[template], energy)
                        } else {
                            word
                        };
                    }
                }
            }
            column += kept;
            if column == grid.columns {
                (row, column) = (row + 1, 0);
            }
            offset = units(row * grid.row_pitch + column * grid.column_pitch - start);
        }
    }
}

/// Fills `to`, of at least a vector, with every `PITCH`-th word, in a form that compiles to shuffles.
#[inline(always)]
fn every<S: Simd, const PITCH: usize>(from: &[u32], to: &mut [u32]) {
    let mut start = 0;
    while start < to.len() {
        // The last vector steps back over words that are already done.
        start = start.min(to.len() - S::LANES);
        let (from, mut words) =
            (&from[start * PITCH..][..(S::LANES - 1) * PITCH + 1], [0; MAX_LANES]);
        for lane in 0..S::LANES {
            words[lane] = from[lane * PITCH];
        }
        to[start..][..S::LANES].copy_from_slice(&words[..S::LANES]);
        start += S::LANES;
    }
}

/// The lanes `a0 b0 c0 d0 a1 b1 ...`.
#[inline(always)]
pub fn transpose<S: Simd>(s: S, [a, b, c, d]: [S::Vector; 4]) -> [S::Vector; 4] {
    let (even, odd) = (s.interleave(a, c), s.interleave(b, d));
    let ([a, b], [c, d]) = (s.interleave(even[0], odd[0]), s.interleave(even[1], odd[1]));
    [a, b, c, d]
}

#[inline(always)]
fn store<S: Simd>(s: S, vectors: [S::Vector; 4], words: &mut [u32]) {
    let words = &mut words[..4 * S::LANES];
    for vector in 0..4 {
        s.store_words(vectors[vector], &mut words[vector * S::LANES..]);
    }
}

#[inline(always)]
fn tile_responses<S: Simd, T: Term, const TEMPLATES: usize>(
    s: S,
    term: T,
    weights: &Weights<S, T>,
    (piece, line_stride, in_words): (Piece, usize, bool),
    map: &[u8],
    mut words: Lattice<u8, 3>,
) -> [[S::Vector; 4]; TEMPLATES] {
    // A lane of bytes spans four placements' starts, so the vectors begin one byte apart.
    let spread = if in_words { S::BYTES } else { 1 };
    let map = &map[piece.first_line * line_stride + 4 * piece.first_step..];
    let mut sums: [[Sum<S>; 4]; TEMPLATES] = [[[s.zero(); 2]; 4]; TEMPLATES];
    macro_rules! add {
        ($line:expr, $words:ident, $vector:ident => $pixels:expr) => {{
            let last = $words.left(1) == 1;
            let weight = weights.of_step($line, piece.steps - $words.left(1), last);
            let mut pixels = [s.zero(); 4];
            for $vector in 0..4 {
                pixels[$vector] = $pixels;
            }
            let words = $words.take(1);
            for template in 0..TEMPLATES {
                let word = s.splat(bytemuck::pod_read_unaligned(words.at([0, 0, template])));
                sums[template] = add_to_each(weights, sums[template], pixels, [word, weight], last);
            }
        }};
    }
    // Cut to one length, the map needs its bounds checked only once for all tiles.
    let reach = (piece.lines - 1) * line_stride + 4 * (piece.steps - 1) + 3 * spread + S::BYTES;
    if let Some(map) = map.get(..reach) {
        let axes = [(piece.lines, line_stride), (piece.steps, 4), (4, spread)];
        let mut pixels = Lattice::new(map, axes, S::BYTES);
        while words.left(0) > 0 {
            let line = piece.lines - words.left(0);
            let (mut words, mut pixels) = (words.take(0), pixels.take(0));
            while words.left(1) > 0 {
                let pixels = pixels.take(1);
                add!(line, words, vector => s.load(pixels.at([0, 0, vector])));
            }
        }
    } else {
        for line in 0..piece.lines {
            let mut words = words.take(0);
            for step in 0..piece.steps {
                add!(line, words, vector => {
                    // A masked load from an empty slice's dangling address takes hundreds of cycles.
                    let rest = &map[(line * line_stride + 4 * step + vector * spread).min(map.len())..];
                    s.load_first(rest, rest.len().min(S::BYTES))
                });
            }
        }
    }
    let mut responses = [[s.zero(); 4]; TEMPLATES];
    for template in 0..TEMPLATES {
        for vector in 0..4 {
            responses[template][vector] = term.response(s, term.settle(s, sums[template][vector]));
        }
    }
    responses
}

/// The templates' words in the piece, by line, step and template.
#[inline(always)]
fn words_of<'a, T: Term, const TEMPLATES: usize>(
    templates: &Few<'a>,
    piece: Piece,
) -> Lattice<'a, u8, 3> {
    if T::READS_TEMPLATE {
        let bytes = &templates.bytes
            [piece.first_line * templates.line_stride + piece.first_step * templates.step..];
        Lattice::new(
            bytes,
            [
                (piece.lines, templates.line_stride),
                (piece.steps, templates.step),
                (TEMPLATES, templates.template_step),
            ],
            4,
        )
    } else {
        Lattice::new(&[0; 4], [(piece.lines, 0), (piece.steps, 0), (TEMPLATES, 0)], 4)
    }
}
