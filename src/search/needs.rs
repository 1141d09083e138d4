//! The scratch of a search.

use super::measure::Measure;
use super::queue::Words;
use super::taken::{self, Link};
use super::zone::Grid;
use super::{bound, score, screen};
use crate::error::{Error, Result, attempt, ensure};
use crate::layer::expect_sizes;
use crate::map::Shape;
use crate::memory::{larger, room_for};

/// What a search needs, added up over its patterns.
#[derive(Clone, Copy)]
pub(super) struct Needs {
    pub entries: usize,
    /// The bytes for a zone's scores, and for its bounds.
    scoring: usize,
    pub bounding: usize,
    pub screening: screen::Needs,
    /// Why the last pattern that was left out has no placement.
    misfit: Error,
}

impl Needs {
    pub const NOTHING: Self = Self {
        entries: 0,
        scoring: 0,
        bounding: 0,
        screening: screen::Needs::NOTHING,
        misfit: Error::Empty,
    };

    pub const fn and(self, frame: Shape, template: Shape, measure: Measure) -> Result<Self> {
        let grid = match Grid::new(frame, template) {
            Ok(grid) => grid,
            Err(misfit @ Error::DoesNotFit { .. }) => return Ok(Self { misfit, ..self }),
            Err(error) => return Err(error),
        };
        Ok(Self {
            entries: self.entries.saturating_add(grid.zone_count()),
            scoring: larger(self.scoring, score::scratch_bytes(grid, measure)),
            bounding: larger(
                self.bounding,
                attempt!(bound::scratch_bytes(grid, template, measure)),
            ),
            ..self
        })
    }

    /// With room for every placement that masking the template's margin could add.
    const fn and_any_mask(self, frame: Shape, template: Shape, measure: Measure) -> Result<Self> {
        let whole = attempt!(self.and(frame, template, measure));
        if whole.entries == self.entries {
            return Ok(whole);
        }
        let pixel = Shape::new(1, 1, template.channels);
        Ok(Self { bounding: whole.bounding, ..attempt!(self.and(frame, pixel, measure)) })
    }

    pub const fn bytes(self, frame: Shape) -> Result<usize> {
        ensure!(self.entries > 0, self.misfit);
        let queue = self.entries.saturating_mul(size_of::<Words>());
        let work = larger(larger(self.scoring, self.bounding), room_for(&[self.screening.work]));
        let links = taken::links(frame) * size_of::<Link>();
        Ok(room_for(&[queue, links, self.screening.bytes(frame), work]))
    }

    /// What `scratch` has room for, or else the least that will do. Screening and bounds only save
    /// time, and a mask changes the size of a bound in ways that no constant foresees.
    pub fn within(self, frame: Shape, scratch: usize) -> Result<Self> {
        let unscreened = Self { screening: screen::Needs::NOTHING, ..self };
        let unbounded = Self { bounding: 0, ..unscreened };
        for needs in [self, unscreened, unbounded] {
            if needs.bytes(frame)? <= scratch {
                return Ok(needs);
            }
        }
        Ok(unscreened)
    }

    const fn of_any_masks(frame: Shape, templates: &[Shape], measure: Measure) -> Self {
        let (mut needs, mut index) = (Self::NOTHING, 0);
        while index < templates.len() {
            needs = expect_sizes(needs.and_any_mask(frame, templates[index], measure));
            index += 1;
        }
        needs
    }
}

/// Enough scratch, as a constant, for patterns of these shapes with any masks.
///
/// ```
/// use ventral::search::{Measure, scratch_bytes};
/// use ventral::Shape;
///
/// const BYTES: usize = scratch_bytes(Shape::new(480, 640, 1), &[Shape::new(16, 16, 1)], Measure::L2);
/// assert!(BYTES < 30_000);
/// ```
///
/// # Panics
/// If no template fits the frame; in a constant, that stops the build.
pub const fn scratch_bytes(frame: Shape, templates: &[Shape], measure: Measure) -> usize {
    expect_sizes(Needs::of_any_masks(frame, templates, measure).bytes(frame))
}

/// As [`scratch_bytes`], with room for the Fourier transforms that keep large templates fast where
/// they are absent: megabytes, except on a microcontroller. A mask that hides a whole margin may
/// call for a larger transform, and the search then does without.
///
/// # Panics
/// As [`scratch_bytes`].
pub const fn fast_scratch_bytes(frame: Shape, templates: &[Shape], measure: Measure) -> usize {
    let (mut needs, mut index) = (Needs::of_any_masks(frame, templates, measure), 0);
    while index < 2 * templates.len() {
        let (window, is_masked) = (templates[index / 2], index % 2 == 1);
        let costs = screen::Costs { window, measure, is_masked, lacks_dots: true };
        needs.screening = needs.screening.and(frame, index / 2, costs);
        index += 1;
    }
    expect_sizes(needs.bytes(frame))
}
