//! Folds whose members may be combined in any order: extremes, integer sums and short float sums.

use super::{Fold, Members, Reduction, run};
use crate::kernels::chip;
use crate::simd::{CHIP, Lattice, LatticeMut, Simd, Unrolled, dispatch};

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
        #[cfg_attr(on_demand, inline)]
        pub fn $name(fold: &Fold, source: &[u8], target: &mut [u8]) {
            $(if const { CHIP } {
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
    #[cfg(chip)]
    add_u16 = add_i32;
    /// For at most [`BATCH`](super::BATCH) members. Backends may differ in the order of the additions.
    add_few_f32 = add_f32;
}

#[cfg(not(chip))]
pub use add_i32 as add_u16;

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
        // A number less itself is 0 if it is finite, and else NaN, which the largest bytes keep.
        let mut flaw = s.sub_f32(extreme, extreme);
        while members.count() > 0 {
            let [member] = members.next();
            extreme = if LARGER { s.max_f32(extreme, member) } else { s.min_f32(extreme, member) };
            flaw = s.max_u8(flaw, s.sub_f32(member, member));
        }
        [s.sub_f32(extreme, flaw)]
    }
}

/// The minimum or the maximum, which is finite only if all members are.
pub fn finite_extreme<const LARGER: bool>(fold: &Fold, source: &[u8], target: &mut [u8]) {
    dispatch!(fold.backend, s => run::<_, _, 1, 1>(s, FiniteExtreme::<LARGER>, fold, source, target));
}
