//! The pooled parts of the pictures' sketches: 4x4 cells of eight channels, cell by cell.

use bytemuck::pod_read_unaligned;

use super::standard::{CHANNELS, SIDE};

/// Adds up a cell's channels in 16 bits each, so a chip takes two at a time and a host all eight.
type Sums = [u16; CHANNELS];

/// Pools `Standard`'s planes of bytes, or of floats, by windows of 6x6 cells that taper.
#[inline]
pub fn of_symbol<const FLOAT: bool>(features: &[u8], sketch: &mut [u8]) {
    const STARTS: [usize; 4] = [0, 3, 7, 10];
    const TAPER: [u16; 6] = [1, 3, 4, 4, 3, 1];
    let words = &features.as_chunks::<4>().0[..SIDE * SIDE * if FLOAT { 8 } else { 2 }];
    // The rows are pooled first, along whole planes.
    for (top, sketch) in STARTS.into_iter().zip(sketch.as_chunks_mut::<{ 4 * CHANNELS }>().0) {
        let mut columns = [[0u16; 4 * SIDE]; CHANNELS / 4];
        for (plane, sums) in columns.iter_mut().enumerate() {
            for (y, weight) in (top..).zip(TAPER) {
                let row = |plane: usize| &words[(plane * SIDE + y) * SIDE..][..SIDE];
                for (at, sum) in sums.iter_mut().enumerate() {
                    let feature = match FLOAT {
                        true => pod_read_unaligned::<f32>(&row(4 * plane + at % 4)[at / 4]) as u8,
                        false => row(plane).as_flattened()[at],
                    };
                    *sum += weight * u16::from(feature & 127);
                }
            }
        }
        for (left, cell) in STARTS.into_iter().zip(sketch.as_chunks_mut().0) {
            let mut sums: Sums = [0; _];
            for (x, weight) in (left..).zip(TAPER) {
                for (channel, sum) in sums.iter_mut().enumerate() {
                    *sum += weight * columns[channel / 4][4 * x + channel % 4];
                }
            }
            *cell = sums.map(|sum| (sum >> 8) as u8);
        }
    }
}

/// Pools the middle 8x8 cells of one of `Photo`'s maps, moved by up to a cell each way. The outer
/// ones count less, as in its match.
#[inline]
pub fn of_photograph(map: &[u8], width: usize, shift: usize, sketch: &mut [u8]) {
    const FOCUS: [u16; 4] = [6, 8, 8, 6];
    let [top, left] = [shift / 3, shift % 3].map(|way| width / 2 - 5 + (way + 1) % 3);
    let cells = map.as_chunks::<CHANNELS>().0;
    for (at, pooled) in sketch.as_chunks_mut::<CHANNELS>().0.iter_mut().enumerate() {
        let (y, x, mut sums): (_, _, Sums) = (at / 4, at % 4, [0; _]);
        let corner = (top + 2 * y) * width + left + 2 * x;
        for cell in [corner, corner + 1, corner + width, corner + width + 1] {
            sums = core::array::from_fn(|at| sums[at] + u16::from(cells[cell][at] & 127));
        }
        let weight = FOCUS[y] * FOCUS[x];
        *pooled = sums.map(|sum| ((sum * weight) >> 8) as u8);
    }
}
