//! Distances of bytes by expansion, which is exact in integers:
//!
//! ```text
//! sum of (pixel - template)^2 = the placement's energy - 2 * their dot product + the template's header
//! sum of |pixel - template|   = the placement's sum - 2 * the sum of their minima + the template's sum
//! ```
//!
//! A step is then one instruction or two, and the energies serve all templates.

use super::catalog::{
    Kernel, u8_absolute, u8_expanded_square, u8_expansion_energy, u8_expansion_product, u8_square,
};
use super::job::{BLOCK, Blocks, Job, Single};
use super::terms::ExpandedAbsolute;
use super::{chip, orders, pieces};
use crate::simd::{CHIP, Simd, dispatch};

/// For a window whose sums fit an `i32`. Its blocks need [energies](super::energy::for_expansion).
pub const WHOLE: Kernel = Kernel {
    blocks: u8_expanded_square::blocks,
    single,
    pair: u8_square::pair,
    joiner: pieces::WHOLE,
};

/// For a window of any size.
pub const IN_PIECES: Kernel =
    Kernel { blocks: of_piece, single: u8_square::single, joiner: pieces::INTEGERS, ..WHOLE };

/// For absolute differences in a window of up to [`EXACT_SQUARES`](super::EXACT_SQUARES) elements. Its
/// blocks are quicker with [totals](super::energy::totals).
pub const ABSOLUTE: Kernel =
    Kernel { blocks: absolute, joiner: pieces::WHOLE, ..u8_absolute::KERNEL };

#[cfg_attr(on_demand, inline)]
fn absolute(job: &Job, blocks: &Blocks, responses: &mut [u32]) {
    // Summing the templates costs as much as one more placement.
    if job.energies.is_empty() || job.grid.count() < 4 || blocks.count <= BLOCK / 2 {
        return u8_absolute::blocks(job, blocks, responses);
    }
    orders::whole_blocks::<ExpandedAbsolute>(job, blocks, responses)
}

/// Expands if the job has energies.
#[cfg_attr(on_demand, inline)]
fn single(job: &Job, template: &Single, responses: &mut [u32]) {
    // A short window would not repay the pass that completes the products.
    let short = job.piece.lines * job.piece.steps < 8;
    if CHIP || job.energies.is_empty() || job.response_step > 1 || short {
        return u8_square::single(job, template, responses);
    }
    u8_expansion_product::single(job, template, responses);
    let (energies, header) = (&job.energies[..job.grid.count()], template.header);
    dispatch!(job.backend, _s => for (word, energy) in responses.iter_mut().zip(energies) {
        *word = header.wrapping_add(*energy).wrapping_sub(*word << 1);
    });
}

/// Expands the job's piece of a window, whose energies and headers are found here.
#[cfg_attr(on_demand, inline)]
fn of_piece(job: &Job, blocks: &Blocks, responses: &mut [u32]) {
    const PLACES: usize = 256;
    if CHIP {
        // Only a huge window comes here, but every firmware with `L2` links it.
        return chip::squares(job, blocks, responses);
    }
    let (grid, mut energies) = (job.grid, [0; PLACES]);
    let rows = (PLACES / grid.columns).max(1);
    for row in (0..grid.rows).step_by(rows) {
        let band = grid.rows(row, rows.min(grid.rows - row));
        for column in (0..grid.columns).step_by(PLACES) {
            let part =
                Job { grid: band.columns(column, PLACES.min(grid.columns - column)), ..*job };
            u8_expansion_energy::single(
                &Job { response_step: 1, ..part },
                &Single::NONE,
                &mut energies,
            );
            let responses = &mut responses[(row * grid.columns + column) * job.response_step..];
            u8_expanded_square::blocks(&Job { energies: &energies, ..part }, blocks, responses);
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
        for place in 0..job.grid.count() {
            let words = &mut responses[place * job.response_step + lane..];
            s.store_words(s.add_i32(s.load_words(words), change), words);
        }
    }
}
