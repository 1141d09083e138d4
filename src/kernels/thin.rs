//! Folds over cells much shorter than a vector, as grey and colour images have, rearranged into
//! folds that fill the lanes.

use super::fold::{Fold, Folder};
use super::soft::{self, PLANES};
use crate::simd::{Backend, Lattice, LatticeMut, copy_short, dispatch};

/// Cells, and steps between regions, of up to this many bytes are thin.
const THIN: usize = 24;

type Picker = fn(Backend, &[u8], &mut [u8]);

/// Calls `folder`. Regions that are few bytes apart are first pooled at every byte, and then picked out.
pub fn dense(folder: Folder, planes: usize, fold: &Fold, source: &[u8], target: &mut [u8]) {
    const ROOM: usize = 2048;
    let Fold { rows, runs: (runs, step), run_bytes, .. } = *fold;
    // One lane has nothing to fill.
    if !cfg!(portable_backend) || step == run_bytes || step > THIN || runs < 8 {
        return folder(fold, source, target);
    }
    // Only the planes in use are cleared, which matters on a small map.
    let all: &mut [u8] = if planes == 1 { &mut [0; ROOM] } else { &mut [0; PLANES * ROOM] };
    let together = runs.min(ROOM / step);
    let rows_together = ROOM / (together * step);
    for row in (0..rows.0).step_by(rows_together) {
        for run in (0..runs).step_by(together) {
            let (count, height) = (together.min(runs - run), rows_together.min(rows.0 - row));
            let span = (count - 1) * step + run_bytes;
            let everywhere = Fold {
                rows: (height, rows.1),
                runs: (1, 0),
                run_bytes: span,
                plane_step: if planes == 1 { fold.plane_step } else { ROOM },
                ..*fold
            };
            folder(&everywhere, &source[row * rows.1 + run * step..], all);
            for plane in 0..planes {
                let target =
                    &mut target[plane * fold.plane_step + (row * runs + run) * run_bytes..];
                pick_runs(fold, [height, count], span, &all[plane * ROOM..], target);
            }
        }
    }
}

/// Copies `count` of the fold's runs from each of `height` rows, which are `span` bytes apart in `all`.
#[inline(always)]
fn pick_runs(fold: &Fold, [height, count]: [usize; 2], span: usize, all: &[u8], target: &mut [u8]) {
    let Fold { runs: (runs, step), run_bytes, .. } = *fold;
    let shuffle: Option<Picker> = match (run_bytes, step) {
        (1, 2) => Some(pick_evenly::<1, 2>),
        (1, 3) => Some(pick_evenly::<1, 3>),
        (2, 4) => Some(pick_evenly::<2, 4>),
        (2, 6) => Some(pick_evenly::<2, 6>),
        (4, 8) => Some(pick_evenly::<4, 8>),
        (4, 12) => Some(pick_evenly::<4, 12>),
        _ => None,
    };
    if let (Some(shuffle), true) = (shuffle, count >= 32) {
        for y in 0..height {
            let to = &mut target[y * runs * run_bytes..][..count * run_bytes];
            shuffle(fold.backend, &all[y * span..], to);
        }
        return;
    }
    let from = Lattice::new(all, [(height, span), (count, step)], run_bytes);
    let to = LatticeMut::new(target, [(height, runs * run_bytes), (count, run_bytes)], run_bytes);
    macro_rules! by_size {
        ($($size:literal)*) => {
            match run_bytes {
                $($size => pick(from, to, |from, to| to[..$size].copy_from_slice(&from[..$size])),)*
                _ => pick(from, to, copy_short),
            }
        };
    }
    by_size!(1 2 3 4 6 8 12 16);
}

/// The commonest picks, in a form that the compiler turns into the backend's shuffles.
fn pick_evenly<const CELL: usize, const STEP: usize>(backend: Backend, from: &[u8], to: &mut [u8]) {
    dispatch!(backend, _s => for (step, cell) in from.as_chunks::<STEP>().0.iter().zip(to.as_chunks_mut::<CELL>().0) {
        cell.copy_from_slice(&step[..CELL]);
    });
}

#[inline(always)]
fn pick(mut from: Lattice<u8, 2>, mut to: LatticeMut<u8, 2>, copy: impl Fn(&[u8], &mut [u8])) {
    while from.left(0) > 0 {
        let (mut from, mut to) = (from.take(0), to.take(0));
        while from.left(1) >= 4 {
            for _ in 0..4 {
                copy(from.take(1).first(), to.take(1).first());
            }
        }
        while from.left(1) > 0 {
            copy(from.take(1).first(), to.take(1).first());
        }
    }
}

/// As [`dense`], for a fold that may regroup its members. A single long region is first folded onto
/// a few of its own cells. The grouping depends on the sizes alone, so sums round alike everywhere.
pub fn regrouped(folder: Folder, _planes: usize, fold: &Fold, source: &[u8], target: &mut [u8]) {
    const LONG: usize = 128;
    const STRETCH: usize = 256;
    const LONGEST_CELL: usize = 32;
    let (members, cell) = fold.members;
    if fold.runs.0 > 1 || cell > LONGEST_CELL || members < LONG {
        return dense(folder, 1, fold, source, target);
    }
    // Folds `members` cells onto `kept`, leaving those and the ones left over.
    let shorten = |members: usize, kept: usize, source: &[u8], target: &mut [u8]| {
        let (stretches, left) = (members / kept, members % kept * cell);
        folder(
            &Fold::new(fold.backend, (stretches, kept * cell), (1, 0), kept * cell),
            source,
            target,
        );
        target[kept * cell..][..left].copy_from_slice(&source[stretches * kept * cell..][..left]);
        kept + members % kept
    };
    let (mut wide, mut narrow) = ([0; 2 * STRETCH], [0; 2 * 8 * LONGEST_CELL]);
    for row in 0..fold.rows.0 {
        let members = shorten(
            members,
            (STRETCH / cell).min(members / 2),
            &source[row * fold.rows.1..],
            &mut wide,
        );
        let members = shorten(members, 8, &wide, &mut narrow);
        folder(
            &Fold::new(fold.backend, (members, cell), (1, 0), cell),
            &narrow,
            &mut target[row * cell..],
        );
    }
}

/// As [`regrouped`] for soft pooling, whose partial results another kernel merges.
pub fn regrouped_softly<const FUSED: bool>(
    folder: Folder,
    planes: usize,
    fold: &Fold,
    source: &[u8],
    target: &mut [u8],
) {
    const LONG: usize = 48;
    const STRETCH: usize = 64;
    const ROWS: usize = if cfg!(portable_backend) { 8 } else { 1 };
    const ROOM: usize = ROWS * STRETCH;
    let (members, cell) = fold.members;
    if fold.runs.0 > 1 || cell > STRETCH / 4 || members < LONG {
        return dense(folder, planes, fold, source, target);
    }
    let (kept, merge) = (STRETCH / cell, if FUSED { soft::merge } else { soft::merge_alike });
    let (stretches, left, stretch) = (members / kept, members % kept, kept * cell);
    let step =
        |rows, members, run_bytes| Fold { rows, members, run_bytes, plane_step: ROOM, ..*fold };
    let (mut wide, mut narrow) = ([0; PLANES * ROOM], [0; PLANES * ROOM]);
    for row in (0..fold.rows.0).step_by(ROWS) {
        let (source, rows) =
            (&source[row * fold.rows.1..], (ROWS.min(fold.rows.0 - row), fold.rows.1));
        let len = rows.0 * cell;
        folder(&step(rows, (stretches, stretch), stretch), source, &mut wide);
        merge(&step((rows.0, stretch), (kept, cell), cell), &wide, &mut narrow);
        if left > 0 {
            folder(
                &step(rows, (left, cell), cell),
                &source[stretches * stretch..],
                &mut narrow[len..],
            );
            merge(&step((1, 0), (2, len), len), &narrow, &mut wide);
        }
        let results = if left > 0 { &wide } else { &narrow };
        for plane in 0..PLANES {
            target[plane * fold.plane_step + row * cell..][..len]
                .copy_from_slice(&results[plane * ROOM..][..len]);
        }
    }
}
