//! What a microcontroller adds to its single lane: the few inner tiles in which `u8` layers spend
//! their time.
//!
//! A compiler that optimises for size unrolls nothing and keeps no tile in registers, and stable Rust
//! has no type for Helium's vectors, so these tiles are spelt out. The loops around them are shared,
//! in `kernels::chip`. A build has one instruction set, which `build.rs` chooses.

#[cfg(chip)]
#[cfg_attr(arm_dsp, path = "dsp_bytes.rs")]
#[cfg_attr(not(arm_dsp), path = "plain_bytes.rs")]
pub(super) mod bytes;
#[cfg_attr(arm_helium, path = "helium.rs")]
#[cfg_attr(all(arm_dsp_tiles, not(arm_helium)), path = "dsp.rs")]
#[cfg_attr(not(arm_dsp_tiles), path = "plain.rs")]
mod tiles;

pub(crate) mod matching;
mod strips;
pub(crate) use strips::{Strip, Strips};

/// Whether it is one of the smallest cores, which have no atomics and come with the least RAM.
pub(crate) const SMALL_CHIP: bool = cfg!(small_chip);

/// The [`Tiles`] of this build.
pub(crate) struct Chip;

/// One word for each template of a block.
pub(crate) type Block = [u32; 16];

/// A first block, and the bytes from each to the next.
pub(crate) type Walk = (*const Block, usize);

/// The steps of four bytes in a [`Tiles::Panel`].
pub(crate) const PANEL_STEPS: usize = 4;

/// What [`Tiles::sum_line`] adds up for each pair of bytes.
#[derive(Clone, Copy)]
pub(crate) enum ByteSum {
    /// `|a - b|`.
    Absolute,
    /// `(a - b)^2`.
    Square,
    /// `a^2`.
    Energy,
    /// `a * b`, with `b` signed.
    Product,
}

/// The inner tiles of one instruction set. Sums wrap.
pub(crate) trait Tiles {
    #[cfg_attr(not(chip), expect(dead_code))]
    const NAME: &str;

    /// Sixteen bytes of each template of a block, in the form that [`Tiles::multiply`] reads best.
    type Panel: bytemuck::Zeroable;

    /// With `DISTANCE` a template's byte `t` counts as `-2 * t`, as in the expansion of a squared
    /// distance; without, it is signed.
    fn fill_panel<const DISTANCE: bool>(steps: &[Block; PANEL_STEPS], panel: &mut Self::Panel);

    /// Adds each placement's products with the panel to its sums.
    fn multiply<const DISTANCE: bool>(panel: &Self::Panel, pass: Pass);

    /// `a` and `b` have one length.
    fn sum_line(kind: ByteSum, a: &[u8], b: &[u8]) -> u32;

    /// For `len` blocks of `a` and `b`, writes the smaller of each pair of signed words, or the
    /// `LARGER`, to `result`. The walks come in that order.
    ///
    /// # Safety
    /// `len` must not be 0, all blocks must be readable, and those of `result` writable.
    /// They may be those of `a` or `b`.
    unsafe fn extremes<const LARGER: bool>(len: usize, walks: [Walk; 3]);

    /// Writes `sqrt(sum / divisor)`, rounded to nearest, for the first `channels` words of each of
    /// `sites`, and returns true; or leaves that to the lanes. Each slice comes with its step.
    fn roots(_: (&[u32], usize), _: (&mut [u8], usize), _sizes: [usize; 2], _divisor: u32) -> bool {
        false
    }
}

/// Evenly spaced placements, for one panel.
pub(crate) struct Pass<'a> {
    pub count: usize,
    /// From the first placement's first step on.
    pub pixels: &'a [u8],
    pub pitch: usize,
    /// Where the other steps lie, from the first.
    pub offsets: [usize; PANEL_STEPS - 1],
    /// A block for each placement, `sums_step` words apart.
    pub sums: &'a mut [u32],
    pub sums_step: usize,
    /// For a window's first panel: what replaces the sums, and what each placement adds to that, if anything.
    pub start: Option<(&'a Block, &'a [u32])>,
}

/// A [`Pass`] whose bounds are checked, in the order in which assembly loads it. Steps are in bytes.
#[repr(C)]
struct Cursor {
    pixels: *const u8,
    left: usize,
    /// These two are one step early, so that a loop can advance everything at its top.
    sums: *mut Block,
    earlier: *const Block,
    energy: *const u32,
    offsets: [usize; PANEL_STEPS - 1],
    pitch: usize,
    sums_step: usize,
    earlier_step: usize,
    energy_step: usize,
}

impl Pass<'_> {
    /// # Panics
    /// If there are no placements, or one would leave a slice.
    #[inline(always)]
    fn cursor(self) -> Cursor {
        let Self { count, pixels, pitch, offsets: [a, b, c], sums, sums_step, start } = self;
        check_room(pixels.len(), count, pitch, a.max(b).max(c).saturating_add(4));
        check_room(sums.len(), count, sums_step, size_of::<Block>() / 4);
        let sums_step = sums_step.wrapping_mul(4);
        let sums = sums.as_mut_ptr().cast::<Block>().wrapping_byte_sub(sums_step);
        let (earlier, earlier_step) =
            start.map_or((sums.cast_const(), sums_step), |(block, _)| (block, 0));
        let (energy, energy_step) = match start {
            Some((_, energies @ [_, ..])) => {
                check_room(energies.len(), count, 1, 1);
                (energies.as_ptr(), 4)
            }
            _ => (core::ptr::from_ref(&0), 0),
        };
        Cursor {
            pixels: pixels.as_ptr(),
            left: count,
            sums,
            earlier,
            energy,
            offsets: [a, b, c],
            pitch,
            sums_step,
            earlier_step,
            energy_step,
        }
    }
}

/// # Panics
/// Unless `len` elements hold one or more items of `item_len`, `step` apart.
#[inline(always)]
fn check_room(len: usize, count: usize, step: usize, item_len: usize) {
    let last = count.checked_sub(1).and_then(|last| last.checked_mul(step));
    let fits = last.zip(len.checked_sub(item_len)).is_some_and(|(last, room)| last <= room);
    assert!(fits, "a tile left its slice");
}

/// Loads `$word` from r0 plus `$offset`, which may be the same register. That address has any alignment.
#[cfg(all(arm_dsp_tiles, not(arm_strict_align)))]
macro_rules! load_step {
    ($word:literal, $offset:literal) => {
        concat!("ldr ", $word, ", [r0, ", $offset, "]\n")
    };
}
/// The same a byte at a time, through lr and r1, for a CPU that is set to fault on unaligned words.
#[cfg(all(arm_dsp_tiles, arm_strict_align))]
macro_rules! load_step {
    ($word:literal, $offset:literal) => {
        concat!(
            concat!("add lr, r0, ", $offset, "\n"),
            concat!("ldrb ", $word, ", [lr]\n"),
            ".irp byte, 1, 2, 3\n",
            "ldrb r1, [lr, #\\byte]\n",
            concat!("orr ", $word, ", ", $word, ", r1, lsl #(8 * \\byte)\n"),
            ".endr\n",
            "ldr r1, [sp, #4]\n",
        )
    };
}
#[cfg(arm_dsp_tiles)]
use load_step;

/// With a [`Cursor`] on top of the stack, advances it, and leaves the placement's four steps in r12, r5,
/// r6 and r7, its energy in lr, and its `sums` and `earlier` in r2 and r3.
#[cfg(arm_dsp_tiles)]
macro_rules! next_placement {
    () => {
        concat!(
            "ldm sp, {{r0-r11}}\n",
            super::load_step!("r12", "#0"),
            super::load_step!("r5", "r5"),
            super::load_step!("r6", "r6"),
            super::load_step!("r7", "r7"),
            "ldr lr, [r4]
            add r0, r8
            subs r1, #1
            add r2, r9
            add r3, r10
            add r4, r11
            stm sp, {{r0-r4}}"
        )
    };
}
#[cfg(arm_dsp_tiles)]
use next_placement;

/// An array of `$item` for each of these values of `$index`, with no loop.
#[cfg(not(arm_helium))]
macro_rules! unrolled {
    ($index:ident in $($value:literal)* => $item:expr) => {
        [$({
            let $index: usize = $value;
            $item
        }),*]
    };
}
#[cfg(not(arm_helium))]
use unrolled;
