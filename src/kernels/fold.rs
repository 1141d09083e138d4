//! Pooling along one axis: each output is a function of evenly spaced members.

use super::chip;
use crate::simd::{Axis, Backend, Lattice, LatticeMut, MAX_LANES, Simd, Unrolled, dispatch};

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
    /// The length of a vector that is not whole.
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
        let (member, mut planes) = (self.source.take(3), [[self.s.zero(); N]; PLANES]);
        for plane in 0..PLANES {
            let bytes = member.at([0, 0, 0, 0, plane]);
            for vector in 0..N {
                planes[plane][vector] = match self.partial {
                    Some(len) if S::LANES == MAX_LANES || bytes.len() < S::BYTES => {
                        self.s.load_first(bytes, len)
                    }
                    _ => self.s.load(&bytes[vector * S::BYTES..]),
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
        while const { N == 1 && S::LANES > 1 } && self.count() >= 4 {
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
                // Without masked loads, reading on past a short run is far quicker.
                let reads_on = $partial.is_some()
                    && S::LANES < MAX_LANES
                    && done + reach(&axes) + S::BYTES <= source.len();
                let mut source =
                    Lattice::new(&source[done..], axes, if reads_on { S::BYTES } else { len });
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
    if const { S::LANES > 1 && !R::LIGHT } {
        take!(2, (fold.run_bytes - done) / (2 * S::BYTES), None::<usize>);
    } else if const { S::LANES > 1 } {
        take!(2, usize::from(fold.run_bytes - done >= 2 * S::BYTES), None::<usize>);
    }
    take!(1, (fold.run_bytes - done) / S::BYTES, None::<usize>);
    if const { S::LANES > 1 && S::LANES < MAX_LANES } && done > 0 && done < fold.run_bytes {
        // The last vector steps back over bytes that are already done.
        done = fold.run_bytes - S::BYTES;
    }
    let left = fold.run_bytes - done;
    take!(1, usize::from(left > 0), Some(left));
    debug_assert_eq!(done, fold.run_bytes);
}

/// From the first item of a lattice to its last.
#[inline(always)]
fn reach(axes: &[Axis]) -> usize {
    axes.iter().map(|(count, step)| (count - 1) * step).sum()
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
            if !partial || bytes.len() >= start + S::BYTES {
                s.store(planes[plane][vector], &mut bytes[start..])
            } else if start < bytes.len() {
                s.store_first(planes[plane][0], &mut bytes[start..])
            }
        }
    }
}

/// Outputs that [`slide`] makes at once.
const NEIGHBOURS: usize = 4;

#[inline(always)]
fn slides<S: Simd>(_: S, fold: &Fold) -> bool {
    fold.runs.1 == fold.members.1
        && fold.runs.0 >= NEIGHBOURS
        && fold.members.0 >= NEIGHBOURS
        && fold.run_bytes.is_multiple_of(S::BYTES)
}

/// A region that moves by one member shares most of them with its neighbours, so those are loaded
/// and combined once.
#[inline(always)]
fn slide<S: Simd>(
    s: S,
    fold: &Fold,
    source: &[u8],
    target: &mut [u8],
    combine: impl Fn(S::Vector, S::Vector) -> S::Vector,
) {
    let Fold { rows, runs: (runs, step), members: (members, _), run_bytes, .. } = *fold;
    let vectors = (run_bytes / S::BYTES, S::BYTES);
    // A last group that is not whole steps back over outputs that are already done.
    for (first, groups) in
        [(0, runs / NEIGHBOURS), (runs - NEIGHBOURS, usize::from(!runs.is_multiple_of(NEIGHBOURS)))]
    {
        if groups == 0 {
            break;
        }
        let axes = [(groups, NEIGHBOURS * step), rows, vectors, (members + NEIGHBOURS - 1, step)];
        let mut source = Lattice::new(&source[first * step..], axes, S::BYTES);
        let axes = [
            (groups, NEIGHBOURS * run_bytes),
            (rows.0, runs * run_bytes),
            vectors,
            (NEIGHBOURS, run_bytes),
        ];
        let mut target = LatticeMut::new(&mut target[first * run_bytes..], axes, S::BYTES);
        while source.left(0) > 0 {
            let (mut source, mut target) = (source.take(0), target.take(0));
            while source.left(1) > 0 {
                let (mut source, mut target) = (source.take(1), target.take(1));
                while source.left(2) > 0 {
                    let (mut source, mut target) = (source.take(2), target.take(2));
                    macro_rules! next {
                        () => {
                            s.load(source.take(3).first())
                        };
                    }
                    let (a, b, c, mut shared) = (next!(), next!(), next!(), next!());
                    while source.left(3) >= NEIGHBOURS {
                        shared = combine(shared, next!());
                    }
                    let (x, y, z) = (next!(), next!(), next!());
                    let (early, late) =
                        (combine(combine(b, c), shared), combine(shared, combine(x, y)));
                    for output in
                        [combine(a, early), combine(early, x), combine(c, late), combine(late, z)]
                    {
                        s.store(output, target.take(3).first());
                    }
                }
            }
        }
    }
}

/// A `Folder` for each lane operation that needs no particular order.
macro_rules! unordered {
    ($($(#[$doc:meta])* $name:ident = $operation:ident $(or $on_chip:expr)?;)*) => {$(
        $(#[$doc])*
        pub fn $name(fold: &Fold, source: &[u8], target: &mut [u8]) {
            $(if fold.backend.is_chip() {
                return $on_chip(fold, source, target);
            })?
            #[derive(Clone, Copy)]
            struct Lanewise;
            impl Reduction for Lanewise {
                const LIGHT: bool = true;

                #[inline(always)]
                fn reduce<S: Simd, const N: usize>(self, s: S, members: Members<S, N, 1>) -> [[S::Vector; N]; 1] {
                    let result = members.reduce(#[inline(always)] |a, b| s.$operation(a, b));
                    [result]
                }
            }
            dispatch!(fold.backend, bare s => if slides(s, fold) {
                s.enter(#[inline(always)] || slide(s, fold, source, target, #[inline(always)] |a, b| s.$operation(a, b)))
            } else {
                s.enter(#[inline(always)] || run::<_, _, 1, 1>(s, Lanewise, fold, source, target))
            });
        }
    )*};
}

unordered! {
    min_i32 = min_i32 or chip::fold_extremes::<false>;
    max_i32 = max_i32 or chip::fold_extremes::<true>;
    add_i32 = add_i32 or chip::fold_sums;
    min_f32 = min_f32;
    max_f32 = max_f32;
    min_u8 = min_u8;
    max_u8 = max_u8;
    /// The sums must fit, so that no half of a lane carries into the other.
    add_u16 = add_i32;
    /// For at most [`BATCH`] members. Backends may differ in the order of the additions.
    add_few_f32 = add_f32;
}

#[derive(Clone, Copy)]
struct FiniteExtreme<const LARGER: bool>;

impl<const LARGER: bool> Reduction for FiniteExtreme<LARGER> {
    const LIGHT: bool = true;

    #[inline(always)]
    fn reduce<S: Simd, const N: usize>(
        self,
        s: S,
        mut members: Members<S, N, 1>,
    ) -> [[S::Vector; N]; 1] {
        let (s, [mut extreme]) = (Unrolled::<S, N>(s), members.next());
        let mut magnitude = s.abs_f32(extreme);
        while members.count() > 0 {
            let [member] = members.next();
            extreme = if LARGER { s.max_f32(extreme, member) } else { s.min_f32(extreme, member) };
            magnitude = s.max_i32(magnitude, s.abs_f32(member));
        }
        [s.if_less_i32(magnitude, s.splat_f32(f32::INFINITY), extreme, magnitude)]
    }
}

/// The minimum or the maximum, which is finite only if all members are.
pub fn finite_extreme<const LARGER: bool>(fold: &Fold, source: &[u8], target: &mut [u8]) {
    dispatch!(fold.backend, s => run::<_, _, 1, 1>(s, FiniteExtreme::<LARGER>, fold, source, target));
}

/// The terms that a [`Total`] may take between flushes.
pub const BATCH: usize = 64;

/// A running `f32` sum whose error does not grow with the number of terms.
///
/// With `ORDER_FREE`, each term is split into a coarse and a fine part that both add up exactly, so
/// that any order of the same terms gives the same bits.
#[derive(Clone, Copy)]
pub struct Total<S: Simd, const ORDER_FREE: bool> {
    parts: [S::Vector; 2],
    /// Adding and subtracting these rounds a term to each part's grid.
    rounders: [S::Vector; 2],
}

impl<S: Simd, const ORDER_FREE: bool> Total<S, ORDER_FREE> {
    /// For `count` terms; with `ORDER_FREE`, none may exceed `bound` in magnitude.
    #[inline(always)]
    pub fn new(s: S, count: usize, bound: S::Vector) -> Self {
        let headroom = 4.0 * count.next_power_of_two() as f32;
        let coarse = s.mul_f32(s.and(bound, s.splat(0x7f80_0000)), s.splat_f32(1.5 * headroom));
        Self {
            parts: [s.zero(); 2],
            rounders: [coarse, s.mul_f32(coarse, s.splat_f32(headroom / (1 << 24) as f32))],
        }
    }

    #[inline(always)]
    pub fn add(&mut self, s: S, mut term: S::Vector) {
        if !ORDER_FREE {
            self.parts[0] = s.add_f32(self.parts[0], term);
            return;
        }
        for part in 0..2 {
            let rounded = s.sub_f32(s.add_f32(term, self.rounders[part]), self.rounders[part]);
            self.parts[part] = s.add_f32(self.parts[part], rounded);
            term = s.sub_f32(term, rounded);
        }
    }

    #[inline(always)]
    pub fn add_product<const FUSED: bool>(&mut self, s: S, a: S::Vector, b: S::Vector) {
        if FUSED && !ORDER_FREE {
            self.parts[0] = s.mul_add_f32(a, b, self.parts[0]);
        } else {
            self.add(s, s.mul_f32(a, b));
        }
    }

    /// Moves the batch into the second part, and keeps in the first what that addition lost.
    #[inline(always)]
    pub fn flush(&mut self, s: S) {
        if !ORDER_FREE {
            let sum = self.value(s);
            self.parts = [s.sub_f32(self.parts[0], s.sub_f32(sum, self.parts[1])), sum];
        }
    }

    #[inline(always)]
    pub fn value(&self, s: S) -> S::Vector {
        s.add_f32(self.parts[0], self.parts[1])
    }
}

#[derive(Clone, Copy)]
struct Add<const ORDER_FREE: bool>;

impl<const ORDER_FREE: bool> Reduction for Add<ORDER_FREE> {
    const LIGHT: bool = !ORDER_FREE;

    #[inline(always)]
    fn reduce<S: Simd, const N: usize>(
        self,
        s: S,
        mut members: Members<S, N, 1>,
    ) -> [[S::Vector; N]; 1] {
        let bound = if ORDER_FREE {
            members.reduce(
                #[inline(always)]
                |a, b| s.max_i32(s.abs_f32(a), s.abs_f32(b)),
            )
        } else {
            [s.zero(); N]
        };
        let s = Unrolled::<S, N>(s);
        let mut total = Total::<_, ORDER_FREE>::new(s, members.count(), bound);
        while members.count() > 0 {
            let later = members.count().saturating_sub(BATCH);
            while members.count() > later {
                total.add(s, members.next()[0]);
            }
            if later > 0 {
                total.flush(s);
            }
        }
        [total.value(s)]
    }
}

pub fn add_f32(fold: &Fold, source: &[u8], target: &mut [u8]) {
    dispatch!(fold.backend, s => run::<_, _, 1, 1>(s, Add::<false>, fold, source, target));
}

/// A sum whose bits do not depend on the members' order.
pub fn add_f32_in_any_order(fold: &Fold, source: &[u8], target: &mut [u8]) {
    dispatch!(fold.backend, s => run::<_, _, 1, 1>(s, Add::<true>, fold, source, target));
}
