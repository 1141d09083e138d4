//! The one loop behind every layer: for each group of templates, bands of placements are compared,
//! and each row is passed through the cells, pooled and written as soon as it exists.

use core::ops::Range;

use bytemuck::{cast_slice, cast_slice_mut};

use super::cells::Cells;
use super::plan::Sizes;
use super::pooler::{Folders, Members, Pooler, check_sum};
use super::pooling::Pooling;
use super::tuning::Comparison;
use crate::element::{Coefficient, Kind, Pixel};
use crate::error::{Error, Result, ensure};
use crate::kernels::activate::{self, Activation, GRID};
use crate::kernels::job::{BLOCK, Job, Placements};
use crate::kernels::readout::{self, Readout, Row, Writers};
use crate::kernels::scan;
use crate::map::MapView;
use crate::memory::Arena;
use crate::simd::Backend;
use crate::templates::{Bank, Group};

/// Takes rows of the output, their first channel, and the words for them.
pub(super) type Sink<'a> = dyn FnMut(Range<usize>, usize, &Row) + 'a;

type Activate = fn(&mut Rows, usize, &mut [u32], usize) -> Result<()>;

/// The kernels of one call.
pub(super) struct Stages<'a> {
    backend: Backend,
    comparison: &'a Comparison<'a>,
    /// Turns responses into their values, where cells or pooling need those. A minimum or maximum
    /// can pool the sums, and take far fewer roots afterwards.
    decode: Option<fn(Backend, &Readout, &mut [u32])>,
    cells: Option<(&'a Cells<'a>, Activate)>,
    pooling: Pooling,
    members: usize,
    folders: Folders,
    /// What pooled words mean.
    pub readout: Readout,
    pub writers: Writers,
}

impl<'a> Stages<'a> {
    #[inline(always)]
    pub fn new<T: Pixel>(
        backend: Backend,
        sizes: &Sizes,
        comparison: &'a Comparison<'a>,
        cells: Option<&'a Cells<'a>>,
        pooling: Pooling,
    ) -> Result<Self> {
        let (float, members) = (T::KIND == Kind::F32, sizes.members());
        if float && cells.is_none() {
            check_sum(pooling, comparison.reach, members)?;
        }
        let needs_values = cells.is_some() || !matches!(pooling, Pooling::Min | Pooling::Max);
        let on_grid = matches!(pooling, Pooling::Mean)
            && members <= GRID
            && cells.is_some_and(|cells| cells.activation.is_bounded());
        let kind = match (float, !needs_values && comparison.readout.integer) {
            (true, _) => Members::Floats,
            (_, true) => Members::Integers,
            _ if sizes.bank.frames > 1 && !on_grid => Members::FloatsInAnyOrder,
            _ => Members::FloatsAlike,
        };
        let folders = Folders::new(pooling, kind)?;
        let (readout, writers) = (comparison.readout, comparison.writers);
        let mut stages = Self {
            backend,
            comparison,
            decode: None,
            cells: None,
            pooling,
            members,
            folders,
            readout,
            writers,
        };
        if needs_values {
            stages.decode = (readout != Readout::PLAIN).then_some(readout::decode);
            stages.readout = Readout {
                count: if matches!(pooling, Pooling::Mean) { members as u32 } else { 1 },
                ..Readout::PLAIN
            };
            stages.writers = readout::ROUNDED;
        }
        if let Some(cells) = cells {
            cells.check()?;
            stages.cells = Some((cells, if float { activate::<true> } else { activate::<false> }));
        }
        Ok(stages)
    }
}

/// Applies one cell to `len` values; call it for each in order. The words after them, up to a whole block, may be read and written.
fn activate<const FUSED: bool>(
    rows: &mut Rows,
    index: usize,
    values: &mut [u32],
    len: usize,
) -> Result<()> {
    let Rows { stages, channels, depth, .. } = *rows;
    let Some((cells, _)) = stages.cells else { return Ok(()) };
    let (cell, padded) = (cells.cell(index), len.next_multiple_of(BLOCK));
    if let (0, Some((gain, offset))) = (index, cells.shared()) {
        let decays = if FUSED { activate::decays_fused } else { activate::decays_alike };
        decays(stages.backend, gain, offset, &mut values[..len]);
    }
    let kernel = if FUSED { activate::activate_fused } else { activate::activate_alike };
    kernel(stages.backend, &cell, &values[..padded], &mut rows.activated[..padded]);
    if cells.activation.is_bounded() {
        return Ok(());
    }
    // Padding lanes must neither reach the user's function nor fail the check.
    let (step, run) = if channels == depth { (len, len) } else { (depth, channels) };
    for start in (0..len).step_by(step) {
        let activated = &mut rows.activated[start..][..run];
        if let Activation::Custom(function) = cell.activation {
            activated.iter_mut().for_each(|word| *word = function(f32::from_bits(*word)).to_bits());
        }
        let magnitude = scan::magnitude(stages.backend, cast_slice(activated));
        ensure!(
            magnitude.is_finite(),
            if magnitude.is_nan() { Error::NotFinite } else { Error::Overflow }
        );
        check_sum(stages.pooling, magnitude, stages.members)?;
    }
    Ok(())
}

pub(super) fn run<C: Coefficient>(
    sizes: &Sizes,
    stages: &Stages,
    bank: &Bank<C>,
    input: MapView<C::Pixel>,
    scratch: &mut [u8],
    sink: &mut Sink,
) -> Result<()> {
    let mut arena = Arena::new("the scratch", scratch, sizes.scratch)?;
    let (bytes, line_stride) = stage(sizes, input, arena.take(sizes.staged));
    let cell_bytes = sizes.padded.channels * size_of::<C>();
    let placements = Placements {
        bytes,
        line_stride,
        rows: sizes.rows,
        row_pitch: line_stride.saturating_mul(if sizes.rows == 1 { 1 } else { sizes.stride }),
        columns: sizes.columns,
        column_pitch: cell_bytes * if sizes.columns == 1 { 1 } else { sizes.stride },
    };
    let Comparison { kernel, parameters, energies: find_energies, .. } = stages.comparison;
    let mut job = Job::new(stages.backend, placements, sizes.window, parameters);
    let energies = arena.take::<u32>(sizes.energies / 4);
    if let (Some(find), false) = (find_energies, energies.is_empty()) {
        find(&job, energies, arena.reborrow().take(sizes.line_energies / 4));
    }

    let (band, activated) =
        (arena.take::<u32>(sizes.band / 4), arena.take::<u32>(sizes.activated / 4));
    let spare = arena.take::<u32>(sizes.spare / 4);
    let slots = arena.rest();
    let frames = sizes.bank.frames;
    let mut first = 0;
    while first < sizes.bank.count {
        let group = bank.groups(first, sizes.depth);
        let (channels, depth) =
            group.blocks.map_or((1, 1), |count| (count, count.next_multiple_of(BLOCK)));
        job.piece = kernel.joiner.first_piece(sizes.window, depth == 1);
        let layout = [frames, 4 * depth, sizes.output.width];
        let pooler = sizes.history.map(|history| {
            Pooler::new(
                stages.backend,
                stages.folders,
                sizes.region,
                layout,
                history,
                &mut slots[..history.bytes()],
            )
        });
        let mut rows = Rows { sizes, stages, first, channels, depth, pooler, activated };
        let row_words = sizes.columns * frames * depth;
        job.response_step = frames * depth;
        job.frames = (if depth == 1 { frames } else { 1 }, group.frame_bytes());

        let mut first_row = 0;
        while first_row < sizes.rows {
            let band_rows = sizes.band_rows.min(sizes.rows - first_row);
            job.placements = placements.band(first_row, band_rows);
            job.energies = energies.get(first_row * sizes.columns..).unwrap_or_default();
            let totals = &mut band[..(band_rows * row_words).next_multiple_of(BLOCK)];
            kernel.joiner.run(&mut job, totals, spare, |job, responses| {
                for frame in 0..frames {
                    match group.in_frame(frame) {
                        Group::Blocks(blocks) => {
                            (kernel.blocks)(job, &blocks, &mut responses[frame * depth..])
                        }
                        // It takes all frames at once.
                        Group::Single(template) => {
                            return (kernel.single)(job, &template, responses);
                        }
                    }
                }
            });
            if let Some(normalise) = stages.comparison.normalise {
                (0..frames).for_each(|frame| {
                    normalise(&job, &group.in_frame(frame), &mut band[frame * depth..])
                });
            }
            if let Some(decode) = stages.decode {
                decode(
                    stages.backend,
                    &stages.comparison.readout,
                    &mut band[..band_rows * row_words],
                );
            }
            rows.take(first_row..first_row + band_rows, band, sink)?;
            first_row += band_rows;
        }
        first += channels;
    }
    Ok(())
}

/// The input's bytes and line stride, from a copy with its padding if the plan has room for one.
fn stage<'a, T: Pixel>(
    sizes: &Sizes,
    input: MapView<'a, T>,
    copy: &'a mut [u8],
) -> (&'a [u8], usize) {
    if copy.is_empty() {
        return (cast_slice(input.span()), input.row_stride() * size_of::<T>());
    }
    let line_bytes = sizes.padded.row_len() * size_of::<T>();
    let corner =
        sizes.padding[0] * line_bytes + sizes.padding[1] * sizes.padded.channels * size_of::<T>();
    let mut end = 0;
    let mut put = |start: usize, bytes: &[u8]| {
        copy[end..start].fill(0);
        end = start + bytes.len();
        copy[start..end].copy_from_slice(bytes);
    };
    match input.as_slice() {
        Some(whole) if sizes.padding[1] == 0 => put(corner, cast_slice(whole)),
        _ => input
            .rows()
            .enumerate()
            .for_each(|(y, row)| put(corner + y * line_bytes, cast_slice(row))),
    }
    put(sizes.staged, &[]);
    (copy, line_bytes)
}

/// Where the rows of one group's responses go.
struct Rows<'a> {
    sizes: &'a Sizes,
    stages: &'a Stages<'a>,
    /// The group's first template, how many it has, and the words per response.
    first: usize,
    channels: usize,
    depth: usize,
    pooler: Option<Pooler<'a>>,
    activated: &'a mut [u32],
}

impl Rows<'_> {
    /// `band` starts with the responses of these rows of placements.
    #[inline(always)]
    fn take(&mut self, rows: Range<usize>, band: &mut [u32], sink: &mut Sink) -> Result<()> {
        let Self { sizes, stages, first, channels, depth, .. } = *self;
        let mut write = |rows: Range<usize>, cell: usize, words: &[u32]| {
            let (backend, readout, target_step) =
                (stages.backend, &stages.readout, sizes.output.channels);
            let cells = rows.len() * sizes.output.width;
            sink(
                rows,
                cell * sizes.bank.count + first,
                &Row { backend, readout, words, cells, depth, channels, target_step },
            );
        };
        let row_words = sizes.columns * sizes.bank.frames * depth;
        let mut y = rows.start;
        while y < rows.end {
            let (batch, start) = (sizes.batch_rows.min(rows.end - y), (y - rows.start) * row_words);
            for cell in 0..sizes.cells {
                if let Some((_, activate)) = stages.cells {
                    activate(self, cell, &mut band[start..], batch * row_words)?;
                }
                let words = if stages.cells.is_some() { &*self.activated } else { &band[start..] };
                match &mut self.pooler {
                    Some(pooler) => pooler.absorb(cell, (batch, 4 * row_words), cast_slice(words)),
                    None => write(y..y + batch, cell, words),
                }
            }
            y += batch;
            let next = sizes.batch_rows.min(sizes.rows - y);
            let Some(pooler) = &mut self.pooler else { continue };
            let Some(ready) = pooler.advance(batch, next) else { continue };
            let pooled = if stages.cells.is_some() { &mut *self.activated } else { &mut *band };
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
