//! Means over random draws, and how far to trust them.

/// A mean and the half-width of its 95% confidence interval.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Estimate {
    pub mean: f64,
    pub margin: f64,
}

impl Estimate {
    /// From independent samples, by the normal approximation. One sample has no margin.
    pub fn of(samples: impl IntoIterator<Item = f64>) -> Self {
        let samples: Vec<f64> = samples.into_iter().collect();
        let (count, mean) = (samples.len() as f64, mean(samples.iter().copied()));
        let squares: f64 = samples.iter().map(|sample| (sample - mean).powi(2)).sum();
        Self { mean, margin: 1.96 * (squares / (count - 1.0).max(1.0) / count).sqrt() }
    }
}

pub fn means(estimates: &[Estimate]) -> Vec<f64> {
    estimates.iter().map(|estimate| estimate.mean).collect()
}

pub fn mean(values: impl IntoIterator<Item = f64>) -> f64 {
    let (sum, count) =
        values.into_iter().fold((0.0, 0.0), |(sum, n), value| (sum + value, n + 1.0));
    sum / count
}

#[test]
fn the_margin_is_1_96_standard_errors() {
    assert_eq!(Estimate::of([1.0, 3.0]), Estimate { mean: 2.0, margin: 1.96 });
    assert_eq!(Estimate::of([0.5]), Estimate { mean: 0.5, margin: 0.0 });
}
