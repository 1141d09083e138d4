//! Evenly spaced items of a slice, bounds-checked once for a whole loop nest.

use core::marker::PhantomData;

use super::{CHIP, MAX_LANES, Simd, for_each_below};

/// Items of equal length at `sum of index[axis] * stride[axis]`, for indices below each axis's count.
///
/// Making one checks that the last item lies in the slice. [`at`](Self::at) then only compares each
/// index with its count, which the compiler drops in a loop over that count.
#[derive(Clone, Copy)]
pub(crate) struct Lattice<'a, T, const AXES: usize> {
    start: *const T,
    end: *const T,
    axes: [Axis; AXES],
    item_len: usize,
    slice: PhantomData<&'a [T]>,
}

/// A [`Lattice`] for writing. Its items may overlap, so it lends one at a time.
pub(crate) struct LatticeMut<'a, T, const AXES: usize>(
    Lattice<'a, T, AXES>,
    PhantomData<&'a mut [T]>,
);

/// A count, and the elements between neighbours.
pub(crate) type Axis = (usize, usize);

impl<'a, T, const AXES: usize> Lattice<'a, T, AXES> {
    /// # Panics
    /// If a count is 0, or an item would leave the slice.
    #[inline(always)]
    pub(crate) fn new(slice: &'a [T], axes: [Axis; AXES], item_len: usize) -> Self {
        Self::checked(slice.as_ptr(), slice.len(), axes, item_len)
    }

    #[inline(always)]
    fn checked(start: *const T, len: usize, axes: [Axis; AXES], item_len: usize) -> Self {
        let (mut end, mut leaves) = (item_len, false);
        for_each_below!(AXES, axis => {
            let (count, stride) = axes[axis];
            let (reach, too_far) = count.wrapping_sub(1).overflowing_mul(stride);
            let (sum, wraps) = end.overflowing_add(reach);
            (end, leaves) = (sum, leaves | (count == 0) | too_far | wraps);
        });
        assert!(!leaves & (end <= len), "a kernel was asked to leave its slice");
        Self { start, end: start.wrapping_add(len), axes, item_len, slice: PhantomData }
    }

    #[inline(always)]
    fn pointer(&self, index: [usize; AXES]) -> *const T {
        let (mut offset, mut inside) = (0usize, true);
        for_each_below!(AXES, axis => {
            let ((count, stride), index) = (self.axes[axis], index[axis]);
            inside &= index < count;
            offset = offset.wrapping_add(index.wrapping_mul(stride));
        });
        assert!(inside);
        // SAFETY: `checked` showed that the largest indices together stay within the slice,
        // which has no null address; `opaque` hid that from the compiler.
        unsafe {
            let pointer = self.start.add(offset);
            core::hint::assert_unchecked(!pointer.is_null());
            pointer
        }
    }

    /// Splits off the items whose index along `axis` is 0.
    ///
    /// Walking this way costs one addition. The compiler is kept from seeing through it, as it
    /// would turn it into a table of offsets on the stack, whose loads then hold up the stores.
    #[inline(always)]
    pub(crate) fn take(&mut self, axis: usize) -> Self {
        self.take_several(axis, 1)
    }

    /// Splits off the items whose index along `axis` is below `taken`.
    #[inline(always)]
    pub(crate) fn take_several(&mut self, axis: usize, taken: usize) -> Self {
        let (mut first, (count, stride)) = (Self { ..*self }, self.axes[axis]);
        assert!(count >= taken);
        (first.axes[axis].0, self.axes[axis].0) = (taken, count - taken);
        // After the last item this may point outside the slice, but then no index is valid.
        self.start = opaque(self.start.wrapping_add(stride.wrapping_mul(taken)));
        first
    }

    /// How many items are left along `axis`. Looping on this makes the check in `take` free.
    #[inline(always)]
    pub(crate) fn left(&self, axis: usize) -> usize {
        self.axes[axis].0
    }

    /// The item whose indices are all 0.
    #[inline(always)]
    pub(crate) fn first(&self) -> &'a [T] {
        self.at([0; AXES])
    }

    /// An item, and all that follows it if `S` would rather mask a whole load than piece a short
    /// one together.
    #[inline(always)]
    pub(crate) fn readable<S: Simd>(&self, index: [usize; AXES]) -> &'a [T] {
        if const { CHIP || S::LANES == MAX_LANES } {
            return self.at(index);
        }
        let start = self.pointer(index);
        // SAFETY: the item lies within the borrowed slice, which ends at `end`.
        unsafe {
            let len = self.end.offset_from_unsigned(start);
            core::hint::assert_unchecked(len >= self.item_len);
            core::slice::from_raw_parts(start, len)
        }
    }

    #[inline(always)]
    pub(crate) fn at(&self, index: [usize; AXES]) -> &'a [T] {
        // SAFETY: `checked` showed that every item lies within the borrowed slice.
        unsafe { core::slice::from_raw_parts(self.pointer(index), self.item_len) }
    }
}

impl<'a, T, const AXES: usize> LatticeMut<'a, T, AXES> {
    /// As [`Lattice::new`].
    #[inline(always)]
    pub(crate) fn new(slice: &'a mut [T], axes: [Axis; AXES], item_len: usize) -> Self {
        Self(Lattice::checked(slice.as_mut_ptr(), slice.len(), axes, item_len), PhantomData)
    }

    /// As [`Lattice::take`].
    #[inline(always)]
    pub(crate) fn take(&mut self, axis: usize) -> LatticeMut<'_, T, AXES> {
        self.take_several(axis, 1)
    }

    /// As [`Lattice::take_several`].
    #[inline(always)]
    pub(crate) fn take_several(&mut self, axis: usize, taken: usize) -> LatticeMut<'_, T, AXES> {
        LatticeMut(self.0.take_several(axis, taken), PhantomData)
    }

    #[inline(always)]
    pub(crate) fn left(&self, axis: usize) -> usize {
        self.0.left(axis)
    }

    #[inline(always)]
    pub(crate) fn first(&mut self) -> &mut [T] {
        self.at([0; AXES])
    }

    #[inline(always)]
    pub(crate) fn at(&mut self, index: [usize; AXES]) -> &mut [T] {
        // SAFETY: the item lies within the exclusively borrowed slice, and `self` lends no other.
        unsafe {
            core::slice::from_raw_parts_mut(self.0.pointer(index).cast_mut(), self.0.item_len)
        }
    }
}

#[inline(always)]
#[allow(unused_mut, clippy::pointers_in_nomem_asm_block)]
pub(super) fn opaque<T>(mut pointer: *const T) -> *const T {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: there is no instruction, so the pointer comes back as it was.
    unsafe {
        core::arch::asm!("/* {0} */", inout(reg) pointer, options(pure, nomem, nostack, preserves_flags));
    }
    pointer
}
