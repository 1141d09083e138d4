//! Tiles for any CPU, such as the Cortex-M0 and RV32: integers alone, a byte at a time.

use super::{Block, ByteSum, Chip, PANEL_STEPS, Pass, Tiles, Walk, unrolled};

macro_rules! sixteen {
    ($index:ident => $item:expr) => {
        unrolled!($index in 0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 => $item)
    };
}

/// Keeps the compiler from starting all sixteen products at once, which would spill the pixels.
#[inline(always)]
#[allow(unused_mut)]
fn in_turn(mut a: u32, mut b: u32) -> (u32, u32) {
    #[cfg(any(target_arch = "arm", target_arch = "riscv32"))]
    // SAFETY: there is no instruction.
    unsafe {
        core::arch::asm!("/* {} {} */", inout(reg) a, inout(reg) b, options(nostack, preserves_flags));
    }
    (a, b)
}

impl Tiles for Chip {
    const NAME: &str = "scalar";

    /// For each pair of templates, a word for each element, with one template's byte in each half.
    /// Signed bytes are raised by 128.
    type Panel = [[u32; 16]; 8];

    #[inline(never)]
    fn fill_panel<const DISTANCE: bool>(steps: &[Block; PANEL_STEPS], panel: &mut Self::Panel) {
        let raise = if DISTANCE { 0 } else { 0x8080_8080 };
        for (pair, elements) in panel.iter_mut().enumerate() {
            for (step, elements) in steps.iter().zip(elements.as_chunks_mut().0) {
                let (a, b) = (step[2 * pair] ^ raise, step[2 * pair + 1] ^ raise);
                let (low, high) = (a & 0xffff | b << 16, a >> 16 | b & 0xffff_0000);
                const EVEN: u32 = 0x00ff_00ff;
                *elements = [low & EVEN, low >> 8 & EVEN, high & EVEN, high >> 8 & EVEN];
            }
        }
    }

    /// A placement's sixteen pixels stay in registers while the templates pass. One multiplication
    /// gives two products, which fit its halves; their sums do not, so the upper is also kept apart.
    #[inline(never)]
    fn multiply<const DISTANCE: bool>(panel: &Self::Panel, pass: Pass) {
        let mut at = pass.cursor();
        let offsets = [0, at.offsets[0], at.offsets[1], at.offsets[2]];
        for _ in 0..at.left {
            at.sums = at.sums.wrapping_byte_add(at.sums_step);
            at.earlier = at.earlier.wrapping_byte_add(at.earlier_step);
            // SAFETY: `cursor` checked each placement's steps and energy.
            let (pixels, mut bias) = unsafe {
                (
                    sixteen!(byte => u32::from(*at.pixels.add(offsets[byte / 4] + byte % 4))),
                    *at.energy,
                )
            };
            if !DISTANCE {
                sixteen!(byte => bias = bias.wrapping_sub(128 * pixels[byte]));
            }
            for (pair, elements) in panel.iter().enumerate() {
                let (mut both, mut upper) = (0u32, 0);
                sixteen!(byte => {
                    let products = pixels[byte] * elements[byte];
                    (both, upper) = in_turn(both.wrapping_add(products), upper + (products >> 16));
                });
                let add = |template: usize, sum: u32| {
                    let added =
                        if DISTANCE { bias.wrapping_sub(2 * sum) } else { bias.wrapping_add(sum) };
                    // SAFETY: `cursor` checked each placement's sums, and `earlier` is those or a block.
                    unsafe { (*at.sums)[template] = (*at.earlier)[template].wrapping_add(added) };
                };
                add(2 * pair, both.wrapping_sub(upper << 16));
                add(2 * pair + 1, upper);
            }
            at.pixels = at.pixels.wrapping_add(at.pitch);
            at.energy = at.energy.wrapping_byte_add(at.energy_step);
        }
    }

    #[inline(always)]
    fn sum_line(kind: ByteSum, a: &[u8], b: &[u8]) -> u32 {
        let term = |a: u8, b: u8| match (kind, i32::from(a)) {
            (ByteSum::Absolute, a) => (a - i32::from(b)).abs(),
            (ByteSum::Square, a) => (a - i32::from(b)) * (a - i32::from(b)),
            (ByteSum::Energy, a) => a * a,
            (ByteSum::Product, a) => a * i32::from(b as i8),
        };
        let ((a, a_rest), (b, b_rest), mut sum) = (a.as_chunks::<8>(), b.as_chunks::<8>(), 0u32);
        for (a, b) in a.iter().zip(b) {
            unrolled!(at in 0 1 2 3 4 5 6 7 => sum = sum.wrapping_add_signed(term(a[at], b[at])));
        }
        for (a, b) in a_rest.iter().zip(b_rest) {
            sum = sum.wrapping_add_signed(term(*a, *b));
        }
        sum
    }

    #[inline(never)]
    unsafe fn extremes<const LARGER: bool>(len: usize, [a, b, result]: [Walk; 3]) {
        for block in 0..len {
            let at = |(first, step): Walk| first.wrapping_byte_add(block * step);
            // SAFETY: the caller's promise; each word is read before that of `result` is written.
            sixteen!(index => unsafe {
                let (a, b) = ((*at(a))[index] as i32, (*at(b))[index] as i32);
                (*at(result).cast_mut())[index] = if LARGER { a.max(b) } else { a.min(b) } as u32;
            });
        }
    }
}
