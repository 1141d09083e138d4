//! Lanes across templates, with the pixels broadcast: no sums across lanes, and pooling is lane-wise.

use super::weights::{Weights, add_to_each};
use crate::kernels::chip;
use crate::kernels::job::{BLOCK, Blocks, Job};
use crate::kernels::terms::{Cost, Sum, Term};
use crate::simd::chip::ByteSum;
use crate::simd::{Lattice, LatticeMut, Simd};

/// Compares every placement with every template of `blocks`. The pixels must extend to the end of
/// the last placement's last step.
#[inline(always)]
pub fn across_templates<S: Simd, T: Term>(s: S, job: &Job, blocks: &Blocks, responses: &mut [u32]) {
    if const { S::LANES == 1 && T::EXPANDED } {
        return chip::products::<true>(job, blocks, responses);
    } else if const { S::LANES == 1 && matches!(T::BYTE_SUM, Some(ByteSum::Product)) } {
        return chip::products::<false>(job, blocks, responses);
    }
    let mut lane = 0;
    while lane < blocks.count {
        // Each tile, of placements by vectors, is as large as leaves registers for its operands.
        lane += if const { !matches!(T::COST, Cost::Light) } {
            sweep::<S, T, 4, 1, false>(s, job, blocks, lane, responses)
        } else if const { S::LANES == BLOCK } {
            if blocks.count - lane > BLOCK {
                sweep::<S, T, 8, 2, false>(s, job, blocks, lane, responses)
            } else if blocks.count - lane <= BLOCK / 2 && few_vectors::<S>(job) < job.piece.steps {
                sweep::<S, T, 8, 1, true>(s, job, blocks, lane, responses)
            } else {
                sweep::<S, T, 8, 1, false>(s, job, blocks, lane, responses)
            }
        } else if const { S::LANES == BLOCK / 2 } && blocks.count - lane <= S::LANES {
            sweep::<S, T, 8, 1, false>(s, job, blocks, lane, responses)
        } else if const { S::REGISTERS < 16 } {
            sweep::<S, T, 1, 4, false>(s, job, blocks, lane, responses)
        } else if const { S::REGISTERS > 16 } {
            sweep::<S, T, 4, 4, false>(s, job, blocks, lane, responses)
        } else if const { T::ELEMENT_BYTES == 4 && !T::HOLDS_CONSTANTS } {
            sweep::<S, T, 6, 2, false>(s, job, blocks, lane, responses)
        } else if const { T::ELEMENT_BYTES == 4 } {
            sweep::<S, T, 5, 2, false>(s, job, blocks, lane, responses)
        } else {
            sweep::<S, T, 4, 2, false>(s, job, blocks, lane, responses)
        };
    }
}

/// The vector steps that a line of the piece takes for at most half a block of templates.
#[inline(always)]
pub fn few_vectors<S: Simd>(job: &Job) -> usize {
    if S::LANES == BLOCK { job.piece.steps - pairs(job) } else { job.piece.steps }
}

/// The pairs of whole steps in a line of the piece.
#[inline(always)]
fn pairs(job: &Job) -> usize {
    job.window.bytes_in(job.piece) / 8
}

/// An axis of the grid of placements.
#[derive(Clone, Copy)]
struct GridAxis {
    count: usize,
    /// From one placement to the next, in the map's bytes and in the order of responses.
    pitch: usize,
    index_step: usize,
}

/// Tiles that lie side by side `along` the grid, from placement `first` on, in each line `across` it.
struct Strip<'a> {
    job: &'a Job<'a>,
    blocks: &'a Blocks<'a>,
    lane: usize,
    along: GridAxis,
    across: GridAxis,
    first: usize,
    tiles: usize,
}

/// Covers all placements for the templates from `lane` on, and returns how many templates that was.
/// With `PAIRED` they fill at most half a vector, so each has two lanes and takes two steps at once.
#[inline(always)]
fn sweep<S: Simd, T: Term, const MOST_PLACES: usize, const VECTORS: usize, const PAIRED: bool>(
    s: S,
    job: &Job,
    blocks: &Blocks,
    lane: usize,
    responses: &mut [u32],
) -> usize {
    let grid = &job.placements;
    let columns = GridAxis { count: grid.columns, pitch: grid.column_pitch, index_step: 1 };
    let rows = GridAxis { count: grid.rows, pitch: grid.row_pitch, index_step: grid.columns };
    let (along, across) =
        if grid.columns < MOST_PLACES.min(grid.rows) { (rows, columns) } else { (columns, rows) };

    // Tiles of two neighbouring sizes cover any count exactly.
    let tiles = along.count.div_ceil(MOST_PLACES);
    let mut places = MOST_PLACES;
    while tiles * (places - 1) >= along.count {
        places -= 1;
    }
    let larger = along.count - tiles * (places - 1);
    for (places, first, tiles) in
        [(places, 0, larger), (places - 1, larger * places, tiles - larger)]
    {
        let strip = Strip { job, blocks, lane, along, across, first, tiles };
        macro_rules! by_size {
            ($($size:literal)*) => {
                match places {
                    _ if tiles == 0 => {}
                    // Narrow vectors come several to a placement, so their smallest tiles are not
                    // worth the code. Wide ones need them, lest the additions wait for each other.
                    $($size if const { $size <= MOST_PLACES && (2 * $size >= MOST_PLACES || VECTORS == 1 || S::LANES == BLOCK) } => {
                        s.enter(#[inline(always)] || strip.run::<S, T, $size, VECTORS, PAIRED>(s, responses))
                    })*
                    _ => {
                        let strip = Strip { tiles: tiles * places, ..strip };
                        s.enter(#[inline(always)] || strip.run::<S, T, 1, VECTORS, PAIRED>(s, responses))
                    }
                }
            };
        }
        by_size!(2 3 4 5 6 7 8);
    }
    VECTORS * S::LANES
}

impl Strip<'_> {
    /// The innermost loops of every layer.
    #[inline(always)]
    fn run<S: Simd, T: Term, const PLACES: usize, const VECTORS: usize, const PAIRED: bool>(
        &self,
        s: S,
        responses: &mut [u32],
    ) {
        let Self { job, blocks, lane, along, across, first, tiles } = *self;
        let (piece, line_stride, line_steps) =
            (job.piece, job.placements.line_stride, job.window.steps_per_line());
        let (term, weights) = (T::new(job.parameters), Weights::<S, T>::new(s, job));
        let places = |across_step, along_step| {
            [(across.count, across_step), (tiles, PLACES * along_step), (PLACES, along_step)]
        };

        let corner = first * along.pitch + piece.first_line * line_stride + 4 * piece.first_step;
        let [a, b, c] = places(across.pitch, along.pitch);
        let mut pixels = Lattice::new(
            &job.placements.bytes[corner..],
            [a, b, c, (piece.lines, line_stride), (piece.steps, 4)],
            4,
        );

        let block = &blocks.words[lane / BLOCK * blocks.block_words + lane % BLOCK..];
        let vectors = (VECTORS, if S::LANES == BLOCK { blocks.block_words } else { S::LANES });
        let steps = &block[(1 + piece.first_line * line_steps + piece.first_step) * BLOCK..];
        let templates = Lattice::new(
            steps,
            [vectors, (piece.lines, line_steps * BLOCK), (piece.steps, BLOCK)],
            S::LANES,
        );

        let (first, step) = (first * along.index_step, job.response_step);
        let axes = places(across.index_step * step, along.index_step * step);
        let mut responses =
            LatticeMut::new(&mut responses[first * step + lane..], axes, VECTORS * S::LANES);
        let (mut energies, mut headers) = (None, [s.zero(); VECTORS]);
        if T::EXPANDED {
            energies = Some(Lattice::new(
                &job.energies[first..],
                places(across.index_step, along.index_step),
                1,
            ));
            for vector in 0..VECTORS {
                headers[vector] = s.load_words(&block[vector * vectors.1..]);
            }
        }

        let unpaired = piece.steps - 2 * pairs(job);
        while pixels.left(0) > 0 {
            let (mut pixels, mut responses) = (pixels.take(0), responses.take(0));
            let mut energies = energies.as_mut().map(|energies| energies.take(0));
            while pixels.left(1) > 0 {
                let (mut pixels, mut templates) = (pixels.take(1), templates);
                let mut sums: [[Sum<S>; PLACES]; VECTORS] = [[[s.zero(); 2]; PLACES]; VECTORS];
                while pixels.left(3) > 0 {
                    let line = piece.lines - pixels.left(3);
                    let (mut pixels, mut templates) = (pixels.take(3), templates.take(1));
                    macro_rules! add {
                        ($last:expr) => {{
                            let last = $last;
                            let weight = weights.of_step(line, piece.steps - pixels.left(4), last);
                            let (pixels, templates) = (pixels.take(4), templates.take(2));
                            let mut lanes = [s.zero(); VECTORS];
                            for vector in 0..VECTORS {
                                lanes[vector] = s.load_words(templates.at([vector, 0, 0]));
                            }
                            if PAIRED {
                                lanes[0] = s.interleave(lanes[0], s.zero())[0];
                            }
                            let mut words = [s.zero(); PLACES];
                            for place in 0..PLACES {
                                words[place] = s.splat(word(&pixels, place, 0));
                                if PAIRED {
                                    words[place] = s.and(words[place], s.splat_pair([u32::MAX, 0]));
                                }
                                // Taking up each word at once leaves a large tile its registers.
                                for vector in 0..if VECTORS > 1 { VECTORS } else { 0 } {
                                    let sum = &mut sums[vector][place];
                                    *sum = term.add(s, *sum, words[place], lanes[vector], weight);
                                }
                            }
                            if VECTORS == 1 {
                                sums[0] =
                                    add_to_each(&weights, sums[0], words, [lanes[0], weight], last);
                            }
                        }};
                    }
                    while PAIRED && pixels.left(4) >= 2 && pixels.left(4) > unpaired {
                        let early = s.load_words(templates.take(2).first());
                        let lanes = s.interleave(early, s.load_words(templates.take(2).first()))[0];
                        for place in 0..PLACES {
                            let words =
                                s.splat_pair([word(&pixels, place, 0), word(&pixels, place, 1)]);
                            let weight = weights.of_step(line, 0, false);
                            sums[0][place] = term.add(s, sums[0][place], words, lanes, weight);
                        }
                        pixels.take_several(4, 2);
                    }
                    if const { T::ELEMENT_BYTES == 1 && matches!(T::COST, Cost::Light) && !PAIRED }
                    {
                        // Apart, only a line's last step pays for its mask.
                        while pixels.left(4) > 1 {
                            add!(false);
                        }
                        add!(true);
                    } else {
                        while pixels.left(4) > 0 {
                            add!(pixels.left(4) == 1);
                        }
                    }
                }

                let mut responses = responses.take(1);
                let mut energies = energies.as_mut().map(|energies| energies.take(1));
                for place in 0..PLACES {
                    let energy = s.splat(if let Some(energies) = &mut energies {
                        energies.take(2).first()[0]
                    } else {
                        0
                    });
                    let mut target = responses.take(2);
                    for vector in 0..VECTORS {
                        let mut total = term.settle(s, sums[vector][place]);
                        if PAIRED {
                            let [even, odd] = deinterleave(s, total[0]);
                            total = term.join(s, [even, s.zero()], [odd, s.zero()]);
                        }
                        let response = term.response(s, total);
                        s.store_words(
                            term.expand(s, response, headers[vector], energy),
                            &mut target.first()[vector * S::LANES..],
                        );
                    }
                }
            }
        }
    }
}

#[inline(always)]
fn word(pixels: &Lattice<u8, 5>, place: usize, step: usize) -> u32 {
    bytemuck::pod_read_unaligned(pixels.at([0, 0, place, 0, step]))
}

/// The even lanes and then zeros, and the same for the odd ones. Interleaving `2 * LANES` lanes
/// `log2(2 * LANES)` times restores them, so one time fewer undoes it; the compiler merges the rounds.
#[inline(always)]
fn deinterleave<S: Simd>(s: S, vector: S::Vector) -> [S::Vector; 2] {
    let mut halves = [vector, s.zero()];
    for _ in 0..const { S::LANES.ilog2() } {
        halves = s.interleave(halves[0], halves[1]);
    }
    halves
}
