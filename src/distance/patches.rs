//! Running a kernel on two patches of any size and stride.

use bytemuck::must_cast_slice;

use crate::element::Number;
use crate::error::{Error, Result, ensure};
use crate::kernels::catalog::{F32_LARGEST, Kernel, SHORT_PAIR};
use crate::kernels::job::{BLOCK, EXACT_SQUARES, Job, Parameters, Placements, Single, Window};
use crate::kernels::pieces::Joiner;
use crate::map::MapView;
use crate::simd::Backend;

/// Two patches as bytes, each with its line stride.
#[derive(Clone, Copy)]
pub(super) struct Patches<'a> {
    sides: [(&'a [u8], usize); 2],
    window: Window,
}

impl<'a> Patches<'a> {
    #[inline(always)]
    pub(super) fn new<A: Number, B: Number>(a: MapView<'a, A>, b: MapView<'a, B>) -> Self {
        let (shape, size) = (a.shape(), size_of::<A>());
        let window = match (a.as_slice(), b.as_slice()) {
            (Some(_), Some(_)) => Window { lines: 1, line_bytes: shape.len() * size },
            _ => Window { lines: shape.height, line_bytes: shape.row_len() * size },
        };
        Self {
            sides: [
                (must_cast_slice(a.span()), a.row_stride() * size),
                (must_cast_slice(b.span()), b.row_stride() * size),
            ],
            window,
        }
    }

    /// For `f32` patches; infinite or NaN if an element is.
    pub(super) fn largest_difference(self) -> f32 {
        f32::from_bits(of_patches(F32_LARGEST.single, F32_LARGEST.joiner, &Parameters::NONE, self))
    }

    /// Only a finite `f32` patch equals itself.
    pub(super) fn check_finite(self) -> Result<()> {
        let finite = |side| Self { sides: [side; 2], ..self }.largest_difference() == 0.0;
        ensure!(self.sides.into_iter().all(finite), Error::NotFinite);
        Ok(())
    }
}

/// Both patches' bytes, if each is one run that [`Kernel::pair`] takes.
#[inline(always)]
fn short<'a, A: Number, B: Number>(a: MapView<'a, A>, b: MapView<'a, B>) -> Option<[&'a [u8]; 2]> {
    let (a, b) = (must_cast_slice(a.as_slice()?), must_cast_slice(b.as_slice()?));
    (a.len() <= SHORT_PAIR).then_some([a, b])
}

#[inline(always)]
pub(super) fn response<A: Number, B: Number>(
    kernel: Kernel,
    parameters: &Parameters,
    a: MapView<A>,
    b: MapView<B>,
) -> u32 {
    match short(a, b) {
        Some([a, b]) => (kernel.pair)(a, b, parameters).word(),
        None => of_patches(kernel.single, kernel.joiner, parameters, Patches::new(a, b)),
    }
}

#[inline(always)]
pub(super) fn integer_sum<A: Number, B: Number>(
    kernel: Kernel,
    parameters: &Parameters,
    a: MapView<A>,
    b: MapView<B>,
) -> i64 {
    match short(a, b) {
        Some([a, b]) => i64::from((kernel.pair)(a, b, parameters).word() as i32),
        None => sum_of_pieces(kernel.single, parameters, Patches::new(a, b)),
    }
}

type SingleKernel = fn(&Job, &Single, &mut [u32]);

/// Two patches are a layer of one placement and one template.
fn as_job<'a>(
    parameters: &'a Parameters,
    Patches { sides: [a, b], window }: Patches<'a>,
) -> (Job<'a>, Single<'a>) {
    let placements = Placements {
        bytes: a.0,
        line_stride: a.1,
        rows: 1,
        row_pitch: 0,
        columns: 1,
        column_pitch: 0,
    };
    (
        Job::new(Backend::current(), placements, window, parameters),
        Single { bytes: b.0, line_stride: b.1, header: 0 },
    )
}

pub(super) fn of_patches(
    kernel: SingleKernel,
    joiner: Joiner,
    parameters: &Parameters,
    patches: Patches,
) -> u32 {
    let (job, template) = as_job(parameters, patches);
    let (mut totals, mut job) =
        ([0; BLOCK], Job { piece: joiner.first_piece(job.window, true), ..job });
    joiner.run(&mut job, &mut totals, &mut [0; 2 * BLOCK], |job, response| {
        kernel(job, &template, response)
    });
    totals[0]
}

/// Adds up pieces that each fit an `i32`.
fn sum_of_pieces(kernel: SingleKernel, parameters: &Parameters, patches: Patches) -> i64 {
    let (job, template) = as_job(parameters, patches);
    let first = job.window.first_piece(EXACT_SQUARES / 4);
    let pieces = core::iter::successors(Some(first), |piece| job.window.next_piece(first, *piece));
    let sums = pieces.map(|piece| {
        let mut sum = [0];
        kernel(&Job { piece, ..job }, &template, &mut sum);
        i64::from(sum[0] as i32)
    });
    sums.sum()
}
