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
            let starts = self.nearest_runs(&queries, metric)?;
            queries
                .iter()
                .zip(starts)
                .map(|(query, start)| {
                    self.nearest_among(start..self.labels().len().min(start + RUN), query, metric)
                })
                .collect()
        });
        Ok(batches.collect::<Result<Vec<Vec<_>>>>()?.concat())
    }

    /// Where each query's nearest run starts. The queries are a layer's templates, and the examples its map.
    fn nearest_runs(&self, queries: &[&[T]], metric: impl Metric<T>) -> Result<Vec<usize>> {
        let layer = Layer::new(BankBuf::pack(queries)?, metric).pool(Min, Global);
        let shape =
            |examples: &[T]| Shape::new(examples.len() / self.dimensions(), 1, self.dimensions());
        let (mut least, mut starts) =
            (std::vec![i32::MAX; queries.len()], std::vec![0; queries.len()]);
        let (mut ranks, mut scratch) = (least.clone(), Vec::new());
        for (index, run) in self.features().chunks(RUN * self.dimensions()).enumerate() {
            let run = MapView::new(run, shape(run))?;
            if scratch.len() < layer.scratch_bytes(run.shape())? {
                scratch = zeroed(layer.scratch_bytes(run.shape())?)?;
            }
            // Exact sums where there are any; otherwise distances, whose bits order as they do.
            if layer.apply_sums(&run, &mut ranks, &mut scratch).is_err() {
                layer.apply(
                    &run,
                    bytemuck::cast_slice_mut::<i32, f32>(&mut ranks),
                    &mut scratch,
                )?;
            }
            for ((least, start), rank) in least.iter_mut().zip(&mut starts).zip(&ranks) {
                if rank < least {
                    (*least, *start) = (*rank, index * RUN);
                }
            }
        }
        Ok(starts)
    }
}
