//! Each placement's sum of squares, which expanded distances and cosines need.

use bytemuck::{cast_slice, cast_slice_mut};

use super::fold::{self, Fold, Folder};
use super::job::{
    BLOCK, Blocks, EXACT_SQUARES, Job, Parameters, Placements, Single, Window, shift_for,
};
use super::math::map;
use super::pieces::{self, Joiner};
use super::terms::{ExpandedSquare, Term};
use super::{catalog, chip};
use crate::simd::{Simd, dispatch};

/// Fills one word per placement of the job. The second slice is working space, of one word per
/// column of placements and line of the map, in whole blocks; three times that if a line has pieces.
pub type Energies = fn(&Job, &mut [u32], &mut [u32]);

/// What [`U8_EXPANDED_SQUARE`](catalog::U8_EXPANDED_SQUARE) adds for each placement.
pub fn for_expansion(job: &Job, energies: &mut [u32], lines: &mut [u32]) {
    catalog::u8_expansion_energy(&of_lines(job), &NO_TEMPLATE, lines);
    window_sums(job, fold::add_i32, lines, energies);
}

/// The squared distances to one template, by expansion if the job has energies.
pub fn expand_single(job: &Job, template: &Single, responses: &mut [u32]) {
    // A short window would not repay the pass that completes the products.
    let short = job.piece.lines * job.piece.steps < 8;
    if job.backend.is_chip() || job.energies.is_empty() || job.response_step > 1 || short {
        return (catalog::U8_SQUARE.single)(job, template, responses);
    }
    catalog::u8_expansion_product(job, template, responses);
    let (energies, header) = (&job.energies[..job.placements.count()], template.header);
    dispatch!(job.backend, _s => for (word, energy) in responses.iter_mut().zip(energies) {
        *word = ExpandedSquare::<true>::expand_word(*word, header, *energy);
    });
}

/// The squared distances within the job's piece of a window that is too large to expand whole, by
/// expanding the piece: its energies and the templates' are found here.
pub fn expand_piece(job: &Job, blocks: &Blocks, responses: &mut [u32]) {
    const PLACES: usize = 256;
    if job.backend.is_chip() {
        // Only a huge window comes here, but every firmware with `L2` links it.
        return chip::squares(job, blocks, responses);
    }
    let (grid, mut energies) = (job.placements, [0; PLACES]);
    let rows = (PLACES / grid.columns).max(1);
    for row in (0..grid.rows).step_by(rows) {
        let band = grid.band(row, rows.min(grid.rows - row));
        for column in (0..grid.columns).step_by(PLACES) {
            let (bytes, columns) =
                (&band.bytes[column * grid.column_pitch..], PLACES.min(grid.columns - column));
            let part = Job { placements: Placements { bytes, columns, ..band }, ..*job };
            catalog::u8_expansion_energy(
                &Job { response_step: 1, ..part },
                &NO_TEMPLATE,
                &mut energies,
            );
            let responses = &mut responses[(row * grid.columns + column) * job.response_step..];
            (catalog::U8_EXPANDED_SQUARE.blocks)(
                &Job { energies: &energies, ..part },
                blocks,
                responses,
            );
        }
    }
    dispatch!(job.backend, s => exchange_headers(s, job, blocks, responses));
}

/// Replaces, in each response, the template's header by its sum of squares within the piece.
#[inline(always)]
fn exchange_headers<S: Simd>(s: S, job: &Job, blocks: &Blocks, responses: &mut [u32]) {
    let piece = job.piece;
    let first_step = piece.first_line * job.window.steps_per_line() + piece.first_step;
    for lane in (0..blocks.count).step_by(S::LANES) {
        let block: &[[u32; BLOCK]] =
            blocks.words[lane / BLOCK * blocks.block_words..].as_chunks().0;
        let mut change = s.sub_i32(s.zero(), s.load_words(&block[0][lane % BLOCK..]));
        for step in &block[1 + first_step..][..piece.lines * piece.steps] {
            let template = s.load_words(&step[lane % BLOCK..]);
            change = s.add_i32(change, s.dot_u8(s.zero(), template, template));
        }
        for place in 0..job.placements.count() {
            let words = &mut responses[place * job.response_step + lane..];
            s.store_words(s.add_i32(s.load_words(words), change), words);
        }
    }
}

/// One over each `f32` placement's length, or 0 where it has none. The pixels are squared after
/// scaling by the job's `weight_scale`, which keeps the squares in range.
pub fn inverse_f32_lengths(job: &Job, inverses: &mut [u32], lines: &mut [u32]) {
    let lines = line_sums(&of_lines(job), pieces::FLOATS, catalog::f32_energy, lines);
    window_sums(job, fold::add_f32, lines, inverses);
    invert_roots(job, inverses, job.parameters.weight_scale);
}

/// As [`inverse_f32_lengths`] for `u8`, times what the products' shift took away.
pub fn inverse_u8_lengths(job: &Job, inverses: &mut [u32], lines: &mut [u32]) {
    let shift = shift_for(job.window.line_bytes, EXACT_SQUARES);
    let parameters = &Parameters { shift, ..Parameters::NONE };
    let lines = line_sums(
        &Job { parameters, ..of_lines(job) },
        pieces::INTEGERS,
        catalog::u8_energy,
        lines,
    );
    lines.iter_mut().for_each(|word| *word = (*word as i32 as f32 * (1 << shift) as f32).to_bits());
    window_sums(job, fold::add_f32, lines, inverses);
    invert_roots(job, inverses, (1 << job.parameters.shift) as f32);
}

/// For the kernels that sum squares, which read no template.
pub const NO_TEMPLATE: Single = Single { bytes: &[], line_stride: 0, header: 0 };

/// Neighbouring rows of placements share lines, so each line of the map is summed once.
fn of_lines<'a>(job: &Job<'a>) -> Job<'a> {
    let grid = job.placements;
    let rows = (grid.rows - 1) * (grid.row_pitch / grid.line_stride) + job.window.lines;
    let placements = Placements { rows, row_pitch: grid.line_stride, ..grid };
    Job::new(job.backend, placements, Window { lines: 1, ..job.window }, job.parameters)
}

fn line_sums<'a>(
    job: &Job,
    joiner: Joiner,
    kernel: fn(&Job, &Single, &mut [u32]),
    words: &'a mut [u32],
) -> &'a mut [u32] {
    let (lines, spare) = words.split_at_mut(job.placements.count().next_multiple_of(BLOCK));
    let mut job = Job { piece: joiner.first_piece(job.window, true), ..*job };
    joiner.run(&mut job, lines, spare, |job, sums| kernel(job, &NO_TEMPLATE, sums));
    lines
}

fn window_sums(job: &Job, add: Folder, lines: &[u32], sums: &mut [u32]) {
    let grid = job.placements;
    let row_bytes = 4 * grid.columns;
    let rows = (grid.rows, grid.row_pitch / grid.line_stride * row_bytes);
    let fold = Fold::new(job.backend, (job.window.lines, row_bytes), rows, row_bytes);
    add(&fold, cast_slice(lines), cast_slice_mut(sums));
}

fn invert_roots(job: &Job, squares: &mut [u32], numerator: f32) {
    let squares: &mut [u8] = cast_slice_mut(&mut squares[..job.placements.count()]);
    dispatch!(job.backend, s => map!(s, squares, square => {
        let inverse = s.div_f32(s.splat_f32(numerator), s.sqrt_f32(square));
        s.if_less_i32(square, s.splat_f32(f32::MIN_POSITIVE), s.zero(), inverse)
    }));
}

/// Turns the job's dot products with `blocks` into cosines.
pub fn normalise_blocks(job: &Job, blocks: &Blocks, integer: bool, responses: &mut [u32]) {
    dispatch!(job.backend, s => normalise_lanes(s, job, blocks, integer, responses));
}

#[inline(always)]
fn normalise_lanes<S: Simd>(
    s: S,
    job: &Job,
    blocks: &Blocks,
    integer: bool,
    responses: &mut [u32],
) {
    for lane in (0..blocks.count).step_by(S::LANES) {
        let template =
            s.load_words(&blocks.words[lane / BLOCK * blocks.block_words + lane % BLOCK..]);
        for (place, patch) in job.energies[..job.placements.count()].iter().enumerate() {
            let words = &mut responses[place * job.response_step + lane..];
            s.store_words(
                cosine(s, s.load_words(words), integer, s.splat(*patch), template),
                words,
            );
        }
    }
}

/// Turns the job's dot products with one template into cosines.
pub fn normalise_single(job: &Job, template: &Single, integer: bool, responses: &mut [u32]) {
    dispatch!(job.backend, s => normalise_placements(s, job, template.header, integer, responses));
}

#[inline(always)]
fn normalise_placements<S: Simd>(
    s: S,
    job: &Job,
    header: u32,
    integer: bool,
    responses: &mut [u32],
) {
    let together = if job.response_step == 1 { S::LANES } else { 1 };
    for (index, patches) in job.energies[..job.placements.count()].chunks(together).enumerate() {
        let words: &mut [u8] =
            cast_slice_mut(&mut responses[index * together * job.response_step..][..patches.len()]);
        let (products, patches) =
            (s.load_first(words, words.len()), s.load_first(cast_slice(patches), words.len()));
        s.store_first(cosine(s, products, integer, patches, s.splat(header)), words);
    }
}

#[inline(always)]
fn cosine<S: Simd>(
    s: S,
    product: S::Vector,
    integer: bool,
    patch: S::Vector,
    template: S::Vector,
) -> S::Vector {
    let product = if integer { s.i32_to_f32(product) } else { product };
    super::math::clamp(s, s.mul_f32(s.mul_f32(product, patch), template), -1.0, 1.0)
}
