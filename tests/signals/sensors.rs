//! The `signal` preset.

use ventral::host::ModelBuf;
use ventral::{Error, ModelError, Random, Recogniser, Signal};

use crate::{GESTURES, SCRATCH_BYTES, bundled, exercises, gesture, gestures, rest};

#[test]
fn it_names_unseen_exercises() {
    let (exercises, scratch) = (exercises(), &mut [0; SCRATCH_BYTES]);
    for (label, samples) in bundled("exercises/test") {
        assert_eq!(exercises.classify(&samples, scratch).unwrap().best().unwrap().label, label);
    }
}

#[test]
fn a_gesture_may_lie_anywhere_in_its_recording_and_rest_is_unknown() {
    let (random, scratch) = (&mut Random::new(2), &mut [0; SCRATCH_BYTES]);
    let gestures = gestures(random);
    for (label, (before, after)) in GESTURES.into_iter().zip([(600, 0), (30, 500), (300, 300)]) {
        let padded = [rest(before, random), gesture(label, random), rest(after, random)].concat();
        assert_eq!(gestures.classify(&padded, scratch).unwrap().known().unwrap().label, label);
    }
    assert_eq!(gestures.classify(&rest(100, random), scratch).unwrap().known(), None);
    assert_eq!(gestures.classify(&[[3i16, 0, 1000]; 50], scratch).unwrap().best(), None);
}

#[test]
fn each_channel_may_have_any_unit() {
    let scratch = &mut [0; SCRATCH_BYTES];
    let units = [1e-12, 1.0, 9.81, 57.3, 4096.0, 1e20];
    let converted = |samples: &[f32]| -> Vec<f32> {
        samples.iter().zip(units.iter().cycle()).map(|(sample, unit)| sample * unit).collect()
    };
    let (plain, mut mixed) = (exercises(), Recogniser::<Signal<6>>::new().on_heap());
    for (label, samples) in bundled("exercises/train") {
        mixed.learn(&converted(&samples), &label, scratch).unwrap();
    }
    for (_, samples) in bundled("exercises/test") {
        let expected = plain.classify(&samples, scratch).unwrap().best().unwrap();
        let found = mixed.classify(&converted(&samples), scratch).unwrap().best().unwrap();
        assert_eq!(found.label, expected.label);
        assert!(found.confidence.thousandths().abs_diff(expected.confidence.thousandths()) <= 10);
    }
}

#[test]
fn integers_and_floats_in_arrays_or_bare_have_the_same_features() {
    let random = &mut Random::new(3);
    let (gestures, scratch) = (gestures(random), &mut [0; SCRATCH_BYTES]);
    let counts: Vec<_> =
        gesture("out", random).iter().map(|all| all.map(|x| (x * 3e3) as i16)).collect();
    let expected = gestures.features(&counts, scratch).unwrap().to_vec();
    let floats: Vec<_> = counts.iter().map(|reading| reading.map(f32::from)).collect();
    assert_eq!(gestures.features(&floats, scratch).unwrap(), expected);
    assert_eq!(gestures.features(counts.as_flattened(), scratch).unwrap(), expected);
}

#[test]
fn a_recording_of_any_length_is_most_like_itself() {
    let (random, scratch) = (&mut Random::new(4), &mut [0; Recogniser::<Signal<2>>::SCRATCH_BYTES]);
    for len in (2..=70).chain([127, 128, 129, 141, 142, 257, 5000]) {
        let mut noise =
            || Vec::from_iter((0..len).map(|_| [random.normal(), 1e29 * random.uniform()]));
        let (mut signals, first, second) =
            (Recogniser::<Signal<2>>::new().on_heap(), noise(), noise());
        signals.learn(&first, "first", scratch).unwrap();
        signals.learn(&second, "second", scratch).unwrap();
        assert_eq!(
            signals.classify(&second, scratch).unwrap().best().unwrap().label,
            "second",
            "{len}"
        );
    }
}

#[test]
fn bad_recordings_are_refused() {
    let (mut gestures, scratch) = (gestures(&mut Random::new(5)), &mut [0; SCRATCH_BYTES]);
    let mut learn = |samples: &[f32]| gestures.learn(samples, "bad", scratch).unwrap_err();
    assert_eq!(learn(&[0.0, 1.0, 2.0, 3.0, f32::NAN, 5.0]), Error::NotFinite);
    assert_eq!(learn(&[0.0, 1.0, 2.0, 3.0, f32::MAX, 5.0]), Error::Overflow);
    assert_eq!([learn(&[]), learn(&[1.0, 2.0, 3.0]), learn(&[7.0; 30])], [Error::Blank; 3]);
    assert!(matches!(learn(&[0.0, 1.0, 2.0, 3.0]), Error::Parameter(_)));
    let two = gestures.classify(&[[0i16, 1]; 9], scratch);
    assert!(matches!(two, Err(Error::Mismatch { expected: 3, found: 2, .. })));
    assert_eq!(gestures.len(), 3);
}

#[test]
fn a_counter_example_makes_its_kind_unknown_until_it_is_forgotten() {
    let (random, scratch) = (&mut Random::new(6), &mut [0; SCRATCH_BYTES]);
    let mut gestures = gestures(random);
    assert_eq!(gestures.forget("round").unwrap(), 1);
    gestures.learn_other(&gesture("round", random), scratch).unwrap();
    assert!(gestures.classify(&gesture("round", random), scratch).unwrap().other_wins());
    assert_eq!(
        gestures.classify(&gesture("out", random), scratch).unwrap().known().unwrap().label,
        "out"
    );
    assert_eq!(gestures.forget_others().unwrap(), 1);
    assert!(!gestures.classify(&gesture("round", random), scratch).unwrap().other_wins());
}

#[test]
fn a_model_opens_wherever_its_channels_fit() {
    let (random, scratch) = (&mut Random::new(7), &mut [0; SCRATCH_BYTES]);
    let preset =
        <Signal>::with_channels(3).unwrap().named("x\ny\nzä").unwrap().at_rate(50.0).unwrap();
    let mut taught = Recogniser::from_preset(preset).on_heap();
    for label in GESTURES {
        taught.learn(&gesture(label, random), label, scratch).unwrap();
    }
    let (file, query) = (ModelBuf::of(&taught), gesture("back", random));
    let opened = Recogniser::<Signal<3>>::open(&file).unwrap();
    assert_eq!(opened.classify(&query, scratch), taught.classify(&query, &mut [0; SCRATCH_BYTES]));
    assert!(opened.preset().names().eq(["x", "y", "zä"]) && opened.preset().rate() == Some(50.0));
    let refusal = Error::Model(ModelError::Other("number of channels"));
    assert_eq!(Recogniser::<Signal<2>>::open(&file).unwrap_err(), refusal);
}

#[test]
fn the_released_file_is_what_the_same_examples_give_today() {
    let released = ventral::include_model!("../fixtures/signal-v3.ventral");
    let opened = Recogniser::<Signal<6>>::open(released).unwrap();
    assert!(opened.examples().eq(exercises().examples()));
}

#[test]
fn a_stranger_beside_one_of_two_distant_classes_is_unknown() {
    let (random, scratch) = (&mut Random::new(8), &mut [0; SCRATCH_BYTES]);
    let mut hum = |pace: f32| -> Vec<f32> {
        (0..2000).map(|at| (pace * at as f32).sin() + 0.1 * random.normal()).collect()
    };
    let mut motor = Recogniser::<Signal<1>>::new().on_heap();
    for take in 0..8 {
        motor.learn(&hum(0.4 + 0.01 * take as f32), "slow", scratch).unwrap();
        let loud = Vec::from_iter(hum(2.0 + 0.01 * take as f32).iter().map(|x| 15.0 * x));
        motor.learn(&loud, "fast", scratch).unwrap();
    }
    assert_eq!(motor.classify(&hum(0.435), scratch).unwrap().known().unwrap().label, "slow");
    let stranger = motor.classify(&hum(0.8), scratch).unwrap();
    assert_eq!((stranger.best().unwrap().label, stranger.known()), ("slow", None));
}
