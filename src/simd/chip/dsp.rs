//! Tiles for Arm's DSP extension, as on the Cortex-M4, M7 and M33: SMLAD takes two 16-bit products.

use core::arch::asm;

use super::bytes::*;
use super::{Block, ByteSum, Chip, PANEL_STEPS, Pass, Tiles, Walk, next_placement, unrolled};

/// Stores the estimate `$low`, or one more if `$sum` reaches `($low + 1/2)^2` times the divisor.
#[cfg(arm_fpu)]
#[rustfmt::skip]
macro_rules! settle {
    ($sum:literal, $low:literal) => {
        concat!(
            "mla lr, ", $low, ", ", $low, ", ", $low, "\n",
            "mla lr, lr, r11, r12\n",
            "cmp ", $sum, ", lr\n",
            "adc ", $low, ", ", $low, ", #0\n",
            "strb ", $low, ", [r1], #1",
        )
    };
}

impl Tiles for Chip {
    const NAME: &str = "dsp";

    /// Widened to 16 bits: by half of the block, step, even or odd bytes, and template.
    type Panel = [[[[u32; 8]; 2]; PANEL_STEPS]; 2];

    #[inline(never)]
    fn fill_panel<const DISTANCE: bool>(steps: &[Block; PANEL_STEPS], panel: &mut Self::Panel) {
        const DOUBLED: u32 = 0x01fe_01fe;
        for (half, panel) in panel.iter_mut().enumerate() {
            for (step, [even, odd]) in steps.iter().zip(panel) {
                unrolled!(index in 0 1 2 3 4 5 6 7 => {
                    let word = step[8 * half + index];
                    (even[index], odd[index]) = if DISTANCE {
                        (sub_i16(0, word << 1 & DOUBLED), sub_i16(0, word >> 7 & DOUBLED))
                    } else {
                        (even_i8(word), odd_i8(word))
                    };
                });
            }
        }
    }

    #[inline(always)]
    fn multiply<const DISTANCE: bool>(panel: &Self::Panel, pass: Pass) {
        multiply(panel, pass);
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

    #[inline(never)]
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

    /// Four at a time, so that the moves to and from the FPU pair up. The carry of the lanes' integer
    /// comparison settles the rounding.
    #[cfg(arm_fpu)]
    #[inline(never)]
    fn roots(
        (sums, sums_step): (&[u32], usize),
        (roots, roots_step): (&mut [u8], usize),
        [sites, channels]: [usize; 2],
        divisor: u32,
    ) -> bool {
        if channels == 0 || !channels.is_multiple_of(4) {
            return false;
        }
        super::check_room(sums.len(), sites, sums_step, channels);
        super::check_room(roots.len(), sites, roots_step, channels);
        for site in 0..sites {
            // SAFETY: it reads and writes `channels` elements of a site, and all were just checked.
            unsafe {
                asm!(
                    "vmov s4, r3",
                    "2:",
                    "ldm r0!, {{r3, r4, r5, r8}}",
                    "vmov s0, s1, r3, r4", "vmov s2, s3, r5, r8",
                    ".irp at, s0, s1, s2, s3",
                    "vcvt.f32.s32 \\at, \\at", "vmul.f32 \\at, \\at, s4",
                    "vsqrt.f32 \\at, \\at", "vcvt.s32.f32 \\at, \\at",
                    ".endr",
                    "vmov r9, r10, s0, s1", settle!("r3", "r9"), settle!("r4", "r10"),
                    "vmov r9, r10, s2, s3", settle!("r5", "r9"), settle!("r8", "r10"),
                    "subs r2, #4",
                    "bne 2b",
                    inout("r0") sums.as_ptr().add(site * sums_step) => _,
                    inout("r1") roots.as_mut_ptr().add(site * roots_step) => _,
                    inout("r2") channels => _, inout("r3") 1.0 / divisor as f32 => _,
                    in("r11") divisor, in("r12") divisor.div_ceil(4),
                    out("r4") _, out("r5") _, out("r8") _, out("r9") _, out("r10") _, out("lr") _,
                    out("s0") _, out("s1") _, out("s2") _, out("s3") _, out("s4") _,
                    options(nostack),
                );
            }
        }
        true
    }
}

/// Eight templates' sums stay in r0 to r7. Each pair of widened pixels comes from the stack and meets
/// eight pairs from two LDMs: 11 instructions for 16 products.
#[inline(never)]
fn multiply(panel: &<Chip as Tiles>::Panel, pass: Pass) {
    let cursor = pass.cursor();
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
            // These flags serve both halves, as nothing between them sets any.
            "cmp lr, #0",
            "ldr lr, [sp, #84]",
            ".irp half, 0, 32",
            "ldm r3, {{r0-r7}}",
            "beq 3f",
            "ldr r8, [sp, #32]",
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
            ".if \\half == 0",
            "ldrd r8, r9, [sp, #44]", "stm r8, {{r0-r7}}", "add r3, r9, #32",
            ".else",
            "ldrd r9, r8, [sp, #40]", "add r8, #32", "stm r8, {{r0-r7}}",
            ".endif",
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
