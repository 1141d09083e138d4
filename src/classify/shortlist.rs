//! Keeping the `k` nearest of a stream of candidates.

/// Offers `candidate` to a list with room for `k`, nearest first and the earliest among equals.
#[inline(always)]
pub(crate) fn keep_nearest<T, D: PartialOrd>(
    nearest: &mut heapless::VecView<T>,
    k: usize,
    candidate: T,
    distance: impl Fn(&T) -> D,
) {
    let place = nearest.partition_point(|kept| distance(kept) <= distance(&candidate));
    if place < k {
        nearest.truncate(k - 1);
        // There is room: at most `k - 1` are left.
        let _ = nearest.insert(place, candidate);
    }
}
