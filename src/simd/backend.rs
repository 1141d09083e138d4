//! Detecting, naming and forcing the instruction set.

use core::fmt;
use core::sync::atomic::{AtomicU8, Ordering::Relaxed};

/// An instruction set that this CPU runs.
///
/// Every call uses the fastest one unless another is [forced](Backend::force). `u8` results are
/// the same on all of them.
///
/// ```
/// use ventral::Backend;
///
/// println!("running on {}", Backend::current());
/// let slowest = Backend::available().last().unwrap();
/// slowest.force();
/// assert_eq!(Backend::current(), slowest);
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Backend(Id);

/// The backends of this target, fastest first. Only detection puts one into a [`Backend`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Id {
    #[cfg(x86_backends)]
    Avx512,
    #[cfg(x86_backends)]
    Avx512Bw,
    #[cfg(x86_backends)]
    AvxVnni,
    #[cfg(x86_backends)]
    Avx2,
    #[cfg(neon_backend)]
    I8mm,
    #[cfg(neon_backend)]
    Dotprod,
    #[cfg(portable_backend)]
    Portable,
    #[cfg(chip)]
    Scalar,
}

const ALL: &[Id] = &[
    #[cfg(x86_backends)]
    Id::Avx512,
    #[cfg(x86_backends)]
    Id::Avx512Bw,
    #[cfg(x86_backends)]
    Id::AvxVnni,
    #[cfg(x86_backends)]
    Id::Avx2,
    #[cfg(neon_backend)]
    Id::I8mm,
    #[cfg(neon_backend)]
    Id::Dotprod,
    #[cfg(portable_backend)]
    Id::Portable,
    #[cfg(chip)]
    Id::Scalar,
];

/// An [`Id`], or none of them before the first call.
static CURRENT: AtomicU8 = AtomicU8::new(u8::MAX);

/// Which backends have a copy of a kernel. The others run that of the next that has one.
///
/// Backends of one width differ only in their products of integers, and each copy costs compile time.
#[derive(Clone, Copy)]
pub(crate) enum Copies {
    /// One for each width, for a kernel that has no such products.
    Plain,
    /// Also those with VNNI or `dotprod`. `avx512bw` runs AVX2's, and `i8mm` that of `dotprod`.
    Dots,
    /// All, for the products in which layers spend their time.
    All,
}

/// A backend as the value that unlocks its instructions.
pub(crate) enum Token {
    #[cfg(x86_backends)]
    Avx512(super::avx512::Avx512<true>),
    #[cfg(x86_backends)]
    Avx512Bw(super::avx512::Avx512<false>),
    #[cfg(x86_backends)]
    AvxVnni(super::avx2::Avx2<true>),
    #[cfg(x86_backends)]
    Avx2(super::avx2::Avx2<false>),
    #[cfg(neon_backend)]
    I8mm(super::portable::Portable<true, true>),
    #[cfg(neon_backend)]
    Dotprod(super::portable::Portable<true>),
    #[cfg(portable_backend)]
    Portable(super::portable::Portable),
    #[cfg(chip)]
    Scalar(super::scalar::Scalar),
}

impl Backend {
    /// The backends that this CPU runs, fastest first. There is always one.
    pub fn available() -> impl Iterator<Item = Self> {
        let runs_here = |id: &Id| match id {
            #[cfg(x86_backends)]
            Id::Avx512 | Id::Avx512Bw => super::avx512::detected(*id == Id::Avx512),
            #[cfg(x86_backends)]
            Id::AvxVnni | Id::Avx2 => super::avx2::detected(*id == Id::AvxVnni),
            #[cfg(neon_backend)]
            Id::I8mm | Id::Dotprod => super::neon::detected(*id == Id::I8mm),
            #[allow(unreachable_patterns)]
            _ => true,
        };
        ALL.iter().copied().filter(runs_here).map(Self)
    }

    /// The backend of this [name](Backend::name), if this CPU runs it.
    pub fn named(name: &str) -> Option<Self> {
        Self::available().find(|backend| backend.name().eq_ignore_ascii_case(name))
    }

    /// The backend that calls use now.
    #[inline]
    pub fn current() -> Self {
        Self::chosen().unwrap_or_else(Self::choose_fastest)
    }

    /// `None` before the first call.
    #[inline]
    pub(crate) fn chosen() -> Option<Self> {
        if let [only] = ALL {
            return Some(Self(*only));
        }
        let current = CURRENT.load(Relaxed);
        // Comparing, rather than indexing, merges with the `match` that follows.
        ALL.iter().copied().find(|id| *id as u8 == current).map(Self)
    }

    #[cold]
    fn choose_fastest() -> Self {
        let fastest = Self::available().next().unwrap_or(Self(ALL[ALL.len() - 1]));
        fastest.force();
        fastest
    }

    /// Makes every later call, on every thread, use this backend.
    pub fn force(self) {
        CURRENT.store(self.0 as u8, Relaxed);
    }

    /// A short lower-case name: `avx512` (with VNNI), `avx512bw` (without), `avx-vnni`, `avx2`, `i8mm`,
    /// `dotprod`, `portable`, `helium`, `dsp` or `scalar`.
    pub const fn name(self) -> &'static str {
        match self.0 {
            #[cfg(x86_backends)]
            Id::Avx512 => "avx512",
            #[cfg(x86_backends)]
            Id::Avx512Bw => "avx512bw",
            #[cfg(x86_backends)]
            Id::AvxVnni => "avx-vnni",
            #[cfg(x86_backends)]
            Id::Avx2 => "avx2",
            #[cfg(neon_backend)]
            Id::I8mm => "i8mm",
            #[cfg(neon_backend)]
            Id::Dotprod => "dotprod",
            #[cfg(portable_backend)]
            Id::Portable => "portable",
            #[cfg(chip)]
            Id::Scalar => <super::chip::Chip as super::chip::Tiles>::NAME,
        }
    }

    /// The 32-bit lanes of its vectors of floats.
    #[inline]
    pub(crate) fn lanes(self) -> usize {
        dispatch!(self, bare s => super::Simd::lanes(s))
    }

    /// The token of the copy that it runs.
    #[inline(always)]
    pub(crate) fn token(self, copies: Copies) -> Token {
        #[cfg(x86_backends)]
        use super::{avx2::Avx2, avx512::Avx512};
        // SAFETY: a `Backend` comes from `available`, which detected its instruction set, and with
        // it those that it falls back on.
        #[allow(unused_unsafe)]
        unsafe {
            match (self.0, copies) {
                #[cfg(x86_backends)]
                (Id::Avx512, Copies::Dots | Copies::All) => {
                    Token::Avx512(Avx512::assume_detected())
                }
                #[cfg(x86_backends)]
                (Id::Avx512 | Id::Avx512Bw, Copies::Plain | Copies::All) => {
                    Token::Avx512Bw(Avx512::assume_detected())
                }
                #[cfg(x86_backends)]
                (Id::AvxVnni, Copies::Dots | Copies::All) => {
                    Token::AvxVnni(Avx2::assume_detected())
                }
                #[cfg(x86_backends)]
                (Id::Avx512Bw | Id::AvxVnni | Id::Avx2, _) => Token::Avx2(Avx2::assume_detected()),
                #[cfg(neon_backend)]
                (Id::I8mm, Copies::All) => {
                    Token::I8mm(super::portable::Portable::assume_detected())
                }
                #[cfg(neon_backend)]
                (Id::I8mm | Id::Dotprod, Copies::Dots | Copies::All) => {
                    Token::Dotprod(super::portable::Portable::assume_detected())
                }
                #[cfg(portable_backend)]
                _ => Token::Portable(super::portable::Portable::ALWAYS),
                #[cfg(chip)]
                _ => Token::Scalar(super::scalar::Scalar),
            }
        }
    }
}

impl fmt::Display for Backend {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(self.name())
    }
}

/// `dispatch!(backend, s => body)` compiles `body` once per width of vector, with `s` as its
/// [`Simd`](super::Simd), and runs the copy of `backend`. A kernel with products of integers names its
/// [`Copies`], as in `dispatch!(backend, Copies::Dots, s => body)`. With `bare`, `body` is plain code
/// that calls `s.enter` itself.
macro_rules! dispatch {
    ($backend:expr, bare $s:ident => $body:expr) => {
        // Spelled out, so that the compiler need not check the copies that it would drop.
        match $backend.token($crate::simd::Copies::Plain) {
            #[cfg(x86_backends)]
            $crate::simd::Token::Avx512Bw($s) => $body,
            #[cfg(x86_backends)]
            $crate::simd::Token::Avx2($s) => $body,
            #[cfg(portable_backend)]
            $crate::simd::Token::Portable($s) => $body,
            #[cfg(chip)]
            $crate::simd::Token::Scalar($s) => $body,
            #[cfg(any(x86_backends, neon_backend))]
            _ => unreachable!(),
        }
    };
    ($backend:expr, $s:ident => $body:expr) => {
        $crate::simd::dispatch!($backend, bare $s => $crate::simd::Simd::enter($s, #[inline(always)] move || $body))
    };
    ($backend:expr, $copies:expr, bare $s:ident => $body:expr) => {
        match $backend.token(const { $copies }) {
            #[cfg(x86_backends)]
            $crate::simd::Token::Avx512($s) if const { !matches!($copies, $crate::simd::Copies::Plain) } => $body,
            #[cfg(x86_backends)]
            $crate::simd::Token::Avx512Bw($s) if const { !matches!($copies, $crate::simd::Copies::Dots) } => $body,
            #[cfg(x86_backends)]
            $crate::simd::Token::AvxVnni($s) if const { !matches!($copies, $crate::simd::Copies::Plain) } => $body,
            #[cfg(x86_backends)]
            $crate::simd::Token::Avx2($s) => $body,
            #[cfg(neon_backend)]
            $crate::simd::Token::I8mm($s) if const { matches!($copies, $crate::simd::Copies::All) } => $body,
            #[cfg(neon_backend)]
            $crate::simd::Token::Dotprod($s) if const { !matches!($copies, $crate::simd::Copies::Plain) } => $body,
            #[cfg(portable_backend)]
            $crate::simd::Token::Portable($s) => $body,
            #[cfg(chip)]
            $crate::simd::Token::Scalar($s) => $body,
            #[cfg(any(x86_backends, neon_backend))]
            _ => unreachable!(),
        }
    };
    ($backend:expr, $copies:expr, $s:ident => $body:expr) => {
        $crate::simd::dispatch!($backend, $copies, bare $s => $crate::simd::Simd::enter($s, #[inline(always)] move || $body))
    };
}
pub(crate) use dispatch;
