//! The sieve for many queries at once, each in a lane.

use core::ops::Range;

use super::{Margin, OPEN, ZERO};
use crate::kernels::job::BLOCK;
use crate::simd::{Backend, Lattice, MAX_LANES, Simd, dispatch};

/// Packs `queries` of `len` bytes, which lie back to back, as the [blocks](crate::kernels::job::Blocks)
/// of a bank. With `squares`, the headers are those of `u8` templates; no other distance reads any.
pub fn pack(backend: Backend, queries: &[u8], len: usize, squares: bool, words: &mut [u32]) {
    let block_words = BLOCK * (1 + len.div_ceil(4));
    dispatch!(backend, s => {
        for (queries, block) in queries.chunks(BLOCK * len).zip(words.chunks_mut(block_words)) {
            for lane in (0..BLOCK).step_by(lanes_of(s)) {
                let queries = &queries[queries.len().min(lane * len)..];
                pack_vector(s, queries, len, squares, &mut block[lane..]);
            }
        }
    });
}

#[inline(always)]
fn lanes_of<S: Simd>(_: S) -> usize {
    S::LANES
}

/// Transposes squares of `LANES` queries by `LANES` steps.
#[inline(always)]
fn pack_vector<S: Simd>(s: S, queries: &[u8], len: usize, squares: bool, block: &mut [u32]) {
    if queries.is_empty() {
        return;
    }
    let (mut header, last) = (s.zero(), queries.len() - len);
    for at in (0..len).step_by(S::BYTES) {
        let (mut rows, bytes) = ([s.zero(); MAX_LANES], S::BYTES.min(len - at));
        for row in 0..S::LANES {
            // Spare lanes repeat the last query.
            let query = &queries[last.min(row * len) + at..];
            rows[row] = if bytes == S::BYTES { s.load(query) } else { s.load_first(query, bytes) };
        }
        for _ in 0..const { S::LANES.ilog2() } {
            let before = rows;
            for row in 0..S::LANES / 2 {
                [rows[2 * row], rows[2 * row + 1]] =
                    s.interleave(before[row], before[row + S::LANES / 2]);
            }
        }
        let steps = &mut block[BLOCK * (1 + at / 4)..];
        for step in 0..S::LANES {
            if 4 * step < bytes {
                s.store_words(rows[step], &mut steps[BLOCK * step..]);
                if squares {
                    header = s.add_i32(header, s.dot_u8(s.zero(), rows[step], rows[step]));
                }
            }
        }
    }
    s.store_words(header, block);
}

/// The bounds of a block of queries, and what passed them last.
#[derive(Clone, Copy)]
pub struct Sieve {
    bounds: [u32; BLOCK],
    starts: [u32; BLOCK],
    ends: [u32; BLOCK],
}

impl Sieve {
    /// For the first `queries` lanes; nothing passes in the others.
    pub fn new(queries: usize) -> Self {
        let bounds =
            core::array::from_fn(|lane| if lane < queries { OPEN } else { i32::MIN } as u32);
        Self { bounds, starts: [0; BLOCK], ends: [0; BLOCK] }
    }

    /// Takes the responses to the next `rows` examples, `step` words apart, and returns whether any may
    /// be the nearest so far.
    pub fn sift(
        &mut self,
        backend: Backend,
        margin: Margin,
        responses: &[u32],
        [rows, step]: [usize; 2],
    ) -> bool {
        dispatch!(backend, s => {
            let mut any = false;
            for lane in (0..BLOCK).step_by(lanes_of(s)) {
                any |= self.sift_vector(s, margin, lane, &responses[lane..], [rows, step]);
            }
            any
        })
    }

    /// The rows that may hold a lane's nearest example. It is rare for them to be several.
    #[inline]
    pub fn passed(&self, lane: usize) -> Range<usize> {
        self.starts[lane] as usize..self.ends[lane] as usize
    }

    #[inline(always)]
    fn sift_vector<S: Simd>(
        &mut self,
        s: S,
        margin: Margin,
        lane: usize,
        responses: &[u32],
        [rows, step]: [usize; 2],
    ) -> bool {
        let (zero, open, one) = (s.splat(ZERO as u32), s.splat(OPEN as u32), s.splat(1));
        let responses = Lattice::new(responses, [(rows, step)], S::LANES);
        let (mut rest, mut least) = (responses, [open; 4]);
        while rest.left(0) >= 4 {
            for chain in &mut least {
                *chain = s.min_i32(*chain, s.add_i32(s.load_words(rest.take(0).first()), zero));
            }
        }
        let mut least = s.min_i32(s.min_i32(least[0], least[1]), s.min_i32(least[2], least[3]));
        while rest.left(0) > 0 {
            least = s.min_i32(least, s.add_i32(s.load_words(rest.take(0).first()), zero));
        }

        let bound = s.load_words(&self.bounds[lane..]);
        let mut any = s.if_less_i32(bound, least, s.zero(), one);
        for round in 0..const { S::LANES.ilog2() } {
            any = s.max_i32(any, s.upper_lanes(any, S::LANES >> (round + 1)));
        }
        if s.first_lane(any) == 0 {
            s.store_words(s.zero(), &mut self.ends[lane..]);
            return false;
        }

        // `Margin::rivals` and `Margin::nearer`, lane by lane.
        let [floor, ceiling] = [margin.floor, OPEN - margin.slack].map(|key| key as u32);
        let clamped = s.min_i32(s.max_i32(least, s.splat(floor)), s.splat(ceiling));
        let rivals =
            s.if_less_i32(least, zero, open, s.add_i32(clamped, s.splat(margin.slack as u32)));
        let nearer = s.if_less_i32(rivals, open, s.sub_i32(rivals, one), open);
        s.store_words(s.min_i32(bound, nearer), &mut self.bounds[lane..]);

        let (bound, mut rest) = (s.min_i32(bound, rivals), responses);
        let (mut row, mut start, mut end) = (s.zero(), open, s.zero());
        while rest.left(0) > 0 {
            let key = s.add_i32(s.load_words(rest.take(0).first()), zero);
            start = s.if_less_i32(bound, key, start, s.min_i32(start, row));
            row = s.add_i32(row, one);
            end = s.if_less_i32(bound, key, end, row);
        }
        s.store_words(start, &mut self.starts[lane..]);
        s.store_words(end, &mut self.ends[lane..]);
        true
    }
}
