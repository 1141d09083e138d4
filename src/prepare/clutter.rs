//! What touches the border and is no symbol: a bezel, a table's edge, a shadow, or noise.

use super::background::{Background, sort};
use super::pose::{ONE, Pose};
use super::surface::{Surface, range};

/// The places that are probed along a side.
const PROBES: usize = 16;

/// Place `index` of `count`, spread evenly over `length` pixels.
fn spaced(index: usize, count: usize, length: usize) -> usize {
    (2 * index + 1) * length / (2 * count)
}

/// The frame as seen from its left, right, top or bottom.
#[derive(Clone, Copy)]
struct Side<'s, S>(&'s S, usize);

impl<S: Surface> Side<'_, S> {
    /// Its length, and the frame's depth behind it.
    fn size(&self) -> [usize; 2] {
        let [width, height] = self.0.size();
        if self.1 < 2 { [height, width] } else { [width, height] }
    }

    #[inline(never)]
    fn level(&self, along: usize, depth: usize) -> i32 {
        let depth = if self.1 % 2 == 1 { self.size()[1].wrapping_sub(depth + 1) } else { depth };
        let (x, y) = if self.1 < 2 { (depth, along) } else { (along, depth) };
        self.0.pixel(x, y).map_or(0, i32::from)
    }

    fn probe(&self, index: usize, depth: usize) -> i32 {
        self.level(spaced(index, PROBES, self.size()[0]), depth)
    }

    fn cut(&self, depth: usize) -> S {
        let ([width, height], near) = (self.0.size(), if self.1 % 2 == 1 { 0 } else { depth });
        if self.1 < 2 {
            self.0.crop(near, 0, width - depth, height)
        } else {
            self.0.crop(0, near, width, height - depth)
        }
    }
}

/// The frame without the things that run along its sides from a corner, if a gap parts them
/// from the rest. A symbol that touches the border has no such gap.
#[inline(never)]
pub(super) fn cut_off<S: Surface>(whole: &S, background: &Background) -> Option<S> {
    const GRID: usize = 7;
    // Such corners are the flat background of something large.
    if background.is_flat && background.is_plain() || has_equal_corners(whole, 0) {
        return None;
    }
    let ([width, height], mut levels) = (whole.size(), [0; GRID * GRID]);
    for (index, level) in levels.iter_mut().enumerate() {
        let (x, y) = (spaced(index % GRID, GRID, width), spaced(index / GRID, GRID, height));
        *level = Side(whole, 0).level(y, x);
    }
    sort(&mut levels);
    // Clutter may take most of the border, but not most of the frame.
    let mut paper = levels[levels.len() / 2];
    if background.is_plain() {
        // Then it is a bezel all round, which may take half. What looks like ink is the paper.
        paper = levels[if background.flip == 0 { levels.len() * 3 / 4 } else { levels.len() / 4 }];
        if 3 * (paper - background.plane.at(width / 2, height / 2)).abs() <= background.peak {
            return None;
        }
    }
    let mut contrast = (paper - levels[0]).max(levels[levels.len() - 1] - paper);
    for index in 0..4 * PROBES {
        contrast =
            contrast.max((Side(whole, index / PROBES).probe(index % PROBES, 0) - paper).abs());
    }
    let is_ink = |level: i32| 3 * (level - paper).abs() > contrast;

    let (mut frame, mut cuts) = (*whole, [0; 4]);
    for _ in 0..4 {
        let (mut side, mut most) = (Side(&frame, 0), 0);
        for other in (0..4).map(|which| Side(&frame, which)) {
            let inked = |index: &usize| is_ink(other.probe(*index, 0));
            let count = (0..PROBES).filter(inked).count();
            if count > most && (inked(&0) || inked(&(PROBES - 1))) {
                (side, most) = (other, count);
            }
        }
        if most < 2 {
            break;
        }
        let (deepest, mut depths) = (side.size()[1], [0; PROBES]);
        for (index, depth) in depths.iter_mut().enumerate() {
            while (*depth as usize) < deepest && is_ink(side.probe(index, *depth as usize)) {
                *depth += 1;
            }
        }
        sort(&mut depths);
        // Far longer runs lie in the clutter of the next side.
        let longest = 2 * depths.get(PROBES - most.div_ceil(2))? + deepest as i32 / 8;
        let depth = *depths.iter().rfind(|depth| **depth <= longest)? as usize + 1 + deepest / 40;
        cuts[side.1 % 4] += depth;
        frame = (2 * depth < deepest).then(|| side.cut(depth))?;
    }
    // A straight cut beside a slanted edge may graze the symbol, so the gap can lie beyond it.
    let has_gap = |which: usize| {
        let (side, first) = (Side(whole, which), cuts[if which < 2 { 2 } else { 0 }]);
        let is_clear =
            |along| (0..=cuts[which]).rev().any(|depth| !is_ink(side.level(along, depth)));
        (first..first + Side(&frame, which).size()[0]).all(is_clear)
    };
    (cuts.iter().any(|cut| *cut > 0) && (0..4).all(has_gap)).then_some(frame)
}

/// Whether what lies inside a plain border is a symbol on a panel, and not the texture or the hole
/// of a large thing that is itself the symbol.
#[inline(always)]
pub(super) fn is_on_a_panel<S: Surface>(
    (whole, outside): (&S, &Background),
    (inner, inside): (&S, &Background),
    pose: &Pose,
) -> bool {
    let ([width, height], whole) = (inner.size(), whole.size());
    let is_wide = |spread: i32, side: usize| spread / (ONE / 8) >= side as i32;
    2 * width * height > whole[0] * whole[1]
        && 3 * inside.peak > outside.peak
        && !(is_wide(pose.spread_x, width)
            && is_wide(pose.spread_y, height)
            && pose.is_solid(inside))
}

/// Whether the frame has one level beside nearly all its corners, as a drawing has and noise has not.
#[inline(never)]
fn has_equal_corners<S: Surface>(frame: &S, tolerance: i32) -> bool {
    let level = |index: usize| Side(frame, index / 2).probe(index % 2 * (PROBES - 1), 0);
    let like =
        |first| (0..8).filter(move |index| (level(*index) - level(first)).abs() <= tolerance);
    (0..3).any(|first| like(first).count() >= 7)
}

/// Whether what was taken for ink is only noise: the border is about as rough as the ink is strong,
/// or half as rough while the ink is everywhere.
#[inline(never)]
pub(super) fn is_noise<S: Surface>(frame: &S, background: &Background, pose: &Pose) -> bool {
    let [width, height] = frame.size();
    // Ink that is spread evenly has a standard deviation of 0.29 sides.
    let fills = |spread: i32, side: usize| spread >= side as i32 * (ONE * 6 / 25 + 1);
    let gain = if fills(pose.spread_x, width) && fills(pose.spread_y, height) { 8 } else { 4 };
    // Second differences ignore a slope of the light.
    let is_rough = |index: &usize| {
        let probe = |step: usize| Side(frame, index % 4).probe(index / 4 + step, 0);
        gain * (probe(0) - 2 * probe(1) + probe(2)).abs() > background.peak
    };
    let places = 0..4 * (PROBES - 2);
    // A thing that fills the frame makes the border rough too, but leaves its corners alone.
    !has_equal_corners(frame, background.peak / 48)
        && width.min(height) >= PROBES
        && 5 * places.clone().filter(is_rough).count() > 2 * places.len()
}

/// Whether it is only uneven light: one solid patch, and no line through it meets a sharp edge on
/// both sides. Vignetting has no edge, and a shadow has one.
#[inline(never)]
pub(super) fn is_shading<S: Surface>(frame: &S, background: &Background, pose: &Pose) -> bool {
    const STEPS: usize = 32;
    if !pose.is_solid(background) {
        return false;
    }
    // Three rows and three columns through the patch, and one of each through the middle of the frame.
    // As words, they are cleared by the routine that all firmware has.
    let mut words = [0u32; 8 * STEPS / 4];
    let lines: &mut [[u8; STEPS]; 8] = bytemuck::must_cast_mut(&mut words);
    for (index, line) in lines.iter_mut().enumerate() {
        let side = Side(frame, index / 4 * 2);
        let (middle, spread) =
            if index < 4 { (pose.y, pose.spread_y) } else { (pose.x, pose.spread_x) };
        let [length, depth] = side.size();
        let along = match index as i32 % 4 {
            3 => length as i32 / 2,
            line => (middle + spread * (line - 1)) / ONE,
        };
        for (step, level) in line.iter_mut().enumerate() {
            let along = (along.max(0) as usize).min(length - 1);
            *level = side.level(along, step * (depth - 1) / (STEPS - 1)) as u8;
        }
    }
    let (low, high) = range(lines.as_flattened());
    // Without noise, even a faint step is an edge.
    let sharp =
        (high - low) / if background.is_flat || has_equal_corners(frame, 0) { 16 } else { 3 };
    !lines.iter().any(|line| {
        let rises = || line.windows(3).map(|levels| i32::from(levels[2]) - i32::from(levels[0]));
        rises().any(|rise| rise > sharp) && rises().any(|rise| -rise > sharp)
    })
}
