//! Finding taught classes in a whole frame.
//!
//! A [`Finder`] is made from a [`Recogniser`](crate::Recogniser) of [`Photo`]s.
//! It describes a frame once, band by band, and slides one template over that description, which
//! answers "is one of the examples' kind centred here?". The recogniser then names each thing.
//!
//! ```
//! use ventral::prepare::{Format, Frame};
//! use ventral::recognise::{Photo, Recogniser};
//! use ventral::scene::{self, Finder, Thing};
//!
//! // A row of three marks, each in a square of 40 pixels.
//! let is_ink = |mark: usize, y: usize, x: usize| match (y.abs_diff(20), x.abs_diff(20)) {
//!     (y, x) if mark == 1 => (8..12).contains(&y.max(x)),
//!     (y, x) => y.min(x) < 2 && y.max(x) < 12,
//! };
//! let pixels: Vec<u8> = (0..40 * 120).map(|at| 200 - 150 * u8::from(is_ink(at % 120 / 40, at / 120, at % 40))).collect();
//! let frame = Frame::new(&pixels, 120, 40, Format::Grey)?;
//!
//! let mut memory = [0; Recogniser::<Photo>::memory_bytes(2, 4)];
//! let mut scratch = vec![0; Finder::scratch_bytes([40, 120], [40, 40])];
//! let mut marks = Recogniser::<Photo>::new().with_memory(&mut memory)?;
//! marks.learn(&frame.region(0, 0, 40, 40)?, "plus", &mut scratch)?;
//! marks.learn(&frame.region(40, 0, 40, 40)?, "box", &mut scratch)?;
//!
//! let (mut storage, mut room) = ([0; Finder::STORAGE_BYTES], [Thing::default(); 8]);
//! let things = Finder::new(&marks, &mut storage, &mut scratch)?.find(&frame, &mut room, &mut scratch)?;
//! scene::sort_in_reading_order(things);
//! assert!(things.iter().map(|thing| thing.label).eq(["plus", "box", "plus"]));
//! # Ok::<(), ventral::Error>(())
//! ```
//!
//! # How it works
//!
//! 1. `Finder::new` fits one template to the stored examples by ridge regression: it should give 1
//!    where any of them is centred. Examples that are moved by a third of their size, or
//!    transposed, join the counter-examples.
//! 2. The frame is scaled so that a thing spans 48 x 48 pixels, and described once, band by band,
//!    by the preset's own filters.
//! 3. The template slides over that description, a twelfth of a thing at a time. *Presence* is its
//!    response, over 0.58 of the examples' mean response; over 0.68 of it if no counter-example was
//!    taught.
//! 4. Of the peaks that lie within 0.6 of a thing's size the highest is kept, and the recogniser
//!    names its crop. With a range of scales it names every peak first, and its confidence helps to
//!    choose among them.

mod bands;
mod detector;
mod finder;
mod samples;
mod scaled;
mod thing;

pub use finder::Finder;
pub use thing::{Thing, sort_in_reading_order};

use crate::recognise::Photo;
use crate::recognise::photo_cells::{CHANNELS, STEP};

/// The sites along a side of an example's maps, and the maps that describe a picture.
const SIDE: usize = Photo::SIDE / STEP;
const MAPS: usize = 2;
/// The features of an example that a frame's description has too: its maps, one after the other.
const FEATURES: usize = MAPS * SIDE * SIDE * CHANNELS;
