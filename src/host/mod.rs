//! For programs with a heap. The `alloc` feature gives owned maps, banks and model files of run-time
//! shapes; `std` adds batches on all cores, and fitting. The kernels are the same.
//!
//! ```
//! use ventral::host::{BankBuf, MapBuf, Run};
//! use ventral::{Global, L2, Layer, Min, Shape};
//!
//! let grey = |level: u8, side| MapBuf::from_fn(Shape::new(side, side, 1), |_, _, _| level);
//! let layer = Layer::new(BankBuf::pack(&[grey(0, 3)?, grey(255, 3)?])?, L2).pool(Min, Global);
//!
//! let features: MapBuf<f32> = layer.run_batch(&[grey(0, 20)?, grey(255, 30)?])?;
//! assert_eq!(features.as_slice(), [0.0, 1.0, 1.0, 0.0]);
//! # Ok::<(), ventral::Error>(())
//! ```

mod bank;
#[cfg(feature = "std")]
mod fit;
mod map;
mod model;
#[cfg(feature = "std")]
mod nearest;
#[cfg(feature = "std")]
mod parallel;
#[cfg(feature = "std")]
mod readout;
#[cfg(feature = "std")]
mod ridge;
mod run;
mod search;
#[cfg(feature = "std")]
mod sequence;

pub use bank::BankBuf;
#[cfg(feature = "std")]
pub use fit::{fit_large, fit_tiny};
pub use map::MapBuf;
pub use model::ModelBuf;
#[cfg(feature = "std")]
pub use ridge::Ridge;
pub use run::Run;
pub use search::{locate, search};
#[cfg(feature = "std")]
pub use sequence::{Dictionary, SequenceClassifier, Verdict, fit_text};

use alloc::vec::Vec;

use crate::error::{Error, Result};

/// Zeros on the heap, or an error where `vec!` would abort.
pub(crate) fn zeroed<T: bytemuck::Zeroable>(len: usize) -> Result<Vec<T>> {
    bytemuck::allocation::try_zeroed_vec(len)
        .map_err(|()| Error::OutOfMemory { bytes: len.saturating_mul(size_of::<T>()) })
}
