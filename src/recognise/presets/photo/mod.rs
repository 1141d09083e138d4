//! The preset for photographs.

pub(crate) mod cells;
mod colour;
mod empty;
mod texture;

use core::ops::Range;

use bytemuck::from_bytes_mut;

use crate::distance::power_sum;
use crate::error::{Result, ensure};
use crate::format::{MALFORMED, Reader, Tag, Writer};
use crate::kernels::sketches::POOLED;
use crate::memory::{Arena, larger, room_for};
use crate::metric::L2;
use crate::prepare::{Frame, TURNS, range, turn};
use crate::recognise::{
    AnyAngle, BATCH, Distances, Drawing, Elastic, Measure, Part, Preset, Sketching, fold_bytes,
};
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
type Matcher<const REACH: usize = 2> = Elastic<CELLS, CELLS, { cells::CHANNELS }, 5, REACH>;
const MAP_BYTES: usize = <Matcher>::MAP_BYTES;

/// What is in the middle matters most: a crop's border has the neighbours and the background.
const STROKES: Matcher = Matcher::new().move_cost(125).focus(2.85);
const OUTLINES: Matcher = Matcher::new().move_cost(125).focus(1.43);
/// Things are seen from either side. The strokes still tell a picture from its mirror image.
const MIRRORED: Matcher<1> = Matcher::new().move_cost(125).focus(1.43);
/// What brings an elastic distance, and those of textures and of colours, to a few thousand.
const GAINS: [f32; 3] = [55_000.0, 32.0, 26.5];

/// Where the texture, the colours, the thumbnail and the flags start in a description, after both maps.
const TEXTURE: usize = 2 * MAP_BYTES;
const COLOURS: usize = TEXTURE + texture::BYTES;
const DRAWN: usize = COLOURS + colour::BYTES;
const FLAGS: usize = DRAWN + THUMBNAIL * THUMBNAIL / 2;

/// The preset for crops of photographs, grey or colour and of any proportions, in `u8`.
///
/// A crop is scaled to 48x48 and compared in four ways, which the examples weigh:
///
/// | Measure | Description | Distance |
/// |---|---|---|
/// | strokes | 12x12 cells of sharp edges and broad lines, each divided by the contrast around it | [elastic](Elastic), mostly in the middle |
/// | outlines | the same of soft edges and thin lines | elastic, more evenly, also to the mirror image |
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
    #[cfg_attr(any(on_demand, chip), inline)]
    pub fn prepare(&self, frame: Frame, square: &mut [[u8; SIDE]; SIDE]) {
        self.prepare_in_pose(frame, 0, square, &mut [0; UNTURNED * UNTURNED]);
    }

    /// Only a disc in the middle looks the same at any angle.
    fn looked_at<'f>(&self, frame: Frame<'f>) -> Frame<'f> {
        if self.any_angle { frame.middle() } else { frame }
    }

    #[cfg_attr(any(on_demand, chip), inline)]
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
    const FEATURE_BYTES: usize = FLAGS + 4;
    const SCRATCH_BYTES: usize = larger(
        room_for(&[SIDE * SIDE, larger(UNTURNED * UNTURNED, cells::scratch_bytes(SIDE, SIDE))]),
        MAP_BYTES + <Matcher>::SCRATCH_BYTES,
    );
    const MEASURES: &'static [Measure] = &[
        Measure::new(0.8, 3200),
        Measure::new(0.3, 3900),
        Measure::new(0.1, 4400),
        Measure::new(0.03, 4400),
    ];
    /// A pixel of shake moves a photograph by about half of the typical distance.
    const REPEAT: f32 = 0.55;
    /// With more, an example would take over 4 KB on average.
    const LINKED: usize = 180;
    const LINKED_UNSKETCHED: usize = 224;
    const GAUSSIAN: bool = true;
    /// The strokes stand for the outlines too.
    const SKETCHING: Sketching = Sketching {
        parts: [Part::new(POOLED, 150.0), Part::NONE, Part::new(32, 137.0), Part::new(32, 166.0)],
        shifts: 9,
        shortlist: [24, 80],
    };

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

    fn resume(&mut self, sections: &mut Reader) -> Result<()> {
        Self::read(sections).map(|earlier| self.size = earlier.size)
    }

    fn adapt_to_picture(&mut self, size: [usize; 2]) {
        self.size =
            self.example_size().unwrap_or(size).map(|side| side.min(Frame::MAX_SIDE) as u16);
    }

    fn picture_poses(&self) -> usize {
        if self.any_angle { TURNS } else { 1 }
    }

    #[cfg_attr(any(on_demand, chip), inline)]
    fn describe(&self, frame: Frame, features: &mut [u8], scratch: &mut [u8]) -> Result<bool> {
        self.describe_in_pose(frame, 0, features, scratch)
    }

    #[cfg_attr(any(on_demand, chip), inline)]
    fn describe_in_pose(
        &self,
        frame: Frame,
        pose: usize,
        features: &mut [u8],
        scratch: &mut [u8],
    ) -> Result<bool> {
        let mut arena = Arena::scratch(scratch, Self::SCRATCH_BYTES)?;
        let (square, scratch): (&mut Square, _) = (&mut arena.take(1)[0], arena.rest());
        self.prepare_in_pose(frame, pose, square, scratch);
        let (darkest, lightest) = range(square.as_flattened());
        if lightest - darkest < FAINTEST {
            return Ok(false);
        }
        let (maps, rest) = features.split_at_mut(TEXTURE);
        let (histograms, rest) = rest.split_at_mut(texture::BYTES);
        let (colours, rest) = rest.split_at_mut(colour::BYTES);
        let (thumbnail, flags) = rest.split_at_mut(FLAGS - DRAWN);
        cells::describe(square.as_flattened(), SIDE, maps, scratch)?;
        texture::describe(square, maps, histograms);
        colour::describe(self.looked_at(frame), colours);
        shrink(square, darkest, lightest, thumbnail);
        flags.copy_from_slice(&u32::from(empty::is_featureless(square)).to_le_bytes());
        Ok(true)
    }

    #[cfg_attr(any(on_demand, chip), inline)]
    fn compare(
        &self,
        query: &[u8],
        examples: &[&[u8]],
        distances: &mut [Distances],
        scratch: &mut [u8],
    ) -> Result<()> {
        let (mirrored, scratch) = scratch.split_at_mut(MAP_BYTES);
        cells::mirror(&query[MAP_BYTES..TEXTURE], CELLS, mirrored);
        let [first, second] = [0, MAP_BYTES].map(|start| -> heapless::Vec<_, BATCH> {
            examples.iter().map(|example| &example[start..][..MAP_BYTES]).collect()
        });
        let mut elastic = [[0.0; BATCH]; 3];
        let [strokes, outlines, mirror] = elastic.each_mut().map(|all| &mut all[..first.len()]);
        STROKES.distances(&query[..MAP_BYTES], &first, strokes, scratch)?;
        OUTLINES.distances(&query[MAP_BYTES..TEXTURE], &second, outlines, scratch)?;
        MIRRORED.distances(mirrored, &second, mirror, scratch)?;
        for (at, (example, distances)) in examples.iter().zip(distances).enumerate() {
            let euclidean = |part: Range<usize>| {
                power_sum(&query[part.clone()], &example[part], L2)
                    .map(|sum| sqrt(sum as u32 as f32))
            };
            *distances = [
                GAINS[0] * strokes[at],
                GAINS[0] * outlines[at].min(mirror[at]),
                GAINS[1] * euclidean(TEXTURE..COLOURS)?,
                GAINS[2] * euclidean(COLOURS..DRAWN)?,
            ]
            .map(|distance| distance as u16);
        }
        Ok(())
    }

    #[cfg_attr(any(on_demand, chip), inline)]
    fn sketch(&self, features: &[u8], shift: usize, sketch: &mut [u8]) {
        let (pooled, folded) = sketch.split_at_mut(POOLED);
        super::sketches::of_photograph(&features[..MAP_BYTES], CELLS, shift, pooled);
        for (part, folded) in
            [TEXTURE..COLOURS, COLOURS..DRAWN].into_iter().zip(folded.chunks_mut(32))
        {
            fold_bytes(&features[part], 256, folded);
        }
    }

    fn is_featureless(&self, features: &[u8]) -> bool {
        features[FLAGS] & 1 == 1
    }

    fn draw(&self, example: &[u8], drawing: &mut Drawing) -> usize {
        for (pixels, pair) in drawing.as_chunks_mut().0.iter_mut().zip(&example[DRAWN..FLAGS]) {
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
#[cfg_attr(any(on_demand, chip), inline)]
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
