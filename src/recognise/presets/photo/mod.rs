//! The preset for photographs.

mod cells;
mod colour;
mod texture;

use bytemuck::from_bytes_mut;

use crate::distance::power_sum;
use crate::error::{Result, ensure};
use crate::format::{MALFORMED, Reader, Tag, Writer};
use crate::memory::{Arena, larger, room_for};
use crate::metric::L2;
use crate::prepare::{Frame, TURNS, range, turn};
use crate::recognise::{AnyAngle, BATCH, Distances, Drawing, Elastic, Measure, Preset};
use crate::simd::sqrt;

/// Pixels along each side of the square that a crop is scaled to, and cells along each side of its maps.
const SIDE: usize = 48;
const CELLS: usize = SIDE / cells::STEP;
/// The side of the square that is turned: larger, so that every angle blurs alike.
const UNTURNED: usize = 64;
/// The side of the thumbnail, whose pixels have four bits.
const THUMBNAIL: usize = SIDE / 2;
/// Grey levels below which a crop holds only rounding noise.
const FAINTEST: i32 = 3;

type Square = [[u8; SIDE]; SIDE];
type Matcher = Elastic<CELLS, CELLS, { cells::CHANNELS }, 5, 2>;

/// What is in the middle matters most: a crop's border has the neighbours and the background.
const MATCHERS: [Matcher; 2] =
    [Matcher::new().move_cost(125).focus(2.85), Matcher::new().move_cost(125).focus(0.83)];

/// Where the texture, the colours and the thumbnail start in a description, after both maps.
const TEXTURE: usize = 2 * Matcher::MAP_BYTES;
const COLOURS: usize = TEXTURE + texture::BYTES;
const DRAWN: usize = COLOURS + colour::BYTES;

/// The preset for crops of photographs, grey or colour and of any proportions, in `u8`.
///
/// A crop is scaled to 48x48 and compared in four ways, which the examples weigh:
///
/// | Measure | Description | Distance |
/// |---|---|---|
/// | strokes | 12x12 cells of sharp edges and broad lines, each divided by the contrast around it | [elastic](Elastic), mostly in the middle |
/// | outlines | the same of soft edges and thin lines | elastic, more evenly |
/// | texture | histogram cells of those maps, and of each pixel's pattern of lighter and darker neighbours | Euclidean |
/// | colour | a histogram of hue and saturation, mostly in the middle | Euclidean |
///
/// ```
/// use ventral::prepare::{Format, Frame};
/// use ventral::recognise::{Photo, Recogniser};
///
/// let stripes = |period: usize| -> Vec<u8> { (0..80 * 60).map(|at| 100 + 50 * (at % 80 / period % 2) as u8).collect() };
/// let (fine, coarse, query) = (stripes(3), stripes(10), stripes(9));
/// let frame = |bytes| Frame::new(bytes, 80, 60, Format::Grey);
///
/// let mut memory = [0; Recogniser::<Photo>::memory_bytes(2, 8)];
/// let mut scratch = [0; Recogniser::<Photo>::SCRATCH_BYTES];
/// let mut cloth = Recogniser::<Photo>::new().with_memory(&mut memory)?;
/// cloth.learn(&frame(&fine)?, "fine", &mut scratch)?;
/// cloth.learn(&frame(&coarse)?, "coarse", &mut scratch)?;
/// assert_eq!(cloth.classify(&frame(&query)?, &mut scratch)?.best().unwrap().label, "coarse");
/// # Ok::<(), ventral::Error>(())
/// ```
#[derive(Clone, Copy, Debug, Default)]
pub struct Photo {
    /// The examples' height and width, or zeros.
    size: [u16; 2],
    any_angle: bool,
}

impl Photo {
    /// The side of the grey square that a crop is scaled to.
    pub const SIDE: usize = SIDE;

    /// For examples of about this many pixels. Otherwise it takes the first example's size.
    pub const fn of_size(height: u16, width: u16) -> Self {
        Self { size: [height, width], any_angle: false }
    }

    /// The height and width of its examples, which is how large things are expected to be in a scene.
    pub fn example_size(&self) -> Option<[usize; 2]> {
        (!self.size.contains(&0)).then(|| self.size.map(usize::from))
    }

    /// Scales a crop to the square that is described.
    pub fn prepare(&self, frame: Frame, square: &mut [[u8; SIDE]; SIDE]) {
        self.prepare_in_pose(frame, 0, square, &mut [0; UNTURNED * UNTURNED]);
    }

    /// Only a disc in the middle looks the same at any angle.
    fn looked_at<'f>(&self, frame: Frame<'f>) -> Frame<'f> {
        if self.any_angle { frame.middle() } else { frame }
    }

    fn prepare_in_pose(&self, frame: Frame, pose: usize, square: &mut Square, scratch: &mut [u8]) {
        if !self.any_angle {
            return frame.resize(square);
        }
        let unturned: &mut [[u8; UNTURNED]; UNTURNED] =
            from_bytes_mut(&mut scratch[..UNTURNED * UNTURNED]);
        self.looked_at(frame).resize(unturned);
        turn(unturned, pose, square);
    }
}

impl<'a> Preset<'a> for Photo {
    const NAME: &'static str = "photo";
    const TAG: Tag = *b"phot";
    const FEATURE_BYTES: usize = DRAWN + THUMBNAIL * THUMBNAIL / 2;
    const SCRATCH_BYTES: usize = larger(
        room_for(&[SIDE * SIDE, larger(UNTURNED * UNTURNED, cells::scratch_bytes(SIDE, SIDE))]),
        Matcher::SCRATCH_BYTES,
    );
    const MEASURES: &'static [Measure] = &[
        Measure::new(0.8, 3200),
        Measure::new(0.3, 3900),
        Measure::new(0.1, 4400),
        Measure::new(0.03, 4400),
    ];
    /// A pixel of shake moves a photograph by about half of the typical distance.
    const REPEAT: f32 = 0.55;

    fn read(sections: &mut Reader<'a>) -> Result<Self> {
        let mut section = sections.section(b"SIZE")?;
        let size: [u16; 2] = bytemuck::cast(section.word()?);
        ensure!(size.iter().all(|&side| usize::from(side) <= Frame::MAX_SIDE), MALFORMED);
        section.finish().map(|()| Self { size, any_angle: sections.flag(b"TURN") })
    }

    fn write(&self, sections: &mut Writer) {
        let size = self.size.map(|side| side.min(Frame::MAX_SIDE as u16));
        sections.section(b"SIZE", &[&[bytemuck::cast(size)]]);
        sections.flag(b"TURN", self.any_angle);
    }

    fn adapt_to_picture(&mut self, size: [usize; 2]) {
        self.size =
            self.example_size().unwrap_or(size).map(|side| side.min(Frame::MAX_SIDE) as u16);
    }

    fn picture_poses(&self) -> usize {
        if self.any_angle { TURNS } else { 1 }
    }

    #[inline]
    fn describe(&self, frame: Frame, features: &mut [u8], scratch: &mut [u8]) -> Result<bool> {
        self.describe_in_pose(frame, 0, features, scratch)
    }

    #[inline]
    fn describe_in_pose(
        &self,
        frame: Frame,
        pose: usize,
        features: &mut [u8],
        scratch: &mut [u8],
    ) -> Result<bool> {
        let mut arena = Arena::new("the scratch", scratch, Self::SCRATCH_BYTES)?;
        let (square, scratch): (&mut Square, _) = (&mut arena.take(1)[0], arena.rest());
        self.prepare_in_pose(frame, pose, square, scratch);
        let (darkest, lightest) = range(square.as_flattened());
        if lightest - darkest < FAINTEST {
            return Ok(false);
        }
        let (maps, rest) = features.split_at_mut(TEXTURE);
        let (histograms, rest) = rest.split_at_mut(texture::BYTES);
        let (colours, thumbnail) = rest.split_at_mut(colour::BYTES);
        cells::describe(square.as_flattened(), SIDE, maps, scratch)?;
        texture::describe(square, maps, histograms);
        colour::describe(self.looked_at(frame), colours);
        shrink(square, darkest, lightest, thumbnail);
        Ok(true)
    }

    #[inline]
    fn compare(
        &self,
        query: &[u8],
        examples: &[&[u8]],
        distances: &mut [Distances],
        scratch: &mut [u8],
    ) -> Result<()> {
        /// What brings each measure's typical distance to a few thousand.
        const GAINS: [f32; 4] = [FARTHEST_MAP, FARTHEST_MAP, 32.0, 32.0];
        const FARTHEST_MAP: f32 = 56_000.0;
        for (measure, matcher) in MATCHERS.iter().enumerate() {
            let map = measure * Matcher::MAP_BYTES..(measure + 1) * Matcher::MAP_BYTES;
            let maps: heapless::Vec<_, BATCH> =
                examples.iter().map(|example| &example[map.clone()]).collect();
            let elastic = &mut [0.0; BATCH][..examples.len()];
            matcher.distances(&query[map], &maps, elastic, scratch)?;
            for (distances, distance) in distances.iter_mut().zip(elastic) {
                distances[measure] = (*distance * GAINS[measure]) as u16;
            }
        }
        for (example, distances) in examples.iter().zip(distances) {
            for (measure, part) in [(2, TEXTURE..COLOURS), (3, COLOURS..DRAWN)] {
                let squares = power_sum(&query[part.clone()], &example[part], L2)?;
                distances[measure] = (sqrt(squares as u32 as f32) * GAINS[measure]) as u16;
            }
        }
        Ok(())
    }

    fn draw(&self, example: &[u8], drawing: &mut Drawing) -> usize {
        for (pixels, pair) in drawing.as_chunks_mut().0.iter_mut().zip(&example[DRAWN..]) {
            *pixels = [17 * (pair & 15), 17 * (pair >> 4)];
        }
        THUMBNAIL
    }
}

impl AnyAngle for Photo {
    fn set_any_angle(&mut self) {
        self.any_angle = true;
    }
}

/// Halves the square, and packs two of its pixels into a byte at full contrast.
fn shrink(square: &Square, darkest: i32, lightest: i32, thumbnail: &mut [u8]) {
    let gain = (16 << 16) / (4 * (lightest - darkest) + 1);
    for ([top, bottom], row) in
        square.as_chunks().0.iter().zip(thumbnail.chunks_exact_mut(THUMBNAIL / 2))
    {
        let level = |x: usize| {
            let sum: i32 =
                [top[x], top[x + 1], bottom[x], bottom[x + 1]].map(i32::from).iter().sum();
            (((sum - 4 * darkest) * gain) >> 16) as u8
        };
        for (pair, byte) in row.iter_mut().enumerate() {
            *byte = level(4 * pair) | level(4 * pair + 2) << 4;
        }
    }
}
