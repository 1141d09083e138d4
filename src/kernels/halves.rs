//! Sums of bytes in 16 bits, which fill twice the lanes that words do.

use super::fold::{Fold, Members, Planes, Reduction, run};
use crate::simd::{Backend, Simd, Unrolled, dispatch};

/// The most bytes that [`add_bytes`] sums.
pub const MOST_MEMBERS: usize = 256;

/// A running sum of vectors of bytes.
#[derive(Clone, Copy)]
pub struct ByteSums<S: Simd> {
    /// Of whole lanes, in which the odd bytes' sums spill over the even ones'.
    all: S::Vector,
    odd: S::Vector,
}

impl<S: Simd> ByteSums<S> {
    #[inline(always)]
    pub fn of(s: S, bytes: S::Vector) -> Self {
        Self { all: bytes, odd: s.and(s.shr_i32(bytes, 8), s.splat(LOW_BYTES)) }
    }

    #[inline(always)]
    pub fn plus(self, s: S, other: Self) -> Self {
        Self { all: s.add_i32(self.all, other.all), odd: s.add_i32(self.odd, other.odd) }
    }

    /// The sums of the even bytes and of the odd ones, as `u16`.
    #[inline(always)]
    fn halves(self, s: S) -> [S::Vector; 2] {
        [s.sub_i32(self.all, s.shl_i32(self.odd, 8)), self.odd]
    }

    #[inline(always)]
    pub fn means(self, s: S, divisor: Divisor) -> S::Vector {
        let [even, odd] = self.halves(s);
        s.xor(divisor.divide(s, even), s.shl_i32(divisor.divide(s, odd), 8))
    }
}

const LOW_BYTES: u32 = 0x00ff_00ff;

#[derive(Clone, Copy)]
struct AddBytes;

impl Reduction<1, 2> for AddBytes {
    const LIGHT: bool = true;
    const TARGET: Planes = Planes::Widened;

    #[inline(always)]
    fn reduce<S: Simd, const N: usize>(
        self,
        s: S,
        mut members: Members<S, N, 1>,
    ) -> [[S::Vector; N]; 2] {
        let wide = Unrolled::<S, N>(s);
        let mut sums = ByteSums::of(wide, members.next()[0]);
        while members.count() > 0 {
            sums = sums.plus(wide, ByteSums::of(wide, members.next()[0]));
        }
        let [even, odd] = sums.halves(wide);
        // A lane of `even` has the sums 0 and 2, and one of `odd` 1 and 3: exchange 2 with 1.
        let exchange = wide.and(wide.xor(wide.shr_i32(even, 16), odd), wide.splat(0xffff));
        let [mut low, mut high] =
            [wide.xor(even, wide.shl_i32(exchange, 16)), wide.xor(odd, exchange)];
        for vector in 0..N {
            [low[vector], high[vector]] = s.interleave(low[vector], high[vector]);
        }
        [low, high]
    }
}

/// Folds bytes into `u16` sums, so the target's runs are twice as long as the source's.
#[cfg_attr(on_demand, inline)]
pub fn add_bytes(fold: &Fold, source: &[u8], target: &mut [u8]) {
    dispatch!(fold.backend, s => run::<_, _, 1, 2>(s, AddBytes, fold, source, target));
}

/// Division of a sum of bytes by their number, rounding halves up.
#[derive(Clone, Copy)]
pub struct Divisor {
    half: u16,
    inverse: u16,
    shift: u8,
}

impl Divisor {
    /// `None` where a 16-bit inverse would not give every quotient exactly.
    #[inline(always)]
    pub const fn new(count: usize) -> Option<Self> {
        let 2..=128 = count else { return None };
        let shift = (count - 1).ilog2();
        let inverse = (1u32 << (16 + shift)).div_ceil(count as u32) as u16;
        Some(Self { half: count as u16 / 2, inverse, shift: shift as u8 })
    }

    #[inline(always)]
    fn divide<S: Simd>(self, s: S, sums: S::Vector) -> S::Vector {
        let rounded = s.add_i32(sums, s.splat(0x1_0001 * u32::from(self.half)));
        let high = s.mul_high_u16(rounded, s.splat(0x1_0001 * u32::from(self.inverse)));
        s.and(s.shr_i32(high, self.shift.into()), s.splat(LOW_BYTES))
    }
}

/// Fills `means` from the `u16` at the start of `sums`.
#[cfg_attr(on_demand, inline)]
pub fn means(backend: Backend, divisor: Divisor, sums: &[u8], means: &mut [u8]) {
    dispatch!(backend, s => narrow_quotients(s, divisor, sums, means));
}

#[inline(always)]
fn narrow_quotients<S: Simd>(s: S, divisor: Divisor, sums: &[u8], means: &mut [u8]) {
    let (done, mut whole) = (means.len() / S::BYTES * S::BYTES, means.chunks_exact_mut(S::BYTES));
    for (sums, means) in sums.chunks_exact(2 * S::BYTES).zip(&mut whole) {
        let (low, high) = (s.load(sums), s.load(&sums[S::BYTES..]));
        s.store(s.narrow_u16(divisor.divide(s, low), divisor.divide(s, high)), means);
    }
    if let means @ [_, ..] = whole.into_remainder() {
        let (sums, first) = (&sums[2 * done..], S::BYTES.min(2 * means.len()));
        let low = s.load_first(sums, first);
        let high = s.load_first(&sums[first..], 2 * means.len() - first);
        s.store_first(s.narrow_u16(divisor.divide(s, low), divisor.divide(s, high)), means);
    }
}
