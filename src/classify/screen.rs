//! Ruling out most examples by a kernel that compares many at once. The few that pass are measured as
//! [`distance`](crate::distance()) measures them, so no answer depends on the screen.

use bytemuck::cast_slice;

use super::Examples;
use crate::distance::{Separation, separation};
use crate::element::{Element, Kind};
use crate::error::Result;
use crate::kernels::catalog::SHORT_PAIR;
use crate::kernels::job::{BLOCK, Job, Placements, Single, Window};
use crate::kernels::pieces::LONG_LINE;
use crate::kernels::readout::Readout;
use crate::kernels::sieve::tiles::{self, Order, Tiles};
use crate::kernels::sieve::{self, Margin, key};
use crate::map::AsMap;
use crate::metric::{Choice, Exponent, Metric, Spec};
use crate::simd::Backend;

/// Examples whose responses are on the stack at once. An odd number of tiles keeps their streams out of
/// each other's cache sets.
const RUN: usize = 33 * BLOCK;
/// The most bytes in an example for which summing across lanes is much of the work.
const SHORT: usize = 256;
/// The bytes of a store, and of each of its examples, from which [`Order::Streams`] pays.
const STREAMED: [usize; 2] = [4 << 20, 128];
/// Streams of examples whose bytes are a multiple of this still share their cache sets.
const ALIASED: usize = 2048;
/// Examples for each neighbour, below which too many pass for a screen to pay.
const LEAST_PER_NEIGHBOUR: usize = 16;

/// Examples as a row of placements.
#[derive(Clone, Copy)]
pub(crate) struct Screen<'a, T> {
    features: &'a [T],
    count: usize,
    dimensions: usize,
    spec: Spec<'a, T>,
    pub backend: Backend,
    pub choice: Choice<'a>,
    pub margin: Margin,
}

impl<'a, T: Element> Screen<'a, T> {
    /// `None` where the examples must be measured one by one, if only to name an error.
    #[cfg_attr(optimised, inline(always))]
    pub fn new<L>(examples: &Examples<'a, T, L>, metric: &'a impl Metric<T>) -> Option<Self> {
        let (features, dimensions) = (examples.features(), examples.dimensions());
        let (spec, backend) = (metric.spec(), Backend::current());
        // A weight of 0 could hide a NaN.
        if T::KIND == Kind::U16
            || spec.measure.is_some() && features.view().magnitude(backend).is_err()
        {
            return None;
        }
        let choice = spec.fastest(dimensions).ok()?;
        let margin = if choice.readout.integer { Margin::integers(0) } else { Margin::FLOATS };
        let count = examples.labels().len();
        Some(Self { features, count, dimensions, spec, backend, choice, margin })
    }

    /// A screen for one query. A microcontroller has no lanes to fill, and without optimisation the
    /// kernels would need a large stack.
    #[cfg_attr(optimised, inline(always))]
    pub(super) fn for_one<L>(
        examples: &Examples<'a, T, L>,
        metric: &'a impl Metric<T>,
    ) -> Option<Self> {
        let fits = size_of::<T>().saturating_mul(examples.dimensions()) <= SHORT_PAIR;
        if cfg!(all(portable_backend, optimised)) && fits {
            Self::new(examples, metric)
        } else {
            None
        }
    }

    /// The rank of example `index` in its [`separation`] from a checked query. In the usual case no
    /// kernel is chosen again.
    #[cfg_attr(optimised, inline(always))]
    pub fn rank(&self, query: &[T], index: usize) -> Result<u64> {
        let (example, readout) = (self.example(index), &self.choice.readout);
        if size_of_val(query) <= SHORT_PAIR {
            let response = self.response(query, example);
            if readout.integer {
                return Ok(response.into());
            } else if self.margin.orders(key(response)) {
                return Ok(Separation::of_distance(readout.value(f32::from_bits(response))).rank);
            }
        }
        self.unusual_rank(query, example)
    }

    #[cold]
    fn unusual_rank(&self, query: &[T], example: &[T]) -> Result<u64> {
        Ok(separation(query.view(), example.view(), self.spec)?.rank)
    }

    /// The separation that has this [rank](Self::rank).
    #[cfg_attr(optimised, inline(always))]
    pub fn separation(&self, rank: u64) -> Separation {
        let readout = &self.choice.readout;
        Separation { rank, readout: *if readout.integer { readout } else { &Readout::PLAIN } }
    }

    #[cfg_attr(optimised, inline(always))]
    fn example(&self, index: usize) -> &[T] {
        &self.features[index * self.dimensions..][..self.dimensions]
    }

    #[cfg_attr(optimised, inline(always))]
    fn response(&self, query: &[T], example: &[T]) -> u32 {
        (self.choice.kernel.pair)(cast_slice(query), cast_slice(example), &self.choice.parameters)
            .word()
    }

    /// The comparison of `count` examples from `first` on.
    #[inline]
    pub fn job(&self, first: usize, count: usize) -> Job<'_> {
        let pitch = self.dimensions * size_of::<T>();
        let placements = Placements {
            bytes: cast_slice(&self.features[first * self.dimensions..]),
            line_stride: count * pitch,
            rows: 1,
            row_pitch: count * pitch,
            columns: count,
            column_pitch: pitch,
        };
        let window = Window { lines: 1, line_bytes: pitch };
        Job::new(self.backend, placements, window, &self.choice.parameters)
    }

    /// Calls `offer`, in order, with the index and rank of each example that may be among the `k` nearest
    /// to a checked query. For `k > 1`, it returns the `k`th nearest so far once it has one.
    #[cfg_attr(optimised, inline(always))]
    pub(super) fn run(
        &self,
        query: &[T],
        k: usize,
        mut offer: impl FnMut(usize, u64) -> Option<usize>,
    ) -> Result<()> {
        if (1..=self.count / LEAST_PER_NEIGHBOUR).contains(&k) {
            return self.sift(query, k, &mut offer);
        }
        for index in 0..self.count {
            offer(index, self.rank(query, index)?);
        }
        Ok(())
    }

    fn sift(
        &self,
        query: &[T],
        k: usize,
        offer: &mut dyn FnMut(usize, u64) -> Option<usize>,
    ) -> Result<()> {
        let Self { count, backend, margin, .. } = *self;
        let (mut responses, mut bound, mut farthest) = ([0; RUN], sieve::OPEN, None);
        for first in (0..count).step_by(RUN) {
            let len = RUN.min(count - first);
            self.compare(cast_slice(query), first, len, &mut responses);
            let responses = &responses[..len];
            let least = sieve::least(backend, responses);
            if least > bound {
                continue;
            } else if k == 1 {
                bound = bound.min(margin.rivals(least));
            } else if first == 0 && k <= len {
                // The nearest examples of `k` parts rule out all that are farther than each of them.
                let parts = responses.chunks_exact(len / k).take(k);
                let bounds = parts.map(|part| margin.rivals(sieve::least(backend, part)));
                bound = bounds.max().unwrap_or(bound);
            }
            let mut place = 0;
            while let Some(skipped) = sieve::first_within(backend, &responses[place..], bound) {
                place += skipped;
                let kth = offer(first + place, self.rank(query, first + place)?);
                if k == 1 {
                    bound = bound.min(margin.nearer(key(responses[place])));
                } else if let Some(index) = kth.filter(|_| kth != farthest) {
                    let response = self.response(query, self.example(index));
                    (bound, farthest) = (bound.min(margin.nearer(key(response))), kth);
                }
                place += 1;
            }
        }
        Ok(())
    }

    #[inline]
    fn tiles(&self) -> Option<Tiles> {
        match (T::KIND, self.spec.exponent()) {
            _ if self.spec.measure.is_some() => None,
            (Kind::F32, Exponent::One) => Some(tiles::F32_ABSOLUTE),
            (Kind::F32, Exponent::Two) => Some(tiles::F32_SQUARE),
            (Kind::F32, Exponent::Infinite) => Some(tiles::F32_LARGEST),
            (Kind::U8, Exponent::One) => Some(tiles::U8_ABSOLUTE),
            (Kind::U8, Exponent::Two) => Some(tiles::U8_SQUARE),
            (Kind::U8, Exponent::Infinite) => Some(tiles::U8_LARGEST),
            _ => None,
        }
    }

    #[inline]
    fn compare(&self, query: &[u8], first: usize, count: usize, responses: &mut [u32; RUN]) {
        let streamed = size_of_val(self.features) >= STREAMED[0]
            && query.len() >= STREAMED[1]
            && !query.len().is_multiple_of(ALIASED);
        if let Some(tiles) = self.tiles().filter(|_| streamed || query.len() <= SHORT) {
            let examples = cast_slice(&self.features[first * self.dimensions..]);
            let responses = &mut responses[..count.next_multiple_of(BLOCK)];
            let order = if streamed { Order::Streams } else { Order::Neighbours };
            return tiles(self.backend, query, examples, order, responses);
        }
        // A template that is not long is read in whole steps.
        let mut padded = [0; 4 * LONG_LINE];
        let bytes = padded.get_mut(..query.len()).map(|start| start.copy_from_slice(query));
        let bytes = bytes.map_or(query, |()| &padded);
        let template = Single { bytes, line_stride: 0, header: 0 };
        (self.choice.kernel.single)(&self.job(first, count), &template, responses);
    }
}
