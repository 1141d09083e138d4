//! Banks of templates, packed once for the kernels, and ways to come by them.

mod bank;
mod builder;
mod draw;
mod shape;
mod sized;

pub(crate) use bank::Group;
pub use bank::{AsBank, Bank, Place};
pub use builder::BankBuilder;
pub use draw::draw_patch;
pub use shape::BankShape;
pub use sized::Templates;
