//! What the loop orders share: each step's weight, and the step itself for several placements.

use crate::kernels::job::{Job, Parameters};
use crate::kernels::terms::{Cost, Sum, Term};
use crate::simd::{Simd, Unrolled};

/// The weights of a piece's steps, each in every lane.
pub struct Weights<'a, S: Simd, T> {
    pub s: S,
    pub term: T,
    pub job: &'a Job<'a>,
    /// The uniform measure's weights of a whole step and of a line's last one.
    unit: [S::Vector; 2],
    tail_mask: u32,
}

impl<'a, S: Simd, T: Term> Weights<'a, S, T> {
    #[inline(always)]
    pub fn new(s: S, job: &'a Job<'a>) -> Self {
        let tail_mask = if T::ELEMENT_BYTES == 4 {
            u32::MAX
        } else {
            u32::MAX >> (8 * (job.window.bytes_in(job.piece).wrapping_neg() % 4))
        };
        let unit = unit_weight::<T>(job.parameters);
        Self {
            s,
            term: T::new(job.parameters),
            job,
            unit: [s.splat(unit), s.splat(unit & tail_mask)],
            tail_mask,
        }
    }

    /// The bytes of a step that lie in the window.
    #[inline(always)]
    pub fn bytes(&self, last: bool) -> usize {
        if last { self.tail_mask.count_ones() as usize / 8 } else { 4 }
    }

    /// `line` and `step` count from the piece's corner.
    #[inline(always)]
    pub fn of_step(&self, line: usize, step: usize, last: bool) -> S::Vector {
        let Job { parameters, window, piece, .. } = self.job;
        if const { T::WEIGHTED } && !parameters.weights.is_empty() {
            let weights = word_at(
                parameters.weights,
                (piece.first_line + line) * window.line_bytes + 4 * (piece.first_step + step),
            );
            self.term.weigh(
                self.s,
                self.s.splat(if last { weights & self.tail_mask } else { weights }),
                parameters,
            )
        } else if last {
            self.unit[1]
        } else {
            self.unit[0]
        }
    }
}

/// One step for `N` placements. A heavy term's long chains are interleaved, lest the CPU's scheduler
/// fill with instructions that wait.
#[inline(always)]
pub fn add_to_each<S: Simd, T: Term, const N: usize>(
    weights: &Weights<S, T>,
    mut sums: [Sum<S>; N],
    pixels: [S::Vector; N],
    [template, weight]: [S::Vector; 2],
    last: bool,
) -> [Sum<S>; N] {
    let (s, term, bytes) = (weights.s, weights.term, weights.bytes(last));
    if const { !matches!(T::COST, Cost::Heavy) } {
        for place in 0..N {
            sums[place] = term.add_first(s, sums[place], pixels[place], template, weight, bytes);
        }
        return sums;
    }
    let mut chains: [[S::Vector; N]; 2] = bytemuck::Zeroable::zeroed();
    for place in 0..N {
        [chains[0][place], chains[1][place]] = sums[place];
    }
    chains = term.add_first(Unrolled::<S, N>(s), chains, pixels, [template; N], [weight; N], bytes);
    for place in 0..N {
        sums[place] = [chains[0][place], chains[1][place]];
    }
    sums
}

/// For floats this is a 1 that the compiler cannot see, lest it undo a product that is there on purpose.
#[inline(always)]
pub fn unit_weight<T: Term>(parameters: &Parameters) -> u32 {
    if T::ELEMENT_BYTES == 4 { parameters.weight_scale.to_bits() } else { T::UNIT_WEIGHT }
}

/// The four bytes at `offset`, with zeros for any past the end.
#[inline(always)]
pub fn word_at(bytes: &[u8], offset: usize) -> u32 {
    match bytes[offset..].first_chunk() {
        Some(word) => u32::from_le_bytes(*word),
        None => bytes[offset..].iter().rfold(0, |word, byte| word << 8 | u32::from(*byte)),
    }
}
