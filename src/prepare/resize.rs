//! Scaling a whole frame to a small grey square, and turning that.

use super::Frame;
use crate::simd::CHIP;

/// The longest side of a result.
const LONGEST: usize = 64;
/// The frame's columns that are read at a time.
const RUN: usize = if CHIP { 16 } else { 64 };
/// The angles at which a picture is tried when rotation is ignored.
pub(crate) const TURNS: usize = 24;

/// Which pixels of the result a line of the frame falls on. Each averages a stretch as long as its
/// own share of the frame, or one pixel if that is more, which then interpolates linearly.
struct Axis {
    /// Places are in 1/256 of a pixel of the frame.
    starts: [i32; LONGEST],
    length: i32,
    /// 2^24 / `length`, rounded up.
    gain: i32,
    side: usize,
    /// The first pixel of the result that the lines so far have not finished.
    unfinished: usize,
}

impl Axis {
    fn new(lines: usize, side: usize) -> Self {
        let whole = 256 * lines as i32;
        let length = (whole / side as i32).max(256);
        let start = |index: usize| (2 * index as i32 + 1) * whole / (2 * side as i32) - length / 2;
        let starts = core::array::from_fn(|index| start(index.min(side)).clamp(0, whole - length));
        Self { starts, length, gain: ((1 << 24) + length - 1) / length, side, unfinished: 0 }
    }

    /// Hands `take` each pixel that the next line falls on, and its weight. A pixel's weights add up to 256.
    #[inline(always)]
    fn spread(&mut self, line: usize, mut take: impl FnMut(usize, u16)) {
        let (near, far) = (256 * line as i32, 256 * (line as i32 + 1));
        for index in self.unfinished..self.side {
            let start = self.starts[index];
            if start >= far {
                break;
            }
            let covered =
                |place: i32| (((place - start).clamp(0, self.length) * self.gain) >> 16).min(256);
            match covered(far) - covered(near) {
                0 => {}
                weight => take(index, weight as u16),
            }
            if start + self.length <= far {
                self.unfinished = index + 1;
            }
        }
    }
}

impl Frame<'_> {
    /// Scales the frame's brightness to `SIDE` x `SIDE`, whatever its proportions, by averaging.
    /// `SIDE` is at most 64. It takes 17 KB of stack at most, and 11 KB on a microcontroller.
    ///
    /// ```
    /// use ventral::prepare::{Format, Frame};
    ///
    /// let mut square = [[0; 2]; 2];
    /// Frame::new(&[0, 100, 200, 200], 4, 1, Format::Grey)?.resize(&mut square);
    /// assert_eq!(square, [[50, 200]; 2]);
    /// # Ok::<(), ventral::Error>(())
    /// ```
    pub fn resize<const SIDE: usize>(&self, square: &mut [[u8; SIDE]; SIDE]) {
        const { assert!(SIDE > 0 && SIDE <= LONGEST, "a square has 1 to 64 pixels a side") };
        // A chip has one copy for all sides.
        if const { CHIP } {
            self.resize_within::<LONGEST>(SIDE, square.as_flattened_mut());
        } else {
            self.resize_within::<SIDE>(SIDE, square.as_flattened_mut());
        }
    }

    #[cfg_attr(chip, inline(never))]
    #[cfg_attr(not(chip), inline(always))]
    fn resize_within<const ROOM: usize>(&self, side: usize, square: &mut [u8]) {
        let rounded = |sum: u16| ((sum + 128) >> 8) as u8;
        let (mut across, mut down) =
            (Axis::new(self.width(), side), Axis::new(self.height(), side));
        // Both passes add whole lines, which vectorises, so the second works on columns.
        let mut columns = [[0u16; ROOM]; ROOM];
        for left in (0..self.width()).step_by(RUN) {
            let (count, mut levels) = (RUN.min(self.width() - left), [0; RUN]);
            let mut rows = [[0u16; RUN]; ROOM];
            down.unfinished = 0;
            for y in 0..self.height() {
                self.read_grey(left, y, &mut levels[..count]);
                down.spread(y, |row, weight| add(&mut rows[row], &levels, weight));
            }
            #[expect(clippy::needless_range_loop, reason = "it walks across all rows")]
            for x in 0..count {
                let levels: [u8; ROOM] = core::array::from_fn(|y| rounded(rows[y][x]));
                across
                    .spread(left + x, |column, weight| add(&mut columns[column], &levels, weight));
            }
        }
        for (y, row) in square.chunks_exact_mut(side).enumerate() {
            row.iter_mut().zip(&columns).for_each(|(pixel, column)| *pixel = rounded(column[y]));
        }
    }

    /// The largest square in the middle.
    pub(crate) fn middle(&self) -> Self {
        let side = self.width().min(self.height());
        self.part((self.width() - side) / 2, (self.height() - side) / 2, side, side)
    }
}

#[inline(always)]
fn add<const N: usize>(sums: &mut [u16; N], levels: &[u8; N], weight: u16) {
    for (sum, level) in sums.iter_mut().zip(levels) {
        *sum += weight * u16::from(*level);
    }
}

/// Fills `to` with the disc inside `from`, turned by `turn` of [`TURNS`] steps. The corners, which a
/// turn does not keep, continue the rim outwards, so that it makes no edge.
pub(crate) fn turn<const FROM: usize, const TO: usize>(
    from: &[[u8; FROM]; FROM],
    turn: usize,
    to: &mut [[u8; TO]; TO],
) {
    const QUARTER: usize = TURNS / 4;
    const SINES: [f32; QUARTER + 1] =
        [0.0, 0.258_819, 0.5, core::f32::consts::FRAC_1_SQRT_2, 0.866_025_4, 0.965_925_8, 1.0];
    let first = (SINES[turn % QUARTER], SINES[QUARTER - turn % QUARTER]);
    let (sine, cosine) = (0..turn / QUARTER).fold(first, |(sine, cosine), _| (cosine, -sine));
    let (scale, middle) = (FROM as f32 / TO as f32, (FROM - 1) as f32 / 2.0);
    let (rim, offset) = (middle - 1.0, |at: usize| (at as f32 - (TO - 1) as f32 / 2.0) * scale);
    for (y, row) in to.iter_mut().enumerate() {
        for (x, pixel) in row.iter_mut().enumerate() {
            let (u, v) = (offset(x), offset(y));
            let inward = rim / crate::simd::sqrt(u * u + v * v).max(rim);
            let place = |along: f32| (256.0 * (middle + inward * along)) as u32 as usize;
            let (x, y) = (place(cosine * u - sine * v), place(sine * u + cosine * v));
            let blend = |a: usize, b: usize, at: usize| a * (256 - at % 256) + b * (at % 256);
            let along = |row: &[u8; FROM]| blend(row[x / 256].into(), row[x / 256 + 1].into(), x);
            *pixel = ((blend(along(&from[y / 256]), along(&from[y / 256 + 1]), y) + (1 << 15))
                >> 16) as u8;
        }
    }
}
