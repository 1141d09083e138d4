//! Any angle, for the presets that answer by the nearest example.

use crate::error::Result;
use crate::format::{Reader, Tag, Writer};
use crate::prepare::{Frame, Ink, Preparation, TURNS};
use crate::recognise::ranking::Ranking;
use crate::recognise::records::Records;
use crate::recognise::screen::Pick;
use crate::recognise::spacing::Spacing;
use crate::recognise::{Distances, Drawing, Measure, Preset, Sketching};

/// The side of the square that is turned: a multiple of `Literal`'s.
const SIDE: usize = 56;
const SQUARES_BYTES: usize = 2 * SIDE * SIDE;

/// [`Tiny`](super::Tiny), [`Large`](super::Large) or [`Literal`](super::Literal) at any angle.
///
/// The symbol is found, centred and shown to the preset in 24 turns, of which the best counts. It is
/// a preset of its own, with its own model files, so that firmware without it links no turning.
///
/// ```
/// use ventral::recognise::Turned;
/// use ventral::{Map, Recogniser, Tiny};
///
/// type Shapes<'a> = Recogniser<'a, Turned<Tiny<'a>>>;
/// let draw = |ink: fn(usize, usize) -> bool| {
///     Map::<u8, 40, 40>::from_fn(|y, x, _| 255 * u8::from(y.min(x) > 7 && y.max(x) < 32 && ink(y, x)))
/// };
/// let (mut memory, mut scratch) = ([0; Shapes::memory_bytes(2, 8)], [0; Shapes::SCRATCH_BYTES]);
/// let mut shapes = Shapes::new().with_memory(&mut memory)?;
/// shapes.learn(&draw(|y, x| y < 12 || x / 4 == 5), "tee", &mut scratch)?;
/// shapes.learn(&draw(|y, x| y > 27 || x < 12), "ell", &mut scratch)?;
/// assert_eq!(shapes.classify(&draw(|y, x| x < 12 || y / 4 == 5), &mut scratch)?.known().unwrap().label, "tee");
/// # Ok::<(), ventral::Error>(())
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Turned<P> {
    centring: Preparation,
    upright: P,
}

impl<'a, P: Preset<'a>> Turned<P> {
    /// With this preset's templates and readout.
    pub fn new(mut upright: P) -> Self {
        upright.set_ink(Ink::Light);
        Self {
            centring: Preparation { span: P::TURNED_SPAN, ..Preparation::new(SIDE as u8) },
            upright,
        }
    }

    /// How it centres a frame.
    pub const fn preparation(&self) -> Preparation {
        self.centring
    }
}

impl<'a, P: Preset<'a> + Default> Default for Turned<P> {
    fn default() -> Self {
        Self::new(P::default())
    }
}

impl<'a, P: Preset<'a>> Preset<'a> for Turned<P> {
    const NAME: &'static str = P::NAME;
    /// The preset's own, with a capital.
    const TAG: Tag = [P::TAG[0].to_ascii_uppercase(), P::TAG[1], P::TAG[2], P::TAG[3]];
    const FEATURE_BYTES: usize = P::FEATURE_BYTES;
    const SCRATCH_BYTES: usize = SQUARES_BYTES + P::SCRATCH_BYTES;
    const MEASURES: &'static [Measure] = P::MEASURES;
    const PIXEL_BYTES: usize = P::PIXEL_BYTES;
    const NEIGHBOURS: usize = {
        assert!(
            P::SPACING.is_some(),
            "`Turned` is for `Tiny`, `Large` and `Literal`; see `at_any_angle`"
        );
        0
    };
    const SPACING: Option<Spacing> = P::SPACING;
    const SKETCHING: Sketching = P::SKETCHING;

    fn read(sections: &mut Reader<'a>) -> Result<Self> {
        Ok(Self { centring: sections.preparation(SIDE as u8)?, upright: P::read(sections)? })
    }

    fn write(&self, sections: &mut Writer) {
        sections.preparation(self.centring);
        self.upright.write(sections);
    }

    fn set_ink(&mut self, ink: Ink) {
        self.centring.ink = ink;
    }

    fn picture_poses(&self) -> usize {
        TURNS
    }

    fn describe(&self, frame: Frame, features: &mut [u8], scratch: &mut [u8]) -> Result<bool> {
        self.describe_in_pose(frame, 0, features, scratch)
    }

    fn describe_in_pose(
        &self,
        frame: Frame,
        pose: usize,
        features: &mut [u8],
        scratch: &mut [u8],
    ) -> Result<bool> {
        let (squares, scratch) = scratch.split_at_mut(SQUARES_BYTES);
        let turned = self.centring.turned::<SIDE>(frame, pose, squares)?;
        self.upright.describe_map(turned, 0, features, scratch)
    }

    fn compare(
        &self,
        query: &[u8],
        examples: &[&[u8]],
        distances: &mut [Distances],
        scratch: &mut [u8],
    ) -> Result<()> {
        self.upright.compare(query, examples, distances, scratch)
    }

    fn sketch(&self, features: &[u8], shift: usize, sketch: &mut [u8]) {
        self.upright.sketch(features, shift, sketch);
    }

    fn draw(&self, example: &[u8], drawing: &mut Drawing) -> usize {
        self.upright.draw(example, drawing)
    }

    fn rank<'r>(
        &'r self,
        features: &[u8],
        examples: Records<'r>,
        shortlist: Option<&[Pick]>,
    ) -> Result<Ranking<'r>> {
        self.upright.rank(features, examples, shortlist)
    }

    fn fitted_names(&self) -> Reader<'a> {
        self.upright.fitted_names()
    }
}
