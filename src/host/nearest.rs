//! Nearest neighbours of many queries at once.

use std::vec::Vec;

use rayon::prelude::*;

use super::{BankBuf, zeroed};
use crate::classify::{Examples, Neighbour};
use crate::element::Pixel;
use crate::error::{Result, same};
use crate::layer::{Encoder, Global, Layer, Min};
use crate::map::{MapView, Shape};
use crate::metric::Metric;
use crate::templates::BankShape;

/// Queries that share a pass over the examples, and the fewest for which that pays.
const MOST_QUERIES: usize = 256;
const LEAST_QUERIES: usize = 4;
/// Examples that a layer reduces to one distance per query. The nearest run is then searched.
const RUN: usize = 64;
/// In units of the last place, more than a layer's distance can differ from that of two vectors.
const ROUNDING: i32 = 1 << 10;

impl<'a, T: Pixel, L: Sync> Examples<'a, T, L> {
    /// [`nearest`](Self::nearest) for each of `queries`, which lie back to back, on rayon's threads.
    /// Even on one thread it is several times faster than asking one by one.
    ///
    /// ```
    /// use ventral::{L2, classify::Examples};
    ///
    /// let examples = Examples::new(&[0u8, 0, 200, 200], 2, &['a', 'b'])?;
    /// let nearest = examples.nearest_batch(&[9, 9, 255, 99], L2)?;
    /// assert_eq!(nearest.iter().flatten().map(|found| *found.label).collect::<String>(), "ab");
    /// # Ok::<(), ventral::Error>(())
    /// ```
    ///
    /// # Errors
    /// If the queries' length is no multiple of the examples', or a query or an example is not finite.
    pub fn nearest_batch(
        &self,
        queries: &[T],
        metric: impl Metric<T> + Sync,
    ) -> Result<Vec<Option<Neighbour<'a, L>>>> {
        let (len, count) = (self.dimensions(), queries.len() / self.dimensions());
        same("the queries' length, in whole vectors,", count * len, queries.len())?;
        let together = count
            .div_ceil(rayon::current_num_threads())
            .clamp(1, MOST_QUERIES.min(Shape::MAX_LEN / len).max(1));
        let batches = queries.par_chunks(together * len).map(|queries| {
            let queries: Vec<_> = queries.chunks_exact(len).collect();
            if queries.len() < LEAST_QUERIES || len > BankShape::MAX_WINDOW {
                return queries.iter().map(|query| self.nearest(query, metric)).collect();
            }
            let (ranks, slack) = self.rank_runs(&queries, metric)?;
            let nearest = queries.iter().enumerate().map(|(index, query)| {
                let ranks = || ranks.iter().skip(index).step_by(queries.len());
                let least = ranks().min().map_or(0, |least| least.saturating_add(slack));
                let runs = ranks()
                    .enumerate()
                    .filter(|(_, rank)| **rank <= least)
                    .take(if slack == 0 { 1 } else { usize::MAX });
                let candidates =
                    runs.flat_map(|(run, _)| run * RUN..self.labels().len().min((run + 1) * RUN));
                self.nearest_among(candidates, query, metric)
            });
            nearest.collect()
        });
        Ok(batches.collect::<Result<Vec<Vec<_>>>>()?.concat())
    }

    /// For each run, each query's least distance as an integer; and by how much those may be off. The
    /// queries are a layer's templates, and the examples its map.
    fn rank_runs(&self, queries: &[&[T]], metric: impl Metric<T>) -> Result<(Vec<i32>, i32)> {
        let layer = Layer::new(BankBuf::pack(queries)?, metric).pool(Min, Global);
        let runs = self.features().chunks(RUN * self.dimensions());
        let (mut ranks, mut scratch, mut slack) =
            (zeroed::<i32>(runs.len() * queries.len())?, Vec::new(), 0);
        for (run, ranks) in runs.zip(ranks.chunks_mut(queries.len())) {
            let run =
                MapView::new(run, Shape::new(run.len() / self.dimensions(), 1, self.dimensions()))?;
            if scratch.len() < layer.scratch_bytes(run.shape())? {
                scratch = zeroed(layer.scratch_bytes(run.shape())?)?;
            }
            // Exact sums where there are any; otherwise distances, whose bits order as they do.
            if layer.apply_sums(&run, ranks, &mut scratch).is_err() {
                layer.apply(&run, bytemuck::cast_slice_mut::<i32, f32>(ranks), &mut scratch)?;
                slack = ROUNDING;
            }
        }
        Ok((ranks, slack))
    }
}
