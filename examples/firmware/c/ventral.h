/* ventral: recognises pictures, gestures and sounds from a few examples. docs/c.md is the manual.
 * `generate` makes this file from header.in, sizes.rs and src/.
 *
 * Nothing allocates. These rules hold for every function:
 * - A pointer is NULL, which is refused, or has the length that is stated. NULL for a result skips it.
 * - A `scratch` without a length has VENTRAL_SCRATCH_BYTES. It may lie anywhere, and serves one call at a time.
 * - A recogniser, stream or finder is zeroed or has been started. The model, memory, flash and storage
 *   that it was given outlive it, and nothing else changes them.
 * - Threads may classify with one recogniser at once, but not while it learns, forgets or starts.
 *   After those, start its streams and finders anew.
 */
#ifndef VENTRAL_H
#define VENTRAL_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

/* What the library was built with. CMake defines these, and VENTRAL_WITH_PHOTO and its like. */
#ifndef VENTRAL_CHANNELS
#define VENTRAL_CHANNELS 12
#endif
#ifndef VENTRAL_WORDS
#define VENTRAL_WORDS 28672
#endif

/* In these sizes, PRESET is TINY, LARGE, PAPER, STANDARD, PHOTO, SIGNAL, SOUND or TEXT, and labels have
 * up to 15 bytes.
 *
 * VENTRAL_SCRATCH_BYTES: the scratch for any preset that is built in.
 * VENTRAL_MEMORY_BYTES(PRESET, examples): RAM for examples, those of an opened model included.
 * VENTRAL_FLASH_BYTES(PRESET, examples, model_len, erase_size): flash for them instead, at a write size
 *   of up to 32. `model_len` is 0 for a recogniser that starts without a model file.
 * VENTRAL_SIGNAL_STREAM_BYTES(longest): a stream's memory, for examples of up to `longest` readings.
 * VENTRAL_SOUND_STREAM_BYTES(rate, milliseconds): the same for sounds that last so long.
 * VENTRAL_FINDER_BYTES: a finder's storage.
 * VENTRAL_FIND_SCRATCH_BYTES(height, width, thing_height, thing_width): the scratch for such a frame,
 *   in which things are at least so large. It is enough for the recogniser too.
 */
#define VENTRAL_SCRATCH_BYTES sizeof(VentralScratch)
#define VENTRAL_MEMORY_BYTES(preset, examples) \
  VENTRAL_RECORD_BYTES((size_t)(examples), VENTRAL_##preset##_EXAMPLE_BYTES, VENTRAL_##preset##_LINKED, \
                       VENTRAL_##preset##_MEASURES)
#define VENTRAL_FLASH_BYTES(preset, examples, model_len, erase_size) \
  (2 * VENTRAL_ROUND_UP(2048 + (size_t)(model_len) + \
                            VENTRAL_RECORD_BYTES((size_t)(examples), VENTRAL_##preset##_EXAMPLE_BYTES + 40, \
                                                 VENTRAL_##preset##_LINKED, VENTRAL_##preset##_MEASURES), \
                        (size_t)(erase_size)))
#define VENTRAL_FIND_SCRATCH_BYTES(height, width, thing_height, thing_width) \
  (VENTRAL_FIND_FIXED_BYTES + 8 * (size_t)(width) + \
   VENTRAL_SITES(width, thing_width) * (VENTRAL_FIND_COLUMN_BYTES + VENTRAL_SITES(height, thing_height) * 5 / 4 + 1))
/* The memory for one example of `tiny`. */
#define VENTRAL_EXAMPLE_BYTES VENTRAL_MEMORY_BYTES(TINY, 1)

#define VENTRAL_LEAST(a, b) ((a) < (b) ? (a) : (b))
#define VENTRAL_ROUND_UP(bytes, unit) (((bytes) + (unit) - 1) / (unit) * (unit))
#define VENTRAL_SITES(side, thing) (12 * (size_t)(side) / (size_t)(thing) + 14)
#define VENTRAL_RECORD_BYTES(count, each, linked, measures) \
  (128 + (count) * (each) + VENTRAL_LEAST(count, (linked) + 1u) * VENTRAL_LEAST(count, (linked) + 1u) * (measures) * ((linked) > 0))

#if defined(__SSE2__) || defined(_M_X64) || defined(__aarch64__) || defined(_M_ARM64) || defined(__wasm_simd128__)
#define VENTRAL_RECOGNISER_WORDS 256
#define VENTRAL_TINY_SCRATCH_BYTES 1663
#define VENTRAL_TINY_EXAMPLE_BYTES 804
#define VENTRAL_TINY_LINKED 0
#define VENTRAL_TINY_MEASURES 1
#define VENTRAL_LARGE_SCRATCH_BYTES 67903
#define VENTRAL_LARGE_EXAMPLE_BYTES 6420
#define VENTRAL_LARGE_LINKED 0
#define VENTRAL_LARGE_MEASURES 1
#define VENTRAL_PAPER_SCRATCH_BYTES 36223
#define VENTRAL_PAPER_EXAMPLE_BYTES 120
#define VENTRAL_PAPER_LINKED 0
#define VENTRAL_PAPER_MEASURES 1
#define VENTRAL_STANDARD_SCRATCH_BYTES 83711
#define VENTRAL_STANDARD_EXAMPLE_BYTES 2196
#define VENTRAL_STANDARD_LINKED 1024
#define VENTRAL_STANDARD_MEASURES 1
#define VENTRAL_PHOTO_SCRATCH_BYTES 67135
#define VENTRAL_PHOTO_EXAMPLE_BYTES 3360
#define VENTRAL_PHOTO_LINKED 224
#define VENTRAL_PHOTO_MEASURES 4
#define VENTRAL_SOUND_SCRATCH_BYTES 19007
#define VENTRAL_SOUND_EXAMPLE_BYTES 1056
#define VENTRAL_SOUND_LINKED 256
#define VENTRAL_SOUND_MEASURES 3
#define VENTRAL_TURNING_BYTES 6335
#define VENTRAL_TEXT_SCRATCH_BYTES (4734 + 4 * VENTRAL_WORDS)
#define VENTRAL_TEXT_EXAMPLE_BYTES (1363 + 4 * VENTRAL_WORDS)
#define VENTRAL_TEXT_LINKED 0
#define VENTRAL_TEXT_MEASURES 1
#define VENTRAL_SIGNAL_LINKED 256
#define VENTRAL_SIGNAL_MEASURES 4
#if VENTRAL_CHANNELS == 1
#define VENTRAL_SIGNAL_SCRATCH_BYTES 8511
#define VENTRAL_SIGNAL_EXAMPLE_BYTES 552
#define VENTRAL_SIGNAL_STREAM_BYTES(longest) (8987 + 9 * (size_t)(longest))
#elif VENTRAL_CHANNELS == 2
#define VENTRAL_SIGNAL_SCRATCH_BYTES 8575
#define VENTRAL_SIGNAL_EXAMPLE_BYTES 628
#define VENTRAL_SIGNAL_STREAM_BYTES(longest) (9399 + 18 * (size_t)(longest))
#elif VENTRAL_CHANNELS == 3
#define VENTRAL_SIGNAL_SCRATCH_BYTES 8639
#define VENTRAL_SIGNAL_EXAMPLE_BYTES 704
#define VENTRAL_SIGNAL_STREAM_BYTES(longest) (9819 + 27 * (size_t)(longest))
#elif VENTRAL_CHANNELS == 4
#define VENTRAL_SIGNAL_SCRATCH_BYTES 8703
#define VENTRAL_SIGNAL_EXAMPLE_BYTES 780
#define VENTRAL_SIGNAL_STREAM_BYTES(longest) (10223 + 36 * (size_t)(longest))
#elif VENTRAL_CHANNELS == 5
#define VENTRAL_SIGNAL_SCRATCH_BYTES 13183
#define VENTRAL_SIGNAL_EXAMPLE_BYTES 1112
#define VENTRAL_SIGNAL_STREAM_BYTES(longest) (15067 + 45 * (size_t)(longest))
#elif VENTRAL_CHANNELS == 6
#define VENTRAL_SIGNAL_SCRATCH_BYTES 13247
#define VENTRAL_SIGNAL_EXAMPLE_BYTES 1188
#define VENTRAL_SIGNAL_STREAM_BYTES(longest) (15479 + 54 * (size_t)(longest))
#elif VENTRAL_CHANNELS == 7
#define VENTRAL_SIGNAL_SCRATCH_BYTES 13311
#define VENTRAL_SIGNAL_EXAMPLE_BYTES 1264
#define VENTRAL_SIGNAL_STREAM_BYTES(longest) (15899 + 63 * (size_t)(longest))
#elif VENTRAL_CHANNELS == 8
#define VENTRAL_SIGNAL_SCRATCH_BYTES 13375
#define VENTRAL_SIGNAL_EXAMPLE_BYTES 1340
#define VENTRAL_SIGNAL_STREAM_BYTES(longest) (16287 + 72 * (size_t)(longest))
#elif VENTRAL_CHANNELS == 9
#define VENTRAL_SIGNAL_SCRATCH_BYTES 17791
#define VENTRAL_SIGNAL_EXAMPLE_BYTES 1672
#define VENTRAL_SIGNAL_STREAM_BYTES(longest) (21083 + 81 * (size_t)(longest))
#elif VENTRAL_CHANNELS == 10
#define VENTRAL_SIGNAL_SCRATCH_BYTES 17855
#define VENTRAL_SIGNAL_EXAMPLE_BYTES 1748
#define VENTRAL_SIGNAL_STREAM_BYTES(longest) (21495 + 90 * (size_t)(longest))
#elif VENTRAL_CHANNELS == 11
#define VENTRAL_SIGNAL_SCRATCH_BYTES 17983
#define VENTRAL_SIGNAL_EXAMPLE_BYTES 1824
#define VENTRAL_SIGNAL_STREAM_BYTES(longest) (21979 + 99 * (size_t)(longest))
#elif VENTRAL_CHANNELS == 12
#define VENTRAL_SIGNAL_SCRATCH_BYTES 18047
#define VENTRAL_SIGNAL_EXAMPLE_BYTES 1900
#define VENTRAL_SIGNAL_STREAM_BYTES(longest) (22383 + 108 * (size_t)(longest))
#endif
#define VENTRAL_SOUND_STREAM_BYTES(rate, milliseconds) \
  (22304 + 96 * (size_t)(rate) / 1000 + 720 * (size_t)(milliseconds) / 100)
#define VENTRAL_FINDER_BYTES 2623
#define VENTRAL_FIND_FIXED_BYTES 2744772
#define VENTRAL_FIND_COLUMN_BYTES 6368
#elif defined(__ARM_ARCH_6M__) || (defined(__riscv) && !defined(__riscv_atomic))
#define VENTRAL_RECOGNISER_WORDS 48
#define VENTRAL_TINY_SCRATCH_BYTES 1495
#define VENTRAL_TINY_EXAMPLE_BYTES 804
#define VENTRAL_TINY_LINKED 0
#define VENTRAL_TINY_MEASURES 1
#define VENTRAL_LARGE_SCRATCH_BYTES 19915
#define VENTRAL_LARGE_EXAMPLE_BYTES 6420
#define VENTRAL_LARGE_LINKED 0
#define VENTRAL_LARGE_MEASURES 1
#define VENTRAL_PAPER_SCRATCH_BYTES 35215
#define VENTRAL_PAPER_EXAMPLE_BYTES 120
#define VENTRAL_PAPER_LINKED 0
#define VENTRAL_PAPER_MEASURES 1
#define VENTRAL_STANDARD_SCRATCH_BYTES 8823
#define VENTRAL_STANDARD_EXAMPLE_BYTES 2196
#define VENTRAL_STANDARD_LINKED 1024
#define VENTRAL_STANDARD_MEASURES 1
#define VENTRAL_PHOTO_SCRATCH_BYTES 25451
#define VENTRAL_PHOTO_EXAMPLE_BYTES 3360
#define VENTRAL_PHOTO_LINKED 224
#define VENTRAL_PHOTO_MEASURES 4
#define VENTRAL_SOUND_SCRATCH_BYTES 18835
#define VENTRAL_SOUND_EXAMPLE_BYTES 1056
#define VENTRAL_SOUND_LINKED 256
#define VENTRAL_SOUND_MEASURES 3
#define VENTRAL_TURNING_BYTES 6335
#define VENTRAL_TEXT_SCRATCH_BYTES (4674 + 4 * VENTRAL_WORDS)
#define VENTRAL_TEXT_EXAMPLE_BYTES (1363 + 4 * VENTRAL_WORDS)
#define VENTRAL_TEXT_LINKED 0
#define VENTRAL_TEXT_MEASURES 1
#define VENTRAL_SIGNAL_LINKED 256
#define VENTRAL_SIGNAL_MEASURES 4
#if VENTRAL_CHANNELS == 1
#define VENTRAL_SIGNAL_SCRATCH_BYTES 6299
#define VENTRAL_SIGNAL_EXAMPLE_BYTES 552
#define VENTRAL_SIGNAL_STREAM_BYTES(longest) (6655 + 9 * (size_t)(longest))
#elif VENTRAL_CHANNELS == 2
#define VENTRAL_SIGNAL_SCRATCH_BYTES 6375
#define VENTRAL_SIGNAL_EXAMPLE_BYTES 628
#define VENTRAL_SIGNAL_STREAM_BYTES(longest) (7083 + 18 * (size_t)(longest))
#elif VENTRAL_CHANNELS == 3
#define VENTRAL_SIGNAL_SCRATCH_BYTES 6451
#define VENTRAL_SIGNAL_EXAMPLE_BYTES 704
#define VENTRAL_SIGNAL_STREAM_BYTES(longest) (7511 + 27 * (size_t)(longest))
#elif VENTRAL_CHANNELS == 4
#define VENTRAL_SIGNAL_SCRATCH_BYTES 6527
#define VENTRAL_SIGNAL_EXAMPLE_BYTES 780
#define VENTRAL_SIGNAL_STREAM_BYTES(longest) (7939 + 36 * (size_t)(longest))
#elif VENTRAL_CHANNELS == 5
#define VENTRAL_SIGNAL_SCRATCH_BYTES 8907
#define VENTRAL_SIGNAL_EXAMPLE_BYTES 1112
#define VENTRAL_SIGNAL_STREAM_BYTES(longest) (10671 + 45 * (size_t)(longest))
#elif VENTRAL_CHANNELS == 6
#define VENTRAL_SIGNAL_SCRATCH_BYTES 8983
#define VENTRAL_SIGNAL_EXAMPLE_BYTES 1188
#define VENTRAL_SIGNAL_STREAM_BYTES(longest) (11099 + 54 * (size_t)(longest))
#elif VENTRAL_CHANNELS == 7
#define VENTRAL_SIGNAL_SCRATCH_BYTES 9059
#define VENTRAL_SIGNAL_EXAMPLE_BYTES 1264
#define VENTRAL_SIGNAL_STREAM_BYTES(longest) (11527 + 63 * (size_t)(longest))
#elif VENTRAL_CHANNELS == 8
#define VENTRAL_SIGNAL_SCRATCH_BYTES 9135
#define VENTRAL_SIGNAL_EXAMPLE_BYTES 1340
#define VENTRAL_SIGNAL_STREAM_BYTES(longest) (11955 + 72 * (size_t)(longest))
#elif VENTRAL_CHANNELS == 9
#define VENTRAL_SIGNAL_SCRATCH_BYTES 11515
#define VENTRAL_SIGNAL_EXAMPLE_BYTES 1672
#define VENTRAL_SIGNAL_STREAM_BYTES(longest) (14687 + 81 * (size_t)(longest))
#elif VENTRAL_CHANNELS == 10
#define VENTRAL_SIGNAL_SCRATCH_BYTES 11591
#define VENTRAL_SIGNAL_EXAMPLE_BYTES 1748
#define VENTRAL_SIGNAL_STREAM_BYTES(longest) (15115 + 90 * (size_t)(longest))
#elif VENTRAL_CHANNELS == 11
#define VENTRAL_SIGNAL_SCRATCH_BYTES 11667
#define VENTRAL_SIGNAL_EXAMPLE_BYTES 1824
#define VENTRAL_SIGNAL_STREAM_BYTES(longest) (15543 + 99 * (size_t)(longest))
#elif VENTRAL_CHANNELS == 12
#define VENTRAL_SIGNAL_SCRATCH_BYTES 11743
#define VENTRAL_SIGNAL_EXAMPLE_BYTES 1900
#define VENTRAL_SIGNAL_STREAM_BYTES(longest) (15971 + 108 * (size_t)(longest))
#endif
#define VENTRAL_SOUND_STREAM_BYTES(rate, milliseconds) \
  (21655 + 100 * (size_t)(rate) / 1000 + 720 * (size_t)(milliseconds) / 100)
#define VENTRAL_FINDER_BYTES 2443
#define VENTRAL_FIND_FIXED_BYTES 114785
#define VENTRAL_FIND_COLUMN_BYTES 608
#else
#define VENTRAL_RECOGNISER_WORDS 48
#define VENTRAL_TINY_SCRATCH_BYTES 1495
#define VENTRAL_TINY_EXAMPLE_BYTES 804
#define VENTRAL_TINY_LINKED 0
#define VENTRAL_TINY_MEASURES 1
#define VENTRAL_LARGE_SCRATCH_BYTES 21003
#define VENTRAL_LARGE_EXAMPLE_BYTES 6420
#define VENTRAL_LARGE_LINKED 0
#define VENTRAL_LARGE_MEASURES 1
#define VENTRAL_PAPER_SCRATCH_BYTES 35215
#define VENTRAL_PAPER_EXAMPLE_BYTES 120
#define VENTRAL_PAPER_LINKED 0
#define VENTRAL_PAPER_MEASURES 1
#define VENTRAL_STANDARD_SCRATCH_BYTES 18711
#define VENTRAL_STANDARD_EXAMPLE_BYTES 2196
#define VENTRAL_STANDARD_LINKED 1024
#define VENTRAL_STANDARD_MEASURES 1
#define VENTRAL_PHOTO_SCRATCH_BYTES 25451
#define VENTRAL_PHOTO_EXAMPLE_BYTES 3360
#define VENTRAL_PHOTO_LINKED 224
#define VENTRAL_PHOTO_MEASURES 4
#define VENTRAL_SOUND_SCRATCH_BYTES 18835
#define VENTRAL_SOUND_EXAMPLE_BYTES 1056
#define VENTRAL_SOUND_LINKED 256
#define VENTRAL_SOUND_MEASURES 3
#define VENTRAL_TURNING_BYTES 6335
#define VENTRAL_TEXT_SCRATCH_BYTES (4674 + 4 * VENTRAL_WORDS)
#define VENTRAL_TEXT_EXAMPLE_BYTES (1363 + 4 * VENTRAL_WORDS)
#define VENTRAL_TEXT_LINKED 0
#define VENTRAL_TEXT_MEASURES 1
#define VENTRAL_SIGNAL_LINKED 256
#define VENTRAL_SIGNAL_MEASURES 4
#if VENTRAL_CHANNELS == 1
#define VENTRAL_SIGNAL_SCRATCH_BYTES 6299
#define VENTRAL_SIGNAL_EXAMPLE_BYTES 552
#define VENTRAL_SIGNAL_STREAM_BYTES(longest) (6655 + 9 * (size_t)(longest))
#elif VENTRAL_CHANNELS == 2
#define VENTRAL_SIGNAL_SCRATCH_BYTES 6375
#define VENTRAL_SIGNAL_EXAMPLE_BYTES 628
#define VENTRAL_SIGNAL_STREAM_BYTES(longest) (7083 + 18 * (size_t)(longest))
#elif VENTRAL_CHANNELS == 3
#define VENTRAL_SIGNAL_SCRATCH_BYTES 6451
#define VENTRAL_SIGNAL_EXAMPLE_BYTES 704
#define VENTRAL_SIGNAL_STREAM_BYTES(longest) (7511 + 27 * (size_t)(longest))
#elif VENTRAL_CHANNELS == 4
#define VENTRAL_SIGNAL_SCRATCH_BYTES 6527
#define VENTRAL_SIGNAL_EXAMPLE_BYTES 780
#define VENTRAL_SIGNAL_STREAM_BYTES(longest) (7939 + 36 * (size_t)(longest))
#elif VENTRAL_CHANNELS == 5
#define VENTRAL_SIGNAL_SCRATCH_BYTES 8907
#define VENTRAL_SIGNAL_EXAMPLE_BYTES 1112
#define VENTRAL_SIGNAL_STREAM_BYTES(longest) (10671 + 45 * (size_t)(longest))
#elif VENTRAL_CHANNELS == 6
#define VENTRAL_SIGNAL_SCRATCH_BYTES 8983
#define VENTRAL_SIGNAL_EXAMPLE_BYTES 1188
#define VENTRAL_SIGNAL_STREAM_BYTES(longest) (11099 + 54 * (size_t)(longest))
#elif VENTRAL_CHANNELS == 7
#define VENTRAL_SIGNAL_SCRATCH_BYTES 9059
#define VENTRAL_SIGNAL_EXAMPLE_BYTES 1264
#define VENTRAL_SIGNAL_STREAM_BYTES(longest) (11527 + 63 * (size_t)(longest))
#elif VENTRAL_CHANNELS == 8
#define VENTRAL_SIGNAL_SCRATCH_BYTES 9135
#define VENTRAL_SIGNAL_EXAMPLE_BYTES 1340
#define VENTRAL_SIGNAL_STREAM_BYTES(longest) (11955 + 72 * (size_t)(longest))
#elif VENTRAL_CHANNELS == 9
#define VENTRAL_SIGNAL_SCRATCH_BYTES 11515
#define VENTRAL_SIGNAL_EXAMPLE_BYTES 1672
#define VENTRAL_SIGNAL_STREAM_BYTES(longest) (14687 + 81 * (size_t)(longest))
#elif VENTRAL_CHANNELS == 10
#define VENTRAL_SIGNAL_SCRATCH_BYTES 11591
#define VENTRAL_SIGNAL_EXAMPLE_BYTES 1748
#define VENTRAL_SIGNAL_STREAM_BYTES(longest) (15115 + 90 * (size_t)(longest))
#elif VENTRAL_CHANNELS == 11
#define VENTRAL_SIGNAL_SCRATCH_BYTES 11667
#define VENTRAL_SIGNAL_EXAMPLE_BYTES 1824
#define VENTRAL_SIGNAL_STREAM_BYTES(longest) (15543 + 99 * (size_t)(longest))
#elif VENTRAL_CHANNELS == 12
#define VENTRAL_SIGNAL_SCRATCH_BYTES 11743
#define VENTRAL_SIGNAL_EXAMPLE_BYTES 1900
#define VENTRAL_SIGNAL_STREAM_BYTES(longest) (15971 + 108 * (size_t)(longest))
#endif
#define VENTRAL_SOUND_STREAM_BYTES(rate, milliseconds) \
  (21655 + 100 * (size_t)(rate) / 1000 + 720 * (size_t)(milliseconds) / 100)
#define VENTRAL_FINDER_BYTES 2443
#define VENTRAL_FIND_FIXED_BYTES 114785
#define VENTRAL_FIND_COLUMN_BYTES 608
#endif

#ifdef VENTRAL_WITH_TURNED
#define VENTRAL_TURNED(scratch) ((scratch) + VENTRAL_TURNING_BYTES)
#else
#define VENTRAL_TURNED(scratch) (scratch)
#endif

/* Room for the scratch of any preset that is built in. */
typedef union VentralScratch {
#ifdef VENTRAL_WITH_LARGE
  uint8_t large[VENTRAL_TURNED(VENTRAL_LARGE_SCRATCH_BYTES)];
#endif
#ifdef VENTRAL_WITH_PAPER
  uint8_t paper[VENTRAL_TURNED(VENTRAL_PAPER_SCRATCH_BYTES)];
#endif
#ifdef VENTRAL_WITH_STANDARD
  uint8_t standard[VENTRAL_STANDARD_SCRATCH_BYTES];
#endif
#ifdef VENTRAL_WITH_PHOTO
  uint8_t photo[VENTRAL_PHOTO_SCRATCH_BYTES];
#endif
#ifdef VENTRAL_WITH_SIGNAL
  uint8_t signal[VENTRAL_SIGNAL_SCRATCH_BYTES];
#endif
#ifdef VENTRAL_WITH_SOUND
  uint8_t sound[VENTRAL_SOUND_SCRATCH_BYTES];
#endif
#ifdef VENTRAL_WITH_TEXT
  uint8_t text[VENTRAL_TEXT_SCRATCH_BYTES];
#endif
  uint8_t tiny[VENTRAL_TURNED(VENTRAL_TINY_SCRATCH_BYTES)];
} VentralScratch;

/*
 How a call ended. Only `VENTRAL_STATUS_OK` is 0.
 */
enum VentralStatus
#if defined(__cplusplus) || __STDC_VERSION__ >= 202311L
  : int32_t
#endif // defined(__cplusplus) || __STDC_VERSION__ >= 202311L
 {
  VENTRAL_STATUS_OK = 0,
  /*
   The model or what the flash holds is damaged or misaligned, or nothing was started.
   */
  VENTRAL_STATUS_BAD_MODEL,
  /*
   The scratch, the memory or the frame's pixels are too few.
   */
  VENTRAL_STATUS_TOO_SMALL,
  /*
   There is no room for another example; nothing was lost.
   */
  VENTRAL_STATUS_FULL,
  /*
   The input shows nothing, or nothing has been taught.
   */
  VENTRAL_STATUS_BLANK,
  /*
   A pointer, a size, a sample or a label is invalid, or there is no memory to learn in.
   */
  VENTRAL_STATUS_BAD_ARGUMENT,
  /*
   The sink or the flash's driver returned false.
   */
  VENTRAL_STATUS_WRITE_FAILED,
  /*
   The file that the recogniser was opened from has been overwritten.
   */
  VENTRAL_STATUS_SOURCE_CHANGED,
  /*
   The library was built without this preset, or for fewer channels or words; or the model is in `f32`.
   */
  VENTRAL_STATUS_NOT_BUILT,
  /*
   The preset takes another kind of input.
   */
  VENTRAL_STATUS_WRONG_INPUT,
  /*
   A later release wrote the model.
   */
  VENTRAL_STATUS_NEWER_MODEL,
  /*
   The flash holds examples of another preset or setting, or of another region. It is untouched.
   */
  VENTRAL_STATUS_OTHER_EXAMPLES,
  /*
   The flash reads back other bytes than were written. It keeps what it had.
   */
  VENTRAL_STATUS_FLASH_WORN,
  /*
   The flash is not two or more sectors at a multiple of four bytes, or its write size is not 1 to 256.
   */
  VENTRAL_STATUS_BAD_FLASH,
};
#ifndef __cplusplus
#if __STDC_VERSION__ >= 202311L
typedef enum VentralStatus VentralStatus;
#else
typedef int32_t VentralStatus;
#endif // __STDC_VERSION__ >= 202311L
#endif // __cplusplus

/*
 How a camera lays out a pixel.
 */
enum VentralFormat
#if defined(__cplusplus) || __STDC_VERSION__ >= 202311L
  : int32_t
#endif // defined(__cplusplus) || __STDC_VERSION__ >= 202311L
 {
  VENTRAL_FORMAT_GREY = 0,
  VENTRAL_FORMAT_RGB888,
  /*
   The low byte first.
   */
  VENTRAL_FORMAT_RGB565_LE,
  /*
   The high byte first, as most camera modules send it.
   */
  VENTRAL_FORMAT_RGB565_BE,
  VENTRAL_FORMAT_YUYV,
};
#ifndef __cplusplus
#if __STDC_VERSION__ >= 202311L
typedef enum VentralFormat VentralFormat;
#else
typedef int32_t VentralFormat;
#endif // __STDC_VERSION__ >= 202311L
#endif // __cplusplus

/*
 The presets that need no model file. `large`, `paper` and `text` are fitted on a PC.
 */
enum VentralPreset
#if defined(__cplusplus) || __STDC_VERSION__ >= 202311L
  : int32_t
#endif // defined(__cplusplus) || __STDC_VERSION__ >= 202311L
 {
  /*
   Symbols on a plain background.
   */
  VENTRAL_PRESET_STANDARD = 1,
  /*
   Crops of photographs.
   */
  VENTRAL_PRESET_PHOTO,
  /*
   Gestures and vibrations.
   */
  VENTRAL_PRESET_SIGNAL,
  /*
   Words and other sounds.
   */
  VENTRAL_PRESET_SOUND,
  /*
   Symbols, in integers alone.
   */
  VENTRAL_PRESET_TINY,
};
#ifndef __cplusplus
#if __STDC_VERSION__ >= 202311L
typedef enum VentralPreset VentralPreset;
#else
typedef int32_t VentralPreset;
#endif // __STDC_VERSION__ >= 202311L
#endif // __cplusplus

/*
 Which way round a symbol and its background are.
 */
enum VentralInk
#if defined(__cplusplus) || __STDC_VERSION__ >= 202311L
  : int32_t
#endif // defined(__cplusplus) || __STDC_VERSION__ >= 202311L
 {
  /*
   Decided for each frame.
   */
  VENTRAL_INK_EITHER = 0,
  VENTRAL_INK_DARK,
  VENTRAL_INK_LIGHT,
};
#ifndef __cplusplus
#if __STDC_VERSION__ >= 202311L
typedef enum VentralInk VentralInk;
#else
typedef int32_t VentralInk;
#endif // __STDC_VERSION__ >= 202311L
#endif // __cplusplus

/*
 Room for a finder, which `ventral_finder_start` fills.
 */
typedef struct VentralFinder {
  size_t opaque[32];
} VentralFinder;

/*
 Room for a recogniser, which `ventral_start` or `ventral_open` fills. It needs no closing.
 */
typedef struct VentralRecogniser {
  uint64_t opaque[VENTRAL_RECOGNISER_WORDS];
} VentralRecogniser;

/*
 A picture, or a region of one.
 */
typedef struct VentralFrame {
  /*
   Its top left pixel. In YUYV that is in an even column, and the width is even.
   */
  const uint8_t *pixels;
  size_t height;
  size_t width;
  /*
   The bytes from one row to the next; 0 if the rows touch.
   */
  size_t stride;
  /*
   A `VentralFormat`; 0 is grey.
   */
  int32_t format;
} VentralFrame;

/*
 The best label for an input.
 */
typedef struct VentralAnswer {
  /*
   UTF-8 with no terminating zero. It lasts until the recogniser learns or forgets.
   */
  const char *label;
  size_t label_len;
  /*
   From 0 to 1000.
   */
  uint16_t confidence;
  /*
   False if the input is unlike everything taught.
   */
  bool known;
} VentralAnswer;

/*
 One instance of a class. Places and sizes are in the frame's pixels.
 */
typedef struct VentralThing {
  struct VentralAnswer answer;
  /*
   How clearly something is there; above 1.
   */
  float presence;
  /*
   Its centre. The middle of the frame's first pixel is at 0, 0.
   */
  float x;
  float y;
  float width;
  float height;
} VentralThing;

/*
 Samples of sensors, whose channels take turns, or of mono sound. Set `samples` or `floats`.
 */
typedef struct VentralRecording {
  const int16_t *samples;
  /*
   For sound, full scale is 1.
   */
  const float *floats;
  /*
   The number of samples, of all channels together.
   */
  size_t len;
  /*
   For sound that is learnt or classified, the samples a second.
   */
  uint32_t rate;
} VentralRecording;

/*
 Whole sectors of flash that are set aside for examples. Offsets count from `bytes`.
 */
typedef struct VentralFlash {
  /*
   Where the CPU reads them.
   */
  const uint8_t *bytes;
  size_t len;
  /*
   The unit of writing, from 1 to 256 bytes.
   */
  size_t write_size;
  /*
   The bytes of a sector.
   */
  size_t erase_size;
  /*
   Programs up to 256 bytes in whole units, and returns whether it did. `bytes` is aligned to 8.
   */
  bool (*write)(void *context, size_t offset, const uint8_t *bytes, size_t len);
  /*
   Erases one sector, and returns whether it did.
   */
  bool (*erase)(void *context, size_t offset);
  /*
   Passed to both.
   */
  void *context;
} VentralFlash;

/*
 What a recogniser starts from, and where it keeps what it learns. Leave the unused fields zero.
 */
typedef struct VentralSetup {
  /*
   A model file at a multiple of four bytes, which is used in place.
   */
  const uint8_t *model;
  size_t model_len;
  /*
   Or a `VentralPreset`, for a recogniser that knows nothing yet.
   */
  int32_t preset;
  /*
   For a new `signal`, the number of sensors, up to `VENTRAL_CHANNELS`.
   */
  size_t channels;
  /*
   For a new `standard` or `tiny`, a `VentralInk`.
   */
  int32_t ink;
  /*
   For a new preset for pictures, whether to ignore rotation.
   */
  bool any_angle;
  /*
   RAM to learn in; see `VENTRAL_MEMORY_BYTES`.
   */
  uint8_t *memory;
  size_t memory_len;
  /*
   Or flash to learn in; see `VENTRAL_FLASH_BYTES`. If it holds examples from before, the
   recogniser goes on with those alone.
   */
  struct VentralFlash flash;
} VentralSetup;

/*
 Room for a stream, which `ventral_stream_start` fills.
 */
typedef struct VentralStream {
  uint64_t opaque[72];
} VentralStream;

/*
 A gesture, a word or the start of a state.
 */
typedef struct VentralEvent {
  /*
   UTF-8 with no terminating zero.
   */
  const char *label;
  size_t label_len;
  /*
   From 0 to 1000.
   */
  uint16_t confidence;
  /*
   Its first reading, counted from 0 at the start of the stream, and the one after its last.
   */
  uint64_t start;
  uint64_t end;
} VentralEvent;

/*
 Takes an event, which lasts for the call.
 */
typedef void (*VentralReport)(void *context, const struct VentralEvent *event);

#ifdef __cplusplus
extern "C" {
#endif // __cplusplus

/*
 Fits a template to a `photo` recogniser's examples, which takes as long as searching several frames.
 It is kept in `storage`, which needs `VENTRAL_FINDER_BYTES`. Things are sought at the examples' size
 times any factor from `least_scale` to `most_scale`; 1 and 1 is fastest. The scratch is that of
 `ventral_find`.
 */
VentralStatus ventral_finder_start(struct VentralFinder *finder,
                                   const struct VentralRecogniser *recogniser,
                                   float least_scale,
                                   float most_scale,
                                   uint8_t *storage,
                                   size_t storage_len,
                                   uint8_t *scratch,
                                   size_t scratch_len);

/*
 Finds the clearest things in a frame, up to `room` of them, and puts them in reading order. `count`
 gets how many there are. For the scratch, see `VENTRAL_FIND_SCRATCH_BYTES`.
 */
VentralStatus ventral_find(const struct VentralFinder *finder,
                           struct VentralFrame frame,
                           struct VentralThing *things,
                           size_t room,
                           size_t *count,
                           uint8_t *scratch,
                           size_t scratch_len);

/*
 Names the thing in a frame. A frame with nothing in it gives `VENTRAL_STATUS_BLANK`.
 */
VentralStatus ventral_classify(const struct VentralRecogniser *recogniser,
                               struct VentralFrame frame,
                               uint8_t *scratch,
                               struct VentralAnswer *answer);

/*
 The same for a whole gesture, window of a signal, or sound.
 */
VentralStatus ventral_classify_recording(const struct VentralRecogniser *recogniser,
                                         struct VentralRecording recording,
                                         uint8_t *scratch,
                                         struct VentralAnswer *answer);

/*
 The same for text or DNA, in UTF-8 that ends with a zero.
 */
VentralStatus ventral_classify_text(const struct VentralRecogniser *recogniser,
                                    const char *sequence,
                                    uint8_t *scratch,
                                    struct VentralAnswer *answer);

/*
 Stores one example of `label`, which has 1 to 255 bytes of UTF-8 and ends with a zero. With NULL
 it is a counter-example: something that is none of the classes. After an error nothing is lost.
 */
VentralStatus ventral_learn(struct VentralRecogniser *recogniser,
                            struct VentralFrame frame,
                            const char *label,
                            uint8_t *scratch);

/*
 The same for a recording.
 */
VentralStatus ventral_learn_recording(struct VentralRecogniser *recogniser,
                                      struct VentralRecording recording,
                                      const char *label,
                                      uint8_t *scratch);

/*
 The same for text or DNA.
 */
VentralStatus ventral_learn_text(struct VentralRecogniser *recogniser,
                                 const char *sequence,
                                 const char *label,
                                 uint8_t *scratch);

/*
 Removes the examples of `label`, or with NULL the counter-examples, and frees their room. `count`
 gets how many they were.
 */
VentralStatus ventral_forget(struct VentralRecogniser *recogniser,
                             const char *label,
                             size_t *count);

/*
 The label of a stored example, counted from 0, with no terminating zero; `len` gets its length.
 It is NULL after the last.
 */
const char *ventral_example_label(const struct VentralRecogniser *recogniser,
                                  size_t example,
                                  size_t *len);

/*
 Hands `sink` the model file in order, in blocks of up to 256 bytes. Their offsets and lengths
 are multiples of `write_size`, which is 1 to 256, and the last is padded with 0xFF. `sink`
 returns whether it wrote the block. Never write over the file that the recogniser was opened from.
 */
VentralStatus ventral_save(const struct VentralRecogniser *recogniser,
                           size_t write_size,
                           bool (*sink)(void *context,
                                        size_t offset,
                                        const uint8_t *bytes,
                                        size_t len),
                           void *context);

/*
 What `ventral_start` calls. It refuses to need more than these sizes, so nothing is overrun if the
 header and the library were given different presets or CPUs.
 */
VentralStatus ventral_start_within(struct VentralRecogniser *recogniser,
                                   const struct VentralSetup *setup,
                                   size_t recogniser_bytes,
                                   size_t scratch_bytes);

/*
 The name of a status, such as "VENTRAL_STATUS_FULL".
 */
const char *ventral_status_name(int32_t status);

/*
 Starts listening for what a `signal` or `sound` recogniser knows. `rate` is the samples a second of
 sound. With `strict`, only what is known is reported. `memory` includes the scratch; see
 `VENTRAL_SIGNAL_STREAM_BYTES` and `VENTRAL_SOUND_STREAM_BYTES`.
 */
VentralStatus ventral_stream_start(struct VentralStream *stream,
                                   const struct VentralRecogniser *recogniser,
                                   uint32_t rate,
                                   bool strict,
                                   uint8_t *memory,
                                   size_t memory_len);

/*
 Takes the next samples, in a block of any size, and hands `report` each event that they complete.
 */
VentralStatus ventral_stream_push(struct VentralStream *stream,
                                  struct VentralRecording block,
                                  VentralReport report,
                                  void *context);

/*
 The state that a steady signal is in. At rest or in one that was never taught it is
 `VENTRAL_STATUS_BLANK`, as it always is for gestures and words.
 */
VentralStatus ventral_stream_state(const struct VentralStream *stream, struct VentralEvent *state);

/*
 Ends the stream, and reports what was waiting for rest to follow it.
 */
VentralStatus ventral_stream_finish(struct VentralStream *stream,
                                    VentralReport report,
                                    void *context);

#ifdef __cplusplus
}  // extern "C"
#endif  // __cplusplus

/* Checks the model or the flash, and starts a recogniser. After an error it is closed. */
static inline VentralStatus ventral_start(VentralRecogniser *recogniser, const VentralSetup *setup) {
  return ventral_start_within(recogniser, setup, sizeof *recogniser, VENTRAL_SCRATCH_BYTES);
}

/* `ventral_start` for a model file. To learn, also lend `memory`; otherwise pass NULL. */
static inline VentralStatus ventral_open(VentralRecogniser *recogniser, const uint8_t *model, size_t model_len,
                                         uint8_t *memory, size_t memory_len) {
  VentralSetup setup;
  memset(&setup, 0, sizeof setup);
  setup.model = model;
  setup.model_len = model_len;
  setup.memory = memory;
  setup.memory_len = memory_len;
  return ventral_start(recogniser, &setup);
}

#endif /* VENTRAL_H */
