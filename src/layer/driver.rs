//! The one loop behind every layer: for each group of templates, bands of placements are compared,
//! and each row is passed through the cells, pooled and written as soon as it exists.

use core::ops::Range;

use bytemuck::{cast_slice, cast_slice_mut};

use super::cells::{Cells, OptionalCells};
use super::plan::Sizes;
use super::pooler::{Folders, Members, Pooler, check_sum};
use super::pooling::{Pooling, Statistic};
use super::tuning::Tuning;
use crate::element::{Coefficient, Kind, Pixel};
use crate::error::{Error, Result, ensure};
use crate::kernels::activate::{self, Activation, GRID};
use crate::kernels::readout::{self, Row, Writers};
use crate::kernels::{BLOCK, Comparison, Energy, Patch, Placements, Readout, Response, Room, scan};
use crate::map::MapView;
use crate::memory::Arena;
use crate::simd::{Axis, Backend, CHIP};
use crate::templates::Bank;

/// Takes rows of the output, their first channel, and the responses for them.
pub(super) type Sink<'a> = dyn FnMut(Range<usize>, usize, &Row) + 'a;

type Activate = fn(&mut Rows, usize, &mut [f32], Axis) -> Result<bool>;
type SpreadBest = fn(Backend, bool, &mut [Response], [usize; 2]);

/// The kernels of one call, after the comparison.
pub(super) struct Stages<'a> {
    backend: Backend,
    /// Leaves each template its best pose, where the pooling would not.
    best_pose: Option<SpreadBest>,
    /// Turns responses into their values, where cells or pooling need those. A minimum or maximum
    /// can pool the sums, and take far fewer roots afterwards.
    decode: Option<fn(Backend, &Readout, &mut [Response])>,
    cells: Option<(&'a Cells<'a>, Activate)>,
    /// As [`Cells::shared`].
    shared: Option<(f32, f32)>,
    /// Whether it takes means of activations so few and so bounded that, in `u8`, their sums are exact.
    on_grid: bool,
    pooling: Pooling,
    members: usize,
    folders: Folders,
    /// What pooled responses mean.
    pub readout: Readout,
    pub writers: Writers,
}

impl<'a> Stages<'a> {
    /// For `f32` responses up to `reach`. The types rule out kernels, so that those are not compiled.
    #[inline(always)]
    pub fn new<C: Coefficient, M: Tuning<C>, K: Statistic, O: OptionalCells>(
        backend: Backend,
        sizes: &Sizes,
        (comparison, reach): (&Comparison<C>, f32),
        cells: &'a O,
        (pooling, best_pose): (Pooling, bool),
    ) -> Result<Self> {
        let (float, members, cells) = (C::KIND == Kind::F32, sizes.members(), cells.cells());
        if float && cells.is_none() {
            check_sum(pooling, reach, members)?;
        }
        let needs_values = cells.is_some() || !matches!(pooling, Pooling::Min | Pooling::Max);
        let on_grid = matches!(pooling, Pooling::Mean)
            && members <= GRID
            && cells.is_some_and(|cells| cells.activation.is_bounded());
        let kind = match (float, !needs_values && comparison.readout.integer) {
            (true, _) => Members::Floats,
            (_, true) => Members::Integers,
            _ if sizes.bank.frames > 1 && !on_grid => Members::InAnyOrder,
            _ => Members::Floats,
        };
        let (folders, spread_best): (_, SpreadBest) = if const { M::SIMILARITY } {
            (Folders::of_responses::<C::Pixel, K, true>(pooling, kind)?, scan::spread_best::<true>)
        } else {
            (
                Folders::of_responses::<C::Pixel, K, false>(pooling, kind)?,
                scan::spread_best::<false>,
            )
        };
        let (readout, writers) = (comparison.readout, comparison.writers);
        let best_pose = (best_pose && sizes.bank.frames > 1).then_some(spread_best);
        let mut stages = Self {
            backend,
            best_pose,
            decode: None,
            cells: None,
            shared: None,
            on_grid,
            pooling,
            members,
            folders,
            readout,
            writers,
        };
        if needs_values {
            stages.decode = (readout != Readout::PLAIN).then_some(readout::decode);
            let count = if matches!(pooling, Pooling::Mean) { members as u32 } else { 1 };
            (stages.readout, stages.writers) =
                (Readout { count, ..Readout::PLAIN }, readout::ROUNDED);
        }
        if const { O::PRESENT }
            && let Some(cells) = cells
        {
            cells.check()?;
            let fused = if const { matches!(C::KIND, Kind::F32) } {
                activate::<true>
            } else {
                activate::<false>
            };
            (stages.cells, stages.shared) = (Some((cells, fused)), cells.shared());
        }
        Ok(stages)
    }
}

/// Applies one cell to some rows of values; call it for each in order. The values after them, up to a
/// whole block, may be read and written. Returns whether it has also pooled them across.
fn activate<const FUSED: bool>(
    rows: &mut Rows,
    index: usize,
    values: &mut [f32],
    (count, row_len): Axis,
) -> Result<bool> {
    let Rows { stages, channels, depth, .. } = *rows;
    let len = count * row_len;
    let Some((cells, _)) = stages.cells else { return Ok(false) };
    if let (0, Some((gain, offset))) = (index, stages.shared) {
        activate::decays::<FUSED>(stages.backend, gain, offset, &mut values[..len]);
    }
    if const { !CHIP && !FUSED }
        && stages.on_grid
        && depth >= BLOCK
        && let (Some(pooler), Some((gain, offset))) = (&mut rows.pooler, stages.shared)
    {
        pooler.absorb_by(index, (count, 4 * row_len), |fold, sums| {
            activate::add_sigmoids(
                fold,
                [gain, cells.offset(index) - offset],
                cast_slice(values),
                sums,
            )
        });
        return Ok(true);
    }
    let (cell, padded) = (cells.cell(index), len.next_multiple_of(BLOCK));
    activate::activate::<FUSED>(
        stages.backend,
        &cell,
        &values[..padded],
        &mut rows.activated[..padded],
    );
    if cells.activation.is_bounded() {
        return Ok(false);
    }
    // Padding lanes must neither reach the user's function nor fail the check.
    let (step, run) = if channels == depth { (len, len) } else { (depth, channels) };
    for start in (0..len).step_by(step) {
        let activated = &mut rows.activated[start..][..run];
        if let Activation::Custom(function) = cell.activation {
            activated.iter_mut().for_each(|value| *value = function(*value));
        }
        let magnitude = scan::magnitude(stages.backend, activated);
        ensure!(
            magnitude.is_finite(),
            if magnitude.is_nan() { Error::NotFinite } else { Error::Overflow }
        );
        check_sum(stages.pooling, magnitude, stages.members)?;
    }
    Ok(false)
}

pub(super) fn run<C: Coefficient>(
    sizes: &Sizes,
    (comparison, stages): (&Comparison<C>, &Stages),
    bank: &Bank<C>,
    input: MapView<C::Pixel>,
    scratch: &mut [u8],
    sink: &mut Sink,
) -> Result<()> {
    let (backend, mut arena) = (stages.backend, Arena::scratch(scratch, sizes.scratch)?);
    let first = stage(sizes, input, arena.take(sizes.staged / size_of::<C>()));
    let down = first.line_stride.saturating_mul(if sizes.rows == 1 { 1 } else { sizes.stride });
    let across = sizes.padded.channels * if sizes.columns == 1 { 1 } else { sizes.stride };
    let placements = Placements::new(first, (sizes.rows, down), (sizes.columns, across));
    let read = CHIP || comparison.singles_take_energies || sizes.bank.in_blocks() > 0;
    let energies = arena.take::<Energy>(if read { sizes.energies / 4 } else { 0 });
    comparison.find_energies(
        backend,
        &placements,
        energies,
        arena.reborrow().take(sizes.line_energies / 4),
    );

    let (band, activated) =
        (arena.take::<Response>(sizes.band / 4), arena.take(sizes.activated / 4));
    let (spare, slots) = (arena.take(sizes.spare / 4), arena.rest());
    let (poses, mut first) = (sizes.bank.frames, 0);
    while first < sizes.bank.count {
        let group = bank.group(first, sizes.depth);
        let (channels, depth) = (group.count(), group.depth());
        let pooler = sizes.history.map(|history| {
            let (layout, slots) =
                ([poses, 4 * depth, sizes.output.width], &mut slots[..history.bytes()]);
            Pooler::new(backend, stages.folders, sizes.region, layout, history, slots)
        });
        let mut rows = Rows { sizes, stages, first, channels, depth, pooler, activated };

        let mut top = 0;
        while top < sizes.rows {
            let height = sizes.band_rows.min(sizes.rows - top);
            let energies = energies.get(top * sizes.columns..).unwrap_or_default();
            comparison.compare(
                backend,
                &placements.rows(top, height),
                &group,
                Room { responses: band, spare, energies },
            );
            let responses = &mut band[..height * sizes.columns * poses * depth];
            if let Some(spread_best) = stages.best_pose {
                spread_best(backend, comparison.readout.integer, responses, [poses, depth]);
            }
            if let Some(decode) = stages.decode {
                decode(backend, &comparison.readout, responses);
            }
            rows.take(top..top + height, band, sink)?;
            top += height;
        }
        first += channels;
    }
    Ok(())
}

/// The first placement: on the input, or on a copy with its padding if the plan has room for one.
fn stage<'a, T: Pixel>(sizes: &Sizes, input: MapView<'a, T>, copy: &'a mut [T]) -> Patch<'a, T> {
    let first = input.patch(sizes.bank.window);
    if copy.is_empty() {
        return first;
    }
    let line_stride = sizes.padded.row_len();
    let (corner, len) =
        (sizes.padding[0] * line_stride + sizes.padding[1] * sizes.padded.channels, copy.len());
    let mut end = 0;
    let mut put = |start: usize, elements: &[T]| {
        copy[end..start].fill(T::default());
        end = start + elements.len();
        copy[start..end].copy_from_slice(elements);
    };
    match input.as_slice() {
        Some(whole) if sizes.padding[1] == 0 => put(corner, whole),
        _ => input.rows().enumerate().for_each(|(y, row)| put(corner + y * line_stride, row)),
    }
    put(len, &[]);
    Patch { elements: copy, line_stride, ..first }
}

/// Where the rows of one group's responses go.
struct Rows<'a> {
    sizes: &'a Sizes,
    stages: &'a Stages<'a>,
    /// The group's first template, how many it has, and the responses per pose.
    first: usize,
    channels: usize,
    depth: usize,
    pooler: Option<Pooler<'a>>,
    activated: &'a mut [f32],
}

impl Rows<'_> {
    /// `band` starts with the responses of these rows of placements.
    #[inline(always)]
    fn take(&mut self, rows: Range<usize>, band: &mut [Response], sink: &mut Sink) -> Result<()> {
        let Self { sizes, stages, first, channels, depth, .. } = *self;
        let mut write = |rows: Range<usize>, cell: usize, responses: &[Response]| {
            let (backend, readout, target_step) =
                (stages.backend, &stages.readout, sizes.output.channels);
            let sites = rows.len() * sizes.output.width;
            sink(
                rows,
                cell * sizes.bank.count + first,
                &Row { backend, readout, responses, sites, depth, channels, target_step },
            );
        };
        let row_words = sizes.columns * sizes.bank.frames * depth;
        let mut y = rows.start;
        while y < rows.end {
            let (batch, start) = (sizes.batch_rows.min(rows.end - y), (y - rows.start) * row_words);
            for cell in 0..sizes.cells {
                if let Some((_, activate)) = stages.cells
                    && activate(self, cell, cast_slice_mut(&mut band[start..]), (batch, row_words))?
                {
                    continue;
                }
                let words = if stages.cells.is_some() {
                    cast_slice(self.activated)
                } else {
                    &band[start..]
                };
                match &mut self.pooler {
                    Some(pooler) => pooler.absorb(cell, (batch, 4 * row_words), cast_slice(words)),
                    None => write(y..y + batch, cell, words),
                }
            }
            y += batch;
            let next = sizes.batch_rows.min(sizes.rows - y);
            let Some(pooler) = &mut self.pooler else { continue };
            let Some(ready) = pooler.advance(batch, next) else { continue };
            let pooled =
                if stages.cells.is_some() { cast_slice_mut(self.activated) } else { &mut *band };
            for cell in 0..if ready.is_empty() { 0 } else { sizes.cells } {
                pooler.drain(cell, ready.len(), cast_slice_mut(pooled));
                write(ready.clone(), cell, pooled);
            }
            if next > 0 {
                pooler.release(ready.len());
            }
        }
        Ok(())
    }
}
