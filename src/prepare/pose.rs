//! Where the ink is, how large, and how slanted: its first and second moments.

use super::background::Background;
use super::surface::Surface;
use crate::kernels::math::{quotient, whole_root as root};

/// One pixel, or a slant of 45 degrees, in the fixed point of this module.
pub(super) const ONE: i32 = 1 << 16;
/// Handwriting leans up to about this far. More is part of the symbol, as in a diagonal arrow.
const STEEPEST_SLANT: i64 = ONE as i64 * 2 / 5;
/// Each round drops the specks that the last one showed to be far from the symbol.
const ROUNDS: usize = 4;

/// The place and shape of a symbol, in 1/65536 of a pixel.
#[derive(Clone, Copy)]
pub(super) struct Pose {
    pub x: i32,
    pub y: i32,
    /// Columns that the symbol leans per row.
    pub slant: i32,
    /// Standard deviations, the horizontal one with the slant removed.
    pub spread_x: i32,
    pub spread_y: i32,
    pub mass: u64,
}

/// Weights saturate early, so that the outline sets the pose and the shading does not.
fn heaviest(background: &Background) -> u8 {
    (background.peak / 4) as u8
}

impl Pose {
    /// Whether the ink fills most of its outline, as a patch does and strokes do not.
    #[inline(never)]
    pub fn is_solid(&self, background: &Background) -> bool {
        // A full rectangle has 12 times the product of its standard deviations.
        let product = (self.spread_x as u64 * self.spread_y as u64) >> 32;
        self.mass >= 8 * product * u64::from(heaviest(background))
    }

    /// `None` if no ink is strong enough.
    #[inline(always)]
    pub fn of(frame: &impl Surface, background: &Background) -> Option<Self> {
        let [width, height] = frame.size();
        let mut region = [0, 0, width, height];
        let mut found = None;
        for _ in 0..ROUNDS {
            let Some(pose) = Moments::of(frame, background, region).pose(region) else { break };
            found = Some(pose);
            let reach = (pose.spread_x.max(pose.spread_y) / (ONE / 4)) as usize + 2;
            let (x, y) = ((pose.x / ONE) as usize, (pose.y / ONE) as usize);
            let [left, top, right, bottom] = region;
            let around = [
                left.max(x.saturating_sub(reach)),
                top.max(y.saturating_sub(reach)),
                right.min(x + reach + 1),
                bottom.min(y + reach + 1),
            ];
            if around.iter().eq(&region) {
                break;
            }
            region = around;
        }
        found
    }
}

/// Sums of weight times powers of the coordinates, which count from the region's corner.
#[derive(Default)]
struct Moments {
    mass: u64,
    x: u64,
    y: u64,
    xx: u64,
    xy: u64,
    yy: u64,
}

impl Moments {
    #[inline(always)]
    fn of(
        frame: &impl Surface,
        background: &Background,
        [left, top, right, bottom]: [usize; 4],
    ) -> Self {
        let floor =
            (background.noise * 3 / 2).max(background.peak / 64).min(background.peak * 5 / 8);
        let heaviest = heaviest(background);
        let mut sums = Self::default();
        frame.crop(left, top, right - left, bottom - top).for_each_run(
            background.plane.run(),
            |x, y, pixels| {
                let empty =
                    (background.level(left + x + pixels.len() / 2, top + y) + floor).min(255) as u8;
                let (mut mass, mut first, mut second) = (0u32, 0u32, 0u32);
                for (offset, pixel) in (0..).zip(pixels) {
                    let weight =
                        u32::from((pixel ^ background.flip).saturating_sub(empty).min(heaviest));
                    mass += weight;
                    first += weight * offset;
                    second += weight * offset * offset;
                }
                if mass != 0 {
                    sums.add_run(x as u32, y as u32, mass, first, second);
                }
            },
        );
        sums
    }

    fn add_run(&mut self, x: u32, y: u32, mass: u32, first: u32, second: u32) {
        let (about_x, about_y) = (first + mass * x, mass * y);
        self.mass += u64::from(mass);
        self.x += u64::from(about_x);
        self.y += u64::from(about_y);
        self.xx += u64::from(second) + u64::from(about_x + first) * u64::from(x);
        self.xy += u64::from(about_x) * u64::from(y);
        self.yy += u64::from(about_y) * u64::from(y);
    }

    #[inline(always)]
    fn pose(&self, [left, top, ..]: [usize; 4]) -> Option<Pose> {
        let mass = Some(self.mass).filter(|mass| *mass > 0)?;
        let mean = |sum: u64| fixed_quotient(sum, mass);
        let (x, y) = (mean(self.x), mean(self.y));
        // A pixel is a unit square, which also keeps a single one from having no size.
        let pixel = i64::from(ONE / 12);
        let xx = (mean(self.xx) - ((x * x) >> 16)).max(0) + pixel;
        let yy = (mean(self.yy) - ((y * y) >> 16)).max(0) + pixel;
        let xy = mean(self.xy) - ((x * y) >> 16);
        // Dividing by the larger variance keeps a flat, slightly tilted symbol from being sheared.
        let lean = quotient(xy.unsigned_abs() * (ONE as u64 * 9 / 10), xx.max(yy) as u64) as i64;
        let slant = lean.min(STEEPEST_SLANT) * xy.signum();
        let upright_xx = (xx - ((slant * (2 * xy - ((slant * yy) >> 16))) >> 16)).max(pixel);
        let [spread_x, spread_y] =
            [root(upright_xx as u64 * ONE as u64), root(yy as u64 * ONE as u64)];
        Some(Pose {
            x: x as i32 + left as i32 * ONE,
            y: y as i32 + top as i32 * ONE,
            slant: slant as i32,
            spread_x,
            spread_y,
            mass: self.mass,
        })
    }
}

/// In the fixed point of this module.
#[inline(never)]
fn fixed_quotient(sum: u64, mass: u64) -> i64 {
    let whole = quotient(sum, mass);
    ((whole << 16) + quotient((sum - whole * mass) << 16, mass)) as i64
}
