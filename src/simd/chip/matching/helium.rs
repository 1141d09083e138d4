//! For Helium: a cell is one VMLADAVA, and lanes then run across four patches.
//!
//! A *plane* holds one shift's products. Each row of it is `W + 1` words: the sums over the first 0,
//! 1, 2... pairs of cells. The first is never written, and must be zero.

use core::arch::asm;

use super::{LANES, WIDEST, WIDEST_PATCH};

/// Copies cells, with no feature above 127. With `PLANAR` their second words follow all the first.
#[inline(always)]
pub fn hold<const PLANAR: bool>(map: &[u8], cells: &mut [[u32; 2]]) {
    assert!(map.len() >= size_of_val(cells));
    let whole = if PLANAR { cells.len() / LANES } else { size_of_val(cells) };
    assert!(!PLANAR || cells.len() == whole * LANES);
    // SAFETY: it writes all of `cells`, and reads as many bytes, which were just checked.
    unsafe {
        asm!(
            "vmov.i8 q2, #127",
            ".if {planar}",
            "wls lr, {whole}, 3f",
            "2:",
            "vldrb.u8 q0, [{first}], #16", "vmin.u8 q0, q0, q2",
            "vldrb.u8 q1, [{second}], #16", "vmin.u8 q1, q1, q2",
            "vst20.32 {{q0, q1}}, [{cells}]", "vst21.32 {{q0, q1}}, [{cells}]!",
            "le lr, 2b",
            ".else",
            "wlstp.8 lr, {whole}, 3f",
            "2:",
            "vldrb.u8 q0, [{first}], #16", "vmin.u8 q0, q0, q2", "vstrb.8 q0, [{cells}], #16",
            "letp lr, 2b",
            ".endif",
            "3:",
            planar = const PLANAR as u8, whole = in(reg) whole,
            first = inout(reg) map.as_ptr() => _,
            second = inout(reg) map.as_ptr().add(4 * cells.len()) => _,
            cells = inout(reg) cells.as_mut_ptr() => _,
            out("lr") _, out("q0") _, out("q1") _, out("q2") _,
            options(nostack),
        );
    }
}

/// Writes a plane for each shift, from the query's leftmost on, with their rows in turns.
///
/// The query's cells take turns in q0 to q4, so that each is loaded once, and each shift has a
/// register that sums along the row.
#[inline(never)]
pub fn multiply<const W: usize, const SHIFTS: usize>(
    example: &[[[u32; 2]; W]],
    query: &[[[u32; 2]; W]],
    planes: &mut [u32],
) {
    let rows = example.len().min(query.len());
    assert!(rows > 0 && planes.len() >= rows * SHIFTS * (W + 1));
    // SAFETY: it reads each cell of `rows` once at most, and writes what was just checked.
    unsafe {
        asm!(
            ".macro product sum, shift",
            ".set .Lcell, .Lx + \\shift - {shifts} / 2",
            ".if \\shift < {shifts} && .Lcell >= 0 && .Lcell < {width}",
            ".if .Lcell < .Lx", ".set .Lpair, .Lcell", ".else", ".set .Lpair, .Lx", ".endif",
            ".irp held, 0, 1, 2, 3, 4",
            ".if .Lcell % 5 == \\held",
            ".if .Lx == 0 || \\shift == {shifts} - 1", "vldrb.u16 q\\held, [r1], #8", ".endif",
            ".if .Lpair == 0",
            "vmladav.u16 \\sum, q5, q\\held",
            ".else",
            "vmladava.u16 \\sum, q5, q\\held",
            ".endif",
            ".endif",
            ".endr",
            "str \\sum, [r3, #4 * (\\shift * ({width} + 1) + .Lpair + 1)]",
            ".endif",
            ".endm",
            "2:",
            ".set .Lx, 0",
            ".rept {width}",
            "vldrb.u16 q5, [r0], #8",
            "product r2, 0", "product r4, 1", "product r8, 2", "product r10, 3", "product r12, 4",
            ".set .Lx, .Lx + 1",
            ".endr",
            ".purgem product",
            "add r3, #4 * {shifts} * ({width} + 1)",
            "le lr, 2b",
            width = const W, shifts = const SHIFTS,
            inout("r0") example.as_ptr() => _, inout("r1") query.as_ptr() => _,
            inout("r3") planes.as_mut_ptr() => _, inout("lr") rows => _,
            out("r2") _, out("r4") _, out("r8") _, out("r10") _, out("r12") _,
            out("q0") _, out("q1") _, out("q2") _, out("q3") _, out("q4") _, out("q5") _,
            options(nostack),
        );
    }
}

/// Goes down four columns of patches, for `rows` of a plane: `H`, or up to two fewer. A row of
/// patches is their energies and then their least distances, `stride` words each.
///
/// With a query, it lowers both maps' least distances. Without, it writes the example's energies.
/// A patch's rows take turns in q0 to q4, and q7 is the cost less twice their sum.
#[inline(always)]
pub fn descend<const H: usize, const W: usize, const PATCH: usize, const SHIFTS: usize>(
    (plane, rows): (&[u32], usize),
    example: &mut [u32],
    query: Option<(&mut [u32], u32)>,
) {
    let (height, stride) = (PATCH.min(H), super::stride(W, PATCH));
    let words = (2 * (rows - height) + 1) * stride + LANES;
    assert!(
        W <= WIDEST
            && PATCH <= WIDEST_PATCH
            && (height.max(H.saturating_sub(2))..=H).contains(&rows)
            && plane.len() >= (rows - 1) * SHIFTS * (W + 1) + PATCH + LANES
            && example.len() >= words
            && query.as_ref().is_none_or(|(query, _)| query.len() >= words)
    );
    macro_rules! for_each_row {
        ($start:expr, $factor:expr, $query:expr, $($line:literal),*) => {
            // SAFETY: it reads and writes what was just checked.
            unsafe {
                asm!(
                    ".set .Lleast, -4 * {stride}",
                    ".set .Lnext, 8 * {stride}",
                    "vdup.32 q7, {start}",
                    ".set .Ly, 0",
                    ".rept {h}",
                    ".if .Ly >= {h} - 2", "cmp {rows}, #.Ly", "beq 3f", ".endif",
                    "vldrw.u32 q5, [{plane}, #4 * {patch}]",
                    "vldrw.u32 q6, [{plane}], #{pitch}",
                    ".irp row, 0, 1, 2, 3, 4",
                    ".if .Ly % {height} == \\row",
                    ".if .Ly >= {height}", "vmla.i32 q7, q\\row, {leaving}", ".endif",
                    "vsub.i32 q\\row, q5, q6",
                    "vmla.i32 q7, q\\row, {entering}",
                    ".endif",
                    ".endr",
                    ".if .Ly + 1 >= {height}", $($line,)* ".endif",
                    ".set .Ly, .Ly + 1",
                    ".endr",
                    "3:",
                    h = const H, height = const if PATCH < H { PATCH } else { H }, patch = const PATCH,
                    pitch = const 4 * SHIFTS * (W + 1), stride = const super::stride(W, PATCH),
                    rows = in(reg) rows, start = in(reg) $start,
                    entering = in(reg) $factor, leaving = in(reg) -$factor,
                    plane = inout(reg) plane.as_ptr() => _,
                    inout("r0") example.as_mut_ptr() => _, inout("r1") $query => _,
                    out("q0") _, out("q1") _, out("q2") _, out("q3") _,
                    out("q4") _, out("q5") _, out("q6") _, out("q7") _,
                    options(nostack),
                )
            }
        };
    }
    match query {
        None => for_each_row!(0, 1i32, 0, "vstrw.32 q7, [r0], #.Lnext"),
        Some((query, cost)) => for_each_row!(
            cost,
            -2i32,
            query.as_mut_ptr(),
            "vldrw.u32 q5, [r0], #.Lnext",
            "vadd.i32 q5, q5, q7",
            "vldrw.u32 q6, [r1], #.Lnext",
            "vadd.i32 q5, q5, q6",
            ".irp side, r0, r1",
            "vldrw.u32 q6, [\\side, #.Lleast]",
            "vmin.u32 q6, q6, q5",
            "vstrw.32 q6, [\\side, #.Lleast]",
            ".endr"
        ),
    }
}

/// Adds the squares of the distances to `sum`, each without its low byte and at most `farthest`.
#[inline(always)]
pub fn add_squares(mut sum: u32, distances: &[u32], farthest: u32) -> u32 {
    // SAFETY: the loop's predicate keeps the loads within the slice.
    unsafe {
        asm!(
            "vdup.32 q1, {farthest}",
            "wlstp.32 lr, {len}, 3f",
            "2:",
            "vldrw.u32 q0, [{distances}], #16",
            "vshr.s32 q0, q0, #8",
            "vmin.s32 q0, q0, q1",
            "vmladava.u32 r0, q0, q0",
            "letp lr, 2b",
            "3:",
            farthest = in(reg) farthest, len = in(reg) distances.len(),
            distances = inout(reg) distances.as_ptr() => _,
            inout("r0") sum, out("lr") _, out("q0") _, out("q1") _,
            options(readonly, nostack),
        );
    }
    sum
}
