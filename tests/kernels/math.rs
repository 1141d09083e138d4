//! The error bounds that `ventral::math` states.

use ventral::{Error, math};

use crate::common::same_on_every_backend;

/// Positive floats from the smallest denormal to the largest number, and many around 1.
fn magnitudes() -> Vec<f32> {
    let near_one = (0.5f32.to_bits()..2f32.to_bits()).step_by(499);
    (1..f32::MAX.to_bits())
        .step_by(40_009)
        .chain(near_one)
        .map(f32::from_bits)
        .chain([1.0, f32::MAX])
        .collect()
}

fn results(inputs: &[f32], function: impl Fn(&mut [f32]) -> Result<(), Error>) -> Vec<f32> {
    same_on_every_backend(|| {
        let mut values = inputs.to_vec();
        function(&mut values).unwrap();
        values
    })
}

#[track_caller]
fn assert_within(
    inputs: &[f32],
    found: &[f32],
    exact: impl Fn(f64) -> f64,
    bound: impl Fn(f64) -> f64,
) {
    for (input, found) in inputs.iter().zip(found) {
        let exact = exact((*input).into());
        let error = (f64::from(*found) - exact).abs();
        assert!(
            *found == exact as f32 || error <= bound(exact) + 3e-45,
            "at {input:e}: {found:e} but should be {exact:e}"
        );
    }
}

#[test]
fn exp_and_sigmoid() {
    let inputs: Vec<f32> = magnitudes()
        .into_iter()
        .chain((0..20_000).map(|step| step as f32 / 180.0))
        .flat_map(|x| [x, -x])
        .collect();
    assert_within(&inputs, &results(&inputs, math::exp), f64::exp, |exact| 3e-7 * exact);
    assert_within(
        &inputs,
        &results(&inputs, math::sigmoid),
        |x| 1.0 / (1.0 + (-x).exp()),
        |_| 2e-7,
    );
}

#[test]
fn ln() {
    let inputs = magnitudes();
    assert_within(&inputs, &results(&inputs, math::ln), f64::ln, |exact| 5e-7 * exact.abs());
}

#[test]
fn roots() {
    let inputs = [magnitudes(), vec![0.0]].concat();
    for p in [1.0f32, 1.01, 1.5, 2.0, 3.0, 20.0, 1e6] {
        let found = results(&inputs, |values| math::root(values, p));
        let bound = |exact: f64| {
            if p == 2.0 {
                0.0
            } else if (0.0625..=16.0).contains(&exact) {
                5e-7 * exact
            } else {
                4e-6 * exact
            }
        };
        assert_within(&inputs, &found, |x| x.powf(1.0 / f64::from(p)), bound);
    }
}

#[test]
fn inputs_outside_the_domain_are_refused_unchanged() {
    let mut values = [4.0, -1.0];
    assert!(matches!(math::ln(&mut values), Err(Error::Parameter(_))));
    assert!(matches!(math::root(&mut values, 3.0), Err(Error::Parameter(_))));
    assert_eq!(values, [4.0, -1.0]);
    assert_eq!(math::exp(&mut [0.0, f32::NAN]), Err(Error::NotFinite));
}
