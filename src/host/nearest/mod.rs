//! Nearest neighbours of many queries at once: the queries are a kernel's templates, and the examples
//! its placements.

mod coarse;

use std::vec;
use std::vec::Vec;

use super::parallel::for_each_share;
use super::zeroed;
use crate::classify::{Examples, Neighbour, Screen};
use crate::element::Pixel;
use crate::error::{Result, same};
use crate::kernels::sieve::{Lanes, Margin, Sieve};
use crate::kernels::{BLOCK, Placements, Response, Room, Templates};
use crate::map::{AsMap, Shape};
use crate::memory::{Arena, room_for};
use crate::metric::Metric;
use crate::templates::BankShape;

/// Queries that share a pass over the examples, and those of them that one call of a kernel takes.
const MOST_QUERIES: usize = 256;
const MOST_COARSE_QUERIES: usize = 512;
const GROUP: usize = 2 * BLOCK;
/// Examples whose responses are sifted together.
const RUN: usize = Sieve::MOST_ROWS;
/// The bytes of examples that stay in a core's cache.
const CACHED: usize = 1 << 19;
/// Steps of work that are worth waking another thread for.
const LEAST_SHARE: usize = 1 << 19;

/// A query's least rank so far, and the example that has it.
type Best = (u64, usize);

impl<'a, T: Pixel, L: Sync> Examples<'a, T, L> {
    /// [`nearest`](Self::nearest) for each of `queries`, which lie back to back, on rayon's threads.
    /// Even on one thread, many queries are several times faster than when asked one by one.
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
        let least = LEAST_SHARE.div_ceil(
            self.labels().len().saturating_add(BLOCK).saturating_mul(self.steps() + BLOCK),
        );
        // More queries save trips to memory, but long ones would crowd a small store out of the cache.
        let crowded = size_of_val(self.features()) < CACHED && self.steps() > 64;
        let most = match () {
            _ if coarse::pays(self, &metric, count) => MOST_COARSE_QUERIES,
            _ if crowded => 2 * GROUP,
            _ => MOST_QUERIES,
        };
        let together = count
            .div_ceil(rayon::current_num_threads())
            .max(least)
            .clamp(1, most.min(Shape::MAX_LEN / len).max(1));
        let mut nearest = vec![None; count];
        // A share is worth a thread of its own; it is then taken `together` at a time.
        let share = least.next_multiple_of(together);
        for_each_share(&mut nearest, share, |index, nearest| {
            let queries = queries[index * share * len..].chunks(together * len);
            queries.zip(nearest.chunks_mut(together)).try_for_each(|(queries, nearest)| {
                let screen = self.lanes_pay(nearest.len()).then(|| Screen::new(self, &metric));
                if let Some(screen) = screen.flatten() {
                    queries.view().magnitude(screen.backend)?;
                    let (mut best, mut done) = (vec![(u64::MAX, 0); nearest.len()], 0);
                    if coarse::pays(self, &metric, best.len()) {
                        done = coarse::search(self, &screen, queries, &mut best)?;
                    }
                    if done < self.labels().len() {
                        for (queries, best) in
                            queries.chunks(MOST_QUERIES * len).zip(best.chunks_mut(MOST_QUERIES))
                        {
                            self.search_in_lanes(&screen, queries, done, best)?;
                        }
                    }
                    for (nearest, (rank, index)) in nearest.iter_mut().zip(best) {
                        *nearest = Some(self.neighbour(index, screen.separation(rank)));
                    }
                    return Ok(());
                }
                queries.chunks_exact(len).zip(nearest).try_for_each(|(query, nearest)| {
                    self.nearest(query, metric).map(|found| *nearest = found)
                })
            })
        })?;
        Ok(nearest)
    }

    fn steps(&self) -> usize {
        (self.dimensions() * size_of::<T>()).div_ceil(4)
    }

    /// Whether packing this many queries is faster than asking one by one.
    fn lanes_pay(&self, queries: usize) -> bool {
        let count = self.labels().len();
        // Short examples fill the lanes for one query too, and long queries take a while to pack.
        let (least_queries, least_examples, least_pairs) = match self.steps() {
            ..=32 => (10, 1, 48),
            33..=64 => (4, 2, 80),
            _ => (4, 8, 320),
        };
        queries >= least_queries
            && count >= least_examples
            && queries.saturating_mul(count) >= least_pairs
            && self.dimensions() <= BankShape::MAX_WINDOW
    }

    /// Improves `best` by the examples from `start` on.
    fn search_in_lanes(
        &self,
        screen: &Screen<T, impl Metric<T>>,
        queries: &[T],
        start: usize,
        best: &mut [Best],
    ) -> Result<()> {
        let (len, count, backend) = (self.dimensions(), self.labels().len(), screen.backend);
        let (comparison, steps) = (&screen.comparison, self.steps());
        let (block_words, depth) = (BLOCK * (1 + steps), RUN.min(count) * GROUP);
        let words = best.len().div_ceil(BLOCK) * block_words;
        let bytes = room_for(&[4 * words, 4 * depth, 12 * depth]);
        let mut memory = zeroed(bytes)?;
        let mut arena = Arena::memory(&mut memory, bytes)?;
        let (bank, responses, spare) =
            (arena.take(words), arena.take(depth), arena.take(3 * depth));
        Templates::pack(backend, queries, len, bank);
        let sieve =
            |block: &[_]| Sieve::new(Lanes::Queries(block.len()), Margin::of(&comparison.readout));
        let mut sieves: Vec<_> = best.chunks(BLOCK).map(sieve).collect();

        let mut energies = [Response::ZERO; RUN];
        for first in (start..count).step_by(RUN) {
            let (rows, mut examples, mut padded) =
                (RUN.min(count - first), &self.features()[first * len..], None);
            // The kernel reads whole words, which the last examples of bytes may not have.
            if size_of_val(&examples[(rows - 1) * len..]) < 4 * steps {
                examples = padded.insert([examples, &[T::default(); 3]].concat());
            }
            let examples = Placements::vectors(examples, rows, len);
            comparison.find_energies(backend, &examples, &mut energies, &mut []);
            for group in (0..best.len()).step_by(GROUP) {
                let count = GROUP.min(best.len() - group);
                let templates =
                    Templates::blocks(&bank[group / BLOCK * block_words..], steps, count);
                comparison.compare(
                    backend,
                    &examples,
                    &templates,
                    Room { responses, spare, energies: &energies },
                );
                for block in (group..group + count).step_by(BLOCK) {
                    let sieve = &mut sieves[block / BLOCK];
                    if !sieve.sift(backend, &responses[block - group..], rows, templates.depth()) {
                        continue;
                    }
                    for (lane, row) in sieve.passed() {
                        let (query, best) =
                            (&queries[(block + lane) * len..][..len], &mut best[block + lane]);
                        *best = (screen.rank(query, first + row)?, first + row).min(*best);
                    }
                }
            }
        }
        Ok(())
    }
}
