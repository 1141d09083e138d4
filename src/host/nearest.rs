//! Nearest neighbours of many queries at once: the queries are a kernel's templates, and the examples
//! its placements.

use std::vec;
use std::vec::Vec;

use bytemuck::cast_slice;
use rayon::prelude::*;

use super::zeroed;
use crate::classify::{Examples, Neighbour, Screen};
use crate::element::Pixel;
use crate::error::{Result, same};
use crate::kernels::catalog::{self, Kernel};
use crate::kernels::energy::NO_TEMPLATE;
use crate::kernels::job::{BLOCK, Blocks, EXACT_SQUARES, Job, Parameters, Placements, shift_for};
use crate::kernels::readout::Root;
use crate::kernels::sieve::Margin;
use crate::kernels::sieve::lanes::{Sieve, pack};
use crate::map::{AsMap, Shape};
use crate::memory::{Arena, room_for};
use crate::metric::{Choice, Metric};
use crate::templates::BankShape;

/// Queries that share a pass over the examples, and those of them that one call of a kernel takes.
const MOST_QUERIES: usize = 256;
const GROUP: usize = 2 * BLOCK;
/// Examples whose responses are sifted together.
const RUN: usize = 64;
/// The bytes of examples that stay in a core's cache.
const CACHED: usize = 1 << 19;
/// Steps of work that are worth waking another thread for.
const LEAST_SHARE: usize = 1 << 19;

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
        let most = if crowded { 2 * GROUP } else { MOST_QUERIES };
        let together = count
            .div_ceil(rayon::current_num_threads())
            .max(least)
            .clamp(1, most.min(Shape::MAX_LEN / len).max(1));
        let mut nearest = vec![None; count];
        let shares = queries.par_chunks(together * len).zip(nearest.par_chunks_mut(together));
        shares.with_min_len(least.div_ceil(together)).try_for_each(|(queries, nearest)| {
            let screen = self.lanes_pay(nearest.len()).then(|| Screen::new(self, &metric));
            if let Some(screen) = screen.flatten() {
                return self.nearest_in_lanes(&screen, queries, nearest);
            }
            queries.chunks_exact(len).zip(nearest).try_for_each(|(query, nearest)| {
                self.nearest(query, metric).map(|found| *nearest = found)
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

    fn nearest_in_lanes(
        &self,
        screen: &Screen<T>,
        queries: &[T],
        nearest: &mut [Option<Neighbour<'a, L>>],
    ) -> Result<()> {
        let (len, count, backend) = (self.dimensions(), self.labels().len(), screen.backend);
        queries.view().magnitude(backend)?;
        let Blockwise { kernel, parameters, margin, expanded } = Blockwise::new(screen, len);
        let (block_words, blocks) = (BLOCK * (1 + self.steps()), nearest.len().div_ceil(BLOCK));
        let sizes = [blocks * block_words, RUN.min(count) * GROUP];
        let bytes = room_for(&[4 * sizes[0], 4 * sizes[1], 8 * sizes[1]]);
        let mut memory = zeroed(bytes)?;
        let mut arena = Arena::new("the queries' memory", &mut memory, bytes)?;
        let [bank, responses, spare] =
            [sizes[0], sizes[1], 2 * sizes[1]].map(|words| arena.take::<u32>(words));
        pack(backend, cast_slice(queries), len * size_of::<T>(), expanded, bank);
        let mut sieves: Vec<_> =
            nearest.chunks(BLOCK).map(|block| Sieve::new(block.len())).collect();

        // Each query's least rank so far, and the example that has it.
        let (mut best, mut energies) = (vec![(u64::MAX, 0); nearest.len()], [0; RUN]);
        for first in (0..count).step_by(RUN) {
            let (rows, mut padded) = (RUN.min(count - first), None);
            let mut job = Job { parameters: &parameters, ..screen.job(first, rows) };
            // The kernel reads whole steps, which the last examples of bytes may not have.
            let Placements { bytes, column_pitch, .. } = job.placements;
            if bytes.len() < (rows - 1) * column_pitch + 4 * self.steps() {
                job.placements.bytes = padded.insert([bytes, &[0; 3]].concat());
            }
            if expanded {
                catalog::u8_expansion_energy(&job, &NO_TEMPLATE, &mut energies);
            }
            (job.piece, job.energies) = (kernel.joiner.first_piece(job.window, false), &energies);
            for group in (0..nearest.len()).step_by(GROUP) {
                let count = GROUP.min(nearest.len() - group);
                let (words, step) =
                    (&bank[group / BLOCK * block_words..], count.next_multiple_of(BLOCK));
                job.response_step = step;
                kernel.joiner.run(
                    &mut job,
                    &mut responses[..rows * step],
                    spare,
                    |job, responses| {
                        (kernel.blocks)(job, &Blocks { words, block_words, count }, responses)
                    },
                );
                for block in (group..group + count).step_by(BLOCK) {
                    let sieve = &mut sieves[block / BLOCK];
                    if !sieve.sift(backend, margin, &responses[block - group..], [rows, step]) {
                        continue;
                    }
                    for (lane, best) in best[block..].iter_mut().take(BLOCK).enumerate() {
                        for row in sieve.passed(lane) {
                            let query = &queries[(block + lane) * len..][..len];
                            *best = (screen.rank(query, first + row)?, first + row).min(*best);
                        }
                    }
                }
            }
        }
        for (nearest, (rank, index)) in nearest.iter_mut().zip(best) {
            *nearest = Some(self.neighbour(index, screen.separation(rank)));
        }
        Ok(())
    }
}

/// A screen's comparison, for blocks of queries.
struct Blockwise<'a> {
    kernel: Kernel,
    parameters: Parameters<'a>,
    margin: Margin,
    /// Whether the kernel needs the examples' energies and the queries' headers.
    expanded: bool,
}

impl<'a> Blockwise<'a> {
    fn new<T: Pixel>(screen: &Screen<'a, T>, len: usize) -> Self {
        let Choice { kernel, parameters, readout } = screen.choice;
        let squares = readout.integer && readout.root == Root::Square;
        let shift = if squares { shift_for(len, EXACT_SQUARES) } else { 0 };
        let expanded = squares && shift == 0 && parameters.weights.is_empty();
        Self {
            kernel: if expanded { catalog::U8_EXPANDED_SQUARE } else { kernel },
            parameters: Parameters { shift, ..parameters },
            // Each piece of a shifted sum is rounded up.
            margin: if shift > 0 { Margin::integers(1 << shift) } else { screen.margin },
            expanded,
        }
    }
}
