//! Tiles for Helium, as on the Cortex-M55 and M85: VMLADAV takes sixteen 8-bit products.

use core::arch::asm;

use super::{Block, ByteSum, Chip, PANEL_STEPS, Pass, Tiles, Walk, check_room, next_placement};

impl Tiles for Chip {
    const NAME: &str = "helium";

    /// A vector for each template. VMLADAV takes no mixed signs, so signed bytes are raised by 128.
    type Panel = [[u32; PANEL_STEPS]; 16];

    #[inline(never)]
    fn fill_panel<const DISTANCE: bool>(steps: &[Block; PANEL_STEPS], panel: &mut Self::Panel) {
        // SAFETY: the gathers read word `t` of each of the four blocks, and sixteen vectors are written.
        unsafe {
            asm!(
                "vidup.u32 q0, r2, #1",
                "vshl.i32 q0, q0, #6",
                "vmov.i8 q2, #0x80",
                ".rept 16",
                "vldrw.u32 q1, [r0, q0]",
                "adds r0, #4",
                ".if !{distance}", "veor q1, q1, q2", ".endif",
                "vstrw.32 q1, [r1], #16",
                ".endr",
                distance = const DISTANCE as u8,
                inout("r0") steps => _, inout("r1") panel => _, inout("r2") 0 => _,
                out("q0") _, out("q1") _, out("q2") _,
                options(nostack),
            );
        }
    }

    #[inline(always)]
    fn multiply<const DISTANCE: bool>(panel: &Self::Panel, pass: Pass) {
        if !DISTANCE || pass.start.is_some() {
            multiply::<DISTANCE, true>(panel, pass);
        } else {
            multiply::<DISTANCE, false>(panel, pass);
        }
    }

    #[inline(always)]
    fn sum_line(kind: ByteSum, a: &[u8], b: &[u8]) -> u32 {
        let (mut sum, mut pixels) = (0u32, 0u32);
        macro_rules! for_each_vector {
            ($($line:literal),*) => {
                // SAFETY: the loop's predicate keeps the loads within the shorter slice.
                unsafe {
                    asm!(
                        "vmov.i8 q2, #0x80",
                        "wlstp.8 lr, {len}, 3f",
                        "2:",
                        "vldrb.u8 q0, [{a}], #16",
                        "vldrb.u8 q1, [{b}], #16",
                        $($line,)*
                        "letp lr, 2b",
                        "3:",
                        a = inout(reg) a.as_ptr() => _, b = inout(reg) b.as_ptr() => _,
                        len = in(reg) a.len().min(b.len()),
                        inout("r0") sum, inout("r2") pixels, out("lr") _,
                        out("q0") _, out("q1") _, out("q2") _,
                        options(readonly, nostack),
                    )
                }
            };
        }
        match kind {
            ByteSum::Absolute => for_each_vector!("vabav.u8 r0, q0, q1"),
            ByteSum::Square => for_each_vector!("vabd.u8 q0, q0, q1", "vmladava.u8 r0, q0, q0"),
            ByteSum::Energy => for_each_vector!("vmladava.u8 r0, q0, q0"),
            ByteSum::Product => {
                for_each_vector!("veor q1, q1, q2", "vmladava.u8 r0, q0, q1", "vaddva.u8 r2, q0")
            }
        }
        sum.wrapping_sub(pixels.wrapping_mul(128))
    }

    #[inline(always)]
    unsafe fn extremes<const LARGER: bool>(len: usize, [a, b, result]: [Walk; 3]) {
        // SAFETY: the caller's promise; each part is read before that of `result` is written.
        unsafe {
            asm!(
                "2:",
                ".irp at, 0, 16, 32, 48",
                "vldrw.u32 q0, [{a}, #\\at]",
                "vldrw.u32 q1, [{b}, #\\at]",
                ".if {larger}", "vmax.s32 q0, q0, q1", ".else", "vmin.s32 q0, q0, q1", ".endif",
                "vstrw.32 q0, [{result}, #\\at]",
                ".endr",
                "add {a}, {a_step}", "add {b}, {b_step}", "add {result}, {result_step}",
                "le lr, 2b",
                larger = const LARGER as u8,
                a = inout(reg) a.0 => _, b = inout(reg) b.0 => _, result = inout(reg) result.0 => _,
                a_step = in(reg) a.1, b_step = in(reg) b.1, result_step = in(reg) result.1,
                inout("lr") len => _, out("q0") _, out("q1") _,
                options(nostack),
            );
        }
    }

    /// Helium has no square root. Halving the exponent and one Newton step come within 0.18%, under
    /// 1/2 for a root up to 255, and the lanes' integer comparison then settles the rounding.
    #[inline(never)]
    fn roots(
        (sums, sums_step): (&[u32], usize),
        (roots, roots_step): (&mut [u8], usize),
        [sites, channels]: [usize; 2],
        divisor: u32,
    ) -> bool {
        check_room(sums.len(), sites, sums_step, channels);
        check_room(roots.len(), sites, roots_step, channels);
        // The loop moves each pointer by whole vectors.
        let moved = channels.next_multiple_of(4);
        // SAFETY: the predicate keeps each site within `channels`, and all sites were just checked.
        unsafe {
            asm!(
                "vdup.32 q4, r11",
                "vdup.32 q5, r12",
                "vmov.f32 q6, #-0.5",
                "vmov.f32 q7, #1.5",
                "vmov r11, s28",
                "4:",
                "wlstp.32 lr, r3, 3f",
                "2:",
                "vldrw.u32 q0, [r0], #16",
                "vcvt.f32.s32 q1, q0",
                "vmul.f32 q1, q1, r9",
                // q2 = about 1 / sqrt(mean), q1 = about sqrt(mean).
                "vshr.u32 q2, q1, #1",
                "vsub.i32 q2, q4, q2",
                "vmul.f32 q1, q1, q2",
                "vmul.f32 q2, q1, q2",
                "vfmas.f32 q2, q6, r11",
                "vmul.f32 q1, q1, q2",
                "vcvt.s32.f32 q1, q1",
                // q2 = the least sum that rounds to q1 + 1.
                "vadd.i32 q3, q1, r10",
                "vmul.i32 q2, q1, q3",
                "vmlas.i32 q2, q5, r8",
                "vpt.s32 ge, q0, q2",
                "vmovt q1, q3",
                "vstrb.32 q1, [r1], #4",
                "letp lr, 2b",
                "3:",
                "add r0, r4",
                "add r1, r5",
                "subs r2, #1",
                "bne 4b",
                inout("r0") sums.as_ptr() => _, inout("r1") roots.as_mut_ptr() => _,
                inout("r2") sites => _, in("r3") channels,
                in("r4") sums_step.wrapping_sub(moved).wrapping_mul(4),
                in("r5") roots_step.wrapping_sub(moved),
                in("r8") divisor.div_ceil(4), in("r9") (1.0 / divisor as f32).to_bits(), in("r10") 1,
                inout("r11") 0x5f37_5a86 => _, in("r12") divisor,
                out("q4") _, out("q5") _, out("q6") _, out("q7") _, out("lr") _,
                out("q0") _, out("q1") _, out("q2") _, out("q3") _,
                options(nostack),
            );
        }
        true
    }
}

/// The placement's pixels are one vector, and each template takes one VMLADAV. With `BIASED` the sums
/// also get the energy, or lose what raising the templates by 128 added.
#[inline(never)]
fn multiply<const DISTANCE: bool, const BIASED: bool>(panel: &[[u32; 4]; 16], pass: Pass) {
    let cursor = pass.cursor();
    // SAFETY: `cursor` checked every address. The registers that a call must keep are restored.
    unsafe {
        asm!(
            // Five templates stay in registers.
            ".irp held, q3, q4, q5, q6, q7", "vldrw.u32 \\held, [r1], #16", ".endr",
            "mvn r2, #1",
            "push {{r1, r2, r4-r11}}",
            "ldm r0, {{r0-r11}}",
            "push {{r0-r11}}",
            "2:",
            next_placement!(),
            "vmov d0, r12, r5",
            "vmov d1, r6, r7",
            // The rest of the panel, and -2.
            "ldrd r5, r7, [sp, #48]",
            ".if !{distance}",
            "vaddv.u8 r0, q0", "sub lr, lr, r0, lsl #7",
            ".endif",
            ".irp group, 0, 1, 2, 3",
            ".if \\group == 0",
            "vmladav.u8 r0, q0, q3", "vmladav.u8 r4, q0, q4",
            "vmladav.u8 r6, q0, q5", "vmladav.u8 r8, q0, q6",
            ".else",
            ".if \\group == 1",
            "vmladav.u8 r0, q0, q7",
            ".else",
            "vldrw.u32 q1, [r5], #16", "vmladav.u8 r0, q0, q1",
            ".endif",
            ".irp sum, r4, r6, r8", "vldrw.u32 q1, [r5], #16", "vmladav.u8 \\sum, q0, q1", ".endr",
            ".endif",
            "vmov d2, r0, r4",
            "vmov d3, r6, r8",
            "vldrw.u32 q2, [r3], #16",
            ".if {distance}", "vmla.i32 q2, q1, r7", ".else", "vadd.i32 q2, q2, q1", ".endif",
            ".if {biased}", "vadd.i32 q2, q2, lr", ".endif",
            "vstrw.32 q2, [r2], #16",
            ".endr",
            // Nothing since the cursor's count has set the flags.
            "bne 2b",
            "add sp, #48",
            "pop {{r1, r2, r4-r11}}",
            distance = const DISTANCE as u8,
            biased = const BIASED as u8,
            inout("r0") &raw const cursor => _, inout("r1") panel => _,
            out("r2") _, out("r3") _, out("r12") _,
            out("q4") _, out("q5") _, out("q6") _, out("q7") _, out("lr") _,
            out("q0") _, out("q1") _, out("q2") _, out("q3") _,
        );
    }
}
