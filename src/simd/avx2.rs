//! AVX2 with FMA, with or without AVX-VNNI: 8 lanes and 16 registers.

use core::arch::x86_64::*;

use bytemuck::cast;

use super::Simd;
use super::lanes::{leading_ones, load_first_by_mask};
use super::x86::{intrinsics, products, trampolines};

cpufeatures::new!(cpuid, "avx2", "fma");
cpufeatures::new!(vnni_cpuid, "avxvnni");

pub(super) fn detected(vnni: bool) -> bool {
    cpuid::get() && (!vnni || vnni_cpuid::get())
}

#[derive(Clone, Copy)]
pub(crate) struct Avx2<const VNNI: bool>(());

impl<const VNNI: bool> Avx2<VNNI> {
    /// # Safety
    /// [`detected`] must be true for `VNNI`.
    pub(super) unsafe fn assume_detected() -> Self {
        Self(())
    }
}

impl<const VNNI: bool> Simd for Avx2<VNNI> {
    type Vector = __m256i;
    const LANES: usize = 8;
    const REGISTERS: usize = 16;
    const FUSES: bool = true;
    const PREFERS_SIGNED_DOT: bool = VNNI;
    const PREFERS_PAIRS: bool = !VNNI;

    trampolines!("avx2,fma", "avx2,fma,avxvnni");
    products!(
        _mm256_dpbusd_avx_epi32,
        _mm256_dpwssd_avx_epi32,
        _mm256_madd_epi16,
        _mm256_maddubs_epi16,
        _mm256_srli_epi16,
        _mm256_slli_epi16,
        _mm256_srai_epi16
    );

    #[inline(always)]
    fn load(self, bytes: &[u8]) -> __m256i {
        // SAFETY: `self` proves AVX2, and the slice holds the 32 bytes read.
        unsafe { _mm256_loadu_si256(bytes[..32].as_ptr().cast()) }
    }

    #[inline(always)]
    fn store(self, vector: __m256i, bytes: &mut [u8]) {
        // SAFETY: `self` proves AVX2, and the slice holds the 32 bytes written.
        unsafe { _mm256_storeu_si256(bytes[..32].as_mut_ptr().cast(), vector) }
    }

    #[inline(always)]
    fn load_first(self, bytes: &[u8], len: usize) -> __m256i {
        // Masked-out lanes on an unmapped page are slow on some CPUs and fault under QEMU.
        let on_own_page = len > 0 && bytes.as_ptr().addr() % 4096 <= 4096 - Self::BYTES;
        if bytes.len() >= Self::BYTES || !len.is_multiple_of(4) || !on_own_page {
            return load_first_by_mask(self, bytes, len);
        }
        // SAFETY: `self` proves AVX2, and the mask keeps the read within the slice.
        unsafe { _mm256_maskload_epi32(bytes[..len].as_ptr().cast(), self.load(leading_ones(len))) }
    }

    #[inline(always)]
    fn store_narrowed(self, vector: __m256i, bytes: &mut [u8]) {
        let [low, high]: [__m128i; 2] = cast(vector);
        // SAFETY: `self` proves AVX2, and the slice holds the 8 bytes written.
        unsafe {
            let halves = _mm_packs_epi32(low, high);
            _mm_storel_epi64(bytes[..8].as_mut_ptr().cast(), _mm_packus_epi16(halves, halves));
        }
    }

    #[inline(always)]
    fn first_lane(self, vector: __m256i) -> u32 {
        cast::<_, [u32; 8]>(vector)[0]
    }

    #[inline(always)]
    fn interleave(self, a: __m256i, b: __m256i) -> [__m256i; 2] {
        // SAFETY: `self` proves AVX2.
        unsafe {
            let (low, high) = (_mm256_unpacklo_epi32(a, b), _mm256_unpackhi_epi32(a, b));
            [
                _mm256_permute2x128_si256::<0x20>(low, high),
                _mm256_permute2x128_si256::<0x31>(low, high),
            ]
        }
    }

    intrinsics! {
        splat(; word: u32) = _mm256_set1_epi32(word as i32);
        upper_lanes(a; half: usize) = match half {
            4 => _mm256_permute2x128_si256::<0x11>(a, a),
            2 => _mm256_shuffle_epi32::<0b11_10_11_10>(a),
            _ => _mm256_shuffle_epi32::<0b01_01_01_01>(a),
        };
        add_f32(a, b) = _mm256_add_ps(cast(a), cast(b));
        sub_f32(a, b) = _mm256_sub_ps(cast(a), cast(b));
        mul_f32(a, b) = _mm256_mul_ps(cast(a), cast(b));
        div_f32(a, b) = _mm256_div_ps(cast(a), cast(b));
        mul_add_f32(a, b, c) = _mm256_fmadd_ps(cast(a), cast(b), cast(c));
        min_f32(a, b) = _mm256_min_ps(cast(a), cast(b));
        max_f32(a, b) = _mm256_max_ps(cast(a), cast(b));
        sqrt_f32(a) = _mm256_sqrt_ps(cast(a));
        rough_sqrt_f32(a) = _mm256_mul_ps(cast(a), _mm256_rsqrt_ps(cast(a)));
        i32_to_f32(a) = _mm256_cvtepi32_ps(a);
        f32_to_i32(a) = _mm256_cvttps_epi32(cast(a));
        add_i32(a, b) = _mm256_add_epi32(a, b);
        sub_i32(a, b) = _mm256_sub_epi32(a, b);
        mul_i32(a, b) = _mm256_mullo_epi32(a, b);
        min_i32(a, b) = _mm256_min_epi32(a, b);
        max_i32(a, b) = _mm256_max_epi32(a, b);
        shl_i32(a; bits: u32) = _mm256_sll_epi32(a, _mm_cvtsi32_si128(bits as i32));
        shr_i32(a; bits: u32) = _mm256_sra_epi32(a, _mm_cvtsi32_si128(bits as i32));
        and(a, b) = _mm256_and_si256(a, b);
        xor(a, b) = _mm256_xor_si256(a, b);
        if_less_i32(a, b, then, otherwise) = _mm256_blendv_epi8(otherwise, then, _mm256_cmpgt_epi32(b, a));
        mul_high_u16(a, b) = _mm256_mulhi_epu16(a, b);
        narrow_u16(a, b) = _mm256_permute4x64_epi64::<0b11_01_10_00>(_mm256_packus_epi16(a, b));
        min_u8(a, b) = _mm256_min_epu8(a, b);
        max_u8(a, b) = _mm256_max_epu8(a, b);
        add_i16(a, b) = _mm256_add_epi16(a, b);
        sub_i16(a, b) = _mm256_sub_epi16(a, b);
    }
}
