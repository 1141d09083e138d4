//! The [expansion](crate::kernels::expansion) under graded weights, for blocks:
//!
//! ```text
//! sum of w (x - t)^2 = sum of x (w x) - 2 * sum of x (w t) + sum of t (w t)
//! ```
//!
//! A weighted byte is two bytes, so a block becomes two blocks for plain dot products. Both bytes are lowered by 128 for the
//! signed one, and the placement's energy makes up for that. The sum is exact but for the low bits
//! that keep it in an `i32`. The energy's are rounded down and the others up, so equal inputs give 0.

use super::weights::Weights;
use crate::kernels::catalog::u8_product;
use crate::kernels::job::{BLOCK, Blocks, Grid, Job, Parameters, Single, Window};
use crate::kernels::terms::{Cost, Join, Sum, Term};
use crate::simd::{CHIP, Copies, LatticeMut, Simd, dispatch};

/// The steps and the placements that are taken at once. Their buffers lie on the stack.
const STEPS: usize = if CHIP { 4 } else { 64 };
const PLACES: usize = if CHIP { 4 } else { 128 };
const HIGH_BYTES: u32 = 0xff00_ff00;

/// The high and the low byte of each value times its weight.
#[inline(always)]
fn weighted<S: Simd>(s: S, values: S::Vector, weights: S::Vector) -> [S::Vector; 2] {
    let (high, low) = (s.splat(HIGH_BYTES), s.splat(!HIGH_BYTES));
    let even =
        s.mul_high_u16(s.and(s.shl_i32(values, 8), high), s.and(s.shl_i32(weights, 8), high));
    let odd = s.mul_high_u16(s.and(values, high), s.and(weights, high));
    [
        s.xor(s.and(s.shr_i32(even, 8), low), s.and(odd, high)),
        s.xor(s.and(even, low), s.and(s.shl_i32(odd, 8), high)),
    ]
}

/// The sign bit of each byte that has a weight.
#[inline(always)]
fn signs<S: Simd>(s: S, weights: S::Vector) -> S::Vector {
    s.shl_i32(s.min_u8(weights, s.splat(0x0101_0101)), 7)
}

/// `(256 * high + low) >> shift`, which may wrap.
#[inline(always)]
fn shifted<S: Simd>(s: S, [high, low]: Sum<S>, shift: u32) -> S::Vector {
    s.add_i32(s.shl_i32(high, 8 - shift), s.shr_i32(low, shift))
}

/// `pixel * (weight * pixel - 256 * 257)`, summed by the high and by the low byte.
#[derive(Clone, Copy)]
struct Energy {
    shift: u32,
}

impl Term for Energy {
    const COPIES: Copies = Copies::Dots;
    const ELEMENT_BYTES: usize = 1;
    const JOIN: Join = Join::Own;
    const COST: Cost = Cost::Medium;
    const WEIGHTED: bool = true;
    const READS_TEMPLATE: bool = false;

    fn new(parameters: &Parameters) -> Self {
        Self { shift: parameters.shift }
    }

    #[cfg_attr(optimised, inline(always))]
    fn add<S: Simd>(
        self,
        s: S,
        sum: Sum<S>,
        pixels: S::Vector,
        _: S::Vector,
        weights: S::Vector,
    ) -> Sum<S> {
        let ([high, low], signs) = (weighted(s, pixels, weights), signs(s, weights));
        let lowered = s.dot_i8(s.zero(), pixels, signs);
        [
            s.dot_i8(s.add_i32(sum[0], lowered), pixels, s.xor(high, signs)),
            s.dot_i8(s.add_i32(sum[1], lowered), pixels, s.xor(low, signs)),
        ]
    }

    #[cfg_attr(optimised, inline(always))]
    fn join<S: Simd>(self, s: S, a: Sum<S>, b: Sum<S>) -> Sum<S> {
        [s.add_i32(a[0], b[0]), s.add_i32(a[1], b[1])]
    }

    #[cfg_attr(optimised, inline(always))]
    fn response<S: Simd>(self, s: S, total: Sum<S>) -> S::Vector {
        shifted(s, total, self.shift)
    }
}

#[cfg_attr(on_demand, inline)]
pub fn energies(job: &Job, energies: &mut [u32], _lines: &mut [u32]) {
    super::single::<Energy>(job, &Single::NONE, energies);
}

/// For a whole window. The responses are floats, as those of the templates that are stored singly.
#[cfg_attr(on_demand, inline)]
pub fn blocks(job: &Job, blocks: &Blocks, responses: &mut [u32]) {
    let (grid, buffers) = (job.grid, &mut { Buffers::ZERO });
    let rows = (PLACES / grid.columns).max(1);
    for row in (0..grid.rows).step_by(rows) {
        let band = grid.rows(row, rows.min(grid.rows - row));
        for column in (0..grid.columns).step_by(PLACES) {
            let (grid, done) = (
                band.columns(column, PLACES.min(grid.columns - column)),
                row * grid.columns + column,
            );
            let job = &Job { grid, energies: &job.energies[done..][..grid.count()], ..*job };
            for first in (0..blocks.count).step_by(BLOCK) {
                let block = &blocks.words[first / BLOCK * blocks.block_words..];
                buffers.compare(
                    job,
                    block.as_chunks().0,
                    &mut responses[done * job.response_step + first..],
                );
            }
        }
    }
}

type Row = [u32; BLOCK];

#[cfg_attr(not(chip), repr(align(64)))]
struct Buffers {
    /// A piece of one block times its weights: a block of the high bytes, and one of the low.
    planes: [Row; 2 * (1 + STEPS)],
    /// Each placement's products with both.
    products: [[Row; 2]; PLACES],
    /// The low products of the earlier pieces. The high ones wait in the responses.
    lows: [Row; PLACES],
    /// The templates' weighted squares so far, by the high and by the low byte.
    squares: [Row; 2],
}

impl Buffers {
    const ZERO: Self = Self {
        planes: bytemuck::zeroed(),
        products: bytemuck::zeroed(),
        lows: bytemuck::zeroed(),
        squares: bytemuck::zeroed(),
    };

    #[cfg_attr(on_demand, inline)]
    fn compare(&mut self, job: &Job, block: &[Row], responses: &mut [u32]) {
        let first = job.window.first_piece(STEPS);
        self.squares = [[0; BLOCK]; 2];
        for piece in
            core::iter::successors(Some(first), |piece| job.window.next_piece(first, *piece))
        {
            let (job, this) = (&Job { piece, ..*job }, &mut *self);
            dispatch!(job.backend, Copies::Dots, s => this.weigh(s, job, block));

            let grid =
                Grid { bytes: &job.grid.bytes[piece.corner(job.grid.line_stride)..], ..job.grid };
            let window = Window { lines: piece.lines, line_bytes: 4 * piece.steps };
            let part = Job {
                response_step: 2 * BLOCK,
                ..Job::new(job.backend, grid, window, &Parameters::NONE)
            };
            let block_words = BLOCK * (1 + piece.lines * piece.steps);
            let planes =
                Blocks { words: self.planes.as_flattened(), block_words, count: 2 * BLOCK };
            u8_product::blocks(&part, &planes, self.products.as_flattened_mut().as_flattened_mut());

            let ends = [
                piece.first_line + piece.first_step == 0,
                job.window.next_piece(first, piece).is_none(),
            ];
            let (this, responses) = (&mut *self, &mut *responses);
            dispatch!(job.backend, s => this.add(s, job, ends, responses));
        }
    }

    #[inline(always)]
    fn weigh<S: Simd>(&mut self, s: S, job: &Job, block: &[Row]) {
        let (piece, weights) = (job.piece, Weights::<S, Energy>::new(s, job));
        let len = piece.lines * piece.steps;
        let templates =
            &block[1 + piece.first_line * job.window.steps_per_line() + piece.first_step..][..len];
        let (highs, lows) = self.planes[1..].split_at_mut(1 + len);
        for lane in (0..BLOCK).step_by(S::LANES) {
            let mut squares =
                [s.load_words(&self.squares[0][lane..]), s.load_words(&self.squares[1][lane..])];
            let (mut line, mut step) = (0, 0);
            for (template, (high, low)) in templates.iter().zip(highs.iter_mut().zip(&mut *lows)) {
                let is_last = step + 1 == piece.steps;
                let (template, weights) =
                    (s.load_words(&template[lane..]), weights.of_step(line, step, is_last));
                let (bytes, signs) = (weighted(s, template, weights), signs(s, weights));
                s.store_words(s.xor(bytes[0], signs), &mut high[lane..]);
                s.store_words(s.xor(bytes[1], signs), &mut low[lane..]);
                for byte in 0..2 {
                    squares[byte] =
                        s.add_i32(squares[byte], s.dot_u8(s.zero(), bytes[byte], template));
                }
                (line, step) = if is_last { (line + 1, 0) } else { (line, step + 1) };
            }
            s.store_words(squares[0], &mut self.squares[0][lane..]);
            s.store_words(squares[1], &mut self.squares[1][lane..]);
        }
    }

    /// Adds the products to those of the earlier pieces, and after the last, completes the responses.
    #[inline(always)]
    fn add<S: Simd>(
        &mut self,
        s: S,
        job: &Job,
        [is_first, is_last]: [bool; 2],
        responses: &mut [u32],
    ) {
        let (shift, step) = (job.parameters.shift, job.response_step);
        let unit = s.splat_f32((1 << shift) as f32);
        for lane in (0..BLOCK).step_by(S::LANES) {
            // With its carry taken out, the low sum has room for the products, and for rounding up.
            let [high, low] =
                [s.load_words(&self.squares[0][lane..]), s.load_words(&self.squares[1][lane..])];
            let squares = [
                s.add_i32(high, s.shr_i32(low, 8)),
                s.add_i32(s.and(low, s.splat(0xff)), s.splat((1 << shift) - 1)),
            ];
            let mut responses =
                LatticeMut::new(&mut responses[lane..], [(job.energies.len(), step)], S::LANES);
            for (energy, (products, lows)) in
                job.energies.iter().zip(self.products.iter().zip(&mut self.lows))
            {
                let mut response = responses.take(0);
                let [mut high, mut low] =
                    [s.load_words(&products[0][lane..]), s.load_words(&products[1][lane..])];
                if !is_first {
                    high = s.add_i32(high, s.load_words(response.first()));
                    low = s.add_i32(low, s.load_words(&lows[lane..]));
                }
                if is_last {
                    let rest = [
                        s.sub_i32(squares[0], s.add_i32(high, high)),
                        s.sub_i32(squares[1], s.add_i32(low, low)),
                    ];
                    let sum = s.add_i32(s.splat(*energy), shifted(s, rest, shift));
                    s.store_words(s.mul_f32(s.i32_to_f32(sum), unit), response.first());
                } else {
                    s.store_words(high, response.first());
                    s.store_words(low, &mut lows[lane..]);
                }
            }
        }
    }
}
