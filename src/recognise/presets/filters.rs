//! The built-in templates: oriented edge and line filters, generated and packed at compile time.

use core::f32::consts::FRAC_1_SQRT_2;

use crate::element::{Coefficient, Kind};
use crate::templates::{Bank, BankShape};

/// The cosine and sine of each multiple of 45 degrees, in the first half turn.
const DIRECTIONS: [[f32; 2]; 4] =
    [[1.0, 0.0], [FRAC_1_SQRT_2; 2], [0.0, 1.0], [-FRAC_1_SQRT_2, FRAC_1_SQRT_2]];
const LARGEST_WINDOW: usize = 49;

/// A bank of derivatives of a Gaussian. Each comes in four directions and both signs, so that
/// rectifying loses nothing: first eight that find lines, then eight that find edges, if it has 16.
pub(super) struct Filters {
    pub shape: BankShape,
    /// The Gaussian's standard deviation across and along the line or edge, in pixels.
    pub across: f32,
    pub along: f32,
    /// The sum of the magnitudes of a line filter, and of an edge filter.
    pub line_gain: f32,
    pub edge_gain: f32,
}

impl Filters {
    /// The words of a bank of `C`. Only dot products use it, so its headers stay 0.
    pub const fn pack<C: Coefficient, const WORDS: usize>(&self) -> [u32; WORDS] {
        assert!(WORDS == self.shape.words::<C>());
        let (mut words, mut template) = ([0; WORDS], 0);
        let (side, steps) = (self.shape.window.width, self.shape.walk::<C>().steps_per_line());
        let scale = self.scale::<C>();
        while template < self.shape.count {
            let (slot, filter, mut at) =
                (self.shape.slot::<C>(template, 0), self.filter(template), 0);
            while at < side * side {
                let (y, x, value) = (at / side, at % side, filter[at] / scale);
                let (step, bits) = match C::KIND {
                    Kind::F32 => (x, value.to_bits()),
                    _ => (
                        x / 4,
                        ((value + 0.5f32.copysign(value)) as i8 as u8 as u32) << (8 * (x % 4)),
                    ),
                };
                words[slot.first + (y * steps + step) * slot.spacing] |= bits;
                at += 1;
            }
            template += 1;
        }
        words
    }

    /// The bank of what [`pack`](Self::pack) gave.
    pub const fn bank<'a, C: Coefficient>(&self, words: &'a [u32]) -> Bank<'a, C> {
        Bank::assemble(words, self.shape, self.scale::<C>(), self.largest())
    }

    const fn scale<C: Coefficient>(&self) -> f32 {
        if matches!(C::KIND, Kind::F32) { 1.0 } else { self.largest() / 127.0 }
    }

    const fn largest(&self) -> f32 {
        let (mut largest, mut template) = (0f32, 0);
        while template < self.shape.count {
            let (filter, mut at) = (self.filter(template), 0);
            while at < filter.len() {
                (largest, at) = (largest.max(filter[at].abs()), at + 1);
            }
            template += 1;
        }
        largest
    }

    const fn filter(&self, template: usize) -> [f32; LARGEST_WINDOW] {
        let (side, [cosine, sine], is_line) =
            (self.shape.window.width, DIRECTIONS[template / 2 % 4], template < 8);
        let (mut filter, mut bell) = ([0.0; LARGEST_WINDOW], [0.0; LARGEST_WINDOW]);
        let (mut sum, mut bell_sum, mut at) = (0.0, 0.0, 0);
        while at < side * side {
            let centre = (side - 1) as f32 / 2.0;
            let (y, x) = ((at / side) as f32 - centre, (at % side) as f32 - centre);
            let (u, v) =
                ((x * cosine + y * sine) / self.across, (y * cosine - x * sine) / self.along);
            bell[at] = decay((u * u + v * v) / 2.0);
            filter[at] = bell[at] * if is_line { 1.0 - u * u } else { u };
            (sum, bell_sum, at) = (sum + filter[at], bell_sum + bell[at], at + 1);
        }
        // The window cuts the tails off; flat ink must still give no response.
        let (mut magnitudes, mut at) = (0.0, 0);
        while at < filter.len() {
            filter[at] -= bell[at] * sum / bell_sum;
            (magnitudes, at) = (magnitudes + filter[at].abs(), at + 1);
        }
        let gain = if is_line { self.line_gain } else { self.edge_gain };
        let (factor, mut at) =
            (if template.is_multiple_of(2) { gain } else { -gain } / magnitudes, 0);
        while at < filter.len() {
            (filter[at], at) = (filter[at] * factor, at + 1);
        }
        filter
    }
}

/// `exp(-x)` for `x >= 0`; `libm` has no `const` form.
const fn decay(x: f32) -> f32 {
    let (mut sum, mut term, mut order) = (1.0, 1.0, 1.0);
    while order < 40.0 {
        term *= x / order;
        (sum, order) = (sum + term, order + 1.0);
    }
    1.0 / sum
}
