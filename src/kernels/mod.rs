//! The operations that layers are made of. Safe, generic over lanes, each written once.
//!
//! The front takes typed slices: a [`Comparison`] of [`Placements`] with [`Templates`] gives
//! [`Response`]s, which a [`Readout`] turns into values. Behind it, data is bytes and lanes. Kernels
//! trust their caller's shapes; the modules above check them.
//!
//! Each entry point is marked `cfg_attr(on_demand, inline)`, so that on a host it is compiled only
//! by a crate that names it. `if const` keeps a caller from naming those that its types rule out.

// An index loop over a constant range unrolls into registers; an iterator may not be inlined.
#![allow(clippy::needless_range_loop)]

// Comparing, from the lanes up to the front.
mod job;
mod terms;

mod chip;
mod orders;
mod pieces;

mod catalog;

mod energy;
mod expansion;

mod compare;
mod narrow;
mod operands;
mod pack;
mod select;

pub(crate) use crate::simd::Response;
pub(crate) use compare::{Comparison, Room, product_of_bytes};
pub(crate) use energy::Energy;
pub(crate) use job::{BLOCK, EXACT_SQUARES, STACKED_ROWS, Window};
pub(crate) use narrow::narrow_products;
pub(crate) use operands::{Patch, Placements, Templates};
pub(crate) use pieces::spare_planes;
pub(crate) use readout::{Readout, Root};
pub(crate) use select::{Exponent, Weighting};

// Pooling.
pub(crate) mod boxes;
pub(crate) mod fold;
pub(crate) mod halves;
mod pick;
pub(crate) mod soft;
pub(crate) mod thin;

// Lane by lane.
pub(crate) mod activate;
pub(crate) mod elementwise;
pub(crate) mod math;
pub(crate) mod readout;
pub(crate) mod rows;
pub(crate) mod scan;

// For one caller each.
pub(crate) mod elastic;
pub(crate) mod mirrored;
pub(crate) mod overlay;
pub(crate) mod ridge;
pub(crate) mod search;
pub(crate) mod sieve;
pub(crate) mod sketches;
pub(crate) mod strokes;
pub(crate) mod warp;
