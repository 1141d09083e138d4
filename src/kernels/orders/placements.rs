//! Lanes across neighbouring placements, with the template broadcast: for few templates on a wide map.

use super::{over_pieces, step_weight, word_at};
use crate::kernels::job::{Job, Piece, Single};
use crate::kernels::terms::{Sum, Term, piece_limit};
use crate::simd::{MAX_LANES, Simd};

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
    let (limit, granule) = piece_limit::<T>(1);
    let first_piece = job.window.first_piece(limit, granule);
    let (tile_len, pitch) = (4 * S::LANES, grid.column_pitch / T::ELEMENT_BYTES);
    let dense = pitch == 1 && job.response_step == 1;
    let mut tile = [0; 4 * MAX_LANES];

    let (mut row, mut column) = (0, 0);
    while row < grid.rows {
        let start = row * grid.row_pitch + column * grid.column_pitch;
        let [mut vectors] = over_pieces(
            s,
            term,
            job,
            first_piece,
            #[inline(always)]
            |piece| [sum_piece(s, term, job, piece, &grid.bytes[start..], template)],
        );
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
fn sum_piece<S: Simd, T: Term>(
    s: S,
    term: T,
    job: &Job,
    piece: Piece,
    map: &[u8],
    template: &Single,
) -> [Sum<S>; 4] {
    // A lane of bytes spans four placements' starts, so the vectors begin one byte apart.
    let spread = if T::ELEMENT_BYTES == 1 { 1 } else { S::BYTES };
    let mut sums = [[s.zero(); 2]; 4];
    for line in piece.first_line..piece.first_line + piece.lines {
        for step in piece.first_step..piece.first_step + piece.steps {
            let weight = step_weight(s, term, job.parameters, job.window, line, step);
            let word = if T::READS_TEMPLATE {
                word_at(template.bytes, line * template.line_stride + 4 * step)
            } else {
                0
            };
            let rest = &map[line * job.placements.line_stride + 4 * step..];
            let mut pixels = [s.zero(); 4];
            if rest.len() >= 3 * spread + S::BYTES {
                for vector in 0..4 {
                    pixels[vector] = s.load(&rest[vector * spread..]);
                }
            } else {
                for vector in 0..4 {
                    let rest = rest.get(vector * spread..).unwrap_or_default();
                    pixels[vector] = s.load_first(rest, rest.len().min(S::BYTES));
                }
            }
            for vector in 0..4 {
                sums[vector] = term.add(s, sums[vector], pixels[vector], s.splat(word), weight);
            }
        }
    }
    for vector in 0..4 {
        sums[vector] = term.settle(s, sums[vector]);
    }
    sums
}
