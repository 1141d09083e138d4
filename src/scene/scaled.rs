//! A frame's brightness at the resolution of the examples.

use bytemuck::cast_slice_mut;

use crate::prepare::Frame;

/// Evenly spaced pixels along one axis. Each averages its share of the frame, or one of the frame's
/// pixels if that is more, as the pixels of an example do. The frame's border goes on outwards.
#[derive(Clone, Copy)]
pub(super) struct Ruler {
    /// Where pixel 0 starts, if the frame starts at 0, and the distance to the next.
    pub origin: f32,
    pub pitch: f32,
}

impl Ruler {
    /// The 256ths of the frame's pixels that a pixel averages.
    fn length(self, size: usize) -> usize {
        ((256.0 * self.pitch) as usize).clamp(256, 256 * size)
    }

    /// The first of them.
    fn start(self, index: isize, size: usize) -> usize {
        let middle = 256.0 * (self.origin + (index as f32 + 0.5) * self.pitch);
        ((middle - (self.length(size) / 2) as f32) as usize).min(256 * size - self.length(size))
    }
}

/// The words that [`scale`] needs for a frame of this width, and rows of `width` pixels.
pub(super) const fn spare_words(frame_width: usize, width: usize) -> usize {
    width + 2 * (frame_width + 2)
}

/// Fills `pixels`, in rows of `width`, from the row and the column `first` of the two rulers.
#[cfg_attr(on_demand, inline)]
pub(super) fn scale(
    frame: &Frame,
    [down, across]: [Ruler; 2],
    first: [isize; 2],
    width: usize,
    pixels: &mut [u8],
    spare: &mut [u32],
) {
    let (tall, wide) = (down.length(frame.height()), across.length(frame.width()));
    let start = |x: usize| across.start(first[1] + x as isize, frame.width());
    let (left, right) = (start(0) / 256, (start(width - 1) + wide).div_ceil(256));
    let (starts, spare) = spare.split_at_mut(width);
    (0..width).for_each(|x| starts[x] = (start(x) - 256 * left) as u32);
    let (totals, spare) = spare.split_at_mut(right - left + 2);
    let (sums, levels) = cast_slice_mut::<u32, u16>(spare).split_at_mut(right - left + 1);
    let levels = &mut cast_slice_mut(levels)[..right - left];
    let (per_row, per_column) = (256.0 / tall as f32, (1 << 32) / wide as u64);
    for (y, row) in pixels.chunks_exact_mut(width).enumerate() {
        let top = down.start(first[0] + y as isize, frame.height());
        let covered =
            |place: usize| ((place.clamp(top, top + tall) - top) as f32 * per_row + 0.5) as u16;
        sums.fill(128);
        for line in top / 256..(top + tall).div_ceil(256) {
            let weight = covered(256 * line + 256) - covered(256 * line);
            frame.read_grey(left, line, levels);
            sums.iter_mut()
                .zip(&*levels)
                .for_each(|(sum, level)| *sum += weight * u16::from(*level));
        }
        if wide == 256 {
            for (pixel, start) in row.iter_mut().zip(&*starts) {
                let (pair, part) = (&sums[*start as usize / 256..][..2], start % 256);
                *pixel =
                    ((u32::from(pair[0]) * (256 - part) + u32::from(pair[1]) * part) >> 16) as u8;
            }
            continue;
        }
        // With running totals, a pixel costs the same however many it averages.
        let mut total = 0;
        for (before, sum) in totals.iter_mut().zip(sums.iter().chain(&[0])) {
            (*before, total) = (total, total + u32::from(sum >> 8));
        }
        let before = |place: u32| {
            let pair = &totals[place as usize / 256..][..2];
            256 * pair[0] + place % 256 * (pair[1] - pair[0])
        };
        for (pixel, start) in row.iter_mut().zip(&*starts) {
            let sum = before(start + wide as u32) - before(*start);
            *pixel = ((u64::from(sum) * per_column + (1 << 31)) >> 32) as u8;
        }
    }
}
