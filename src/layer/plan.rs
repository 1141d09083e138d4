//! A layer's sizes, as constants.

use super::pooler::History;
use super::pooling::{Pooling, Region, places};
use crate::element::{Coefficient, Kind};
use crate::error::{Error, Result, attempt, ensure, same, within};
use crate::kernels::job::{BLOCK, EXACT_SQUARES, STACKED_ROWS, Window};
use crate::kernels::pieces::FLOAT_STEPS;
use crate::map::Shape;
use crate::memory::{larger, room_for, smaller};
use crate::templates::BankShape;

/// Templates whose responses are computed and pooled together. A small chip takes fewer, to save RAM.
const GROUP: usize = if cfg!(portable_backend) { 2 * BLOCK } else { BLOCK };

/// The bytes of responses that a layer works on at a time, unless one row is more.
/// Fewer, longer kernel calls are faster for as long as they stay in the first-level cache. A small
/// chip has no cache, but spreads the cost of unpacking templates.
const BUDGET: usize = if cfg!(portable_backend) { 32 << 10 } else { 10 << 10 };

/// The shapes of a [`Layer`](crate::Layer) without its templates, to size buffers at compile time.
///
/// Its methods mirror the layer's.
///
/// ```
/// use ventral::{BankShape, Plan, Pooling, Region, Shape};
///
/// const TEMPLATES: BankShape = BankShape::new(500, Shape::new(4, 4, 1));
/// const C1: Plan = Plan::new::<u8>(Shape::new(14, 14, 1), TEMPLATES).pool(Pooling::Min, Region::new(5, 5, 1));
///
/// let scratch = [0u8; C1.scratch_bytes()];
/// assert_eq!(C1.output(), Shape::new(7, 7, 500));
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
#[must_use]
pub struct Plan {
    input: Shape,
    bank: BankShape,
    pixel_bytes: usize,
    /// Whether the templates are `u8`, whose squared distances are expanded.
    expands: bool,
    normalised: bool,
    stride: usize,
    padding: [usize; 2],
    region: Region,
    soft: bool,
    cells: Option<usize>,
    budget: usize,
}

/// A plan worked out. Buffers are counted in bytes.
#[derive(Clone, Copy)]
pub(crate) struct Sizes {
    pub output: Shape,
    pub scratch: usize,
    pub bank: BankShape,
    pub window: Window,
    pub stride: usize,
    pub padding: [usize; 2],
    /// The input with its padding.
    pub padded: Shape,
    /// The grid of placements, without those that no region covers.
    pub rows: usize,
    pub columns: usize,
    pub region: Region,
    pub cells: usize,
    /// The most templates in a group, and the words that each response of the group takes.
    pub depth: usize,
    /// Rows of placements that are compared at once, and that pass through the cells at once.
    pub band_rows: usize,
    pub batch_rows: usize,
    pub staged: usize,
    pub energies: usize,
    pub line_energies: usize,
    pub band: usize,
    /// Two more bands, if the window is summed in pieces.
    pub spare: usize,
    pub activated: usize,
    pub history: Option<History>,
}

impl Plan {
    /// Simple cells with templates of `C` on an input of this shape.
    #[inline]
    pub const fn new<C: Coefficient>(input: Shape, bank: BankShape) -> Self {
        Self {
            input,
            bank,
            pixel_bytes: size_of::<C>(),
            expands: matches!(C::KIND, Kind::U8),
            normalised: false,
            stride: 1,
            padding: [0; 2],
            region: Region::SINGLE,
            soft: false,
            cells: None,
            budget: BUDGET,
        }
    }

    /// As [`Layer::pool`](crate::Layer::pool).
    #[inline]
    pub const fn pool(self, pooling: Pooling, region: Region) -> Self {
        Self { region, soft: matches!(pooling, Pooling::Soft(_)), ..self }
    }

    /// As [`Layer::cells`](crate::Layer::cells), with this many per template.
    #[inline]
    pub const fn cells(self, count: usize) -> Self {
        Self { cells: Some(count), ..self }
    }

    /// As [`Layer::stride`](crate::Layer::stride).
    #[inline]
    pub const fn stride(self, stride: usize) -> Self {
        Self { stride, ..self }
    }

    /// As [`Layer::padding`](crate::Layer::padding).
    #[inline]
    pub const fn padding(self, rows: usize, columns: usize) -> Self {
        Self { padding: [rows, columns], ..self }
    }

    /// For a layer tuned by [`Cosine`](crate::Cosine), which also keeps each patch's length.
    #[inline]
    pub const fn cosine(self) -> Self {
        Self { normalised: true, ..self }
    }

    /// The shape of the layer's output.
    ///
    /// # Panics
    /// If the shapes do not fit together; in a constant, that stops the build.
    /// [`Encoder::output_shape`](crate::Encoder::output_shape) returns an error instead.
    pub const fn output(&self) -> Shape {
        expect_sizes(self.sizes()).output
    }

    /// The scratch with which the layer runs fastest on this target.
    ///
    /// # Panics
    /// As [`Plan::output`].
    pub const fn scratch_bytes(&self) -> usize {
        expect_sizes(self.sizes()).scratch
    }

    /// The least scratch with which the layer runs, a row at a time.
    ///
    /// # Panics
    /// As [`Plan::output`].
    pub const fn least_scratch_bytes(&self) -> usize {
        expect_sizes(self.sizes_within(0)).scratch
    }

    /// The fastest sizes that need no more than `scratch`, or else those that need least.
    #[inline]
    pub(crate) const fn sizes_within(&self, scratch: usize) -> Result<Sizes> {
        let mut plan = Self { budget: if scratch > 0 { self.budget } else { 0 }, ..*self };
        loop {
            let sizes = plan.sizes();
            match &sizes {
                Ok(sizes) if sizes.scratch > scratch && plan.budget > 0 => {}
                _ => return sizes,
            }
            plan.budget = if plan.budget > BUDGET / 8 { plan.budget / 3 * 2 } else { 0 };
        }
    }

    pub(crate) const fn sizes(&self) -> Result<Sizes> {
        let Self { input, bank, pixel_bytes, normalised, padding, .. } = *self;
        attempt!(input.check());
        attempt!(bank.check());
        attempt!(same("the input's number of channels", bank.window.channels, input.channels));
        let height = input.height.saturating_add(padding[0].saturating_mul(2));
        let padded = Shape::new(
            height,
            input.width.saturating_add(padding[1].saturating_mul(2)),
            input.channels,
        );
        attempt!(padded.check());

        let rows =
            attempt!(places("the window's height", bank.window.height, padded.height, self.stride));
        let columns =
            attempt!(places("the window's width", bank.window.width, padded.width, self.stride));
        let stride = if rows == 1 && columns == 1 { 1 } else { self.stride };
        let (region, down, across) = attempt!(self.region.on(rows, columns));
        let (rows, columns) = (
            (down - 1) * region.stride + region.height,
            (across - 1) * region.stride + region.width,
        );
        let cells = if let Some(count) = self.cells { count } else { 1 };
        let output = Shape::new(down, across, bank.count.saturating_mul(cells));
        attempt!(output.check());
        let members = (region.height * region.width).saturating_mul(bank.frames);
        attempt!(within("the number of responses that a cell pools", members, Shape::MAX_LEN));

        let window =
            Window { lines: bank.window.height, line_bytes: bank.window.row_len() * pixel_bytes };
        let in_blocks = bank.in_blocks();
        let depth = larger(1, smaller(GROUP, in_blocks.next_multiple_of(BLOCK)));
        // Blocks read whole steps, which may end past the input unless it is copied.
        let overreads = in_blocks > 0 && !window.line_bytes.is_multiple_of(4);
        let staged =
            if overreads || !padded.equals(input) { padded.len() * pixel_bytes + 3 } else { 0 };
        let steps = window.lines * window.steps_per_line();
        // Lone templates repay the energies only if many placements share each line of a long window.
        let repays = cfg!(portable_backend)
            && self.budget > 0
            && steps >= 64
            && window.lines >= 4 * stride
            && rows >= window.lines
            && bank.frames == 1;
        let has_energies = normalised
            || (self.expands && (in_blocks > 0 || repays) && bank.window.len() <= EXACT_SQUARES);
        let line_sums = (padded.height * columns).next_multiple_of(BLOCK);
        let copies = if normalised && window.steps_per_line() > FLOAT_STEPS { 3 } else { 1 };
        let (energies, line_energies) =
            if has_energies { (4 * rows * columns, 4 * copies * line_sums) } else { (0, 0) };

        let row = columns.saturating_mul(bank.frames).saturating_mul(4 * depth);
        let budget = self.budget;
        // A long window takes enough placements to make reading its templates worth while.
        let least_rows = if steps >= 64 && budget > 0 { usize::div_ceil(64, columns) } else { 1 };
        let batch_rows = smaller(rows, larger(1, budget / 2 / row));
        let mut band_rows = larger(least_rows, batch_rows);
        if cfg!(portable_backend) && depth == 1 && window.lines >= STACKED_ROWS && budget > 0 {
            band_rows = band_rows.next_multiple_of(STACKED_ROWS);
        }
        let band_rows = smaller(rows, band_rows);
        let batch_rows = if self.cells.is_some() { batch_rows } else { band_rows };
        let mut band = row.saturating_mul(band_rows).saturating_add(4 * BLOCK);
        let spare = if steps > FLOAT_STEPS { band.saturating_mul(2) } else { 0 };
        let mut activated =
            if self.cells.is_some() { (row * batch_rows).saturating_add(4 * BLOCK) } else { 0 };
        let (mut history, mut history_bytes) = (None, 0);
        if members > 1 || region.stride > 1 {
            let pooled_row = across.saturating_mul(4 * depth);
            let room =
                History::new(region, [rows, batch_rows], pooled_row, cells, self.soft, budget / 2);
            // The rows that were just absorbed are free to hold the pooled ones.
            let pooled = pooled_row.saturating_mul(room.most_ready(region));
            if self.cells.is_some() {
                activated = larger(activated, pooled)
            } else {
                band = larger(band, pooled)
            }
            (history, history_bytes) = (Some(room), room.bytes());
        }

        let scratch = larger(
            room_for(&[staged, energies, line_energies]),
            room_for(&[staged, energies, band, spare, activated, history_bytes]),
        );
        ensure!(
            scratch <= isize::MAX as usize,
            Error::TooLarge { what: "the layer's scratch", limit: isize::MAX as usize }
        );
        Ok(Sizes {
            output,
            scratch,
            bank,
            window,
            stride,
            padding,
            padded,
            rows,
            columns,
            region,
            cells,
            depth,
            band_rows,
            batch_rows,
            staged,
            energies,
            line_energies,
            band,
            spare,
            activated,
            history,
        })
    }
}

impl Sizes {
    /// The responses that one complex cell pools.
    pub(crate) const fn members(&self) -> usize {
        self.region.height * self.region.width * self.bank.frames
    }
}

/// Turns a refused shape into a readable compile error.
pub(crate) const fn expect_sizes<T: Copy>(sizes: Result<T>) -> T {
    match sizes {
        Ok(sizes) => sizes,
        Err(Error::Mismatch { .. }) => {
            panic!("the input and the templates have different numbers of channels")
        }
        Err(Error::DoesNotFit { .. }) => {
            panic!("the window or the pooling region is larger than the map")
        }
        Err(Error::TooLarge { .. }) => panic!("a map, window or bank is above its size limit"),
        Err(Error::Parameter(rule)) => panic!("{}", rule),
        Err(_) => panic!("a size is 0"),
    }
}
