//! What was found in a scene.

use crate::recognise::Confidence;

/// One instance of a class. Places and sizes are in the frame's pixels.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub struct Thing<'a> {
    /// The best label for its crop.
    pub label: &'a str,
    /// The recogniser's confidence in that label.
    pub confidence: Confidence,
    /// Whether the recogniser [knows](crate::recognise::Ranking::known) the crop, which is a stricter test.
    pub is_known: bool,
    /// How clearly something is there: above 1 it is reported by default.
    pub presence: f32,
    /// The column of its centre. The middle of the frame's first pixel is at 0.
    pub x: f32,
    /// The row of its centre.
    pub y: f32,
    /// The examples' width, times the scale that it was found at.
    pub width: f32,
    /// Likewise their height.
    pub height: f32,
}

/// Sorts things in rows from the top, and each row from the left. A row may slope, as on a display
/// that is photographed askew: it goes on with the next thing that is within half a height of its last.
pub fn sort_in_reading_order(things: &mut [Thing]) {
    let from_left = |a: &Thing, b: &Thing| a.x.total_cmp(&b.x).then(a.y.total_cmp(&b.y));
    things.sort_unstable_by(from_left);
    let mut rest = things;
    while let Some(top) = (0..rest.len()).min_by(|a, b| rest[*a].y.total_cmp(&rest[*b].y)) {
        let level = |a: &Thing, b: &Thing| (a.y - b.y).abs() < (a.height + b.height) / 4.0;
        // The row of the topmost thing is followed to its left end, and then gathered from there.
        let first = (0..top)
            .rfold(top, |first, at| if level(&rest[at], &rest[first]) { at } else { first });
        rest[..=first].rotate_right(1);
        let mut count = 1;
        for at in first + 1..rest.len() {
            if level(&rest[at], &rest[count - 1]) {
                rest[count..=at].rotate_right(1);
                count += 1;
            }
        }
        rest = &mut rest[count..];
    }
}
