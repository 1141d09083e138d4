//! The lane operations on four bytes, in Arm's DSP instructions.

/// A function for each sequence of instructions that only reads registers.
macro_rules! instructions {
    ($($(#[$only:meta])? $name:ident($($operand:ident),*) = $($line:literal),+;)*) => {$(
        $(#[$only])?
        #[inline(always)]
        pub fn $name($($operand: u32),*) -> u32 {
            let result;
            // SAFETY: `build.rs` saw that the CPU has these instructions, which touch no memory.
            unsafe {
                core::arch::asm!($($line,)+ result = out(reg) result, $($operand = in(reg) $operand,)*
                    options(pure, nomem, nostack));
            }
            result
        }
    )*};
}

instructions! {
    even_u8(a) = "uxtb16 {result}, {a}";
    odd_u8(a) = "uxtb16 {result}, {a}, ror #8";
    even_i8(a) = "sxtb16 {result}, {a}";
    odd_i8(a) = "sxtb16 {result}, {a}, ror #8";
    dot_i16(sum, a, b) = "smlad {result}, {a}, {b}, {sum}";
    #[cfg(all(arm_dsp_tiles, not(arm_helium)))]
    sub_i16(a, b) = "ssub16 {result}, {a}, {b}";
    min_u8(a, b) = "usub8 {result}, {a}, {b}", "sel {result}, {b}, {a}";
    max_u8(a, b) = "usub8 {result}, {a}, {b}", "sel {result}, {a}, {b}";
    excess_u8(a, b) = "uqsub8 {result}, {a}, {b}";
    sum_abs_diff_u8(sum, a, b) = "usada8 {result}, {a}, {b}, {sum}";
}

#[inline(always)]
pub fn abs_diff_u8(a: u32, b: u32) -> u32 {
    excess_u8(a, b) | excess_u8(b, a)
}

#[inline(always)]
pub fn dot_u8(sum: u32, a: u32, b: u32) -> u32 {
    dot_i16(dot_i16(sum, even_u8(a), even_u8(b)), odd_u8(a), odd_u8(b))
}

#[inline(always)]
pub fn dot_i8(sum: u32, a: u32, b: u32) -> u32 {
    dot_i16(dot_i16(sum, even_u8(a), even_i8(b)), odd_u8(a), odd_i8(b))
}
