//! Pattern recognition from a few examples, with no gradient training, from a Cortex-M0 to a server.
//!
//! Everything here is a stack of one thing. A [`Layer`] compares each placement of a window with a
//! [`Bank`] of templates, then [pools](Pool) the responses. With distances and minima that is Smale
//! and Poggio's [derived distance](models::DerivedDistance); with dot products and [`Cells`] it is
//! Poggio's i-theory.
//!
//! ```
//! use ventral::{Encoder, Global, L2, Layer, Map, Min, Templates};
//!
//! type Bars<'a> = Templates<'a, u8, 2, 3, 3>;
//! let vertical = Map::from_rows([[0, 255, 0]; 3]);
//! let horizontal = Map::from_rows([[0; 3], [255; 3], [0; 3]]);
//! let mut storage = [0; Bars::STORAGE_BYTES];
//! let bars = Bars::pack(&mut storage, &[vertical, horizontal])?;
//!
//! // How close does each bar come to any part of the image?
//! let image = Map::<u8, 8, 8>::from_fn(|_, x, _| if x == 5 { 255 } else { 0 });
//! let mut distances = [0.0f32; 2];
//! Layer::new(bars, L2).pool(Min, Global).apply(&image, &mut distances, &mut [0; 1024])?;
//! assert!(distances[0] == 0.0 && distances[1] > 0.5);
//! # Ok::<(), ventral::Error>(())
//! ```
//!
//! The crate is `no_std` and never allocates: templates are borrowed and scratch is the caller's.
//! The `alloc` feature adds the `host` module, with owned maps, and `std` adds parallel batches and fitting.
//!
//! # Numbers
//!
//! - A `u8` value `v` means `v / 255`, and a `u16` value `v / 65535`.
//! - Distances are power means, `(mean of |a - b|^p)^(1/p)`.
//! - `f32` results are within 1e-5 relative (plus 1e-6 absolute) of exact arithmetic, and equal
//!   inputs give exactly 0. Denormal numbers may count as zero.
//! - `u8` results have the same bits on every [`Backend`] and target.
//! - NaN or infinity anywhere in an input is [`Error::NotFinite`]. Ties go to the earliest.
#![no_std]
#![warn(clippy::missing_errors_doc, clippy::missing_panics_doc, clippy::return_self_not_must_use)]

#[cfg(feature = "alloc")]
extern crate alloc;
#[cfg(feature = "std")]
extern crate std;

// Each module uses only those above it.
mod error;
mod simd;

mod element;

mod kernels;

mod map;
pub mod math;
mod memory;
mod random;

pub mod templates;

mod metric;

mod distance;

mod layer;

pub mod models;

pub mod search;
pub mod sequence;

pub mod classify;
pub mod prepare;

pub mod format;

pub mod flash;

pub mod recognise;

pub mod recording;

pub mod stream;

pub mod scene;

#[cfg(feature = "alloc")]
pub mod host;

pub use distance::{distance, dot, power_sum};
pub use element::{Coefficient, Element, Pixel, Weight};
pub use error::{Buffer, Error, FlashError, ModelError, Result, SaveError};
pub use kernels::activate::Activation;
pub use layer::{
    Area, Beside, Cells, Chain, Cosine, Dot, Encoder, Global, Layer, Max, Mean, Min, NoCells,
    OptionalCells, PixelOf, Plan, Pool, PoolOf, Pooling, Region, SoftMax, SoftMin, Square,
    Statistic, Tuning,
};
pub use map::{AsMap, AsMapMut, Map, MapMut, MapView, Shape};
pub use metric::{L1, L2, LInf, Lp, Metric, Weighted};
pub use random::Random;
pub use recognise::{Recogniser, Standard, Tiny};
pub use recording::{Audio, Signal, Sound};
pub use simd::Backend;
pub use stream::Stream;
pub use templates::{Bank, BankShape, Templates};

#[cfg(all(doctest, feature = "std"))]
mod manual;
