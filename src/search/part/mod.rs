//! Locating a part at any angle and scale, by its edges.

mod accepted;
mod find;
mod fit;
mod location;
mod poses;
mod prepare;
mod pyramid;
mod sketch;
mod spread;
mod trace;

pub use location::Location;
pub use poses::Poses;
pub use prepare::Part;
