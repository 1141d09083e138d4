//! The operations that layers are made of. Safe, generic over lanes, each written once.
//!
//! Kernels take bytes and 32-bit words and trust their caller's shapes; the modules above check
//! them. Each is compiled here, once per backend, so callers' builds do not repeat the work.

// An index loop over a constant range unrolls into registers; an iterator may not be inlined.
#![allow(clippy::needless_range_loop)]

pub(crate) mod activate;
pub(crate) mod boxes;
pub(crate) mod catalog;
mod chip;
pub(crate) mod elastic;
pub(crate) mod elementwise;
pub(crate) mod energy;
pub(crate) mod fold;
pub(crate) mod halves;
pub(crate) mod job;
pub(crate) mod math;
mod orders;
pub(crate) mod pieces;
pub(crate) mod readout;
pub(crate) mod scan;
pub(crate) mod search;
pub(crate) mod sieve;
pub(crate) mod soft;
mod terms;
pub(crate) mod thin;
