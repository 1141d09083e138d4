//! A microcontroller, with the debugger's console and files through semihosting.

use core::ffi::CStr;

use semihosting::fd::{AsFd, BorrowedFd, OwnedFd};
pub use semihosting::process::exit;
use semihosting::sys::arm_compat::{OpenMode, sys_open, sys_read_orig, sys_write_orig};

use crate::{Fault, Result};

#[cfg_attr(target_arch = "arm", path = "cortex_m.rs")]
#[cfg_attr(target_arch = "riscv32", path = "riscv.rs")]
mod cpu;
pub use cpu::{entry, with_instructions};

/// Makes this function the program.
#[macro_export]
macro_rules! program {
    ($program:path) => {
        #[$crate::board::entry]
        fn main() -> ! {
            $crate::board::exit($crate::run($program))
        }
    };
}

/// A handler that ignores the message lets the linker drop all formatting.
#[panic_handler]
fn panic(_: &core::panic::PanicInfo) -> ! {
    cpu::trap()
}

fn crash() -> ! {
    print(b"error: a panic or a fault\n");
    exit(101)
}

#[inline(never)]
pub fn print(bytes: &[u8]) {
    let _ = File::create(c":tt").and_then(|mut console| console.write(bytes));
}

pub struct File(OwnedFd);

impl File {
    pub fn open(path: &CStr) -> Result<Self> {
        sys_open(path, OpenMode::RDONLY_BINARY).map(Self).or(Err(Fault::File))
    }

    pub fn create(path: &CStr) -> Result<Self> {
        sys_open(path, OpenMode::WRONLY_TRUNC_BINARY).map(Self).or(Err(Fault::File))
    }

    /// `as_fd` alone would link the message of its assertion.
    fn descriptor(&self) -> Option<BorrowedFd<'_>> {
        (self.0.as_raw_fd() != -1).then(|| self.0.as_fd())
    }

    /// Whether all the bytes were there.
    pub fn read(&mut self, bytes: &mut [u8]) -> bool {
        matches!(self.descriptor().map(|file| sys_read_orig(file, bytes)), Some(Ok(0)))
    }

    pub fn write(&mut self, bytes: &[u8]) -> Result {
        matches!(sys_write_orig(self.0.as_fd(), bytes), Ok(0)).then_some(()).ok_or(Fault::File)
    }
}

/// Paints the free RAM, runs `work`, and returns how far from its top the stack reached.
pub fn with_peak_stack<R>(work: fn() -> R) -> (R, u32) {
    const PAINT: u32 = 0x5afe_c0de;
    unsafe extern "C" {
        static mut __sheap: u32;
        static _stack_start: u32;
    }
    let (bottom, top) = (&raw mut __sheap, (&raw const _stack_start).addr());
    let words = (0..(cpu::stack_pointer() - bottom.addr()) / 4).map(|at| bottom.wrapping_add(at));
    for word in words.clone() {
        // SAFETY: there is no heap and no interrupt, so nothing lives below the stack pointer.
        unsafe { word.write_volatile(PAINT) };
    }
    // Inlined, its variables would lie above the paint and be set before it.
    let result = core::hint::black_box(work)();
    // SAFETY: these words are RAM, and were all written above.
    let untouched = words.take_while(|word| unsafe { word.read_volatile() } == PAINT).count();
    (result, (top - bottom.addr() - 4 * untouched) as u32)
}
