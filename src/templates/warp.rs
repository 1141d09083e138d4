//! Affine transformations of maps, by resampling.

use crate::element::Element;
use crate::error::{Error, Result, ensure, same};
use crate::map::{AsMap, AsMapMut, MapView, Shape};
use crate::simd::Backend;

/// An affine transformation about a map's centre. `x` runs right and `y` down.
///
/// Whole shifts, quarter turns and flips move elements exactly. The others interpolate bilinearly,
/// and average where they shrink. What comes from outside the map is zero, unless it is cyclic.
///
/// ```
/// use ventral::{Map, templates::Warp};
///
/// let mut turned = Map::<u8, 2, 2>::zeros();
/// Warp::quarter_turns(1).apply(&Map::from_rows([[1u8, 2], [3, 4]]), &mut turned)?;
/// assert_eq!(turned, Map::from_rows([[3, 1], [4, 2]]));
/// # Ok::<(), ventral::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
#[must_use]
pub struct Warp {
    /// Where an output point `[y, x, 1]` comes from: the inverse of the transformation.
    source: [[f32; 3]; 2],
    cyclic: bool,
}

impl Default for Warp {
    fn default() -> Self {
        Self::IDENTITY
    }
}

impl Warp {
    /// No change.
    pub const IDENTITY: Self = Self::shift(0.0, 0.0);
    /// Swaps left and right.
    pub const FLIP: Self = Self::stretch(1.0, -1.0);

    const fn from_source(source: [[f32; 3]; 2]) -> Self {
        Self { source, cyclic: false }
    }

    /// Moves down and right by so many cells.
    pub const fn shift(down: f32, right: f32) -> Self {
        Self::from_source([[1.0, 0.0, -down], [0.0, 1.0, -right]])
    }

    /// As [`shift`](Self::shift), with what leaves one edge entering at the other.
    pub const fn cyclic_shift(down: f32, right: f32) -> Self {
        Self { cyclic: true, ..Self::shift(down, right) }
    }

    /// Magnifies by `factor`.
    pub const fn scale(factor: f32) -> Self {
        Self::stretch(factor, factor)
    }

    /// Magnifies the height and the width by a factor each.
    pub const fn stretch(height: f32, width: f32) -> Self {
        Self::from_source([[1.0 / height, 0.0, 0.0], [0.0, 1.0 / width, 0.0]])
    }

    /// Stretches a map of one shape to fill another.
    pub const fn resize(from: Shape, to: Shape) -> Self {
        Self::from_source([
            [from.height as f32 / to.height as f32, 0.0, 0.0],
            [0.0, from.width as f32 / to.width as f32, 0.0],
        ])
    }

    /// Moves each row right by `slope` times its distance below the centre.
    pub const fn shear(slope: f32) -> Self {
        Self::from_source([[1.0, 0.0, 0.0], [-slope, 1.0, 0.0]])
    }

    /// Turns clockwise.
    pub fn rotation(radians: f32) -> Self {
        let (sine, cosine) = libm::sincosf(radians);
        Self::turn(sine, cosine)
    }

    /// Turns clockwise by so many right angles.
    pub const fn quarter_turns(count: usize) -> Self {
        const SINES: [f32; 4] = [0.0, 1.0, 0.0, -1.0];
        Self::turn(SINES[count % 4], SINES[(count % 4 + 1) % 4])
    }

    const fn turn(sine: f32, cosine: f32) -> Self {
        Self::from_source([[cosine, -sine, 0.0], [sine, cosine, 0.0]])
    }

    /// This, then `next`. The result is cyclic if either is.
    pub fn then(self, next: Self) -> Self {
        let [ys, xs] = next.source;
        let source = self.source.map(|[y, x, one]| {
            [y * ys[0] + x * xs[0], y * ys[1] + x * xs[1], y * ys[2] + x * xs[2] + one]
        });
        Self { source, cyclic: self.cyclic || next.cyclic }
    }

    /// Writes the transformed `input` to `output`, centre on centre. Their sizes may differ.
    ///
    /// # Errors
    /// If the channels differ, or the input or the transformation is not finite.
    pub fn apply<I, O>(&self, input: &I, output: &mut O) -> Result<()>
    where
        I: AsMap<Element: Element> + ?Sized,
        O: AsMapMut<Element: Element> + ?Sized,
    {
        let mut output = output.view_mut();
        let element = self.sampler(input.view(), output.shape())?;
        output.fill_with(|y, x, channel| Element::from_real(element(y, x, channel)));
        Ok(())
    }

    /// The value at each `(y, x, channel)` of the transformed `input`, as a map of shape `output`.
    pub(crate) fn sampler<T: Element>(
        self,
        input: MapView<'_, T>,
        output: Shape,
    ) -> Result<impl Fn(usize, usize, usize) -> f32> {
        input.shape().check()?;
        same("the output's number of channels", input.shape().channels, output.channels)?;
        input.magnitude(Backend::current())?;
        let moderate = self.source.as_flattened().iter().all(|entry| entry.abs() <= 1e9);
        ensure!(moderate, Error::Parameter("a warp must be finite and must not scale by 0"));

        let taps = self.taps(input.shape(), output);
        Ok(move |y, x, channel| {
            if !self.cyclic && taps.all_miss(y, x) {
                return 0.0;
            }
            let values = taps.of(y, x).map(|at| interpolate(input, at, channel, self.cyclic));
            values.sum::<f32>() / (taps.counts[0] * taps.counts[1]) as f32
        })
    }

    /// The upright rectangle around a map of this shape after the transformation, apart from any shift.
    pub fn bounds(&self, input: Shape) -> Shape {
        let [[a, b, _], [c, d, _]] = self.source;
        let (height, width, area) =
            (input.height as f32, input.width as f32, (a * d - b * c).abs());
        let extent = |down: f32, across: f32| {
            (libm::roundf((down.abs() * height + across.abs() * width) / area) as usize).max(1)
        };
        Shape::new(extent(d, b), extent(c, a), input.channels)
    }

    pub(crate) fn taps(self, input: Shape, output: Shape) -> Taps {
        let [ys, xs] = self.source;
        let centre =
            |shape: Shape| [shape.height, shape.width].map(|size| (size as f32 - 1.0) / 2.0);
        // Taps a source cell apart see all of it; more than the input has cells would see nothing new.
        // A cyclic map repeats, so a few taps stand for all.
        let longest = if self.cyclic { 16 } else { input.height.max(input.width) };
        let counts = [0, 1]
            .map(|axis| ((libm::hypotf(ys[axis], xs[axis]) + 0.75) as usize).clamp(1, longest));
        Taps { source: self.source, from: centre(input), to: centre(output), counts }
    }
}

/// The points of a warp's input that each cell of its output averages.
#[derive(Clone, Copy)]
pub(crate) struct Taps {
    source: [[f32; 3]; 2],
    from: [f32; 2],
    to: [f32; 2],
    counts: [usize; 2],
}

impl Taps {
    /// Whether a cell's taps all lie well outside the input, as most do after much shrinking.
    fn all_miss(&self, y: usize, x: usize) -> bool {
        self.source.iter().zip(self.from).any(|([by_y, by_x, shift], half)| {
            let centre = by_y * (y as f32 - self.to[0]) + by_x * (x as f32 - self.to[1]) + shift;
            centre.abs() > half + 1.0 + (by_y.abs() + by_x.abs()) / 2.0
        })
    }

    pub(crate) fn of(self, y: usize, x: usize) -> impl Iterator<Item = [f32; 2]> {
        let Self { source: [ys, xs], from, to, counts: [rows, columns] } = self;
        let offset = |tap: usize, taps: usize| (tap as f32 + 0.5) / taps as f32 - 0.5;
        let taps = (0..rows).flat_map(move |row| (0..columns).map(move |column| (row, column)));
        taps.map(move |(row, column)| {
            let (y, x) =
                (y as f32 - to[0] + offset(row, rows), x as f32 - to[1] + offset(column, columns));
            [ys[0] * y + ys[1] * x + ys[2] + from[0], xs[0] * y + xs[1] * x + xs[2] + from[1]]
        })
    }
}

/// One channel of `map` at a point between its cells, bilinearly, for warps that are not affine.
///
/// The outer cells' values hold to the map's edge, half a cell beyond their centres. Further out,
/// and for a channel that the map has not, the value is 0.
pub fn sample<T: Element>(map: MapView<T>, y: f32, x: f32, channel: usize) -> f32 {
    interpolate(map, [y, x], channel, false)
}

fn interpolate<T: Element>(map: MapView<T>, at: [f32; 2], channel: usize, cyclic: bool) -> f32 {
    let Shape { height, width, channels } = map.shape();
    let neighbours = |at: f32, size: usize| {
        let (floor, last) = (libm::floorf(at), size as isize - 1);
        let cell = |index: isize| if cyclic { index.rem_euclid(last + 1) } else { index.clamp(0, last) } as usize;
        let inside = cyclic || (-0.5..=last as f32 + 0.5).contains(&at);
        (inside && size > 0)
            .then(|| (cell(floor as isize), cell((floor as isize).saturating_add(1)), at - floor))
    };
    let (Some((top, bottom, down)), Some((left, right, across)), true) =
        (neighbours(at[0], height), neighbours(at[1], width), channel < channels)
    else {
        return 0.0;
    };
    let between = |a: f32, b: f32, share: f32| a * (1.0 - share) + b * share;
    let in_row = |y| {
        between(map.cell(y, left)[channel].to_real(), map.cell(y, right)[channel].to_real(), across)
    };
    between(in_row(top), in_row(bottom), down)
}
