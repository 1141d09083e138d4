//! The front of the comparison kernels: the one place where typed operands become jobs.

use core::marker::PhantomData;

use bytemuck::{Pod, cast, must_cast_slice, must_cast_slice_mut};

use super::catalog::{self, Kernel, SingleKernel};
use super::energy::{Energies, Energy};
use super::job::{BLOCK, EXACT_SQUARES, Grid, Job, Layout, Parameters, Single, Window};
use super::operands::{Patch, Placements, Templates};
use super::orders;
use super::pieces::{Joiner, LONG_LINE};
use super::readout::{Readout, Writers};
use crate::element::{Kind, Number};
use crate::simd::{Backend, CHIP, Response};

/// One way to compare patches with templates of `C`; [`select`](super::select) makes them.
#[derive(Clone, Copy)]
pub struct Comparison<'a, C> {
    pub(super) kernel: Kernel,
    /// `None` spares a short call from building them on the stack.
    pub(super) parameters: Option<Parameters<'a>>,
    /// Low bits that sums of pieces give up.
    pub(super) shift: u32,
    pub(super) energies: Option<Energies>,
    /// Whether templates that are stored one by one read them too, and not only blocks.
    pub singles_take_energies: bool,
    /// Turns one pose's dot products into cosines.
    pub(super) normalise: Option<fn(&Job, &Layout, &mut [u32])>,
    /// What the responses mean.
    pub readout: Readout,
    pub writers: Writers,
    pub(super) coefficient: PhantomData<C>,
}

/// The buffers of [`Comparison::compare`].
pub struct Room<'a> {
    /// For each placement, pose and template, in whole blocks.
    pub responses: &'a mut [Response],
    /// [`spare_planes`](super::spare_planes) times as long.
    pub spare: &'a mut [Response],
    /// One for each placement; empty if none were [found](Comparison::find_energies).
    pub energies: &'a [Energy],
}

impl<C: Number> Comparison<'_, C> {
    #[inline(always)]
    pub(super) fn parameters(&self) -> &Parameters<'_> {
        self.parameters.as_ref().unwrap_or(&Parameters::NONE)
    }

    /// Fills `energies`, one for each placement, if this comparison takes any. `lines` has one for each
    /// column of placements and line of the map, in whole blocks, and the spare planes of such a line.
    #[inline(always)]
    pub fn find_energies<T>(
        &self,
        backend: Backend,
        placements: &Placements<T>,
        energies: &mut [Energy],
        lines: &mut [Energy],
    ) {
        if let (Some(find), false) = (self.energies, energies.is_empty()) {
            let parameters = Parameters { shift: self.shift, ..*self.parameters() };
            let job = Job::new(backend, placements.grid, placements.window, &parameters);
            find(&job, must_cast_slice_mut(energies), must_cast_slice_mut(lines));
        }
    }

    /// Compares every placement with every pose of every template. For blocks, the map must extend
    /// to the end of the last placement's last word.
    #[inline(always)]
    pub fn compare<T: Pod>(
        &self,
        backend: Backend,
        placements: &Placements<T>,
        templates: &Templates<C>,
        Room { responses, spare, energies }: Room,
    ) {
        const { assert!(size_of::<T>() == size_of::<C>()) };
        let (Templates { layout, poses, .. }, depth) = (*templates, templates.depth());
        let parameters = Parameters { shift: self.shift, ..*self.parameters() };
        let mut job = Job::new(backend, placements.grid, placements.window, &parameters);
        (job.energies, job.response_step) = (must_cast_slice(energies), poses.0 * depth);
        job.poses = (if depth == 1 { poses.0 } else { 1 }, poses.1);
        let len = (placements.count() * job.response_step).next_multiple_of(BLOCK);
        let totals = must_cast_slice_mut(&mut responses[..len]);
        let Kernel { blocks, single, joiner, .. } = self.kernel;
        let in_any_layout = (self.readout.integer || self.normalise.is_some())
            && (self.energies.is_none() || !energies.is_empty());
        joiner.run(
            &mut job,
            depth == 1,
            [totals, must_cast_slice_mut(spare)],
            #[inline(always)]
            |job, responses| match layout {
                Layout::Single(template)
                    if const { !CHIP && size_of::<C>() == 1 } && in_any_layout =>
                {
                    orders::poses::run(&self.kernel, job, &template, responses)
                }
                Layout::Single(template) => single(job, &template, responses),
                Layout::Blocks(first) => (0..poses.0).for_each(|pose| {
                    blocks(job, &first.moved(pose * poses.1), &mut responses[pose * depth..])
                }),
            },
        );
        let Some(normalise) = self.normalise else { return };
        for pose in 0..poses.0 {
            let layout = layout.moved(pose * poses.1, placements.window);
            normalise(&job, &layout, &mut totals[pose * depth..]);
        }
    }

    /// Whether vectors of this length are [short](Self::short_pair).
    #[inline(always)]
    pub fn is_short(len: usize) -> bool {
        // Sixteen accumulators, as the narrow backends have, would each add too many floats.
        let narrow = || C::KIND == Kind::F32 && Backend::current().lanes() < 8;
        let bytes = len.saturating_mul(size_of::<C>());
        size_of::<C>() != 2 && (bytes <= 1 << 13 || (bytes <= 1 << 14 && !narrow()))
    }

    /// The response of two vectors that one piece can sum, in a single jump.
    #[inline(always)]
    pub fn short_pair<T: Pod>(&self, a: &[T], b: &[C]) -> Response {
        cast((self.kernel.pair)(must_cast_slice(a), must_cast_slice(b), self.parameters()))
    }

    /// The response of two patches of one shape. For sums of integers, use [`exact_sum`](Self::exact_sum).
    #[inline(always)]
    pub fn pair<T: Pod>(&self, a: Patch<T>, b: Patch<C>) -> Response {
        if a.lines == 1 && Self::is_short(a.line_len) {
            return self.short_pair(a.elements, b.elements);
        }
        join_pieces(self.kernel.single, self.kernel.joiner, self.parameters(), &Pair::new(a, b))
    }

    /// The sum over two patches of one shape, for a comparison that adds integers.
    #[inline(always)]
    pub fn exact_sum<T: Pod>(&self, a: Patch<T>, b: Patch<C>) -> i64 {
        if a.lines == 1 && Self::is_short(a.line_len) {
            return self.short_pair(a.elements, b.elements).sum().into();
        }
        add_pieces(self.kernel.single, self.parameters(), &Pair::new(a, b))
    }

    /// Compares a [short](Self::is_short) query with each of `examples`, well enough for a
    /// [`Sieve`](super::sieve::Sieve). It may fill `responses` to a whole block.
    #[inline]
    pub fn screen(
        &self,
        backend: Backend,
        examples: &Placements<C>,
        query: &[C],
        responses: &mut [Response],
    ) {
        let (mut bytes, mut padded) = (must_cast_slice::<C, u8>(query), None);
        if !bytes.len().is_multiple_of(4) && bytes.len() < 4 * LONG_LINE {
            let padded = padded.insert([0; 4 * LONG_LINE]);
            padded[..bytes.len()].copy_from_slice(bytes);
            bytes = padded;
        }
        let job = Job::new(backend, examples.grid, examples.window, self.parameters());
        let template = Single { bytes, line_stride: 0, header: 0 };
        (self.kernel.single)(&job, &template, must_cast_slice_mut(responses));
    }
}

/// A dot product that fits an `i32`. It names the kernel for pairs alone, so no other is compiled.
#[inline(always)]
pub fn product_of_bytes(pixels: &[u8], weights: &[i8]) -> i32 {
    catalog::u8_product::pair(pixels, must_cast_slice(weights), &Parameters::NONE).to_bits() as i32
}

/// Two patches, as a layer of one placement and one template.
struct Pair<'a> {
    grid: Grid<'a>,
    window: Window,
    template: Single<'a>,
}

impl<'a> Pair<'a> {
    #[inline(always)]
    fn new<A: Pod, B: Pod>(a: Patch<'a, A>, b: Patch<'a, B>) -> Self {
        let line_stride = b.line_stride * size_of::<B>();
        let template = Single { bytes: must_cast_slice(b.elements), line_stride, header: 0 };
        Self { grid: Placements::new(a, (1, 0), (1, 0)).grid, window: a.window(), template }
    }
}

#[cfg_attr(on_demand, inline)]
fn join_pieces(
    kernel: SingleKernel,
    joiner: Joiner,
    parameters: &Parameters,
    pair: &Pair,
) -> Response {
    let mut job = Job::new(Backend::current(), pair.grid, pair.window, parameters);
    let mut totals = [0; BLOCK];
    joiner.run(&mut job, true, [&mut totals, &mut [0; 3 * BLOCK]], |job, response| {
        kernel(job, &pair.template, response)
    });
    cast(totals[0])
}

/// Adds up pieces that each fit an `i32`.
#[cfg_attr(on_demand, inline)]
fn add_pieces(kernel: SingleKernel, parameters: &Parameters, pair: &Pair) -> i64 {
    let job = Job::new(Backend::current(), pair.grid, pair.window, parameters);
    let first = job.window.first_piece(EXACT_SQUARES / 4);
    let pieces = core::iter::successors(Some(first), |piece| job.window.next_piece(first, *piece));
    let sums = pieces.map(|piece| {
        let mut sum = [0];
        kernel(&Job { piece, ..job }, &pair.template, &mut sum);
        i64::from(sum[0] as i32)
    });
    sums.sum()
}
