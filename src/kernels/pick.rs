//! Keeping evenly spaced items of a buffer.
//!
//! Where results are wanted every few bytes, it is quicker to compute one at every byte, which fills
//! the lanes, and then to pick.

use crate::simd::{Backend, CHIP, Lattice, LatticeMut, copy_short, dispatch};

/// `rows` rows of `count` items of `len` bytes, which is at most 32.
#[derive(Clone, Copy)]
pub struct Picks {
    pub rows: usize,
    pub count: usize,
    pub len: usize,
    /// The bytes between rows and between items, in the source and in the target.
    pub from: [usize; 2],
    pub to: [usize; 2],
}

type PickRow = fn(Backend, &[u8], &mut [u8]);

/// The source must hold a whole step after each item's start.
#[cfg_attr(on_demand, inline)]
pub fn pick(backend: Backend, picks: &Picks, source: &[u8], target: &mut [u8]) {
    let Picks { rows, count, len, from, to } = *picks;
    let by_rows: Option<PickRow> = match (len, from[1]) {
        _ if CHIP || to[1] != len => None,
        (_, step) if step == len => Some(|_, from, to| to.copy_from_slice(&from[..to.len()])),
        _ if count < 32 => None,
        (1, 2) => Some(shuffle::<1, 2>),
        (1, 3) => Some(shuffle::<1, 3>),
        (2, 4) => Some(shuffle::<2, 4>),
        (2, 6) => Some(shuffle::<2, 6>),
        (4, 8) => Some(shuffle::<4, 8>),
        (4, 12) => Some(shuffle::<4, 12>),
        _ => None,
    };
    if let Some(pick_row) = by_rows {
        for y in 0..rows {
            pick_row(backend, &source[y * from[0]..], &mut target[y * to[0]..][..count * len]);
        }
        return;
    }
    let from = Lattice::new(source, [(rows, from[0]), (count, from[1])], len);
    let to = LatticeMut::new(target, [(rows, to[0]), (count, to[1])], len);
    macro_rules! by_size {
        ($($size:literal)*) => {
            match len {
                $($size if !CHIP => copy_each(from, to, |from, to| to[..$size].copy_from_slice(&from[..$size])),)*
                _ => copy_each(from, to, copy_short),
            }
        };
    }
    by_size!(1 2 3 4 6 8 12 16);
}

/// The commonest picks, in a form that the compiler turns into the backend's shuffles.
fn shuffle<const LEN: usize, const STEP: usize>(backend: Backend, from: &[u8], to: &mut [u8]) {
    dispatch!(backend, _s => for (step, item) in from.as_chunks::<STEP>().0.iter().zip(to.as_chunks_mut::<LEN>().0) {
        item.copy_from_slice(&step[..LEN]);
    });
}

#[inline(always)]
fn copy_each(mut from: Lattice<u8, 2>, mut to: LatticeMut<u8, 2>, copy: impl Fn(&[u8], &mut [u8])) {
    while from.left(0) > 0 {
        let (mut from, mut to) = (from.take(0), to.take(0));
        while !CHIP && from.left(1) >= 4 {
            for _ in 0..4 {
                copy(from.take(1).first(), to.take(1).first());
            }
        }
        while from.left(1) > 0 {
            copy(from.take(1).first(), to.take(1).first());
        }
    }
}
