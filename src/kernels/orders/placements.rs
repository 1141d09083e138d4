//! Lanes across neighbouring placements, with the template broadcast: for few templates on a wide map.

use super::Weights;
use crate::kernels::job::{Job, Single};
use crate::kernels::terms::{Sum, Term};
use crate::simd::{Lattice, MAX_LANES, Simd};

/// A tile is four vectors: the responses at `4 * LANES` consecutive elements of the map, of which
/// those that are placements are kept. It runs on into the next rows when they are near.
#[inline(always)]
pub fn across_placements<S: Simd, T: Term>(
    s: S,
    job: &Job,
    template: &Single,
    responses: &mut [u32],
) {
    let job = &{ *job };
    let (grid, term) = (job.placements, T::new(job.parameters));
    let weights = Weights::<S, T>::new(s, job);
    let (tile_len, pitch) = (4 * S::LANES, grid.column_pitch / T::ELEMENT_BYTES);
    let dense = pitch == 1 && job.response_step == 1;
    let mut tile = [0; 4 * MAX_LANES];

    let (mut row, mut column) = (0, 0);
    while row < grid.rows {
        let start = row * grid.row_pitch + column * grid.column_pitch;
        let mut vectors = tile_responses(s, term, &weights, &grid.bytes[start..], template);
        if T::ELEMENT_BYTES == 1 {
            // Vector v holds the placements v, v + 4, v + 8 and so on.
            let (even, odd) =
                (s.interleave(vectors[0], vectors[2]), s.interleave(vectors[1], vectors[3]));
            let ([a, b], [c, d]) = (s.interleave(even[0], odd[0]), s.interleave(even[1], odd[1]));
            vectors = [a, b, c, d];
        }
        let direct = dense && grid.columns - column > tile_len;
        let target = if direct {
            &mut responses[row * grid.columns + column..][..tile_len]
        } else {
            &mut tile[..tile_len]
        };
        for vector in 0..4 {
            s.store_words(vectors[vector], &mut target[vector * S::LANES..]);
        }
        if direct {
            column += tile_len;
            continue;
        }

        let mut offset = 0;
        while row < grid.rows && offset < tile_len {
            let room =
                if pitch == 1 { tile_len - offset } else { (tile_len - offset).div_ceil(pitch) };
            let kept = room.min(grid.columns - column);
            let target = &mut responses[(row * grid.columns + column) * job.response_step..];
            if dense {
                target[..kept].copy_from_slice(&tile[offset..][..kept]);
            } else {
                for index in 0..kept {
                    target[index * job.response_step] = tile[offset + index * pitch];
                }
            }
            column += kept;
            if column == grid.columns {
                (row, column) = (row + 1, 0);
            }
            offset = (row * grid.row_pitch + column * grid.column_pitch - start) / T::ELEMENT_BYTES;
        }
    }
}

#[inline(always)]
fn tile_responses<S: Simd, T: Term>(
    s: S,
    term: T,
    weights: &Weights<S, T>,
    map: &[u8],
    template: &Single,
) -> [S::Vector; 4] {
    // A lane of bytes spans four placements' starts, so the vectors begin one byte apart.
    let spread = if T::ELEMENT_BYTES == 1 { 1 } else { S::BYTES };
    let (piece, line_stride) = (weights.job.piece, weights.job.placements.line_stride);
    let map = &map[piece.first_line * line_stride + 4 * piece.first_step..];
    let corner = piece.first_line * template.line_stride + 4 * piece.first_step;
    let axes = |line_stride| [(piece.lines, line_stride), (piece.steps, 4)];
    let words = if T::READS_TEMPLATE {
        Some(Lattice::new(&template.bytes[corner..], axes(template.line_stride), 4))
    } else {
        None
    };

    let mut sums: [Sum<S>; 4] = [[s.zero(); 2]; 4];
    macro_rules! add {
        ($line:ident, $step:ident, $last:expr, $vector:ident => $pixels:expr) => {{
            let weight = weights.of_step($line, $step, $last);
            let word = if let Some(words) = &words {
                bytemuck::pod_read_unaligned(words.at([$line, $step]))
            } else {
                0
            };
            for $vector in 0..4 {
                sums[$vector] = term.add(s, sums[$vector], $pixels, s.splat(word), weight);
            }
        }};
    }
    let reach = 3 * spread + S::BYTES;
    if (piece.lines - 1) * line_stride + 4 * (piece.steps - 1) + reach <= map.len() {
        let pixels = Lattice::new(map, axes(line_stride), reach);
        for line in 0..piece.lines {
            for step in 0..piece.steps {
                add!(line, step, step + 1 == piece.steps, vector => s.load(&pixels.at([line, step])[vector * spread..]));
            }
        }
    } else {
        for line in 0..piece.lines {
            for step in 0..piece.steps {
                add!(line, step, step + 1 == piece.steps, vector => {
                    let rest = map.get(line * line_stride + 4 * step + vector * spread..).unwrap_or_default();
                    s.load_first(rest, rest.len().min(S::BYTES))
                });
            }
        }
    }
    let mut responses = [s.zero(); 4];
    for vector in 0..4 {
        responses[vector] = term.response(s, term.settle(s, sums[vector]));
    }
    responses
}
