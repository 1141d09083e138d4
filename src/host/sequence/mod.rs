//! The parts of [`sequence`](crate::sequence) that need a heap: mining and learning.

mod classifier;
mod dictionary;
mod fit;
mod positions;
mod vocabulary;

pub use classifier::{SequenceClassifier, Verdict};
pub use dictionary::Dictionary;
pub use fit::fit_text;
