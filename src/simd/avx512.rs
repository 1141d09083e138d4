//! AVX-512, with or without VNNI: 16 lanes and 32 registers.

use core::arch::x86_64::*;

use bytemuck::cast;

use super::Simd;
use super::x86::{intrinsics, products, trampolines};

cpufeatures::new!(cpuid, "avx512f", "avx512bw", "avx512dq", "avx512vl", "bmi2");
cpufeatures::new!(vnni_cpuid, "avx512vnni");

pub(super) fn detected(vnni: bool) -> bool {
    // Without VNNI, some kernels are AVX2's.
    cpuid::get() && super::avx2::detected(false) && (!vnni || vnni_cpuid::get())
}

#[derive(Clone, Copy)]
pub(crate) struct Avx512<const VNNI: bool>(());

impl<const VNNI: bool> Avx512<VNNI> {
    /// # Safety
    /// [`detected`] must be true for `VNNI`.
    pub(super) unsafe fn assume_detected() -> Self {
        Self(())
    }

    /// A mask of the first `len` bytes, or of all 64.
    #[inline(always)]
    fn first(self, len: usize) -> u64 {
        // SAFETY: `self` proves BMI2.
        unsafe { _bzhi_u64(u64::MAX, len.min(64) as u32) }
    }
}

impl<const VNNI: bool> Simd for Avx512<VNNI> {
    type Vector = __m512i;
    const LANES: usize = 16;
    const REGISTERS: usize = 32;
    const FUSES: bool = true;
    const PREFERS_SIGNED_DOT: bool = VNNI;
    const PREFERS_PAIRS: bool = !VNNI;

    trampolines!(
        "avx512f,avx512bw,avx512dq,avx512vl,bmi2",
        "avx512f,avx512bw,avx512dq,avx512vl,bmi2,avx512vnni"
    );
    products!(
        _mm512_dpbusd_epi32,
        _mm512_dpwssd_epi32,
        _mm512_madd_epi16,
        _mm512_maddubs_epi16,
        _mm512_srli_epi16,
        _mm512_slli_epi16,
        _mm512_srai_epi16
    );

    #[inline(always)]
    fn load(self, bytes: &[u8]) -> __m512i {
        // SAFETY: `self` proves AVX-512, and the slice holds the 64 bytes read.
        unsafe { _mm512_loadu_si512(bytes[..64].as_ptr().cast()) }
    }

    #[inline(always)]
    fn store(self, vector: __m512i, bytes: &mut [u8]) {
        // SAFETY: `self` proves AVX-512, and the slice holds the 64 bytes written.
        unsafe { _mm512_storeu_si512(bytes[..64].as_mut_ptr().cast(), vector) }
    }

    #[inline(always)]
    fn load_first(self, bytes: &[u8], len: usize) -> __m512i {
        // SAFETY: `self` proves AVX-512, and the mask keeps the read within the slice.
        unsafe { _mm512_maskz_loadu_epi8(self.first(len), bytes[..len].as_ptr().cast()) }
    }

    #[inline(always)]
    fn store_first(self, vector: __m512i, bytes: &mut [u8]) {
        // SAFETY: `self` proves AVX-512, and the mask keeps the write within the slice.
        unsafe {
            _mm512_mask_storeu_epi8(bytes.as_mut_ptr().cast(), self.first(bytes.len()), vector)
        }
    }

    #[inline(always)]
    fn store_narrowed(self, vector: __m512i, bytes: &mut [u8]) {
        // SAFETY: `self` proves AVX-512, and the slice holds the 16 bytes written.
        unsafe { _mm_storeu_si128(bytes[..16].as_mut_ptr().cast(), _mm512_cvtepi32_epi8(vector)) }
    }

    #[inline(always)]
    fn store_first_narrowed(self, vector: __m512i, bytes: &mut [u8]) {
        let mask = self.first(bytes.len()) as u16;
        // SAFETY: `self` proves AVX-512, and the mask keeps the write within the slice.
        unsafe {
            _mm_mask_storeu_epi8(bytes.as_mut_ptr().cast(), mask, _mm512_cvtepi32_epi8(vector))
        }
    }

    #[inline(always)]
    fn first_lane(self, vector: __m512i) -> u32 {
        cast::<_, [u32; 16]>(vector)[0]
    }

    #[inline(always)]
    fn interleave(self, a: __m512i, b: __m512i) -> [__m512i; 2] {
        let low = cast([0, 16, 1, 17, 2, 18, 3, 19, 4, 20, 5, 21, 6, 22, 7, 23i32]);
        let high = self.add_i32(low, self.splat(8));
        // SAFETY: `self` proves AVX-512.
        unsafe { [_mm512_permutex2var_epi32(a, low, b), _mm512_permutex2var_epi32(a, high, b)] }
    }

    intrinsics! {
        splat(; word: u32) = _mm512_set1_epi32(word as i32);
        splat_pair(; words: [u32; 2]) = _mm512_set1_epi64(i64::from(words[0]) | i64::from(words[1]) << 32);
        upper_lanes(a; half: usize) = match half {
            8 => _mm512_shuffle_i32x4::<0b11_10_11_10>(a, a),
            4 => _mm512_shuffle_i32x4::<0b01_01_01_01>(a, a),
            2 => _mm512_shuffle_epi32::<0b11_10_11_10>(a),
            _ => _mm512_shuffle_epi32::<0b01_01_01_01>(a),
        };
        add_f32(a, b) = _mm512_add_ps(cast(a), cast(b));
        sub_f32(a, b) = _mm512_sub_ps(cast(a), cast(b));
        mul_f32(a, b) = _mm512_mul_ps(cast(a), cast(b));
        div_f32(a, b) = _mm512_div_ps(cast(a), cast(b));
        mul_add_f32(a, b, c) = _mm512_fmadd_ps(cast(a), cast(b), cast(c));
        min_f32(a, b) = _mm512_min_ps(cast(a), cast(b));
        max_f32(a, b) = _mm512_max_ps(cast(a), cast(b));
        sqrt_f32(a) = _mm512_sqrt_ps(cast(a));
        rough_sqrt_f32(a) = _mm512_mul_ps(cast(a), _mm512_rsqrt14_ps(cast(a)));
        i32_to_f32(a) = _mm512_cvtepi32_ps(a);
        f32_to_i32(a) = _mm512_cvttps_epi32(cast(a));
        add_i32(a, b) = _mm512_add_epi32(a, b);
        sub_i32(a, b) = _mm512_sub_epi32(a, b);
        mul_i32(a, b) = _mm512_mullo_epi32(a, b);
        min_i32(a, b) = _mm512_min_epi32(a, b);
        max_i32(a, b) = _mm512_max_epi32(a, b);
        shl_i32(a; bits: u32) = _mm512_sll_epi32(a, _mm_cvtsi32_si128(bits as i32));
        shr_i32(a; bits: u32) = _mm512_sra_epi32(a, _mm_cvtsi32_si128(bits as i32));
        and(a, b) = _mm512_and_si512(a, b);
        xor(a, b) = _mm512_xor_si512(a, b);
        if_less_i32(a, b, then, otherwise) = _mm512_mask_blend_epi32(_mm512_cmplt_epi32_mask(a, b), otherwise, then);
        mul_high_u16(a, b) = _mm512_mulhi_epu16(a, b);
        narrow_u16(a, b) = _mm512_permutexvar_epi64(cast([0, 2, 4, 6, 1, 3, 5, 7i64]), _mm512_packus_epi16(a, b));
        min_u8(a, b) = _mm512_min_epu8(a, b);
        max_u8(a, b) = _mm512_max_epu8(a, b);
        add_i16(a, b) = _mm512_add_epi16(a, b);
        sub_i16(a, b) = _mm512_sub_epi16(a, b);
    }
}
