//! Finding a template in a picture.
//!
//! A [`Pattern`] is a `u8` template, grey or colour, prepared for a [`Measure`]. A [`Search`] finds
//! the best places for one or more patterns in a frame, which it reads where it lies. Nothing is
//! allocated, and the answers are those of trying every placement.
//!
//! A [`Part`] is a grey template that is located by its edges, at any angle and scale.
//!
//! ```
//! use ventral::search::{Pattern, Search};
//! use ventral::{AsMap, L2, Map};
//!
//! let frame = Map::<u8, 48, 64>::from_fn(|y, x, _| (x * x + 3 * y * y) as u8);
//! let template = frame.view().crop(30, 20, 8, 8)?;
//!
//! let mut storage = vec![0; Pattern::storage_bytes(template.shape(), L2.into())];
//! let patterns = [Pattern::new(&template, L2, &mut storage)?];
//! let search = Search::new(&patterns);
//! let mut scratch = vec![0; search.scratch_bytes(frame.view().shape())?];
//!
//! let best = search.best(&frame, &mut scratch)?.unwrap();
//! assert_eq!((best.x, best.y, best.distance), (20, 30, 0.0));
//! # Ok::<(), ventral::Error>(())
//! ```

mod bound;
mod finder;
mod measure;
mod moments;
mod needs;
mod part;
mod pattern;
mod queue;
mod score;
mod screen;
mod taken;
mod zone;

pub use finder::Search;
pub use measure::{Correlation, Measure};
pub use needs::{fast_scratch_bytes, scratch_bytes};
pub use part::{Location, Part, Poses};
pub use pattern::Pattern;
pub use taken::Match;
#[cfg(feature = "alloc")]
pub(crate) use taken::Room;
