//! The angles and scales at which a part is sought, and one pose among them.

use core::f32::consts::TAU;
use core::ops::RangeInclusive;

use crate::error::{Error, Result, ensure};
use crate::kernels::search::edges::{Equations, Motion};

/// The angles and the scales at which a [`Part`](super::Part) may appear.
///
/// ```
/// use ventral::search::Poses;
///
/// let tilted = Poses::UPRIGHT.degrees(-15.0..=15.0);
/// let any = Poses::ANY_ANGLE.scales(0.8..=1.25);
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
#[must_use]
pub struct Poses {
    degrees: [f32; 2],
    pub(super) scales: [f32; 2],
}

impl Poses {
    /// As the template is.
    pub const UPRIGHT: Self = Self { degrees: [0.0; 2], scales: [1.0; 2] };
    /// Turned by any angle, at the template's size.
    pub const ANY_ANGLE: Self = Self::UPRIGHT.degrees(0.0..=360.0);

    /// Turned clockwise by any of these angles, which are also those that are reported.
    pub const fn degrees(self, range: RangeInclusive<f32>) -> Self {
        Self { degrees: [*range.start(), *range.end()], ..self }
    }

    /// Enlarged by any of these factors, from 0.1 to 10.
    pub const fn scales(self, range: RangeInclusive<f32>) -> Self {
        Self { scales: [*range.start(), *range.end()], ..self }
    }

    pub(super) fn check(self) -> Result<()> {
        let Self { degrees: [first, last], scales: [least, most] } = self;
        let is_moderate = first.abs() <= 720.0 && last.abs() <= 720.0;
        ensure!(is_moderate, Error::Parameter("an angle must lie between -720 and 720 degrees"));
        ensure!(
            least >= 0.1 && most <= 10.0,
            Error::Parameter("a scale must lie between 0.1 and 10")
        );
        ensure!(
            first <= last && least <= most,
            Error::Parameter("a range must start at its lower end, as -10..10 does")
        );
        Ok(())
    }

    pub(super) fn is_full_turn(self) -> bool {
        self.degrees[1] - self.degrees[0] >= 360.0
    }

    /// Angles in radians, at most `step` apart.
    pub(super) fn turns(self, step: f32) -> Steps {
        let [first, last] = self.degrees.map(f32::to_radians);
        Steps::new(first, (last - first).min(TAU), step)
    }

    /// The logarithms of scales, at most `step` apart.
    pub(super) fn growths(self, step: f32) -> Steps {
        let [least, most] = self.scales.map(libm::logf);
        Steps::new(least, most - least, step)
    }

    /// `pose` after the motion that solves `equations`, whose pixels are `pixel` of the frame's.
    #[cfg_attr(on_demand, inline)]
    pub(super) fn advance(self, pose: Pose, mut equations: Equations, pixel: f32) -> Pose {
        let ranges = self.ranges();
        // A value that presses against its limit is held there, so that the others make up for it.
        let free = solve(equations);
        for (index, value) in [pose.radians, pose.scale].into_iter().enumerate() {
            let ([low, high], change) = (ranges[index], free[2 + index]);
            if (value <= low && change < 0.0) || (value >= high && change > 0.0) {
                equations[2 + index][2 + index] = f32::MAX;
            }
        }
        self.moved(pose, solve(equations), pixel)
    }

    /// The motion that `equations` resist least, by inverse iteration. It moves a point that is `arm`
    /// pixels from the anchor by about one.
    #[cfg_attr(on_demand, inline)]
    pub(super) fn loosest(self, mut equations: Equations, arm: f32) -> [f32; 4] {
        for (index, [low, high]) in self.ranges().into_iter().enumerate() {
            if low == high {
                equations[2 + index][2 + index] = f32::MAX;
            }
        }
        let (arms, mut motion) = ([1.0, 1.0, arm, arm], [0.6, 0.4, 0.5 / arm, 0.45 / arm]);
        for _ in 0..4 {
            (0..4).for_each(|row| equations[row][4] = motion[row] * arms[row] * arms[row]);
            motion = solve(equations);
            let squares = motion.iter().zip(arms).map(|(part, arm)| part * arm * part * arm);
            let length = libm::sqrtf(squares.sum()).max(f32::MIN_POSITIVE);
            motion = motion.map(|part| part / length);
        }
        motion
    }

    /// The limits of the angle in radians, and of the scale.
    fn ranges(self) -> [[f32; 2]; 2] {
        let radians = self.degrees.map(f32::to_radians);
        [if self.is_full_turn() { [f32::MIN, f32::MAX] } else { radians }, self.scales]
    }

    /// `pose` after a motion as in [`Equations`], as far as the ranges allow.
    pub(super) fn moved(
        self,
        pose: Pose,
        [right, down, turn, growth]: [f32; 4],
        pixel: f32,
    ) -> Pose {
        let ranges = self.ranges();
        Pose {
            x: pose.x + pixel * right,
            y: pose.y + pixel * down,
            radians: (pose.radians + turn).clamp(ranges[0][0], ranges[0][1]),
            scale: (pose.scale * (1.0 + growth)).clamp(ranges[1][0], ranges[1][1]),
            ..pose
        }
    }

    /// The angle as it is reported.
    pub(super) fn to_degrees(self, radians: f32) -> f32 {
        let ([first, last], degrees) = (self.degrees, radians.to_degrees());
        let turns = if self.is_full_turn() { libm::floorf((degrees - first) / 360.0) } else { 0.0 };
        (degrees - 360.0 * turns).clamp(first, last)
    }
}

/// Gaussian elimination on the upper triangle. The damping leaves alone what the edges do not
/// determine, such as a disc's angle.
#[cfg_attr(on_demand, inline)]
fn solve(mut rows: Equations) -> [f32; 4] {
    let damping = 0.003 * (rows[0][0] + rows[1][1]) + 1e-9;
    for pivot in 0..4 {
        // A turn or a growth is damped as the shift that it gives ten pixels from the anchor.
        rows[pivot][pivot] += if pivot < 2 { damping } else { 100.0 * damping };
        for row in pivot + 1..4 {
            let factor = rows[pivot][row] / rows[pivot][pivot];
            (row..5).for_each(|column| rows[row][column] -= factor * rows[pivot][column]);
        }
    }
    let mut solution = [0.0; 4];
    for (index, row) in rows.iter().enumerate().rev() {
        let known: f32 = (index + 1..4).map(|column| row[column] * solution[column]).sum();
        solution[index] = (row[4] - known) / row[index];
    }
    solution
}

/// The middles of equal pieces of a range.
#[derive(Clone, Copy, Debug)]
pub(super) struct Steps {
    pub count: usize,
    start: f32,
    step: f32,
}

impl Steps {
    fn new(start: f32, span: f32, longest: f32) -> Self {
        let count = (libm::ceilf(span / longest) as usize).max(1);
        Self { count, start, step: span / count as f32 }
    }

    pub fn at(self, index: usize) -> f32 {
        self.start + (index as f32 + 0.5) * self.step
    }
}

/// How a part lies in a frame.
#[derive(Clone, Copy, Debug)]
pub(super) struct Pose {
    /// Where its anchor is.
    pub x: f32,
    pub y: f32,
    pub radians: f32,
    pub scale: f32,
    /// As [`Motion::polarity`].
    pub polarity: f32,
}

impl Pose {
    pub fn from_array([x, y, radians, scale, polarity]: [f32; 5]) -> Self {
        Self { x, y, radians, scale, polarity }
    }

    pub fn to_array(self) -> [f32; 5] {
        [self.x, self.y, self.radians, self.scale, self.polarity]
    }

    /// Where the point lies that is this far from the anchor in the template.
    pub fn place(self, [x, y]: [f32; 2]) -> [f32; 2] {
        let (sine, cosine) = libm::sincosf(self.radians);
        [
            self.x + self.scale * (cosine * x - sine * y),
            self.y + self.scale * (sine * x + cosine * y),
        ]
    }

    /// This pose as seen in a template that has the pose `other`, and its anchor at `anchor`.
    pub fn relative_to(self, other: Self, anchor: [f32; 2]) -> Self {
        let undo = Self {
            x: anchor[0],
            y: anchor[1],
            radians: -other.radians,
            scale: 1.0 / other.scale,
            ..other
        };
        let [x, y] = undo.place([self.x - other.x, self.y - other.y]);
        let (radians, scale) = (self.radians - other.radians, self.scale / other.scale);
        Self { x, y, radians, scale, polarity: self.polarity * other.polarity }
    }

    /// The motion from the template into this level of a pyramid.
    pub fn motion(self, level: usize) -> Motion {
        let (sine, cosine) = libm::sincosf(self.radians);
        let [x, y] = [self.x, self.y].map(|at| super::pyramid::to_level(at, level));
        Motion {
            cosine,
            sine,
            scale: self.scale / (1 << level) as f32,
            x,
            y,
            polarity: self.polarity,
        }
    }
}
