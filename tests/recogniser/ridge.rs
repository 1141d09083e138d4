//! Ridge readouts.

use ventral::host::{MapBuf, Ridge};
use ventral::recognise::Linear;
use ventral::{AsMap, Error, Map, Random, Shape};

use crate::common::{on_every_backend, random_map, reals};

const CLASSES: usize = 3;
const PENALTY: f32 = 0.05;

/// At the optimum the errors sum to 0, and each feature's covariance with them balances its weight.
#[test]
fn both_forms_reach_the_optimum() {
    for (examples, dimensions) in [(1100, 7), (300, 270), (9, 1100), (5, 5)] {
        let features = random_map::<f32>(Shape::new(examples, dimensions, 1), &mut Random::new(4));
        let classes: Vec<_> = (0..examples).map(|example| example % CLASSES).collect();
        let ridge = Ridge::fit(&features, &classes, PENALTY).unwrap();
        let rows: Vec<_> = features.view().rows().map(reals).collect();
        let mean = |at: usize| rows.iter().map(|row| row[at]).sum::<f64>() / examples as f64;
        let means: Vec<_> = (0..dimensions).map(mean).collect();
        let scatter: f64 = rows
            .iter()
            .flat_map(|row| row.iter().zip(&means).map(|(x, mean)| (x - mean).powi(2)))
            .sum();
        let lambda = f64::from(PENALTY) * scatter / examples.min(dimensions) as f64;
        for class in 0..CLASSES {
            let error = |(row, &truth)| {
                let mut scores = [0.0; CLASSES];
                ridge.linear().scores(row, &mut scores).unwrap();
                f64::from(truth == class) - f64::from(scores[class])
            };
            let errors: Vec<f64> = features.view().rows().zip(&classes).map(error).collect();
            assert!(errors.iter().sum::<f64>().abs() < 5e-3);
            for (at, &weight) in
                ridge.linear().parts().0[class * dimensions..][..dimensions].iter().enumerate()
            {
                let pull: f64 = rows.iter().zip(&errors).map(|(row, error)| row[at] * error).sum();
                assert!(
                    (pull - lambda * f64::from(weight)).abs() < 5e-3,
                    "{examples}x{dimensions}"
                );
            }
        }
    }
}

#[test]
fn bytes_score_as_floats_do() {
    let bytes = random_map::<u8>(Shape::new(200, 40, 1), &mut Random::new(5));
    let floats = MapBuf::<f32>::convert(&bytes).unwrap();
    let classes: Vec<_> = bytes.view().rows().map(|row| usize::from(row[3] / 86)).collect();
    let (rounded, exact) = (
        Ridge::fit(&bytes, &classes, PENALTY).unwrap(),
        Ridge::fit(&floats, &classes, PENALTY).unwrap(),
    );
    on_every_backend(|| {
        for (bytes, floats) in bytes.view().rows().zip(floats.view().rows()) {
            let (mut found, mut expected) = ([0.0; CLASSES], [0.0; CLASSES]);
            rounded.linear().scores(bytes, &mut found).unwrap();
            exact.linear().scores(floats, &mut expected).unwrap();
            assert!(
                found.iter().zip(expected).all(|(found, expected)| (found - expected).abs() < 0.03)
            );
        }
    });
}

#[test]
fn the_longest_row_does_not_wrap_and_ties_go_to_the_first() {
    let len = Linear::<u8>::MAX_FEATURES;
    let weights = [vec![-128; len], vec![127; 2 * len]].concat();
    let linear = Linear::<u8>::new(&weights, &[i32::MIN, i32::MAX, i32::MAX], 1 << 30).unwrap();
    on_every_backend(|| assert_eq!(linear.classify(&vec![255; len]), Ok(1)));
}

#[test]
fn flat_features_give_the_commonest_class() {
    let ridge = Ridge::fit(&Map::from_rows([[90u8; 2]; 3]), &[0, 1, 1], PENALTY).unwrap();
    assert_eq!(ridge.linear().classify(&[90, 90]), Ok(1));
}

#[test]
fn bad_input_is_refused() {
    let features = Map::from_rows([[0.0f32, 1.0], [1.0, 0.0]]);
    let ridge = Ridge::fit(&features, &[0, 1], PENALTY).unwrap();
    assert_eq!(ridge.linear().classify(&[f32::NAN, 0.0]), Err(Error::NotFinite));
    assert!(matches!(ridge.linear().classify(&[0.0]), Err(Error::Mismatch { .. })));
    assert!(matches!(Ridge::fit(&features, &[0], PENALTY), Err(Error::Mismatch { .. })));
    assert!(matches!(
        Ridge::fit(&features, &[0, usize::MAX], PENALTY),
        Err(Error::TooLarge { .. })
    ));
    assert!(matches!(Ridge::fit(&features, &[0, 1], f32::NAN), Err(Error::Parameter(_))));
    assert!(matches!(
        Ridge::fit(&Map::from_rows([[f32::INFINITY]]), &[0], PENALTY),
        Err(Error::NotFinite)
    ));
}

#[test]
fn large_biases_and_scores_do_not_saturate() {
    let ridge =
        Ridge::fit(&ventral::Map::from_rows([[8192.0f32], [8192.5]]), &[0, 1], 0.01).unwrap();
    assert_eq!([8192.0, 8192.5].map(|feature| ridge.linear().classify(&[feature])), [Ok(0), Ok(1)]);
    for unit in [1, u32::MAX] {
        assert_eq!(
            ventral::recognise::Linear::<u8>::new(&[100, 127], &[0, 0], unit)
                .unwrap()
                .classify(&[255]),
            Ok(1)
        );
    }
    assert_eq!(
        ventral::recognise::Linear::<f32>::new(&[-9e3, -8e3, -1e4], &[0; 3], 1)
            .unwrap()
            .classify(&[2.0]),
        Ok(1)
    );
}
