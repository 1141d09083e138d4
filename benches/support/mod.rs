//! What the benchmark programs share.
#![allow(dead_code)]

pub mod peak;
pub mod search;
pub mod signal;
pub mod workloads;

use std::hint::black_box;
use std::sync::Once;
use std::time::Instant;

use ventral::host::{MapBuf, Run};
use ventral::{AsMap, Element, Encoder, Random, Shape};

/// A call to time, with its inputs inside.
pub type Call = Box<dyn FnMut()>;

/// Uniform in 0..1.
pub fn uniform<T: Element>(shape: Shape, random: &mut Random) -> MapBuf<T> {
    MapBuf::from_fn(shape, |_, _, _| T::from_real(random.uniform())).unwrap()
}

/// A picture of 8 bits, with the channels of its file.
pub fn read_picture(path: impl AsRef<std::path::Path>) -> anyhow::Result<MapBuf<u8>> {
    let image = image::open(path)?;
    let channels = image.color().channel_count().into();
    let shape = Shape::new(image.height() as usize, image.width() as usize, channels);
    Ok(MapBuf::from_vec(image.into_bytes(), shape)?)
}

/// `encoder` on `input`, with its buffers made beforehand, as firmware would have them.
pub fn encoding<O: Element, E: Encoder + 'static>(encoder: E, input: MapBuf<E::Pixel>) -> Call {
    let mut output = MapBuf::<O>::zeros(encoder.output_shape(input.shape()).unwrap()).unwrap();
    let mut scratch = vec![0; encoder.scratch_bytes(input.shape()).unwrap()];
    Box::new(move || {
        encoder.apply(black_box(&input.view()), &mut output, &mut scratch).unwrap();
        black_box(&output);
    })
}

/// Keeps rayon's work on this thread, so that no hand-over to another is timed.
pub fn stay_on_this_thread() {
    static ONCE: Once = Once::new();
    ONCE.call_once(|| {
        rayon::ThreadPoolBuilder::new().num_threads(1).use_current_thread().build_global().unwrap()
    });
}

/// `encoder` on all of `inputs` at once, on one thread.
pub fn batching<O: Element, E: Encoder + Sync + 'static>(
    encoder: E,
    inputs: Vec<MapBuf<E::Pixel>>,
) -> Call {
    stay_on_this_thread();
    Box::new(move || drop(black_box(encoder.run_batch::<O>(black_box(&inputs)).unwrap())))
}

/// The median of seven samples of about `sample_seconds` each, in microseconds per call, as the
/// peers are timed.
pub fn median_micros(call: &mut dyn FnMut(), sample_seconds: f64) -> f64 {
    let mut seconds_per_call = |repeats: u32| {
        let start = Instant::now();
        (0..repeats).for_each(|_| call());
        start.elapsed().as_secs_f64() / f64::from(repeats)
    };
    let repeats = ((sample_seconds / seconds_per_call(2)) as u32).max(1);
    let mut samples = [(); 7].map(|()| seconds_per_call(repeats));
    samples.sort_by(f64::total_cmp);
    samples[3] * 1e6
}

/// Whether `name` holds every word of the command line.
pub fn is_wanted(name: &str) -> bool {
    // Cargo adds `--bench`.
    std::env::args().skip(1).all(|word| word.starts_with("--") || name.contains(&word))
}

pub fn print_micros(name: &str, micros: f64) {
    println!("{name:<44}{micros:>12.3} us");
}

/// Prints the time of `call`, if it [is wanted](is_wanted).
pub fn report(name: &str, call: &mut dyn FnMut()) {
    if is_wanted(name) {
        print_micros(name, median_micros(call, 0.05));
    }
}
