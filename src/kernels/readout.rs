//! From pooled sums to a layer's output: scaling, roots, rounding and storing.

use bytemuck::{Pod, cast_slice, cast_slice_mut, must_cast_slice_mut};

use super::math::{CHAINS, map, quotient, root, whole_root};
use crate::simd::chip::{Chip, Tiles};
use crate::simd::{
    Backend, CHIP, Lattice, LatticeMut, MAX_LANES, Response, Simd, Unrolled, dispatch, sqrt,
};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Root {
    None,
    Square,
    Cube,
    Fourth,
}

/// A response stands for `root(word * 2^shift * scale / count) / full_scale`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Readout {
    /// Whether responses are integer sums.
    pub integer: bool,
    pub shift: u32,
    pub scale: f32,
    pub count: u32,
    pub root: Root,
    /// The pixel value that means 1.
    pub full_scale: f32,
}

impl Readout {
    /// Responses that are their own values.
    pub const PLAIN: Self =
        Self { integer: false, shift: 0, scale: 1.0, count: 1, root: Root::None, full_scale: 1.0 };

    /// The value of one unshifted sum.
    #[inline(always)]
    pub fn value(&self, sum: f32) -> f32 {
        let mean = sum * self.scale / self.count as f32;
        let rooted = match self.root {
            Root::None => mean,
            Root::Square => sqrt(mean),
            Root::Cube => libm::cbrtf(mean),
            Root::Fourth => sqrt(sqrt(mean)),
        };
        rooted / self.full_scale
    }

    #[inline(always)]
    fn values<S: Simd>(self, s: S, words: S::Vector) -> S::Vector {
        let sums = if self.integer { s.i32_to_f32(words) } else { words };
        let (scale, count) = (self.scale * (1u32 << self.shift) as f32, self.count as f32);
        let means = s.mul_f32(sums, s.splat_f32(scale / count));
        let rooted = match self.root {
            Root::None if self.count.is_power_of_two() => means,
            // A true division makes the mean of equal values that value.
            Root::None => s.div_f32(s.mul_f32(sums, s.splat_f32(scale)), s.splat_f32(count)),
            Root::Square => s.sqrt_f32(means),
            Root::Cube => root(s, means, 3.0),
            Root::Fourth => s.sqrt_f32(s.sqrt_f32(means)),
        };
        s.mul_f32(rooted, s.splat_f32(1.0 / self.full_scale))
    }

    /// What a shifted sum is divided by.
    fn divisor(&self) -> u32 {
        ((self.count - 1) >> self.shift) + 1
    }
}

/// Replaces responses by their values.
#[cfg_attr(on_demand, inline)]
pub fn decode(backend: Backend, readout: &Readout, responses: &mut [Response]) {
    let (readout, bytes) = (*readout, cast_slice_mut::<_, u8>(responses));
    dispatch!(backend, s => map!(s, bytes, words => readout.values(s, words)));
}

/// Pooled responses on their way to a row of the output: the first `channels` of each site's `depth`
/// go to every `target_step`-th element.
#[derive(Clone, Copy)]
pub struct Row<'a> {
    pub backend: Backend,
    pub readout: &'a Readout,
    pub responses: &'a [Response],
    pub sites: usize,
    pub depth: usize,
    pub channels: usize,
    pub target_step: usize,
}

pub type Writer<O> = fn(&Row, &mut [O]);

/// How one kind of response becomes fixed-point output.
#[derive(Clone, Copy)]
pub struct Writers {
    pub bytes: Writer<u8>,
    pub halves: Writer<u16>,
}

/// Through `f32`, clamped to 0..=1.
pub const ROUNDED: Writers = Writers { bytes: rounded_u8, halves: rounded_u16 };
/// Integer sums of `u8` differences, correctly rounded without needing a floating-point unit.
pub const EXACT_MEANS: Writers = Writers { bytes: exact_mean_u8, halves: exact_u16::<false> };
/// The same for sums of their squares.
pub const EXACT_ROOTS: Writers = Writers { bytes: exact_root_u8, halves: exact_u16::<true> };

/// An output element, which is the low bytes of a lane.
trait Narrow: Pod {
    fn from_lane(word: u32) -> Self;
}

impl Narrow for u8 {
    fn from_lane(word: u32) -> Self {
        word as Self
    }
}

impl Narrow for u16 {
    fn from_lane(word: u32) -> Self {
        word as Self
    }
}

impl Narrow for u32 {
    fn from_lane(word: u32) -> Self {
        word
    }
}

#[inline(always)]
fn store<S: Simd, O: Narrow>(s: S, lanes: S::Vector, target: &mut [O]) {
    let target = must_cast_slice_mut(target);
    if const { size_of::<O>() == 1 } {
        s.store_narrowed(lanes, target)
    } else {
        s.store(lanes, target)
    }
}

#[inline(always)]
fn store_first<S: Simd, O: Narrow>(s: S, lanes: S::Vector, target: &mut [O]) {
    let target = must_cast_slice_mut(target);
    if const { size_of::<O>() == 1 } {
        s.store_first_narrowed(lanes, target)
    } else {
        s.store_first(lanes, target)
    }
}

/// Writes `$result` for each vector `$words` of the row.
macro_rules! write_each {
    ($row:ident => $target:ident, $s:ident, $words:ident => $result:expr) => {
        dispatch!($row.backend, $s => write($s, $row, $target, #[inline(always)] |$words| $result, #[inline(always)] |$words| {
            let $s = Unrolled::<_, CHAINS>($s);
            let _ = $s;
            $result
        }))
    };
}

#[inline(always)]
fn write<S: Simd, O: Narrow>(
    s: S,
    row: &Row,
    target: &mut [O],
    convert: impl Fn(S::Vector) -> S::Vector,
    convert_several: impl Fn([S::Vector; CHAINS]) -> [S::Vector; CHAINS],
) {
    let Row { sites, depth, channels, target_step, .. } = *row;
    let words: &[u32] = bytemuck::must_cast_slice(row.responses);
    if const { CHIP } {
        for site in 0..sites {
            let words = &words[site * depth..][..channels];
            for (word, element) in words.iter().zip(&mut target[site * target_step..][..channels]) {
                *element = O::from_lane(s.first_lane(convert(s.splat(*word))));
            }
        }
        return;
    }
    // Sites that touch, or have one channel, are one run, so that they fill the lanes.
    let (runs, len, spacing) = match depth {
        _ if depth == channels && depth == target_step => (1, sites * depth, 1),
        1 => (1, sites, target_step),
        _ => (sites, channels, 1),
    };
    let stores_lanes = spacing == 1 && size_of::<O>() != 2;
    let whole = if stores_lanes { len / S::LANES * S::LANES } else { 0 };
    macro_rules! convert_all {
        ($start:expr, $axes:expr, $len:expr, $store:ident) => {{
            let mut words = Lattice::new(&words[$start..], $axes(depth), S::LANES);
            let mut target = LatticeMut::new(&mut target[$start..], $axes(target_step), $len);
            while words.left(0) > 0 {
                let (mut words, mut target) = (words.take(0), target.take(0));
                while words.left(1) >= CHAINS {
                    // One check for all, since a branch between the chains would part them.
                    let (mut vectors, mut target) =
                        ([s.zero(); CHAINS], target.take_several(1, CHAINS));
                    for chain in 0..CHAINS {
                        vectors[chain] = s.load_words(words.take(1).first());
                    }
                    let vectors = convert_several(vectors);
                    for chain in 0..CHAINS {
                        $store(s, vectors[chain], target.take(1).first());
                    }
                }
                while words.left(1) > 0 {
                    $store(s, convert(s.load_words(words.take(1).first())), target.take(1).first());
                }
            }
        }};
    }
    if const { size_of::<O>() != 2 } && whole > 0 {
        // A site is at most a few vectors, so with several sites those make the inner loop.
        let vectors = (whole / S::LANES, S::LANES);
        let axes =
            |cell_step| if runs > 1 { [vectors, (runs, cell_step)] } else { [(1, 0), vectors] };
        convert_all!(0, axes, S::LANES, store);
    }
    if const { size_of::<O>() != 2 } && stores_lanes && runs > 1 {
        if whole < len {
            convert_all!(whole, |cell_step| [(1, 0), (runs, cell_step)], len - whole, store_first);
        }
        return;
    }
    for run in 0..runs {
        let (words, target) = (&words[run * depth..], &mut target[run * target_step..]);
        let mut first = whole;
        while first < len {
            let count = (len - first).min(S::LANES);
            let mut spilled = [0; MAX_LANES];
            s.store_words(
                convert(s.load_first(cast_slice(&words[first..]), 4 * count)),
                &mut spilled,
            );
            let mut target = LatticeMut::new(&mut target[first * spacing..], [(count, spacing)], 1);
            for word in &spilled[..count] {
                target.take(0).first()[0] = O::from_lane(*word);
            }
            first += S::LANES;
        }
    }
}

#[cfg_attr(on_demand, inline)]
pub fn reals(row: &Row, target: &mut [f32]) {
    let (readout, target) = (*row.readout, cast_slice_mut::<f32, u32>(target));
    write_each!(row => target, s, words => readout.values(s, words));
}

#[cfg_attr(on_demand, inline)]
pub fn sums(row: &Row, target: &mut [i32]) {
    let target = cast_slice_mut::<i32, u32>(target);
    write_each!(row => target, s, words => words);
}

#[inline(always)]
fn rounded<O: Narrow>(row: &Row, target: &mut [O], full_scale: f32) {
    let readout = *row.readout;
    write_each!(row => target, s, words => {
        let scaled = s.mul_f32(s.min_i32(s.max_i32(readout.values(s, words), s.zero()), s.splat_f32(1.0)), s.splat_f32(full_scale));
        s.f32_to_i32(s.add_f32(scaled, s.splat_f32(0.5)))
    });
}

#[cfg_attr(on_demand, inline)]
fn rounded_u8(row: &Row, target: &mut [u8]) {
    rounded(row, target, 255.0);
}

#[cfg_attr(on_demand, inline)]
fn rounded_u16(row: &Row, target: &mut [u16]) {
    rounded(row, target, 65535.0);
}

#[cfg_attr(on_demand, inline)]
fn exact_mean_u8(row: &Row, target: &mut [u8]) {
    exact_u8::<false>(row, target);
}

#[cfg_attr(on_demand, inline)]
fn exact_root_u8(row: &Row, target: &mut [u8]) {
    exact_u8::<true>(row, target);
}

/// Estimates may differ between backends; an integer comparison then settles the rounding.
#[inline(always)]
fn exact_u8<const ROOT: bool>(row: &Row, target: &mut [u8]) {
    let divisor = row.readout.divisor();
    let (sums, sizes) = ((cast_slice(row.responses), row.depth), [row.sites, row.channels]);
    if const { ROOT && CHIP } && Chip::roots(sums, (target, row.target_step), sizes, divisor) {
        return;
    }
    write_each!(row => target, s, sums => {
        let low = if ROOT { s.rough_root(sums, divisor) } else { s.rough_quotient(sums, divisor) };
        let high = s.add_i32(low, s.splat(1));
        // The least sum that rounds to `high`: (low + 1/2)^2 or low + 1/2, times the divisor.
        let (whole, rest) = if ROOT { (s.mul_i32(low, high), divisor.div_ceil(4)) } else { (low, divisor.div_ceil(2)) };
        s.if_less_i32(sums, s.add_i32(s.mul_i32(whole, s.splat(divisor)), s.splat(rest)), low, high)
    });
}

/// The root of a number below 2^36, rounded down. With an FPU, integers only settle its estimate.
#[inline(always)]
fn chip_root(square: u64) -> u64 {
    if cfg!(not(arm_fpu)) {
        return whole_root(square) as u64;
    }
    let mut root = ((4.0 * sqrt((square >> 4) as u32 as f32)) as u32).saturating_sub(1);
    while u64::from(root + 1).pow(2) <= square {
        root += 1;
    }
    root.into()
}

/// This needs 64 bits, and top layers are small, so it stays scalar.
fn exact_u16<const ROOT: bool>(row: &Row, target: &mut [u16]) {
    /// Twice 65535 / 255: the last bit is the one that rounds.
    const GAIN: u64 = 2 * 257;
    let Readout { count, shift, .. } = *row.readout;
    // In two steps of 32 bits where that is enough, as a chip's long division is slow or large.
    let divide = |dividend: u64| match (dividend >> 16, dividend as u32 & 0xffff) {
        (high @ ..=0xffff_ffff, low) if CHIP && (1..=0xffff).contains(&count) => {
            let (quotient, rest) = (high as u32 / count, high as u32 % count);
            u64::from(quotient) << 16 | u64::from((rest << 16 | low) / count)
        }
        _ => quotient(dividend, count.into()),
    };
    for site in 0..row.sites {
        let sums = &row.responses[site * row.depth..][..row.channels];
        for (sum, element) in sums.iter().zip(&mut target[site * row.target_step..]) {
            let sum = u64::from(sum.sum() as u32) << shift;
            let doubled = if ROOT {
                let square = divide(sum * GAIN * GAIN);
                if CHIP { chip_root(square) } else { square.isqrt() }
            } else {
                divide(sum * GAIN)
            };
            *element = doubled.div_ceil(2).min(u16::MAX.into()) as u16;
        }
    }
}
