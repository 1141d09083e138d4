//! For any CPU: one multiplication gives the sum of two products.

use core::cell::Cell;

use super::{Costs, Patch, Slots};
use crate::simd::for_each_below;

/// Two features in each word, one in each half.
pub type Held = [u32; 4];

#[inline(always)]
pub fn hold(words: [u32; 2]) -> Held {
    const EVEN: u32 = 0x007f_007f;
    // A byte's top bit sets all its others.
    let clamp = |word: u32| word | ((word & 0x8080_8080) - ((word & 0x8080_8080) >> 7));
    let (a, b) = (clamp(words[0]), clamp(words[1]));
    [a & EVEN, a >> 8 & EVEN, b & EVEN, b >> 8 & EVEN]
}

#[inline(always)]
fn swapped([a, b, c, d]: Held) -> Held {
    [a.rotate_left(16), b.rotate_left(16), c.rotate_left(16), d.rotate_left(16)]
}

/// With one cell's halves swapped, a product's upper half is the sum of two. It has room for four.
#[inline(always)]
fn dot(swapped: Held, cell: Held) -> u32 {
    let product = |at: usize| swapped[at].wrapping_mul(cell[at]);
    (product(0).wrapping_add(product(1)) >> 16) + (product(2).wrapping_add(product(3)) >> 16)
}

#[inline(always)]
pub fn energy(cell: Held) -> u32 {
    dot(swapped(cell), cell)
}

#[inline(never)]
pub fn add_row<const W: usize, const SHIFTS: usize>(
    example: &[Held; W],
    query: &[Held],
    ring: &mut [u32],
    [earlier, later]: Slots,
) {
    let (query, ring) = (&query[..W + SHIFTS - 1], Cell::from_mut(ring).as_slice_of_cells());
    let (earlier, later) = (&ring[earlier..][..W * SHIFTS], &ring[later..][..W * SHIFTS]);
    for (x, cell) in example.iter().enumerate() {
        let cell = swapped(*cell);
        for_each_below!(SHIFTS, shift => {
            let at = x * SHIFTS + shift;
            later[at].set(earlier[at].get().wrapping_add(dot(cell, query[x + shift])));
        });
    }
}

/// A row is unrolled, so that the sliding sum and the columns in it stay in registers.
#[inline(never)]
pub fn keep_least<const W: usize, const PATCH: usize, const SHIFTS: usize>(
    ring: &[u32],
    [above, below]: Slots,
    [down, across]: Costs,
    example: &mut [Patch],
    query: &mut [Patch],
) {
    let (above, below) = (&ring[above..][..W * SHIFTS], &ring[below..][..W * SHIFTS]);
    let (example, query) = (&mut example[..W + 1 - PATCH], &mut query[..W + SHIFTS - PATCH]);
    for shift in 0..SHIFTS {
        let (above, below, query) = (&above[shift..], &below[shift..], &mut query[shift..]);
        let moved = shift.abs_diff(SHIFTS / 2) as u32;
        let (mut rest, mut columns) = (down + moved * moved * across, [0; W]);
        for_each_below!(0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15; W, x => {
            columns[x] = below[x * SHIFTS].wrapping_sub(above[x * SHIFTS]);
            if let Some(passed) = x.checked_sub(PATCH) {
                rest = rest.wrapping_add(columns[passed] << 1);
            }
            rest = settled(rest.wrapping_sub(columns[x] << 1));
            if let Some(left) = (x + 1).checked_sub(PATCH) {
                let ([a, least_a], [b, least_b]) = (example[left], query[left]);
                let distance = rest.wrapping_add(a).wrapping_add(b);
                if distance < least_a {
                    example[left][1] = distance;
                }
                if distance < least_b {
                    query[left][1] = distance;
                }
            }
        });
    }
}

/// Keeps the compiler from regrouping a sliding sum, which would spill its terms.
#[inline(always)]
#[allow(unused_mut)]
fn settled(mut sum: u32) -> u32 {
    #[cfg(any(target_arch = "arm", target_arch = "riscv32"))]
    // SAFETY: there is no instruction.
    unsafe {
        core::arch::asm!("/* {} */", inout(reg) sum, options(pure, nomem, nostack, preserves_flags));
    }
    sum
}
