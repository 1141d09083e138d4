//! Layers on `u8`.

use firmware::Result;
use ventral::*;

use crate::{Case, PIXELS, SCRATCH_BYTES, checksum, checksum_of};

/// A bank of the case's pixels, which are partly negative for dot products.
pub fn bank<'a, C: Coefficient>(
    case: &Case,
    storage: &'a mut [u8],
    shape: BankShape,
) -> ventral::Result<Bank<'a, C>> {
    Bank::from_fn(storage, shape, |at| {
        let place = 61 * at.template + 29 * at.frame + 17 * at.y + 3 * at.x + at.channel;
        f32::from(case.pixels[(500 + place) % PIXELS]) / 200.0 - 0.27
    })
}

/// The kernels that need no floating point, on many shapes.
pub fn sums(case: &mut Case) -> Result<u32> {
    Ok(checksum([
        extremes::<u8>(case, L2)?,
        extremes::<u8>(case, L1)?,
        extremes::<u8>(case, LInf)?,
        extremes::<i8>(case, Dot)?,
    ]))
}

#[inline(never)]
fn extremes<C: Coefficient<Pixel = u8>>(
    case: &mut Case,
    tuning: impl Tuning<C> + Copy,
) -> Result<u32> {
    const OUTPUTS: usize = 600;
    let (channels, stride) = (case.up_to(3), case.up_to(2));
    let (window, count) = (Shape::new(case.up_to(4), case.up_to(5), channels), case.up_to(36));
    let region = Region::new(case.up_to(5), case.up_to(5), case.up_to(2));
    let most = if count < 17 { 6 } else { 4 };
    let mut side = |window, region| window + (region - 1 + case.up_to(most) - 1) * stride;
    let shape = Shape::new(
        side(window.height, region.height).min(14),
        side(window.width, region.width).min(20),
        channels,
    );

    let (mut storage, image) = ([0; 3400], case.map(shape)?);
    let layer = Layer::new(bank::<C>(case, &mut storage, BankShape::new(count, window))?, tuning)
        .stride(stride);
    let (lowest, highest) = (layer.pool(Min, region), layer.pool(Max, region));
    let len = lowest.output_shape(shape)?.len();
    let (mut scratch, mut sums, mut bytes) = ([0; SCRATCH_BYTES], [0; OUTPUTS], [0u8; OUTPUTS]);
    highest.apply_sums(&image, &mut sums[..len], &mut scratch)?;
    lowest.apply(&image, &mut bytes[..len], &mut scratch)?;
    Ok(checksum(sums.iter().zip(&bytes).flat_map(|(&sum, &byte)| [sum as u32, byte.into()])))
}

pub const IMAGE: Shape = Shape::new(5, 5, 2);

pub fn any_pooling(case: &mut Case) -> Pooling {
    [Pooling::Min, Pooling::Max, Pooling::Mean, Pooling::Soft(6.0), Pooling::Soft(-3.0)]
        [case.random.below(5)]
}

pub fn any_p(case: &mut Case) -> ventral::Result<Lp> {
    Lp::new([1.0, 2.0, 3.0, 4.0, 2.5, f32::INFINITY][case.random.below(6)])
}

/// Every exponent, mask and weighting, under every pooling, with padding and poses.
#[inline(never)]
pub fn metrics(case: &mut Case) -> Result<u32> {
    let shape =
        BankShape::new(case.up_to(6), Shape::new(2, case.up_to(3), 2)).with_frames(case.up_to(2));
    let (lp, pooling, levels) = (any_p(case)?, any_pooling(case), 1 + case.up_to(2) as u8);
    let weights: [u8; 12] =
        core::array::from_fn(|at| if at == 0 { 1 } else { case.pixels[at] % levels });
    let weighted = Weighted::new(lp, &weights[..shape.window.len()])?;
    let mut storage = [0; 800];
    let bank = bank::<u8>(case, &mut storage, shape)?;
    let region = Region::new(2, 2, 2);
    Ok(checksum([
        outputs(case, &Layer::new(bank, lp).padding(1, 0).pool(pooling, region))?,
        outputs(case, &Layer::new(bank, weighted).padding(1, 0).pool(pooling, region))?,
    ]))
}

/// Every activation, on dot products and on cosines.
#[inline(never)]
pub fn cells(case: &mut Case) -> Result<u32> {
    use Activation::*;
    let shape = BankShape::new(case.up_to(5), Shape::new(3, 3, 2)).with_frames(case.up_to(3));
    let activations = [
        Sigmoid { gain: 3.0 },
        Step,
        Rectifier,
        Magnitude,
        Gaussian { width: 0.5 },
        Powers,
        Custom(&|x| x * 0.5),
    ];
    let (cells, pooling) =
        (Cells::spanning(activations[case.random.below(7)], -0.5..=1.0, 2), any_pooling(case));
    let mut storage = [0; 1500];
    let bank = bank::<i8>(case, &mut storage, shape)?;
    Ok(checksum([
        outputs(case, &Layer::new(bank, Dot).cells(cells).pool(pooling, Region::new(2, 2, 1)))?,
        outputs(
            case,
            &Layer::new(bank, Cosine).cells(cells).pool(pooling, Region::GLOBAL).best_pose(),
        )?,
    ]))
}

/// The checksum of each type of output.
#[inline(never)]
fn outputs(case: &Case, encoder: &impl Encoder<Pixel = u8>) -> Result<u32> {
    let (image, len, scratch) =
        (case.map(IMAGE)?, encoder.output_shape(IMAGE)?.len(), &mut [0; SCRATCH_BYTES]);
    let (mut bytes, mut halves, mut floats) = ([0u8; 40], [0u16; 40], [0f32; 40]);
    encoder.apply(&image, &mut bytes[..len], scratch)?;
    encoder.apply(&image, &mut halves[..len], scratch)?;
    encoder.apply(&image, &mut floats[..len], scratch)?;
    Ok(checksum([checksum_of(&bytes), checksum_of(&halves), checksum_of(&floats)]))
}
