//! Every kernel, on every backend of this CPU, against a naive reference and the oracle's vectors.

#[path = "../common/mod.rs"]
mod common;

mod distance;
mod invariance;
mod layer;
mod math;
mod models;
mod nearest;
mod oracle;
mod pitfalls;
mod pool;

use proptest::prelude::*;
use ventral::{Pooling, Region};

fn any_p() -> impl Strategy<Value = f32> {
    prop_oneof![3 => Just(2.0), 2 => Just(1.0), 1 => Just(f32::INFINITY), 1 => Just(3.0), 1 => Just(4.0), 1 => 1.0f32..30.0]
}

fn any_pooling() -> impl Strategy<Value = Pooling> {
    prop_oneof![
        Just(Pooling::Min),
        Just(Pooling::Max),
        Just(Pooling::Mean),
        (-12.0f32..12.0).prop_map(Pooling::Soft)
    ]
}

fn any_region() -> impl Strategy<Value = Region> {
    let local = (1..7usize, 1..7usize, prop_oneof![Just(1), 1..8usize])
        .prop_map(|(height, width, stride)| Region::new(height, width, stride));
    prop_oneof![2 => local, 1 => Just(Region::SINGLE), 1 => Just(Region::GLOBAL)]
}

/// Weights for `len` elements: none, a mask, or small integers with some zeros.
fn weights(kind: u8, len: usize, random: &mut ventral::Random) -> Option<Vec<u8>> {
    let levels = [0, 0, 2, 9][usize::from(kind)];
    let mut weights: Vec<u8> = (0..len).map(|_| 7 * random.below(levels) as u8).collect();
    weights[random.below(len)] = 7;
    (levels > 0).then_some(weights)
}
