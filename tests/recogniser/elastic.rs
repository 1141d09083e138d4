//! The elastic matcher against its definition, and the standard preset's similarity, read from the
//! documented file layout.

use proptest::prelude::*;
use ventral::host::{MapBuf, ModelBuf};
use ventral::recognise::{Elastic, Preset};
use ventral::{Random, Recogniser, Shape, Standard};

use crate::common::{cases, on_every_backend, random_map, same_on_every_backend};
use crate::{SYMBOLS, scratch, symbol};

/// Feature `channel` of cell `16 * y + x`.
type Cells = Vec<[f64; 8]>;

fn naive_similarity(a: &Cells, b: &Cells) -> f64 {
    let places = || (0..13usize).flat_map(|y| (0..13usize).map(move |x| (y, x)));
    let one_way = |a: &Cells, b: &Cells| -> f64 {
        let best = |(y, x): (usize, usize)| {
            let near = places().filter(|(v, u)| v.abs_diff(y) <= 2 && u.abs_diff(x) <= 2);
            let distance = |(v, u): (usize, usize)| {
                let cells = (0..16).map(|at| {
                    (a[16 * (y + at / 4) + x + at % 4], b[16 * (v + at / 4) + u + at % 4])
                });
                let squares: f64 =
                    cells.flat_map(|(a, b)| (0..8).map(move |at| (a[at] - b[at]).powi(2))).sum();
                squares + 807.0 * (v.abs_diff(y).pow(2) + u.abs_diff(x).pow(2)) as f64
            };
            (near.map(distance).fold(f64::MAX, f64::min) / 256.0).floor().powi(2)
        };
        places().map(best).sum()
    };
    32768.0 * (-2.0 * ((one_way(a, b) + one_way(b, a)) / 2.6e7).powf(0.625)).exp()
}

/// The two frames' features, and the similarity that a model of both stores last.
fn learnt<P: Preset<'static> + Default>(frames: &[MapBuf<u8>; 2]) -> ([Vec<u8>; 2], u16) {
    let mut recogniser = Recogniser::<P>::new().on_heap();
    let mut scratch = scratch(&recogniser);
    let features = [(&frames[0], "a"), (&frames[1], "b")].map(|(frame, label)| {
        recogniser.learn(frame, label, &mut scratch).unwrap();
        recogniser.features(frame, &mut scratch).unwrap().to_vec()
    });
    let file = ModelBuf::of(&recogniser);
    (features, u16::from_le_bytes([file[file.len() - 8], file[file.len() - 7]]))
}

fn frame(random: &mut Random) -> MapBuf<u8> {
    match random.below(3) {
        0 => {
            let noise =
                random_map::<u8>(Shape::new(4 + random.below(20), 4 + random.below(20), 1), random);
            let Shape { height, width, .. } = noise.shape();
            let inside = |y: usize, x: usize| (1..=height).contains(&y) && (1..=width).contains(&x);
            let pixel =
                |y, x, _| if inside(y, x) { noise.as_slice()[(y - 1) * width + x - 1] } else { 0 };
            MapBuf::from_fn(Shape::new(height + 2, width + 2, 1), pixel).unwrap()
        }
        _ => symbol(SYMBOLS[random.below(4)], 5 + random.below(9)),
    }
}

fn check_matcher<const H: usize, const W: usize, const C: usize, const P: usize, const R: usize>(
    random: &mut Random,
) {
    let (cost, focus) = (random.below(2000) as u32, random.below(4) as f32 / 2.0);
    let maps: Vec<Vec<u8>> = Vec::from_iter(
        (0..2 + random.below(20))
            .map(|_| Vec::from_iter((0..H * W * C).map(|_| random.below(140) as u8))),
    );
    let (query, examples) = (&maps[0], Vec::from_iter(maps.iter().map(Vec::as_slice)));
    let found = same_on_every_backend(|| {
        let (mut distances, mut scratch) =
            (vec![0.0; maps.len()], vec![0xa5; Elastic::<H, W, C, P, R>::SCRATCH_BYTES]);
        let matcher = Elastic::<H, W, C, P, R>::new().move_cost(cost).focus(focus);
        matcher.distances(query, &examples, &mut distances, &mut scratch).unwrap();
        distances
    });
    let (height, rows, columns) = (P.min(H), H - P.min(H) + 1, W - P + 1);
    let places = || (0..rows).flat_map(|y| (0..columns).map(move |x| (y, x)));
    let weight = |(y, x): (usize, usize)| {
        let offset = |at: usize, count: usize| {
            (2.0 * at as f64 + 1.0 - count as f64) / (count.max(2) - 1) as f64
        };
        (-f64::from(focus) * (offset(y, rows).powi(2) + offset(x, columns).powi(2))).exp()
    };
    let one_way = |a: &[u8], b: &[u8]| -> f64 {
        let best = |(y, x): (usize, usize)| {
            let distance = |(v, u): (usize, usize)| {
                let feature = |map: &[u8], y: usize, x: usize, at: usize| {
                    map[((y + at / (P * C)) * W + x) * C + at % (P * C)].min(127)
                };
                let squares = (0..height * P * C).map(|at| {
                    usize::from(feature(a, y, x, at).abs_diff(feature(b, v, u, at))).pow(2)
                });
                squares.sum::<usize>()
                    + cost as usize * (v.abs_diff(y).pow(2) + u.abs_diff(x).pow(2))
            };
            let near = places().filter(|(v, u)| v.abs_diff(y) <= R && u.abs_diff(x) <= R);
            (near.map(distance).min().unwrap() as f64 / (height * P * C) as f64).powi(2)
                * weight((y, x))
        };
        places().map(best).sum::<f64>() / places().map(weight).sum::<f64>()
    };
    assert_eq!(found[0], 0.0);
    for (example, found) in maps.iter().zip(found) {
        let expected =
            ((one_way(query, example) + one_way(example, query)) / 2.0).powf(0.25) / 255.0;
        assert!((f64::from(found) - expected).abs() <= 2e-3 * expected, "{found} for {expected}");
    }
}

#[test]
fn a_matcher_refuses_what_does_not_fit() {
    type Matcher = Elastic<1, 9, 4, 3, 2>;
    let (map, scratch) = (&[0; 36][..], &mut [0; Matcher::SCRATCH_BYTES]);
    for (outcome, cause) in [
        (Matcher::new().distances(map, &[&map[1..]], &mut [0.0], scratch), "length of a map"),
        (Matcher::new().distances(map, &[map], &mut [], scratch), "number of distances"),
        (Matcher::new().distances(map, &[map], &mut [0.0], &mut scratch[1..]), "scratch"),
        (Matcher::new().focus(f32::NAN).distances(map, &[map], &mut [0.0], scratch), "focus"),
        (Matcher::new().move_cost(u32::MAX).distances(map, &[map], &mut [0.0], scratch), "move"),
    ] {
        assert!(outcome.unwrap_err().to_string().contains(cause), "{cause}");
    }
}

proptest! {
    #![proptest_config(cases(24))]

    #[test]
    fn matchers_of_any_shape_match_the_definition(seed: u64) {
        let random = &mut Random::new(seed);
        check_matcher::<5, 7, 8, 3, 1>(random);
        check_matcher::<1, 9, 4, 3, 2>(random);
        check_matcher::<3, 3, 12, 2, 4>(random);
    }

    #[test]
    fn bytes_match_the_definition_and_every_backend(seed: u64) {
        let mut random = Random::new(seed);
        let frames = [frame(&mut random), frame(&mut random)];
        let (features, found) = same_on_every_backend(|| learnt::<Standard>(&frames));
        let [a, b] = features.map(|bytes| -> Cells {
            (0..256).map(|cell| std::array::from_fn(|channel| bytes[channel / 4 * 1024 + 4 * cell + channel % 4].into())).collect()
        });
        prop_assert!((f64::from(found) - naive_similarity(&a, &b)).abs() < 1.1);
    }

    #[test]
    fn floats_match_the_definition(seed: u64) {
        let mut random = Random::new(seed);
        let frames = [frame(&mut random), frame(&mut random)];
        for (features, found) in on_every_backend(|| learnt::<Standard<f32>>(&frames)) {
            let [a, b] = features.map(|bytes| -> Cells {
                let words = bytes.as_chunks().0;
                (0..256).map(|cell| std::array::from_fn(|channel| f32::from_le_bytes(words[256 * channel + cell]).into())).collect()
            });
            // Each cell's distance is rounded down before it is summed.
            prop_assert!((f64::from(found) - naive_similarity(&a, &b)).abs() < 16.0);
        }
    }
}
