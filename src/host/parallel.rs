//! Sharing out work among rayon's threads.
//!
//! Each parallel iterator compiles to thousands of lines, again for every type that it captures. So
//! the crate has one, and the work reaches it through `dyn`.

use std::sync::{Mutex, PoisonError};
use std::vec::Vec;

use rayon::prelude::*;

use crate::error::Result;

/// Enough shares that a slow one leaves the other threads little time idle.
const SHARES_PER_THREAD: usize = 8;

/// Cuts `outputs` into shares of whole chunks, and hands `work` each with the index of its first chunk.
pub(crate) fn for_each_share<O: Send>(
    outputs: &mut [O],
    chunk_len: usize,
    work: impl Fn(usize, &mut [O]) -> Result<()> + Sync,
) -> Result<()> {
    let (chunks, threads) = (outputs.len().div_ceil(chunk_len), rayon::current_num_threads());
    if chunks <= 1 || threads == 1 {
        return work(0, outputs);
    }
    let per_share = chunks.div_ceil(SHARES_PER_THREAD * threads);
    let shares: Vec<_> = outputs.chunks_mut(per_share * chunk_len).map(Mutex::new).collect();
    for_each_index(shares.len(), &|index| {
        work(index * per_share, &mut shares[index].lock().unwrap_or_else(PoisonError::into_inner))
    })
}

#[inline(never)]
fn for_each_index(count: usize, work: &(dyn Fn(usize) -> Result<()> + Sync)) -> Result<()> {
    (0..count).into_par_iter().with_max_len(1).try_for_each(work)
}
