//! Sums and means over square blocks of `u8` pixels.

use bytemuck::cast_slice_mut;

use crate::simd::{Backend, Copies, Simd, dispatch};

/// Rows of pixels that are a whole number of blocks high and wide.
#[derive(Clone, Copy)]
pub struct Pixels<'a> {
    pub bytes: &'a [u8],
    pub rows: usize,
    pub row_stride: usize,
    pub row_len: usize,
    pub channels: usize,
}

/// Sums each channel of each block, whose `side` is 4, 8 or 16. `spare` has half a word for each
/// element of a row.
pub fn sum(backend: Backend, side: usize, pixels: Pixels, spare: &mut [u32], sums: &mut [u32]) {
    match side {
        4 => sum_with_side::<4>(backend, pixels, spare, sums),
        8 => sum_with_side::<8>(backend, pixels, spare, sums),
        _ => sum_with_side::<16>(backend, pixels, spare, sums),
    }
}

/// The nearest means to the [`sum`]s of blocks of this side.
pub fn means(backend: Backend, side: usize, sums: &[u32], means: &mut [u8]) {
    let bits = 2 * side.ilog2();
    dispatch!(backend, _s => for (mean, sum) in means.iter_mut().zip(sums) {
        *mean = ((sum + (1 << bits >> 1)) >> bits) as u8;
    });
}

fn sum_with_side<const SIDE: usize>(
    backend: Backend,
    pixels: Pixels,
    spare: &mut [u32],
    sums: &mut [u32],
) {
    let Pixels { bytes, rows, row_stride, row_len, channels } = pixels;
    let len = row_len / SIDE;
    dispatch!(backend, Copies::Dots, s => for row in 0..rows / SIDE {
        let lines = core::array::from_fn(|line| &bytes[(row * SIDE + line) * row_stride..][..row_len]);
        let sums = &mut sums[row * len..][..len];
        if channels == 1 {
            sum_grey_row::<_, SIDE>(s, lines, spare, sums);
        } else {
            sum_colour_row::<SIDE>(lines, channels, cast_slice_mut(spare), sums);
        }
    });
}

/// A lane sums four pixels across and all of them down.
#[inline(always)]
fn sum_grey_row<S: Simd, const SIDE: usize>(
    s: S,
    lines: [&[u8]; SIDE],
    spare: &mut [u32],
    sums: &mut [u32],
) {
    let quads = if SIDE == 4 { &mut *sums } else { &mut spare[..lines[0].len() / 4] };
    for (index, quads) in quads.chunks_mut(S::LANES).enumerate() {
        let mut sum = s.zero();
        for line in lines {
            sum = s.sum_u8(sum, s.load_first(&line[index * S::BYTES..], 4 * quads.len()));
        }
        if quads.len() == S::LANES {
            s.store_words(sum, quads)
        } else {
            s.store_first(sum, cast_slice_mut(quads))
        }
    }
    if SIDE > 4 {
        sums.iter_mut()
            .zip(spare.chunks_exact(SIDE / 4))
            .for_each(|(sum, quads)| *sum = quads.iter().sum());
    }
}

#[inline(always)]
fn sum_colour_row<const SIDE: usize>(
    lines: [&[u8]; SIDE],
    channels: usize,
    columns: &mut [u16],
    sums: &mut [u32],
) {
    for (index, [a, b, c, d]) in lines.as_chunks().0.iter().enumerate() {
        for (column, ((a, b), (c, d))) in
            columns.iter_mut().zip(a.iter().zip(*b).zip(c.iter().zip(*d)))
        {
            let above = if index == 0 { 0 } else { *column };
            *column = above + u16::from(*a) + u16::from(*b) + u16::from(*c) + u16::from(*d);
        }
    }
    for (sums, block) in sums.chunks_exact_mut(channels).zip(columns.chunks_exact(SIDE * channels))
    {
        for (channel, sum) in sums.iter_mut().enumerate() {
            *sum = (0..SIDE).map(|x| u32::from(block[x * channels + channel])).sum();
        }
    }
}
