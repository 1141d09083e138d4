//! Each placement's sum of squares, which expanded distances and cosines need.

use bytemuck::{cast_slice, cast_slice_mut};

use super::catalog::{self, SingleKernel};
use super::fold::{self, Fold, Folder};
use super::job::{
    BLOCK, Blocks, EXACT_SQUARES, Grid, Job, Layout, Parameters, Single, Window, shift_for,
};
use super::math::map;
use super::pieces::{self, Joiner};
use crate::simd::{Response, Simd, dispatch};

/// What a comparison keeps of a placement's sum of squares: its response to a template of zeros, in
/// the form that the kernel wants.
pub type Energy = Response;

/// Fills one word per placement of the job. The second slice is room for the sums of the map's lines.
pub type Energies = fn(&Job, &mut [u32], &mut [u32]);

/// What [an expansion](super::expansion) adds for each placement.
#[cfg_attr(on_demand, inline)]
pub fn for_expansion(job: &Job, energies: &mut [u32], lines: &mut [u32]) {
    of_bytes(catalog::u8_expansion_energy::single, job, energies, lines);
}

/// The same for absolute differences: the plain sum.
#[cfg_attr(on_demand, inline)]
pub fn totals(job: &Job, energies: &mut [u32], lines: &mut [u32]) {
    of_bytes(catalog::u8_total::single, job, energies, lines);
}

#[inline(always)]
fn of_bytes(sum: SingleKernel, job: &Job, energies: &mut [u32], lines: &mut [u32]) {
    if job.window.lines == 1 {
        return sum(job, &Single::NONE, energies);
    }
    sum(&of_lines(job), &Single::NONE, lines);
    window_sums(job, fold::add_i32, lines, energies);
}

/// One over each `f32` placement's length, or 0 where it has none. The pixels are squared after
/// scaling by the job's `weight_scale`, which keeps the squares in range.
#[cfg_attr(on_demand, inline)]
pub fn inverse_f32_lengths(job: &Job, inverses: &mut [u32], lines: &mut [u32]) {
    let lines = line_sums(&of_lines(job), pieces::POWERS, catalog::f32_energy::single, lines);
    window_sums(job, fold::add_f32, lines, inverses);
    invert_roots(job, inverses, job.parameters.weight_scale);
}

/// As [`inverse_f32_lengths`] for `u8`, times what the products' shift took away.
#[cfg_attr(on_demand, inline)]
pub fn inverse_u8_lengths(job: &Job, inverses: &mut [u32], lines: &mut [u32]) {
    let shift = shift_for(job.window.line_bytes, EXACT_SQUARES);
    let parameters = &Parameters { shift, ..Parameters::NONE };
    let lines = line_sums(
        &Job { parameters, ..of_lines(job) },
        pieces::INTEGERS,
        catalog::u8_energy::single,
        lines,
    );
    lines.iter_mut().for_each(|word| *word = (*word as i32 as f32 * (1 << shift) as f32).to_bits());
    window_sums(job, fold::add_f32, lines, inverses);
    invert_roots(job, inverses, (1 << job.parameters.shift) as f32);
}

/// Neighbouring rows of placements share lines, so each line of the map is summed once.
fn of_lines<'a>(job: &Job<'a>) -> Job<'a> {
    let grid = job.grid;
    let rows = (grid.rows - 1) * (grid.row_pitch / grid.line_stride) + job.window.lines;
    let grid = Grid { rows, row_pitch: grid.line_stride, ..grid };
    Job::new(job.backend, grid, Window { lines: 1, ..job.window }, job.parameters)
}

fn line_sums<'a>(
    job: &Job,
    joiner: Joiner,
    kernel: SingleKernel,
    words: &'a mut [u32],
) -> &'a mut [u32] {
    let (lines, spare) = words.split_at_mut(job.grid.count().next_multiple_of(BLOCK));
    joiner.run(&mut { *job }, true, [lines, spare], |job, sums| kernel(job, &Single::NONE, sums));
    lines
}

fn window_sums(job: &Job, add: Folder, lines: &[u32], sums: &mut [u32]) {
    let grid = job.grid;
    let row_bytes = 4 * grid.columns;
    let rows = (grid.rows, grid.row_pitch / grid.line_stride * row_bytes);
    let fold = Fold::new(job.backend, (job.window.lines, row_bytes), rows, row_bytes);
    add(&fold, cast_slice(lines), cast_slice_mut(sums));
}

#[cfg_attr(on_demand, inline)]
fn invert_roots(job: &Job, squares: &mut [u32], numerator: f32) {
    let squares: &mut [u8] = cast_slice_mut(&mut squares[..job.grid.count()]);
    dispatch!(job.backend, s => map!(s, squares, square => {
        let inverse = s.div_f32(s.splat_f32(numerator), s.sqrt_f32(square));
        s.if_less_i32(square, s.splat_f32(f32::MIN_POSITIVE), s.zero(), inverse)
    }));
}

/// Turns the job's dot products with `templates` into cosines.
pub fn normalise<const INTEGER: bool>(job: &Job, templates: &Layout, responses: &mut [u32]) {
    dispatch!(job.backend, s => match templates {
        Layout::Blocks(blocks) => normalise_lanes(s, job, blocks, INTEGER, responses),
        Layout::Single(single) => normalise_placements(s, job, single.header, INTEGER, responses),
    });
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
        for (place, patch) in job.energies[..job.grid.count()].iter().enumerate() {
            let words = &mut responses[place * job.response_step + lane..];
            s.store_words(
                cosine(s, s.load_words(words), integer, s.splat(*patch), template),
                words,
            );
        }
    }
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
    for (index, patches) in job.energies[..job.grid.count()].chunks(together).enumerate() {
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
