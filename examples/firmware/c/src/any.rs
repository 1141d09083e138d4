//! A recogniser of whichever preset was opened, inside the room that C lends.

use ventral::recognise::{Large, Literal, Photo, Text, Turned};
use ventral::{Recogniser, Signal, Sound, Standard, Tiny};

use crate::flash::Sectors;
use crate::status::{Result, VentralStatus};

/// The most sensors and n-grams, which set the scratch. The header has the same defaults.
const CHANNELS: usize = number(option_env!("VENTRAL_CHANNELS"), 12);
const WORDS: usize = number(option_env!("VENTRAL_WORDS"), 28672);

const fn number(variable: Option<&str>, default: usize) -> usize {
    let Some(digits) = variable else { return default };
    match usize::from_str_radix(digits, 10) {
        Ok(number) => number,
        Err(_) => panic!("VENTRAL_CHANNELS and VENTRAL_WORDS must be numbers"),
    }
}

pub type Kept<P> = Recogniser<'static, P, Sectors>;
pub type Sensors = Signal<'static, CHANNELS>;
pub type Words = Text<'static, WORDS>;

/// Zeroed room is closed.
#[repr(u32)]
pub enum Any {
    #[allow(dead_code, reason = "zeroing makes it")]
    Closed = 0,
    #[cfg(feature = "tiny")]
    Tiny(Kept<Tiny<'static>>),
    #[cfg(feature = "large")]
    Large(Kept<Large<'static>>),
    #[cfg(feature = "paper")]
    Paper(Kept<Literal<'static>>),
    #[cfg(feature = "standard")]
    Standard(Kept<Standard<'static>>),
    #[cfg(feature = "photo")]
    Photo(Kept<Photo>),
    #[cfg(feature = "signal")]
    Signal(Kept<Sensors>),
    #[cfg(feature = "sound")]
    Sound(Kept<Sound>),
    #[cfg(feature = "text")]
    Text(Kept<Words>),
    #[cfg(all(feature = "tiny", feature = "turned"))]
    TurnedTiny(Kept<Turned<Tiny<'static>>>),
    #[cfg(all(feature = "large", feature = "turned"))]
    TurnedLarge(Kept<Turned<Large<'static>>>),
    #[cfg(all(feature = "paper", feature = "turned"))]
    TurnedPaper(Kept<Turned<Literal<'static>>>),
}

/// Runs a body for the preset at hand, if it is among those named.
macro_rules! among {
    (all, $($rest:tt)*) => {
        among!(pictures and [Signal "signal", Sound "sound", Text "text"], $($rest)*)
    };
    (pictures $(and [$($more:tt)*])?, $($rest:tt)*) => {
        among!([Tiny "tiny", Large "large", Paper "paper", Standard "standard", Photo "photo",
            TurnedTiny "tiny" "turned", TurnedLarge "large" "turned", TurnedPaper "paper" "turned"
            $(, $($more)*)?], $($rest)*)
    };
    ([$($variant:ident $($feature:literal)+),*], $any:expr, $recogniser:ident => $body:expr) => {
        match $any {
            $(#[cfg(all($(feature = $feature),+))] Any::$variant($recogniser) => $body,)*
            Any::Closed => Err(VentralStatus::BadModel),
            #[allow(unreachable_patterns)]
            _ => Err(VentralStatus::WrongInput),
        }
    };
}

/// As in header.in. A host also counts its classes.
const VENTRAL_RECOGNISER_WORDS: usize = if cfg!(target_os = "none") { 48 } else { 256 };

/// Room for a recogniser, which `ventral_start` or `ventral_open` fills. It needs no closing.
#[repr(C)]
pub struct VentralRecogniser {
    opaque: [u64; VENTRAL_RECOGNISER_WORDS],
}

/// A type of C's that is room for one of Rust's.
///
/// # Safety
/// Zeros must be a valid `Held`.
pub unsafe trait Room: Sized {
    type Held: 'static;

    /// # Safety
    /// `room` is null, or is zeroed or was filled, and nothing changes it while the result is used.
    unsafe fn get(room: *const Self) -> Result<&'static Self::Held> {
        // SAFETY: the caller's promise.
        unsafe { Self::place(room.cast_mut()).as_ref() }.ok_or(VentralStatus::BadArgument)
    }

    /// # Safety
    /// As `get`, and nothing else reads it either.
    unsafe fn get_mut(room: *mut Self) -> Result<&'static mut Self::Held> {
        // SAFETY: the caller's promise.
        unsafe { Self::place(room).as_mut() }.ok_or(VentralStatus::BadArgument)
    }

    /// Fills the room, which is left closed if `make` fails.
    ///
    /// # Safety
    /// `room` is null or may be written.
    unsafe fn fill(room: *mut Self, make: impl FnOnce() -> Result<Self::Held>) -> Result<()> {
        if room.is_null() {
            return Err(VentralStatus::BadArgument);
        }
        // SAFETY: the caller's promise. Nothing that is held owns anything.
        unsafe {
            Self::place(room).write_bytes(0, 1);
            make().map(|held| Self::place(room).write(held))
        }
    }

    fn place(room: *mut Self) -> *mut Self::Held {
        const {
            assert!(size_of::<Self::Held>() <= size_of::<Self>(), "the room is too small");
            assert!(align_of::<Self::Held>() <= align_of::<Self>(), "the room is misaligned");
        }
        room.cast()
    }
}

// SAFETY: zeros are `Closed`.
unsafe impl Room for VentralRecogniser {
    type Held = Any;
}
