//! Products with a narrow window, in the least code.

use super::job::BLOCK;

/// The products of one block of signed templates with a window whose lines are one step each, in a
/// tenth of the code of a chip's tiles. Without multiplying instructions for pairs it is nearly as fast.
#[inline(never)]
pub fn narrow_products(window: &[u8], line_stride: usize, block: &[u32], sums: &mut [i32; BLOCK]) {
    *sums = [0; BLOCK];
    for (line, steps) in block.as_chunks::<BLOCK>().0.iter().skip(1).enumerate() {
        let Some(pixels) = window.get(line * line_stride..).and_then(<[u8]>::first_chunk::<4>)
        else {
            return;
        };
        let steps: &[[i8; 4]; BLOCK] = bytemuck::must_cast_ref(steps);
        // Hiding the length keeps the loop from being unrolled.
        for (sum, step) in sums.iter_mut().zip(core::hint::black_box(&steps[..])) {
            *sum += (0..4).map(|at| i32::from(pixels[at]) * i32::from(step[at])).sum::<i32>();
        }
    }
}
