//! Lanes across templates, with the pixels broadcast: the order in which most layers spend their time.
//!
//! ```text
//! for each tile of placements:                 sums stay in registers
//!     for each step of the window:
//!         load the step's word of every template
//!         for each placement of the tile: broadcast its word, and add the term to its sums
//!     store the sums
//! ```
//!
//! Nothing is summed across lanes, and the responses come out as pooling wants them. Placements are
//! taken row after row as one sequence, so a few sizes of tile suit a grid of any width.

use core::ops::Range;

use bytemuck::Zeroable;

use super::choose::Means;
use super::enter;
use super::subtotals::Subtotals;
use super::weights::{Weights, add_to_each};
use crate::kernels::chip;
use crate::kernels::job::{BLOCK, Blocks, Job};
use crate::kernels::terms::{Cost, Sum, Term};
use crate::simd::chip::ByteSum;
use crate::simd::{CHIP, Lattice, LatticeMut, Simd, WindowTile, Windows};

#[inline(always)]
pub fn run<S: Simd, T: Term>(
    s: S,
    job: &Job,
    blocks: &Blocks,
    paired: bool,
    responses: &mut [u32],
) {
    if const { CHIP && T::EXPANDED } {
        return chip::products::<true>(job, blocks, responses);
    } else if const { CHIP && matches!(T::BYTE_SUM, Some(ByteSum::Product)) } {
        return chip::products::<false>(job, blocks, responses);
    }
    let (grid, piece, mut lane) = (&job.grid, job.piece, 0);
    let axes = [
        (grid.rows, grid.row_pitch),
        (grid.columns, grid.column_pitch),
        (piece.lines, grid.line_stride),
    ];
    while lane < blocks.count {
        let windows =
            Windows::new(&grid.bytes[piece.corner(grid.line_stride)..], axes, piece.steps);
        let pass = &mut Pass { job, blocks, lane, windows, responses };
        // A tile, of placements by vectors, is as large as leaves registers for its operands.
        lane += if const { !matches!(T::COST, Cost::Light) } {
            pass.cover::<S, T, 4, 1, false>(s)
        } else if const { S::LANES == BLOCK && Means::of::<S, T>().together > 1 && !T::SUMS_TEMPLATE }
            && paired
        {
            pass.cover::<S, T, 8, 1, true>(s)
        } else if const { S::LANES >= 8 } && blocks.count - lane <= S::LANES {
            pass.cover::<S, T, 8, 1, false>(s)
        } else if const { S::LANES == BLOCK } {
            pass.cover::<S, T, 8, 2, false>(s)
        } else if const { S::REGISTERS < 16 } {
            pass.cover::<S, T, 1, 4, false>(s)
        } else if const { S::REGISTERS > 16 } {
            pass.cover::<S, T, 4, 4, false>(s)
        } else if const { (T::ELEMENT_BYTES == 1 && !S::PREFERS_SIGNED_DOT) || T::HOLDS_CONSTANTS }
        {
            pass.cover::<S, T, 4, 2, false>(s)
        } else {
            pass.cover::<S, T, 6, 2, false>(s)
        };
    }
}

const fn has_fives<S: Simd>(places: usize, vectors: usize) -> bool {
    S::LANES >= 8 && places > 5 && vectors == 2
}

/// All placements, against the templates from `lane` on.
struct Pass<'a> {
    job: &'a Job<'a>,
    blocks: &'a Blocks<'a>,
    lane: usize,
    windows: Windows<'a>,
    responses: &'a mut [u32],
}

impl Pass<'_> {
    /// Covers all placements, and returns how many templates that served. With `PAIRED` they fill at
    /// most half a vector, so each has two lanes and takes two steps at once.
    #[inline(always)]
    fn cover<S: Simd, T: Term, const PLACES: usize, const VECTORS: usize, const PAIRED: bool>(
        &mut self,
        s: S,
    ) -> usize {
        let count = self.job.grid.count();
        let rest = count % PLACES;
        // With tiles of 8 or 6, and of 5, any count from 28 on leaves no rest: five fives are one more
        // than three eights, or four sixes.
        let fives = 5 * (5 * count % PLACES);
        let in_fives =
            const { has_fives::<S>(PLACES, VECTORS) } && count > 1 && (fives <= count || rest <= 5);
        // A last tile that is not full repeats its last placement. That is quicker than going one by
        // one where additions would wait for each other.
        let waits = const {
            matches!(T::COST, Cost::Light) && (S::LANES == BLOCK || T::ELEMENT_BYTES == 4)
        };
        let large = match () {
            _ if in_fives && fives <= count => count - fives,
            _ if in_fives || rest == 1 || !waits => count - rest,
            _ => count,
        };
        if large > 0 {
            enter!(s, self.tiles::<S, T, PLACES, VECTORS, PAIRED>(s, 0..large));
        }
        if const { has_fives::<S>(PLACES, VECTORS) } && in_fives && large < count {
            enter!(s, self.tiles::<S, T, 5, VECTORS, PAIRED>(s, large..count));
        } else if const { PLACES > 1 } && large < count {
            enter!(s, self.tiles::<S, T, 1, VECTORS, PAIRED>(s, large..count));
        }
        VECTORS * S::LANES
    }

    #[inline(always)]
    fn tiles<S: Simd, T: Term, const PLACES: usize, const VECTORS: usize, const PAIRED: bool>(
        &mut self,
        s: S,
        places: Range<usize>,
    ) {
        let Self { job, blocks, lane, mut windows, .. } = *self;
        let (piece, line_steps, weights) =
            (job.piece, job.window.steps_per_line(), Weights::<S, T>::new(s, job));
        let term = weights.term;

        let block = &blocks.words[lane / BLOCK * blocks.block_words + lane % BLOCK..];
        let vectors = (VECTORS, if S::LANES == BLOCK { blocks.block_words } else { S::LANES });
        let steps = &block[(1 + piece.first_line * line_steps + piece.first_step) * BLOCK..];
        let axes = [(windows.size()[0], line_steps * BLOCK), (windows.size()[1], BLOCK), vectors];
        let templates = Lattice::new(steps, axes, S::LANES);

        let responses = &mut self.responses[places.start * job.response_step + lane..];
        let mut responses =
            LatticeMut::new(responses, [(places.len(), job.response_step)], VECTORS * S::LANES);
        let (mut energies, mut headers): (&[u32], [S::Vector; VECTORS]) = (&[], Zeroable::zeroed());
        if const { T::EXPANDED } {
            energies = &job.energies[places];
            for vector in 0..VECTORS {
                headers[vector] = s.load_words(&block[vector * vectors.1..]);
            }
        }
        if const { T::SUMS_TEMPLATE } {
            let mut steps =
                Lattice::new(steps, [(piece.lines * piece.steps, BLOCK), vectors], S::LANES);
            headers = Zeroable::zeroed();
            while steps.left(0) > 0 {
                let step = steps.take(0);
                for vector in 0..VECTORS {
                    let sum = s.sum_u8(s.zero(), s.load_words(step.at([0, vector])));
                    headers[vector] = s.add_i32(headers[vector], sum);
                }
            }
        }

        let aside = &mut Zeroable::zeroed();
        let subtotals = &mut Subtotals::new::<T>(aside);
        while responses.left(0) > 0 {
            let sums = sum_tile::<S, T, PLACES, VECTORS, PAIRED>(
                &weights,
                subtotals,
                windows.take(),
                templates,
            );
            for place in 0..PLACES {
                if responses.left(0) == 0 {
                    break;
                }
                let energy = if const { T::EXPANDED } {
                    energies[energies.len() - responses.left(0)]
                } else {
                    0
                };
                let mut target = responses.take(0);
                for vector in 0..VECTORS {
                    let mut total = term.settle(s, sums[vector][place]);
                    if const { PAIRED } {
                        let [even, odd] = deinterleave(s, total[0]);
                        total = term.join(s, [even, s.zero()], [odd, s.zero()]);
                    }
                    let response =
                        term.expand(s, term.response(s, total), headers[vector], s.splat(energy));
                    s.store_words(response, &mut target.first()[vector * S::LANES..]);
                }
            }
        }
        self.windows = windows;
    }
}

/// The innermost loops of every layer. `templates` go by line, step and vector.
#[inline(always)]
fn sum_tile<S: Simd, T: Term, const PLACES: usize, const VECTORS: usize, const PAIRED: bool>(
    weights: &Weights<S, T>,
    subtotals: &mut Subtotals<S, VECTORS, PLACES>,
    mut pixels: WindowTile<PLACES>,
    mut templates: Lattice<u32, 3>,
) -> [[Sum<S>; PLACES]; VECTORS] {
    let (s, term, Job { piece, window, .. }) = (weights.s, weights.term, weights.job);
    let mut sums: [[Sum<S>; PLACES]; VECTORS] = Zeroable::zeroed();
    while pixels.left(0) > 0 {
        let line = piece.lines - pixels.left(0);
        let (mut pixels, mut templates) = (pixels.take(0), templates.take(0));
        subtotals.before::<T>(s, &mut sums, pixels.left(1));
        macro_rules! add_step {
            ($last:expr) => {{
                let last = $last;
                let weight = weights.of_step(line, piece.steps - pixels.left(1), last);
                let (pixels, templates) = (pixels.take(1), templates.take(1));
                let mut lanes: [S::Vector; VECTORS] = Zeroable::zeroed();
                for vector in 0..VECTORS {
                    lanes[vector] = s.load_words(templates.at([0, 0, vector]));
                }
                if const { PAIRED } {
                    lanes[0] = s.interleave(lanes[0], s.zero())[0];
                }
                let mut words: [S::Vector; PLACES] = Zeroable::zeroed();
                for place in 0..PLACES {
                    words[place] = s.splat(pixels.word(place, 0));
                    if const { PAIRED } {
                        words[place] = s.and(words[place], s.splat_pair([u32::MAX, 0]));
                    }
                    // Taking up each word at once leaves a large tile its registers.
                    if const { matches!(T::COST, Cost::Light) } {
                        for vector in 0..VECTORS {
                            let sum = &mut sums[vector][place];
                            *sum = term.add(s, *sum, words[place], lanes[vector], weight);
                        }
                    }
                }
                if const { !matches!(T::COST, Cost::Light) } {
                    sums[0] = add_to_each(weights, sums[0], words, [lanes[0], weight], last);
                }
            }};
        }
        if const { PAIRED } {
            let unpaired = piece.steps - window.bytes_in(*piece) / 8 * 2;
            while pixels.left(1) >= 2 && pixels.left(1) > unpaired {
                let early = s.load_words(templates.take(1).first());
                let lanes = s.interleave(early, s.load_words(templates.take(1).first()))[0];
                let (pixels, weight) = (pixels.take_several(1, 2), weights.of_step(line, 0, false));
                for place in 0..PLACES {
                    let words = s.splat_pair([pixels.word(place, 0), pixels.word(place, 1)]);
                    sums[0][place] = term.add(s, sums[0][place], words, lanes, weight);
                }
            }
        }
        if const { T::ELEMENT_BYTES == 1 && matches!(T::COST, Cost::Light) && !PAIRED } {
            // Apart, only a line's last step pays for its mask.
            while pixels.left(1) > 1 {
                add_step!(false);
            }
            add_step!(true);
        } else {
            while pixels.left(1) > 0 {
                add_step!(pixels.left(1) == 1);
            }
        }
    }
    subtotals.finish::<T>(s, &mut sums);
    sums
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
