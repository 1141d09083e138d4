//! From a camera's [`Frame`] of any size to a small grey square: the whole of it, or the one symbol
//! in it as upright light ink on black.
//!
//! It reads the frame where it lies, and needs no scratch. Finding a symbol uses integers alone.

mod background;
mod clutter;
mod colour;
mod frame;
mod pose;
mod resize;
mod sample;
mod surface;

pub use colour::grey_from_rgba;
pub use frame::{Format, Frame};
pub(crate) use resize::{TURNS, turn};
pub(crate) use surface::range;

use crate::error::{Error, Result, ensure, same, within};
use crate::map::{AsMap, MapView, Shape};
use background::Background;
use pose::Pose;
use surface::{Grey, Surface};

/// Whether a symbol is darker or lighter than its background.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Ink {
    /// Decided for each frame: most of the frame's border is taken to be background.
    #[default]
    Either,
    /// Dark on light, as on paper.
    Dark,
    /// Light on dark, as on a display.
    Light,
}

/// Finds the one symbol in a frame, removes the background, its shading and clutter along the border,
/// then centres, deskews and rescales the symbol by its moments and stretches its contrast.
///
/// ```
/// use ventral::{Map, prepare::Preparation};
///
/// // A dark bar in a corner of a grey frame.
/// let frame = Map::<u8, 60, 80>::from_fn(|y, x, _| if (5..25).contains(&y) && (8..11).contains(&x) { 40 } else { 180 });
/// let mut square = Map::<u8, 16, 16>::zeros();
/// assert!(Preparation::new(16).apply(&frame, square.as_mut_slice())?);
/// assert_eq!((square.0[8][8], square.0[8][0]), ([255], [0]));
/// # Ok::<(), ventral::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Preparation {
    /// The height and width of the result, from 8 to 255.
    pub side: u8,
    /// How much the result covers, in tenths of the ink's standard deviation, from 10 to 80.
    pub span: u8,
    /// The polarity of the frames.
    pub ink: Ink,
    /// Whether to take the square root of the result, which brings out faint detail.
    pub lift_shadows: bool,
}

impl Preparation {
    /// The greatest height or width of a frame.
    pub const MAX_FRAME_SIDE: usize = Frame::MAX_SIDE;

    /// A result of `side` x `side` that holds the whole of a typical symbol.
    pub const fn new(side: u8) -> Self {
        Self { side, span: 44, ink: Ink::Either, lift_shadows: false }
    }

    /// Fills `square`, row by row, and returns whether the frame shows anything. A frame that is blank,
    /// or has only noise or uneven light, gives zeros.
    ///
    /// # Errors
    /// If the frame is empty, oversized or has several channels, `square` has not `side * side`
    /// elements, or a parameter is out of range.
    #[inline]
    pub fn apply(
        &self,
        frame: &(impl AsMap<Element = u8> + ?Sized),
        square: &mut [u8],
    ) -> Result<bool> {
        self.check_for(square)?;
        self.apply_to_map(frame.view(), square).map(|shows| zeros_unless(shows, square))
    }

    /// As [`apply`](Self::apply), for a frame in any format.
    ///
    /// # Errors
    /// If `square` has not `side * side` elements, or a parameter is out of range.
    #[cfg_attr(any(on_demand, chip), inline)]
    pub fn apply_to_frame(&self, frame: Frame, square: &mut [u8]) -> Result<bool> {
        self.check_for(square)?;
        self.run_on_frame(frame, false, square).map(|shows| zeros_unless(shows, square))
    }

    /// The symbol only centred and scaled, and then turned by `pose` of [`TURNS`] steps, in `scratch`,
    /// which has room for two squares. Deskewing would not commute with the turn.
    pub(crate) fn turned<'s, const SIDE: usize>(
        &self,
        frame: Frame,
        pose: usize,
        scratch: &'s mut [u8],
    ) -> Result<MapView<'s, u8>> {
        let [centred, turned]: &mut [[[u8; SIDE]; SIDE]; 2] =
            bytemuck::from_bytes_mut(&mut scratch[..2 * SIDE * SIDE]);
        let square = centred.as_flattened_mut();
        zeros_unless(self.run_on_frame(frame, true, square)?, square);
        turn(centred, pose, turned);
        Ok(MapView::packed(turned.as_flattened(), Shape::new(SIDE, SIDE, 1)))
    }

    /// With `keeps_shape`, the symbol is only centred and scaled.
    #[cfg_attr(any(on_demand, chip), inline)]
    fn run_on_frame(&self, frame: Frame, keeps_shape: bool, square: &mut [u8]) -> Result<bool> {
        // A second copy for grey frames would take 7 KB of a chip's flash.
        match frame.as_grey().filter(|_| !crate::simd::CHIP) {
            Some(grey) => self.run(Grey::of(grey), keeps_shape, square),
            None => self.run(frame, keeps_shape, square),
        }
    }

    /// For a preset, whose parameters were checked when it was read. After a blank frame `square` is
    /// as it was.
    #[inline]
    pub(crate) fn apply_to_map(&self, frame: MapView<u8>, square: &mut [u8]) -> Result<bool> {
        let shape = frame.shape();
        shape.check()?;
        same("the frame's number of channels", 1, shape.channels)?;
        within("the frame's height or width", shape.height.max(shape.width), Self::MAX_FRAME_SIDE)?;
        self.run(Grey::of(frame), false, square)
    }

    fn run(&self, frame: impl Surface, keeps_shape: bool, square: &mut [u8]) -> Result<bool> {
        let side = usize::from(self.side);
        let Some((frame, background, mut pose)) = find_symbol(frame.inside(), self.ink) else {
            return Ok(false);
        };
        if keeps_shape {
            let spread = pose.spread_x.max(pose.spread_y);
            pose = Pose { slant: 0, spread_x: spread, spread_y: spread, ..pose };
        }
        sample::sample(&frame, &background, &pose, side, self.span, square);
        sample::stretch(square, self.lift_shadows);
        Ok(true)
    }

    fn check_for(&self, square: &[u8]) -> Result<()> {
        self.check()?;
        same("the prepared square's length", usize::from(self.side).pow(2), square.len())
    }

    pub(crate) fn check(&self) -> Result<()> {
        ensure!(
            self.side >= 8 && (10..=80).contains(&self.span),
            Error::Parameter("a preparation needs a side of 8 or more and a span of 10 to 80")
        );
        Ok(())
    }
}

#[inline]
fn zeros_unless(shows: bool, square: &mut [u8]) -> bool {
    if !shows {
        square.fill(0);
    }
    shows
}

/// The part of a frame that has no clutter, and the symbol in it.
#[inline(always)]
fn find_symbol<S: Surface>(frame: S, ink: Ink) -> Option<(S, Background, Pose)> {
    let background = Background::of(&frame, ink)?;
    if let Some(inner) = clutter::cut_off(&frame, &background)
        && let Some(behind) = Background::of(&inner, ink)
        && 4 * behind.unevenness <= behind.peak
        && let Some(pose) = pose_unless_empty(&inner, &behind, ink)
        && (!background.is_plain()
            || clutter::is_on_a_panel((&frame, &background), (&inner, &behind), &pose))
    {
        return Some((inner, behind, pose));
    }
    pose_unless_empty(&frame, &background, ink).map(|pose| (frame, background, pose))
}

#[inline(never)]
fn pose_unless_empty(frame: &impl Surface, background: &Background, ink: Ink) -> Option<Pose> {
    let pose = Pose::of(frame, background)?;
    // A fixed polarity is for symbols that cover the border, as shading does.
    let is_empty = !background.is_plain()
        && (clutter::is_noise(frame, background, &pose)
            || ink == Ink::Either && clutter::is_shading(frame, background, &pose));
    (!is_empty).then_some(pose)
}

/// Whether a frame shows one symbol on a plain background, as [`Preparation`] expects: anything on
/// a perfectly flat one, or strokes on an even one that fills the border.
#[cfg_attr(any(on_demand, chip), inline)]
pub fn shows_a_symbol(frame: Frame) -> bool {
    let frame = frame.inside();
    let Some(background) = Background::of(&frame, Ink::Either) else { return false };
    let is_strokes =
        || Pose::of(&frame, &background).is_some_and(|pose| !pose.is_solid(&background));
    background.is_flat || background.is_plain() && is_strokes()
}
