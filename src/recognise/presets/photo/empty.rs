//! Telling a picture of something from one of noise and light.

use super::{SIDE, Square};

const BLOCK: usize = 4;
const BLOCKS: usize = SIDE / BLOCK;

/// Whether no row or column of blocks both rises and falls sharply, as it would across a thing.
/// Vignetting has no sharp step, a shadow's edge has one, and the steps of noise do not count.
#[cfg_attr(any(on_demand, chip), inline)]
pub fn is_featureless(square: &Square) -> bool {
    let mut blocks = [[0; BLOCKS]; BLOCKS];
    // Sums of second differences, across and down. Noise has both, and stripes have one.
    let mut roughness = [0u32; 2];
    let bend =
        |a: u8, b: u8, c: u8| (i16::from(a) + i16::from(c) - 2 * i16::from(b)).unsigned_abs();
    for (sums, [a, b, c, d]) in blocks.iter_mut().zip(square.as_chunks::<BLOCK>().0) {
        let columns: [u16; SIDE] = core::array::from_fn(|x| {
            u16::from(a[x]) + u16::from(b[x]) + u16::from(c[x]) + u16::from(d[x])
        });
        *sums =
            core::array::from_fn(|x| i32::from(columns[BLOCK * x..][..BLOCK].iter().sum::<u16>()));
        roughness[0] +=
            u32::from((0..SIDE - 2).map(|x| bend(b[x], b[x + 1], b[x + 2])).sum::<u16>());
        roughness[1] += u32::from((0..SIDE).map(|x| bend(a[x], b[x], c[x])).sum::<u16>());
    }
    let (low, high) = blocks
        .as_flattened()
        .iter()
        .fold((i32::MAX, 0), |(low, high), &sum| (sum.min(low), sum.max(high)));
    // A second difference averages 1.95 deviations of the noise, so this is 4.5 of a step between blocks.
    let noise = 13 * roughness[0].min(roughness[1]) as i32 / (BLOCKS * SIDE) as i32;
    let sharp = noise.max((high - low) / 5);
    let crosses = |level: &dyn Fn(usize) -> i32| {
        let steps = (1..BLOCKS).map(|at| level(at) - level(at - 1));
        steps.clone().any(|step| step > sharp) && steps.clone().any(|step| -step > sharp)
    };
    !(0..BLOCKS).any(|line| crosses(&|x| blocks[line][x]) || crosses(&|y| blocks[y][line]))
}
