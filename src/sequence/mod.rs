//! Text, DNA and signals, as maps of height 1.
//!
//! An [`Alphabet`] gives each letter a channel, so that any two letters are equally far apart. A
//! [`Sequence`] is then a map like any other: layers slide along it, pool all of it or by
//! region, and take histogram cells. [`Parts`] gives sequences of any length the same number of
//! regions. A numeric signal is a map of height 1 already, with a channel per sensor.
//!
//! ```
//! use ventral::sequence::{Alphabet, Sequence};
//! use ventral::{Bank, Encoder, Global, L1, Layer, Min};
//!
//! let dna = |text| Sequence::<4, 32>::spell(Alphabet::DNA, text);
//! let mut storage = [0; 512];
//! let motifs = Bank::pack(&mut storage, &[dna("TATA")?, dna("GGGG")?])?;
//!
//! // At the best place, TATA has no wrong base and GGGG has two of four.
//! let mut distances = [0.0f32; 2];
//! Layer::new(motifs, L1).pool(Min, Global).apply(&dna("ccggtataac")?, &mut distances, &mut [0; 1024])?;
//! assert_eq!(distances, [0.0, 0.25]);
//! # Ok::<(), ventral::Error>(())
//! ```
//!
//! With the `std` feature, `host::Dictionary` mines templates from unlabelled sequences, and
//! `host::fit_text` fits the [`Text`](crate::recognise::Text) preset to a few labelled ones.

mod alphabet;
mod parts;
pub(crate) mod readout;
mod spelled;
pub(crate) mod vocabulary;

pub use alphabet::Alphabet;
pub use parts::Parts;
pub use spelled::Sequence;
