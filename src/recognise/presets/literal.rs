//! The paper's model as a preset, so that it can learn and be saved like the others.

use bytemuck::{cast_slice, cast_slice_mut};

use super::{Machinery, Preset};
use crate::distance::power_sum;
use crate::element::{Element, Kind, Pixel, known_as};
use crate::error::{Error, Result, ensure};
use crate::format::{MALFORMED, Reader, Tag, Writer};
use crate::map::{MapView, Shape};
use crate::memory::{Arena, room_for};
use crate::metric::L2;
use crate::models::Paper;
use crate::prepare::Ink;
use crate::recognise::ranking::{CERTAIN, Ranking};
use crate::recognise::records::{Layout, Records};

const IMAGE: Shape = Paper::<u8>::IMAGE;
const FEATURES: usize = Paper::<u8>::FEATURES;
/// The sum of squares between features 0.03 apart, which scores one half.
const DOUBTFUL: u64 = FEATURES as u64 * (u16::MAX as u64 * 3 / 100).pow(2);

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
}

impl<'a, T: Pixel> Machinery<'a> for Literal<'a, T> {
    const PIXEL_BYTES: usize = size_of::<T>();
    const LAYOUT: Layout = Layout { feature_words: FEATURES / 2, linked: 0 };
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

    fn set_ink(&mut self, _: Ink) {}

    fn describe(&self, frame: MapView<u8>, features: &mut [u32], mut arena: Arena) -> Result<bool> {
        let factor = frame.shape().height / IMAGE.height;
        ensure!(
            (1..=256).contains(&factor)
                && frame.shape() == Shape::new(factor * IMAGE.height, factor * IMAGE.width, 1),
            Error::Parameter(
                "the paper's model takes grey frames of 14x14, or up to 256 times that"
            )
        );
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

    fn rank<'r>(
        &'r self,
        features: &[u32],
        examples: Records<'r>,
        _: Arena,
    ) -> Result<Ranking<'r>> {
        let mut ranking = Ranking::default();
        for example in examples {
            let squares =
                power_sum(cast_slice::<u32, u16>(features), cast_slice(example.features), L2)?;
            ranking
                .offer(example.name(), (CERTAIN as u64 * DOUBTFUL / (DOUBTFUL + squares)) as i32);
        }
        ranking.believe_from(CERTAIN / 2);
        Ok(ranking)
    }
}
