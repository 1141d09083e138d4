//! The operations that every kernel is written in.

use super::CHIP;

/// The most 32-bit lanes that any backend has.
pub(crate) const MAX_LANES: usize = 16;

/// What comparing one placement with one template gives: an integer sum or a real number. The
/// comparison's [`Readout`](crate::kernels::Readout) says which.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Response(u32);

// SAFETY: it is a `u32`.
unsafe impl bytemuck::Zeroable for Response {}
// SAFETY: as above.
unsafe impl bytemuck::Pod for Response {}

impl Response {
    pub(crate) const ZERO: Self = Self(0);

    #[inline(always)]
    pub(crate) const fn sum(self) -> i32 {
        self.0 as i32
    }

    #[inline(always)]
    pub(crate) const fn real(self) -> f32 {
        f32::from_bits(self.0)
    }
}

/// An instruction set. A value of the type proves that the CPU has it.
///
/// A vector is untyped 32-bit lanes, as a register is: each operation's suffix says whether it
/// reads a lane as an `f32`, an `i32`, two `u16` or `i16`, or four `u8`. Integer arithmetic wraps. Every
/// operation but [`Simd::mul_add_f32`] and [`Simd::rough_sqrt_f32`] gives the same bits on every backend.
pub(crate) trait Simd: Copy {
    type Vector: Copy + bytemuck::Zeroable;
    const LANES: usize;
    const BYTES: usize = 4 * Self::LANES;
    /// Registers that can hold a `Vector`; sizes the tiles.
    const REGISTERS: usize;
    /// Whether [`Simd::mul_add_f32`] costs no more than an addition.
    const FUSES: bool = false;
    /// Whether [`Simd::dot_i8`] is one instruction where [`Simd::dot_u8`] is several.
    const PREFERS_SIGNED_DOT: bool = false;
    /// Whether [`Simd::pair_products`] is one instruction where [`Simd::dot_i8`] is several.
    #[cfg_attr(not(feature = "std"), expect(dead_code))]
    const PREFERS_PAIRS: bool = false;

    /// Runs `kernel` in a function of its own that is compiled for this instruction set.
    /// The closure and all that it calls must be `#[inline(always)]`.
    fn enter<R>(self, kernel: impl FnOnce() -> R) -> R;

    /// As [`Simd::enter`] with two slices and one more word, which stay in registers.
    #[inline(always)]
    fn enter_with<A, R>(
        self,
        a: &[u8],
        b: &[u8],
        other: A,
        kernel: impl FnOnce(&[u8], &[u8], A) -> R,
    ) -> R {
        // Where backends share a caller, this keeps the closure off the others' stack.
        #[cfg_attr(x86_backends, inline(never))]
        #[cfg_attr(not(x86_backends), inline(always))]
        fn apart<S: Simd, A, R>(
            s: S,
            a: &[u8],
            b: &[u8],
            other: A,
            kernel: impl FnOnce(&[u8], &[u8], A) -> R,
        ) -> R {
            s.enter(
                #[inline(always)]
                || kernel(a, b, other),
            )
        }
        apart(self, a, b, other, kernel)
    }

    fn splat(self, word: u32) -> Self::Vector;
    /// Reads `bytes[..BYTES]`.
    fn load(self, bytes: &[u8]) -> Self::Vector;
    /// Writes `bytes[..BYTES]`.
    fn store(self, vector: Self::Vector, bytes: &mut [u8]);
    /// Writes each lane, which must lie in 0..=255, to one of `bytes[..LANES]`.
    fn store_narrowed(self, vector: Self::Vector, bytes: &mut [u8]);
    fn first_lane(self, vector: Self::Vector) -> u32;
    /// Moves lanes `half..2 * half` to `0..half`; `half` is a power of two below `LANES`.
    fn upper_lanes(self, vector: Self::Vector, half: usize) -> Self::Vector;
    /// The lanes `a0 b0 a1 b1 ...`, over two vectors.
    fn interleave(self, a: Self::Vector, b: Self::Vector) -> [Self::Vector; 2];

    fn add_f32(self, a: Self::Vector, b: Self::Vector) -> Self::Vector;
    fn sub_f32(self, a: Self::Vector, b: Self::Vector) -> Self::Vector;
    fn mul_f32(self, a: Self::Vector, b: Self::Vector) -> Self::Vector;
    fn div_f32(self, a: Self::Vector, b: Self::Vector) -> Self::Vector;
    /// `a * b + c`, fused where the CPU can.
    fn mul_add_f32(self, a: Self::Vector, b: Self::Vector, c: Self::Vector) -> Self::Vector;
    /// `if a < b { a } else { b }`.
    fn min_f32(self, a: Self::Vector, b: Self::Vector) -> Self::Vector;
    /// `if a > b { a } else { b }`.
    fn max_f32(self, a: Self::Vector, b: Self::Vector) -> Self::Vector;
    fn sqrt_f32(self, a: Self::Vector) -> Self::Vector;
    fn i32_to_f32(self, a: Self::Vector) -> Self::Vector;
    /// Rounds towards zero; the value must fit.
    fn f32_to_i32(self, a: Self::Vector) -> Self::Vector;

    fn add_i32(self, a: Self::Vector, b: Self::Vector) -> Self::Vector;
    fn sub_i32(self, a: Self::Vector, b: Self::Vector) -> Self::Vector;
    fn mul_i32(self, a: Self::Vector, b: Self::Vector) -> Self::Vector;
    fn min_i32(self, a: Self::Vector, b: Self::Vector) -> Self::Vector;
    fn max_i32(self, a: Self::Vector, b: Self::Vector) -> Self::Vector;
    fn shl_i32(self, a: Self::Vector, bits: u32) -> Self::Vector;
    fn shr_i32(self, a: Self::Vector, bits: u32) -> Self::Vector;
    fn and(self, a: Self::Vector, b: Self::Vector) -> Self::Vector;
    fn xor(self, a: Self::Vector, b: Self::Vector) -> Self::Vector;
    /// `if a < b { then } else { otherwise }`. Non-negative floats order as their bits do.
    fn if_less_i32(
        self,
        a: Self::Vector,
        b: Self::Vector,
        then: Self::Vector,
        otherwise: Self::Vector,
    ) -> Self::Vector;

    /// The high half of each product.
    fn mul_high_u16(self, a: Self::Vector, b: Self::Vector) -> Self::Vector;
    /// The `u16` of `a` and then of `b`, which must lie in 0..=255, as bytes.
    fn narrow_u16(self, a: Self::Vector, b: Self::Vector) -> Self::Vector;

    fn min_u8(self, a: Self::Vector, b: Self::Vector) -> Self::Vector;
    fn max_u8(self, a: Self::Vector, b: Self::Vector) -> Self::Vector;
    /// Adds to each lane of `sum` the four products of its unsigned bytes in `a` and `b`.
    fn dot_u8(self, sum: Self::Vector, a: Self::Vector, b: Self::Vector) -> Self::Vector;
    /// As [`Simd::dot_u8`], with the bytes of `b` signed.
    fn dot_i8(self, sum: Self::Vector, a: Self::Vector, b: Self::Vector) -> Self::Vector;
    /// Adds to each lane of `sum` its four bytes in `a`.
    fn sum_u8(self, sum: Self::Vector, a: Self::Vector) -> Self::Vector;

    /// As [`Simd::dot_u8`], for bytes up to 127.
    #[inline(always)]
    fn dot_u7(self, sum: Self::Vector, a: Self::Vector, b: Self::Vector) -> Self::Vector {
        self.dot_u8(sum, a, b)
    }

    /// In each `i16`, the sum of its two products of unsigned bytes in `a` and signed ones in `b`,
    /// which must fit.
    #[cfg_attr(not(feature = "std"), expect(dead_code))]
    #[inline(always)]
    fn pair_products(self, a: Self::Vector, b: Self::Vector) -> Self::Vector {
        let low = self.and(a, self.splat(0xffff));
        let (low, high) =
            (self.dot_i8(self.zero(), low, b), self.dot_i8(self.zero(), self.xor(a, low), b));
        self.xor(self.and(low, self.splat(0xffff)), self.shl_i32(high, 16))
    }

    #[cfg_attr(not(feature = "std"), expect(dead_code))]
    #[inline(always)]
    fn add_i16(self, a: Self::Vector, b: Self::Vector) -> Self::Vector {
        // Takes back what the low half carried into the high one.
        let sum = self.add_i32(a, b);
        self.sub_i32(sum, self.and(self.xor(sum, self.xor(a, b)), self.splat(1 << 16)))
    }

    #[inline(always)]
    fn sub_i16(self, a: Self::Vector, b: Self::Vector) -> Self::Vector {
        let difference = self.sub_i32(a, b);
        self.add_i32(
            difference,
            self.and(self.xor(difference, self.xor(a, b)), self.splat(1 << 16)),
        )
    }

    /// Adds to each lane of `sum` the two products of its `i16` in `a` and `b`.
    #[inline(always)]
    fn dot_i16(self, sum: Self::Vector, a: Self::Vector, b: Self::Vector) -> Self::Vector {
        let low = self
            .mul_i32(self.shr_i32(self.shl_i32(a, 16), 16), self.shr_i32(self.shl_i32(b, 16), 16));
        self.add_i32(self.add_i32(sum, low), self.mul_i32(self.shr_i32(a, 16), self.shr_i32(b, 16)))
    }

    /// The two words in turn, in all lanes.
    #[inline(always)]
    fn splat_pair(self, [even, odd]: [u32; 2]) -> Self::Vector {
        self.interleave(self.splat(even), self.splat(odd))[0]
    }

    #[inline(always)]
    fn abs_diff_u8(self, a: Self::Vector, b: Self::Vector) -> Self::Vector {
        // No byte borrows, so one subtraction serves the whole lane.
        self.sub_i32(self.max_u8(a, b), self.min_u8(a, b))
    }

    /// Adds to each lane of `sum` the absolute differences of its four bytes in `a` and `b`.
    #[inline(always)]
    fn sum_abs_diff_u8(self, sum: Self::Vector, a: Self::Vector, b: Self::Vector) -> Self::Vector {
        self.sum_u8(sum, self.abs_diff_u8(a, b))
    }

    /// The square root of a positive normal number, within 1e-3 of it relatively.
    #[inline(always)]
    fn rough_sqrt_f32(self, a: Self::Vector) -> Self::Vector {
        self.sqrt_f32(a)
    }

    /// An integer within 1/2 of `sums / divisor - 1/2`, for quotients up to 255.
    #[inline(always)]
    fn rough_quotient(self, sums: Self::Vector, divisor: u32) -> Self::Vector {
        self.f32_to_i32(self.mul_f32(self.i32_to_f32(sums), self.splat_f32(1.0 / divisor as f32)))
    }

    /// An integer that is `sqrt(sums / divisor)` rounded to nearest, or one less, for roots up to 255.
    #[inline(always)]
    fn rough_root(self, sums: Self::Vector, divisor: u32) -> Self::Vector {
        let (scale, above_zero) = (self.splat_f32(1.0 / divisor as f32), self.splat_f32(1e-3));
        let mean = self.mul_add_f32(self.i32_to_f32(sums), scale, above_zero);
        self.f32_to_i32(self.rough_sqrt_f32(mean))
    }

    /// Reads the first `len <= BYTES` bytes and fills the rest with zeros.
    #[inline(always)]
    fn load_first(self, bytes: &[u8], len: usize) -> Self::Vector {
        load_first_by_mask(self, bytes, len)
    }

    /// Reads the `len < BYTES` bytes before `end` into some lanes, and zeros into the others. Which
    /// lanes depends only on those two numbers.
    #[inline(always)]
    fn load_last(self, bytes: &[u8], end: usize, len: usize) -> Self::Vector {
        match end.checked_sub(Self::BYTES) {
            Some(start) if const { !CHIP && Self::LANES < MAX_LANES } => {
                let last = self.load(&bytes[start..end]);
                self.xor(last, self.and(last, self.load(leading_ones(Self::BYTES - len))))
            }
            _ => self.load_first(&bytes[end - len..], len),
        }
    }

    /// Writes as many of the vector's bytes as `bytes` holds, which is at most `BYTES`.
    #[inline(always)]
    fn store_first(self, vector: Self::Vector, bytes: &mut [u8]) {
        let mut whole = [0; 4 * MAX_LANES];
        self.store(vector, &mut whole);
        copy_short(&whole, bytes);
    }

    /// As [`Simd::store_narrowed`], for at most `LANES` bytes.
    #[inline(always)]
    fn store_first_narrowed(self, vector: Self::Vector, bytes: &mut [u8]) {
        let mut whole = [0; MAX_LANES];
        self.store_narrowed(vector, &mut whole);
        copy_short(&whole, bytes);
    }

    /// [`Simd::LANES`], where the type has no name.
    #[inline(always)]
    fn lanes(self) -> usize {
        Self::LANES
    }

    #[inline(always)]
    fn zero(self) -> Self::Vector {
        self.splat(0)
    }

    #[inline(always)]
    fn splat_f32(self, value: f32) -> Self::Vector {
        self.splat(value.to_bits())
    }

    #[inline(always)]
    fn abs_f32(self, a: Self::Vector) -> Self::Vector {
        self.and(a, self.splat(0x7fff_ffff))
    }

    #[inline(always)]
    fn load_words(self, words: &[u32]) -> Self::Vector {
        self.load(bytemuck::must_cast_slice(&words[..Self::LANES]))
    }

    #[inline(always)]
    fn store_words(self, vector: Self::Vector, words: &mut [u32]) {
        self.store(vector, bytemuck::must_cast_slice_mut(&mut words[..Self::LANES]));
    }
}

/// [`Simd::load_first`] without a masked load: a whole load where the slice allows, else pieces.
#[inline(always)]
pub(super) fn load_first_by_mask<S: Simd>(s: S, bytes: &[u8], len: usize) -> S::Vector {
    if !CHIP && bytes.len() >= S::BYTES {
        return s.and(s.load(bytes), s.load(leading_ones(len)));
    }
    let halves = match bytes[..len].split_first_chunk() {
        Some((low, high)) if const { S::BYTES > 16 } => {
            [u128::from_le_bytes(*low), short_number(high)]
        }
        _ => [short_number(&bytes[..len]), 0],
    };
    s.load(bytemuck::bytes_of(&halves))
}

/// At most 16 bytes, from two loads that may overlap. A copy to the stack would stall the load after it.
/// Only the end of a slice comes here, so the kernels share one copy.
#[cold]
#[inline(never)]
fn short_number(bytes: &[u8]) -> u128 {
    macro_rules! both_ends {
        ($($type:ty)*) => {$(
            if let (Some(first), Some(last)) = (bytes.first_chunk(), bytes.last_chunk()) {
                let (first, last) = (<$type>::from_le_bytes(*first), <$type>::from_le_bytes(*last));
                return u128::from(first) | u128::from(last) << (8 * (bytes.len() - size_of::<$type>()));
            }
        )*};
    }
    both_ends!(u64 u32 u16 u8);
    0
}

/// `len <= 32` bytes of all ones, then at least 32 of zeros.
#[inline(always)]
pub(super) fn leading_ones(len: usize) -> &'static [u8] {
    static ONES_THEN_ZEROS: [[u8; 32]; 2] = [[0xff; 32], [0; 32]];
    &ONES_THEN_ZEROS.as_flattened()[32 - len..]
}

/// Fills `to`, of at most 32 bytes, from the start of `from`: two overlapping moves, not a call.
#[inline(always)]
pub(crate) fn copy_short(from: &[u8], to: &mut [u8]) {
    let (len, from) = (to.len(), &from[..to.len()]);
    macro_rules! both_ends {
        ($($size:literal)*) => {$(
            if !CHIP && len >= $size {
                to[..$size].copy_from_slice(&from[..$size]);
                return to[len - $size..].copy_from_slice(&from[len - $size..]);
            }
        )*};
    }
    both_ends!(16 8 4 2 1);
    to.copy_from_slice(from);
}
