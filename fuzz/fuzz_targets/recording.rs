//! Any CSV or WAV file gives an error or whole readings. Seed it with `examples/data/{exercises,spoken}`.
#![no_main]

#[path = "../../examples/support/recording/mod.rs"]
mod recording;
mod saved;

use recording::{Conform, Format, Recording, Sensor};

libfuzzer_sys::fuzz_target!(|file: &[u8]| {
    let file = saved::saved(file, if file.starts_with(b"RIFF") { ".wav" } else { ".csv" });
    let Ok(Recording { format, samples }) = Recording::read(file.path()) else { return };
    assert!(samples.len().is_multiple_of(format.channels()));
    let Format::Sensor(sensor) = &format else { return };
    assert!(samples.iter().all(|sample| sample.is_finite()));
    assert!(format.rate().is_none_or(|rate| rate.is_finite() && rate > 0.0));
    if let Ok(mut conform) = Conform::new(sensor, &Sensor { rate: Some(50.0), ..sensor.clone() }) {
        let mut conformed = Vec::new();
        samples.chunks(sensor.channels).for_each(|reading| conform.push(reading, &mut conformed));
        assert!(conformed.len() <= 51 * samples.len());
    }
});
