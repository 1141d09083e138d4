//! Vectors that lie back to back, as blocks of templates.
//!
//! A [`BankBuilder`](crate::templates::BankBuilder) takes any window, a word at a time. A batch of
//! queries is packed anew for each call, so it is transposed in registers.

use super::job::BLOCK;
use crate::simd::{Axis, Backend, MAX_LANES, Simd, dispatch};

#[cfg(feature = "std")]
impl<C: bytemuck::Pod> super::Templates<'_, C> {
    /// Packs `vectors` of `len` elements into `words`, for [`blocks`](Self::blocks).
    /// The headers are those that distances read.
    #[inline]
    pub fn pack(backend: Backend, vectors: &[C], len: usize, words: &mut [u32]) {
        let bytes = len * size_of::<C>();
        let starts = (vectors.len() / len, bytes);
        pack(
            backend,
            bytemuck::must_cast_slice(vectors),
            starts,
            bytes,
            size_of::<C>() == 1,
            words,
        );
    }
}

/// Packs `count` vectors of `len` bytes that start `stride` apart.
#[cfg_attr(on_demand, inline)]
pub fn pack(
    backend: Backend,
    queries: &[u8],
    (count, stride): Axis,
    len: usize,
    squares: bool,
    words: &mut [u32],
) {
    let block_words = BLOCK * (1 + len.div_ceil(4));
    dispatch!(backend, s => for first in (0..count).step_by(s.lanes()) {
        let block = &mut words[first / BLOCK * block_words + first % BLOCK..];
        pack_vector(s, &queries[first * stride..], (count - first, stride), len, squares, block);
    });
}

/// Transposes squares of `LANES` queries by `LANES` steps.
#[inline(always)]
fn pack_vector<S: Simd>(
    s: S,
    queries: &[u8],
    (count, stride): Axis,
    len: usize,
    squares: bool,
    block: &mut [u32],
) {
    let (mut header, last) = (s.zero(), (count - 1) * stride);
    for at in (0..len).step_by(S::BYTES) {
        let (mut rows, bytes) = ([s.zero(); MAX_LANES], S::BYTES.min(len - at));
        for row in 0..S::LANES {
            // Spare lanes repeat the last query.
            let query = &queries[last.min(row * stride) + at..];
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
