//! The search workloads of `peers.py`: a noisy template in a frame of blurred noise.

use std::hint::black_box;

use ventral::host::MapBuf;
use ventral::search::{Match, Measure, Pattern, Search};
use ventral::{AsMap, Random, Shape};

use super::{Call, uniform};

/// Uniform noise under a Gaussian of sigma 2, stretched to 0..=255.
fn texture(shape: Shape, random: &mut Random) -> MapBuf<u8> {
    let gaussian: [f32; 17] = std::array::from_fn(|tap| (-(tap as f32 - 8.0).powi(2) / 8.0).exp());
    let blur = |map: MapBuf<f32>, down: usize, across: usize| {
        let reflected = |at: usize, size: usize| (size - 1) - at.abs_diff(8).abs_diff(size - 1);
        MapBuf::from_fn(shape, |y, x, channel| {
            let taps = gaussian.iter().enumerate().map(|(tap, weight)| {
                let at = |centre: usize, step: usize| centre + 8 - 8 * step + tap * step;
                let (y, x) =
                    (reflected(at(y, down), shape.height), reflected(at(x, across), shape.width));
                map.as_slice()[(y * shape.width + x) * shape.channels + channel] * weight
            });
            taps.sum::<f32>()
        })
        .unwrap()
    };
    let blurred = blur(blur(uniform(shape, random), 1, 0), 0, 1).into_vec();
    let [low, high] =
        [f32::min, f32::max].map(|pick| blurred.iter().copied().reduce(pick).unwrap());
    let stretched =
        blurred.iter().map(|value| (255.0 * (value - low) / (high - low)).round() as u8);
    MapBuf::from_vec(stretched.collect(), shape).unwrap()
}

/// The best `count` matches, and a call that finds them again with its buffers made beforehand.
pub fn searching(
    frame: MapBuf<u8>,
    template: &MapBuf<u8>,
    measure: Measure,
    count: usize,
) -> (Vec<Match>, Call) {
    let storage = vec![0; Pattern::storage_bytes(template.shape(), measure)].leak();
    let search = Search::new(vec![Pattern::new(template, measure, storage).unwrap()].leak());
    let mut scratch = vec![0; search.scratch_bytes(frame.shape()).unwrap()];
    let mut room = vec![Match::default(); count];
    let found = search.find(&frame, &mut room, &mut scratch).unwrap().to_vec();
    let call = move || {
        black_box(search.find(black_box(&frame), &mut room, &mut scratch).unwrap());
    };
    (found, Box::new(call))
}

/// Whether the search finds the place that the template came from, and the call. A template of a few
/// pixels may fit better elsewhere.
pub fn workload(shape: Shape, side: usize, measure: Measure, random: &mut Random) -> (bool, Call) {
    let frame = texture(shape, random);
    let (top, left) = (
        (shape.height * 5 / 6).min(shape.height - side),
        (shape.width * 15 / 32).min(shape.width - side),
    );
    let template = MapBuf::from_fn(Shape::new(side, side, shape.channels), |y, x, channel| {
        (f32::from(frame.view().cell(top + y, left + x)[channel]) + 8.0 * random.normal()) as u8
    });
    let (found, call) = searching(frame, &template.unwrap(), measure, 1);
    ((found[0].y, found[0].x) == (top, left), call)
}
