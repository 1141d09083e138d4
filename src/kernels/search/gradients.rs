//! A grey picture at half its size, and its gradient at any point.
//!
//! The picture is read as a cubic B-spline over its pixels. That smooths a little, evenly in all
//! directions, and depends on 4 x 4 pixels: four words, which is all that has to be gathered.
//!
//! ```text
//! for each of a batch's points:  copy its four words       (one point at a time)
//! for all points at once:        weigh the sixteen bytes   (a point in each lane)
//! ```
//!
//! The arithmetic is unfused `f32` in a fixed order, so every backend gives the same bits.

use bytemuck::must_cast_slice_mut;

use crate::simd::{Backend, Simd, dispatch};

/// Points that are handled together.
pub const BATCH: usize = 64;

/// A number for each point of a batch.
pub type Reals = [f32; BATCH];

/// A vector for each point of a batch. `x` runs right and `y` down.
#[derive(Clone, Copy)]
pub struct Vectors<const N: usize = BATCH> {
    pub x: [f32; N],
    pub y: [f32; N],
}

/// Rows of grey pixels. The middle of the first is at 0, 0.
#[derive(Clone, Copy)]
pub struct Grey<'a> {
    pub bytes: &'a [u8],
    pub height: usize,
    pub width: usize,
    pub row_stride: usize,
}

/// `array::from_fn` as a loop that is sure to be inlined, and so vectorised.
macro_rules! each {
    ($index:ident => $value:expr) => {
        each!($index < $crate::kernels::search::gradients::BATCH => $value)
    };
    ($index:ident < $len:expr => $value:expr) => {{
        let mut values = [Default::default(); $len];
        for $index in 0..values.len() {
            values[$index] = $value;
        }
        values
    }};
}
pub(crate) use each;

/// Unlike `f32::clamp`, two instructions. NaN gives `low`.
#[inline(always)]
pub fn bounded(value: f32, low: f32, high: f32) -> f32 {
    let value = if value > low { value } else { low };
    if value < high { value } else { high }
}

/// The nearest integer to a number below 2^22, by an addition that leaves no room for a fraction.
#[inline(always)]
pub fn nearest(value: f32) -> i32 {
    const SHIFT: f32 = 12_582_912.0;
    (value + SHIFT).to_bits() as i32 - SHIFT.to_bits() as i32
}

/// Writes `from` at half its size, rounded up, under the filter 1 3 3 1 in both directions.
#[cfg_attr(on_demand, inline)]
pub fn halve(backend: Backend, from: Grey, to: &mut [u8]) {
    const RUN: usize = 256;
    dispatch!(backend, _s => for (y, row) in to.chunks_mut(from.width.div_ceil(2)).enumerate() {
        let line = |index: usize| {
            let y = (2 * y + index).saturating_sub(1).min(from.height - 1);
            &from.bytes[y * from.row_stride..][..from.width]
        };
        let lines = [line(0), line(1), line(2), line(3)];
        // Sums down the columns, from the one before the run's first to the one after its last.
        let mut sums = [0u16; 2 * RUN + 2];
        for (index, run) in row.chunks_mut(RUN).enumerate() {
            let (first, end) = (2 * RUN * index, 2 * (RUN * index + run.len()) + 1);
            let (start, skipped) = (first.saturating_sub(1), usize::from(first == 0));
            let len = end.min(from.width) - start;
            let [a, b, c, d] = lines;
            let (a, b) = (&a[start..][..len], &b[start..][..len]);
            let (c, d) = (&c[start..][..len], &d[start..][..len]);
            let inside = &mut sums[skipped..][..len];
            for x in 0..len {
                let middle = u16::from(b[x]) + u16::from(c[x]);
                inside[x] = u16::from(a[x]) + 3 * middle + u16::from(d[x]);
            }
            let last = inside[len - 1];
            sums[0] = sums[skipped];
            sums[skipped + len..2 * run.len() + 2].fill(last);
            let pairs = sums.as_chunks::<2>().0;
            for ((pixel, [a, b]), [c, d]) in run.iter_mut().zip(pairs).zip(&pairs[1..]) {
                *pixel = ((a + 3 * (b + c) + d + 32) >> 6) as u8;
            }
        }
    });
}

/// The gradients at `points`, in grey levels a pixel. The border's pixels are taken to go on
/// outwards, and from a pixel beyond them the gradient is 0.
#[cfg_attr(on_demand, inline)]
pub fn gradients(backend: Backend, grey: Grey, points: &Vectors) -> Vectors {
    dispatch!(backend, _s => {
        let (right, bottom) = (grey.width as f32 + 1.0, grey.height as f32 + 1.0);
        let x: Reals = each!(i => bounded(points.x[i], -2.0, right));
        let y: Reals = each!(i => bounded(points.y[i], -2.0, bottom));
        let columns: [i32; BATCH] = each!(i => nearest(x[i] - 0.5));
        let rows: [i32; BATCH] = each!(i => nearest(y[i] - 0.5));

        let mut words = [[0; BATCH]; 4];
        let inner = [grey.width.saturating_sub(3), grey.height.saturating_sub(3)];
        for i in 0..BATCH {
            let (left, top) = ((columns[i] - 1) as usize, (rows[i] - 1) as usize);
            let patch = if left < inner[0] && top < inner[1] {
                let patch = &grey.bytes[top * grey.row_stride + left..];
                let word = |row: usize| bytemuck::pod_read_unaligned(&patch[row * grey.row_stride..][..4]);
                [word(0), word(1), word(2), word(3)]
            } else {
                patch_at_border(grey, columns[i], rows[i])
            };
            for row in 0..4 {
                words[row][i] = patch[row];
            }
        }

        let mut found = Vectors { x: [0.0; BATCH], y: [0.0; BATCH] };
        for i in 0..BATCH {
            let (across, down) = (Spline::at(x[i] - columns[i] as f32), Spline::at(y[i] - rows[i] as f32));
            let (mut values, mut slopes) = ([0.0; 4], [0.0; 4]);
            for row in 0..4 {
                let pixels = unpack(words[row][i]);
                (values[row], slopes[row]) = (weigh(across.value, pixels), weigh(across.slope, pixels));
            }
            (found.x[i], found.y[i]) = (weigh(down.value, slopes), weigh(down.slope, values));
        }
        found
    })
}

/// The pixels from the one before `at` to the second after it, held within a line of `size`.
#[inline(always)]
fn around(at: i32, size: usize) -> Option<[usize; 4]> {
    let clamped = |step: i32| ((at + step).max(0) as usize).min(size - 1);
    (-1..size as i32).contains(&at).then(|| [clamped(-1), clamped(0), clamped(1), clamped(2)])
}

#[inline(never)]
fn patch_at_border(grey: Grey, column: i32, row: i32) -> [u32; 4] {
    let Some((rows, columns)) = around(row, grey.height).zip(around(column, grey.width)) else {
        return [0; 4];
    };
    rows.map(|y| u32::from_le_bytes(columns.map(|x| grey.bytes[y * grey.row_stride + x])))
}

/// The columns of a [`Strip`].
pub const STRIP: usize = 32;

/// As [`gradients`], for points in the same columns on ever lower rows. A row of pixels is gathered
/// and weighed across once, for all the points that it lies under.
pub struct Strip<'a> {
    grey: Grey<'a>,
    /// Each column's word: where it starts, and the weights of its bytes.
    starts: [usize; STRIP],
    across: [[[f32; STRIP]; 4]; 2],
    /// The values and slopes of the last rows, by the row's index modulo 4, and the next row to read.
    rows: [[[f32; STRIP]; 2]; 4],
    next: usize,
}

impl<'a> Strip<'a> {
    /// `grey` is at least four pixels wide.
    #[inline(always)]
    pub fn new(grey: Grey<'a>, x: &[f32; STRIP]) -> Self {
        let (mut starts, mut across) = ([0; STRIP], [[[0.0; STRIP]; 4]; 2]);
        for i in 0..STRIP {
            let column = nearest(x[i] - 0.5);
            let Some(pixels) = around(column, grey.width) else { continue };
            let spline = Spline::at(x[i] - column as f32);
            starts[i] = pixels[0].min(grey.width - 4);
            for tap in 0..4 {
                across[0][pixels[tap] - starts[i]][i] += spline.value[tap];
                across[1][pixels[tap] - starts[i]][i] += spline.slope[tap];
            }
        }
        Self { grey, starts, across, rows: [[[0.0; STRIP]; 2]; 4], next: 0 }
    }

    #[inline(always)]
    pub fn gradients(&mut self, y: f32) -> Vectors<STRIP> {
        let row = nearest(y - 0.5);
        let Some(rows) = around(row, self.grey.height) else {
            return Vectors { x: [0.0; STRIP], y: [0.0; STRIP] };
        };
        for y in self.next.max(rows[0])..rows[3] + 1 {
            let line = &self.grey.bytes[y * self.grey.row_stride..][..self.grey.width];
            let words: [u32; STRIP] = each!(i < STRIP => {
                bytemuck::pod_read_unaligned(&line[self.starts[i]..self.starts[i] + 4])
            });
            for (sums, [a, b, c, d]) in self.rows[y % 4].iter_mut().zip(&self.across) {
                *sums = each!(i < STRIP => weigh([a[i], b[i], c[i], d[i]], unpack(words[i])));
            }
        }
        self.next = rows[3] + 1;
        let (down, row) = (Spline::at(y - row as f32), |tap: usize| &self.rows[rows[tap] % 4]);
        let [a, b, c, d] = [row(0), row(1), row(2), row(3)];
        Vectors {
            x: each!(i < STRIP => weigh(down.value, [a[1][i], b[1][i], c[1][i], d[1][i]])),
            y: each!(i < STRIP => weigh(down.slope, [a[0][i], b[0][i], c[0][i], d[0][i]])),
        }
    }
}

#[inline(always)]
fn unpack(word: u32) -> [f32; 4] {
    let byte = |index: u32| (word >> (8 * index) & 0xff) as i32 as f32;
    [byte(0), byte(1), byte(2), byte(3)]
}

/// The weights of four pixels in a row, for a point between the middle two.
struct Spline {
    value: [f32; 4],
    slope: [f32; 4],
}

impl Spline {
    #[inline(always)]
    fn at(fraction: f32) -> Self {
        let (t, u) = (fraction, 1.0 - fraction);
        let (tt, uu) = (0.5 * t * t, 0.5 * u * u);
        let inner = |t: f32, tt: f32| 2.0 / 3.0 + tt * (t - 2.0);
        Self {
            value: [uu * u * (1.0 / 3.0), inner(t, tt), inner(u, uu), tt * t * (1.0 / 3.0)],
            slope: [-uu, 3.0 * tt - 2.0 * t, 2.0 * u - 3.0 * uu, tt],
        }
    }
}

#[inline(always)]
fn weigh(weights: [f32; 4], values: [f32; 4]) -> f32 {
    (weights[0] * values[0] + weights[1] * values[1])
        + (weights[2] * values[2] + weights[3] * values[3])
}

/// Gradients this weak, in grey levels a pixel, may be the rounding of the levels.
pub const NOISE: f32 = 0.3;

/// Gradients as vectors of length 1, or shorter where they are nearly as weak as [`NOISE`].
#[inline(always)]
pub fn directions<S: Simd, const N: usize>(s: S, gradients: &Vectors<N>) -> Vectors<N> {
    let Vectors { x, y } = gradients;
    let mut factors: [f32; N] = each!(i < N => x[i] * x[i] + y[i] * y[i] + NOISE * NOISE);
    for bytes in must_cast_slice_mut::<f32, u8>(&mut factors).chunks_exact_mut(S::BYTES) {
        s.store(s.div_f32(s.splat_f32(1.0), s.sqrt_f32(s.load(bytes))), bytes);
    }
    Vectors { x: each!(i < N => x[i] * factors[i]), y: each!(i < N => y[i] * factors[i]) }
}
