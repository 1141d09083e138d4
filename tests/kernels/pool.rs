//! Pooling maps that already exist.

use proptest::prelude::*;
use ventral::host::{MapBuf, Run};
use ventral::{AsMap, AsMapMut, Encoder, Error, Pixel, Pool, Pooling, Random, Region, Shape};

use crate::common::naive::{self, Grid};
use crate::common::{assert_close, cases, on_every_backend, random_map, same_on_every_backend};
use crate::{any_pooling, any_region};

fn check<T: Pixel>(shape: Shape, pooling: Pooling, region: Region, seed: u64) {
    let margin = (seed % 2) as usize;
    let whole =
        random_map::<T>(Shape { width: shape.width + margin, ..shape }, &mut Random::new(seed));
    let map = whole.view().crop(0, margin, shape.height, shape.width).unwrap();
    let expected = naive::pool(&[Grid::of(&map)], pooling, region);
    let pool = Pool::new(pooling, region).of::<T>();
    let tolerance =
        if size_of::<T>() == 1 && matches!(pooling, Pooling::Soft(_)) { 1e-4 } else { 1e-6 };
    let outputs = on_every_backend(|| {
        let (floats, bytes) = (pool.run::<f32>(&map).unwrap(), pool.run::<u8>(&map).unwrap());
        assert_eq!(floats.shape(), expected.shape);
        assert_close(floats.as_slice(), &expected.values, tolerance);
        assert_close(bytes.as_slice(), &expected.values, 0.5 / 255.0 + tolerance);
        let Shape { height, width, channels } = expected.shape;
        let mut wider = MapBuf::<u8>::zeros(Shape::new(height, width + 1, channels)).unwrap();
        let mut part = wider.view_mut().crop(0, 0, height, width).unwrap();
        pool.apply(&map, &mut part, &mut vec![0xff; pool.scratch_bytes(shape).unwrap()]).unwrap();
        assert_eq!(MapBuf::convert(&part).unwrap(), bytes, "rows that do not touch");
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
    let map = MapBuf::from_fn(Shape::new(2, 300_000, 1), |_, _, _| 0.1f32).unwrap();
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

#[test]
fn large_maps_and_regions_are_pooled_in_parts() {
    let tall = Region::new(70, 3, 2);
    for (shape, region) in [
        (Shape::new(300, 257, 1), Region::GLOBAL),
        (Shape::new(90, 131, 3), Region::GLOBAL),
        (Shape::new(9, 11, 256), Region::GLOBAL),
        (Shape::new(41, 30, 17), Region::GLOBAL),
        (Shape::new(75, 8, 2), tall),
        (Shape::new(14, 300, 24), Region::new(5, 7, 2)),
        (Shape::new(20, 90, 70), Region::new(12, 12, 5)),
        (Shape::new(5, 900, 9), Region::new(1, 2, 3)),
    ] {
        for (seed, pooling) in
            [Pooling::Min, Pooling::Mean, Pooling::Max, Pooling::Mean, Pooling::Mean]
                .into_iter()
                .enumerate()
        {
            check::<f32>(shape, pooling, region, seed as u64);
            check::<u8>(shape, pooling, region, seed as u64);
        }
    }
}

#[test]
fn every_mean_of_up_to_128_bytes_rounds_halves_up() {
    for (height, width) in
        [(1, 2), (1, 3), (2, 2), (3, 2), (3, 3), (3, 4), (7, 7), (1, 127), (8, 16), (70, 1)]
    {
        // Channel `sum` adds up to that.
        let (count, shape) = (height * width, Shape::new(height, width, 255 * height * width + 1));
        let map =
            MapBuf::from_fn(shape, |y, x, sum| ((sum + y * width + x) / count) as u8).unwrap();
        let expected: Vec<_> =
            (0..shape.channels).map(|sum| ((2 * sum + count) / (2 * count)) as u8).collect();
        let pool = Pool::new(Pooling::Mean, Region::GLOBAL).of();
        on_every_backend(|| assert_eq!(pool.run::<u8>(&map).unwrap().as_slice(), expected));
    }
}

proptest! {
    #![proptest_config(cases(300))]

    #[test]
    fn a_value_that_is_not_finite_is_refused_wherever_it_lies(
        (height, width, channels) in (6..50usize, 6..50usize, prop_oneof![1..4usize, 60..70usize]),
        pooling in any_pooling(),
        region in any_region(),
        value in prop_oneof![Just(f32::NAN), Just(f32::INFINITY), Just(f32::NEG_INFINITY)],
        seed: u64,
    ) {
        let random = &mut Random::new(seed);
        // Often at the far edges, which no region may cover.
        let place = [height, width, channels].map(|extent| random.below(extent * 3 / 2).min(extent - 1));
        let element = |y, x, channel| if [y, x, channel] == place { value } else { 0.5 };
        let map = MapBuf::from_fn(Shape::new(height, width, channels), element).unwrap();
        let pool = Pool::new(pooling, region).of();
        on_every_backend(|| {
            assert_eq!(pool.run::<f32>(&map), Err(Error::NotFinite));
            assert_eq!(pool.run::<u8>(&map), Err(Error::NotFinite));
        });
    }
}

#[test]
fn a_small_scratch_gives_the_same_result() {
    let (map, pool) = (
        random_map::<f32>(Shape::new(9, 200, 1), &mut Random::new(0)),
        Pool::new(Pooling::Max, Region::GLOBAL),
    );
    assert!(pool.scratch_bytes::<f32>(map.shape()) > 256);
    let mut largest = [0f32];
    assert!(matches!(pool.apply(&map, &mut largest, &mut []), Err(Error::BufferTooSmall { .. })));
    pool.apply(&map, &mut largest, &mut [0; 256]).unwrap();
    assert_eq!(largest[0], map.as_slice().iter().copied().fold(0.0, f32::max));
}

#[test]
fn means_of_bytes_whose_sums_pass_24_bits_are_alike_on_every_backend() {
    let random = &mut Random::new(0);
    let map =
        MapBuf::from_fn(Shape::new(420, 420, 17), |_, _, _| 200 + random.below(56) as u8).unwrap();
    let pool = Pool::new(Pooling::Mean, Region::GLOBAL).of();
    same_on_every_backend(|| pool.run::<f32>(&map).unwrap());
}
