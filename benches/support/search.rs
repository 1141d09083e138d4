//! The search workloads of `peers.py`: a noisy template in a frame of blurred noise.

use std::hint::black_box;

use ventral::host::MapBuf;
use ventral::search::{Match, Measure, Pattern, Search};
use ventral::{AsMap, Random, Shape};

use super::{Call, uniform};

const FRAME: Shape = Shape::new(480, 640, 1);
const CORNER: (usize, usize) = (400, 300);

/// Uniform noise under a Gaussian of sigma 2, stretched to 0..=255.
fn texture(random: &mut Random) -> MapBuf<u8> {
    let blur = |map: MapBuf<f32>, down: usize, across: usize| {
        let reflected = |at: usize, size: usize| (size - 1) - at.abs_diff(8).abs_diff(size - 1);
        MapBuf::from_fn(FRAME, |y, x, _| {
            let taps = (0..=16).map(|tap| {
                let at = |centre: usize, step: usize| centre + 8 - 8 * step + tap * step;
                let row = map.view().row(reflected(at(y, down), FRAME.height));
                row[reflected(at(x, across), FRAME.width)]
                    * (-(tap as f32 - 8.0).powi(2) / 8.0).exp()
            });
            taps.sum::<f32>()
        })
        .unwrap()
    };
    let blurred = blur(blur(uniform(FRAME, random), 1, 0), 0, 1).into_vec();
    let [low, high] =
        [f32::min, f32::max].map(|pick| blurred.iter().copied().reduce(pick).unwrap());
    let stretched =
        blurred.iter().map(|value| (255.0 * (value - low) / (high - low)).round() as u8);
    MapBuf::from_vec(stretched.collect(), FRAME).unwrap()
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

pub fn workload(side: usize, random: &mut Random) -> Call {
    let frame = texture(random);
    let template = MapBuf::from_fn(Shape::new(side, side, 1), |y, x, _| {
        (f32::from(frame.view().row(CORNER.0 + y)[CORNER.1 + x]) + 8.0 * random.normal()) as u8
    });
    let (found, call) = searching(frame, &template.unwrap(), Measure::L2, 1);
    assert_eq!((found[0].y, found[0].x), CORNER);
    call
}
