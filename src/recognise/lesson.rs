//! What the distances among the examples teach: which measures matter, and how near is near.
//!
//! Pairs of one class and pairs of two are two clouds of distances. The weights are Fisher's
//! discriminant between them, kept from going negative, so a measure that tells nothing gets none.
//! All of it follows from the stored links, so none of it is saved.

use core::array::from_fn;

use super::preset::{Distances, FARTHEST, MOST_MEASURES, Rules};
use super::records::{Record, Records, fingerprint};
use crate::simd::sqrt;

type PerMeasure = [f32; MOST_MEASURES];

/// The most examples whose pairs are counted. They are spread evenly over the linked ones.
const SAMPLED: usize = 64;
/// The distance within a class as a share of that between classes, until the examples show it.
const USUAL_CLOSENESS: f32 = 0.75;
/// The pairs of one class that count as much as the preset's own weights, and as the usual closeness.
const WEIGHT_PRIOR_PAIRS: f32 = 5.0;
const CLOSENESS_PRIOR_PAIRS: f32 = 2.0;
/// The ridge penalty of the vote.
pub const PENALTY: f32 = 0.1;

#[derive(Clone, Copy)]
pub struct Lesson {
    weights: PerMeasure,
    /// The usual similarity of two examples of one class, and of two classes.
    pub within: f32,
    pub between: f32,
}

impl Lesson {
    pub const NONE: Self = Self { weights: [0.0; MOST_MEASURES], within: 0.0, between: 0.0 };

    /// `linked` is how many of the records have links.
    #[cfg_attr(chip, inline)]
    pub fn of(
        rules: &Rules,
        records: Records,
        linked: usize,
        relevance: &dyn Fn(&[u8]) -> PerMeasure,
    ) -> Self {
        let mut sampled = heapless::Vec::<(u32, usize), SAMPLED>::new();
        let (mut clouds, mut prior) = ([Cloud::default(); 2], [0.0; MOST_MEASURES]);
        // Counter-examples are no class, and may be anything.
        let examples = records.originals().take(linked).filter(|record| !record.label.is_empty());
        let count = examples.clone().count();
        for (place, record) in examples.enumerate() {
            if place * SAMPLED < sampled.len() * count {
                continue;
            }
            let class = fingerprint(record.label);
            add_pairs(rules, (class, &record), &sampled, &mut clouds);
            let relevance = relevance(record.features);
            prior = from_fn(|at| prior[at] + relevance[at].max(f32::EPSILON));
            let _ = sampled.push((class, record.index));
        }
        let [within, between] = clouds;
        let mut weights = rules.weights(if sampled.is_empty() { [1.0; _] } else { prior });
        if within.pairs > 0.0 && between.pairs > 0.0 {
            let (fitted, far) = (discriminant(&within, &between), between.mean());
            let trust = within.pairs / (within.pairs + WEIGHT_PRIOR_PAIRS);
            let gain = dot(weights, far) / dot(fitted, far);
            if gain.is_finite() {
                weights = from_fn(|at| (1.0 - trust) * weights[at] + trust * gain * fitted[at]);
            }
        }
        // One pair at the typical distance keeps a few close examples from making the kernel a needle.
        let mut far = (dot(weights, between.sums) + 1.0) / (between.pairs + 1.0);
        let near = (dot(weights, within.sums) + CLOSENESS_PRIOR_PAIRS * USUAL_CLOSENESS * far)
            / (within.pairs + CLOSENESS_PRIOR_PAIRS);
        if between.pairs == 0.0 && !rules.positive {
            far = near / USUAL_CLOSENESS;
        }
        let typical = |at: usize| rules.measures.get(at).map_or(1.0, |measure| measure.typical);
        let unit = if rules.positive { typical(0) / f32::from(FARTHEST) } else { 1.0 / far };
        Self {
            weights: from_fn(|at| weights[at] * unit / typical(at)),
            within: rules.kernel(near.min(0.95 * far) * unit),
            between: rules.kernel(far * unit),
        }
    }

    /// What each measure adds to a typical distance.
    pub fn shares(&self, rules: &Rules) -> PerMeasure {
        from_fn(|at| rules.measures.get(at).map_or(0.0, |m| self.weights[at] * m.typical))
    }

    /// From 1 for equal inputs down to 0.
    #[inline]
    pub fn similarity(&self, rules: &Rules, distances: Distances) -> f32 {
        if rules.positive {
            return f32::from(FARTHEST - distances[0]) / f32::from(FARTHEST);
        }
        rules.kernel(dot(self.weights, distances.map(f32::from)))
    }

    /// The least score that is believed, for a class with `examples` among the voters of `classes`.
    ///
    /// If all pairs had the usual similarities, ridge regression would have a closed form. The bar
    /// lies between its scores for a stranger and for one more example of the class.
    pub fn bar(&self, rules: &Rules, examples: usize, classes: usize) -> f32 {
        let shared = self.within - self.between;
        let spread = shared + (1.0 + PENALTY - self.within) / examples as f32;
        let stranger = self.between / (spread + classes as f32 * self.between);
        stranger + rules.strictness * (1.0 - stranger) * shared / spread
    }
}

impl Rules {
    /// Whether two examples of a class are too near to say how it varies. A positive vote takes only
    /// the nearest of them for repeats, so the rest of a burst must be kept from raising its bar.
    pub fn are_echoes(&self, distances: Distances) -> bool {
        self.positive && f32::from(distances[0]) < 0.42 * self.measures[0].typical
    }

    /// The distance by the preset's own weights, where 1 is typical.
    pub fn usual_distance(&self, distances: Distances) -> f32 {
        dot(self.weights([1.0; _]), self.in_typicals(distances))
    }

    /// The preset's weights times these, with a sum of 1.
    fn weights(&self, relevance: PerMeasure) -> PerMeasure {
        let weights = from_fn(|at| self.measures.get(at).map_or(0.0, |m| m.weight * relevance[at]));
        let sum = dot(weights, [1.0; _]);
        weights.map(|weight| weight / sum)
    }

    #[inline]
    fn in_typicals(&self, distances: Distances) -> PerMeasure {
        from_fn(|at| self.measures.get(at).map_or(0.0, |m| f32::from(distances[at]) / m.typical))
    }

    /// A Gaussian is too smooth for most elastic distances, which are not quite Euclidean.
    #[inline]
    fn kernel(&self, distance: f32) -> f32 {
        if self.positive {
            return 1.0 - distance;
        }
        decay(distance * if self.gaussian { distance } else { sqrt(distance) })
    }
}

/// Adds a record's links to earlier ones, given by class and index, to the cloud of their kind. Most of
/// learning's time is spent here, so it is not inlined into firmware that is optimised for size.
#[inline(never)]
fn add_pairs(
    rules: &Rules,
    (class, record): (u32, &Record),
    earlier: &[(u32, usize)],
    clouds: &mut [Cloud; 2],
) {
    for (other_class, other) in earlier {
        if let Some(link) = record.link_to(*other, rules.measures.len())
            && (class != *other_class || !rules.are_echoes(link))
        {
            clouds[usize::from(class != *other_class)]
                .add(rules.in_typicals(link), rules.measures.len());
        }
    }
}

/// The moments of some pairs' distances.
#[derive(Clone, Copy, Default)]
struct Cloud {
    pairs: f32,
    sums: PerMeasure,
    products: [PerMeasure; MOST_MEASURES],
}

impl Cloud {
    #[inline]
    fn add(&mut self, distances: PerMeasure, measures: usize) {
        self.pairs += 1.0;
        self.sums = from_fn(|at| self.sums[at] + distances[at]);
        for (row, distance) in self.products.iter_mut().zip(distances).take(measures) {
            *row = from_fn(|at| row[at] + distance * distances[at]);
        }
    }

    fn mean(&self) -> PerMeasure {
        self.sums.map(|sum| sum / self.pairs)
    }

    fn covariance(&self, row: usize, column: usize) -> f32 {
        self.products[row][column] / self.pairs - self.mean()[row] * self.mean()[column]
    }
}

/// Non-negative coordinate descent.
#[cfg_attr(chip, inline)]
fn discriminant(within: &Cloud, between: &Cloud) -> PerMeasure {
    const SWEEPS: usize = 20;
    let scatter: [PerMeasure; MOST_MEASURES] = from_fn(|row| {
        from_fn(|column| {
            let both = within.covariance(row, column) + between.covariance(row, column);
            // A few pairs understate the variances, and a measure may be constant.
            if row == column { 1.1 * both + 1e-4 } else { both }
        })
    });
    let (near, far, mut weights) = (within.mean(), between.mean(), [0.0; MOST_MEASURES]);
    for at in (0..SWEEPS).flat_map(|_| 0..MOST_MEASURES) {
        let step = (far[at] - near[at] - dot(scatter[at], weights)) / scatter[at][at];
        weights[at] = (weights[at] + step).max(0.0);
    }
    weights
}

#[inline]
fn dot(a: PerMeasure, b: PerMeasure) -> f32 {
    (a[0] * b[0] + a[1] * b[1]) + (a[2] * b[2] + a[3] * b[3])
}

/// About `exp(-x)`, in a few multiplications that round alike everywhere.
#[inline]
pub fn decay(x: f32) -> f32 {
    // The floor keeps the powers clear of denormal numbers, which some chips flush.
    (0..7).fold((1.0 - x / 128.0).max(0.75), |power, _| power * power)
}
