//! Lanes across templates, with the pixels broadcast: no sums across lanes, and pooling is lane-wise.

use super::{over_pieces, step_weight};
use crate::kernels::job::{BLOCK, Blocks, Job, Piece};
use crate::kernels::terms::{Cost, Sum, Term, piece_limit};
use crate::simd::Simd;

/// Compares every placement with every template of `blocks`. The pixels must extend to the end of
/// the last placement's last step.
#[inline(always)]
pub fn across_templates<S: Simd, T: Term>(s: S, job: &Job, blocks: &Blocks, responses: &mut [u32]) {
    let mut lane = 0;
    while lane < blocks.count {
        // Each tile is as large as leaves registers for its operands. The four numbers are its
        // placements, two smaller counts for what is left over, and its vectors of templates.
        lane += if const { matches!(T::COST, Cost::Heavy) } {
            sweep::<S, T, 4, 4, 1, 1>(s, job, blocks, lane, responses)
        } else if const { S::LANES == BLOCK && matches!(T::COST, Cost::Medium) } {
            sweep::<S, T, 8, 8, 4, 1>(s, job, blocks, lane, responses)
        } else if const { S::LANES == BLOCK } {
            if blocks.count - lane > BLOCK {
                sweep::<S, T, 8, 7, 4, 2>(s, job, blocks, lane, responses)
            } else {
                sweep::<S, T, 8, 7, 4, 1>(s, job, blocks, lane, responses)
            }
        } else if const { S::REGISTERS < 16 } {
            sweep::<S, T, 1, 1, 1, 4>(s, job, blocks, lane, responses)
        } else if const { S::REGISTERS > 16 } {
            sweep::<S, T, 4, 3, 1, 4>(s, job, blocks, lane, responses)
        } else if const { T::ELEMENT_BYTES == 4 && matches!(T::COST, Cost::Light) } {
            sweep::<S, T, 6, 5, 3, 2>(s, job, blocks, lane, responses)
        } else {
            sweep::<S, T, 4, 3, 1, 2>(s, job, blocks, lane, responses)
        };
    }
}

/// Covers all placements for the templates from `lane` on, and returns how many templates that was.
#[inline(always)]
fn sweep<
    S: Simd,
    T: Term,
    const LARGE: usize,
    const MEDIUM: usize,
    const SMALL: usize,
    const VECTORS: usize,
>(
    s: S,
    job: &Job,
    blocks: &Blocks,
    lane: usize,
    responses: &mut [u32],
) -> usize {
    let count = job.placements.count();
    let tiles = count.div_ceil(LARGE);
    // Large and medium tiles together often fit exactly. Otherwise the last tile steps back over
    // placements that are already done.
    let exact = MEDIUM < LARGE && tiles * MEDIUM <= count;
    let large = if exact { count - tiles * MEDIUM } else { count / LARGE };
    let left = count - large * LARGE;
    let responses = &mut responses[lane..];
    strip::<S, T, LARGE, VECTORS>(s, job, blocks, lane, 0, large, responses);
    if exact || (left > SMALL && count >= MEDIUM) {
        let tiles = left.div_ceil(MEDIUM);
        strip::<S, T, MEDIUM, VECTORS>(
            s,
            job,
            blocks,
            lane,
            count - tiles * MEDIUM,
            tiles,
            responses,
        );
    } else if left > 1 && count >= SMALL {
        let tiles = left / SMALL;
        strip::<S, T, SMALL, VECTORS>(s, job, blocks, lane, count - left, tiles, responses);
        strip::<S, T, SMALL, VECTORS>(
            s,
            job,
            blocks,
            lane,
            count - SMALL,
            usize::from(left > tiles * SMALL),
            responses,
        );
    } else {
        strip::<S, T, 1, VECTORS>(s, job, blocks, lane, count - left, left, responses);
    }
    VECTORS * S::LANES
}

/// Computes `tiles` consecutive tiles of `PLACES` placements, from placement `first` on.
#[inline(always)]
fn strip<S: Simd, T: Term, const PLACES: usize, const VECTORS: usize>(
    s: S,
    job: &Job,
    blocks: &Blocks,
    lane: usize,
    first: usize,
    tiles: usize,
    responses: &mut [u32],
) {
    if tiles == 0 {
        return;
    }
    s.enter(
        #[inline(always)]
        move || {
            let job = &{ *job };
            let (grid, term) = (job.placements, T::new(job.parameters));
            let (limit, granule) = piece_limit::<T>(1);
            let first_piece = job.window.first_piece(limit, granule);
            let span = (job.window.lines - 1) * grid.line_stride + 4 * job.window.steps_per_line();

            // Equal lengths let one bounds check serve all of a tile's slices.
            let mut templates = [&blocks.words[..0]; VECTORS];
            for vector in 0..VECTORS {
                let lane = lane + vector * S::LANES;
                let start = lane / BLOCK * blocks.block_words + lane % BLOCK;
                templates[vector] = &blocks.words[start..][..blocks.block_words - BLOCK + S::LANES];
            }

            let row = if first < grid.columns { 0 } else { first / grid.columns };
            let (mut row_start, mut column) = (row * grid.row_pitch, first - row * grid.columns);
            for tile in 0..tiles {
                let mut patches = [&grid.bytes[..0]; PLACES];
                for place in 0..PLACES {
                    patches[place] = &grid.bytes[row_start + column * grid.column_pitch..][..span];
                    column += 1;
                    if column == grid.columns {
                        (row_start, column) = (row_start + grid.row_pitch, 0);
                    }
                }
                let sums = over_pieces(
                    s,
                    term,
                    job,
                    first_piece,
                    #[inline(always)]
                    |piece| sum_piece(s, term, job, piece, &patches, &templates),
                );

                let first = first + tile * PLACES;
                let energies =
                    if T::EXPANDED { &job.energies[first..][..PLACES] } else { &[0; PLACES] };
                for place in 0..PLACES {
                    let row =
                        &mut responses[(first + place) * job.response_step..][..VECTORS * S::LANES];
                    for vector in 0..VECTORS {
                        let header = s.load_words(templates[vector]);
                        let response =
                            term.expand(s, sums[place][vector], header, s.splat(energies[place]));
                        s.store_words(response, &mut row[vector * S::LANES..]);
                    }
                }
            }
        },
    );
}

/// The innermost loop of every layer.
#[inline(always)]
fn sum_piece<S: Simd, T: Term, const PLACES: usize, const VECTORS: usize>(
    s: S,
    term: T,
    job: &Job,
    piece: Piece,
    patches: &[&[u8]; PLACES],
    templates: &[&[u32]; VECTORS],
) -> [[Sum<S>; VECTORS]; PLACES] {
    let mut sums = [[[s.zero(); 2]; VECTORS]; PLACES];
    let (mut line, mut step) = (piece.first_line, piece.first_step);
    let mut pixel = line * job.placements.line_stride + 4 * step;
    let first_word = (1 + line * job.window.steps_per_line() + step) * BLOCK;
    let gap = job.placements.line_stride.wrapping_sub(4 * piece.steps);
    // One flat loop, since lines are often a single step long.
    for index in 0..piece.lines * piece.steps {
        let weight = step_weight(s, term, job.parameters, job.window, line, step);
        let mut lanes = [s.zero(); VECTORS];
        for vector in 0..VECTORS {
            lanes[vector] = s.load_words(&templates[vector][first_word + index * BLOCK..]);
        }
        for place in 0..PLACES {
            let pixels = s.splat(bytemuck::pod_read_unaligned(&patches[place][pixel..][..4]));
            for vector in 0..VECTORS {
                sums[place][vector] =
                    term.add(s, sums[place][vector], pixels, lanes[vector], weight);
            }
        }
        (step, pixel) = (step + 1, pixel + 4);
        if step == piece.first_step + piece.steps {
            (line, step, pixel) = (line + 1, piece.first_step, pixel.wrapping_add(gap));
        }
    }
    for place in 0..PLACES {
        for vector in 0..VECTORS {
            sums[place][vector] = term.settle(s, sums[place][vector]);
        }
    }
    sums
}
