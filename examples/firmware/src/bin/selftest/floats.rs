//! The `f32` kernels, which must agree with the `u8` ones on the same numbers.

use firmware::Result;
use ventral::*;

use crate::layers::{IMAGE, any_p, any_pooling};
use crate::{Case, SCRATCH_BYTES};

/// How many results are more than 1e-3 apart.
pub fn against_bytes(case: &mut Case) -> Result<u32> {
    let shape = BankShape::new(case.up_to(6), Shape::new(2, 2, 2));
    let (lp, pooling) = (any_p(case)?, any_pooling(case));
    let (floats, bytes) =
        (results::<f32>(case, shape, lp, pooling)?, results::<u8>(case, shape, lp, pooling)?);
    let pairs = floats.as_flattened().iter().zip(bytes.as_flattened());
    Ok(pairs.filter(|(float, byte)| (*float - *byte).abs() > 1e-3).count() as u32)
}

#[inline(never)]
fn results<T: Pixel>(
    case: &Case,
    shape: BankShape,
    lp: Lp,
    pooling: Pooling,
) -> Result<[[f32; 6]; 4]> {
    let (mut image, mut results, scratch) =
        (Map::<T, 5, 5, 2>::zeros(), [[0.0; 6]; 4], &mut [0; SCRATCH_BYTES]);
    image.view_mut().convert_from(&case.map(IMAGE)?)?;
    let level =
        |at: templates::Place| case.pixels[9 * at.template + 4 * at.y + 2 * at.x + at.channel];
    let mut storage = [0; 700];
    let patches = Bank::<T>::from_fn(&mut storage, shape, |at| level(at).to_real())?;
    Layer::new(patches, lp).pool(pooling, Global).apply(
        &image,
        &mut results[0][..shape.count],
        scratch,
    )?;
    // Weights of one size lose nothing as `i8`.
    let weights =
        Bank::<T::Weight>::from_fn(
            &mut storage,
            shape,
            |at| if level(at) > 99 { 0.25 } else { -0.25 },
        )?;
    let cells = Cells::single(Activation::Sigmoid { gain: 2.0 });
    Layer::new(weights, Cosine).cells(cells).pool(pooling, Global).apply(
        &image,
        &mut results[1][..shape.count],
        scratch,
    )?;
    Pool::new(pooling, Global).apply(&image, &mut results[2][..2], scratch)?;
    results[3][0] = distance(image.view().row(0), image.view().row(3), lp)?;
    Ok(results)
}
