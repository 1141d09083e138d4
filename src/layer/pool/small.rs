//! Means of small regions, in one pass from the input to the output.

use bytemuck::{cast_slice, cast_slice_mut};

use super::Task;
use crate::element::{Element, Kind, Pixel};
use crate::error::Result;
use crate::kernels::fold::{Fold, Folder};
use crate::kernels::{boxes, scan, thin};
use crate::layer::pooling::{Pooling, Region};
use crate::map::{AsMap, MapMut, MapView};
use crate::simd::Backend;

/// The output that is made and then checked at a time, while it is in cache.
const BATCH_BYTES: usize = 8 << 10;

/// The rows that the second of [`Kernels`] makes at once.
const STACK: usize = 3;

/// For one row of regions, and for several whose stride is 1.
pub(super) struct Kernels(Folder, Option<Folder>);

impl Kernels {
    /// `None` where two passes are quicker.
    #[inline]
    pub fn new<T: Pixel, O: Element>(task: &Task, output: &MapMut<O>) -> Option<Self> {
        let suits = matches!(task.pooling, Pooling::Mean)
            && cfg!(portable_backend)
            && O::KIND == T::KIND
            && task.region.width <= 4
            && output.view().as_slice().is_some();
        let Self(one, several) = match (T::KIND, task.region.height) {
            _ if !suits => return None,
            (Kind::F32, 2) => Self(boxes::of_floats::<2, 1>, None),
            (Kind::F32, 3) => {
                Self(boxes::of_floats::<3, 1>, Some(boxes::of_floats::<{ STACK + 2 }, STACK>))
            }
            (_, 2) => Self(boxes::of_bytes::<2, 1>, None),
            (_, 3) => Self(boxes::of_bytes::<3, 1>, Some(boxes::of_bytes::<{ STACK + 2 }, STACK>)),
            _ => return None,
        };
        Some(Self(one, several.filter(|_| task.region.stride == 1)))
    }

    pub fn run<T: Pixel, O: Element>(
        &self,
        task: &Task,
        input: MapView<T>,
        output: MapMut<O>,
    ) -> Result<()> {
        let (backend, Region { width, stride, .. }) = (Backend::current(), task.region);
        let (cell, line) =
            (task.input.channels * size_of::<T>(), input.row_stride() * size_of::<T>());
        let across = Fold::new(backend, (width, cell), (task.output.width, stride * cell), cell);
        let (row_bytes, source) = (task.output.width * cell, cast_slice::<T, u8>(input.span()));
        let batch = if T::KIND == Kind::F32 {
            BATCH_BYTES.div_ceil(row_bytes).max(STACK)
        } else {
            usize::MAX
        };
        let (mut y, mut target) = (0, cast_slice_mut::<O, u8>(output.span()));
        task.check_uncovered(backend, input, true)?;
        while y < task.output.height {
            let most = batch.min(task.output.height - y);
            let (folder, groups, stack) = match self.1 {
                Some(several) if most >= STACK => (several, most / STACK, STACK),
                _ => (self.0, most, 1),
            };
            let rows = (groups, if groups > 1 { stack * stride * line } else { 0 });
            let target = target.split_off_mut(..groups * stack * row_bytes).unwrap_or_default();
            let fold = Fold { rows, plane_step: line, ..across };
            thin::dense(folder, 1, &fold, &source[y * stride * line..], target);
            if T::KIND == Kind::F32 {
                task.check_results(backend, scan::magnitude(backend, cast_slice(target)), input)?;
            }
            y += groups * stack;
        }
        Ok(())
    }
}
