//! Tiles for Arm's DSP extension, as on the Cortex-M4, M7 and M33: SMLAD takes two 16-bit products.

use core::arch::asm;

use super::bytes::*;
use super::{Block, ByteSum, Chip, PANEL_STEPS, Sweep, Tiles, Walk, next_placement, unrolled};

impl Tiles for Chip {
    const NAME: &str = "dsp";

    /// Widened to 16 bits: by half of the block, step, even or odd bytes, and template.
    type Panel = [[[[u32; 8]; 2]; PANEL_STEPS]; 2];

    #[inline(never)]
    fn fill_panel<const DISTANCE: bool>(steps: &[Block; PANEL_STEPS], panel: &mut Self::Panel) {
        let twice_negated = |halves| sub_i16(sub_i16(0, halves), halves);
        for (half, panel) in panel.iter_mut().enumerate() {
            for (step, [even, odd]) in steps.iter().zip(panel) {
                unrolled!(index in 0 1 2 3 4 5 6 7 => {
                    let word = step[8 * half + index];
                    (even[index], odd[index]) = if DISTANCE {
                        (twice_negated(even_u8(word)), twice_negated(odd_u8(word)))
                    } else {
                        (even_i8(word), odd_i8(word))
                    };
                });
            }
        }
    }

    #[inline(always)]
    fn multiply<const DISTANCE: bool>(panel: &Self::Panel, sweep: Sweep) {
        multiply(panel, sweep);
    }

    #[inline(always)]
    fn sum_line(kind: ByteSum, a: &[u8], b: &[u8]) -> u32 {
        #[inline(always)]
        fn add(kind: ByteSum, sum: u32, a: u32, b: u32) -> u32 {
            match kind {
                ByteSum::Absolute => sum_abs_diff_u8(sum, a, b),
                ByteSum::Square => dot_u8(sum, abs_diff_u8(a, b), abs_diff_u8(a, b)),
                ByteSum::Energy => dot_u8(sum, a, a),
                ByteSum::Product => dot_i8(sum, a, b),
            }
        }
        let (mut sum, mut a, mut b) = (0, a, &b[..a.len()]);
        while let (Some(these), Some(those)) =
            (a.split_first_chunk::<16>(), b.split_first_chunk::<16>())
        {
            let word = |bytes: &[u8; 16], at: usize| u32::from_le_bytes(bytes.as_chunks().0[at]);
            unrolled!(at in 0 1 2 3 => sum = add(kind, sum, word(these.0, at), word(those.0, at)));
            (a, b) = (these.1, those.1);
        }
        for (a, b) in a.iter().zip(b) {
            sum = add(kind, sum, (*a).into(), (*b).into());
        }
        sum
    }

    #[inline(always)]
    unsafe fn extremes<const LARGER: bool>(len: usize, [a, b, result]: [Walk; 3]) {
        let skip = |(_, step): Walk| step.wrapping_sub(size_of::<Block>());
        // SAFETY: the caller's promise; each part is read before that of `result` is written.
        unsafe {
            asm!(
                "push {{r3, r4, r5, r8}}",
                "2:",
                ".rept 4",
                "ldm r0!, {{r3, r4, r5, r8}}",
                "ldm r1!, {{r9, r10, r11, r12}}",
                ".irp pair, \"r3, r9\", \"r4, r10\", \"r5, r11\", \"r8, r12\"",
                "cmp \\pair",
                ".if {larger}", "it lt", "movlt \\pair", ".else", "it gt", "movgt \\pair", ".endif",
                ".endr",
                "stm r2!, {{r3, r4, r5, r8}}",
                ".endr",
                "ldm sp, {{r3, r4, r5}}",
                "add r0, r3", "add r1, r4", "add r2, r5",
                "subs lr, #1",
                "bne 2b",
                "add sp, #16",
                larger = const LARGER as u8,
                inout("r0") a.0 => _, inout("r1") b.0 => _, inout("r2") result.0 => _,
                inout("r3") skip(a) => _, inout("r4") skip(b) => _, inout("r5") skip(result) => _,
                inout("lr") len => _,
                out("r8") _, out("r9") _, out("r10") _, out("r11") _, out("r12") _,
            );
        }
    }
}

/// Eight templates' sums stay in r0 to r7. Each pair of widened pixels comes from the stack and meets
/// eight pairs from two LDMs: 11 instructions for 16 products.
#[inline(never)]
fn multiply(panel: &<Chip as Tiles>::Panel, sweep: Sweep) {
    let cursor = sweep.cursor();
    // SAFETY: `cursor` checked every address. The registers that a call must keep are restored.
    unsafe {
        asm!(
            "push {{r1, r4-r11}}",
            "ldm r0, {{r0-r11}}",
            "push {{r0-r11}}",
            "2:",
            next_placement!(),
            "uxtb16 r0, r12", "uxtb16 r1, r12, ror #8",
            "uxtb16 r4, r5", "uxtb16 r5, r5, ror #8",
            "uxtb16 r8, r6", "uxtb16 r9, r6, ror #8",
            "uxtb16 r10, r7", "uxtb16 r11, r7, ror #8",
            // From sp: the pixels; at 32 the energy, at 36 the cursor, at 84 the panel.
            "push {{r0, r1, r4, r5, r8-r11, lr}}",
            "mov r8, lr",
            "ldr lr, [sp, #84]",
            ".irp half, 0, 32",
            ".if \\half",
            "ldr r3, [sp, #48]", "adds r3, #32", "ldr r8, [sp, #32]",
            ".endif",
            "ldm r3, {{r0-r7}}",
            "cmp r8, #0",
            "beq 3f",
            "add r0, r8", "add r1, r8", "add r2, r8", "add r3, r8",
            "add r4, r8", "add r5, r8", "add r6, r8", "add r7, r8",
            "3:",
            ".irp pair, 0, 4, 8, 12, 16, 20, 24, 28",
            "ldr r12, [sp, #\\pair]",
            "ldm lr!, {{r8-r11}}",
            "smlad r0, r8, r12, r0", "smlad r1, r9, r12, r1",
            "smlad r2, r10, r12, r2", "smlad r3, r11, r12, r3",
            "ldm lr!, {{r8-r11}}",
            "smlad r4, r8, r12, r4", "smlad r5, r9, r12, r5",
            "smlad r6, r10, r12, r6", "smlad r7, r11, r12, r7",
            ".endr",
            "ldrd r9, r8, [sp, #40]",
            ".if \\half", "add r8, #32", ".endif",
            "stm r8, {{r0-r7}}",
            ".endr",
            "add sp, #36",
            "cmp r9, #0",
            "bne 2b",
            "add sp, #48",
            "pop {{r1, r4-r11}}",
            inout("r0") &raw const cursor => _, in("r1") panel,
            out("r2") _, out("r3") _, out("r12") _, out("lr") _,
        );
    }
}
