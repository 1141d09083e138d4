//! Lanes across a window's elements, for a tile of placements and frames that share their loads and
//! the work of summing across lanes.

use super::weights::unit_weight;
use crate::kernels::job::Parameters;
use crate::kernels::terms::{Sum, Term, join_each};
use crate::simd::{Lattice, LatticeMut, MAX_LANES, Simd};

/// The most placements, and the most frames, in a tile. Its responses are finished this many at a time.
pub const SIDE: usize = 4;

/// With one accumulator per response, narrower vectors would add too many floats in a row.
pub const fn shares_loads<S: Simd, T: Term>() -> bool {
    S::LANES >= 8 && !T::WEIGHTED && !T::ORDERED
}

/// `pixels` go by row, placement and line, `templates` by frame and line, and `responses` by row,
/// placement and frame. With one frame, a row must have at least a tile of placements.
#[cfg_attr(optimised, inline(always))]
pub fn in_tiles<S: Simd, T: Term, const PLACES: usize, const FRAMES: usize>(
    s: S,
    parameters: &Parameters,
    mut pixels: Lattice<u8, 3>,
    templates: Lattice<u8, 2>,
    mut responses: LatticeMut<u32, 3>,
) {
    while pixels.left(0) > 0 {
        let (mut pixels, mut responses) = (pixels.take(0), responses.take(0));
        while pixels.left(1) >= PLACES {
            tile::<S, T, PLACES, FRAMES>(s, parameters, pixels, templates, &mut responses);
            // The last tile steps back over placements that are already done.
            let beyond = pixels.left(1) - PLACES;
            let step = if beyond == 0 { PLACES } else { beyond.min(PLACES) };
            pixels.take_several(1, step);
            responses.take_several(1, step);
        }
        while FRAMES > 1 && pixels.left(1) > 0 {
            tile::<S, T, 1, FRAMES>(
                s,
                parameters,
                pixels.take(1),
                templates,
                &mut responses.take(1),
            );
        }
    }
}

#[cfg_attr(optimised, inline(always))]
fn tile<S: Simd, T: Term, const PLACES: usize, const FRAMES: usize>(
    s: S,
    parameters: &Parameters,
    mut pixels: Lattice<u8, 3>,
    mut templates: Lattice<u8, 2>,
    responses: &mut LatticeMut<u32, 3>,
) {
    let (term, unit) = (T::new(parameters), s.splat(unit_weight::<T>(parameters)));
    let mut sums: [[Sum<S>; FRAMES]; PLACES] = [[[s.zero(); 2]; FRAMES]; PLACES];
    macro_rules! add {
        ($pixels:ident, $templates:ident, $lines:ident, $index:ident => $load:expr) => {{
            let mut lanes = [s.zero(); FRAMES];
            for frame in 0..FRAMES {
                let ($lines, $index) = ($templates, [frame, 0]);
                lanes[frame] = $load;
            }
            for place in 0..PLACES {
                let ($lines, $index) = ($pixels, [0, place, 0]);
                let pixels = $load;
                for frame in 0..FRAMES {
                    sums[place][frame] =
                        term.add(s, sums[place][frame], pixels, lanes[frame], unit);
                }
            }
        }};
    }
    let len = templates.first().len();
    let rest = len % S::BYTES;
    if len >= S::BYTES {
        let (mut pixels, mut templates) = (pixels, templates);
        while templates.left(1) > 0 {
            let (pixels, templates, mut at) = (pixels.take(2), templates.take(1), 0);
            while at + S::BYTES <= len {
                add!(pixels, templates, lines, index => s.load(&lines.at(index)[at..at + S::BYTES]));
                at += S::BYTES;
            }
        }
    }
    while rest > 0 && templates.left(1) > 0 {
        let (pixels, templates) = (pixels.take(2), templates.take(1));
        add!(pixels, templates, lines, index => s.load_last(lines.readable::<S>(index), len, rest));
    }

    for first in 0..PLACES * FRAMES / SIDE {
        let mut totals = [s.zero(); SIDE];
        for index in 0..SIDE {
            totals[index] = term.settle(s, sums.as_flattened()[SIDE * first + index])[0];
        }
        let (mut total, mut words) = ([join_each(s, term, totals, SIDE), s.zero()], [0; MAX_LANES]);
        for round in 1..const { S::LANES.ilog2().saturating_sub(1) } {
            total = term.join(s, total, [s.upper_lanes(total[0], S::LANES >> round), s.zero()]);
        }
        s.store_words(term.response(s, total), &mut words);
        for index in 0..SIDE {
            let response = SIDE * first + index;
            responses.at([0, response / FRAMES, response % FRAMES])[0] = words[index];
        }
    }
}
