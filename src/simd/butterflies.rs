//! Four butterflies of a Fourier transform at once, on Helium.
//!
//! Nothing is fused, so they round as single ones do. Helium flushes denormal numbers, which lie far
//! below what a power can hold.

use core::arch::asm;

/// In each block of `2 * half` values, turns the four from `half + at` on by the complex numbers
/// with these real and imaginary parts. Those from `at` on become the sums with them, and they the
/// differences.
#[inline(always)]
pub fn four(values: &mut [[f32; 2]], half: usize, at: usize, turns: &[[f32; 4]; 2]) {
    assert!(half.is_power_of_two() && at < half.saturating_sub(3));
    // SAFETY: both runs of four lie inside each of the whole blocks that it visits.
    unsafe {
        asm!(
            "vldrw.u32 q6, [{turns}]", "vldrw.u32 q7, [{turns}, #16]",
            "wls lr, {blocks}, 3f",
            "2:",
            "vld20.32 {{q0, q1}}, [{far}]", "vld21.32 {{q0, q1}}, [{far}]",
            "vmul.f32 q2, q0, q6", "vmul.f32 q4, q1, q7", "vsub.f32 q4, q2, q4",
            "vmul.f32 q2, q1, q6", "vmul.f32 q5, q0, q7", "vadd.f32 q5, q2, q5",
            "vld20.32 {{q0, q1}}, [{near}]", "vld21.32 {{q0, q1}}, [{near}]",
            "vadd.f32 q2, q0, q4", "vadd.f32 q3, q1, q5",
            "vst20.32 {{q2, q3}}, [{near}]", "vst21.32 {{q2, q3}}, [{near}]",
            "vsub.f32 q0, q0, q4", "vsub.f32 q1, q1, q5",
            "vst20.32 {{q0, q1}}, [{far}]", "vst21.32 {{q0, q1}}, [{far}]",
            "add {near}, {pitch}", "add {far}, {pitch}",
            "le lr, 2b",
            "3:",
            blocks = in(reg) (values.len() / 2) >> half.trailing_zeros(),
            near = inout(reg) values.as_mut_ptr().wrapping_add(at) => _,
            far = inout(reg) values.as_mut_ptr().wrapping_add(half + at) => _,
            pitch = in(reg) half.wrapping_mul(16), turns = in(reg) turns,
            out("lr") _, out("q0") _, out("q1") _, out("q2") _, out("q3") _,
            out("q4") _, out("q5") _, out("q6") _, out("q7") _,
            options(nostack),
        );
    }
}
