//! Seeded random numbers.

/// A small generator (SplitMix64) whose sequence for a seed is the same on every target and in every
/// release. It is not for cryptography.
///
/// ```
/// let mut random = ventral::Random::new(0);
/// assert_eq!(random.next_u64(), 0xe220_a839_7b1d_cdaf);
/// assert!(random.below(6) < 6);
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Random(u64);

impl Random {
    /// The generator for `seed`.
    pub const fn new(seed: u64) -> Self {
        Self(seed)
    }

    /// 64 uniform bits.
    pub const fn next_u64(&mut self) -> u64 {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.0 ^ (self.0 >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ (mixed >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
        mixed ^ (mixed >> 31)
    }

    /// Uniform in `0..bound`, or 0 if that is empty.
    pub const fn below(&mut self, bound: usize) -> usize {
        ((self.next_u64() as u128 * bound as u128) >> 64) as usize
    }

    /// Uniform in 0..1.
    pub const fn uniform(&mut self) -> f32 {
        (self.next_u64() >> 40) as u32 as f32 / (1 << 24) as f32
    }

    /// Normal, with mean 0 and variance 1.
    pub fn normal(&mut self) -> f32 {
        libm::sqrtf(-2.0 * libm::logf(1.0 - self.uniform()))
            * libm::cosf(core::f32::consts::TAU * self.uniform())
    }

    /// Puts `items` in a uniformly random order.
    pub fn shuffle<T>(&mut self, items: &mut [T]) {
        for last in (1..items.len()).rev() {
            items.swap(last, self.below(last + 1));
        }
    }
}
