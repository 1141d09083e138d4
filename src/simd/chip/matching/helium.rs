//! For Helium: a cell is one VMLADAVA, and lanes then run across four patches.
//!
//! The totals are, for each shift and patch, -2 times the products in its columns.

use core::arch::asm;

use super::super::bytes::dot_u8;
use super::{Costs, Patch, Slots, clamped};

pub const LANES: usize = 4;

/// Bytes, which a load widens.
pub type Held = [u32; 2];

#[inline(always)]
pub fn hold([a, b]: [u32; 2]) -> Held {
    [clamped(a), clamped(b)]
}

#[inline(always)]
pub fn energy([a, b]: Held) -> u32 {
    dot_u8(dot_u8(0, a, a), b, b)
}

const fn vectors(width: usize, patch: usize) -> usize {
    (width + 1 - patch).div_ceil(LANES)
}

pub const fn totals_words(width: usize, patch: usize, shifts: usize) -> usize {
    LANES * vectors(width, patch) * shifts
}

/// For each shift, the products left of each column. Those that are never written must be zeros.
pub const fn spare_words(width: usize, patch: usize, shifts: usize) -> usize {
    (LANES * vectors(width, patch) + patch) * shifts
}

/// The query's cells take turns in q0 to q4, so that each is loaded once. Each shift has a register
/// that sums along the row.
#[inline(never)]
pub fn add_row<const W: usize, const PATCH: usize, const SHIFTS: usize>(
    example: &[Held; W],
    query: &[Held],
    ring: &mut [u32],
    [earlier, later]: Slots,
    spare: &mut [u32],
) {
    assert!(
        query.len() >= W + SHIFTS - 1
            && ring[earlier.max(later)..].len() >= totals_words(W, PATCH, SHIFTS)
            && spare.len() >= spare_words(W, PATCH, SHIFTS)
    );
    let ring = ring.as_mut_ptr();
    // SAFETY: it reads `W` cells of the example, and of the others what was just checked.
    unsafe {
        asm!(
            ".macro product sum, shift",
            ".set .Lcell, .Lx + \\shift - {shifts} / 2",
            ".if \\shift < {shifts} && .Lcell >= 0 && .Lcell < {width}",
            ".irp held, 0, 1, 2, 3, 4",
            ".if .Lcell % 5 == \\held",
            ".if .Lx == 0 || \\shift == {shifts} - 1", "vldrb.u16 q\\held, [r1], #8", ".endif",
            ".if .Lx == 0 || .Lcell == 0",
            "vmladav.u16 \\sum, q5, q\\held",
            ".else",
            "vmladava.u16 \\sum, q5, q\\held",
            ".endif",
            ".endif",
            ".endr",
            "str \\sum, [r3, #\\shift * {line} + 4 * (.Lx + 1)]",
            ".endif",
            ".endm",
            ".set .Lx, 0",
            ".rept {width}",
            "vldrb.u16 q5, [r0], #8",
            "product r2, 0", "product r4, 1", "product r8, 2", "product r10, 3", "product r12, 4",
            ".set .Lx, .Lx + 1",
            ".endr",
            ".purgem product",

            "mvn r2, #1",
            ".rept {shifts}",
            ".set .Lx, 0",
            ".rept {vectors}",
            "vldrw.u32 q0, [r3, #.Lx + 4 * {patch}]",
            "vldrw.u32 q1, [r3, #.Lx]",
            "vsub.i32 q0, q0, q1",
            "vldrw.u32 q1, [r5], #16",
            "vmla.i32 q1, q0, r2",
            "vstrw.32 q1, [lr], #16",
            ".set .Lx, .Lx + 16",
            ".endr",
            "adds r3, #{line}",
            ".endr",
            width = const W, patch = const PATCH, shifts = const SHIFTS,
            vectors = const vectors(W, PATCH), line = const 4 * spare_words(W, PATCH, 1),
            inout("r0") example.as_ptr() => _, inout("r1") query.as_ptr().add(SHIFTS / 2) => _,
            inout("r3") spare.as_mut_ptr() => _,
            inout("r5") ring.add(earlier) => _, inout("lr") ring.add(later) => _,
            out("r2") _, out("r4") _, out("r8") _, out("r10") _, out("r12") _,
            out("q0") _, out("q1") _, out("q2") _, out("q3") _, out("q4") _, out("q5") _,
            options(nostack),
        );
    }
}

/// Four patches of the example stay in q0 and q1 for all shifts.
#[inline(never)]
pub fn keep_least<const W: usize, const PATCH: usize, const SHIFTS: usize>(
    ring: &[u32],
    [above, below]: Slots,
    [down, across]: Costs,
    example: &mut [Patch],
    query: &mut [Patch],
) {
    let patches = LANES * vectors(W, PATCH);
    assert!(
        ring[above.max(below)..].len() >= totals_words(W, PATCH, SHIFTS)
            && example.len() >= patches
            && query.len() >= patches + SHIFTS - 1
    );
    // SAFETY: it reads and writes what was just checked.
    unsafe {
        asm!(
            "2:",
            "vld20.32 {{q0, q1}}, [{example}]", "vld21.32 {{q0, q1}}, [{example}]",
            ".set .Lshift, 0",
            ".rept {shifts}",
            ".set .Lmoved, (.Lshift - {shifts} / 2) * (.Lshift - {shifts} / 2)",
            "vld20.32 {{q2, q3}}, [{query}]", "vld21.32 {{q2, q3}}, [{query}]",
            "vldrw.u32 q4, [{below}, #.Lshift * 16 * {vectors}]",
            "vadd.i32 q4, q4, q0",
            "vldrw.u32 q5, [{above}, #.Lshift * 16 * {vectors}]",
            "vsub.i32 q4, q4, q5",
            "vadd.i32 q4, q4, q2",
            ".if .Lmoved == 0", "vadd.i32 q4, q4, {still}",
            ".elseif .Lmoved == 1", "vadd.i32 q4, q4, {near}",
            ".else", "vadd.i32 q4, q4, {far}", ".endif",
            "vmin.u32 q3, q3, q4",
            "vst20.32 {{q2, q3}}, [{query}]", "vst21.32 {{q2, q3}}, [{query}]",
            "vmin.u32 q1, q1, q4",
            ".set .Lshift, .Lshift + 1",
            ".if .Lshift < {shifts}", "add {query}, #8", ".endif",
            ".endr",
            "vst20.32 {{q0, q1}}, [{example}]", "vst21.32 {{q0, q1}}, [{example}]!",
            "add {query}, #32 - 8 * ({shifts} - 1)", "add {below}, #16", "add {above}, #16",
            "le lr, 2b",
            shifts = const SHIFTS, vectors = const vectors(W, PATCH),
            example = inout(reg) example.as_mut_ptr() => _, query = inout(reg) query.as_mut_ptr() => _,
            above = inout(reg) ring.as_ptr().add(above) => _,
            below = inout(reg) ring.as_ptr().add(below) => _,
            still = in(reg) down, near = in(reg) down.wrapping_add(across),
            far = in(reg) down.wrapping_add(across.wrapping_mul(4)),
            inout("lr") vectors(W, PATCH) => _,
            out("q0") _, out("q1") _, out("q2") _, out("q3") _, out("q4") _, out("q5") _,
            options(nostack),
        );
    }
}
