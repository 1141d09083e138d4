//! Resampling a symbol's ink onto an upright square grid.

use super::background::Background;
use super::pose::{ONE, Pose};
use super::surface::{Surface, range};
use crate::kernels::math::{quotient, whole_root as root};

/// Positions are in 1/4096 of a pixel, which leaves room for a grid far larger than the frame.
const FRACTION_BITS: u32 = 12;
const PIXEL: i32 = 1 << FRACTION_BITS;

/// Fills a square of `side` pixels that covers `span` tenths of a standard deviation.
#[inline(always)]
pub(super) fn sample(
    frame: &impl Surface,
    background: &Background,
    pose: &Pose,
    side: usize,
    span: u8,
    square: &mut [u8],
) {
    let step = |spread: i32| {
        // Halfway between keeping the proportions and discarding them.
        let blended = root(spread as u64 * pose.spread_x.max(pose.spread_y) as u64) / (ONE / PIXEL);
        (blended / side.max(1) as i32 * i32::from(span) / 10).max(1)
    };
    let (step_x, step_y) = (step(pose.spread_x), step(pose.spread_y));
    let shear = ((i64::from(pose.slant) * i64::from(step_y)) >> 16) as i32;
    let half = |step: i32| step * (side as i32 - 1) / 2;
    let mut row_x = pose.x / (ONE / PIXEL) - half(step_x) - half(shear);
    let mut y = pose.y / (ONE / PIXEL) - half(step_y);

    // Up to two pixels a step, bilinear taps touch every pixel; beyond, thin strokes would be missed.
    let is_fine = step_x.max(step_y) <= 2 * PIXEL;
    let cell = [step_x.max(PIXEL), step_y.max(PIXEL)];
    let gain = (255 << 16) / (background.peak - background.noise).max(1) as u32;
    for row in square.chunks_mut(side.max(1)) {
        if is_fine {
            interpolate(frame, background, [row_x, y], step_x, gain, row);
        } else {
            for (index, pixel) in (0..).zip(row) {
                let at = [row_x + index * step_x, y];
                let ink = ink_around(frame, background, at, cell, pose.slant) * (gain >> 8);
                *pixel = (ink >> 16).min(255) as u8;
            }
        }
        (row_x, y) = (row_x + shear, y + step_y);
    }
}

/// The mean ink of a leaning cell around a point, in 1/256 of a level.
#[inline(never)]
fn ink_around(
    frame: &impl Surface,
    background: &Background,
    [x, y]: [i32; 2],
    [width, height]: [i32; 2],
    slant: i32,
) -> u32 {
    // From here on, a pixel reaches from its index to the next.
    let (left, top) = (x + (PIXEL - width) / 2, y + (PIXEL - height) / 2);
    let touched = |start: i32, len: i32, pixels: usize| {
        (start >> FRACTION_BITS).max(0)
            ..((start + len + PIXEL - 1) >> FRACTION_BITS).min(pixels as i32).max(0)
    };
    let (mut sum, size) = (0, frame.size());
    for row in touched(top, height, size[1]) {
        let left = left + ((i64::from(slant) * i64::from(row * PIXEL - y)) >> 16) as i32;
        let columns = touched(left, width, size[0]);
        let pixels = frame.run(columns.start as usize, row as usize, columns.len());
        let (Some(first), Some(last)) = (pixels.clone().next(), pixels.clone().next_back()) else {
            continue;
        };
        let level = background.level(columns.start as usize + columns.len() / 2, row as usize);
        let empty = (level + background.noise).min(255) as u8;
        let ink = |pixel: u8| u32::from((pixel ^ background.flip).saturating_sub(empty));
        // The parts of the two end pixels that lie outside the cell.
        let outside = ink(first) * (left - columns.start * PIXEL).max(0) as u32
            + ink(last) * (columns.end * PIXEL - left - width).max(0) as u32;
        let across = u64::from(pixels.map(ink).sum::<u32>()) * PIXEL as u64 - u64::from(outside);
        sum += across * ((top + height).min((row + 1) * PIXEL) - top.max(row * PIXEL)) as u64;
    }
    quotient(sum, (width as u64 * height as u64) >> 8) as u32
}

/// Fills a row with the ink between pixels, from a point on. There is none outside the frame.
#[inline(never)]
fn interpolate(
    frame: &impl Surface,
    background: &Background,
    [mut x, y]: [i32; 2],
    step: i32,
    gain: u32,
    row: &mut [u8],
) {
    let line = (y >> FRACTION_BITS) as usize;
    let squares = frame.squares(line);
    // Blending is linear, so one flip of the result stands for those of four pixels.
    let (sign, offset) = if background.flip == 0 { (1, 0) } else { (-1, 255 << 16) };
    for pixel in row {
        let column = (x >> FRACTION_BITS) as usize;
        let above = if let Some([a, b, c, d]) = squares(column) {
            let corners = [a.into(), b.into(), c.into(), d.into()];
            ((offset + sign * bilinear(corners, x, y)) >> 16) - background.level(column, line)
        } else {
            at_edge(frame, background, x, y)
        };
        *pixel = (((above - background.noise).max(0) as u32 * gain) >> 16).min(255) as u8;
        x += step;
    }
}

/// In 1/65536 of a level.
#[inline(always)]
fn bilinear([top_left, top_right, bottom_left, bottom_right]: [i32; 4], x: i32, y: i32) -> i32 {
    let blend = |a: i32, b: i32, at: i32| (a << 8) + (b - a) * ((at >> (FRACTION_BITS - 8)) & 0xff);
    blend(blend(top_left, top_right, x), blend(bottom_left, bottom_right, x), y)
}

/// How far a point lies above the background, where some of its four pixels are outside the frame.
#[inline(never)]
fn at_edge(frame: &impl Surface, background: &Background, x: i32, y: i32) -> i32 {
    let (column, row) = ((x >> FRACTION_BITS) as usize, (y >> FRACTION_BITS) as usize);
    let (next_column, next_row) = (column.wrapping_add(1), row.wrapping_add(1));
    if next_column > frame.size()[0] || next_row > frame.size()[1] {
        return 0;
    }
    let level = background.level(next_column, next_row);
    let mut corners = [level; 4];
    for (at, corner) in corners.iter_mut().enumerate() {
        if let Some(pixel) = frame.pixel(column.wrapping_add(at % 2), row.wrapping_add(at / 2)) {
            *corner = i32::from(pixel ^ background.flip);
        }
    }
    (bilinear(corners, x, y) >> 16) - level
}

/// Brings the strongest pixel to 255: averaging leaves a thin stroke faint.
pub(super) fn stretch(square: &mut [u8], lift_shadows: bool) {
    let strongest = range(square).1.max(1);
    let gain = (255u32 << 16).div_ceil(strongest as u32);
    square.iter_mut().for_each(|pixel| *pixel = ((u32::from(*pixel) * gain) >> 16) as u8);
    if lift_shadows {
        square.iter_mut().for_each(|pixel| *pixel = SQUARE_ROOTS[usize::from(*pixel)]);
    }
}

static SQUARE_ROOTS: [u8; 256] = {
    let mut roots = [0; 256];
    let mut level = 0;
    while level < roots.len() {
        roots[level] = root(255 * level as u64) as u8;
        level += 1;
    }
    roots
};
