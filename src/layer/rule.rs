//! Checking shapes when the program is built.

use super::plan::expect_sizes;
use super::pooling::{Region, places};
use crate::error::same;
use crate::map::Shape;
use crate::templates::BankShape;

/// What an encoder's type says about shapes, checked when the program is built.
#[derive(Clone, Copy)]
pub struct ShapeRule {
    pub(crate) bank: Option<BankShape>,
    /// The pooling region, if that and the placements are fixed.
    pub(crate) region: Option<Region>,
    /// Whether each template may have several channels.
    pub(crate) cells: bool,
    pub(crate) keeps_channels: bool,
    pub(crate) input_channels: Option<usize>,
    pub(crate) output_channels: Option<usize>,
}

impl ShapeRule {
    pub(crate) const ANY: Self = Self {
        bank: None,
        region: None,
        cells: false,
        keeps_channels: false,
        input_channels: None,
        output_channels: None,
    };

    const fn takes(self) -> Option<usize> {
        if let Some(bank) = self.bank { Some(bank.window.channels) } else { self.input_channels }
    }

    const fn gives(self) -> Option<usize> {
        match self.bank {
            Some(bank) if !self.cells => Some(bank.count),
            _ => self.output_channels,
        }
    }

    pub(super) const fn followed_by(self, next: Self) -> Self {
        if let (Some(given), Some(taken)) = (self.gives(), next.takes()) {
            assert!(
                given == taken,
                "the second layer's templates need one channel per template of the first"
            );
        }
        Self { input_channels: self.takes(), output_channels: next.gives(), ..Self::ANY }
    }

    pub(crate) const fn check(self, input: Option<Shape>, output: Option<Shape>) {
        let mut channels = self.gives();
        let mut grid = None;
        if let Some(input) = input {
            if let Some(taken) = self.takes() {
                expect_sizes(same("", taken, input.channels));
            }
            if self.keeps_channels {
                channels = Some(input.channels);
            }
            if let (Some(region), true) = (self.region, self.bank.is_some() || self.keeps_channels)
            {
                let window =
                    if let Some(bank) = self.bank { bank.window } else { Shape::new(1, 1, 1) };
                let rows = expect_sizes(places("", window.height, input.height, 1));
                let (_, down, across) = expect_sizes(
                    region.on(rows, expect_sizes(places("", window.width, input.width, 1))),
                );
                grid = Some((down, across));
            }
        }
        let Some(output) = output else { return };
        match (output.height * output.width == 1, grid, channels) {
            (true, Some((down, across)), Some(channels)) => {
                assert!(
                    output.len() == down * across * channels,
                    "the output array has the wrong length"
                );
            }
            (true, None, Some(channels)) => {
                assert!(
                    output.len().is_multiple_of(channels),
                    "the output array has the wrong length"
                );
            }
            (true, _, None) => {}
            (false, ..) => {
                if let Some((down, across)) = grid {
                    assert!(
                        output.height == down && output.width == across,
                        "the output has the wrong height or width"
                    );
                }
                if let Some(channels) = channels {
                    assert!(
                        output.channels == channels,
                        "the output needs one channel per template"
                    );
                }
            }
        }
    }
}
