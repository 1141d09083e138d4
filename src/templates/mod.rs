//! Banks of templates, packed once for the kernels, and ways to come by them.

mod bank;
mod builder;
mod draw;
mod gabor;
mod group;
mod orbit;
mod quantise;
mod shape;
mod sized;
mod warp;

pub use bank::{AsBank, Bank, Place};
pub use builder::BankBuilder;
pub use draw::draw_patch;
pub use gabor::Gabor;
pub use group::{CyclicShifts, Flips, Part, Product, QuarterTurns, Sweep, Transformations};
pub use orbit::{Recording, standardise};
pub use quantise::quantise;
pub use shape::BankShape;
pub use sized::Templates;
pub use warp::{Warp, sample};
