//! What i-theory promises: invariance, covariance and selectivity.

use proptest::prelude::*;
use ventral::host::{BankBuf, MapBuf, Run};
use ventral::models::{Signature, signature_distance};
use ventral::templates::*;
use ventral::*;

use crate::common::{
    assert_close, cases, on_every_backend, random_map, reals, same_on_every_backend,
};
use crate::oracle;

const SIDE: usize = 6;
const IMAGE: Shape = Shape::new(SIDE, SIDE, 1);

fn noise(count: usize, shape: Shape, random: &mut Random) -> Vec<MapBuf<f32>> {
    (0..count).map(|_| MapBuf::from_fn(shape, |_, _, _| random.normal() / 4.0).unwrap()).collect()
}

fn warped<T: Element>(map: &MapBuf<T>, warp: Warp) -> MapBuf<T> {
    let mut result = map.clone();
    warp.apply(map, &mut result).unwrap();
    result
}

fn exact_group(index: usize) -> Box<dyn Transformations> {
    match index {
        0 => Box::new(CyclicShifts::new(SIDE, SIDE)),
        1 => Box::new(CyclicShifts::new(SIDE, SIDE).by(2)),
        2 => Box::new(QuarterTurns.times(Flips)),
        _ => Box::new(CyclicShifts::new(SIDE, SIDE).times(QuarterTurns)),
    }
}

fn any_module() -> impl Strategy<Value = (Cells<'static>, Pooling)> {
    let activations = [
        Activation::Sigmoid { gain: 4.0 },
        Activation::Rectifier,
        Activation::Powers,
        Activation::Custom(&f32::tanh),
    ];
    let cells = prop::sample::select(activations.to_vec())
        .prop_map(|activation| Cells::spanning(activation, -1.0..=1.0, 3));
    (cells, prop::sample::select(vec![Pooling::Mean, Pooling::Max, Pooling::Soft(-3.0)]))
}

proptest! {
    #![proptest_config(cases(48))]

    #[test]
    fn signatures_are_invariant_and_selective(group in 0..4usize, (cells, pooling) in any_module(), count in 1..20usize, seed: u64) {
        let (group, random) = (exact_group(group), &mut Random::new(seed));
        let (templates, warp) = (noise(count, IMAGE, random), group.warp(random.below(group.count())));
        let [image, other] = [(); 2].map(|()| random_map::<u8>(IMAGE, random));

        let bytes = Signature::new(BankBuf::<i8>::orbits(&templates, &*group).unwrap(), Dot, cells).pooled_by(pooling);
        let [before, after, unrelated] = same_on_every_backend(|| [&image, &warped(&image, warp), &other].map(|image| bytes.run::<f32>(image).unwrap()));
        prop_assert_eq!(&before, &after);
        prop_assert!(signature_distance(&before, &unrelated).unwrap() > 0.0);

        let floats = Signature::new(BankBuf::<f32>::orbits(&templates, &*group).unwrap(), Cosine, cells).pooled_by(pooling);
        let image = MapBuf::<f32>::convert(&image).unwrap();
        on_every_backend(|| {
            let [before, after] = [&image, &warped(&image, warp)].map(|image| floats.run::<f32>(image).unwrap());
            assert_close(after.as_slice(), &reals(before.as_slice()), 1e-5);
        });
    }

    #[test]
    fn local_layers_are_covariant((cells, pooling) in any_module(), down in 0..4usize, right in 0..4usize, seed: u64) {
        let random = &mut Random::new(seed);
        let bank = BankBuf::<i8>::orbits(&noise(17, Shape::new(3, 3, 1), random), &QuarterTurns).unwrap();
        let module = Layer::new(&bank, Dot).cells(cells).pool(pooling, Square::<3>);
        let distances = BankBuf::pack(&[(); 5].map(|()| random_map::<u8>(Shape::new(2, 2, 51), random))).unwrap();
        let hierarchy = module.then(Layer::new(distances, L1).pool(Min, Square::<2>));
        let image = random_map::<u8>(Shape::new(14, 14, 1), random);
        on_every_backend(|| {
            let whole = hierarchy.run::<f32>(&image).unwrap();
            let moved = hierarchy.run::<f32>(&image.view().crop(down, right, 10, 10).unwrap()).unwrap();
            assert_eq!(moved, MapBuf::convert(&whole.view().crop(down, right, 4, 4).unwrap()).unwrap());

            // Pooled over the quarter turns, a module's map turns with the image.
            let histograms = Layer::new(&bank, Dot).cells(Cells { activation: Activation::Sigmoid { gain: 4.0 }, ..cells }).pool(Mean, Square::<3>);
            let turn = Warp::quarter_turns(1);
            assert_eq!(histograms.run::<f32>(&warped(&image, turn)).unwrap(), warped(&histograms.run(&image).unwrap(), turn));
        });
    }

    #[test]
    fn cumulative_histograms_rise(gain in 0.1f32..300.0, step: bool, seed: u64) {
        fn check<T: Pixel>(activation: Activation, random: &mut Random) {
            let orbits = BankBuf::<T::Weight>::orbits(&noise(5, IMAGE, random), &Sweep::circle(7)).unwrap();
            let (signature, image) = (Signature::new(orbits, Dot, Cells::spanning(activation, 9.0..=-9.0, 40)), random_map::<T>(IMAGE, random));
            on_every_backend(|| {
                let cumulative = signature.run::<f32>(&image).unwrap();
                assert!(cumulative.as_slice().chunks(40).all(|cells| cells.is_sorted() && cells[0] >= 0.0 && cells[39] <= 1.0 && cells[0] < cells[39]));
            });
        }
        let activation = if step { Activation::Step } else { Activation::Sigmoid { gain } };
        check::<f32>(activation, &mut Random::new(seed));
        check::<u8>(activation, &mut Random::new(seed));
    }
}

#[test]
fn a_signature_has_no_output_shape_for_other_channels() {
    let bank = BankBuf::<f32>::from_fn(BankShape::new(2, IMAGE), |_| 1.0).unwrap();
    let colour = Shape { channels: IMAGE.channels + 2, ..IMAGE };
    let refusal = Signature::new(bank, Dot, Cells::moments(1)).output_shape(colour);
    assert!(matches!(refusal, Err(Error::Mismatch { .. })), "{refusal:?}");
}

#[test]
fn the_oracles_signatures() {
    fn check<T: Pixel>(case: &serde_json::Value, tolerance: f64) {
        let (offsets, gain) =
            (oracle::numbers(&case["offsets"]), oracle::numbers(&case["gain"])[0] as f32);
        let orbits = BankBuf::<T::Weight>::orbits(
            &oracle::maps::<f32>(&case["templates"]),
            &CyclicShifts::new(4, 5),
        )
        .unwrap();
        let cells = Cells::spanning(
            Activation::Sigmoid { gain },
            -offsets[0] as f32..=-offsets[3] as f32,
            4,
        );
        let (signature, image) =
            (Signature::new(&orbits, Dot, cells), oracle::map::<T>(&case["image"]));
        let [mu, other] = [&image, &oracle::map(&case["other"])]
            .map(|image| signature.run::<f32>(image).unwrap());
        assert_close(mu.as_slice(), &oracle::numbers(&case["mu"]), tolerance);
        assert_close(
            &[signature_distance(&mu, &other).unwrap()],
            &oracle::numbers(&case["distance"]),
            tolerance,
        );
        assert_close(
            signature.histogram().run::<f32>(&image).unwrap().as_slice(),
            &oracle::numbers(&case["histogram"]),
            tolerance,
        );
        let moments = Signature::new(&orbits, Dot, Cells::moments(3)).run::<f32>(&image).unwrap();
        for (found, expected) in moments.as_slice().iter().zip(oracle::numbers(&case["moments"])) {
            assert_close(&[*found], &[expected], tolerance * expected);
        }
    }
    for case in oracle::cases("signature") {
        on_every_backend(|| check::<f32>(&case, 1e-6));
        // The templates are rounded to 7 bits, and a gain of 40 magnifies that.
        on_every_backend(|| check::<u8>(&case, 0.015));
    }
}

#[test]
fn calibrated_cells_are_not_saturated_at_any_scale() {
    let random = &mut Random::new(5);
    let orbits =
        BankBuf::<f32>::orbits(&noise(16, IMAGE, random), &CyclicShifts::new(SIDE, SIDE)).unwrap();
    for brightness in [1e-4, 1.0, 1e4] {
        let images: Vec<_> = (0..8)
            .map(|_| MapBuf::from_fn(IMAGE, |_, _, _| brightness * random.uniform()).unwrap())
            .collect();
        let mut scratch = vec![0; Layer::new(&orbits, Dot).calibration_bytes(IMAGE).unwrap()];
        let cells = Signature::calibrated(&orbits, Dot, &images, 8, &mut scratch)
            .unwrap()
            .run_batch::<f32>(&images)
            .unwrap();
        let responsive =
            cells.as_slice().iter().filter(|cell| (0.02..0.98).contains(*cell)).count();
        assert!(
            2 * responsive > cells.as_slice().len(),
            "{responsive} of {} at {brightness}",
            cells.as_slice().len()
        );
    }
}

#[test]
fn stacks_and_batches_equal_single_images() {
    let random = &mut Random::new(6);
    let orbits = BankBuf::<i8>::orbits(&noise(18, IMAGE, random), &QuarterTurns).unwrap();
    let signature = Signature::new(
        orbits,
        Dot,
        Cells::spanning(Activation::Sigmoid { gain: 2.0 }, -1.0..=1.0, 3),
    );
    let stack = random_map::<u8>(Shape::new(150 * SIDE, SIDE, 1), random);
    let images: Vec<_> =
        (0..150).map(|index| stack.view().crop(index * SIDE, 0, SIDE, SIDE).unwrap()).collect();
    on_every_backend(|| {
        let singles: Vec<f32> =
            images.iter().flat_map(|image| signature.run(image).unwrap().into_vec()).collect();
        assert_eq!(signature.run::<f32>(&stack).unwrap().as_slice(), singles);
        assert_eq!(signature.run_batch::<f32>(&images).unwrap().as_slice(), singles);
    });
}

#[test]
fn a_recorded_orbit_is_the_computed_one_and_a_full_recording_loses_nothing() {
    let random = &mut Random::new(7);
    let (templates, image) = (noise(2, IMAGE, random), random_map::<f32>(IMAGE, random));
    let room = BankShape::new(2, IMAGE).with_frames(4);
    let mut storage = vec![0; room.storage_bytes::<f32>()];
    let mut video = Recording::<f32>::new(&mut storage, room).unwrap();
    assert_eq!(
        Signature::new(&video, Dot, Cells::moments(2)).run::<f32>(&image),
        Err(Error::Empty)
    );
    for turns in 0..4 {
        video
            .push(&[0, 1].map(|index| warped(&templates[index], Warp::quarter_turns(turns))))
            .unwrap();
    }
    assert_eq!(video.push(&templates), Err(Error::Full { capacity: 4 }));

    let orbits = [0, 1].map(|index| {
        Signature::new(
            BankBuf::<f32>::orbits(&templates[index..=index], &QuarterTurns).unwrap(),
            Dot,
            Cells::moments(2),
        )
    });
    on_every_backend(|| {
        let recorded = Signature::new(&video, Dot, Cells::moments(2)).run::<f32>(&image).unwrap();
        assert_eq!(recorded.as_slice(), Beside(&orbits).run::<f32>(&image).unwrap().as_slice());
    });
}

#[test]
fn warps_move_a_point_where_they_say() {
    let point =
        MapBuf::from_fn(Shape::new(21, 21, 1), |y, x, _| f32::from((y, x) == (12, 13))).unwrap();
    let centre_of_mass = |warp| {
        let (moved, mut sums) = (warped(&point, warp), [0.0; 3]);
        for (index, mass) in moved.as_slice().iter().enumerate() {
            sums = [
                sums[0] + mass * (index / 21) as f32,
                sums[1] + mass * (index % 21) as f32,
                sums[2] + mass,
            ];
        }
        [sums[0] / sums[2] - 10.0, sums[1] / sums[2] - 10.0]
    };
    let turn = Warp::rotation(core::f32::consts::FRAC_PI_2);
    for (warp, expected) in [
        (Warp::shift(1.5, -2.0), [3.5, 1.0]),
        (Warp::scale(2.0), [4.0, 6.0]),
        (Warp::shear(0.5), [2.0, 4.0]),
        (turn, [3.0, -2.0]),
        (turn.then(Warp::shift(0.0, 5.0)), [3.0, 3.0]),
        (Warp::cyclic_shift(0.0, 9.0), [2.0, -9.0]),
    ] {
        assert_close(&centre_of_mass(warp), &expected, 1e-3);
    }
    assert!(matches!(Warp::scale(0.0).apply(&point, &mut point.clone()), Err(Error::Parameter(_))));
}

#[test]
fn each_gabor_template_prefers_its_own_wave() {
    let family: Vec<_> = Gabor::family(&[4.0, 8.0], 4, 2).collect();
    let layer = Layer::new(BankBuf::<f32>::gabors(15, family.clone()).unwrap(), Dot);
    for (index, gabor) in family.iter().enumerate() {
        let wave = Gabor { sigma: 1e6, ..*gabor };
        let responses = layer
            .run::<f32>(&Map::<f32, 15, 15>::from_fn(|y, x, _| {
                5.0 + wave.at(y as f32 - 7.0, x as f32 - 7.0)
            }))
            .unwrap();
        assert!(responses.as_slice().iter().enumerate().all(|(other, response)| other == index
            || response.abs() < responses.as_slice()[index] / 2.0));
    }
}

#[test]
fn one_bit_leaves_the_extremes_and_a_flat_template_stays() {
    let (mut ramp, mut flat) = ([0.0, 1.0, 3.0, 4.0], [7.0; 3]);
    assert_eq!((quantise(&mut ramp, 1), quantise(&mut flat, 4)), (Ok(()), Ok(())));
    assert_eq!((ramp, flat), ([0.0, 0.0, 4.0, 4.0], [7.0; 3]));
}

#[test]
fn quantising_refuses_bad_input() {
    assert_eq!(quantise(&mut [], 4), Err(Error::Empty));
    assert_eq!(quantise(&mut [0.0, f32::NAN], 4), Err(Error::NotFinite));
    assert_eq!(quantise(&mut [f32::MIN, f32::MAX], 4), Err(Error::Overflow));
    assert!(matches!(quantise(&mut [0.0], 0), Err(Error::Parameter(_))));
}
