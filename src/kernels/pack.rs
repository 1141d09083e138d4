//! Vectors that lie back to back, as blocks of templates.
//!
//! A [`BankBuilder`](crate::templates::BankBuilder) takes any window, a word at a time. A batch of
//! queries is packed anew for each call, so it is transposed in registers.

use bytemuck::{Pod, must_cast_slice};

use super::job::BLOCK;
use super::operands::Templates;
use crate::simd::{Backend, MAX_LANES, Simd, dispatch};

impl<C: Pod> Templates<'_, C> {
    /// Packs `vectors` of `len` elements into `words`, for [`blocks`](Self::blocks).
    /// The headers are those that distances read.
    #[inline]
    pub fn pack(backend: Backend, vectors: &[C], len: usize, words: &mut [u32]) {
        let bytes = len * size_of::<C>();
        pack(backend, must_cast_slice(vectors), bytes, size_of::<C>() == 1, words);
    }
}

#[cfg_attr(on_demand, inline)]
fn pack(backend: Backend, queries: &[u8], len: usize, squares: bool, words: &mut [u32]) {
    let block_words = BLOCK * (1 + len.div_ceil(4));
    dispatch!(backend, s => {
        for (queries, block) in queries.chunks(BLOCK * len).zip(words.chunks_mut(block_words)) {
            for lane in (0..BLOCK).step_by(s.lanes()) {
                let queries = &queries[queries.len().min(lane * len)..];
                pack_vector(s, queries, len, squares, &mut block[lane..]);
            }
        }
    });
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
