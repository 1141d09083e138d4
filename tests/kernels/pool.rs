//! Pooling maps that already exist.

use proptest::prelude::*;
use ventral::host::Run;
use ventral::{AsMap, Pixel, Pool, Pooling, Random, Region, Shape};

use crate::common::naive::{self, Grid};
use crate::common::{assert_close, cases, on_every_backend, random_map};
use crate::{any_pooling, any_region};

fn check<T: Pixel>(shape: Shape, pooling: Pooling, region: Region, seed: u64) {
    let whole = random_map::<T>(Shape { width: shape.width + 1, ..shape }, &mut Random::new(seed));
    let map = whole.view().crop(0, 1, shape.height, shape.width).unwrap();
    let expected = naive::pool(&[Grid::of(&map)], pooling, region);
    let pool = Pool::new(pooling, region).of::<T>();
    let tolerance =
        if size_of::<T>() == 1 && matches!(pooling, Pooling::Soft(_)) { 1e-4 } else { 1e-6 };
    let outputs = on_every_backend(|| {
        let (floats, bytes) = (pool.run::<f32>(&map).unwrap(), pool.run::<u8>(&map).unwrap());
        assert_eq!(floats.shape(), expected.shape);
        assert_close(floats.as_slice(), &expected.values, tolerance);
        assert_close(bytes.as_slice(), &expected.values, 0.5 / 255.0 + tolerance);
        (floats, bytes)
    });
    assert!(
        size_of::<T>() == 4 || outputs.iter().all(|output| *output == outputs[0]),
        "u8 results differ between backends"
    );
}

proptest! {
    #![proptest_config(cases(200))]

    #[test]
    fn pooling_matches_the_reference(
        height in 6..40usize,
        (width, channels) in prop_oneof![(6..14usize, 1..90usize), (6..300usize, 1..4usize)],
        pooling in any_pooling(),
        region in any_region(),
        seed: u64,
    ) {
        check::<f32>(Shape::new(height, width, channels), pooling, region, seed);
        check::<u8>(Shape::new(height, width, channels), pooling, region, seed);
    }
}

#[test]
fn grey_rows_of_any_length_are_pooled_at_small_strides() {
    for width in [62, 65, 97, 100, 2048, 2051, 4100] {
        for (side, stride) in [(2, 2), (3, 2), (1, 3), (4, 3)] {
            for pooling in [Pooling::Max, Pooling::Mean, Pooling::Soft(2.0)] {
                let (shape, region) = (Shape::new(7, width, 1), Region::new(side, side, stride));
                check::<f32>(shape, pooling, region, 0);
                check::<u8>(shape, pooling, region, 0);
            }
        }
    }
}

#[test]
fn long_sums_do_not_drift() {
    let map = ventral::host::MapBuf::from_fn(Shape::new(2, 300_000, 1), |_, _, _| 0.1f32).unwrap();
    for pooling in [Pooling::Mean, Pooling::Soft(1.0)] {
        on_every_backend(|| {
            assert_close(
                Pool::new(pooling, Region::GLOBAL).of().run::<f32>(&map).unwrap().as_slice(),
                &[0.1],
                0.0,
            )
        });
    }
}
