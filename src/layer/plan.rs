//! A layer's sizes, as constants.

use super::pool::pooling_sizes;
use super::pooler::History;
use super::pooling::{Area, Pooling, Region, Statistic, kind_of, places, region_of};
use crate::element::{Coefficient, Kind, Pixel};
use crate::error::{Error, Result, attempt, ensure, same, within};
use crate::kernels::{BLOCK, EXACT_SQUARES, STACKED_ROWS, Window, spare_planes};
use crate::map::Shape;
use crate::memory::{larger, room_for, smaller};
use crate::simd::CHIP;
use crate::templates::BankShape;

/// Templates whose responses are computed and pooled together. A small chip takes fewer, to save RAM.
const GROUP: usize = if CHIP { BLOCK } else { 2 * BLOCK };

/// The bytes of responses that a layer works on at a time, unless one row is more.
/// Fewer, longer kernel calls are faster for as long as they stay in the first-level cache. A small
/// chip has no cache, but spreads the cost of unpacking templates.
const BUDGET: usize = if CHIP { 10 << 10 } else { 32 << 10 };

/// The shapes of a [`Layer`](crate::Layer), a [`Pool`](crate::Pool) or a [chain](crate::Encoder::then)
/// of them, to size buffers at compile time. Its methods take what theirs do.
///
/// ```
/// use ventral::{Encoder, Global, L2, Layer, Map, Min, Plan, Shape, Square, Templates};
///
/// type Low<'a> = Templates<'a, u8, 100, 4, 4>;
/// type High<'a> = Templates<'a, u8, 20, 1, 1, 100>;
/// const C1: Plan = Plan::new::<u8>(Shape::new(14, 14, 1), Low::SHAPE).pool(Min, Square::<5>);
/// const C2: Plan = C1.then::<u8>(High::SHAPE).pool(Min, Global);
/// assert_eq!(C1.output(), Shape::new(7, 7, 100));
///
/// let (mut low, mut high) = ([0; Low::STORAGE_BYTES], [0; High::STORAGE_BYTES]);
/// let c1 = Layer::new(Low::from_fn(&mut low, |_| 0.5)?, L2).pool(Min, Square::<5>);
/// let c2 = c1.then(Layer::new(High::from_fn(&mut high, |_| 0.5)?, L2).pool(Min, Global));
/// let mut features = [0u16; C2.output().len()];
/// c2.apply(&Map::<u8, 14, 14>::zeros(), &mut features, &mut [0; C2.scratch_bytes()])?;
/// # Ok::<(), ventral::Error>(())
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
    /// For a pooling alone, its output and scratch; the fields above then describe no layer.
    pooled: Option<(Shape, usize)>,
    /// For the stages before this one: the room for their outputs, and the most scratch that any needs.
    earlier: Option<[usize; 2]>,
}

/// A plan worked out. Buffers are counted in bytes.
#[derive(Clone, Copy)]
pub(crate) struct Sizes {
    pub output: Shape,
    pub scratch: usize,
    pub bank: BankShape,
    pub stride: usize,
    pub padding: [usize; 2],
    /// The input with its padding.
    pub padded: Shape,
    /// The grid of placements, without those that no region covers.
    pub rows: usize,
    pub columns: usize,
    pub region: Region,
    pub cells: usize,
    /// The most templates in a group, and the responses that the group gives in each pose.
    pub depth: usize,
    /// Rows of placements that are compared at once, and that pass through the cells at once.
    pub band_rows: usize,
    pub batch_rows: usize,
    pub staged: usize,
    pub energies: usize,
    pub line_energies: usize,
    pub band: usize,
    /// More bands, if the window is summed in pieces.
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
            pooled: None,
            earlier: None,
        }
    }

    /// A [`Pool`](crate::Pool) of an input of `T` and this shape.
    ///
    /// # Panics
    /// As [`Plan::output`].
    pub const fn pooling<T: Pixel>(input: Shape, pooling: impl Statistic, area: impl Area) -> Self {
        let pooled =
            Some(expect_sizes(pooling_sizes::<T>(kind_of(pooling), region_of(area), input)));
        Self { pooled, ..Self::new::<T>(input, BankShape::new(0, input)) }
    }

    /// As [`Encoder::then`](crate::Encoder::then), for a next layer with templates of `C`. The methods
    /// that follow apply to that layer.
    ///
    /// # Panics
    /// As [`Plan::output`].
    pub const fn then<C: Coefficient>(self, bank: BankShape) -> Self {
        self.before(Self::new::<C>(self.output(), bank))
    }

    /// The same for a next [`Pool`](crate::Pool) of `T`.
    ///
    /// # Panics
    /// As [`Plan::output`].
    pub const fn then_pooling<T: Pixel>(self, pooling: impl Statistic, area: impl Area) -> Self {
        self.before(Self::pooling::<T>(self.output(), pooling, area))
    }

    /// However a chain is bracketed, it holds at most all its maps and one stage's scratch.
    const fn before(self, next: Self) -> Self {
        let [maps, scratch] = if let Some(earlier) = self.earlier { earlier } else { [0; 2] };
        let map = room_for(&[next.input.len() * next.pixel_bytes, 1]);
        Self { earlier: Some([maps + map, larger(scratch, self.own(usize::MAX).1)]), ..next }
    }

    /// The last stage's output, and its scratch, which is within `scratch` if it can be.
    const fn own(&self, scratch: usize) -> (Shape, usize) {
        if let Some(pooled) = self.pooled {
            return pooled;
        }
        let sizes = expect_sizes(self.sizes_within(scratch));
        (sizes.output, sizes.scratch)
    }

    /// As [`Layer::pool`](crate::Layer::pool).
    #[inline]
    pub const fn pool(self, pooling: impl Statistic, area: impl Area) -> Self {
        Self { region: region_of(area), soft: matches!(kind_of(pooling), Pooling::Soft(_)), ..self }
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

    /// The shape of the output.
    ///
    /// # Panics
    /// If the shapes do not fit together; in a constant, that stops the build.
    /// [`Encoder::output_shape`](crate::Encoder::output_shape) returns an error instead.
    pub const fn output(&self) -> Shape {
        self.own(usize::MAX).0
    }

    /// The scratch, at any address, with which it runs fastest on this target.
    ///
    /// # Panics
    /// As [`Plan::output`].
    pub const fn scratch_bytes(&self) -> usize {
        let own = self.own(usize::MAX).1;
        if let Some([maps, earlier]) = self.earlier { maps + larger(earlier, own) } else { own }
    }

    /// The least scratch with which a lone layer runs, a row at a time. The others take no less than
    /// [`scratch_bytes`](Self::scratch_bytes).
    ///
    /// # Panics
    /// As [`Plan::output`].
    pub const fn least_scratch_bytes(&self) -> usize {
        if self.earlier.is_some() { self.scratch_bytes() } else { self.own(0).1 }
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
        // Whether the poses of lone templates may be packed into blocks.
        let packs = !CHIP && self.budget > 0 && pixel_bytes == 1 && bank.frames >= BLOCK;
        // Blocks read whole steps, which may end past the input unless it is copied.
        let in_lanes = in_blocks > 0 || (packs && rows * columns > 1);
        let overreads = in_lanes && !window.line_bytes.is_multiple_of(4);
        let staged =
            if overreads || !padded.equals(input) { (padded.len() + 3) * pixel_bytes } else { 0 };
        let steps = window.lines * window.steps_per_line();
        // Lone templates repay the energies only if many placements share each line of a long window.
        let repays = !CHIP
            && self.budget > 0
            && steps >= 64
            && window.lines >= 4 * stride
            && rows >= window.lines
            && bank.frames == 1;
        let has_energies = normalised
            || (self.expands && (in_lanes || repays) && bank.window.len() <= EXACT_SQUARES);
        let line_sums = (padded.height * columns).next_multiple_of(BLOCK);
        let copies = 1 + if normalised {
            spare_planes(Window { lines: 1, ..window }, pixel_bytes == 4)
        } else {
            0
        };
        let (energies, line_energies) =
            if has_energies { (4 * rows * columns, 4 * copies * line_sums) } else { (0, 0) };

        let row = columns.saturating_mul(bank.frames).saturating_mul(4 * depth);
        let budget = self.budget;
        // A long window takes enough placements to make reading its templates worth while,
        // and so does packing them.
        let is_long = (steps >= 64 && budget > 0) || (packs && depth == 1);
        let least_rows = if is_long { usize::div_ceil(64, columns) } else { 1 };
        let batch_rows = smaller(rows, larger(1, budget / 2 / row));
        let mut band_rows = larger(least_rows, batch_rows);
        if !CHIP && depth == 1 && window.lines >= STACKED_ROWS && budget > 0 {
            band_rows = band_rows.next_multiple_of(STACKED_ROWS);
        }
        let band_rows = smaller(rows, band_rows);
        let batch_rows = if self.cells.is_some() { batch_rows } else { band_rows };
        let mut band = row.saturating_mul(band_rows).saturating_add(4 * BLOCK);
        let spare = band.saturating_mul(spare_planes(window, pixel_bytes == 4));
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
