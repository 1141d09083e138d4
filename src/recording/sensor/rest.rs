//! Cutting long rest from the ends of a recording.
//!
//! People start a logger, move, and stop it, so a gesture may lie anywhere in its file. Short rest
//! stays: where it ends is too uncertain to align recordings by.

use core::ops::Range;

use super::channel::Channel;
use crate::recording::Sample;

/// The rest that is kept at each end is the movement's length over this.
pub const MARGIN_DIVISOR: usize = 4;
/// How far a resting channel may stray from where it began, in standard deviations.
const STRAY: f32 = 0.3;

/// The readings to keep of those that `channels` hold.
pub fn kept<T: Sample>(channels: &[Channel<T>]) -> Range<usize> {
    let len = channels[0].len;
    let (mut start, mut end) = (len, 0);
    for channel in channels.iter().filter(|channel| channel.spread > 0.0) {
        let first = first_away(channel, channel.bins()).map_or(len, |bin| bin.start);
        let last = first_away(channel, channel.bins().rev()).map_or(0, |bin| bin.end);
        if (first < start || last > end) && !is_noise(channel) {
            (start, end) = (start.min(first), end.max(last));
        }
    }
    // Nothing moved, or it was a step from one rest to another.
    if start >= end {
        return 0..len;
    }
    let margin = (end - start).div_ceil(MARGIN_DIVISOR);
    start.saturating_sub(margin)..len.min(end + margin)
}

/// The first of `bins` that is not at rest where they begin.
fn first_away<T: Sample>(
    channel: &Channel<T>,
    mut bins: impl Iterator<Item = Range<usize>> + Clone,
) -> Option<Range<usize>> {
    let (first, second) = (bins.clone().next()?, bins.clone().nth(1)?);
    let resting = 0.5 * (channel.mean_of(first) + channel.mean_of(second));
    bins.find(|bin| {
        let squares: f32 = channel.values(bin.clone()).map(|x| (x - resting) * (x - resting)).sum();
        squares > STRAY * STRAY * bin.len() as f32
    })
}

/// Whether a channel is as rough at both ends as white noise of its spread. An axis that takes no
/// part in a gesture is, and says nothing about where the gesture lies.
fn is_noise<T: Sample>(channel: &Channel<T>) -> bool {
    let part = (channel.len / 8).max(2).min(channel.len);
    [0, channel.len - part].into_iter().all(|start| {
        let pairs =
            channel.values(start..start + part).zip(channel.values(start + 1..start + part));
        let squares: f32 = pairs.map(|(a, b)| (a - b) * (a - b)).sum();
        (0.5..6.0).contains(&(squares / part as f32))
    })
}
