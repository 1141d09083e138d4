//! Where a part was found.

use super::poses::Pose;
use crate::map::Shape;

/// Where a [`Part`](super::Part) was found, and how it lies.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Location {
    /// The column of the template's centre. The middle of the frame's first pixel is at 0.
    pub x: f32,
    /// The row of the template's centre.
    pub y: f32,
    /// How far the template is turned, clockwise on the screen.
    pub degrees: f32,
    /// How much it is enlarged.
    pub scale: f32,
    /// From 0 to 1: the share of the template's edges that the frame does not show there.
    pub distance: f32,
}

impl Location {
    /// The x and y of the middles of a template's corner pixels, clockwise from its top left one.
    pub fn corners(&self, template: Shape) -> [[f32; 2]; 4] {
        let (radians, scale) = (self.degrees.to_radians(), self.scale);
        let pose = Pose { x: self.x, y: self.y, radians, scale, polarity: 1.0 };
        let [x, y] = [template.width, template.height].map(|size| (size as f32 - 1.0) / 2.0);
        [[-x, -y], [x, -y], [x, y], [-x, y]].map(|corner| pose.place(corner))
    }
}
