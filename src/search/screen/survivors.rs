//! The placements of a zone whose floors leave them a chance.

use crate::map::{MapView, Shape};
use crate::search::zone::Zone;

/// The rectangle around the placements whose floors are at most `score`, of which there is one.
pub(in crate::search) fn around(zone: Zone, floors: &[i64], score: i64) -> Zone {
    let ([mut top, mut left], [mut bottom, mut right]) = ([usize::MAX; 2], [0; 2]);
    for (y, row) in floors.chunks(zone.columns).enumerate() {
        let survives = |floor: &i64| *floor <= score;
        if let Some(first) = row.iter().position(survives) {
            let last = row.iter().rposition(survives).unwrap_or(first);
            [top, left, bottom, right] = [top.min(y), left.min(first), y, right.max(last)];
        }
    }
    Zone { y: zone.y + top, x: zone.x + left, rows: bottom + 1 - top, columns: right + 1 - left }
}

/// Whether the placements all cover one colour. Floors cannot settle such a tie, and blank paper or
/// a saturated sky is often what an absent template is nearest to.
pub(in crate::search) fn are_alike(frame: MapView<u8>, window: Shape, zone: Zone) -> bool {
    let (start, len) =
        (zone.x * window.channels, (zone.columns + window.width - 1) * window.channels);
    let row = |y: usize| &frame.row(zone.y + y)[start..][..len];
    row(0)[window.channels..] == row(0)[..len - window.channels]
        && (1..zone.rows + window.height - 1).all(|y| row(y) == row(0))
}
