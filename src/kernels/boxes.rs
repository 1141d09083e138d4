//! Means of small regions in one fold: a member's planes are the lines under it.
//!
//! From `LINES` lines come `ROWS` rows of means, each one line below the last. They share their
//! loads, which straddle cache lines and so set the pace.

use super::fold::{Fold, Members, Planes, Reduction, run};
use super::halves::{ByteSums, Divisor};
use crate::simd::{Simd, Unrolled, dispatch};

/// How one type of element is averaged.
trait Average: Copy {
    type Sum<S: Simd>: Copy;

    fn start<S: Simd>(s: S, member: S::Vector) -> Self::Sum<S>;
    fn add<S: Simd>(s: S, a: Self::Sum<S>, b: Self::Sum<S>) -> Self::Sum<S>;
    fn mean<S: Simd>(self, s: S, sum: Self::Sum<S>) -> S::Vector;
}

/// Floats, by their number.
impl Average for f32 {
    type Sum<S: Simd> = S::Vector;

    #[inline(always)]
    fn start<S: Simd>(_: S, member: S::Vector) -> S::Vector {
        member
    }

    #[inline(always)]
    fn add<S: Simd>(s: S, a: S::Vector, b: S::Vector) -> S::Vector {
        s.add_f32(a, b)
    }

    #[inline(always)]
    fn mean<S: Simd>(self, s: S, sum: S::Vector) -> S::Vector {
        s.div_f32(sum, s.splat_f32(self))
    }
}

impl Average for Divisor {
    type Sum<S: Simd> = ByteSums<S>;

    #[inline(always)]
    fn start<S: Simd>(s: S, member: S::Vector) -> ByteSums<S> {
        ByteSums::of(s, member)
    }

    #[inline(always)]
    fn add<S: Simd>(s: S, a: ByteSums<S>, b: ByteSums<S>) -> ByteSums<S> {
        a.plus(s, b)
    }

    #[inline(always)]
    fn mean<S: Simd>(self, s: S, sum: ByteSums<S>) -> S::Vector {
        sum.means(s, self)
    }
}

impl<A: Average, const LINES: usize, const ROWS: usize> Reduction<LINES, ROWS> for A {
    const LIGHT: bool = false;
    const TARGET: Planes = Planes::Rows;

    #[inline(always)]
    fn reduce<S: Simd, const N: usize>(
        self,
        s: S,
        mut members: Members<S, N, LINES>,
    ) -> [[S::Vector; N]; ROWS] {
        let (s, first) = (Unrolled::<S, N>(s), members.next());
        let mut lines = [A::start(s, first[0]); LINES];
        for line in 1..LINES {
            lines[line] = A::start(s, first[line]);
        }
        while members.count() > 0 {
            let member = members.next();
            for line in 0..LINES {
                lines[line] = A::add(s, lines[line], A::start(s, member[line]));
            }
        }
        let mut means = [s.zero(); ROWS];
        for row in 0..ROWS {
            let mut sum = lines[row];
            for below in 1..LINES + 1 - ROWS {
                sum = A::add(s, sum, lines[row + below]);
            }
            means[row] = self.mean(s, sum);
        }
        means
    }
}

pub fn of_floats<const LINES: usize, const ROWS: usize>(
    fold: &Fold,
    source: &[u8],
    target: &mut [u8],
) {
    let count = ((LINES + 1 - ROWS) * fold.members.0) as f32;
    dispatch!(fold.backend, s => run::<_, _, LINES, ROWS>(s, count, fold, source, target));
}

/// The regions must be of a size that has a [`Divisor`].
pub fn of_bytes<const LINES: usize, const ROWS: usize>(
    fold: &Fold,
    source: &[u8],
    target: &mut [u8],
) {
    let Some(divisor) = Divisor::new((LINES + 1 - ROWS) * fold.members.0) else { unreachable!() };
    dispatch!(fold.backend, s => run::<_, _, LINES, ROWS>(s, divisor, fold, source, target));
}
