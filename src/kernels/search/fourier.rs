//! Fourier transforms of as many complex sequences at once as a vector has lanes.
//!
//! A *point* is a vector of real parts and a vector of imaginary parts, and a *line* is a power of
//! two of points. A spectrum is left in bit-reversed order, which a product does not mind: each
//! pass splits remainders modulo `x^4q - r^4` into four, so a whole block has one root `r`.

use bytemuck::{must_cast_slice, must_cast_slice_mut};

use crate::kernels::math::bytes_of;
use crate::simd::{Backend, MAX_LANES, Simd, dispatch};

/// A block's root, its square and its cube, each as a real and an imaginary part.
pub type Roots = [[f32; 2]; 3];

type Point<S> = [<S as Simd>::Vector; 2];

#[derive(Clone, Copy)]
pub struct Fourier<'a> {
    pub backend: Backend,
    pub lanes: usize,
    roots: &'a [Roots],
}

impl<'a> Fourier<'a> {
    /// For lines of up to four times as many points as there is room for `roots`.
    pub fn new(backend: Backend, roots: &'a mut [Roots]) -> Self {
        for (block, roots) in roots.iter_mut().enumerate() {
            let turns = f64::from((block as u32).reverse_bits()) / (4u64 << 32) as f64;
            let (sin, cos) = libm::sincos(core::f64::consts::TAU * turns);
            let times_root = |[re, im]: [f64; 2]| [re * cos - im * sin, re * sin + im * cos];
            let square = times_root([cos, sin]);
            *roots = [[cos, sin], square, times_root(square)].map(|root| root.map(|x| x as f32));
        }
        Self { backend, lanes: backend.lanes(), roots }
    }

    /// The numbers in a point.
    pub const fn point(&self) -> usize {
        2 * self.lanes
    }

    #[cfg_attr(on_demand, inline)]
    pub fn forward(&self, line: &mut [f32]) {
        let parts = self.outer_pass_parts(line);
        if parts == 2 {
            self.halve(line)
        } else {
            self.pass::<false>(line, &self.roots[..1])
        }
        // A part at a time, while it is in the cache.
        for (index, part) in line.chunks_exact_mut(line.len() / parts).enumerate() {
            for blocks in (0..(part.len() / self.point()).ilog2()).step_by(2).map(|bit| 1 << bit) {
                self.pass::<false>(part, &self.roots[index * blocks..][..blocks]);
            }
        }
    }

    /// Undoes [`forward`](Self::forward), but for a factor of the number of points.
    #[cfg_attr(on_demand, inline)]
    pub fn inverse(&self, line: &mut [f32]) {
        let parts = self.outer_pass_parts(line);
        for (index, part) in line.chunks_exact_mut(line.len() / parts).enumerate() {
            for bit in (0..(part.len() / self.point()).ilog2()).step_by(2).rev() {
                self.pass::<true>(part, &self.roots[index << bit..][..1 << bit]);
            }
        }
        if parts == 2 { self.halve(line) } else { self.pass::<true>(line, &self.roots[..1]) }
    }

    fn outer_pass_parts(&self, line: &[f32]) -> usize {
        if (line.len() / self.point()).ilog2() % 2 == 1 { 2 } else { 4 }
    }

    /// Replaces the halves by their sum and their difference.
    #[cfg_attr(on_demand, inline)]
    fn halve(&self, line: &mut [f32]) {
        let (low, high) = line.split_at_mut(line.len() / 2);
        dispatch!(self.backend, s => for (low, high) in points(s, low).zip(points(s, high)) {
            let [sum, difference] = butterfly(s, load(s, low), load(s, high));
            store(s, sum, low);
            store(s, difference, high);
        });
    }

    /// One block of the line for each of `roots`.
    #[cfg_attr(on_demand, inline)]
    fn pass<const INVERSE: bool>(&self, line: &mut [f32], roots: &[Roots]) {
        let (block, point) = (line.len() / roots.len(), self.point());
        dispatch!(self.backend, s => if block == 4 * point {
            // With a constant length, the shortest blocks lose their inner loop.
            blocks::<_, INVERSE>(s, line, 8 * s.lanes(), roots);
        } else {
            blocks::<_, INVERSE>(s, line, block, roots);
        });
    }

    /// Multiplies `line` by the conjugate of `spectrum`, and adds `earlier` unless that is empty.
    #[cfg_attr(on_demand, inline)]
    pub fn multiply(&self, line: &mut [f32], spectrum: &[f32], earlier: &[f32]) {
        dispatch!(self.backend, s => {
            let point = 2 * s.lanes();
            let mut earlier = earlier.chunks_exact(point);
            for (target, factor) in points(s, line).zip(spectrum.chunks_exact(point)) {
                let mut product = times::<_, true>(s, load(s, target), load(s, factor));
                if let Some(earlier) = earlier.next() {
                    product = butterfly(s, product, load(s, earlier))[0];
                }
                store(s, product, target);
            }
        });
    }

    /// Transposes `count` squares of as many points as there are lanes. Each side's squares start
    /// its stride apart.
    #[cfg_attr(on_demand, inline)]
    pub fn transpose(&self, from: (&[f32], usize), to: (&mut [f32], usize), count: usize) {
        let ((from, from_stride), (to, to_stride)) = (from, to);
        dispatch!(self.backend, s => for square in 0..count {
            let (lanes, len) = (s.lanes(), 2 * s.lanes() * s.lanes());
            let from: &[u8] = must_cast_slice(&from[square * from_stride..][..len]);
            let to: &mut [u8] = must_cast_slice_mut(&mut to[square * to_stride..][..len]);
            for part in 0..2 {
                let mut vectors = [s.zero(); MAX_LANES];
                for index in 0..lanes {
                    vectors[index] = s.load(&from[(2 * index + part) * bytes_of(s)..]);
                }
                for _ in 0..lanes.ilog2() {
                    let before = vectors;
                    for index in 0..lanes / 2 {
                        [vectors[2 * index], vectors[2 * index + 1]] =
                            s.interleave(before[index], before[index + lanes / 2]);
                    }
                }
                for index in 0..lanes {
                    s.store(vectors[index], &mut to[(2 * index + part) * bytes_of(s)..]);
                }
            }
        });
    }
}

#[inline(always)]
fn blocks<S: Simd, const INVERSE: bool>(s: S, line: &mut [f32], len: usize, roots: &[Roots]) {
    for (block, roots) in line.chunks_exact_mut(len).zip(roots) {
        let mut factors = [[s.zero(); 2]; 3];
        for power in 0..3 {
            factors[power] = [s.splat_f32(roots[power][0]), s.splat_f32(roots[power][1])];
        }
        let (low, high) = block.split_at_mut(len / 2);
        let ((a, b), (c, d)) = (low.split_at_mut(len / 4), high.split_at_mut(len / 4));
        for ((a, b), (c, d)) in points(s, a).zip(points(s, b)).zip(points(s, c).zip(points(s, d))) {
            let four = [load(s, a), load(s, b), load(s, c), load(s, d)];
            let four = if INVERSE { join(s, four, factors) } else { split(s, four, factors) };
            store(s, four[0], a);
            store(s, four[1], b);
            store(s, four[2], c);
            store(s, four[3], d);
        }
    }
}

/// A cubic's values at `r`, `-r`, `ir` and `-ir`.
#[inline(always)]
fn split<S: Simd>(s: S, [a, b, c, d]: [Point<S>; 4], [r, r2, r3]: [Point<S>; 3]) -> [Point<S>; 4] {
    let [even, even_turned] = butterfly(s, a, times::<S, false>(s, c, r2));
    let [odd, [re, im]] = butterfly(s, times::<S, false>(s, b, r), times::<S, false>(s, d, r3));
    let ([first, second], [sum, difference]) =
        (butterfly(s, even, odd), butterfly(s, even_turned, [im, re]));
    [first, second, [difference[0], sum[1]], [sum[0], difference[1]]]
}

/// Four times the cubic that has these values.
#[inline(always)]
fn join<S: Simd>(s: S, [a, b, c, d]: [Point<S>; 4], [r, r2, r3]: [Point<S>; 3]) -> [Point<S>; 4] {
    let ([even, odd], [even_turned, [re, im]]) = (butterfly(s, a, b), butterfly(s, c, d));
    let ([constant, square], [sum, difference]) =
        (butterfly(s, even, even_turned), butterfly(s, odd, [im, re]));
    [
        constant,
        times::<S, true>(s, [sum[0], difference[1]], r),
        times::<S, true>(s, square, r2),
        times::<S, true>(s, [difference[0], sum[1]], r3),
    ]
}

#[inline(always)]
fn butterfly<S: Simd>(s: S, a: Point<S>, b: Point<S>) -> [Point<S>; 2] {
    [[s.add_f32(a[0], b[0]), s.add_f32(a[1], b[1])], [s.sub_f32(a[0], b[0]), s.sub_f32(a[1], b[1])]]
}

/// The product of `a` with `b`, or with its conjugate.
#[inline(always)]
fn times<S: Simd, const CONJUGATE: bool>(s: S, a: Point<S>, b: Point<S>) -> Point<S> {
    let negated = s.xor(b[1], s.splat_f32(-0.0));
    let [up, down] = if CONJUGATE { [negated, b[1]] } else { [b[1], negated] };
    [
        s.mul_add_f32(a[1], down, s.mul_f32(a[0], b[0])),
        s.mul_add_f32(a[0], up, s.mul_f32(a[1], b[0])),
    ]
}

#[inline(always)]
fn points<S: Simd>(_: S, line: &mut [f32]) -> core::slice::ChunksExactMut<'_, f32> {
    line.chunks_exact_mut(2 * S::LANES)
}

#[inline(always)]
fn load<S: Simd>(s: S, point: &[f32]) -> Point<S> {
    [s.load(must_cast_slice(point)), s.load(must_cast_slice(&point[S::LANES..]))]
}

#[inline(always)]
fn store<S: Simd>(s: S, [re, im]: Point<S>, point: &mut [f32]) {
    s.store(re, must_cast_slice_mut(point));
    s.store(im, must_cast_slice_mut(&mut point[S::LANES..]));
}
