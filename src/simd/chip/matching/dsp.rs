//! For Arm's DSP extension: a cell is one LDM and four SMLADs.

use core::arch::asm;

use super::super::bytes::{dot_i16, even_u8, min_u8, odd_u8};
use super::{Costs, MOST_SHIFTS, Patch, Slots};
use crate::simd::for_each_below;

/// Widened to 16 bits.
pub type Held = [u32; 4];

#[inline(always)]
pub fn hold([a, b]: [u32; 2]) -> Held {
    let (a, b) = (min_u8(a, 0x7f7f_7f7f), min_u8(b, 0x7f7f_7f7f));
    [even_u8(a), odd_u8(a), even_u8(b), odd_u8(b)]
}

#[inline(always)]
pub fn energy([a, b, c, d]: Held) -> u32 {
    dot_i16(dot_i16(dot_i16(dot_i16(0, a, a), b, b), c, c), d, d)
}

/// The example's cell stays in r4 to r7 while the query's pass through r8 to r11.
#[inline(never)]
pub fn add_row<const W: usize, const SHIFTS: usize>(
    example: &[Held; W],
    query: &[Held],
    ring: &mut [u32],
    [earlier, later]: Slots,
) {
    assert!(query.len() >= W + SHIFTS - 1 && ring[earlier.max(later)..].len() >= W * SHIFTS);
    let ring = ring.as_mut_ptr();
    // SAFETY: it reads `W` cells of the example, and of the others what was just checked. r6 and r7
    // are restored.
    unsafe {
        asm!(
            "push {{r4-r7}}",
            "2:",
            ".rept {unrolled}",
            "ldm r0!, {{r4-r7}}",
            ".rept {shifts} / 2",
            "ldrd r12, lr, [r2], #8",
            ".irp sum, r12, lr",
            "ldm r1!, {{r8-r11}}",
            "smlad \\sum, r4, r8, \\sum", "smlad \\sum, r5, r9, \\sum",
            "smlad \\sum, r6, r10, \\sum", "smlad \\sum, r7, r11, \\sum",
            ".endr",
            "strd r12, lr, [r3], #8",
            ".endr",
            ".if {shifts} % 2",
            "ldr lr, [r2], #4",
            "ldm r1!, {{r8-r11}}",
            "smlad lr, r4, r8, lr", "smlad lr, r5, r9, lr",
            "smlad lr, r6, r10, lr", "smlad lr, r7, r11, lr",
            "str lr, [r3], #4",
            ".endif",
            "subs r1, #16 * ({shifts} - 1)",
            ".endr",
            "ldr r4, [sp]",
            "cmp r0, r4",
            "bne 2b",
            "pop {{r4-r7}}",
            unrolled = const if W % 4 == 0 { 4 } else { 1 },
            shifts = const SHIFTS,
            inout("r0") example.as_ptr() => _, inout("r1") query.as_ptr() => _,
            inout("r2") ring.add(earlier) => _, inout("r3") ring.add(later) => _,
            in("r4") example.as_ptr_range().end,
            out("r8") _, out("r9") _, out("r10") _, out("r11") _, out("r12") _, out("lr") _,
        );
    }
}

/// One shift at a time, along the unrolled row. A patch's columns take turns in r4 to r8, and r12 is
/// the cost of the move less twice their sum.
#[inline(never)]
pub fn keep_least<const W: usize, const PATCH: usize, const SHIFTS: usize>(
    ring: &[u32],
    [above, below]: Slots,
    [down, across]: Costs,
    example: &mut [Patch],
    query: &mut [Patch],
) {
    assert!(
        PATCH <= super::WIDEST_PATCH
            && ring[above.max(below)..].len() >= W * SHIFTS
            && example.len() >= W + 1 - PATCH
            && query.len() >= W + SHIFTS - PATCH
    );
    // No register is left to count the shifts, so a negative cost ends them.
    let mut costs = [-1; MOST_SHIFTS + 1];
    for_each_below!(SHIFTS, shift => {
        costs[shift] = (down + shift.abs_diff(SHIFTS / 2).pow(2) as u32 * across) as i32;
    });
    // SAFETY: it reads and writes what was just checked, for `SHIFTS` shifts at most. r6 and r7 are restored.
    unsafe {
        asm!(
            "push {{r6, r7}}",
            "ldr r12, [lr], #4",
            "2:",
            ".set .Lx, 0",
            ".rept {width}",
            ".irp column, 4, 5, 6, 7, 8",
            ".if \\column == 4 + .Lx % {patch}",
            "ldr r\\column, [r1, #4 * {shifts} * .Lx]",
            "ldr r9, [r0, #4 * {shifts} * .Lx]",
            "sub r\\column, r9",
            "sub r12, r12, r\\column, lsl #1",
            ".endif",
            ".endr",
            ".set .Lx, .Lx + 1",
            ".set .Lleft, 8 * (.Lx - {patch})",
            ".irp column, 4, 5, 6, 7, 8",
            ".if .Lleft >= 0 && \\column == 4 + .Lx % {patch}",
            "ldrd r9, r10, [r2, #.Lleft]",
            "add r9, r12",
            ".if .Lx < {width}", "add r12, r12, r\\column, lsl #1", ".endif",
            "ldrd r11, r\\column, [r3, #.Lleft]",
            "add r9, r11",
            "cmp r9, r10", "it lo", "strlo r9, [r2, #.Lleft + 4]",
            "cmp r9, r\\column", "it lo", "strlo r9, [r3, #.Lleft + 4]",
            ".endif",
            ".endr",
            ".endr",
            "adds r0, #4", "adds r1, #4", "adds r3, #8",
            "ldr r12, [lr], #4",
            "cmp r12, #0",
            "bge 2b",
            "pop {{r6, r7}}",
            width = const W, patch = const PATCH, shifts = const SHIFTS,
            inout("r0") ring.as_ptr().add(above) => _, inout("r1") ring.as_ptr().add(below) => _,
            in("r2") example.as_mut_ptr(), inout("r3") query.as_mut_ptr() => _,
            inout("lr") costs.as_ptr() => _,
            out("r4") _, out("r5") _, out("r8") _, out("r9") _, out("r10") _, out("r11") _, out("r12") _,
        );
    }
}
