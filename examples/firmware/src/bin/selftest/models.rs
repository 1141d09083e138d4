//! The models of the papers, and sequences.

use firmware::Result;
use ventral::models::{Architecture, DerivedDistance, Level, Scaled, Scalings, Serre, Signature};
use ventral::sequence::{Alphabet, Parts, Sequence};
use ventral::templates::QuarterTurns;
use ventral::*;

use crate::{Case, SCRATCH_BYTES, checksum, checksum_of};

#[inline(never)]
pub fn derived(case: &mut Case) -> Result<u32> {
    const LEVELS: [Level; 2] = [Level::new(5, 2, 2), Level::new(3, 4, 4)];
    let (images, mut storage, scratch) =
        ([case.map(Shape::new(7, 7, 1))?], [0; 1500], &mut [0; SCRATCH_BYTES]);
    let (other, mut features) = (case.map(Shape::new(6, 8, 1))?, [[0u16; 3]; 2]);
    let model =
        DerivedDistance::draw(Architecture::new(&LEVELS), L2, &images, 1, &mut storage, scratch)?;
    model.apply(&other, &mut features[0], scratch)?;
    let sizes = Scalings { levels: LEVELS, factors: &[0.75, 1.0, 1.5] };
    Scaled::draw(sizes, L2, &images, 1, &mut storage, scratch)?.apply(
        &other,
        &mut features[1],
        scratch,
    )?;
    Ok(checksum_of(features.as_flattened()))
}

#[inline(never)]
pub fn signature(case: &mut Case) -> Result<u32> {
    let template = Map::<f32, 4, 4>::from_fn(|_, _, _| case.random.normal());
    let (image, mut storage, scratch) =
        (case.map(Shape::new(4, 4, 1))?, [0; 400], &mut [0; SCRATCH_BYTES]);
    let orbits = Bank::<i8>::orbits(&mut storage, &[template], &QuarterTurns)?;
    let mut histogram = [0f32; 5];
    Signature::calibrated(orbits, Dot, &[image], 6, scratch)?.histogram().apply(
        &image,
        &mut histogram,
        scratch,
    )?;
    Ok(checksum_of(&histogram))
}

pub fn sequence(case: &mut Case) -> Result<u32> {
    let letters: [u8; 24] = core::array::from_fn(|_| b"ACGTN"[case.random.below(5)]);
    let dna = |text| Sequence::<4, 24>::spell(Alphabet::DNA, text);
    let (mut storage, mut means) = ([0; 256], [0u16; 6]);
    let motifs =
        Layer::new(Bank::pack(&mut storage, &[dna("GT")?, dna("AC")?])?, L2).pool(Mean, Global);
    let text = dna(core::str::from_utf8(&letters).unwrap_or_default())?;
    Parts::new(motifs, 3, 2).apply(&text, &mut means, &mut [0; 1024])?;
    Ok(checksum_of(&means))
}

#[inline(never)]
pub fn serre(case: &mut Case) -> Result<u32> {
    const IMAGE: Shape = Shape::new(68, 68, 1);
    let image = Map::<u8, 68, 68>::from_fn(|y, x, _| case.pixels[y / 3 * 23 + x / 3]);
    let mut storage = [0; Serre::<u8>::storage_bytes(1)];
    let (mut scratch, mut features) = ([0; Serre::<u8>::scratch_bytes_for(1, IMAGE)], [0f32; 4]);
    let model = Serre::draw(1, &[&image], 1, &mut storage, &mut scratch)?;
    let other = Map::<u8, 68, 68>::from_fn(|y, x, _| image.0[x][y][0]);
    model.apply(&other, &mut features, &mut scratch)?;
    Ok(checksum(features.map(f32::to_bits)))
}
