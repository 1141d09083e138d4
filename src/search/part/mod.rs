//! Locating a part at any angle and scale, by its edges.
//!
//! Like the derived distance, it lets each bit of the template find its best match nearby.
//!
//! 1. **Tracing.** At each level of the template's pyramid, up to 512 points are chosen on strong
//!    edges, spread over all of it.
//! 2. **Votes.** The frame's gradient is sampled on a grid on which the part spans about 16 points.
//!    Each of 16 directions gets a plane of bytes. For each turn, 64 points add their planes at
//!    their offsets: one addition for a vector of placements. Each scale has its own grid.
//! 3. **Fitting.** At the best peaks, each point looks along its normal for the edge. Least squares
//!    move, turn and scale the part, and a point whose edge is missing has no say. A queue takes
//!    the best pose to ever finer levels first.
//! 4. **Suppression.** A pose is dropped if better ones explain half of the edges that it lies on.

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
