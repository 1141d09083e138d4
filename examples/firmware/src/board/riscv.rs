//! Counting instructions on RISC-V, which has a register for them.

use riscv::register::minstret;
pub use riscv_rt::entry;

/// Runs `work` and counts its instructions.
pub fn with_instructions<R>(work: impl FnOnce() -> R) -> (R, u32) {
    let start = minstret::read();
    (work(), minstret::read().wrapping_sub(start) as u32)
}

#[inline(always)]
pub fn stack_pointer() -> usize {
    let pointer;
    // SAFETY: it only reads a register.
    unsafe { core::arch::asm!("mv {}, sp", out(reg) pointer, options(nomem, nostack)) };
    pointer
}

#[inline(always)]
pub fn trap() -> ! {
    // SAFETY: it raises an exception and never returns.
    unsafe { core::arch::asm!("unimp", options(noreturn, nomem, nostack)) }
}

#[unsafe(export_name = "ExceptionHandler")]
extern "C" fn exception(_: &riscv_rt::TrapFrame) -> ! {
    super::crash()
}
