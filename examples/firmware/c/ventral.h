/* Made by `cbindgen --output ventral.h` from src/lib.rs. */

#ifndef VENTRAL_H
#define VENTRAL_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/**
 * The scratch that classifying and learning need.
 */
#define VENTRAL_SCRATCH_BYTES 1664

/**
 * The memory that one example needs, with a label of up to 15 bytes.
 */
#define VENTRAL_EXAMPLE_BYTES 896

/**
 * How a call ended.
 */
enum VentralStatus
#if defined(__cplusplus) || __STDC_VERSION__ >= 202311L
  : int32_t
#endif // defined(__cplusplus) || __STDC_VERSION__ >= 202311L
 {
  VENTRAL_STATUS_OK = 0,
  /**
   * The model file is damaged, misaligned or of another preset, or was not opened.
   */
  VENTRAL_STATUS_BAD_MODEL,
  /**
   * The scratch, the memory or the frame's pixels are too few.
   */
  VENTRAL_STATUS_TOO_SMALL,
  /**
   * There is no room for another example; nothing was lost.
   */
  VENTRAL_STATUS_FULL,
  /**
   * The frame shows nothing, or nothing has been taught.
   */
  VENTRAL_STATUS_BLANK,
  /**
   * A size or a label is invalid, or there is no memory to learn in.
   */
  VENTRAL_STATUS_BAD_ARGUMENT,
  /**
   * The sink returned false, and was not called again.
   */
  VENTRAL_STATUS_WRITE_FAILED,
  /**
   * The file that the recogniser was opened from has been overwritten.
   */
  VENTRAL_STATUS_SOURCE_CHANGED,
};
#ifndef __cplusplus
#if __STDC_VERSION__ >= 202311L
typedef enum VentralStatus VentralStatus;
#else
typedef int32_t VentralStatus;
#endif // __STDC_VERSION__ >= 202311L
#endif // __cplusplus

/**
 * Room for a recogniser, which `ventral_open` fills. It needs no closing.
 */
typedef struct VentralRecogniser {
  size_t opaque[48];
} VentralRecogniser;

/**
 * A grey frame, whose rows start `stride` bytes apart.
 */
typedef struct VentralFrame {
  const uint8_t *pixels;
  size_t height;
  size_t width;
  size_t stride;
} VentralFrame;

/**
 * The best label for a frame.
 */
typedef struct VentralAnswer {
  /**
   * UTF-8 with no terminating zero, in the model or the memory.
   */
  const char *label;
  size_t label_len;
  /**
   * From 0 to 1000.
   */
  uint16_t confidence;
  /**
   * False if the frame is unlike everything taught.
   */
  bool known;
} VentralAnswer;

#ifdef __cplusplus
extern "C" {
#endif // __cplusplus

/**
 * Checks a model file and uses it in place. To learn, also lend `VENTRAL_EXAMPLE_BYTES` of `memory`
 * per example; otherwise pass NULL.
 *
 * # Safety
 * `file` starts at a multiple of four bytes. It and `memory` outlive the recogniser, and nothing
 * else changes them.
 */
VentralStatus ventral_open(struct VentralRecogniser *recogniser,
                           const uint8_t *file,
                           size_t file_len,
                           uint8_t *memory,
                           size_t memory_len);

/**
 * Names the symbol in a frame.
 *
 * # Safety
 * `ventral_open` has had the recogniser, and `scratch` has `VENTRAL_SCRATCH_BYTES`.
 */
VentralStatus ventral_classify(const struct VentralRecogniser *recogniser,
                               struct VentralFrame frame,
                               uint8_t *scratch,
                               struct VentralAnswer *answer);

/**
 * Stores one example of `label`, which has 1 to 255 bytes of UTF-8 and ends with a zero.
 *
 * # Safety
 * As `ventral_classify`.
 */
VentralStatus ventral_learn(struct VentralRecogniser *recogniser,
                            struct VentralFrame frame,
                            const char *label,
                            uint8_t *scratch);

/**
 * Hands `sink` the model file in order, in blocks of up to 256 bytes. Their offsets and lengths
 * are multiples of `write_size`, which is 1 to 256, and the last is padded with 0xFF. `sink`
 * returns whether it wrote the block. Never write over the file that the recogniser was opened from.
 *
 * # Safety
 * `ventral_open` has had the recogniser.
 */
VentralStatus ventral_save(const struct VentralRecogniser *recogniser,
                           size_t write_size,
                           bool (*sink)(void *context, size_t offset, const uint8_t *bytes, size_t len),
                           void *context);

#ifdef __cplusplus
}  // extern "C"
#endif  // __cplusplus

#endif  /* VENTRAL_H */
