//! Energies in one byte, on a scale that is nearly logarithmic.
//!
//! A *level* is the top of an energy's `f32`: six bits of exponent and two of mantissa. That is four
//! levels to a doubling, or 0.75 dB each, from 2^-44 to 2^20. Both ways are a shift and an addition.

const DROPPED_BITS: u32 = 21;
const LOWEST: u32 = (127 - 44) << 2;

/// The levels that a difference of this many decibels spans.
pub const fn levels(decibels: u8) -> u8 {
    (decibels as u16 * 4 / 3) as u8
}

/// The nearest level, for an energy that is not negative.
pub const fn level(energy: f32) -> u8 {
    let rounded = energy.to_bits().saturating_add(1 << (DROPPED_BITS - 1)) >> DROPPED_BITS;
    let level = rounded.saturating_sub(LOWEST);
    if level > 255 { 255 } else { level as u8 }
}

/// The energy of a level, which is never 0.
pub const fn energy(level: u8) -> f32 {
    f32::from_bits((level as u32 + LOWEST) << DROPPED_BITS)
}

/// The natural logarithm of a positive energy, plus a constant, within 0.03.
pub const fn rough_log(energy: f32) -> f32 {
    (energy.to_bits() as i32 - 1f32.to_bits() as i32) as f32
        * (core::f32::consts::LN_2 / (1 << 23) as f32)
}
