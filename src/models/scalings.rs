//! The sizes of a derived distance that scales as well as translates, as constants.

use super::Level;
use crate::element::Pixel;
use crate::error::{Error, Result, attempt, ensure, fits, within};
use crate::layer::{Plan, Pooling, Region, expect_sizes};
use crate::map::Shape;
use crate::memory::{larger, room_for};
use crate::templates::BankShape;

pub(super) const MOST_SCALINGS: usize = 16;

/// The sizes of a [`Scaled`](super::Scaled) model over grey images.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Scalings<'a> {
    /// The two levels, without fields.
    pub levels: [Level; 2],
    /// Up to 16 factors `alpha` from 1/2 to 2, one of them 1. Each level uses those that fit its domain.
    pub factors: &'a [f32],
}

/// What encoding an image needs, at the most over all factors.
#[derive(Clone, Copy)]
pub(super) struct Buffers {
    /// The elements of the resized image, and of each of two first-level maps.
    pub pixels: usize,
    pub cells: usize,
    /// The whole scratch, with two sets of features and the layers' own.
    pub bytes: usize,
}

/// A height and a width magnified by `factor`.
const fn times([height, width]: [usize; 2], factor: f32) -> [usize; 2] {
    [
        larger(1, (height as f32 * factor + 0.5) as usize),
        larger(1, (width as f32 * factor + 0.5) as usize),
    ]
}

/// How many placements `inner` has down and across `outer`, if it has any.
const fn placements(inner: [usize; 2], outer: [usize; 2]) -> Option<[usize; 2]> {
    match (outer[0].checked_sub(inner[0]), outer[1].checked_sub(inner[1])) {
        (Some(down), Some(across)) => Some([down + 1, across + 1]),
        _ => None,
    }
}

const fn grey([height, width]: [usize; 2]) -> Shape {
    Shape::new(height, width, 1)
}

impl<'a> Scalings<'a> {
    /// The paper's levels, with five factors in equal ratios from 1/2 to 2.
    pub const PAPER: Scalings<'static> = Scalings {
        levels: [Level::new(500, 4, 4), Level::new(50, 8, 8)],
        factors: &[0.5, core::f32::consts::FRAC_1_SQRT_2, 1.0, core::f32::consts::SQRT_2, 2.0],
    };

    /// The storage that [`Scaled::draw`](super::Scaled::draw) needs.
    ///
    /// # Panics
    /// If the sizes or the factors are invalid; in a constant, that stops the build.
    pub const fn storage_bytes<T: Pixel>(self) -> usize {
        expect_sizes(self.check());
        let (mut bytes, mut index) = (self.second().storage_bytes::<T>(), 0);
        while index < self.factors.len() {
            if let Some((bank, _)) = self.first(self.factors[index]) {
                bytes = bytes.saturating_add(bank.storage_bytes::<T>());
            }
            index += 1;
        }
        bytes
    }

    /// The scratch for drawing templates, and for the features of an image of this shape.
    ///
    /// # Panics
    /// As [`storage_bytes`](Self::storage_bytes), or if the image is smaller than the second domain.
    pub const fn scratch_bytes<T: Pixel>(self, image: Shape) -> usize {
        expect_sizes(self.check());
        let encoding = expect_sizes(self.buffers::<T>(image));
        larger(encoding.bytes, expect_sizes(self.drawing_bytes::<T>()))
    }

    /// The other methods take sizes that have passed this.
    pub(super) const fn check(self) -> Result<()> {
        let [first, second] = self.levels;
        attempt!(within("the number of scalings", self.factors.len(), MOST_SCALINGS));
        ensure!(
            first.field.is_none() && second.field.is_none(),
            Error::Parameter("scaled levels take no field")
        );
        attempt!(BankShape::new(first.count, grey(first.domain)).check());
        attempt!(BankShape::new(second.count, grey(second.domain)).check());
        attempt!(fits("the first domain's height", first.domain[0], second.domain[0]));
        attempt!(fits("the first domain's width", first.domain[1], second.domain[1]));
        let (mut all_moderate, mut has_one, mut factors) = (true, false, self.factors);
        while let [factor, rest @ ..] = factors {
            all_moderate &= *factor >= 0.5 && *factor <= 2.0;
            has_one |= *factor == 1.0;
            factors = rest;
        }
        ensure!(
            all_moderate && has_one,
            Error::Parameter("scalings must lie between 1/2 and 2 and include 1")
        );
        Ok(())
    }

    /// The first level's templates magnified by `factor`, and the placements of them in the second
    /// domain, if they fit it.
    pub(super) const fn first(self, factor: f32) -> Option<(BankShape, Region)> {
        let [first, second] = self.levels;
        let window = times(first.domain, factor);
        let Some([down, across]) = placements(window, second.domain) else { return None };
        Some((BankShape::new(first.count, grey(window)), Region::new(down, across, 1)))
    }

    pub(super) const fn second(self) -> BankShape {
        BankShape::new(self.levels[1].count, Shape::new(1, 1, self.levels[0].count))
    }

    /// The image as the second domain, magnified by `factor`, sees it, and its first level's map.
    pub(super) const fn seen(self, image: Shape, factor: f32) -> Option<(Shape, Shape)> {
        let [first, second] = self.levels;
        let seen = times([image.height, image.width], 1.0 / factor);
        let Some([down, across]) = placements(second.domain, seen) else { return None };
        Some((Shape::new(seen[0], seen[1], image.channels), Shape::new(down, across, first.count)))
    }

    /// The most scratch that a layer of the first level needs for this image.
    const fn first_scratch<T: Pixel>(self, image: Shape) -> Result<usize> {
        let (mut most, mut index) = (0, 0);
        while index < self.factors.len() {
            if let Some((bank, region)) = self.first(self.factors[index]) {
                let plan = Plan::new::<T>(image, bank).pool(Pooling::Min, region);
                most = larger(most, attempt!(plan.sizes()).scratch);
            }
            index += 1;
        }
        Ok(most)
    }

    /// A second-level template is one cell of the first level's map, of which drawing needs two.
    pub(super) const fn drawing_bytes<T: Pixel>(self) -> Result<usize> {
        let layers = attempt!(self.first_scratch::<T>(grey(self.levels[1].domain)));
        let cell = self.levels[0].count * size_of::<T>();
        Ok(room_for(&[cell, cell, layers]))
    }

    pub(super) const fn buffers<T: Pixel>(self, image: Shape) -> Result<Buffers> {
        let Level { count, domain, .. } = self.levels[1];
        attempt!(image.check());
        attempt!(fits("the second domain's height", domain[0], image.height));
        attempt!(fits("the second domain's width", domain[1], image.width));
        let (mut pixels, mut cells, mut layers, mut index) = (0, 0, 0, 0);
        while index < self.factors.len() {
            if let Some((seen, map)) = self.seen(image, self.factors[index]) {
                let top = Plan::new::<T>(map, self.second()).pool(Pooling::Min, Region::GLOBAL);
                layers = larger(layers, attempt!(top.sizes()).scratch);
                layers = larger(layers, attempt!(self.first_scratch::<T>(seen)));
                (pixels, cells) = (larger(pixels, seen.len()), larger(cells, map.len()));
            }
            index += 1;
        }
        let (map, features) = (cells * size_of::<T>(), count * size_of::<f32>());
        let bytes = room_for(&[pixels * size_of::<T>(), map, map, features, features, layers]);
        Ok(Buffers { pixels, cells, bytes })
    }
}
