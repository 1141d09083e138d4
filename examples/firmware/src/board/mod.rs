//! Starting, printing, files and measuring. The same programs run on a chip, under node and on a PC,
//! so that their results can be compared.

#[cfg_attr(target_os = "none", path = "chip.rs")]
#[cfg_attr(target_family = "wasm", path = "wasm.rs")]
#[cfg_attr(any(unix, windows), path = "pc.rs")]
mod platform;

mod flash;

pub use flash::Sectors;
pub use platform::*;

/// Only a chip is measured.
#[cfg(not(target_os = "none"))]
mod unmeasured {
    pub fn with_instructions<R>(work: impl FnOnce() -> R) -> (R, u32) {
        (work(), 0)
    }

    pub fn with_peak_stack<R>(work: fn() -> R) -> (R, u32) {
        (work(), 0)
    }

    /// Makes this function the program.
    #[macro_export]
    macro_rules! program {
        ($program:path) => {
            #[unsafe(no_mangle)]
            extern "C" fn main(_: i32, _: *const *const u8) -> i32 {
                $crate::run($program)
            }
        };
    }
}
#[cfg(not(target_os = "none"))]
pub use unmeasured::*;
