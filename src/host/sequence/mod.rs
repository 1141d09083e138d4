//! The parts of [`sequence`](crate::sequence) that need a heap: mining and learning.

mod classifier;
mod dictionary;
mod positions;
mod spectrum;

pub use classifier::{SequenceClassifier, Verdict};
pub use dictionary::Dictionary;
