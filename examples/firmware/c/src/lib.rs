//! `ventral` as a static library for C. `generate` makes the header from these files.
#![cfg_attr(target_os = "none", no_std)]
// What only some presets use is unused without them.
#![cfg_attr(not(feature = "all"), allow(unused, unreachable_patterns))]
#![expect(clippy::missing_safety_doc, reason = "the header states once what every pointer must be")]

#[macro_use]
mod any;
mod find;
mod flash;
mod inputs;
mod recogniser;
mod setup;
mod status;
mod stream;

pub use find::*;
pub use recogniser::*;
pub use setup::*;
pub use status::*;
pub use stream::*;

#[cfg(target_os = "none")]
#[panic_handler]
fn panic(_: &core::panic::PanicInfo) -> ! {
    unsafe extern "C" {
        safe fn abort() -> !;
    }
    abort()
}
