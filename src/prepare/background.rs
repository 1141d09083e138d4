//! Telling ink from the surface that it lies on.

use super::Ink;
use super::surface::{LONGEST_RUN, Surface, range};

/// Border pixels sampled along each side.
const SAMPLES: usize = 8;
/// Grey levels below which a frame holds only rounding noise.
const FAINTEST_INK: i32 = 4;

/// The brightness of the empty surface, as a plane, so that light may fall off across the frame.
#[derive(Clone, Copy)]
pub(super) struct Plane {
    /// All three in 1/65536 of a grey level.
    origin: i32,
    per_column: i32,
    per_row: i32,
}

impl Plane {
    /// The level at a pixel of the frame.
    #[inline]
    pub fn at(&self, x: usize, y: usize) -> i32 {
        ((self.origin + self.per_column * x as i32 + self.per_row * y as i32) >> 16).clamp(0, 255)
    }

    /// How many pixels of a row may share one level. Inner loops then work on bytes alone.
    pub fn run(&self) -> usize {
        ((2 << 16) / self.per_column.unsigned_abs().max(1) as usize).clamp(1, LONGEST_RUN)
    }
}

/// A frame's background, and how its ink differs from it.
pub(super) struct Background {
    pub plane: Plane,
    /// XOR with this makes ink brighter than the background.
    pub flip: u8,
    /// Ink this faint is noise.
    pub noise: i32,
    /// The strongest ink.
    pub peak: i32,
    /// How far the border strays from the plane, but for two samples either way.
    pub unevenness: i32,
    /// Whether half of the border lies exactly on the plane, as in a drawing.
    pub is_flat: bool,
}

impl Background {
    /// `None` for a blank frame.
    #[inline(never)]
    pub fn of(frame: &impl Surface, ink: Ink) -> Option<Self> {
        let mut residuals = [0; 4 * SAMPLES];
        let plane = fit_border(frame, ink, &mut residuals);
        let (darker, lighter) = extremes(frame, &plane);
        let dark = match ink {
            Ink::Either => darker > lighter,
            Ink::Dark => true,
            Ink::Light => false,
        };
        let (flip, peak) = if dark { (0xff, darker) } else { (0, lighter) };
        let unevenness = residuals[4 * SAMPLES - 3] - residuals[2];
        let is_flat = residuals[SAMPLES + 1] == residuals[3 * SAMPLES - 2];
        // A symbol that touches the border is not noise.
        for residual in &mut residuals {
            *residual = if 3 * residual.abs() > peak { 0 } else { residual.abs() };
        }
        sort(&mut residuals);
        // Where there is grain, it is a photograph, which may also have soft shadows and ruled lines.
        let grain = residuals[2 * SAMPLES];
        let noise = if grain == 0 { 0 } else { (5 * grain).max(peak / 4).min(peak / 2) };
        (peak >= FAINTEST_INK).then_some(Self { plane, flip, noise, peak, unevenness, is_flat })
    }

    /// Whether nothing but the background lies along the border.
    pub fn is_plain(&self) -> bool {
        8 * self.unevenness <= self.peak
    }

    /// The level that a flipped pixel at this place has when it holds no ink.
    #[inline]
    pub fn level(&self, x: usize, y: usize) -> i32 {
        self.plane.at(x, y) ^ i32::from(self.flip)
    }
}

/// The plane through most of the border's samples. It leaves each one's offset from that in `samples`.
#[inline(always)]
fn fit_border(frame: &impl Surface, ink: Ink, samples: &mut [i32; 4 * SAMPLES]) -> Plane {
    let [width, height] = frame.size();
    let (right, bottom) = (width - 1, height - 1);
    let place = |index: usize| {
        let along = |length: usize| (2 * (index % SAMPLES) + 1) * length / (2 * SAMPLES);
        match index / SAMPLES {
            0 => (0, along(height)),
            1 => (right, along(height)),
            2 => (along(width), 0),
            _ => (along(width), bottom),
        }
    };
    for (index, sample) in samples.iter_mut().enumerate() {
        let (x, y) = place(index);
        *sample = frame.pixel(x, y).map_or(0, i32::from);
    }
    let (sides, ends) = samples.split_at(2 * SAMPLES);
    let (per_column, per_row) = (slope(sides, right), slope(ends, bottom));
    for (index, sample) in samples.iter_mut().enumerate() {
        let (x, y) = place(index);
        *sample -= (per_column * x as i32 + per_row * y as i32) >> 16;
    }
    sort(samples);
    // With a known polarity, the background is found even where ink covers most of the border.
    let level = match ink {
        Ink::Either => samples[2 * SAMPLES],
        Ink::Dark => samples[3 * SAMPLES],
        Ink::Light => samples[SAMPLES],
    };
    samples.iter_mut().for_each(|sample| *sample -= level);
    Plane { origin: level << 16, per_column, per_row }
}

/// The slope between two opposite sides. Light changes every pair of samples alike; ink on one
/// side changes only some of them, or changes them by more than light does.
#[inline(never)]
fn slope(opposite: &[i32], distance: usize) -> i32 {
    const STEEPEST_LIGHT: i32 = 160;
    let mut rises = [0; SAMPLES];
    for (rise, (near, far)) in
        rises.iter_mut().zip(opposite.iter().zip(opposite.iter().skip(SAMPLES)))
    {
        *rise = far - near;
    }
    sort(&mut rises);
    let (rise, spread) = (rises[SAMPLES / 2], rises[SAMPLES - 2] - rises[1]);
    if spread > rise.abs() || rise.abs() > STEEPEST_LIGHT {
        0
    } else {
        (rise << 16) / (distance as i32).max(1)
    }
}

/// How far the darkest pixel lies below the plane, and the lightest above it.
#[inline(always)]
fn extremes(frame: &impl Surface, plane: &Plane) -> (i32, i32) {
    let (mut darker, mut lighter) = (0, 0);
    frame.for_each_run(plane.run(), |x, y, pixels| {
        let (low, high) = range(pixels);
        let level = plane.at(x + pixels.len() / 2, y);
        darker = darker.max(level - low);
        lighter = lighter.max(high - level);
    });
    (darker, lighter)
}

/// An insertion sort: `sort_unstable` would add kilobytes, and a panic, to firmware.
#[inline(never)]
pub(super) fn sort(values: &mut [i32]) {
    for next in 1..values.len() {
        let mut sorted = &mut values[..=next];
        while let [.., before, last] = sorted
            && before > last
        {
            core::mem::swap(before, last);
            sorted.split_off_last_mut();
        }
    }
}
