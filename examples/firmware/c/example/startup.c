/* Starts a Cortex-M4F, with standard I/O through semihosting. */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

extern char data_start[], data_end[], data_source[], bss_start[], end[], stack_top[];
void initialise_monitor_handles(void);
int main(void);

void reset(void) {
  volatile uint32_t *coprocessor_access = (uint32_t *)0xe000ed88;
  *coprocessor_access |= 0xf << 20;
  __asm volatile("dsb; isb" ::: "memory");
  memcpy(data_start, data_source, data_end - data_start);
  memset(bss_start, 0, end - bss_start);
  initialise_monitor_handles();
  int status = main();
  fflush(NULL);
  _Exit(status);
}

__attribute__((section(".vectors"), used)) static const struct {
  char *stack;
  void (*reset)(void), (*non_maskable)(void), (*hard_fault)(void);
} vectors = {stack_top, reset, abort, abort};
