//! Folds over sites much shorter than a vector, as grey and colour images have, rearranged into
//! folds that fill the lanes.

use super::fold::{Fold, Folder};
use super::pick::{Picks, pick};
use super::soft::{self, PLANES};
use crate::simd::CHIP;

/// Sites, and steps between regions, of up to this many bytes are thin.
const THIN: usize = 24;

/// Calls `folder`. Regions that are few bytes apart are first pooled at every byte, and then picked out.
#[cfg_attr(on_demand, inline)]
pub fn dense(folder: Folder, planes: usize, fold: &Fold, source: &[u8], target: &mut [u8]) {
    const ROOM: usize = 2048;
    let Fold { rows, runs: (runs, step), run_bytes, .. } = *fold;
    // One lane has nothing to fill.
    if CHIP || step == run_bytes || step > THIN || runs < 8 {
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
                let (from, to) = ([span, step], [runs * run_bytes, run_bytes]);
                let picks = Picks { rows: height, count, len: run_bytes, from, to };
                pick(fold.backend, &picks, &all[plane * ROOM..], target);
            }
        }
    }
}

/// As [`dense`], for a fold that may regroup its members. A single long region is first folded onto
/// a few of its own sites. The grouping depends on the sizes alone, so sums round the same everywhere.
#[cfg_attr(on_demand, inline)]
pub fn regrouped(folder: Folder, _planes: usize, fold: &Fold, source: &[u8], target: &mut [u8]) {
    const LONG: usize = 128;
    const STRETCH: usize = 256;
    const LONGEST_SITE: usize = 32;
    let (members, site) = fold.members;
    if fold.runs.0 > 1 || site > LONGEST_SITE || members < LONG {
        return dense(folder, 1, fold, source, target);
    }
    // Folds `members` sites onto `kept`, leaving those and the ones left over.
    let shorten = |members: usize, kept: usize, source: &[u8], target: &mut [u8]| {
        let (stretches, left) = (members / kept, members % kept * site);
        folder(
            &Fold::new(fold.backend, (stretches, kept * site), (1, 0), kept * site),
            source,
            target,
        );
        target[kept * site..][..left].copy_from_slice(&source[stretches * kept * site..][..left]);
        kept + members % kept
    };
    let (mut wide, mut narrow) = ([0; 2 * STRETCH], [0; 2 * 8 * LONGEST_SITE]);
    for row in 0..fold.rows.0 {
        let members = shorten(
            members,
            (STRETCH / site).min(members / 2),
            &source[row * fold.rows.1..],
            &mut wide,
        );
        let members = shorten(members, 8, &wide, &mut narrow);
        folder(
            &Fold::new(fold.backend, (members, site), (1, 0), site),
            &narrow,
            &mut target[row * site..],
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
    const ROWS: usize = if CHIP { 1 } else { 8 };
    const ROOM: usize = ROWS * STRETCH;
    let (members, site) = fold.members;
    if fold.runs.0 > 1 || site > STRETCH / 4 || members < LONG {
        return dense(folder, planes, fold, source, target);
    }
    let (kept, merge) =
        (STRETCH / site, if const { FUSED } { soft::merge } else { soft::merge_reproducibly });
    let (stretches, left, stretch) = (members / kept, members % kept, kept * site);
    let step =
        |rows, members, run_bytes| Fold { rows, members, run_bytes, plane_step: ROOM, ..*fold };
    let (mut wide, mut narrow) = ([0; PLANES * ROOM], [0; PLANES * ROOM]);
    for row in (0..fold.rows.0).step_by(ROWS) {
        let (source, rows) =
            (&source[row * fold.rows.1..], (ROWS.min(fold.rows.0 - row), fold.rows.1));
        let len = rows.0 * site;
        folder(&step(rows, (stretches, stretch), stretch), source, &mut wide);
        merge(&step((rows.0, stretch), (kept, site), site), &wide, &mut narrow);
        if left > 0 {
            folder(
                &step(rows, (left, site), site),
                &source[stretches * stretch..],
                &mut narrow[len..],
            );
            merge(&step((1, 0), (2, len), len), &narrow, &mut wide);
        }
        let results = if left > 0 { &wide } else { &narrow };
        for plane in 0..PLANES {
            target[plane * fold.plane_step + row * site..][..len]
                .copy_from_slice(&results[plane * ROOM..][..len]);
        }
    }
}
