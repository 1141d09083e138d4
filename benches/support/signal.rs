//! Our side of `signal_peers.py`.

use std::f32::consts::TAU;
use std::hint::black_box;

use ventral::{Random, Recogniser, Signal};

use super::Call;

const CLASSES: usize = 10;
const SHOTS: usize = 5;

/// From raw `f32` samples to a label, with 50 stored examples. Each call takes another recording.
pub fn classifying<const CHANNELS: usize>(steps: usize, random: &mut Random) -> Call {
    let mut record = |class: usize| -> Vec<[f32; CHANNELS]> {
        let mut sample = |step: usize, channel: usize| {
            let turn = TAU * ((1 + class) * step) as f32 / steps as f32 + channel as f32;
            turn.sin() + 0.5 * (2.3 * turn).sin() + 0.1 * random.normal()
        };
        (0..steps).map(|step| std::array::from_fn(|channel| sample(step, channel))).collect()
    };
    let mut signals = Recogniser::<Signal<CHANNELS>>::new().on_heap();
    let mut scratch = vec![0; Recogniser::<Signal<CHANNELS>>::SCRATCH_BYTES];
    for class in (0..CLASSES * SHOTS).map(|index| index / SHOTS) {
        signals.learn(&record(class), &class.to_string(), &mut scratch).unwrap();
    }
    let queries: Vec<_> = (0..256).map(|index| record(index % CLASSES)).collect();
    let mut next = (0..queries.len()).cycle();
    Box::new(move || {
        let query = &queries[next.next().unwrap_or(0)];
        black_box(signals.classify(black_box(query), &mut scratch).unwrap().best());
    })
}
