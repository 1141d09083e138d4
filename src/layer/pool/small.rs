//! Means of small regions, in one pass from the input to the output.

use bytemuck::{cast_slice, cast_slice_mut};

use super::Task;
use crate::element::{Element, Kind, Pixel};
use crate::error::Result;
use crate::kernels::fold::{Fold, Folder};
use crate::kernels::{boxes, scan, thin};
use crate::layer::pooling::Region;
use crate::map::{MapMut, MapView};
use crate::simd::Backend;

/// The output that is made and then checked at a time, while it is in cache.
const BATCH_BYTES: usize = 8 << 10;

/// The rows that a fold makes at once, where regions of three rows move by one.
const STACK: usize = 3;

/// The folds for one row of regions, and for a stack of them.
#[inline]
fn folders<T: Pixel>(region: Region) -> (Folder, Option<Folder>) {
    let [two, three, stacked]: [Folder; 3] = if const { matches!(T::KIND, Kind::F32) } {
        [
            boxes::of_floats::<2, 1>,
            boxes::of_floats::<3, 1>,
            boxes::of_floats::<{ STACK + 2 }, STACK>,
        ]
    } else {
        [boxes::of_bytes::<2, 1>, boxes::of_bytes::<3, 1>, boxes::of_bytes::<{ STACK + 2 }, STACK>]
    };
    if region.height == 2 {
        (two, None)
    } else {
        (three, Some(stacked).filter(|_| region.stride == 1))
    }
}

pub(super) fn run<T: Pixel, O: Element>(
    task: &Task,
    input: MapView<T>,
    output: MapMut<O>,
) -> Result<()> {
    let (single, stacked) = folders::<T>(task.region);
    let (backend, Region { width, stride, .. }) = (Backend::current(), task.region);
    let (site, line) = (task.input.channels * size_of::<T>(), input.row_stride() * size_of::<T>());
    let across = Fold::new(backend, (width, site), (task.output.width, stride * site), site);
    let (row_bytes, source) = (task.output.width * site, cast_slice::<T, u8>(input.span()));
    let batch =
        if T::KIND == Kind::F32 { BATCH_BYTES.div_ceil(row_bytes).max(STACK) } else { usize::MAX };
    let (mut y, mut target) = (0, cast_slice_mut::<O, u8>(output.span()));
    task.check_uncovered(backend, input, true)?;
    while y < task.output.height {
        let most = batch.min(task.output.height - y);
        let (folder, groups, stack) = match stacked {
            Some(several) if most >= STACK => (several, most / STACK, STACK),
            _ => (single, most, 1),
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
