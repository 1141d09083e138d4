//! The loops around a microcontroller's [`Tiles`]. They are short, as flash is scarce there.

use bytemuck::{Zeroable, cast_slice, cast_slice_mut};

use super::fold::Fold;
use super::job::{BLOCK, Blocks, Job};
use crate::simd::chip::{Block, Chip, PANEL_STEPS, Pass, Strip, Strips, Tiles};

/// Squared distances by expansion, or else products with signed templates, a panel at a time: each
/// is made ready once and then serves all placements.
#[inline(never)]
pub fn products<const DISTANCE: bool>(job: &Job, blocks: &Blocks, responses: &mut [u32]) {
    let Job { grid, piece, response_step, .. } = job;
    // Rows that follow each other evenly are one.
    let joined = grid.row_pitch == grid.columns * grid.column_pitch;
    let (rows, count) = if joined { (1, grid.count()) } else { (grid.rows, grid.columns) };
    let first_step = piece.first_line * job.window.steps_per_line() + piece.first_step;
    let mut panel = Zeroable::zeroed();
    for block in 0..blocks.count.div_ceil(BLOCK) {
        let words: &[Block] = from(blocks.words, block * blocks.block_words).as_chunks().0;
        let steps = from(words, 1 + first_step).get(..piece.lines * piece.steps);
        let mut steps = steps.unwrap_or_default();
        let mut header = Some(if DISTANCE { &words[0] } else { &[0; BLOCK] });
        let (mut line, mut step) = (piece.corner(grid.line_stride), 0);
        while !steps.is_empty() {
            let (corner, mut offsets) = (line + 4 * step, [0; PANEL_STEPS]);
            let taken = steps.split_off(..steps.len().min(PANEL_STEPS)).unwrap_or_default();
            for offset in &mut offsets[..taken.len()] {
                (*offset, step) = (line + 4 * step - corner, step + 1);
                if step == piece.steps {
                    (line, step) = (line + grid.line_stride, 0);
                }
            }
            match taken.first_chunk() {
                Some(whole) => Chip::fill_panel::<DISTANCE>(whole, &mut panel),
                None => fill_short_panel::<DISTANCE>(taken, &mut panel),
            }
            let [_, offsets @ ..] = offsets;
            for row in 0..rows {
                let energies = if DISTANCE { &job.energies[row * count..] } else { &[] };
                let pass = Pass {
                    count,
                    pixels: from(grid.bytes, row * grid.row_pitch + corner),
                    pitch: grid.column_pitch,
                    offsets,
                    sums: responses
                        .get_mut(row * count * response_step + block * BLOCK..)
                        .unwrap_or_default(),
                    sums_step: *response_step,
                    start: header.map(|header| (header, energies)),
                };
                Chip::multiply::<DISTANCE>(&panel, pass);
            }
            header = None;
        }
    }
}

/// `&all[start..]` without a panic and its message. A [`Pass`] checks its own bounds.
#[inline(always)]
fn from<T>(all: &[T], start: usize) -> &[T] {
    all.get(start..).unwrap_or_default()
}

/// Apart, so that its copy is off the stack while the panel is in use.
#[inline(never)]
fn fill_short_panel<const DISTANCE: bool>(steps: &[Block], panel: &mut <Chip as Tiles>::Panel) {
    let mut whole = [[0; BLOCK]; PANEL_STEPS];
    for (word, &given) in whole.as_flattened_mut().iter_mut().zip(steps.as_flattened()) {
        // A plain copy would link `memcpy`, which takes 900 bytes.
        *word = core::hint::black_box(given);
    }
    Chip::fill_panel::<DISTANCE>(&whole, panel);
}

/// Squared distances in the least code, for windows too large to expand.
#[inline]
pub fn squares(job: &Job, blocks: &Blocks, responses: &mut [u32]) {
    let Job { grid, window, piece, .. } = job;
    let (first_byte, line_steps) = (4 * piece.first_step, window.steps_per_line());
    for response in 0..grid.count() * blocks.count {
        let (place, template) = (response / blocks.count, response % blocks.count);
        let corner =
            place / grid.columns * grid.row_pitch + place % grid.columns * grid.column_pitch;
        let first_word = template / BLOCK * blocks.block_words + BLOCK + template % BLOCK;
        let mut sum = 0;
        for line in piece.first_line..piece.first_line + piece.lines {
            for byte in first_byte..first_byte + window.bytes_in(*piece) {
                let word = blocks.words[first_word + (line * line_steps + byte / 4) * BLOCK];
                let pixel = grid.bytes[corner + line * grid.line_stride + byte];
                sum += u32::from(pixel.abs_diff((word >> (8 * (byte % 4))) as u8)).pow(2);
            }
        }
        responses[place * job.response_step + template] = sum;
    }
}

/// Any fold of words, one at a time.
#[inline(always)]
fn fold_words(fold: &Fold, source: &[u8], target: &mut [u8], combine: impl Fn(i32, i32) -> i32) {
    let (source, mut target) = (cast_slice::<u8, i32>(source), cast_slice_mut(target).iter_mut());
    for row in 0..fold.rows.0 {
        for run in 0..fold.runs.0 {
            let first = (row * fold.rows.1 + run * fold.runs.1) / 4;
            for (at, result) in (first..first + fold.run_bytes / 4).zip(&mut target) {
                let member = |member| source[at + member * (fold.members.1 / 4)];
                *result = (1..fold.members.0).map(member).fold(member(0), &combine);
            }
        }
    }
}

#[inline]
pub fn fold_sums(fold: &Fold, source: &[u8], target: &mut [u8]) {
    fold_words(fold, source, target, i32::wrapping_add);
}

/// The minima of signed words, or the maxima.
#[inline(never)]
pub fn fold_extremes<const LARGER: bool>(fold: &Fold, source: &[u8], target: &mut [u8]) {
    const BYTES: usize = size_of::<Block>();
    let Fold { rows, runs, members, run_bytes, .. } = *fold;
    if members.0 < 2 || !(run_bytes | rows.1 | runs.1 | members.1).is_multiple_of(BYTES) {
        return fold_words(fold, source, target, |a, b| if LARGER { a.max(b) } else { a.min(b) });
    }
    let source: &[Block] = cast_slice::<u8, u32>(source).as_chunks().0;
    let target: &mut [Block] = cast_slice_mut::<u8, u32>(target).as_chunks_mut().0;
    // Regions that move by one member are made in groups that have at least two in common.
    let (most, width) = (if runs.1 == members.1 { members.0 - 1 } else { 1 }, run_bytes / BYTES);
    // A pass runs along a run's blocks, or else down the rows.
    let (passes, len, steps) =
        if width > 1 { (rows.0, width, (1, 1)) } else { (1, rows.0, (rows.1 / BYTES, runs.0)) };
    for row in 0..passes {
        let mut run = 0;
        while run < runs.0 {
            let outputs = most.min(runs.0 - run);
            let source = &source[(row * rows.1 + run * runs.1) / BYTES..];
            let target = &mut target[(row * runs.0 + run) * width..];
            let mut strips = Strips::new(
                len,
                (source, (members.0 + outputs - 1, members.1 / BYTES), steps.0),
                (target, (outputs, width), steps.1),
            );
            overlapping::<LARGER>(&mut strips, members.0, outputs);
            run += outputs;
        }
    }
}

/// Output `i` is the extreme of `members` strips from the `i`-th on. After van Herk, Gil and Werman,
/// each is a suffix of the first region joined to a prefix of what follows: under three passes each.
#[inline(always)]
fn overlapping<const LARGER: bool>(strips: &mut Strips, members: usize, outputs: usize) {
    use Strip::{Source, Target};
    let prefix = |output| if output == 1 { Source(members) } else { Target(output) };
    for output in 2..outputs {
        strips.extremes::<LARGER>(output, prefix(output - 1), Source(members + output - 1));
    }
    // The suffix grows where the first output belongs, and ends as that.
    let mut suffix = Source(members - 1);
    for member in (0..members - 1).rev() {
        strips.extremes::<LARGER>(0, suffix, Source(member));
        suffix = Target(0);
        if (1..outputs).contains(&member) {
            strips.extremes::<LARGER>(member, prefix(member), suffix);
        }
    }
}
