//! How the points on a template's edges lie.

/// In the points' own pixels. Without points, all but the greatest radius are NaN.
#[derive(Clone, Copy)]
pub(super) struct Spread {
    /// Their mean, about which a part turns.
    pub anchor: [f32; 2],
    /// The side of a filled square whose points are as scattered.
    pub side: f32,
    /// Their root mean square distance from the anchor, and their greatest.
    pub usual_radius: f32,
    pub radius: f32,
}

impl Spread {
    pub fn of(points: impl Iterator<Item = [f32; 2]> + Clone) -> Self {
        let count = points.clone().count() as f32;
        let mean = |term: &dyn Fn([f32; 2]) -> f32| points.clone().map(term).sum::<f32>() / count;
        let anchor = [0, 1].map(|axis| mean(&|point| point[axis]));
        let moment = |a: usize, b: usize| mean(&|at| (at[a] - anchor[a]) * (at[b] - anchor[b]));
        let (xx, xy, yy) = (moment(0, 0), moment(0, 1), moment(1, 1));
        let radii = points.map(|[x, y]| libm::hypotf(x - anchor[0], y - anchor[1]));
        Self {
            anchor,
            side: libm::sqrtf(12.0 * libm::sqrtf((xx * yy - xy * xy).max(0.0))),
            usual_radius: libm::sqrtf(xx + yy),
            radius: radii.fold(0.0, f32::max),
        }
    }
}
