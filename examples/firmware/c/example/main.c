/* Names digits, learns a new symbol, and saves the model, on a Cortex-M4F or a PC. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "ventral.h"

/* The model stays in flash. */
__asm(".section .rodata\n.balign 4\nmodel: .incbin \"data/tiny.ventral\"\nmodel_end:\n.text");
extern const uint8_t model[], model_end[];

static uint8_t pixels[28][28], scratch[VENTRAL_SCRATCH_BYTES], memory[3 * VENTRAL_EXAMPLE_BYTES];
static const VentralFrame frame = {.pixels = *pixels, .height = 28, .width = 28, .stride = 28};

static void expect(bool holds, const char *what) {
  if (!holds) {
    fprintf(stderr, "error: %s\n", what);
    _Exit(1);
  }
}

static void draw_triangle(int height) {
  memset(pixels, 0, sizeof pixels);
  for (int down = 0; down < height; down++) {
    uint8_t *middle = &pixels[(28 - height) / 2 + down][14];
    for (int aside = -(down + 1) / 2; aside <= (down + 1) / 2; aside++)
      middle[aside] = 2 * abs(aside) + 4 > down || down + 2 >= height ? 255 : 0;
  }
}

static bool write_block(void *file, size_t offset, const uint8_t *bytes, size_t len) {
  return ftell(file) == (long)offset && fwrite(bytes, 1, len, file) == len;
}

int main(void) {
  VentralRecogniser symbols;
  VentralAnswer answer;
  expect(ventral_open(&symbols, model, 100, NULL, 0) == VENTRAL_STATUS_BAD_MODEL, "a cut model opened");
  expect(!ventral_open(&symbols, model, model_end - model, memory, sizeof memory), "cannot open the model");

  FILE *digits = fopen("data/test.digits", "rb");
  expect(digits, "cannot read data/test.digits");
  for (int truth; (truth = getc(digits)) != EOF && fread(pixels, sizeof pixels, 1, digits);) {
    expect(!ventral_classify(&symbols, frame, scratch, &answer), "cannot classify");
    printf("%c is %.*s %d\n", truth, (int)answer.label_len, answer.label, answer.confidence);
  }

  for (int height = 16; height <= 24; height += 4) {
    draw_triangle(height);
    expect(!ventral_learn(&symbols, frame, "triangle", scratch), "cannot learn");
  }
  expect(ventral_learn(&symbols, frame, "triangle", scratch) == VENTRAL_STATUS_FULL, "a fourth example fitted");
  draw_triangle(19);
  expect(!ventral_classify(&symbols, frame, scratch, &answer), "cannot classify");
  printf("a new triangle is %.*s %d\n", (int)answer.label_len, answer.label, answer.confidence);

  rewind(digits); /* It is open for reading only. */
  expect(ventral_save(&symbols, 32, write_block, digits) == VENTRAL_STATUS_WRITE_FAILED, "a failure was lost");
  FILE *saved = fopen("model.out", "wb");
  expect(saved && !ventral_save(&symbols, 1, write_block, saved) && !fclose(saved), "cannot save");
}
