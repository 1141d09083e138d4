//! Choosing points on a template's edges: strong, sharp and spread over all of it.

use super::pyramid::from_level;
use super::spread::Spread;
use crate::kernels::search::edges::{EdgeBatch, Edges, Motion, probe};
use crate::kernels::search::gradients::{BATCH, Grey, NOISE, Vectors, gradients};
use crate::simd::{Backend, sqrt};

/// The most points that are chosen from: the best in each square of a grid.
pub(super) const SQUARES: usize = 2048;
/// Within this many pixels of the border, what lies beyond it will bend an edge; and nearer still, spoil it.
const RIM: f32 = 2.0;
const BRINK: f32 = 0.9;

/// A point on an edge, in the pixels of its level.
#[derive(Clone, Copy)]
struct Point {
    at: [f32; 2],
    normal: [f32; 2],
    /// As in a [`Probe`](crate::kernels::search::edges::Probe).
    slope: f32,
    bend: f32,
    /// The root of its weight, which is the geometric mean of those two.
    appeal: f32,
    /// Its squared distance from the nearest point that is chosen.
    clearance: f32,
}

pub(super) type StoredPoint = [f32; 8];

impl Point {
    fn load(&[x, y, normal_x, normal_y, slope, bend, appeal, clearance]: &StoredPoint) -> Self {
        Self { at: [x, y], normal: [normal_x, normal_y], slope, bend, appeal, clearance }
    }

    fn store(self) -> StoredPoint {
        let Self { at: [x, y], normal: [normal_x, normal_y], slope, bend, appeal, clearance } =
            self;
        [x, y, normal_x, normal_y, slope, bend, appeal, clearance]
    }
}

/// The points that [`trace`] chose: their number, and their mean slope and bend.
#[derive(Clone, Copy, Default)]
pub(super) struct Traced {
    pub count: usize,
    pub slope: f32,
    pub bend: f32,
}

/// Fills `batches` with points of one level of a template, in the pixels of the first level and in
/// such an order that any first few are spread out. Points near pixels that are 0 in `mask` are left out.
#[cfg_attr(on_demand, inline)]
pub(super) fn trace(
    picture: Grey,
    mask: Option<Grey>,
    level: usize,
    room: &mut [StoredPoint],
    batches: &mut [EdgeBatch],
) -> Traced {
    let points = strong(survey(picture, mask, room));
    let count = points.len().min(batches.len() * BATCH);
    let mut traced = Traced { count, ..Traced::default() };
    batches.fill([[0.0; BATCH]; 5]);
    for index in 0..count {
        let point = take_clearest(&mut points[index..]);
        let values = point.at.into_iter().chain(point.normal).chain([point.appeal * point.appeal]);
        for (field, value) in batches[index / BATCH].iter_mut().zip(values) {
            field[index % BATCH] = value;
        }
        traced.slope += point.slope / count as f32;
        traced.bend += point.bend / count as f32;
    }
    for batch in &mut batches[..count.div_ceil(BATCH)] {
        // A parabola only comes near the peak. A point must lie where a probe finds no offset at all.
        for _ in 0..2 {
            let offsets =
                probe(Backend::current(), picture, Edges::from(&*batch), Motion::NONE).offsets;
            for (axis, i) in (0..2).flat_map(|axis| (0..BATCH).map(move |i| (axis, i))) {
                batch[axis][i] += offsets[i].clamp(-0.3, 0.3) * batch[2 + axis][i];
            }
        }
        batch[..2].as_flattened_mut().iter_mut().for_each(|at| *at = from_level(*at, level));
    }
    traced
}

/// The weightiest point in each square, or one without a slope.
#[cfg_attr(on_demand, inline)]
fn survey<'r>(
    picture: Grey,
    mask: Option<Grey>,
    room: &'r mut [StoredPoint],
) -> &'r mut [StoredPoint] {
    let (backend, Grey { height, width, .. }) = (Backend::current(), picture);
    let squares = |side: usize| height.div_ceil(side) * width.div_ceil(side);
    let side = (1..).find(|side| squares(*side) <= room.len()).unwrap_or(1);
    let best = &mut room[..squares(side)];
    best.fill(StoredPoint::default());
    for first in (0..height * width).step_by(BATCH) {
        let pixels: [_; BATCH] =
            core::array::from_fn(|i| ((first + i) % width, (first + i) / width));
        let points = Vectors { x: pixels.map(|(x, _)| x as f32), y: pixels.map(|(_, y)| y as f32) };
        let mut normals = gradients(backend, picture, &points);
        for (x, y) in normals.x.iter_mut().zip(&mut normals.y) {
            let length = sqrt(*x * *x + *y * *y).max(NOISE);
            (*x, *y) = (*x / length, *y / length);
        }
        let batch = [points.x, points.y, normals.x, normals.y, [0.0; BATCH]];
        let found = probe(backend, picture, Edges::from(&batch), Motion::NONE);
        let mask = mask.map(|mask| (mask, gradients(backend, mask, &points)));
        for (i, (x, y)) in pixels.into_iter().enumerate().take(height * width - first) {
            let (offset, normal) = (found.offsets[i], [normals.x[i], normals.y[i]]);
            let at = [points.x[i] + offset * normal[0], points.y[i] + offset * normal[1]];
            let depth =
                at[0].min(at[1]).min((width - 1) as f32 - at[0]).min((height - 1) as f32 - at[1]);
            let is_edge =
                offset.abs() <= 0.55 && found.bends[i] > 0.0 && found.slopes[i] > 2.0 * NOISE;
            let is_shown = mask.as_ref().is_none_or(|(mask, slopes)| {
                mask.bytes[y * mask.row_stride + x] > 127
                    && slopes.x[i].abs() + slopes.y[i].abs() < 16.0
            });
            if is_edge && is_shown && depth >= BRINK {
                let trust = if depth < RIM { 0.5 } else { 1.0 };
                let (slope, bend) = (trust * found.slopes[i], trust * found.bends[i]);
                let point = Point {
                    at,
                    normal,
                    slope,
                    bend,
                    appeal: sqrt(sqrt(slope * bend)),
                    clearance: 1e12,
                };
                let best = &mut best[y / side * width.div_ceil(side) + x / side];
                if point.appeal > Point::load(best).appeal {
                    *best = point.store();
                }
            }
        }
    }
    best
}

/// The bold edges alone if they spread over the template, as a part's do on a grainy table; else
/// all that stand out from noise.
#[cfg_attr(on_demand, inline)]
fn strong(points: &mut [StoredPoint]) -> &mut [StoredPoint] {
    // A few glints must not set the standard.
    let mut steepest = [0.0; 12];
    for mut slope in points.iter().map(|point| Point::load(point).slope) {
        for kept in &mut steepest {
            (*kept, slope) = (slope.max(*kept), slope.min(*kept));
        }
    }
    let steep = steepest.iter().sum::<f32>() / steepest.len() as f32;
    let floors = [0.2 * steep, 2f32.clamp(0.05 * steep, 0.2 * steep)];
    let [bold, all] = floors.map(|floor| {
        let above = points.iter().map(Point::load).filter(move |point| point.slope > floor);
        Spread::of(above.map(|point| point.at))
    });
    let off_centre = libm::hypotf(bold.anchor[0] - all.anchor[0], bold.anchor[1] - all.anchor[1]);
    let is_bold_enough =
        bold.usual_radius >= 0.5 * all.usual_radius && off_centre <= 0.2 * all.usual_radius;
    let (floor, mut count) = (floors[usize::from(!is_bold_enough)], 0);
    for index in 0..points.len() {
        if Point::load(&points[index]).slope > floor {
            points[count] = points[index];
            count += 1;
        }
    }
    &mut points[..count]
}

/// Moves to the front the point that is farthest from those taken, with a mild favour for weight.
#[cfg_attr(on_demand, inline)]
fn take_clearest(points: &mut [StoredPoint]) -> Point {
    let worth = |index: &usize| {
        let point = Point::load(&points[*index]);
        (point.appeal * point.clearance).to_bits()
    };
    let best = (0..points.len()).max_by_key(worth).unwrap_or(0);
    points.swap(0, best);
    let taken = Point::load(&points[0]);
    for stored in &mut points[1..] {
        let point = Point::load(stored);
        let (across, down) = (point.at[0] - taken.at[0], point.at[1] - taken.at[1]);
        *stored = Point { clearance: point.clearance.min(across * across + down * down), ..point }
            .store();
    }
    taken
}
