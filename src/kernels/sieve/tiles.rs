//! One query against a tile of examples at a time, one for each lane, which share the work of summing
//! across lanes.

use crate::kernels::job::Parameters;
use crate::kernels::orders::unit_weight;
use crate::kernels::terms::{
    ByteAbsolute, ByteLargest, ByteSquare, Largest, Power, Sum, Term, join_each,
};
use crate::simd::{Backend, Lattice, LatticeMut, MAX_LANES, Simd, dispatch};

/// Takes a query and examples of its length, back to back. It fills whole vectors of responses; any
/// after the last example repeat its response.
pub type Tiles = fn(Backend, &[u8], &[u8], Order, &mut [u32]);

/// Which examples share a tile.
#[derive(Clone, Copy, PartialEq)]
pub enum Order {
    Neighbours,
    /// Each lane walks its own share of the examples. The CPU then fetches ahead along all of them,
    /// which is faster where they come from memory.
    Streams,
}

pub const F32_ABSOLUTE: Tiles = tiles::<Power<1, false>>;
pub const F32_SQUARE: Tiles = tiles::<Power<2, false>>;
pub const F32_LARGEST: Tiles = tiles::<Largest<false>>;
pub const U8_ABSOLUTE: Tiles = tiles::<ByteAbsolute<false>>;
pub const U8_SQUARE: Tiles = tiles::<ByteSquare<false>>;
pub const U8_LARGEST: Tiles = tiles::<ByteLargest<false>>;

fn tiles<T: Term>(
    backend: Backend,
    query: &[u8],
    examples: &[u8],
    order: Order,
    responses: &mut [u32],
) {
    dispatch!(backend, s => by_length::<_, T>(s, query, examples, order, responses));
}

#[inline(always)]
fn by_length<S: Simd, T: Term>(
    s: S,
    query: &[u8],
    examples: &[u8],
    order: Order,
    responses: &mut [u32],
) {
    if order == Order::Streams && examples.len() >= responses.len() * query.len() + S::BYTES {
        compare::<S, T, 0, true>(s, query, examples, responses);
    } else if const { S::LANES >= 4 } && query.len() <= S::BYTES / 4 {
        compare::<S, T, 2, false>(s, query, examples, responses);
    } else if const { S::LANES >= 2 } && query.len() <= S::BYTES / 2 {
        compare::<S, T, 1, false>(s, query, examples, responses);
    } else {
        compare::<S, T, 0, false>(s, query, examples, responses);
    }
}

/// `2^MERGES` examples fit one vector, and are interleaved before they are compared.
#[inline(always)]
fn compare<S: Simd, T: Term, const MERGES: usize, const STREAMS: bool>(
    s: S,
    query: &[u8],
    mut examples: &[u8],
    responses: &mut [u32],
) {
    let (term, len) = (T::new(&Parameters::NONE), query.len());
    let unit = s.splat(unit_weight::<T>(&Parameters::NONE));
    let whole = if MERGES > 0 { 0 } else { (len - 1) / S::BYTES * S::BYTES };
    let mut tail = s.load_first(&query[whole..], len - whole);
    let mut mask = s.load_first(&[u8::MAX; 4 * MAX_LANES], len - whole);
    for _ in 0..MERGES {
        (tail, mask) = (s.interleave(tail, tail)[0], s.interleave(mask, mask)[0]);
    }

    // `$load` reads the next example's vector at byte `$at`, after `$start` has run once for all.
    macro_rules! tile {
        ($at:ident, $row:ident, $start:stmt, $load:expr) => {{
            let mut sums: [Sum<S>; MAX_LANES] = [[s.zero(); 2]; MAX_LANES];
            let mut $at = 0;
            while $at < whole {
                $start
                let template = s.load(&query[$at..]);
                for $row in 0..S::LANES {
                    sums[$row] = term.add(s, sums[$row], $load, template, unit);
                }
                $at += S::BYTES;
            }
            $start
            let mut rows = [s.zero(); MAX_LANES];
            for $row in 0..S::LANES {
                rows[$row] = $load;
            }
            for round in 1..MERGES + 1 {
                for row in 0..S::LANES >> round {
                    rows[row] = s.interleave(rows[row], rows[row + (S::LANES >> round)])[0];
                }
            }
            for row in 0..S::LANES >> MERGES {
                let sum = term.add(s, sums[row], s.and(rows[row], mask), tail, unit);
                rows[row] = term.settle(s, sum)[0];
            }
            join_each(s, term, rows, S::LANES >> MERGES)
        }};
    }
    let tiles = responses.len() / S::LANES;
    let (pitch, advance) = if STREAMS { (tiles * len, len) } else { (len, S::LANES * len) };
    let reach = (S::LANES - 1) * pitch + whole + S::BYTES;
    for tile in 0..tiles {
        let totals = if STREAMS || examples.len() >= reach {
            tile!(
                at,
                row,
                let mut vectors = Lattice::new(&examples[at..], [(S::LANES, pitch)], S::BYTES),
                s.load(vectors.take(0).first())
            )
        } else {
            tile!(at, row, let last = examples.len() - len, {
                s.load_first(&examples[last.min(row * len) + at..], S::BYTES.min(len - at))
            })
        };
        if STREAMS {
            let mut words = [0; MAX_LANES];
            s.store_words(totals, &mut words);
            let mut places = LatticeMut::new(&mut responses[tile..], [(S::LANES, tiles)], 1);
            for lane in 0..S::LANES {
                places.take(0).first()[0] = words[lane];
            }
        } else {
            s.store_words(totals, &mut responses[tile * S::LANES..]);
        }
        examples = &examples[advance.min(examples.len() - len)..];
    }
}
