/* Reaches every preset, the stream, the finder and the flash store through the header, at the sizes
 * that its macros give. What it prints must be the same on every CPU. */
#include <stdio.h>
#include <stdlib.h>

#include "ventral.h"

#define EXPECT(holds) expect(holds, __LINE__, #holds)
#define GIVES(status, call) gives(VENTRAL_STATUS_##status, call, __LINE__)
#define FIXTURES "../../tests/fixtures/"

enum { EXAMPLES = 50, SECTOR = 1024, WRITE = 8, READINGS = 200, RATE = 8000, PHOTO_HEIGHT = 32, PHOTO_WIDTH = 20 };

static uint8_t scratch[VENTRAL_SCRATCH_BYTES];
static uint32_t sectors[VENTRAL_FLASH_BYTES(PHOTO, EXAMPLES, 0, SECTOR) / 4];
static VentralRecogniser recogniser;
static VentralAnswer answer;

static void expect(bool holds, int line, const char *what) {
  if (!holds) {
    fprintf(stderr, "tests.c:%d: %s\n", line, what);
    _Exit(1);
  }
}

static void gives(VentralStatus expected, VentralStatus found, int line) {
  expect(found == expected, line, ventral_status_name(found));
}

static bool is(const char *expected, const char *label, size_t len) {
  return len == strlen(expected) && !memcmp(label, expected, len);
}

static bool program(void *flash, size_t offset, const uint8_t *bytes, size_t len) {
  uint8_t *place = (uint8_t *)flash + offset;
  EXPECT(offset % WRITE == 0 && len % WRITE == 0);
  for (size_t at = 0; at < len; at++) EXPECT(place[at] == 0xff);
  memcpy(place, bytes, len);
  return true;
}

static bool erase(void *flash, size_t offset) {
  EXPECT(offset % SECTOR == 0);
  memset((uint8_t *)flash + offset, 0xff, SECTOR);
  return true;
}

static bool refuse(void *flash, size_t offset) {
  (void)flash, (void)offset;
  return false;
}

static VentralFlash flash_of(size_t len) {
  return (VentralFlash){(const uint8_t *)sectors, len, WRITE, SECTOR, program, erase, sectors};
}

/* The latest record of a file under data/, as a frame or as a recording. */
static char label[2];
static VentralFrame frame;
static VentralRecording recording;

static bool next(FILE *file, VentralPreset preset) {
  static union {
    uint8_t bytes[2 * PHOTO_HEIGHT * PHOTO_WIDTH];
    int16_t samples[RATE];
  } input;
  if (!fread(label, 1, 1, file)) return false;
  recording = (VentralRecording){.samples = input.samples, .len = 3 * READINGS, .rate = RATE};
  switch (preset) {
  case VENTRAL_PRESET_PHOTO:
    frame = (VentralFrame){input.bytes, PHOTO_HEIGHT, PHOTO_WIDTH, 0, VENTRAL_FORMAT_RGB565_LE};
    return fread(&input, sizeof input.bytes, 1, file);
  case VENTRAL_PRESET_SIGNAL:
    return fread(&input, 2 * recording.len, 1, file);
  case VENTRAL_PRESET_SOUND:
    recording.len = getc(file);
    recording.len += 256 * getc(file);
    for (size_t at = 0; at < recording.len; at++) {
      int root = (int8_t)getc(file);
      input.samples[at] = (int16_t)(2 * root * abs(root));
    }
    return true;
  default:
    frame = (VentralFrame){.pixels = input.bytes, .height = 28, .width = 28};
    return fread(&input, 28 * 28, 1, file);
  }
}

static FILE *open_data(const char *part, const char *kind) {
  char path[32];
  snprintf(path, sizeof path, "data/%s.%s", part, kind);
  FILE *file = fopen(path, "rb");
  EXPECT(file);
  return file;
}

static bool takes_recordings(VentralPreset preset) {
  return preset == VENTRAL_PRESET_SIGNAL || preset == VENTRAL_PRESET_SOUND;
}

/* Prints the answers to the test inputs, of which at least half must be right. */
static void examine(VentralPreset preset, const char *kind) {
  FILE *file = open_data("test", kind);
  int balance = 0;
  while (next(file, preset)) {
    GIVES(OK, takes_recordings(preset) ? ventral_classify_recording(&recogniser, recording, scratch, &answer)
                                       : ventral_classify(&recogniser, frame, scratch, &answer));
    printf("%s %.*s %d %d, ", label, (int)answer.label_len, answer.label, answer.confidence, answer.known);
    balance += is(label, answer.label, answer.label_len) ? 1 : -1;
  }
  EXPECT(balance > 0 && puts(kind) >= 0 && !fclose(file));
}

/* Learns in flash, loses power, and is examined. */
static void learn_in_flash(VentralPreset preset, const char *kind, size_t flash_bytes) {
  const VentralSetup setup = {.preset = preset, .channels = 3, .flash = flash_of(flash_bytes)};
  memset(sectors, 0, sizeof sectors);
  GIVES(OK, ventral_start(&recogniser, &setup));
  FILE *file = open_data("train", kind);
  while (next(file, preset)) {
    GIVES(OK, takes_recordings(preset) ? ventral_learn_recording(&recogniser, recording, label, scratch)
                                       : ventral_learn(&recogniser, frame, label, scratch));
  }
  fclose(file);
  memset(&recogniser, 0, sizeof recogniser);
  GIVES(BAD_MODEL, ventral_classify(&recogniser, frame, scratch, &answer));
  GIVES(OK, ventral_start(&recogniser, &setup));
  EXPECT(ventral_example_label(&recogniser, EXAMPLES - 1, NULL) && !ventral_example_label(&recogniser, EXAMPLES, NULL));
  examine(preset, kind);
}

static void forget_and_fail(size_t flash_bytes) {
  size_t count;
  GIVES(OK, ventral_forget(&recogniser, "7", &count));
  EXPECT(count == 5);
  GIVES(OK, ventral_learn(&recogniser, frame, NULL, scratch));
  GIVES(OK, ventral_forget(&recogniser, NULL, &count));
  EXPECT(count == 1);
  GIVES(BAD_ARGUMENT, ventral_learn(&recogniser, frame, "\xff", scratch));
  GIVES(BAD_ARGUMENT, ventral_classify(&recogniser, frame, NULL, &answer));
  GIVES(WRONG_INPUT, ventral_classify_recording(&recogniser, recording, scratch, &answer));

  VentralSetup setup = {.preset = VENTRAL_PRESET_PHOTO, .flash = flash_of(flash_bytes)};
  GIVES(OTHER_EXAMPLES, ventral_start(&recogniser, &setup));
  setup.preset = VENTRAL_PRESET_STANDARD;
  GIVES(TOO_SMALL, ventral_start_within(&recogniser, &setup, sizeof recogniser, VENTRAL_TINY_SCRATCH_BYTES));
  setup.flash.erase = refuse;
  GIVES(OK, ventral_start(&recogniser, &setup));
  GIVES(WRITE_FAILED, ventral_forget(&recogniser, "1", NULL));
  EXPECT(ventral_example_label(&recogniser, EXAMPLES - 6, NULL));
  setup.flash.len = SECTOR;
  GIVES(BAD_FLASH, ventral_start(&recogniser, &setup));
  EXPECT(!strcmp(ventral_status_name(VENTRAL_STATUS_BAD_FLASH), "VENTRAL_STATUS_BAD_FLASH"));
}

static void note(void *heard, const VentralEvent *event) {
  printf("%.*s from %ld to %ld\n", (int)event->label_len, event->label, (long)event->start, (long)event->end);
  *(int *)heard += is(label, event->label, event->label_len);
}

/* Streams the first example between two rests, in small blocks. */
static void listen(VentralPreset preset, const char *kind, uint8_t *memory, size_t memory_len) {
  static const float rest[3 * RATE / 4];
  const VentralRecording silence = {.floats = rest, .len = sizeof rest / sizeof *rest};
  VentralStream stream;
  VentralEvent state;
  int heard = 0;
  FILE *file = open_data("train", kind);
  EXPECT(next(file, preset) && !fclose(file));
  GIVES(TOO_SMALL, ventral_stream_start(&stream, &recogniser, RATE, false, memory, 100));
  GIVES(OK, ventral_stream_start(&stream, &recogniser, RATE, false, memory, memory_len));
  if (preset == VENTRAL_PRESET_SOUND) GIVES(OK, ventral_stream_push(&stream, silence, note, &heard));
  for (size_t at = 0; at < recording.len; at += 50) {
    const VentralRecording block = {.samples = recording.samples + at, .len = VENTRAL_LEAST(50, recording.len - at)};
    GIVES(OK, ventral_stream_push(&stream, block, note, &heard));
  }
  if (preset == VENTRAL_PRESET_SOUND) GIVES(BLANK, ventral_stream_state(&stream, &state));
  GIVES(OK, ventral_stream_finish(&stream, note, &heard));
  EXPECT(heard == 1);
  GIVES(BAD_MODEL, ventral_stream_push(&stream, silence, note, &heard));
}

/* Finds two of the examples on a plain frame. */
static void find(void) {
  enum { HEIGHT = 64, WIDTH = 120, TOP = 16 };
  static uint8_t pixels[HEIGHT][WIDTH][2], storage[VENTRAL_FINDER_BYTES];
  const size_t scratch_len = VENTRAL_FIND_SCRATCH_BYTES(HEIGHT, WIDTH, PHOTO_HEIGHT, PHOTO_WIDTH);
  uint8_t *work = malloc(scratch_len);
  char labels[2][2];
  FILE *file = open_data("train", "photos");
  for (int thing = 0; thing < 2; thing++) {
    for (int skipped = 0; skipped < 13; skipped++) EXPECT(next(file, VENTRAL_PRESET_PHOTO));
    strcpy(labels[thing], label);
    /* Its border is drawn out, so that no edge surrounds it. */
    for (int y = 0; y < HEIGHT; y++)
      for (int x = 0; x < WIDTH / 2; x++) {
        int row = y < TOP ? 0 : VENTRAL_LEAST(y - TOP, PHOTO_HEIGHT - 1);
        int column = x < 20 ? 0 : VENTRAL_LEAST(x - 20, PHOTO_WIDTH - 1);
        memcpy(pixels[y][thing * WIDTH / 2 + x], frame.pixels + 2 * (row * PHOTO_WIDTH + column), 2);
      }
  }
  fclose(file);
  const VentralFrame scene = {**pixels, HEIGHT, WIDTH, 0, VENTRAL_FORMAT_RGB565_LE};
  VentralFinder finder;
  VentralThing things[2];
  size_t count;
  GIVES(OK, ventral_finder_start(&finder, &recogniser, 1, 1, storage, sizeof storage, work, scratch_len));
  GIVES(OK, ventral_find(&finder, scene, things, 2, &count, work, scratch_len));
  EXPECT(count == 2);
  for (int thing = 0; thing < 2; thing++) {
    EXPECT(is(labels[thing], things[thing].answer.label, things[thing].answer.label_len));
    EXPECT(abs((int)things[thing].x - (30 + thing * WIDTH / 2)) <= 3 && abs((int)things[thing].y - 32) <= 3);
  }
  free(work);
}

static VentralStatus open_file(const char *path, uint8_t *memory, size_t memory_len) {
  FILE *file = fopen(path, "rb");
  EXPECT(file);
  size_t len = fread(sectors, 1, sizeof sectors, file);
  fclose(file);
  return ventral_open(&recogniser, (const uint8_t *)sectors, len, memory, memory_len);
}

static void learn_at_any_angle(void) {
  static uint8_t memory[VENTRAL_MEMORY_BYTES(TINY, 1)], turned[28 * 28];
  const VentralSetup setup = {
      .preset = VENTRAL_PRESET_TINY, .any_angle = true, .memory = memory, .memory_len = sizeof memory};
  FILE *file = open_data("test", "digits");
  EXPECT(next(file, VENTRAL_PRESET_TINY) && !fclose(file));
  GIVES(OK, ventral_start(&recogniser, &setup));
  GIVES(OK, ventral_learn(&recogniser, frame, label, scratch));
  for (size_t at = 0; at < sizeof turned; at++) turned[at] = frame.pixels[sizeof turned - 1 - at];
  GIVES(OK, ventral_classify(&recogniser, (VentralFrame){.pixels = turned, .height = 28, .width = 28}, scratch, &answer));
  EXPECT(answer.known);
}

static void open_fitted_models(void) {
  static uint8_t memory[VENTRAL_MEMORY_BYTES(TEXT, 1)];
  GIVES(OK, open_file("data/paper.ventral", NULL, 0));
  examine(VENTRAL_PRESET_TINY, "digits");
  GIVES(OK, open_file(FIXTURES "large-v1.ventral", memory, sizeof memory));
  GIVES(OK, ventral_learn(&recogniser, frame, "digit", scratch));
  GIVES(OK, ventral_classify(&recogniser, frame, scratch, &answer));
  EXPECT(is("digit", answer.label, answer.label_len));
  GIVES(OK, open_file(FIXTURES "text-v1.ventral", memory, sizeof memory));
  GIVES(OK, ventral_classify_text(&recogniser, "the rights of the child", scratch, &answer));
  EXPECT(is("English", answer.label, answer.label_len));
  GIVES(OK, ventral_learn_text(&recogniser, "aaa aaaa aa", "scream", scratch));
  GIVES(OK, ventral_classify_text(&recogniser, "aaaaa", scratch, &answer));
  EXPECT(is("scream", answer.label, answer.label_len));
  GIVES(OK, open_file(FIXTURES "standard-v1.ventral", NULL, 0));
  GIVES(OK, ventral_classify(&recogniser, frame, scratch, &answer));
  printf("version 1 says %.*s %d\n", (int)answer.label_len, answer.label, answer.confidence);
  GIVES(NOT_BUILT, open_file(FIXTURES "standard-f32-v1.ventral", NULL, 0));
}

int main(void) {
  static uint8_t motion[VENTRAL_SIGNAL_STREAM_BYTES(READINGS)], speech[VENTRAL_SOUND_STREAM_BYTES(RATE, 600)];
  learn_in_flash(VENTRAL_PRESET_TINY, "digits", VENTRAL_FLASH_BYTES(TINY, EXAMPLES, 0, SECTOR));
  learn_in_flash(VENTRAL_PRESET_STANDARD, "digits", VENTRAL_FLASH_BYTES(STANDARD, EXAMPLES, 0, SECTOR));
  forget_and_fail(VENTRAL_FLASH_BYTES(STANDARD, EXAMPLES, 0, SECTOR));
  learn_in_flash(VENTRAL_PRESET_PHOTO, "photos", VENTRAL_FLASH_BYTES(PHOTO, EXAMPLES, 0, SECTOR));
  find();
  learn_in_flash(VENTRAL_PRESET_SIGNAL, "motions", VENTRAL_FLASH_BYTES(SIGNAL, EXAMPLES, 0, SECTOR));
  listen(VENTRAL_PRESET_SIGNAL, "motions", motion, sizeof motion);
  learn_in_flash(VENTRAL_PRESET_SOUND, "words", VENTRAL_FLASH_BYTES(SOUND, EXAMPLES, 0, SECTOR));
  listen(VENTRAL_PRESET_SOUND, "words", speech, sizeof speech);
  learn_at_any_angle();
  open_fitted_models();
}
