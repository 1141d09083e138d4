/* QEMU's virt board has only RAM; its start stands in for flash. */
MEMORY {
  FLASH : ORIGIN = 0x80000000, LENGTH = 1M
  STORE : ORIGIN = 0x80100000, LENGTH = 512K
  RAM : ORIGIN = 0x80200000, LENGTH = 512K
}
_store_start = ORIGIN(STORE);
_store_end = ORIGIN(STORE) + LENGTH(STORE);
REGION_ALIAS("REGION_TEXT", FLASH);
REGION_ALIAS("REGION_RODATA", FLASH);
REGION_ALIAS("REGION_DATA", RAM);
REGION_ALIAS("REGION_BSS", RAM);
REGION_ALIAS("REGION_HEAP", RAM);
REGION_ALIAS("REGION_STACK", RAM);

/* Panics abort, so the unwinding tables that the prebuilt `core` brings are never read. */
SECTIONS { /DISCARD/ : { *(.eh_frame) *(.eh_frame_hdr) } }
