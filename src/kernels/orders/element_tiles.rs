//! Lanes across a window's elements, for a tile of placements and poses.
//!
//! ```text
//! for each vector of each line:
//!     load it from every pose, and from every placement; add the term for each combination
//! join four accumulators at a time, so that they share one sum across lanes
//! ```

use bytemuck::Zeroable;

use super::choose::SIDE;
use super::elements::Lines;
use super::weights::unit_weight;
use crate::kernels::job::{Job, Parameters, Single};
use crate::kernels::terms::{Cost, Sum, Term, join_each};
use crate::simd::{Lattice, LatticeMut, MAX_LANES, Simd};

/// The job's poses, as many as make whole tiles.
#[cfg_attr(optimised, inline(always))]
pub fn of_poses<S: Simd, T: Term>(s: S, job: &Job, template: &Single, responses: &mut [u32]) {
    let Lines { pixels, mut poses, mut responses } = Lines::new::<T>(job, template, responses);
    while poses.left(0) >= SIDE {
        let (poses, responses) = (poses.take_several(0, SIDE), responses.take_several(2, SIDE));
        if const { S::REGISTERS > 16 && matches!(T::COST, Cost::Light) } {
            in_tiles::<S, T, SIDE, SIDE>(s, job.parameters, pixels, poses, responses);
        } else {
            in_tiles::<S, T, 2, SIDE>(s, job.parameters, pixels, poses, responses);
        }
    }
}

/// One pose at a time, on a grid that has a tile of placements.
#[cfg_attr(optimised, inline(always))]
pub fn of_placements<S: Simd, T: Term>(s: S, job: &Job, template: &Single, responses: &mut [u32]) {
    let Lines { pixels, mut poses, mut responses } = Lines::new::<T>(job, template, responses);
    while poses.left(0) > 0 {
        in_tiles::<S, T, SIDE, 1>(s, job.parameters, pixels, poses.take(0), responses.take(2));
    }
}

#[cfg_attr(optimised, inline(always))]
fn in_tiles<S: Simd, T: Term, const PLACES: usize, const POSES: usize>(
    s: S,
    parameters: &Parameters,
    mut pixels: Lattice<u8, 3>,
    templates: Lattice<u8, 2>,
    mut responses: LatticeMut<u32, 3>,
) {
    while pixels.left(0) > 0 {
        let (mut pixels, mut responses) = (pixels.take(0), responses.take(0));
        while pixels.left(1) >= PLACES {
            tile::<S, T, PLACES, POSES>(s, parameters, pixels, templates, &mut responses);
            // The last tile steps back over placements that are already done.
            let beyond = pixels.left(1) - PLACES;
            let step = if beyond == 0 { PLACES } else { beyond.min(PLACES) };
            pixels.take_several(1, step);
            responses.take_several(1, step);
        }
        while const { POSES > 1 } && pixels.left(1) > 0 {
            tile::<S, T, 1, POSES>(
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
fn tile<S: Simd, T: Term, const PLACES: usize, const POSES: usize>(
    s: S,
    parameters: &Parameters,
    mut pixels: Lattice<u8, 3>,
    mut templates: Lattice<u8, 2>,
    responses: &mut LatticeMut<u32, 3>,
) {
    let (term, unit) = (T::new(parameters), s.splat(unit_weight::<T>(parameters)));
    let mut sums: [[Sum<S>; POSES]; PLACES] = Zeroable::zeroed();
    macro_rules! add {
        ($pixels:ident, $templates:ident, $lines:ident, $index:ident => $load:expr) => {{
            let mut lanes: [S::Vector; POSES] = Zeroable::zeroed();
            for pose in 0..POSES {
                let ($lines, $index) = ($templates, [pose, 0]);
                lanes[pose] = $load;
            }
            for place in 0..PLACES {
                let ($lines, $index) = ($pixels, [0, place, 0]);
                let pixels = $load;
                for pose in 0..POSES {
                    sums[place][pose] = term.add(s, sums[place][pose], pixels, lanes[pose], unit);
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

    for first in 0..PLACES * POSES / SIDE {
        let mut totals: [S::Vector; SIDE] = Zeroable::zeroed();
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
            responses.at([0, response / POSES, response % POSES])[0] = words[index];
        }
    }
}
