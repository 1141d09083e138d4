/* A BBC micro:bit with twice its flash: `standard`'s 50 examples need 220 KB beside the code. */
MEMORY {
  FLASH : ORIGIN = 0x00000000, LENGTH = 256K
  STORE : ORIGIN = 0x00040000, LENGTH = 256K
  RAM : ORIGIN = 0x20000000, LENGTH = 16K
}
_store_start = ORIGIN(STORE);
_store_end = ORIGIN(STORE) + LENGTH(STORE);
