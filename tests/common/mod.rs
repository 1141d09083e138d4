//! What the test programs share.
#![allow(dead_code)]

pub mod naive;

use std::fmt::Debug;
use std::sync::Mutex;

use proptest::test_runner::{Config, RngSeed};
use ventral::host::MapBuf;
use ventral::{Backend, Element, Random, Shape};

/// Runs `test` on each backend of this CPU. Forcing one is global, so tests take turns.
pub fn on_every_backend<R>(mut test: impl FnMut() -> R) -> Vec<R> {
    static TURN: Mutex<()> = Mutex::new(());
    let _turn = TURN.lock().unwrap_or_else(|poisoned| poisoned.into_inner());
    let results = Backend::available().map(|backend| {
        backend.force();
        test()
    });
    results.collect()
}

/// The result of `test`, which must be the same on every backend.
#[track_caller]
pub fn same_on_every_backend<R: PartialEq + Debug>(test: impl FnMut() -> R) -> R {
    let mut results = on_every_backend(test);
    for (backend, result) in Backend::available().zip(&results) {
        assert_eq!(result, &results[0], "{backend} differs from the fastest backend");
    }
    results.swap_remove(0)
}

/// Seeded cases. `PROPTEST_CASES` overrides their number.
pub fn cases(count: u32) -> Config {
    let cases = std::env::var("PROPTEST_CASES").map_or(count, |cases| cases.parse().unwrap());
    Config {
        cases,
        rng_seed: RngSeed::Fixed(2007),
        failure_persistence: None,
        max_shrink_iters: 200,
        ..Config::default()
    }
}

/// Random multiples of 1/255, rich in 0 and 1, where sums are largest.
pub fn random_map<T: Element>(shape: Shape, random: &mut Random) -> MapBuf<T> {
    MapBuf::from_fn(shape, |_, _, _| {
        T::from_real(random.below(320).saturating_sub(32).min(255) as f32 / 255.0)
    })
    .unwrap()
}

pub fn reals<T: Element>(elements: &[T]) -> Vec<f64> {
    elements.iter().map(|element| element.to_real().into()).collect()
}

/// Within `absolute`, plus the contract's 1e-5 relative.
#[track_caller]
pub fn assert_close<T: Element>(found: &[T], expected: &[f64], absolute: f64) {
    assert_eq!(found.len(), expected.len());
    for (index, (found, expected)) in reals(found).into_iter().zip(expected).enumerate() {
        let close = (found - expected).abs() <= absolute + 1e-5 * expected.abs();
        assert!(
            close,
            "element {index} on {}: {found} but should be {expected}",
            Backend::current()
        );
    }
}
