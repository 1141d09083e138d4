//! What the programs in `bin/` share: the board, the choice of model, and a stand-in for a sensor.
#![cfg_attr(target_os = "none", no_std)]

pub mod board;
pub mod console;
pub mod model;
pub mod replay;

/// Why a program stopped.
pub enum Fault {
    /// The library refused a call.
    Refused(ventral::Error),
    /// A file cannot be opened, read or written.
    File,
    /// A symbol that was just taught got another label.
    NotRecognised,
}

impl From<ventral::Error> for Fault {
    fn from(error: ventral::Error) -> Self {
        Self::Refused(error)
    }
}

impl Fault {
    /// Fixed words, as formatting an error would cost kilobytes. `defmt` logs all of one cheaply.
    pub fn message(&self) -> &'static str {
        match self {
            Self::Refused(ventral::Error::Model(_)) => "a damaged or foreign model",
            Self::Refused(ventral::Error::Full { .. }) => "the flash is full",
            Self::Refused(_) => "a refused input or buffer",
            Self::File => "no file; start in the crate's folder",
            Self::NotRecognised => "a wrong label",
        }
    }
}

/// A result with a [`Fault`].
pub type Result<T = ()> = core::result::Result<T, Fault>;

/// Runs `program`, reports a fault or the peak stack without the frame, and returns the exit code.
pub fn run(program: fn() -> Result) -> i32 {
    let (result, stack) = board::with_peak_stack(program);
    match result {
        Ok(()) => say!("# stack", stack.saturating_sub(model::FRAME_BYTES as u32)),
        Err(ref fault) => say!("error:", fault.message()),
    }
    result.is_err().into()
}
