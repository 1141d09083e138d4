//! Points of a template's edges, each looking for its edge nearby in a picture.
//!
//! ```text
//! for each point:  take the slope along its normal there, a pixel before and a pixel after
//!                  offset    = where the parabola through those three peaks
//!                  agreement = (the gradient has the normal's direction) * (the offset is small)
//! sum the least-squares equations of the motion that would cancel the offsets, weighed by agreement
//! ```
//!
//! Neither the offset nor the agreement depends on the light, and a point that is covered just
//! loses its say.

use super::gradients::{BATCH, Grey, Reals, Vectors, bounded, directions, each, gradients};
use crate::simd::{Backend, dispatch};

/// Points on edges. Those that only fill the batch weigh 0.
#[derive(Clone, Copy)]
pub struct Edges<'a> {
    pub x: &'a Reals,
    pub y: &'a Reals,
    /// Of length 1, towards the bright side.
    pub normal_x: &'a Reals,
    pub normal_y: &'a Reals,
    pub weights: &'a Reals,
}

/// How a batch of [`Edges`] is stored, in the order of its fields.
pub type EdgeBatch = [Reals; 5];

impl<'a> From<&'a EdgeBatch> for Edges<'a> {
    #[inline(always)]
    fn from([x, y, normal_x, normal_y, weights]: &'a EdgeBatch) -> Self {
        Self { x, y, normal_x, normal_y, weights }
    }
}

/// Where edges are laid in a picture: turned, then enlarged, then moved.
#[derive(Clone, Copy)]
pub struct Motion {
    pub cosine: f32,
    pub sine: f32,
    pub scale: f32,
    pub x: f32,
    pub y: f32,
    /// -1 to swap the bright and the dark side of each edge, else 1.
    pub polarity: f32,
}

impl Motion {
    pub const NONE: Self =
        Self { cosine: 1.0, sine: 0.0, scale: 1.0, x: 0.0, y: 0.0, polarity: 1.0 };

    #[inline(always)]
    fn turn(self, x: &Reals, y: &Reals, factor: f32) -> Vectors {
        let (cosine, sine) = (factor * self.cosine, factor * self.sine);
        Vectors {
            x: each!(i => cosine * x[i] - sine * y[i]),
            y: each!(i => sine * x[i] + cosine * y[i]),
        }
    }
}

/// What a picture shows at each point of some edges.
pub struct Probe {
    /// The slope along the normal, in grey levels a pixel.
    pub slopes: Reals,
    /// How far the slope falls a pixel to either side, in all: large where an edge is sharp.
    pub bends: Reals,
    /// Where along the normal the slope peaks, within a pixel.
    pub offsets: Reals,
    /// From 0 to 1: how well the gradient's direction agrees with the normal.
    pub alignments: Reals,
    /// From 0 to 1: the alignment, less where the peak is off the point.
    pub agreements: Reals,
    /// 1 for a point that lies outside the picture, else 0.
    pub outside: Reals,
}

/// The cosines at which a gradient starts to agree with a normal, and agrees in full.
const ACROSS: f32 = 0.6;
const ALONG: f32 = 0.95;
/// The agreement that is lost by an offset of a whole pixel.
const OFF_PEAK: f32 = 0.6;

#[cfg_attr(on_demand, inline)]
pub fn probe(backend: Backend, grey: Grey, edges: Edges, motion: Motion) -> Probe {
    dispatch!(backend, s => {
        let arms = motion.turn(edges.x, edges.y, motion.scale);
        let normals = motion.turn(edges.normal_x, edges.normal_y, motion.polarity);
        let (mut slopes, mut found) = ([[0.0; BATCH]; 3], arms);
        for (slopes, step) in slopes.iter_mut().zip([-1.0, 1.0, 0.0]) {
            let x = each!(i => arms.x[i] + motion.x + step * normals.x[i]);
            let y = each!(i => arms.y[i] + motion.y + step * normals.y[i]);
            found = gradients(backend, grey, &Vectors { x, y });
            *slopes = each!(i => found.x[i] * normals.x[i] + found.y[i] * normals.y[i]);
        }
        let ([before, after, slopes], directions) = (slopes, directions(s, &found));
        let bends: Reals = each!(i => 2.0 * slopes[i] - before[i] - after[i]);
        // Without a peak between them, the offset is a whole pixel towards the steeper side.
        let offsets: Reals =
            each!(i => bounded(0.5 * (after[i] - before[i]) / bounded(bends[i], 1e-6, f32::MAX), -1.0, 1.0));
        let alignments: Reals = each!(i => {
            let cosine = directions.x[i] * normals.x[i] + directions.y[i] * normals.y[i];
            bounded((cosine - ACROSS) * (1.0 / (ALONG - ACROSS)), 0.0, 1.0)
        });
        let agreements = each!(i => alignments[i] * (1.0 - OFF_PEAK * offsets[i] * offsets[i]));
        let (right, bottom) = (grey.width as f32 - 1.0, grey.height as f32 - 1.0);
        let outside = each!(i => {
            let (x, y) = (arms.x[i] + motion.x, arms.y[i] + motion.y);
            if (x < 0.0) | (y < 0.0) | (x > right) | (y > bottom) { 1.0 } else { 0.0 }
        });
        Probe { slopes, bends, offsets, alignments, agreements, outside }
    })
}

/// The normal equations, each row with its right side, of a small further motion: right and down
/// in pixels, a turn in radians, and a growth.
pub type Equations = [[f32; 5]; 4];

/// Adds the points' part to the upper triangle of `equations`, and returns their weight, their
/// weighted agreement and their weight outside the picture.
/// Offsets beyond `tolerance` pixels count less and less.
#[cfg_attr(on_demand, inline)]
pub fn add_equations(
    backend: Backend,
    edges: Edges,
    motion: Motion,
    probe: &Probe,
    tolerance: f32,
    equations: &mut Equations,
) -> [f32; 3] {
    dispatch!(backend, _s => {
        let arms = motion.turn(edges.x, edges.y, motion.scale);
        let normals = motion.turn(edges.normal_x, edges.normal_y, motion.polarity);
        let turns: Reals = each!(i => arms.x[i] * normals.y[i] - arms.y[i] * normals.x[i]);
        let growths: Reals = each!(i => arms.x[i] * normals.x[i] + arms.y[i] * normals.y[i]);
        let weights: Reals = each!(i => {
            let excess = probe.offsets[i] * (1.0 / tolerance);
            edges.weights[i] * probe.alignments[i] / (1.0 + excess * excess)
        });
        let columns = [&normals.x, &normals.y, &turns, &growths, &probe.offsets];
        for row in 0..4 {
            let weighted: Reals = each!(i => weights[i] * columns[row][i]);
            for column in row..5 {
                equations[row][column] += dot(&weighted, columns[column]);
            }
        }
        [dot(edges.weights, &[1.0; BATCH]), dot(edges.weights, &probe.agreements), dot(edges.weights, &probe.outside)]
    })
}

/// Sums by halves, which is the same order whatever the lanes.
#[inline(always)]
fn dot(a: &Reals, b: &Reals) -> f32 {
    let mut sums = [0.0; BATCH / 4];
    for i in 0..BATCH / 4 {
        let product = |quarter: usize| a[quarter * (BATCH / 4) + i] * b[quarter * (BATCH / 4) + i];
        sums[i] = (product(0) + product(1)) + (product(2) + product(3));
    }
    let mut quarters = [0.0; 4];
    for i in 0..4 {
        quarters[i] = (sums[i] + sums[i + 8]) + (sums[i + 4] + sums[i + 12]);
    }
    (quarters[0] + quarters[2]) + (quarters[1] + quarters[3])
}
