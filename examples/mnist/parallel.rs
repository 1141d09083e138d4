//! Work on all cores.

use std::sync::OnceLock;

use anyhow::Result;
use rayon::prelude::*;

/// What `work` gives for each index below `count`, in order.
pub fn map<R: Send + Sync>(
    count: usize,
    work: impl Fn(usize) -> Result<R> + Sync,
) -> Result<Vec<R>> {
    let results: Vec<_> = (0..count).map(|_| OnceLock::new()).collect();
    for_each(count, &|index| work(index).map(|result| _ = results[index].set(result)))?;
    Ok(results.into_iter().filter_map(OnceLock::into_inner).collect())
}

/// Through `dyn`, as a parallel iterator for each closure would be a quarter of the build.
fn for_each(count: usize, work: &(dyn Fn(usize) -> Result<()> + Sync)) -> Result<()> {
    (0..count).into_par_iter().try_for_each(work)
}
