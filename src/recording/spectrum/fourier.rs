//! The fast Fourier transform, in one short loop for every size, since flash is scarce on a chip.
//!
//! It is the radix-2 transform by decimation in time. Two of its stages run at once, which halves
//! the loads and stores and rounds as they would apart.

/// The real and the imaginary part.
pub type Complex = [f32; 2];

/// The steps in a whole turn, and so the most real values in a transform.
pub const LONGEST: usize = 2048;
const QUARTER: usize = LONGEST / 4;

/// The sine of each step of a quarter turn, by its series: `libm` has no `const` form.
static SINES: [f32; QUARTER + 1] = {
    let (mut sines, mut step) = ([0.0; QUARTER + 1], 0);
    while step <= QUARTER {
        let angle = core::f64::consts::TAU * step as f64 / LONGEST as f64;
        let (mut sum, mut term, mut order) = (0.0, angle, 1.0);
        while order < 25.0 {
            sum += term;
            term *= -angle * angle / ((order + 1.0) * (order + 2.0));
            order += 2.0;
        }
        (sines[step], step) = (sum as f32, step + 1);
    }
    sines
};

/// A clockwise turn by some of [`LONGEST`] steps, less its whole quarters.
#[inline(always)]
pub fn turn(steps: usize) -> Complex {
    [SINES[QUARTER - steps % QUARTER], -SINES[steps % QUARTER]]
}

#[inline(always)]
fn quarter_on([re, im]: Complex) -> Complex {
    [im, -re]
}

#[cfg(not(arm_helium))]
#[inline(always)]
fn times(a: Complex, b: Complex) -> Complex {
    [a[0] * b[0] - a[1] * b[1], a[0] * b[1] + a[1] * b[0]]
}

#[inline(always)]
fn butterfly(a: Complex, b: Complex) -> [Complex; 2] {
    [[a[0] + b[0], a[1] + b[1]], [a[0] - b[0], a[1] - b[1]]]
}

/// Transforms a power of two of values in place, from 4 to half of [`LONGEST`].
#[inline(always)]
pub fn transform(values: &mut [Complex]) {
    let bits = values.len().trailing_zeros();
    for at in 0..values.len() {
        let reversed = ((at as u32).reverse_bits() >> (32 - bits)) as usize;
        if at < reversed {
            values.swap(at, reversed);
        }
    }
    // The first one or two stages turn by whole quarters only.
    let mut done = if bits % 2 == 1 && cfg!(not(arm_helium)) { 2 } else { 4 };
    for four in values.as_chunks_mut().0 {
        let [a, b, c, d] = *four;
        let ([a, b], [c, d]) = (butterfly(a, b), butterfly(c, d));
        let ([first, third], [second, fourth]) = (butterfly(a, c), butterfly(b, quarter_on(d)));
        *four = if done == 2 { [a, b, c, d] } else { [first, second, third, fourth] };
    }
    while done < values.len() {
        done = join(values, done);
    }
}

/// Makes one transform of each two of `len` values, and returns its length.
#[cfg(arm_helium)]
#[inline(always)]
fn join(values: &mut [Complex], len: usize) -> usize {
    use core::array::from_fn;

    use crate::simd::butterflies::four;
    let pace = 2 * QUARTER / len;
    if len == 4 {
        let [root, _] = turn(pace);
        four(values, len, 0, &[[1.0, root, 0.0, -root], [0.0, -root, -1.0, -root]]);
    }
    for at in (0..len / 8).map(|group| 4 * group) {
        let turns: [Complex; 4] = from_fn(|lane| turn((at + lane) * pace));
        let [re, im] = [0, 1].map(|part| turns.map(|turn| turn[part]));
        four(values, len, at, &[re, im]);
        four(values, len, at + len / 2, &[im, re.map(|re| -re)]);
    }
    2 * len
}

/// Makes one transform of each four of `len` values, and returns its length.
#[cfg(not(arm_helium))]
#[inline(always)]
fn join(values: &mut [Complex], len: usize) -> usize {
    let pace = QUARTER / len;
    for at in 0..len {
        let (inner, outer) = (turn(2 * at * pace), turn(at * pace));
        let inner = if 2 * at < len { inner } else { quarter_on(inner) };
        for block in values.chunks_exact_mut(4 * len) {
            let (front, back) = block.split_at_mut(2 * len);
            let ((a, b), (c, d)) = (front.split_at_mut(len), back.split_at_mut(len));
            let [first, second] = butterfly(a[at], times(inner, b[at]));
            let [third, fourth] = butterfly(c[at], times(inner, d[at]));
            [a[at], c[at]] = butterfly(first, times(outer, third));
            [b[at], d[at]] = butterfly(second, times(quarter_on(outer), fourth));
        }
    }
    4 * len
}
