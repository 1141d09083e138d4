//! What one core can do at best, measured with loops that do nothing else.
#![allow(unsafe_code)]

use std::hint::black_box;

use ventral::Backend;

use super::median_micros;

/// Multiply-accumulates per microsecond in `f32` and in `u8`, by the instructions that the backend
/// has for exact sums. `None` where that is not measured.
pub fn multiply_rates(backend: Backend) -> Option<[f64; 2]> {
    #[cfg(target_arch = "x86_64")]
    {
        /// Runs 12 independent copies of the instructions, on register `\i`, 10,000 times.
        macro_rules! rate {
            ($products:literal, $instructions:literal) => {{
                // SAFETY: the backend is available, so the CPU has these instructions. They touch no
                // memory, and every vector register is declared as overwritten.
                let mut call = || unsafe {
                    std::arch::asm!(
                        ".irp i,0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15", "pxor xmm\\i, xmm\\i", ".endr",
                        "2:", ".irp i,0,1,2,3,4,5,6,7,8,9,10,11", $instructions, ".endr", "dec ecx", "jnz 2b",
                        inout("ecx") 10_000 => _, clobber_abi("C"), options(nomem, nostack),
                    )
                };
                12.0 * 10_000.0 * $products / median_micros(&mut call, 0.005)
            }};
        }
        match backend.name() {
            "avx512" => {
                return Some([
                    rate!(16.0, "vfmadd231ps zmm\\i, zmm14, zmm15"),
                    rate!(64.0, "vpdpbusd zmm\\i, zmm14, zmm15"),
                ]);
            }
            "avx512bw" => {
                let bytes =
                    rate!(32.0, "vpmaddwd zmm13, zmm14, zmm15; vpaddd zmm\\i, zmm\\i, zmm13");
                return Some([rate!(16.0, "vfmadd231ps zmm\\i, zmm14, zmm15"), bytes]);
            }
            "avx-vnni" => {
                return Some([
                    rate!(8.0, "vfmadd231ps ymm\\i, ymm14, ymm15"),
                    rate!(32.0, "{{vex}} vpdpbusd ymm\\i, ymm14, ymm15"),
                ]);
            }
            "avx2" => {
                let bytes =
                    rate!(16.0, "vpmaddwd ymm13, ymm14, ymm15; vpaddd ymm\\i, ymm\\i, ymm13");
                return Some([rate!(8.0, "vfmadd231ps ymm\\i, ymm14, ymm15"), bytes]);
            }
            "portable" => {
                let floats =
                    rate!(4.0, "movaps xmm13, xmm14; mulps xmm13, xmm15; addps xmm\\i, xmm13");
                return Some([
                    floats,
                    rate!(8.0, "movdqa xmm13, xmm14; pmaddwd xmm13, xmm15; paddd xmm\\i, xmm13"),
                ]);
            }
            _ => {}
        }
    }
    let _ = backend;
    None
}

/// The microseconds that merely reading so many bytes and writing so many others takes.
pub fn memory_micros(read: usize, written: usize) -> f64 {
    let (source, mut target) = (vec![1u8; read], vec![0u8; written]);
    let mut call = || {
        black_box(memchr::memchr(0, black_box(&source)));
        black_box(&mut target).fill(1);
    };
    median_micros(&mut call, 0.002)
}
