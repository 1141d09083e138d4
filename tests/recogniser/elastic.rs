//! The standard preset's similarity against its definition, read from the documented file layout.

use proptest::prelude::*;
use ventral::host::{MapBuf, ModelBuf};
use ventral::recognise::Preset;
use ventral::{Random, Recogniser, Shape, Standard};

use crate::common::{alike_on_every_backend, cases, on_every_backend, random_map};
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
    let features = frames.each_ref().map(|frame| {
        recogniser.learn(frame, "a", &mut scratch).unwrap();
        recogniser.features(frame, &mut scratch).unwrap().to_vec()
    });
    let file = ModelBuf::of(&recogniser);
    (features, u16::from_le_bytes([file[file.len() - 8], file[file.len() - 7]]))
}

fn frame(random: &mut Random) -> MapBuf<u8> {
    match random.below(3) {
        0 => random_map(Shape::new(4 + random.below(20), 4 + random.below(20), 1), random),
        _ => symbol(SYMBOLS[random.below(4)], 5 + random.below(9)),
    }
}

proptest! {
    #![proptest_config(cases(24))]

    #[test]
    fn bytes_match_the_definition_and_every_backend(seed: u64) {
        let mut random = Random::new(seed);
        let frames = [frame(&mut random), frame(&mut random)];
        let (features, found) = alike_on_every_backend(|| learnt::<Standard>(&frames));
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
