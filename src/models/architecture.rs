//! The sizes of a derived distance's levels, as constants.

use crate::element::Pixel;
use crate::error::{Error, Result, attempt, ensure, fits};
use crate::layer::{Plan, Pooling, Region, expect_sizes};
use crate::map::Shape;
use crate::memory::{larger, room_for};
use crate::templates::BankShape;

/// One level of templates. All sizes are in pixels of the image.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Level {
    /// How many templates it has.
    pub count: usize,
    /// The height and width of the patches that they are.
    pub domain: [usize; 2],
    /// The height and width within which a complex cell takes the best placement. `None` is the next
    /// level's domain, as in the paper's main text; a smaller field gives its Appendix 2.
    pub field: Option<[usize; 2]>,
}

impl Level {
    /// `count` templates of `height` x `width`.
    pub const fn new(count: usize, height: usize, width: usize) -> Self {
        Self { count, domain: [height, width], field: None }
    }

    /// The same, pooled within this field.
    #[must_use]
    pub const fn with_field(self, height: usize, width: usize) -> Self {
        Self { field: Some([height, width]), ..self }
    }
}

/// The sizes of a [`DerivedDistance`](super::DerivedDistance): nested levels over images of some number of channels.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Architecture<'a> {
    /// From the smallest domain to the largest.
    pub levels: &'a [Level],
    /// The images' channels.
    pub channels: usize,
}

impl<'a> Architecture<'a> {
    /// These levels over grey images.
    pub const fn new(levels: &'a [Level]) -> Self {
        Self { levels, channels: 1 }
    }

    /// The 32-bit words of all packed templates.
    ///
    /// # Panics
    /// If the levels do not nest; in a constant, that stops the build.
    pub const fn words<T: Pixel>(self) -> usize {
        expect_sizes(self.checked_words::<T>())
    }

    /// The storage that [`DerivedDistance::draw`](super::DerivedDistance::draw) needs.
    ///
    /// # Panics
    /// As [`words`](Self::words).
    pub const fn storage_bytes<T: Pixel>(self) -> usize {
        room_for(&[self.words::<T>().saturating_mul(4)])
    }

    /// The scratch for any level's features of an image of this shape, and for drawing templates.
    ///
    /// # Panics
    /// If the levels do not nest within the image; in a constant, that stops the build.
    pub const fn scratch_bytes<T: Pixel>(self, image: Shape) -> usize {
        expect_sizes(self.checked_scratch::<T>(image, usize::MAX))
    }

    pub(crate) const fn checked_words<T: Pixel>(self) -> Result<usize> {
        ensure!(!self.levels.is_empty(), Error::Empty);
        let top_field = self.levels[self.levels.len() - 1].field;
        ensure!(
            top_field.is_none(),
            Error::Parameter("the top level pools the whole image and takes no field")
        );
        let (mut words, mut level) = (0usize, 0);
        while level < self.levels.len() {
            let bank = attempt!(self.bank(level));
            attempt!(bank.check());
            (words, level) = (words.saturating_add(bank.words::<T>()), level + 1);
        }
        Ok(words)
    }

    /// The field of a level that has another above it.
    const fn field(self, level: usize) -> [usize; 2] {
        if let Some(field) = self.levels[level].field {
            field
        } else {
            self.levels[level + 1].domain
        }
    }

    /// Above the first level, a template is the complex cells' map of its patch.
    pub(super) const fn bank(self, level: usize) -> Result<BankShape> {
        let Level { count, domain, .. } = self.levels[level];
        if level == 0 {
            return Ok(BankShape::new(count, Shape::new(domain[0], domain[1], self.channels)));
        }
        let (below, field) = (self.levels[level - 1], self.field(level - 1));
        let (mut cells, mut axis) = ([0; 2], 0);
        while axis < 2 {
            attempt!(fits("a level's domain, within its field,", below.domain[axis], field[axis]));
            attempt!(fits("a level's field, within the next domain,", field[axis], domain[axis]));
            (cells[axis], axis) = ((domain[axis] - field[axis]).saturating_add(1), axis + 1);
        }
        Ok(BankShape::new(count, Shape::new(cells[0], cells[1], below.count)))
    }

    /// The placements that a complex cell of a level below the top pools.
    pub(super) const fn region(self, level: usize) -> Region {
        if level + 1 == self.levels.len() {
            return Region::GLOBAL;
        }
        let (domain, field) = (self.levels[level].domain, self.field(level));
        Region::new(field[0] - domain[0] + 1, field[1] - domain[1] + 1, 1)
    }

    /// The bytes of the two maps that levels write in turn, and the largest layer's scratch, for the
    /// first `depth` levels with the last pooled over `top`; and the output's shape. Each layer keeps
    /// within `room` if it can.
    pub(super) const fn buffers<T: Pixel>(
        self,
        image: Shape,
        depth: usize,
        top: Region,
        room: usize,
    ) -> Result<([usize; 3], Shape)> {
        let (mut bytes, mut shape, mut level) = ([0; 3], image, 0);
        while level < depth {
            let region = if level + 1 == depth { top } else { self.region(level) };
            let sizes = attempt!(
                Plan::new::<T>(shape, attempt!(self.bank(level)))
                    .pool(Pooling::Min, region)
                    .sizes_within(room)
            );
            if level + 1 < depth {
                bytes[level % 2] = larger(bytes[level % 2], sizes.output.len() * size_of::<T>());
            }
            (bytes[2], shape, level) = (larger(bytes[2], sizes.scratch), sizes.output, level + 1);
        }
        Ok((bytes, shape))
    }

    pub(crate) const fn checked_scratch<T: Pixel>(
        self,
        image: Shape,
        room: usize,
    ) -> Result<usize> {
        attempt!(self.checked_words::<T>());
        let (mut most, mut depth) = (0, 1);
        while depth <= self.levels.len() {
            let (global, _) = attempt!(self.buffers::<T>(image, depth, Region::GLOBAL, room));
            let (local, _) =
                attempt!(self.buffers::<T>(image, depth, self.region(depth - 1), room));
            most = larger(most, larger(room_for(&global), room_for(&local)));
            if depth < self.levels.len() {
                let domain = self.levels[depth].domain;
                let patch = Shape::new(domain[0], domain[1], self.channels);
                let (below, template) =
                    attempt!(self.buffers::<T>(patch, depth, self.region(depth - 1), room));
                most = larger(most, room_for(&[template.len() * size_of::<T>(), room_for(&below)]));
            }
            depth += 1;
        }
        Ok(most)
    }
}
