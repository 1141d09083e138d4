//! Nearest neighbours against measuring every example with `distance`.

use proptest::prelude::*;
use ventral::classify::{Examples, Neighbour};
use ventral::{
    Error, L1, L2, LInf, Lp, Metric, Pixel, Random, Result, Weighted, distance, power_sum,
};

use crate::common::{cases, on_every_backend};
use crate::{any_p, weights};

trait Ranked: Pixel {
    /// The exact sum, which tells apart examples whose distances round alike.
    fn sum(_: &[Self], _: &[Self], _: impl Metric<Self>) -> Option<u64> {
        None
    }
}

impl Ranked for f32 {}
impl Ranked for u8 {
    fn sum(a: &[u8], b: &[u8], metric: impl Metric<u8>) -> Option<u64> {
        power_sum(a, b, metric).ok()
    }
}

/// Indices and distances, nearest first.
type Found = Vec<(usize, f32)>;

fn naive<T: Ranked>(
    features: &[T],
    query: &[T],
    metric: impl Metric<T>,
    k: usize,
) -> Result<Found> {
    let mut all = Vec::new();
    for (index, example) in features.chunks(query.len()).enumerate() {
        let distance = distance(query, example, metric)?;
        all.push((
            T::sum(query, example, metric).unwrap_or(distance.to_bits().into()),
            index,
            distance,
        ));
    }
    all.sort_by_key(|(rank, ..)| *rank);
    Ok(all.into_iter().take(k).map(|(_, index, distance)| (index, distance)).collect())
}

fn found<'a>(neighbours: impl IntoIterator<Item = Neighbour<'a, ()>>) -> Found {
    neighbours.into_iter().map(|neighbour| (neighbour.index, neighbour.distance())).collect()
}

/// Every way to ask gives the naive answer, or its error.
fn check<T: Ranked>(
    features: &[T],
    queries: &[T],
    len: usize,
    metric: impl Metric<T> + Sync,
    k: usize,
) {
    // The kernels must not read past an allocation that ends with the last example.
    let (features, labels) = (Box::<[T]>::from(features), vec![(); features.len() / len]);
    let examples = Examples::new(&features, len, &labels).unwrap();
    on_every_backend(|| {
        let nearest = queries.chunks(len).map(|query| naive(&features, query, metric, 1));
        let batch = examples.nearest_batch(queries, metric);
        assert_eq!(
            batch.map(|batch| batch.into_iter().map(found).collect::<Vec<_>>()),
            nearest.collect()
        );
        for query in queries.chunks(len).take(3) {
            assert_eq!(
                examples.nearest(query, metric).map(found),
                naive(&features, query, metric, 1)
            );
            let mut several = heapless::Vec::<_, 600>::new();
            let outcome = examples.k_nearest_into(query, metric, k, &mut several);
            assert_eq!(outcome.map(|()| found(several)), naive(&features, query, metric, k));
        }
    });
}

/// Vectors of few `levels` are often equally near.
fn vectors<T: Pixel>(len: usize, levels: usize, random: &mut Random) -> Vec<T> {
    (0..len).map(|_| T::from_real(random.below(levels) as f32 / (levels - 1) as f32)).collect()
}

/// Counts of examples and of queries, and their length.
fn any_sizes() -> impl Strategy<Value = [usize; 3]> {
    prop_oneof![
        3 => [0..1300usize, 1..36, 1..20],
        3 => [0..200usize, 1..36, 1..300],
        1 => [0..20usize, 1..300, 1..70],
        1 => [8..70usize, 4..12, 500..1100],
    ]
}

proptest! {
    #![proptest_config(cases(60))]

    #[test]
    fn neighbours_are_those_of_measuring_every_example(
        sizes in any_sizes(),
        p in any_p(),
        measure in 0..4u8,
        levels in prop::sample::select(&[2, 3, 100_000][..]),
        k in 0..12usize,
        seed: u64,
    ) {
        fn with<T: Ranked>([count, queries, len]: [usize; 3], lp: Lp, [levels, k]: [usize; 2], measure: u8, seed: u64) {
            let random = &mut Random::new(seed);
            let [features, queries] = [count, queries].map(|count| vectors::<T>(count * len, levels, random));
            let Some(weights) = weights(measure, len, random) else { return check(&features, &queries, len, lp, k) };
            let weights: Vec<T> = weights.iter().map(|weight| T::from_real(f32::from(*weight) / 255.0)).collect();
            check(&features, &queries, len, Weighted::new(lp, &weights).unwrap(), k);
        }
        with::<u8>(sizes, Lp::new(p).unwrap(), [levels, k], measure, seed);
        with::<f32>(sizes, Lp::new(p).unwrap(), [levels, k], measure, seed);
    }

    /// Shuffles of one vector are equally far from a constant one, until their sums are rounded.
    #[test]
    fn rounding_decides_as_in_distance(count in 8..150usize, len in 2..300usize, p in any_p(), seed: u64) {
        let random = &mut Random::new(seed);
        let (mut vector, mut features) = (vectors::<f32>(len, 100_000, random), Vec::new());
        for _ in 0..count {
            (1..len).for_each(|place| vector.swap(place, random.below(place + 1)));
            features.extend(&vector);
        }
        let queries: Vec<f32> = (0..12).flat_map(|_| vec![random.uniform(); len]).collect();
        check(&features, &queries, len, Lp::new(p).unwrap(), 3);
    }

    #[test]
    fn powers_may_overflow_and_underflow(
        count in 8..600usize,
        len in 1..80usize,
        p in any_p(),
        exponents in prop::collection::vec(-44..39i32, 1..3),
        seed: u64,
    ) {
        let random = &mut Random::new(seed);
        let [features, queries] = [count, 11].map(|count| -> Vec<f32> {
            let vector = |_| {
                let scale = 3.0 * 10f64.powi(exponents[random.below(exponents.len())]);
                (0..len).map(|_| (f64::from(2.0 * random.uniform() - 1.0) * scale) as f32).collect::<Vec<_>>()
            };
            (0..count).flat_map(vector).collect()
        });
        check(&features, &queries, len, Lp::new(p).unwrap(), 4);
    }

    #[test]
    fn a_number_that_is_not_finite_is_refused_wherever_it_lies(
        count in 1..700usize,
        len in 1..80usize,
        p in any_p(),
        bad in prop::sample::select(vec![f32::NAN, -f32::NAN, f32::from_bits(u32::MAX), f32::INFINITY, f32::NEG_INFINITY]),
        seed: u64,
    ) {
        let (random, lp) = (&mut Random::new(seed), Lp::new(p).unwrap());
        let [mut features, mut queries] = [count, 11].map(|count| vectors::<f32>(count * len, 9, random));
        // An exact match comes first, and the measure ignores the bad element.
        features[..len].copy_from_slice(&queries[..len]);
        let (place, mut weights) = (random.below(count * len), vec![1.0; len]);
        weights[place % len] = f32::from(len == 1);
        let good = std::mem::replace(&mut features[place], bad);
        assert_eq!(naive(&features, &queries[..len], lp, 1), Err(Error::NotFinite));
        check(&features, &queries, len, lp, 2);
        check(&features, &queries, len, Weighted::new(lp, &weights).unwrap(), 2);
        (features[place], queries[place % (11 * len)]) = (good, bad);
        check(&features, &queries, len, lp, 2);
    }
}

#[test]
fn examples_may_come_ever_nearer_and_k_may_be_large() {
    let features: Vec<f32> = (0..5000u16).rev().map(f32::from).collect();
    for k in [1, 7, 600] {
        check(&features, &[0.0; 10], 1, L2, k);
    }
}

#[test]
fn long_vectors_of_bytes_that_differ_by_one_are_told_apart() {
    for len in [16_384, 32_768, 70_001] {
        let mut features = vec![255u8; 40 * len];
        features[29 * len + 5] = 254;
        check(&features, &vec![0; 8 * len], len, L1, 2);
        check(&features, &vec![0; 8 * len], len, L2, 2);
        check(&features, &vec![0; 8 * len], len, LInf, 2);
    }
}

#[test]
fn stores_of_megabytes_give_the_same_neighbours() {
    fn with<T: Ranked>(count: usize, len: usize, metric: Lp) {
        let random = &mut Random::new(len as u64);
        let [features, query] = [count, 1].map(|count| vectors::<T>(count * len, 3, random));
        check(&features, &query, len, metric, 40);
    }
    with::<f32>(21_120, 50, L2.into());
    with::<f32>(1_400, 785, L1.into());
    with::<u8>(5_500, 783, L2.into());
    with::<u8>(33_000, 129, LInf.into());
}

/// Batches this large are screened on a coarse grid, which some of these data defeat.
#[test]
fn a_coarse_grid_loses_no_neighbour() {
    fn as_one_by_one<T: Pixel>(features: &[T], queries: &[T], len: usize) {
        let (labels, metric) = (vec![(); features.len() / len], Lp::from(L2));
        let examples = Examples::new(features, len, &labels).unwrap();
        // Shared among threads, the batch would be too small.
        let one_thread = rayon::ThreadPoolBuilder::new().num_threads(1).build().unwrap();
        let alone =
            queries.chunks(len).map(|query| Ok(examples.nearest(query, metric)?.unwrap().index));
        let mut expected = None;
        on_every_backend(|| {
            let alone: &Result<Vec<_>> = expected.get_or_insert_with(|| alone.clone().collect());
            let batch = one_thread.install(|| examples.nearest_batch(queries, metric));
            assert_eq!(
                batch.map(|all| all.iter().flatten().map(|found| found.index).collect()),
                *alone
            );
        });
    }
    for kind in 0..6 {
        let random = &mut Random::new(kind as u64);
        // Bytes need a larger batch.
        let [count, queries] = if kind == 5 { [4100, 65] } else { [2048 + 9 * kind, 48 + kind] };
        let len = 128 + 3 * kind;
        let [mut features, mut queries] =
            [count, queries].map(|count| vectors::<f32>(count * len, 100_000, random));
        match kind {
            // Near copies, which only their exact distances tell apart.
            0 => (len..features.len()).for_each(|at| {
                if at / len % 4 > 0 {
                    features[at] = features[at - len] + 1e-4 * random.normal()
                }
            }),
            1 => queries[0] = 200.0,
            2 => features.iter_mut().for_each(|x| *x = 3.0 * *x - 1.0),
            3 => features.iter_mut().chain(&mut queries).for_each(|x| *x = 1e4 + *x * 0.1),
            4 => features[random.below(count * len)] = [f32::NAN, f32::INFINITY][random.below(2)],
            _ => {
                let [features, queries] = [&features, &queries]
                    .map(|all| all.iter().map(|x| (x * 255.0) as u8).collect::<Vec<_>>());
                return as_one_by_one(&features, &queries, len);
            }
        }
        as_one_by_one(&features, &queries, len);
    }
}
