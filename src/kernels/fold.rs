//! Pooling along one axis: each output is a function of evenly spaced members.

use crate::simd::{Backend, Simd, dispatch};

/// Byte `i` of run `r` of the output comes from the members at `r * run_step + m * member_step + i`.
/// The runs are written back to back.
#[derive(Clone, Copy)]
pub struct Fold {
    pub backend: Backend,
    pub members: usize,
    pub member_step: usize,
    /// Where the members start when they lie in a ring; sums go oldest first, to round alike in every row.
    pub first_member: usize,
    pub runs: usize,
    pub run_step: usize,
    pub run_bytes: usize,
    /// The sharpness of [soft pooling](super::soft).
    pub beta: f32,
}

/// A kernel that folds its second argument into its third.
pub type Folder = fn(&Fold, &[u8], &mut [u8]);

impl Fold {
    pub fn new(backend: Backend, members: usize, member_step: usize, run_bytes: usize) -> Self {
        Self {
            backend,
            members,
            member_step,
            first_member: 0,
            runs: 1,
            run_step: 0,
            run_bytes,
            beta: 0.0,
        }
    }

    /// Touching runs become one, so that short ones still fill the lanes.
    pub fn repeated(self, runs: usize, run_step: usize) -> Self {
        if run_step == self.run_bytes {
            Self { run_bytes: runs * self.run_bytes, ..self }
        } else {
            Self { runs, run_step, ..self }
        }
    }
}

/// The members of `N` neighbouring output vectors, of which the last may be `partial` bytes long.
#[derive(Clone, Copy)]
pub struct Members<'a, S, const N: usize> {
    s: S,
    pub fold: &'a Fold,
    bytes: &'a [u8],
    partial: Option<usize>,
}

impl<S: Simd, const N: usize> Members<'_, S, N> {
    /// Member `index`, from `offset` bytes further on.
    #[inline(always)]
    pub fn load(&self, index: usize, offset: usize) -> [S::Vector; N] {
        let bytes = &self.bytes[index * self.fold.member_step + offset..];
        if let Some(len) = self.partial {
            return [self.s.load_first(bytes, len); N];
        }
        let (bytes, mut vectors) = (&bytes[..N * S::BYTES], [self.s.zero(); N]);
        for vector in 0..N {
            vectors[vector] = self.s.load(&bytes[vector * S::BYTES..]);
        }
        vectors
    }

    /// The index of the member of this age.
    #[inline(always)]
    pub fn by_age(&self, age: usize) -> usize {
        let index = self.fold.first_member + age;
        if index < self.fold.members { index } else { index - self.fold.members }
    }

    /// Combines all members, in no particular order.
    #[inline(always)]
    pub fn reduce(&self, combine: impl Fn(S::Vector, S::Vector) -> S::Vector) -> [S::Vector; N] {
        let mut result = self.load(0, 0);
        for index in 1..self.fold.members {
            let member = self.load(index, 0);
            for vector in 0..N {
                result[vector] = combine(result[vector], member[vector]);
            }
        }
        result
    }

    /// Writes the outputs, `offset` bytes into `target`.
    #[inline(always)]
    pub fn store(&self, vectors: [S::Vector; N], target: &mut [u8], offset: usize) {
        if let Some(len) = self.partial {
            return self.s.store_first(vectors[0], &mut target[offset..][..len]);
        }
        let target = &mut target[offset..][..N * S::BYTES];
        for vector in 0..N {
            self.s.store(vectors[vector], &mut target[vector * S::BYTES..]);
        }
    }
}

/// What a fold computes.
pub trait Reduction {
    /// Whether four vectors at a time fit the registers.
    const LIGHT: bool;

    fn reduce<S: Simd, const N: usize>(s: S, members: Members<S, N>, target: &mut [u8]);
}

#[inline(always)]
pub fn run<S: Simd, R: Reduction>(s: S, fold: &Fold, source: &[u8], target: &mut [u8]) {
    let fold = &{ *fold };
    for run in 0..fold.runs {
        let (source, target) =
            (&source[run * fold.run_step..], &mut target[run * fold.run_bytes..]);
        let mut at = 0;
        macro_rules! take {
            ($vectors:literal, $partial:expr) => {{
                let members =
                    Members::<S, $vectors> { s, fold, bytes: &source[at..], partial: $partial };
                R::reduce(s, members, &mut target[at..]);
                at += $vectors * S::BYTES;
            }};
        }
        while const { R::LIGHT } && at + 4 * S::BYTES <= fold.run_bytes {
            take!(4, None);
        }
        while const { S::LANES > 1 } && at + 2 * S::BYTES <= fold.run_bytes {
            take!(2, None);
        }
        while at < fold.run_bytes {
            take!(1, Some((fold.run_bytes - at).min(S::BYTES)));
        }
    }
}

/// A `Folder` for each lane operation that needs no particular order.
macro_rules! unordered {
    ($($operation:ident),*) => {$(
        pub fn $operation(fold: &Fold, source: &[u8], target: &mut [u8]) {
            struct Lanewise;
            impl Reduction for Lanewise {
                const LIGHT: bool = true;

                #[inline(always)]
                fn reduce<S: Simd, const N: usize>(s: S, members: Members<S, N>, target: &mut [u8]) {
                    members.store(members.reduce(#[inline(always)] |a, b| s.$operation(a, b)), target, 0);
                }
            }
            dispatch!(fold.backend, s => run::<_, Lanewise>(s, fold, source, target));
        }
    )*};
}

unordered!(min_i32, max_i32, min_f32, max_f32, min_u8, max_u8, add_i32);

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
    /// After this many terms, call [`Total::flush`].
    pub const BATCH: usize = 64;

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

struct Add<const ORDER_FREE: bool>;

impl<const ORDER_FREE: bool> Reduction for Add<ORDER_FREE> {
    const LIGHT: bool = !ORDER_FREE;

    #[inline(always)]
    fn reduce<S: Simd, const N: usize>(s: S, members: Members<S, N>, target: &mut [u8]) {
        let count = members.fold.members;
        let mut totals = [Total::<S, ORDER_FREE>::new(s, count, s.zero()); N];
        if ORDER_FREE {
            let bounds = members.reduce(
                #[inline(always)]
                |a, b| s.max_i32(s.abs_f32(a), s.abs_f32(b)),
            );
            for vector in 0..N {
                totals[vector] = Total::new(s, count, bounds[vector]);
            }
        }
        for age in 0..count {
            let member = members.load(members.by_age(age), 0);
            for vector in 0..N {
                totals[vector].add(s, member[vector]);
            }
            if (age + 1) % Total::<S, ORDER_FREE>::BATCH == 0 {
                for vector in 0..N {
                    totals[vector].flush(s);
                }
            }
        }
        let mut sums = [s.zero(); N];
        for vector in 0..N {
            sums[vector] = totals[vector].value(s);
        }
        members.store(sums, target, 0);
    }
}

pub fn add_f32(fold: &Fold, source: &[u8], target: &mut [u8]) {
    dispatch!(fold.backend, s => run::<_, Add<false>>(s, fold, source, target));
}

/// A sum whose bits do not depend on the members' order.
pub fn add_f32_in_any_order(fold: &Fold, source: &[u8], target: &mut [u8]) {
    dispatch!(fold.backend, s => run::<_, Add<true>>(s, fold, source, target));
}
