//! Events from streams.

use std::ops::Range;

use ventral::stream::{Event, Streamed};
use ventral::{Error, Random, Recogniser, Signal, Sound, Stream};

use crate::sounds::resampled;
use crate::{GESTURES, RATE, SCRATCH_BYTES, bundled, gesture, gestures, rest, words};

type Truth = Vec<(String, Range<u64>)>;

fn events<'a>(
    mut stream: Stream<'a, impl Streamed<'a>>,
    samples: &[f32],
    block: usize,
) -> Vec<Event<'a>> {
    let mut events = Vec::new();
    for block in samples.chunks(block) {
        stream.push(block, |event| events.push(event)).unwrap();
    }
    stream.finish(|event| events.push(event)).unwrap();
    events
}

/// Without the lifetime of the stream's memory.
fn owned(events: Vec<Event>) -> Vec<(String, u16, Range<u64>)> {
    let own = |e: Event| (e.label.to_owned(), e.confidence.thousandths(), e.start..e.end);
    events.into_iter().map(own).collect()
}

fn assert_found(events: &[(String, u16, Range<u64>)], truth: &Truth, slack: u64) {
    assert_eq!(events.len(), truth.len(), "{events:?}");
    for ((said, _, found), (label, at)) in events.iter().zip(truth) {
        let is_near = found.start.abs_diff(at.start).max(found.end.abs_diff(at.end)) <= slack;
        assert!(said == label && is_near, "{said} at {found:?} for {label} at {at:?}");
    }
}

#[test]
fn each_gesture_is_reported_once_whatever_the_blocks() {
    let random = &mut Random::new(1);
    let (gestures, mut readings, mut truth) = (gestures(random), Vec::new(), Truth::new());
    // The stream begins with a gesture, and ends with one.
    for (label, pause) in GESTURES.into_iter().cycle().zip([0, 60, 2000, 100, 45, 300]) {
        readings.extend(rest(pause, random));
        let start = readings.len() as u64;
        readings.extend(gesture(label, random));
        truth.push((label.into(), start..readings.len() as u64));
    }
    let memory = &mut [0; Stream::<Signal<3>>::memory_bytes(120)];
    let mut run = |block| {
        owned(events(Stream::of_signal(&gestures, memory).unwrap(), readings.as_flattened(), block))
    };
    let whole = run(usize::MAX);
    assert_found(&whole, &truth, 25);
    for block in [1, 2, 3, 64, 1000] {
        assert_eq!(run(block), whole, "{block}");
    }
}

#[test]
fn each_word_is_reported_once_at_any_rate_and_in_noise() {
    let (words, random) = (words(), &mut Random::new(2));
    for rate in [RATE, 16_000, 44_100] {
        let (mut samples, mut truth) = (Vec::new(), Truth::new());
        for (label, word) in bundled("spoken/test") {
            samples.resize(samples.len() + rate as usize * 2 / 5, 0.0);
            let start = samples.len() as u64;
            samples.extend(resampled(&word, rate));
            truth.push((label, start..samples.len() as u64));
        }
        samples.iter_mut().for_each(|sample| *sample += 3e-4 * random.normal());
        let memory = &mut vec![0; Stream::<Sound>::memory_bytes(rate, 1000)];
        let mut run =
            |block| owned(events(Stream::of_sound(&words, rate, memory).unwrap(), &samples, block));
        let whole = run(usize::MAX);
        assert_found(&whole, &truth, u64::from(rate) / 2);
        assert_eq!([run(1), run(333)], [whole.clone(), whole]);
    }
}

#[test]
fn rest_silence_and_steady_noise_give_no_event() {
    let random = &mut Random::new(3);
    let (words, gestures, memory) = (words(), gestures(random), &mut vec![0; 1 << 17]);
    for gain in [0.0, 1e-3, 0.1, 3.0] {
        let (mut rumble, mut noise) = (0.0, Vec::new());
        // Digital silence comes first, as when a microphone is switched on.
        noise.resize(3000, 0.0);
        for at in 0..90_000 {
            rumble = 0.98 * rumble + random.normal();
            noise.push(
                gain * (0.1 * random.normal() + 0.05 * rumble + 0.2 * (0.04 * at as f32).sin()),
            );
        }
        assert_eq!(events(Stream::of_sound(&words, RATE, memory).unwrap(), &noise, 256), []);
        let still: Vec<_> =
            (0..30_000).map(|at| (at % 3) as f32 + gain * random.normal()).collect();
        assert_eq!(events(Stream::of_signal(&gestures, memory).unwrap(), &still, 256), []);
    }
}

#[test]
fn a_motor_has_states() {
    let random = &mut Random::new(4);
    let mut motor = |state: &str, len: usize| -> Vec<f32> {
        let (pace, strength) = match state {
            "slow" => (0.4, 1.0),
            "fast" => (1.3, 1.5),
            "untaught" => (2.6, 4.0),
            _ => (0.0, 0.0),
        };
        let shake = |at: usize| (pace * at as f32).sin() + 0.3 * random.normal();
        (0..len).map(shake).map(|shake| strength * shake).collect()
    };
    let mut states = Recogniser::<Signal<1>>::new().on_heap();
    for state in ["slow", "fast"].repeat(3) {
        states.learn(&motor(state, 400), state, &mut [0; SCRATCH_BYTES]).unwrap();
    }
    let phases = ["off", "slow", "fast", "slow", "untaught", "off", "fast"];
    let samples = phases.map(|state| motor(state, 3000));
    let memory = &mut [0; Stream::<Signal<1>>::memory_bytes(400)];

    let (mut stream, mut changes) = (Stream::of_signal(&states, memory).unwrap(), Vec::new());
    for (state, samples) in phases.into_iter().zip(&samples) {
        stream.push(samples, |event| changes.push(event.label.to_owned())).unwrap();
        let taught = ["slow", "fast"].contains(&state).then_some(state);
        assert_eq!(stream.state().map(|event| event.label), taught);
    }
    assert_eq!(changes, ["slow", "fast", "slow", "fast"]);

    let stream = Stream::of_signal(&states, memory).unwrap().whole_states();
    let truth =
        [1, 2, 3, 6].map(|at| (phases[at].to_owned(), 3000 * at as u64..3000 * (at as u64 + 1)));
    assert_found(&owned(events(stream, &samples.concat(), 77)), &truth.to_vec(), 400);
}

#[test]
fn a_refused_block_leaves_the_stream_as_it_was() {
    let random = &mut Random::new(5);
    let (gestures, memory) = (gestures(random), &mut vec![0; 1 << 16]);
    let Err(Error::BufferTooSmall { needed, .. }) = Stream::of_signal(&gestures, &mut []) else {
        panic!("no memory is enough")
    };
    let (mut stream, mut found) =
        (Stream::of_signal(&gestures, &mut memory[1..=needed]).unwrap(), Vec::new());
    assert_eq!(stream.push(&[[0.0; 3], [f32::NAN; 3]], |_| {}), Err(Error::NotFinite));
    assert!(matches!(stream.push(&[[0i16; 2]], |_| {}), Err(Error::Mismatch { .. })));
    let readings = [rest(100, random), gesture("round", random), rest(100, random)].concat();
    stream.push(&readings, |event| found.push(event)).unwrap();
    let found = owned(found);
    assert_eq!(
        found,
        owned(events(Stream::of_signal(&gestures, memory).unwrap(), readings.as_flattened(), 9))
    );
    assert_eq!(found.len(), 1);
}
