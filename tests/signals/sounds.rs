//! The `sound` preset.

use std::f32::consts::{PI, TAU};

use ventral::{Audio, Error, Random, Recogniser, Sound};

use crate::{RATE, SCRATCH_BYTES, bundled, words};

/// The same sound at a higher rate, by a windowed sinc.
pub fn resampled(samples: &[f32], rate: u32) -> Vec<f32> {
    let pace = f64::from(RATE) / f64::from(rate);
    let at = |time: f64| -> f32 {
        let near = (time as usize).saturating_sub(15)..samples.len().min(time as usize + 17);
        let weight = |x: f32| if x == 0.0 { 1.0 } else { x.sin() / x * (x / 32.0).cos().powi(2) };
        near.map(|index| samples[index] * weight(PI * (time - index as f64) as f32)).sum()
    };
    (0..(samples.len() as f64 / pace) as usize).map(|index| at(index as f64 * pace)).collect()
}

#[test]
fn rate_loudness_format_and_silence_change_no_word() {
    let (words, scratch) = (words(), &mut [0; Recogniser::<Sound>::SCRATCH_BYTES]);
    let rates = [11_025, 16_000, 22_050, 32_000, 44_100, 48_000, 96_000, 12_000];
    for ((label, samples), rate) in bundled("spoken/test").into_iter().zip(rates) {
        let expected =
            words.classify(&Audio::new(&samples, RATE), scratch).unwrap().best().unwrap();
        assert_eq!(expected.label, label);
        let faint: Vec<_> = samples.iter().map(|sample| 0.01 * sample + 0.2).collect();
        let stereo: Vec<_> = samples.iter().map(|sample| [(sample * 32768.0) as i16, 0]).collect();
        let late = [vec![0.0; 80_000], samples.clone(), vec![0.0; 30_000]].concat();
        let rankings = [
            words.classify(&Audio::new(&resampled(&samples, rate), rate), scratch),
            words.classify(&Audio::new(&faint, RATE), scratch),
            words.classify(&Audio::new(&stereo, RATE), scratch),
            words.classify(&Audio::new(&late, RATE), scratch),
        ];
        for (change, found) in
            rankings.map(|found| found.unwrap().best().unwrap()).iter().enumerate()
        {
            let moved = found.confidence.thousandths().abs_diff(expected.confidence.thousandths());
            assert!(found.label == label && moved < 100, "{change}: {found:?} for {expected:?}");
        }
    }
}

#[test]
fn silence_and_noise_are_unknown_and_bad_sound_is_refused() {
    let (words, random, scratch) = (words(), &mut Random::new(1), &mut [0; SCRATCH_BYTES]);
    let mut classify = |samples: &[f32], rate| words.classify(&Audio::new(samples, rate), scratch);
    for len in [0, 1, 2, 199, 200, 201, 4000, 30_000] {
        assert_eq!(classify(&vec![0.0; len], RATE).unwrap().best(), None);
        for gain in [1e-4, 1e29] {
            let noise: Vec<_> = (0..len).map(|_| gain * random.normal()).collect();
            assert_eq!(classify(&noise, RATE).unwrap().known(), None, "{len} at {gain}");
        }
    }
    assert_eq!(classify(&[0.0, f32::INFINITY], RATE), Err(Error::NotFinite));
    assert!(matches!(classify(&[0.0; 400], 7_999), Err(Error::Parameter(_))));
}

#[test]
fn steady_sounds_are_told_apart_above_four_kilohertz_too() {
    let (random, scratch) = (&mut Random::new(2), &mut [0; SCRATCH_BYTES]);
    let mut whine = |hertz: f32, rate: u32| -> Vec<f32> {
        let tone = |at: u32| 0.2 * (TAU * (hertz * at as f32 / rate as f32).fract()).sin();
        (0..rate / 2).map(|at| tone(at) + 0.01 * random.normal()).collect()
    };
    let (mut machines, pitches) = (Recogniser::<Sound>::new().on_heap(), [400.0, 4800.0, 6200.0]);
    for hertz in pitches {
        machines
            .learn(&Audio::new(&whine(hertz, 16_000), 16_000), &hertz.to_string(), scratch)
            .unwrap();
    }
    for hertz in pitches {
        let found = machines.classify(&Audio::new(&whine(hertz, 48_000), 48_000), scratch).unwrap();
        assert_eq!(found.known().unwrap().label, hertz.to_string());
    }
}

#[test]
fn the_released_file_is_what_the_same_examples_give_today() {
    let released = ventral::include_model!("../fixtures/sound-v3.ventral");
    assert!(Recogniser::<Sound>::open(released).unwrap().examples().eq(words().examples()));
}
