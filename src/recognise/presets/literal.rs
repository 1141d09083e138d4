//! The paper's model as a preset, so that it can learn and be saved like the others.

use bytemuck::{cast_slice, cast_slice_mut};

use crate::distance::power_sum;
use crate::element::{Element, Kind, Pixel, known_as};
use crate::error::{Error, Result};
use crate::format::{MALFORMED, Reader, Tag, Writer};
use crate::kernels::math::quotient;
use crate::map::{MapView, Shape};
use crate::memory::{Arena, room_for};
use crate::metric::L2;
use crate::models::Paper;
use crate::prepare::Frame;
use crate::recognise::ranking::{CERTAIN, Ranking};
use crate::recognise::records::Records;
use crate::recognise::screen::Pick;
use crate::recognise::spacing::{Gains, Spacing, unlinked};
use crate::recognise::{Distances, FARTHEST, Measure, Preset};

const IMAGE: Shape = Paper::<u8>::IMAGE;
const FEATURES: usize = Paper::<u8>::FEATURES;
/// The sum of squares between features 0.03 apart, which are half as far as can be.
const DOUBTFUL: u64 = FEATURES as u64 * (u16::MAX as u64 * 3 / 100).pow(2);

const SPACING: Spacing = Spacing { gap: 10_500, scaled_gap: 14_900, exponent: 7, repeat: 4_000 };

const CHANNELS: &str = "the frame's number of channels";

/// The [paper's model](Paper) at `p = 2`, as published: no preparation, and the nearest example's label.
///
/// A frame is light ink on black, 14x14 or a multiple of that, such as 28x28, which is averaged down.
/// The features are 50 `u16`.
///
/// ```
/// use ventral::{L2, Map, Recogniser, models::Paper, recognise::Literal};
///
/// let images = [Map::<u8, 14, 14>::from_fn(|y, x, _| (19 * y * x) as u8)];
/// let mut storage = [0; Paper::<u8>::STORAGE_BYTES];
/// let mut scratch = [0; Recogniser::<Literal>::SCRATCH_BYTES];
/// let paper = Paper::draw(L2, &images, 1, &mut storage, &mut scratch)?;
///
/// let mut memory = [0; 1024];
/// let mut recogniser = Recogniser::from_preset(Literal(paper)).with_memory(&mut memory)?;
/// recogniser.learn(&images[0], "texture", &mut scratch)?;
/// assert_eq!(recogniser.classify(&images[0], &mut scratch)?.known().unwrap().label, "texture");
/// # Ok::<(), ventral::Error>(())
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Literal<'a, T = u8>(pub Paper<'a, T>);

/// The count, height and width of each level's templates.
const LEVELS: [u32; 6] = {
    let [low, high] = Paper::<u8>::ARCHITECTURE.levels else { panic!("the paper has two levels") };
    [
        low.count as u32,
        low.domain[0] as u32,
        low.domain[1] as u32,
        high.count as u32,
        high.domain[0] as u32,
        high.domain[1] as u32,
    ]
};
const P: [u32; 1] = [2f32.to_bits()];

impl<'a, T: Pixel> Preset<'a> for Literal<'a, T> {
    const NAME: &'static str = "paper";
    const TAG: Tag = *b"papr";
    const PIXEL_BYTES: usize = size_of::<T>();
    const FEATURE_BYTES: usize = 2 * FEATURES;
    const MEASURES: &'static [Measure] = &[Measure::new(1.0, FARTHEST / 2)];
    const NEIGHBOURS: usize = 0;
    const SPACING: Option<Spacing> = Some(SPACING);
    /// It does not rescale, so it is shown a symbol as large as MNIST's.
    const TURNED_SPAN: u8 = 48;
    const SCRATCH_BYTES: usize =
        room_for(&[IMAGE.len() * size_of::<T>(), Paper::<T>::SCRATCH_BYTES]);

    fn read(sections: &mut Reader<'a>) -> Result<Self> {
        let mut section = sections.section(b"DERI")?;
        section.expect("p", &P)?;
        section.expect("shape", &LEVELS)?;
        Paper::from_words(L2, section.0).map(Self).map_err(|_| MALFORMED)
    }

    fn write(&self, sections: &mut Writer) {
        sections.section(b"DERI", &[&P, &LEVELS, self.0.levels().words()]);
    }

    fn describe(&self, frame: Frame, features: &mut [u8], scratch: &mut [u8]) -> Result<bool> {
        let colour = Error::Mismatch { what: CHANNELS, expected: 1, found: 3 };
        self.describe_map(frame.as_grey().ok_or(colour)?, 0, features, scratch)
    }

    fn describe_map(
        &self,
        frame: MapView<u8>,
        _: usize,
        features: &mut [u8],
        scratch: &mut [u8],
    ) -> Result<bool> {
        let mut arena = Arena::scratch(scratch, Self::SCRATCH_BYTES)?;
        let factor = (frame.shape().height / IMAGE.height).clamp(1, 256);
        Shape::new(factor * IMAGE.height, factor * IMAGE.width, 1).expect(
            frame.shape(),
            ["the frame's height, a multiple of 14,", "the frame's width", CHANNELS],
        )?;
        let (image, area) = (arena.take::<T>(IMAGE.len()), (factor * factor) as u32);
        for (y, pixels) in image.chunks_exact_mut(IMAGE.width).enumerate() {
            let mut sums = [0; IMAGE.width];
            for line in y * factor..(y + 1) * factor {
                for (sum, run) in sums.iter_mut().zip(frame.row(line).chunks(factor)) {
                    *sum += run.iter().map(|&pixel| u32::from(pixel)).sum::<u32>();
                }
            }
            for (pixel, sum) in pixels.iter_mut().zip(sums) {
                *pixel = match T::KIND {
                    Kind::U8 => known_as(((sum + area / 2) / area) as u8),
                    _ => Element::from_real(sum as f32 / (255 * area) as f32),
                };
            }
        }
        if image.iter().all(|pixel| *pixel == image[0]) {
            return Ok(false);
        }
        self.0.encode_image(image, cast_slice_mut(features), arena).map(|()| true)
    }

    fn compare(
        &self,
        query: &[u8],
        examples: &[&[u8]],
        distances: &mut [Distances],
        _: &mut [u8],
    ) -> Result<()> {
        for (example, distances) in examples.iter().zip(distances) {
            distances[0] = (distance(query, example)? / (CERTAIN / i32::from(FARTHEST))) as u16;
        }
        Ok(())
    }

    fn rank<'r>(
        &'r self,
        features: &[u8],
        examples: Records<'r>,
        shortlist: Option<&[Pick]>,
    ) -> Result<Ranking<'r>> {
        let (mut ranking, table) = (Ranking::default(), &mut [[0; 2]; _]);
        let gains = Gains::of(SPACING, &examples, table);
        for example in examples.among(shortlist, unlinked) {
            let distance = gains.scale(example.label, distance(features, example.features)?);
            ranking.offer(example.name(), CERTAIN - distance);
        }
        ranking.believe_from(CERTAIN / 2);
        Ok(ranking)
    }
}

/// From 0 towards [`CERTAIN`].
#[inline]
fn distance(query: &[u8], example: &[u8]) -> Result<i32> {
    let squares = power_sum(cast_slice::<u8, u16>(query), cast_slice(example), L2)?;
    Ok(CERTAIN - quotient(CERTAIN as u64 * DOUBTFUL, DOUBTFUL + squares) as i32)
}
