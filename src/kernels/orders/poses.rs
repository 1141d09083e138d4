//! Lanes across the poses of a template of bytes that is stored singly.
//!
//! Its short lines fill few lanes, and each response pays for a sum across them. Packing the poses
//! into blocks costs about as much as ten placements, and then they run as any other templates do.

use crate::kernels::catalog::Kernel;
use crate::kernels::job::{BLOCK, Blocks, Job, Single};
use crate::kernels::pack::pack;

/// The words of the packed poses, which lie on the stack.
const WORDS: usize = 2 * BLOCK * 128;
const LEAST_PLACEMENTS: usize = 16;

#[repr(align(64))]
struct Packed([u32; WORDS]);

/// As `kernel.single`, for integer sums, in which the order does not matter.
#[inline(always)]
pub fn run(kernel: &Kernel, job: &Job, template: &Single, responses: &mut [u32]) {
    if job.poses.0 >= BLOCK && suits(job) {
        return in_blocks(kernel, job, template, responses);
    }
    (kernel.single)(job, template, responses)
}

fn suits(Job { grid, window, .. }: &Job) -> bool {
    let last_line =
        (grid.rows - 1) * grid.row_pitch + grid.row_span() + (window.lines - 1) * grid.line_stride;
    // Blocks read whole words.
    last_line + 4 * window.steps_per_line() <= grid.bytes.len()
        && BLOCK * (1 + window.lines * window.steps_per_line()) <= WORDS
        && grid.count() >= LEAST_PLACEMENTS
}

/// Cold, so that other layers do not have its buffer on their stack.
#[cfg_attr(on_demand, inline)]
#[cold]
fn in_blocks(kernel: &Kernel, job: &Job, template: &Single, responses: &mut [u32]) {
    let ((poses, pose_bytes), steps) = (job.poses, job.window.lines * job.window.steps_per_line());
    let (block_words, Packed(words)) = (BLOCK * (1 + steps), &mut Packed([0; WORDS]));
    let most = (WORDS / block_words).min(poses / BLOCK).min(2) * BLOCK;
    for start in (0..poses).step_by(most) {
        // The last block steps back over poses that are done, as the next placement's follow.
        let count = most.min(poses - start).next_multiple_of(BLOCK);
        let first = start.min(poses - count);
        let vectors = &template.bytes[first * pose_bytes..];
        pack(job.backend, vectors, (count, pose_bytes), 4 * steps, !job.energies.is_empty(), words);
        let job = Job { poses: (1, 0), ..*job };
        (kernel.blocks)(&job, &Blocks { words, block_words, count }, &mut responses[first..]);
    }
}
