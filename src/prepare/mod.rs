//! From a camera frame of any size to a small upright square of light ink on black.
//!
//! It uses integers alone, reads the frame where it lies, and needs no scratch.

mod background;
mod colour;
mod frame;
mod pose;
mod sample;

pub use colour::grey_from_rgba;

use crate::error::{Error, Result, ensure, same, within};
use crate::map::{AsMap, MapView};
use background::Background;
use frame::Frame;
use pose::Pose;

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

/// Finds the one symbol in a frame, removes the background and its shading, then centres, deskews
/// and rescales the symbol by its moments and stretches its contrast.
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
    pub const MAX_FRAME_SIDE: usize = 1 << 14;

    /// A result of `side` x `side` that holds the whole of a typical symbol.
    pub const fn new(side: u8) -> Self {
        Self { side, span: 44, ink: Ink::Either, lift_shadows: false }
    }

    /// Fills `square`, row by row, and returns whether the frame shows anything. A blank frame gives zeros.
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
        self.run(frame.view(), square)
    }

    fn run(&self, frame: MapView<u8>, square: &mut [u8]) -> Result<bool> {
        let (shape, side) = (frame.shape(), usize::from(self.side));
        self.check()?;
        shape.check()?;
        same("the frame's number of channels", 1, shape.channels)?;
        within("the frame's height or width", shape.height.max(shape.width), Self::MAX_FRAME_SIDE)?;
        same("the prepared square's length", side * side, square.len())?;

        let frame = Frame::inside(frame);
        let found = Background::of(&frame, self.ink)
            .and_then(|background| Some((Pose::of(&frame, &background)?, background)));
        let Some((pose, background)) = found else {
            square.fill(0);
            return Ok(false);
        };
        sample::sample(&frame, &background, &pose, side, self.span, square);
        sample::stretch(square, self.lift_shadows);
        Ok(true)
    }

    pub(crate) fn check(&self) -> Result<()> {
        ensure!(
            self.side >= 8 && (10..=80).contains(&self.span),
            Error::Parameter("a preparation needs a side of 8 or more and a span of 10 to 80")
        );
        Ok(())
    }
}
