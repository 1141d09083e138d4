//! Errors as codes with names.

use core::ffi::{CStr, c_char};

use ventral::{Error, FlashError, ModelError, SaveError};

pub type Result<T> = core::result::Result<T, VentralStatus>;

/// How a call ended. Only `VENTRAL_STATUS_OK` is 0.
#[repr(i32)]
#[derive(Clone, Copy)]
pub enum VentralStatus {
    Ok = 0,
    /// The model or what the flash holds is damaged or misaligned, or nothing was started.
    BadModel,
    /// The scratch, the memory or the frame's pixels are too few.
    TooSmall,
    /// There is no room for another example; nothing was lost.
    Full,
    /// The input shows nothing, or nothing has been taught.
    Blank,
    /// A pointer, a size, a sample or a label is invalid, or there is no memory to learn in.
    BadArgument,
    /// The sink or the flash's driver returned false.
    WriteFailed,
    /// The file that the recogniser was opened from has been overwritten.
    SourceChanged,
    /// The library was built without this preset, or for fewer channels or words; or the model is in `f32`.
    NotBuilt,
    /// The preset takes another kind of input.
    WrongInput,
    /// A later release wrote the model.
    NewerModel,
    /// The flash holds examples of another preset or setting, or of another region. It is untouched.
    OtherExamples,
    /// The flash reads back other bytes than were written. It keeps what it had.
    FlashWorn,
    /// The flash is not two or more sectors at a multiple of four bytes, or its write size is not 1 to 256.
    BadFlash,
}

/// The name of a status, such as "VENTRAL_STATUS_FULL".
#[unsafe(no_mangle)]
pub extern "C" fn ventral_status_name(status: i32) -> *const c_char {
    const NAMES: [&CStr; VentralStatus::BadFlash as usize + 1] = [
        c"VENTRAL_STATUS_OK",
        c"VENTRAL_STATUS_BAD_MODEL",
        c"VENTRAL_STATUS_TOO_SMALL",
        c"VENTRAL_STATUS_FULL",
        c"VENTRAL_STATUS_BLANK",
        c"VENTRAL_STATUS_BAD_ARGUMENT",
        c"VENTRAL_STATUS_WRITE_FAILED",
        c"VENTRAL_STATUS_SOURCE_CHANGED",
        c"VENTRAL_STATUS_NOT_BUILT",
        c"VENTRAL_STATUS_WRONG_INPUT",
        c"VENTRAL_STATUS_NEWER_MODEL",
        c"VENTRAL_STATUS_OTHER_EXAMPLES",
        c"VENTRAL_STATUS_FLASH_WORN",
        c"VENTRAL_STATUS_BAD_FLASH",
    ];
    NAMES.get(status as usize).unwrap_or(&c"not a status").as_ptr()
}

pub fn status(call: impl FnOnce() -> Result<()>) -> VentralStatus {
    call().err().unwrap_or(VentralStatus::Ok)
}

impl From<Error> for VentralStatus {
    fn from(error: Error) -> Self {
        match error {
            Error::Model(ModelError::Version(_)) => Self::NewerModel,
            Error::Model(_) => Self::BadModel,
            Error::BufferTooSmall { .. } => Self::TooSmall,
            Error::Full { .. } => Self::Full,
            Error::Blank => Self::Blank,
            Error::Flash(FlashError::Driver) => Self::WriteFailed,
            Error::Flash(FlashError::Worn) => Self::FlashWorn,
            Error::Flash(FlashError::Moved) => Self::OtherExamples,
            Error::Flash(_) => Self::BadFlash,
            _ => Self::BadArgument,
        }
    }
}

impl From<SaveError<()>> for VentralStatus {
    fn from(error: SaveError<()>) -> Self {
        match error {
            SaveError::Device(()) => Self::WriteFailed,
            SaveError::SourceChanged => Self::SourceChanged,
            _ => Self::BadArgument,
        }
    }
}
