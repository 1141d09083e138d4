//! Distances and dot products between two patches.

use proptest::prelude::*;
use ventral::{
    AsMap, Element, L1, L2, LInf, Lp, MapView, Random, Shape, Weighted, distance, dot, power_sum,
};

use crate::common::naive::{self, Grid};
use crate::common::{
    assert_close, cases, on_every_backend, random_map, reals, same_on_every_backend,
};
use crate::{any_p, weights};

/// Lines, and elements in each: short vectors, long ones, and patches of many lines.
fn any_size() -> impl Strategy<Value = (usize, usize)> {
    prop_oneof![6 => (1..2usize, 1..300usize), 1 => (1..2usize, 16_000..70_000usize), 3 => (2..20usize, 1..90usize), 1 => (200..300usize, 150..260usize)]
}

/// The distance on each backend, checked against the reference.
fn check<T: Element>((height, width): (usize, usize), p: f32, measure: u8, seed: u64) -> Vec<f32> {
    let mut random = Random::new(seed);
    let maps =
        [0, 3].map(|margin| random_map::<T>(Shape::new(height, width + margin, 1), &mut random));
    let [a, b]: [MapView<T>; 2] =
        [0, 1].map(|side| maps[side].view().crop(0, 0, height, width).unwrap());
    let weights: Option<Vec<T>> = weights(measure, height * width, &mut random)
        .map(|weights| weights.iter().map(|weight| T::from_real(weight.to_real())).collect());
    let expected = naive::power_mean(
        &Grid::of(&a).values,
        &Grid::of(&b).values,
        p.into(),
        weights.as_deref().map(reals).as_deref(),
    );
    let lp = Lp::new(p).unwrap();
    on_every_backend(|| {
        let between = |a, b| match &weights {
            Some(weights) => distance(a, b, Weighted::new(lp, weights).unwrap()).unwrap(),
            None => distance(a, b, lp).unwrap(),
        };
        assert_eq!(between(&b, &b), 0.0);
        assert_close(&[between(&a, &b)], &[expected], 1e-6);
        between(&a, &b)
    })
}

proptest! {
    #![proptest_config(cases(200))]

    #[test]
    fn distances_match_the_reference(size in any_size(), p in any_p(), measure in 0..4u8, seed: u64) {
        check::<f32>(size, p, measure, seed);
        for integers in [check::<u8>(size, p, measure, seed), check::<u16>(size, p, measure, seed)] {
            prop_assert!(integers.iter().all(|distance| *distance == integers[0]), "backends differ: {integers:?}");
        }
    }

    #[test]
    fn integer_sums_are_exact((height, width) in any_size(), seed: u64) {
        let mut random = Random::new(seed);
        let [a, b] = [(); 2].map(|()| random_map::<u8>(Shape::new(height, width, 1), &mut random).into_vec());
        let sizes = || a.iter().zip(&b).map(|(a, b)| u64::from(a.abs_diff(*b)));
        let found = same_on_every_backend(|| [power_sum(&a, &b, L1), power_sum(&a, &b, L2), power_sum(&a, &b, LInf)]);
        prop_assert_eq!(found, [sizes().sum(), sizes().map(|size| size * size).sum(), sizes().max().unwrap()].map(Ok));

        let signed: Vec<i8> = b.iter().map(|byte| *byte as i8).collect();
        let product: i64 = a.iter().zip(&signed).map(|(a, b)| i64::from(*a) * i64::from(*b)).sum();
        prop_assert_eq!(same_on_every_backend(|| dot(&a, &signed)), Ok(product as f32));
    }

    #[test]
    fn dot_products_match_the_reference((height, width) in any_size(), seed: u64) {
        let mut random = Random::new(seed);
        let [a, b] = [(); 2].map(|()| (0..height * width).map(|_| random.normal()).collect::<Vec<_>>());
        let magnitudes: f64 = a.iter().zip(&b).map(|(a, b)| f64::from(a * b).abs()).sum();
        on_every_backend(|| assert_close(&[dot(&a, &b).unwrap()], &[naive::dot(&reals(&a), &reals(&b))], 1e-6 * magnitudes));
    }
}

proptest! {
    #![proptest_config(cases(40))]

    #[test]
    fn batches_find_the_same_neighbours(stored in 0..300usize, queries in 0..40usize, len in 1..70usize, p in any_p(), seed: u64) {
        fn check<T: ventral::Pixel>([stored, queries, len]: [usize; 3], lp: Lp, random: &mut Random) {
            // Every example is there twice, so every answer is a tie.
            let mut vectors = |count: usize| (0..count * len).map(|_| T::from_real(random.uniform())).collect::<Vec<_>>();
            let (features, queries, labels) = (vectors(stored).repeat(2), vectors(queries), vec![(); 2 * stored]);
            let examples = ventral::classify::Examples::new(&features, len, &labels).unwrap();
            on_every_backend(|| {
                let singly: Vec<_> = queries.chunks(len).map(|query| examples.nearest(query, lp).unwrap()).collect();
                assert!(singly.iter().flatten().all(|nearest| nearest.index < stored));
                assert_eq!(examples.nearest_batch(&queries, lp).unwrap(), singly);
            });
        }
        check::<u8>([stored, queries, len], Lp::new(p).unwrap(), &mut Random::new(seed));
        check::<f32>([stored, queries, len], Lp::new(p).unwrap(), &mut Random::new(seed));
    }
}
