//! The built-in templates: oriented edge and line filters, generated and packed at compile time.

use core::f32::consts::FRAC_1_SQRT_2;

use crate::element::{Coefficient, Kind};
use crate::kernels::strokes::Strokes;
use crate::map::Shape;
use crate::templates::{Bank, BankBuilder, BankShape};

/// The cosine and sine of each multiple of 45 degrees, in the first half turn.
const DIRECTIONS: [[f32; 2]; 4] =
    [[1.0, 0.0], [FRAC_1_SQRT_2; 2], [0.0, 1.0], [-FRAC_1_SQRT_2, FRAC_1_SQRT_2]];
const LARGEST_WINDOW: usize = 144;
const MOST_FILTERS: usize = 16;

/// A derivative of a Gaussian: the second finds lines, and the first edges.
#[derive(Clone, Copy)]
pub(super) struct Stroke {
    is_line: bool,
    /// The Gaussian's standard deviation across and along the line or edge, in pixels.
    across: f32,
    along: f32,
    /// The sum of the filter's magnitudes.
    gain: f32,
}

impl Stroke {
    pub const fn line(across: f32, along: f32, gain: f32) -> Self {
        Self { is_line: true, across, along, gain }
    }

    pub const fn edge(across: f32, along: f32, gain: f32) -> Self {
        Self { is_line: false, across, along, gain }
    }

    const fn filter(self, side: usize, [cosine, sine]: [f32; 2]) -> [f32; LARGEST_WINDOW] {
        let (mut filter, mut bell) = ([0.0; LARGEST_WINDOW], [0.0; LARGEST_WINDOW]);
        let (mut sum, mut bell_sum, mut at) = (0.0, 0.0, 0);
        while at < side * side {
            let centre = (side - 1) as f32 / 2.0;
            let (y, x) = ((at / side) as f32 - centre, (at % side) as f32 - centre);
            let (u, v) =
                ((x * cosine + y * sine) / self.across, (y * cosine - x * sine) / self.along);
            bell[at] = decay((u * u + v * v) / 2.0);
            filter[at] = bell[at] * if self.is_line { 1.0 - u * u } else { u };
            (sum, bell_sum, at) = (sum + filter[at], bell_sum + bell[at], at + 1);
        }
        // The window cuts the tails off; flat ink must still give no response.
        let (mut magnitudes, mut at) = (0.0, 0);
        while at < side * side {
            filter[at] -= bell[at] * sum / bell_sum;
            (magnitudes, at) = (magnitudes + filter[at].abs(), at + 1);
        }
        let (factor, mut at) = (self.gain / magnitudes, 0);
        while at < side * side {
            (filter[at], at) = (filter[at] * factor, at + 1);
        }
        filter
    }
}

/// A packed bank of strokes, each in four directions. Only dot products use it, so its headers are 0.
pub(super) struct Filters<const WORDS: usize> {
    words: [u32; WORDS],
    shape: BankShape,
    scale: f32,
    largest: f32,
}

impl<const WORDS: usize> Filters<WORDS> {
    /// If the shape has room, each filter is followed by its negative, so that rectifying loses nothing.
    pub const fn pack<C: Coefficient>(shape: BankShape, strokes: &[Stroke]) -> Self {
        assert!(WORDS == shape.words::<C>());
        let side = shape.window.width;
        let (count, mut filters) = (4 * strokes.len(), [[0.0; LARGEST_WINDOW]; MOST_FILTERS]);
        let (signs, mut largest, mut at) = (shape.count / count, 0f32, 0);
        while at < count * side * side {
            let (filter, place) = (at / (side * side), at % (side * side));
            if place == 0 {
                filters[filter] = strokes[filter / 4].filter(side, DIRECTIONS[filter % 4]);
            }
            (largest, at) = (largest.max(filters[filter][place].abs()), at + 1);
        }
        let is_float = matches!(C::KIND, Kind::F32);
        let (scale, mut words, mut template) =
            (if is_float { 1.0 } else { largest / 127.0 }, [0; WORDS], 0);
        let mut bank = BankBuilder::<C>::in_zeros(&mut words, shape);
        while template < shape.count {
            let (slot, sign) =
                (shape.slot::<C>(template, 0), if template % signs == 0 { 1.0 } else { -1.0 });
            let (mut carried, mut step, mut at) = (0.0, [0; 4], 0);
            while at < side * side {
                let (y, x, value) =
                    (at / side, at % side, sign * filters[template / signs][at] / scale);
                let byte = (value + carried + 0.5f32.copysign(value + carried)) as i8;
                // Filters of one sign see whole photographs, whose brightness must not leak through.
                if signs == 1 {
                    carried += value - byte as f32;
                }
                if is_float {
                    bank.put(&slot, y, x, value.to_le_bytes());
                } else {
                    step = if x % 4 == 0 { [0; 4] } else { step };
                    step[x % 4] = byte as u8;
                    bank.put(&slot, y, x / 4, step);
                }
                at += 1;
            }
            template += 1;
        }
        Self { words, shape, scale, largest }
    }

    /// Of four filters with their negatives, the four in each of the four places of a window that is one
    /// pixel larger. Lines must end in a byte of padding.
    pub const fn in_four_places<const MORE: usize>(&self) -> Filters<MORE> {
        let side = self.shape.window.width;
        let shape = BankShape::new(16, Shape::new(side + 1, side + 1, 1));
        assert!(side == 7 && self.shape.count == 8 && MORE == shape.words::<i8>());
        let (mut words, mut at) = ([0; MORE], 0);
        while at < shape.count * side {
            let (template, y) = (at / side, at % side);
            let (from, to) =
                (self.shape.slot::<i8>(template % 4 * 2, 0), shape.slot::<i8>(template, 0));
            let line =
                self.words[from.word(y, 0)] as u64 | (self.words[from.word(y, 1)] as u64) << 32;
            let (line, y) = (line << (8 * (template / 4 % 2)), y + template / 8);
            (words[to.word(y, 0)], words[to.word(y, 1)]) = (line as u32, (line >> 32) as u32);
            at += 1;
        }
        Filters { words, shape, scale: self.scale, largest: self.largest }
    }

    pub const fn strokes(&self) -> Strokes<'_> {
        Strokes { words: &self.words, side: self.shape.window.width, scale: self.scale }
    }

    pub const fn bank<C: Coefficient>(&self) -> Bank<'_, C> {
        Bank::assemble(&self.words, self.shape, self.scale, self.largest)
    }
}

/// `exp(-x)` for `x >= 0`; `libm` has no `const` form.
const fn decay(x: f32) -> f32 {
    if x > 10.0 {
        return 0.0;
    }
    let (mut sum, mut term, mut order) = (1.0, 1.0, 1.0);
    while sum + term != sum {
        term *= x / order;
        (sum, order) = (sum + term, order + 1.0);
    }
    1.0 / sum
}
