//! What a recogniser asks of its preset.

use super::ranking::Ranking;
use super::records::Records;
use super::screen::Pick;
use super::sketch::Sketching;
use super::spacing::Spacing;
use crate::error::{Error, Result};
use crate::format::{Reader, Tag, Writer};
use crate::map::{AsMap, MapView};
use crate::prepare::{Frame, Ink};
use crate::simd::{CHIP, chip::SMALL_CHIP};

/// The greatest distance between two inputs.
pub const FARTHEST: u16 = 1 << 15;
/// The most examples that [`Preset::compare`] is given at once.
pub const BATCH: usize = 16;
pub(super) const MOST_MEASURES: usize = 4;

/// How far apart two inputs are by each [`Measure`], from 0 for equal ones to [`FARTHEST`].
pub type Distances = [u16; MOST_MEASURES];

/// A picture of an example's features: up to 32 x 32 grey pixels, row by row.
pub type Drawing = [u8; 32 * 32];

/// One way in which two inputs can differ, such as in shape, texture or colour.
///
/// The recogniser adds a preset's distances up. It starts from their weights, and as soon as a class
/// has two examples it shifts the weight to the measures that tell the classes apart.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Measure {
    pub(super) weight: f32,
    pub(super) typical: f32,
}

impl Measure {
    /// `typical` is about the distance between examples of two classes. A few thousand leaves room
    /// above and below. Distances should grow as lengths do, not as their squares.
    ///
    /// # Panics
    /// If either is not positive.
    pub const fn new(weight: f32, typical: u16) -> Self {
        assert!(
            weight > 0.0 && typical > 0,
            "a measure's weight and typical distance are positive"
        );
        Self { weight, typical: typical as f32 }
    }
}

/// What a [`Recogniser`](super::Recogniser) computes: how an input is described, and how two
/// descriptions are compared. Learning, voting, rejecting and saving are the recogniser's.
///
/// Firmware links only the preset that it names. `docs/own-preset.md` builds one.
pub trait Preset<'a>: Sized + Sync {
    /// Its name in lower case.
    const NAME: &'static str;
    /// Its name in a model file's [`Header`](crate::format::Header). Saved features and distances
    /// must keep their meaning, so a preset that computes anything else needs another tag.
    const TAG: Tag;
    /// The length of a description, a multiple of four. Each lies at a multiple of four bytes.
    const FEATURE_BYTES: usize;
    /// The scratch that describing and comparing need.
    const SCRATCH_BYTES: usize;
    /// What [`compare`](Self::compare) measures: one to four things.
    const MEASURES: &'static [Measure];

    /// The precision in the file's header: 1 for `u8`, 4 for `f32`.
    const PIXEL_BYTES: usize = 1;
    /// How many of the nearest examples vote, up to 48.
    const NEIGHBOURS: usize = 32;
    /// How many examples, from the first on, store their distances to each earlier one. The measures'
    /// weights are learnt from those, and a vote measures what else it needs.
    const LINKED: usize = 256;
    /// Where the bar of [`Ranking::known`] lies, between the scores that the examples predict for a
    /// stranger (0) and for one more of their kind (1).
    const STRICTNESS: f32 = 0.55;
    /// Whether a known input must also lie within about 1.6 times the usual distance inside a class.
    /// Classes that are tight and far apart, as a machine's states are, leave room for strangers
    /// that are still much nearer to one than to the others.
    const TIGHT: bool = false;
    /// An example that is nearer than this share of the typical distance to an earlier one of its
    /// class is a repeat. It can take that one's place in a vote, but never adds a voice.
    const REPEAT: f32 = 0.4;
    /// Whether a distance is [`FARTHEST`] less a similarity, and no vote may be negative.
    #[doc(hidden)]
    const POSITIVE_VOTES: bool = false;
    /// How the examples usually lie, for a preset that answers by the nearest one.
    #[doc(hidden)]
    const SPACING: Option<Spacing> = None;
    /// The [span](crate::prepare::Preparation::span) of what [`Turned`](super::Turned) shows it.
    #[doc(hidden)]
    const TURNED_SPAN: u8 = 80;
    /// Whether similarities fall as a Gaussian does, from version 4 on.
    #[doc(hidden)]
    const GAUSSIAN: bool = false;
    #[doc(hidden)]
    const SKETCHING: Sketching = Sketching::NONE;
    /// [`LINKED`](Self::LINKED) in the versions that have no sketches.
    #[doc(hidden)]
    const LINKED_UNSKETCHED: usize = Self::LINKED;

    /// Reads what [`write`](Self::write) wrote.
    ///
    /// # Errors
    /// If the sections are not those.
    fn read(sections: &mut Reader<'a>) -> Result<Self>;

    /// Writes its own state, such as templates, as sections of the model file.
    fn write(&self, _sections: &mut Writer) {}

    /// Takes over what [`Describe::adapt`] fixed, from the sections that an earlier run wrote to flash.
    ///
    /// # Errors
    /// As [`read`](Self::read).
    fn resume(&mut self, _sections: &mut Reader) -> Result<()> {
        Ok(())
    }

    /// Fills `features` from a picture and returns true, or returns false if it shows nothing.
    /// A preset for other inputs implements [`Describe`] instead.
    ///
    /// # Errors
    /// If the preset does not take such a picture.
    fn describe(&self, _frame: Frame, _features: &mut [u8], _scratch: &mut [u8]) -> Result<bool> {
        Err(Error::Parameter("this model takes no pictures"))
    }

    /// Writes the distances from `query` to each of 1 to [`BATCH`] examples. They are stored, so they
    /// may depend on nothing that changes once there is an example.
    ///
    /// # Errors
    /// As the kernels that it calls.
    fn compare(
        &self,
        query: &[u8],
        examples: &[&[u8]],
        distances: &mut [Distances],
        scratch: &mut [u8],
    ) -> Result<()>;

    /// The length of a description, where this model needs less than [`FEATURE_BYTES`](Self::FEATURE_BYTES).
    fn feature_bytes(&self) -> usize {
        Self::FEATURE_BYTES
    }

    /// What one example says about the worth of each measure. The examples' mean multiplies the weights.
    fn relevance(&self, _example: &[u8]) -> [f32; MOST_MEASURES] {
        [1.0; MOST_MEASURES]
    }

    /// Whether an input may be nothing but noise. It is then known only if its nearest example and
    /// half of that class are such inputs too, as of a plain texture, and it is as near as they usually are.
    fn is_featureless(&self, _features: &[u8]) -> bool {
        false
    }

    /// In how many poses, such as turns, a picture is compared with the examples. The best one counts.
    fn picture_poses(&self) -> usize {
        1
    }

    /// As [`describe`](Self::describe), in one of the poses. Examples are stored in pose 0.
    ///
    /// # Errors
    /// As `describe`.
    fn describe_in_pose(
        &self,
        frame: Frame,
        _pose: usize,
        features: &mut [u8],
        scratch: &mut [u8],
    ) -> Result<bool> {
        self.describe(frame, features, scratch)
    }

    /// Draws an example for a person to look at, and returns the square's side; 0 if it cannot.
    fn draw(&self, _example: &[u8], _drawing: &mut Drawing) -> usize {
        0
    }

    /// A preset for small chips reads a map itself, so that no camera format is linked.
    #[doc(hidden)]
    #[inline]
    fn describe_map(
        &self,
        map: MapView<u8>,
        pose: usize,
        features: &mut [u8],
        scratch: &mut [u8],
    ) -> Result<bool> {
        self.describe_in_pose(Frame::of_map(map)?, pose, features, scratch)
    }

    /// Notes the height and width of the first picture that is learnt.
    #[doc(hidden)]
    fn adapt_to_picture(&mut self, _size: [usize; 2]) {}

    #[doc(hidden)]
    fn set_ink(&mut self, _ink: Ink) {}

    /// Fills a sketch; at any `shift` but 0, only its pooled part.
    #[doc(hidden)]
    fn sketch(&self, _features: &[u8], _shift: usize, _sketch: &mut [u8]) {}

    /// The readout of a preset with no [`NEIGHBOURS`](Self::NEIGHBOURS).
    #[doc(hidden)]
    fn rank<'r>(
        &'r self,
        _features: &[u8],
        _examples: Records<'r>,
        _shortlist: Option<&[Pick]>,
    ) -> Result<Ranking<'r>> {
        Err(Error::Parameter("a preset needs at least one neighbour"))
    }

    #[doc(hidden)]
    fn fitted_names(&self) -> Reader<'a> {
        Reader::default()
    }
}

/// A preset that can [ignore rotation](super::NeedsMemory::at_any_angle).
pub trait AnyAngle {
    /// Makes it compare every picture at all angles.
    fn set_any_angle(&mut self);
}

/// A kind of input that a preset takes. Maps of bytes and [`Frame`]s go to [`Preset::describe`].
#[diagnostic::on_unimplemented(
    message = "the preset `{Self}` does not take `{I}`",
    note = "a picture is a `Frame`, or a `Map` or `MapView` of `u8`"
)]
pub trait Describe<I: ?Sized> {
    /// Fills `features` and returns true, or returns false if the input holds nothing.
    ///
    /// # Errors
    /// If the preset does not take such an input.
    fn describe_pose(
        &self,
        input: &I,
        pose: usize,
        features: &mut [u8],
        scratch: &mut [u8],
    ) -> Result<bool>;

    /// In how many poses an input is compared with the examples, which are stored in pose 0.
    fn poses(&self) -> usize {
        1
    }

    /// Called before an input is learnt while no example is stored, to fix what later inputs must share.
    ///
    /// # Errors
    /// If the preset does not take such an input. It must then be unchanged.
    fn adapt(&mut self, _first: &I) -> Result<()> {
        Ok(())
    }
}

impl<'a, P: Preset<'a>, M: AsMap<Element = u8> + ?Sized> Describe<M> for P {
    #[inline]
    fn describe_pose(
        &self,
        map: &M,
        pose: usize,
        features: &mut [u8],
        scratch: &mut [u8],
    ) -> Result<bool> {
        self.describe_map(map.view(), pose, features, scratch)
    }

    fn poses(&self) -> usize {
        self.picture_poses()
    }

    fn adapt(&mut self, first: &M) -> Result<()> {
        let shape = first.view().shape();
        self.adapt_to_picture([shape.height, shape.width]);
        Ok(())
    }
}

impl<'a, P: Preset<'a>> Describe<Frame<'_>> for P {
    fn describe_pose(
        &self,
        frame: &Frame,
        pose: usize,
        features: &mut [u8],
        scratch: &mut [u8],
    ) -> Result<bool> {
        self.describe_in_pose(*frame, pose, features, scratch)
    }

    fn poses(&self) -> usize {
        self.picture_poses()
    }

    fn adapt(&mut self, first: &Frame) -> Result<()> {
        self.adapt_to_picture([first.height(), first.width()]);
        Ok(())
    }
}

/// Those of a preset's constants that the vote needs, so that it is compiled once for all presets.
pub(super) struct Rules {
    pub measures: &'static [Measure],
    pub neighbours: usize,
    pub strictness: f32,
    pub tight: bool,
    pub repeat: f32,
    pub positive: bool,
    pub gaussian: bool,
}

/// [`Preset::compare`] with its scratch.
pub(super) type Compare<'a> = dyn FnMut(&[u8], &[&[u8]], &mut [Distances]) -> Result<()> + 'a;

/// Hands `take` each item and its distances from `query`, measured in batches.
pub(super) fn compare_each<'r, T: Copy>(
    compare: &mut Compare,
    query: &[u8],
    mut items: impl Iterator<Item = (T, &'r [u8])>,
    mut take: impl FnMut(T, Distances),
) -> Result<()> {
    // A batch lies on the stack, and Helium's warp of time has eight lanes.
    const AT_ONCE: usize = if SMALL_CHIP {
        2
    } else if CHIP {
        8
    } else {
        BATCH
    };
    loop {
        let mut batch = heapless::Vec::<T, AT_ONCE>::new();
        let mut features = [&[][..]; AT_ONCE];
        for (place, (item, bytes)) in features.iter_mut().zip(&mut items) {
            (*place, _) = (bytes, batch.push(item));
        }
        if batch.is_empty() {
            return Ok(());
        }
        let mut distances = [[0; MOST_MEASURES]; AT_ONCE];
        compare(query, &features[..batch.len()], &mut distances[..batch.len()])?;
        for (item, distances) in batch.iter().zip(&distances) {
            take(*item, distances.map(|distance| distance.min(FARTHEST)));
        }
    }
}
