//! Prints checksums of seeded `u8` layers and distances of many shapes. Every target must print the
//! same lines as the PC, whose kernels are tested against a naive reference.
#![cfg_attr(target_os = "none", no_std)]
#![no_main]

use firmware::{Result, say};
use ventral::{
    Bank, BankShape, Coefficient, Dot, Encoder, L1, L2, LInf, Layer, MapView, Max, Min, Random,
    Region, Shape, Tuning, dot, power_sum,
};

firmware::program!(selftest);

const CASES: u32 = 300;
/// Sized for the Cortex-M0's 16 KB, like the shapes below.
const PIXELS: usize = 1024;
const OUTPUTS: usize = 600;
const SCRATCH_BYTES: usize =
    if cfg!(target_os = "none") && cfg!(not(target_has_atomic = "8")) { 5000 } else { 32_000 };

fn selftest() -> Result {
    let (mut random, mut pixels) = (Random::new(5), [0; PIXELS]);
    for case in 0..CASES {
        // Every third case has only extremes, which would overflow a narrow sum.
        let extremes = case % 3 == 0;
        pixels.fill_with(
            || if extremes { 255 * random.below(4).min(1) } else { random.below(256) } as u8,
        );
        let sums = [
            layer::<u8>(L2, &pixels, &mut random)?,
            layer::<u8>(L1, &pixels, &mut random)?,
            layer::<u8>(LInf, &pixels, &mut random)?,
            layer::<i8>(Dot, &pixels, &mut random)?,
            pairs(&pixels, &mut random)?,
        ];
        say!(case, sums[0], sums[1], sums[2], sums[3], sums[4]);
    }
    Ok(())
}

fn checksum(values: impl IntoIterator<Item = u32>) -> u32 {
    values.into_iter().fold(1, |sum, value| (sum ^ value).wrapping_mul(0x0100_0193).rotate_left(7))
}

#[inline(never)]
fn layer<C: Coefficient<Pixel = u8>>(
    tuning: impl Tuning<C> + Copy,
    pixels: &[u8],
    random: &mut Random,
) -> Result<u32> {
    let mut up_to = |most: usize| 1 + random.below(most);
    let (channels, stride) = (up_to(3), up_to(2));
    let (window, count) = (Shape::new(up_to(4), up_to(5), channels), up_to(36));
    let region = Region::new(up_to(5), up_to(5), up_to(2));
    let side = |window, region, places| window + (region - 1 + (places - 1)) * stride;
    let places = if count < 17 { 6 } else { 4 };
    let (height, width) = (
        side(window.height, region.height, up_to(places)),
        side(window.width, region.width, up_to(places)),
    );
    let shape = Shape::new(height.min(14), width.min(20), channels);
    let image = MapView::strided(&pixels[up_to(4)..], shape, shape.row_len() + up_to(4) - 1)?;

    let (mut storage, seed) = ([0; 3400], up_to(PIXELS));
    let bank = Bank::<C>::from_fn(&mut storage, BankShape::new(count, window), |at| {
        let level = pixels[(seed + 61 * at.template + 17 * at.y + 3 * at.x + at.channel) % PIXELS];
        f32::from(level) / 200.0 - 0.27
    })?;
    let layer = Layer::new(bank, tuning).stride(stride);
    let (lowest, highest) = (layer.pool(Min, region), layer.pool(Max, region));
    let len = lowest.output_shape(shape)?.len();
    let (mut scratch, mut sums, mut bytes) = ([0; SCRATCH_BYTES], [0; OUTPUTS], [0u8; OUTPUTS]);
    highest.apply_sums(&image, &mut sums[..len], &mut scratch)?;
    lowest.apply(&image, &mut bytes[..len], &mut scratch)?;
    Ok(checksum(sums.iter().zip(&bytes).flat_map(|(&sum, &byte)| [sum as u32, byte.into()])))
}

#[inline(never)]
fn pairs(pixels: &[u8], random: &mut Random) -> Result<u32> {
    let len = 1 + random.below(130);
    let [a, b] = [(); 2].map(|()| &pixels[random.below(PIXELS - len)..][..len]);
    let signed: [i8; 130] = core::array::from_fn(|at| b[at % len] as i8);
    let sums = [power_sum(a, b, L1)?, power_sum(a, b, L2)?, power_sum(a, b, LInf)?];
    Ok(checksum(sums.map(|sum| sum as u32).into_iter().chain([dot(a, &signed[..len])?.to_bits()])))
}
