//! The picture presets' first layers on a microcontroller: filters, their rectifying and their means
//! in one pass over each row.
//!
//! A `Layer` gives the same bits, as every float is rounded in its order. These need a third of its
//! instructions and scratch, and none of its 15 KB of code.

use bytemuck::cast_slice_mut;

use super::job::{BLOCK, Blocks, Grid, Job, Parameters, Window};
use crate::simd::chip::Block;
use crate::simd::{Backend, for_each_below};

/// Pixels from one placement to the next.
const STRIDE: usize = 2;

/// One packed block of square `i8` filters.
#[derive(Clone, Copy)]
pub struct Strokes<'a> {
    pub words: &'a [u32],
    pub side: usize,
    /// What a coefficient's unit stands for.
    pub scale: f32,
}

impl Strokes<'_> {
    /// The products along the top of `pixels`, whose rows have `width`.
    #[inline(always)]
    fn multiply(&self, pixels: &[u8], width: usize, sums: &mut [Block]) {
        let grid = Grid {
            bytes: pixels,
            map_bytes: pixels.len(),
            line_stride: width,
            rows: 1,
            row_pitch: STRIDE * sums.len(),
            columns: sums.len(),
            column_pitch: STRIDE,
        };
        let window = Window { lines: self.side, line_bytes: self.side };
        let job = Job::new(Backend::current(), grid, window, &Parameters::NONE);
        let blocks = Blocks { words: self.words, block_words: self.words.len(), count: BLOCK };
        let job = Job { response_step: BLOCK, ..job };
        super::chip::products::<false>(&job, &blocks, cast_slice_mut(sums));
    }

    #[inline(always)]
    fn response(&self, sum: u32) -> f32 {
        sum as i32 as f32 * self.scale * (1.0 / 255.0)
    }

    /// The means of the responses' magnitudes over 3x3 placements, at every second one, for an image of
    /// rows of `width`. `sums` has room for a row of placements.
    #[cfg_attr(on_demand, inline)]
    pub fn mean_magnitudes(
        &self,
        (pixels, width): (&[u8], usize),
        sums: &mut [Block],
        means: &mut [[f32; BLOCK]],
    ) {
        let columns = sums.len() / 2;
        for y in 0..=2 * (means.len() / columns) {
            self.multiply(&pixels[STRIDE * y * width..], width, sums);
            let [first, rest @ ..] = sums else { return };
            // The across sums take the place of the first of their own two products.
            let pairs = rest.as_chunks_mut::<2>().0;
            for filter in 0..BLOCK {
                let mut left = self.response(first[filter]).abs();
                for [middle, right] in &mut *pairs {
                    let right = self.response(right[filter]).abs();
                    middle[filter] = (left + self.response(middle[filter]).abs() + right).to_bits();
                    left = right;
                }
            }
            // An even row ends one row of means, and starts the next.
            let (above, below) = means.split_at_mut(y.div_ceil(2) * columns);
            let open = above.rchunks_exact_mut(columns).next().unwrap_or_default();
            for (means, [across, _]) in open.iter_mut().zip(&*pairs) {
                for (mean, across) in means.iter_mut().zip(across) {
                    *mean += f32::from_bits(*across);
                    if y % 2 == 0 {
                        *mean /= 9.0;
                    }
                }
            }
            for (means, [across, _]) in below.iter_mut().zip(&*pairs).filter(|_| y % 2 == 0) {
                *means = bytemuck::cast(*across);
            }
        }
    }

    /// For four filters in each of the four places of a 2x2 step, so that one placement gives a quarter
    /// of a region. Hands `take` the means over 4x4 of each filter's positive and negative responses,
    /// for an image that is padded with zeros by half the filters' side.
    #[inline(always)]
    pub fn rectified_means(
        &self,
        square: &[[u8; SQUARE]],
        scratch: &mut [u32],
        mut take: impl FnMut(usize, [f32; SIGNED]),
    ) {
        const MARGIN: usize = BAND / 2;
        scratch[..ROW_WORDS].fill(0);
        let (band, rest) = scratch[..ROW_WORDS].split_at_mut(BAND_WORDS);
        let (sums, above) = rest.split_at_mut((CELLS + 1) * BLOCK);
        let band: &mut [[u8; SQUARE + BAND]] = cast_slice_mut(band).as_chunks_mut().0;
        let (sums, above): (&mut [Block], &mut [[Lanes; 2]]) =
            (cast_slice_mut(sums), cast_slice_mut(above));
        for y in 0..CELLS + 1 {
            for (line, pixels) in band.iter_mut().enumerate() {
                let row = square.get((STRIDE * y + line).wrapping_sub(MARGIN));
                pixels[MARGIN..][..SQUARE].copy_from_slice(row.unwrap_or(&[0; SQUARE]));
            }
            self.multiply(band.as_flattened(), SQUARE + BAND, sums);
            // For each sign and each of the two rows, the sums of the last placement's two columns.
            let mut left = [[[0.0; 4]; 2]; 2];
            for (x, (sums, above)) in sums.iter().zip(&mut *above).enumerate() {
                let (sums, mut means) = (sums.as_chunks().0, [0.0; SIGNED]);
                let parts = |place: usize| self.parts(sums[place]);
                let (a, b, c, d) = (parts(0), parts(1), parts(2), parts(3));
                for_each_below!(0 1; SIGNS, sign => {
                    let (a, b, c, d) = (a[sign], b[sign], c[sign], d[sign]);
                    let (top, bottom) = (add(add(left[sign][0], a), b), add(add(left[sign][1], c), d));
                    let sums = add(add(above[sign], top), bottom);
                    for filter in 0..4 {
                        means[2 * filter + sign] = sums[filter] * (1.0 / 16.0);
                    }
                    (left[sign], above[sign]) = ([add(a, b), add(c, d)], add(top, bottom));
                });
                if y > 0 && x > 0 {
                    take((y - 1) * CELLS + x - 1, means);
                }
            }
        }
    }

    /// The positive responses, and the negative ones' magnitudes.
    #[inline(always)]
    fn parts(&self, sums: [u32; 4]) -> [Lanes; SIGNS] {
        let mut parts = [[0.0; 4]; SIGNS];
        for filter in 0..4 {
            let response = self.response(sums[filter]);
            // A true maximum is a call on most chips.
            let positive = if sums[filter] as i32 > 0 { response } else { 0.0 };
            (parts[0][filter], parts[1][filter]) = (positive, positive - response);
        }
        parts
    }
}

/// A value for each of four filters.
type Lanes = [f32; 4];
const SIGNS: usize = 2;

#[inline(always)]
fn add(a: Lanes, b: Lanes) -> Lanes {
    [a[0] + b[0], a[1] + b[1], a[2] + b[2], a[3] + b[3]]
}

/// The sides of the image of [`Strokes::rectified_means`], of its filters and of its result, which has `SIGNED` channels.
const SQUARE: usize = 32;
const BAND: usize = 8;
const CELLS: usize = SQUARE / STRIDE;
const SIGNED: usize = 8;

/// The scratch of [`Strokes::rectified_means`]: a band of the padded image, its products, and the sums
/// over the upper half of each region.
pub const ROW_WORDS: usize = BAND_WORDS + (CELLS + 1) * (BLOCK + SIGNED);
const BAND_WORDS: usize = BAND * (SQUARE + BAND) / 4;
