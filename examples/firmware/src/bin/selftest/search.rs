//! Template search.

use firmware::Result;
use ventral::search::{Match, Measure, Pattern, Search};
use ventral::{AsMap, Map, MapView, Shape};

use crate::layers::any_p;
use crate::{Case, checksum};

fn any_measure(case: &mut Case) -> Result<Measure> {
    Ok(if case.up_to(3) == 1 { Measure::Correlation } else { any_p(case)?.into() })
}

/// A small template, with or without a mask.
#[inline(never)]
pub fn exact(case: &mut Case) -> Result<u32> {
    let (measure, masked, channels) = (any_measure(case)?, case.up_to(2) == 1, case.up_to(2));
    let frame = case.map(Shape::new(12, 25, channels))?;
    let (template, mut storage) = (frame.crop(3, 7, 5, 6)?, [0; 600]);
    let mask = Map::<u8, 5, 6>::from_fn(|y, x, _| u8::from(!masked || (y + x) % 4 > 0));
    matches(frame, Pattern::masked(&template, &mask, measure, &mut storage)?, &mut [0; 5000])
}

/// A template large enough for bounds to rule out most of the frame.
#[inline(never)]
pub fn bounded(case: &mut Case) -> Result<u32> {
    let measure = any_measure(case)?;
    let frame = Map::<u8, 60, 90>::from_fn(|y, x, _| {
        ((y * y + x * x) / 50) as u8 / 2 + case.pixels[y / 4 * 23 + x / 4] / 2
    });
    let (template, mut storage) = (frame.view().crop(20, 31, 32, 32)?, [0; 20_000]);
    matches(frame.view(), Pattern::new(&template, measure, &mut storage)?, &mut [0; 32_000])
}

fn matches(frame: MapView<u8>, pattern: Pattern, scratch: &mut [u8]) -> Result<u32> {
    let (patterns, mut room) = ([pattern], [Match::default(); 3]);
    let found = Search::new(&patterns).find(&frame, &mut room, scratch)?;
    Ok(checksum(found.iter().flat_map(|at| [at.y as u32, at.x as u32, at.distance.to_bits()])))
}
