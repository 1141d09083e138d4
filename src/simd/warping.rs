//! One row of the warp of time for eight examples at once, on Helium, in sums that saturate.

use core::arch::asm;

/// A number for each of eight examples: a sum, or two bytes of a step.
pub type Eight = [u16; 8];

/// Adds to each of `costs` the L1 distance between eight bytes of the query and of each example.
/// Those of the next cost lie `pitch` further on in `theirs`.
#[inline(always)]
pub fn add_costs([first, second]: [u32; 2], theirs: &[Eight], pitch: usize, costs: &mut [Eight]) {
    let last = costs.len().saturating_sub(1).saturating_mul(pitch);
    assert!(last < theirs.len().saturating_sub(3));
    // SAFETY: it reads and writes `costs`, and reads what was just checked of `theirs`.
    unsafe {
        asm!(
            "vdup.16 q4, {first}", "lsr {first}, {first}, #16", "vdup.16 q5, {first}",
            "vdup.16 q6, {second}", "lsr {second}, {second}, #16", "vdup.16 q7, {second}",
            "mvn {first}, #254",
            "wls lr, {len}, 3f",
            "2:",
            // q0 sums the pairs of bytes as numbers, and q1 their high bytes, which q0 has 256 times.
            "vldrh.u16 q0, [{costs}]",
            "vldrh.u16 q2, [{theirs}, #48]", "vabd.u8 q2, q2, q7",
            "vadd.i16 q0, q0, q2", "vshr.u16 q1, q2, #8",
            ".irp pair, 6, 5, 4",
            "vldrh.u16 q2, [{theirs}, #16 * (\\pair - 4)]", "vabd.u8 q2, q2, q\\pair",
            "vadd.i16 q0, q0, q2", "vshr.u16 q2, q2, #8", "vadd.i16 q1, q1, q2",
            ".endr",
            "vmla.i16 q0, q1, {first}",
            "vstrh.16 q0, [{costs}], #16",
            "add {theirs}, {pitch}",
            "le lr, 2b",
            "3:",
            first = inout(reg) first => _, second = inout(reg) second => _,
            theirs = inout(reg) theirs.as_ptr() => _, pitch = in(reg) pitch.wrapping_mul(16),
            costs = inout(reg) costs.as_mut_ptr() => _, len = in(reg) costs.len(),
            out("lr") _, out("q0") _, out("q1") _, out("q2") _,
            out("q4") _, out("q5") _, out("q6") _, out("q7") _,
            options(nostack),
        );
    }
}

/// Turns a part of one row of best totals into the next, and clears the costs. `diagonal` is the
/// total before that part.
#[inline(always)]
pub fn advance(diagonal: &Eight, best: &mut [Eight], costs: &mut [Eight], penalty: u16) {
    // SAFETY: it reads `diagonal`, and stays within the shorter slice.
    unsafe {
        asm!(
            "vldrh.u16 q0, [{diagonal}]",
            "vmov.i8 q1, #255",
            "vmov.i8 q4, #0",
            "wls lr, {len}, 3f",
            "2:",
            "vldrh.u16 q2, [{costs}]", "vstrh.16 q4, [{costs}], #16",
            "vqadd.u16 q3, q0, q2",
            "vldrh.u16 q0, [{best}]",
            "vmin.u16 q1, q1, q0", "vqadd.u16 q1, q1, {penalty}",
            "vmin.u16 q1, q1, q3", "vqadd.u16 q1, q1, q2",
            "vstrh.16 q1, [{best}], #16",
            "le lr, 2b",
            "3:",
            diagonal = in(reg) diagonal, penalty = in(reg) u32::from(penalty),
            best = inout(reg) best.as_mut_ptr() => _, costs = inout(reg) costs.as_mut_ptr() => _,
            len = in(reg) best.len().min(costs.len()),
            out("lr") _, out("q0") _, out("q1") _, out("q2") _, out("q3") _, out("q4") _,
            options(nostack),
        );
    }
}
