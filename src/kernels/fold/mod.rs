//! Pooling along one axis: each output is a function of evenly spaced members.
//!
//! ```text
//! for each row, run, and group of up to 4 vectors of the run:
//!     reduce the group's members, lane by lane, and store the result
//! ```
//!
//! Lanes never mix, so one loop serves every pooling. A group's vectors hide each other's latency.

mod sums;
mod unordered;

pub use sums::*;
pub use unordered::*;

use bytemuck::Zeroable;

use crate::simd::{Axis, Backend, CHIP, Lattice, LatticeMut, MAX_LANES, Simd};

/// Byte `i` of run `r` of row `y` of the output comes from the members at
/// `y * row_step + r * run_step + m * member_step + i`. The runs and rows are written back to back.
#[derive(Clone, Copy)]
pub struct Fold {
    pub backend: Backend,
    pub members: Axis,
    pub rows: Axis,
    pub runs: Axis,
    pub run_bytes: usize,
    /// The sharpness of [soft pooling](super::soft).
    pub beta: f32,
    /// The bytes between planes: soft pooling's, or the lines of a region that is pooled in one go.
    pub plane_step: usize,
}

/// A kernel that folds its second argument into its third.
pub type Folder = fn(&Fold, &[u8], &mut [u8]);

impl Fold {
    #[inline]
    pub fn new(backend: Backend, members: Axis, runs: Axis, run_bytes: usize) -> Self {
        Self { backend, members, rows: (1, 0), runs, run_bytes, beta: 0.0, plane_step: 0 }
    }
}

/// The members of `N` neighbouring output vectors, each of `PLANES` planes.
#[derive(Clone, Copy)]
pub struct Members<'a, S, const N: usize, const PLANES: usize> {
    s: S,
    pub fold: &'a Fold,
    /// By row, run, group of vectors, member and plane.
    source: Lattice<'a, u8, 5>,
    /// The length of a lone vector, which may not be whole.
    partial: Option<usize>,
}

impl<S: Simd, const N: usize, const PLANES: usize> Members<'_, S, N, PLANES> {
    /// How many are left.
    #[inline(always)]
    pub fn count(&self) -> usize {
        self.source.left(3)
    }

    /// Takes the next member.
    #[inline(always)]
    pub fn next(&mut self) -> [[S::Vector; N]; PLANES] {
        let (member, mut planes): (_, [[S::Vector; N]; PLANES]) =
            (self.source.take(3), Zeroable::zeroed());
        for plane in 0..PLANES {
            let index = [0, 0, 0, 0, plane];
            for vector in 0..N {
                planes[plane][vector] = match self.partial {
                    Some(len) if const { N == 1 } => {
                        self.s.load_first(member.readable::<S>(index), len)
                    }
                    _ => self.s.load(&member.at(index)[vector * S::BYTES..]),
                };
            }
        }
        planes
    }

    /// Combines the first planes of all members, in any order.
    #[inline(always)]
    pub fn reduce(mut self, combine: impl Fn(S::Vector, S::Vector) -> S::Vector) -> [S::Vector; N] {
        let mut result = self.next()[0];
        // A lone vector would wait for each step, so its members join in fours first.
        while const { N == 1 && !CHIP } && self.count() >= 4 {
            let (a, b, c, d) =
                (self.next()[0][0], self.next()[0][0], self.next()[0][0], self.next()[0][0]);
            result[0] = combine(result[0], combine(combine(a, b), combine(c, d)));
        }
        while self.count() > 0 {
            let member = self.next()[0];
            for vector in 0..N {
                result[vector] = combine(result[vector], member[vector]);
            }
        }
        result
    }
}

/// Where a fold's target planes go.
pub enum Planes {
    /// `plane_step` apart, as the members' are.
    Apart,
    /// They are the two halves of a result twice as long as its members.
    Widened,
    /// They are consecutive rows of the target, for each row of the fold.
    Rows,
}

/// What a fold computes, from members of `PLANES` planes to outputs of `TARGET_PLANES`.
pub trait Reduction<const PLANES: usize = 1, const TARGET_PLANES: usize = 1>: Copy {
    /// Whether four vectors at a time fit the registers.
    const LIGHT: bool;
    /// Whether its arithmetic dwarfs its loads.
    const SLOW: bool = false;
    const TARGET: Planes = Planes::Apart;

    fn reduce<S: Simd, const N: usize>(
        self,
        s: S,
        members: Members<S, N, PLANES>,
    ) -> [[S::Vector; N]; TARGET_PLANES];
}

#[inline(always)]
pub fn run<S: Simd, R: Reduction<P, Q>, const P: usize, const Q: usize>(
    s: S,
    reduction: R,
    fold: &Fold,
    source: &[u8],
    target: &mut [u8],
) {
    // Touching runs become one, so that short ones still fill the lanes.
    let joined = Fold { runs: (1, 0), run_bytes: fold.runs.0 * fold.run_bytes, ..*fold };
    let (fold, mut done) = (&if fold.runs.1 == fold.run_bytes { joined } else { *fold }, 0);
    let growth = if const { matches!(R::TARGET, Planes::Widened) } { 2 } else { 1 };
    macro_rules! take {
        ($vectors:literal, $groups:expr, $partial:expr) => {{
            let len = $partial.unwrap_or($vectors * S::BYTES);
            let groups = ($groups, len);
            if groups.0 > 0 {
                let Fold { rows, runs, run_bytes, plane_step, .. } = *fold;
                let axes = [rows, runs, groups, fold.members, (P, plane_step)];
                let mut source = Lattice::new(&source[done..], axes, len);
                let (run_bytes, len) = (growth * run_bytes, growth * len);
                let (row_step, planes) = match R::TARGET {
                    Planes::Apart => (runs.0 * run_bytes, (Q, plane_step)),
                    Planes::Widened => (runs.0 * run_bytes, (1, 0)),
                    Planes::Rows => (Q * runs.0 * run_bytes, (Q, runs.0 * run_bytes)),
                };
                let axes = [(rows.0, row_step), (runs.0, run_bytes), (groups.0, len), planes];
                let mut target = LatticeMut::new(&mut target[growth * done..], axes, len);
                while source.left(0) > 0 {
                    let (mut source, mut target) = (source.take(0), target.take(0));
                    while source.left(1) > 0 {
                        let (mut source, mut target) = (source.take(1), target.take(1));
                        while source.left(2) > 0 {
                            let members = Members::<S, $vectors, P> {
                                s,
                                fold,
                                source: source.take(2),
                                partial: $partial,
                            };
                            store(
                                s,
                                reduction.reduce(s, members),
                                target.take(2),
                                $partial.is_some(),
                                growth > 1,
                            );
                        }
                    }
                }
            }
            done += groups.0 * len;
        }};
    }
    if const { R::LIGHT } {
        take!(4, fold.run_bytes / (4 * S::BYTES), None::<usize>);
    }
    if const { !CHIP } {
        take!(2, (fold.run_bytes - done) / (2 * S::BYTES), None::<usize>);
    }
    // A whole vector may go the way of a part where that is as quick, or small beside the reduction.
    if const { CHIP || (S::LANES < MAX_LANES && !R::SLOW) } {
        take!(1, (fold.run_bytes - done) / S::BYTES, None::<usize>);
    }
    while done < fold.run_bytes {
        if const { !CHIP && S::LANES < MAX_LANES } {
            // The last vector steps back over bytes that are already done.
            done = done.min(fold.run_bytes.saturating_sub(S::BYTES));
        }
        let len = S::BYTES.min(fold.run_bytes - done);
        take!(1, 1, Some(len));
    }
}

#[inline(always)]
fn store<S: Simd, const N: usize, const PLANES: usize>(
    s: S,
    planes: [[S::Vector; N]; PLANES],
    mut target: LatticeMut<u8, 4>,
    partial: bool,
    widened: bool,
) {
    for plane in 0..PLANES {
        let bytes = target.at([0, 0, 0, if widened { 0 } else { plane }]);
        for vector in 0..N {
            let start = S::BYTES * if widened { PLANES * vector + plane } else { vector };
            if const { N > 1 } || !partial || bytes.len() >= start + S::BYTES {
                s.store(planes[plane][vector], &mut bytes[start..])
            } else if start < bytes.len() {
                s.store_first(planes[plane][0], &mut bytes[start..])
            }
        }
    }
}
