//! Counting instructions on an emulated Cortex-M, whose clock `-icount` ties to them.

use cortex_m::peripheral::{SYST, syst::SystClkSource};
pub use cortex_m_rt::entry;

/// Runs `work` and counts its instructions, to within about 20, if they are fewer than 130 million.
pub fn with_instructions<R>(work: impl FnOnce() -> R) -> (R, u32) {
    const TURNS: u32 = 5_000;
    if option_env!("TRAP_UNALIGNED").is_some() {
        const UNALIGN_TRP: u32 = 1 << 3;
        // SAFETY: a build with `+strict-align` makes no unaligned access, which this is here to prove.
        unsafe { (*cortex_m::peripheral::SCB::PTR).ccr.modify(|bits| bits | UNALIGN_TRP) };
    }
    start();
    // SAFETY: the loop changes only its counter and the flags.
    unsafe {
        core::arch::asm!("2: subs {0}, #1", "bne 2b", inout(reg) TURNS => _, options(nomem, nostack))
    };
    let ticks_per_loop = start();
    let result = work();
    let (ticks, unit) = (start(), ticks_per_loop.max(1));
    (result, ticks / unit * 2 * TURNS + ticks % unit * 2 * TURNS / unit)
}

/// Restarts SysTick, and returns the ticks since the last start.
#[inline(never)]
fn start() -> u32 {
    const MOST: u32 = (1 << 24) - 1;
    let ticks = MOST - SYST::get_current();
    // SAFETY: nothing else uses SysTick.
    let mut timer = unsafe { cortex_m::Peripherals::steal() }.SYST;
    timer.set_clock_source(SystClkSource::Core);
    timer.set_reload(MOST);
    timer.clear_current();
    timer.enable_counter();
    ticks
}

#[inline(always)]
pub fn stack_pointer() -> usize {
    let pointer;
    // SAFETY: it only reads a register.
    unsafe { core::arch::asm!("mov {}, sp", out(reg) pointer, options(nomem, nostack)) };
    pointer
}

#[inline(always)]
pub fn trap() -> ! {
    // SAFETY: it raises a fault and never returns.
    unsafe { core::arch::asm!("udf #0", options(noreturn, nomem, nostack)) }
}

#[cortex_m_rt::exception(trampoline = false)]
unsafe fn HardFault() -> ! {
    super::crash()
}

/// No interrupt is ever enabled. A chip's own crate brings the real table; remove this one then.
#[unsafe(link_section = ".vector_table.interrupts")]
#[unsafe(no_mangle)]
static __INTERRUPTS: [usize; 1] = [0];
