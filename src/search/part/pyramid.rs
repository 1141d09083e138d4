//! A picture at its own size, at half of that, and so on.

use crate::kernels::search::gradients::{Grey, halve};
use crate::map::{MapView, Shape};
use crate::simd::Backend;

pub(super) const LEVELS: usize = 12;

#[derive(Clone, Copy)]
pub(super) struct Pyramid<'a> {
    levels: [Grey<'a>; LEVELS],
}

impl<'a> Pyramid<'a> {
    /// The bytes of all levels but the first.
    pub const fn bytes(picture: Shape) -> usize {
        let (mut bytes, mut level) = (0, 1);
        while level < LEVELS {
            bytes += picture.height.div_ceil(1 << level) * picture.width.div_ceil(1 << level);
            level += 1;
        }
        bytes
    }

    #[cfg_attr(on_demand, inline)]
    pub fn new(picture: MapView<'a, u8>, mut room: &'a mut [u8]) -> Self {
        let (Shape { height, width, .. }, row_stride) = (picture.shape(), picture.row_stride());
        let mut levels = [Grey { bytes: picture.span(), height, width, row_stride }; LEVELS];
        for level in 1..LEVELS {
            let (height, width) = (height.div_ceil(1 << level), width.div_ceil(1 << level));
            let bytes;
            (bytes, room) = room.split_at_mut(height * width);
            halve(Backend::current(), levels[level - 1], bytes);
            levels[level] = Grey { bytes, height, width, row_stride: width };
        }
        Self { levels }
    }

    pub fn level(&self, level: usize) -> Grey<'a> {
        self.levels[level]
    }
}

/// The level whose pixels are nearest to this size.
pub(super) fn level_of(pixel: f32) -> usize {
    (((pixel * core::f32::consts::SQRT_2) as u32).max(1).ilog2() as usize).min(LEVELS - 1)
}

/// A coordinate of the first level, in another.
pub(super) fn to_level(at: f32, level: usize) -> f32 {
    (at + 0.5) / (1 << level) as f32 - 0.5
}

pub(super) fn from_level(at: f32, level: usize) -> f32 {
    (at + 0.5) * (1 << level) as f32 - 0.5
}
