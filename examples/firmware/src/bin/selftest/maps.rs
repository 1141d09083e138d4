//! Operations on maps and vectors that take no bank.

use firmware::Result;
use ventral::classify::Examples;
use ventral::recognise::Elastic;
use ventral::templates::Warp;
use ventral::*;

use crate::layers::{any_p, any_pooling};
use crate::{Case, PIXELS, SCRATCH_BYTES, checksum, checksum_of};

pub fn pairs(case: &mut Case) -> Result<u32> {
    let (len, lp) = (case.up_to(130), any_p(case)?);
    let [a, b] =
        [(); 2].map(|()| case.random.below(PIXELS - 130)).map(|start| &case.pixels[start..][..len]);
    let signed: [i8; 130] = core::array::from_fn(|at| b[at % len] as i8);
    let [wide_a, wide_b] =
        [a, b].map(|bytes| core::array::from_fn::<_, 9, _>(|at| 251 * u16::from(bytes[at % len])));
    let sums = [power_sum(a, b, L1)?, power_sum(a, b, L2)?, power_sum(a, b, LInf)?];
    let reals = [dot(a, &signed[..len])?, distance(a, b, lp)?, distance(&wide_a, &wide_b, lp)?];
    Ok(checksum(sums.map(|sum| sum as u32).into_iter().chain(reals.map(f32::to_bits))))
}

/// Shapes that no preset has, on features beyond the full scale.
#[inline(never)]
pub fn elastic(case: &mut Case) -> Result<u32> {
    let (cost, scratch, mut found) = (case.up_to(2000) as u32, &mut [0; SCRATCH_BYTES], [[0.0]; 2]);
    let (query, example) = case.pixels.split_at(501);
    let (flat, square) = (Elastic::<1, 9, 8, 2, 2>::new(), Elastic::<5, 7, 8, 3, 0>::new());
    flat.move_cost(cost).distances(&query[..72], &[&example[..72]], &mut found[0], scratch)?;
    square.distances(&query[..280], &[&example[..280]], &mut found[1], scratch)?;
    Ok(checksum_of(found.as_flattened()))
}

/// Shapes for each route that a microcontroller takes.
#[inline(never)]
pub fn pool(case: &mut Case) -> Result<u32> {
    let (shape, region) = match case.up_to(4) {
        1 => (Shape::new(15, 16, 4), Region::GLOBAL),
        2 => (Shape::new(70, 3, 2), Region::new(66, 2, 1)),
        _ => (
            Shape::new(7, 9, case.up_to(3)),
            Region::new(case.up_to(4), case.up_to(4), case.up_to(3)),
        ),
    };
    let (pool, touching) = (Pool::new(any_pooling(case), region).of::<u8>(), case.up_to(2) == 1);
    let map =
        if touching { MapView::new(&case.pixels[..shape.len()], shape)? } else { case.map(shape)? };
    let (len, scratch) = (pool.output_shape(shape)?.len(), &mut [0; SCRATCH_BYTES]);
    let (mut bytes, mut halves) = ([0u8; 190], [0u16; 190]);
    pool.apply(&map, &mut bytes[..len], scratch)?;
    pool.apply(&map, &mut halves[..len], scratch)?;
    Ok(checksum([checksum_of(&bytes), checksum_of(&halves)]))
}

pub fn nearest(case: &mut Case) -> Result<u32> {
    let (len, lp, labels) = (case.up_to(20), any_p(case)?, [0u8; 40]);
    let (query, stored) = case.pixels[..41 * len].split_at(len);
    let examples = Examples::new(stored, len, &labels)?;
    let nearest =
        examples.k_nearest::<3>(query, lp)?.into_iter().chain(examples.nearest(query, lp)?);
    Ok(checksum(nearest.flat_map(|found| [found.index as u32, found.distance().to_bits()])))
}

pub fn math(case: &mut Case) -> Result<u32> {
    let mut values: [f32; 21] = core::array::from_fn(|_| 8.0 * case.random.normal());
    math::sigmoid(&mut values)?;
    math::root(&mut values, 2.5)?;
    math::exp(&mut values)?;
    math::ln(&mut values)?;
    Ok(checksum_of(&values))
}

pub fn warp(case: &mut Case) -> Result<u32> {
    let (warp, mut turned) =
        (Warp::rotation(6.0 * case.random.uniform()), Map::<u8, 9, 9>::zeros());
    warp.apply(&case.map(Shape::new(9, 9, 1))?, &mut turned)?;
    Ok(checksum_of(turned.as_slice()))
}
