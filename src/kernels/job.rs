//! What a comparison kernel is asked to do, in bytes and words.

use crate::simd::{Axis, Backend};

/// Templates per packed block: one AVX-512 vector.
pub const BLOCK: usize = 16;

/// The most rows of placements that share their loads for a lone template.
pub const STACKED_ROWS: usize = 4;

/// The most `u8` elements whose squared differences are summed and rooted exactly in an `i32`.
pub const EXACT_SQUARES: usize = 1 << 15;

/// The bits that sums over `len` elements must drop, if sums over `exact` elements just fit.
#[inline(always)]
pub fn shift_for(len: usize, exact: usize) -> u32 {
    len.div_ceil(exact).next_power_of_two().ilog2()
}

/// The places at which a window is laid on a map. All distances are in bytes.
#[derive(Clone, Copy)]
pub struct Grid<'a> {
    /// The map, from the first placement's corner on, and its size before any was cut off.
    pub bytes: &'a [u8],
    pub map_bytes: usize,
    /// From one line of the map to the next.
    pub line_stride: usize,
    pub rows: usize,
    pub row_pitch: usize,
    pub columns: usize,
    pub column_pitch: usize,
}

impl Grid<'_> {
    #[inline]
    pub fn count(&self) -> usize {
        self.rows * self.columns
    }

    /// From a row's first placement to its last.
    #[inline]
    pub fn row_span(&self) -> usize {
        (self.columns - 1) * self.column_pitch
    }

    #[inline]
    pub fn rows(&self, first: usize, rows: usize) -> Self {
        Self { bytes: &self.bytes[first * self.row_pitch..], rows, ..*self }
    }

    #[inline]
    pub fn columns(&self, first: usize, columns: usize) -> Self {
        Self { bytes: &self.bytes[first * self.column_pitch..], columns, ..*self }
    }
}

/// A window as the kernels walk it: line by line, in steps of four bytes.
#[derive(Clone, Copy)]
pub struct Window {
    pub lines: usize,
    pub line_bytes: usize,
}

/// A rectangle of a window's steps, small enough to be summed without wrapping or drifting.
#[derive(Clone, Copy)]
pub struct Piece {
    pub first_line: usize,
    pub lines: usize,
    pub first_step: usize,
    pub steps: usize,
}

impl Piece {
    /// Where it starts, in a window whose lines are this many bytes apart.
    #[inline(always)]
    pub const fn corner(self, line_stride: usize) -> usize {
        self.first_line * line_stride + 4 * self.first_step
    }
}

impl Window {
    #[inline(always)]
    pub const fn steps_per_line(self) -> usize {
        self.line_bytes.div_ceil(4)
    }

    /// The first piece of at most `limit` steps.
    #[inline(always)]
    pub const fn first_piece(self, limit: usize) -> Piece {
        let steps = self.steps_per_line();
        let (lines, steps) = match steps {
            _ if self.lines * steps <= limit => (self.lines, steps),
            _ if steps <= limit => (limit / steps, steps),
            _ => (1, limit),
        };
        Piece { first_line: 0, lines, first_step: 0, steps }
    }

    /// The bytes of each line that `piece` covers.
    #[inline(always)]
    pub fn bytes_in(self, piece: Piece) -> usize {
        (4 * piece.steps).min(self.line_bytes - 4 * piece.first_step)
    }

    /// The piece after `piece`, where `first` is the first.
    #[inline(always)]
    pub fn next_piece(self, first: Piece, piece: Piece) -> Option<Piece> {
        let (next_step, next_line) =
            (piece.first_step + piece.steps, piece.first_line + piece.lines);
        if next_step < self.steps_per_line() {
            Some(Piece {
                first_step: next_step,
                steps: first.steps.min(self.steps_per_line() - next_step),
                ..piece
            })
        } else if next_line < self.lines {
            Some(Piece {
                first_line: next_line,
                lines: first.lines.min(self.lines - next_line),
                ..first
            })
        } else {
            None
        }
    }
}

/// The numbers that some terms need.
#[derive(Clone, Copy)]
pub struct Parameters<'a> {
    /// One weight per element of the window, in the pixels' type; empty for a uniform measure.
    pub weights: &'a [u8],
    /// Brings the largest `f32` weight to 1.
    pub weight_scale: f32,
    /// The sum of the scaled weights.
    pub total_weight: f32,
    pub p: f32,
    /// Low bits that integer sums give up, rounding upwards, so that a huge window fits an `i32`.
    pub shift: u32,
}

impl Parameters<'_> {
    pub const NONE: Self =
        Self { weights: &[], weight_scale: 1.0, total_weight: 1.0, p: 1.0, shift: 0 };
}

/// A comparison of every placement with some templates. The response of placement `i`, counted row
/// by row, to template `t` goes to word `i * response_step + t`.
#[derive(Clone, Copy)]
pub struct Job<'a> {
    pub backend: Backend,
    pub grid: Grid<'a>,
    pub window: Window,
    /// The part of the window that a kernel sums; see [`pieces`](super::pieces).
    pub piece: Piece,
    pub parameters: &'a Parameters<'a>,
    /// Each placement's [energy](super::energy), for the kernels that ask for it; else empty.
    pub energies: &'a [u32],
    pub response_step: usize,
    /// The poses of a [`Single`], and the bytes between them. Their responses follow each other.
    pub poses: Axis,
}

impl<'a> Job<'a> {
    /// The whole window at once, with responses back to back.
    #[inline]
    pub fn new(
        backend: Backend,
        grid: Grid<'a>,
        window: Window,
        parameters: &'a Parameters<'a>,
    ) -> Self {
        Self {
            backend,
            grid,
            window,
            piece: window.first_piece(usize::MAX),
            parameters,
            energies: &[],
            response_step: 1,
            poses: (1, 0),
        }
    }
}

/// Packed blocks of templates. A block is a row of [`BLOCK`] words, one per template, for its
/// header and then for each step.
#[derive(Clone, Copy)]
pub struct Blocks<'a> {
    pub words: &'a [u32],
    pub block_words: usize,
    /// The last block's other lanes are padding.
    pub count: usize,
}

impl Blocks<'_> {
    #[inline(always)]
    pub fn moved(self, bytes: usize) -> Self {
        Self { words: &self.words[bytes / 4..], ..self }
    }
}

/// One template, stored line by line. With a stride of 0, all its lines are the first.
#[derive(Clone, Copy)]
pub struct Single<'a> {
    pub bytes: &'a [u8],
    pub line_stride: usize,
    pub header: u32,
}

impl Single<'_> {
    /// For the terms that read no template.
    pub const NONE: Self = Self { bytes: &[], line_stride: 0, header: 0 };
}

/// The two ways in which templates lie in memory.
#[derive(Clone, Copy)]
pub enum Layout<'a> {
    Blocks(Blocks<'a>),
    Single(Single<'a>),
}

impl Layout<'_> {
    #[inline(always)]
    pub fn depth(&self) -> usize {
        if let Self::Blocks(blocks) = self { blocks.count.next_multiple_of(BLOCK) } else { 1 }
    }

    /// The pose that lies `bytes` further on in a bank, where a single's header follows its lines.
    #[inline(always)]
    pub fn moved(self, bytes: usize, window: Window) -> Self {
        match self {
            Self::Blocks(blocks) => Self::Blocks(blocks.moved(bytes)),
            Self::Single(Single { bytes: all, line_stride, .. }) => {
                let bytes = &all[bytes..];
                let header =
                    bytemuck::pod_read_unaligned(&bytes[window.lines * line_stride..][..4]);
                Self::Single(Single { bytes, line_stride, header })
            }
        }
    }
}
