/* The paper's u8 model on CMSIS-DSP, from 28x28 pixels to the nearest of 50 examples.
 *
 * Squared distances are expanded, so that the work is dot products of values lowered by 128. What the
 * library has no routine for is plain C with constant sizes. `compare` writes model.h and sets VARIANT.
 */
#include <math.h>
#include <stdio.h>

#include "arm_math.h"

#define DOT_Q7 0
#define DOT_Q15 1
/* The matrix routines round their results to 16 bits, so this one's features are not the model's. */
#define MATRIX_Q15 2

#if VARIANT == DOT_Q7
typedef q7_t value;
#else
typedef q15_t value;
#endif
/* The matrix routine drops 15 bits. Operands are raised by as many as cannot overflow its result. */
#define RAISED(bits) (VARIANT == MATRIX_Q15 ? 1 << (bits) : 1)
enum { LOW = 500, HIGH = 50, PLACES = 121, CELLS = 49, EXAMPLES = 50 };
#include "model.h"

static value patches[PLACES * 16], cells[CELLS * LOW];
static int32_t patch_energies[PLACES], cell_energies[CELLS];
static uint16_t features[HIGH];

#if VARIANT == MATRIX_Q15
static q15_t products[LOW * PLACES], transposed[CELLS * LOW];
#define AT(place, places, element, elements) ((element) * (places) + (place))
#define PRODUCT(bank, map, template, place, places, len, bits) (products[(template) * (places) + (place)] * (1 << (bits)))

static void multiply(const q15_t *bank, int templates, int len, q15_t *map, int places) {
  arm_matrix_instance_q15 a = {templates, len, (q15_t *)bank}, b = {len, places, map};
  arm_mat_mult_fast_q15(&a, &b, &(arm_matrix_instance_q15){templates, places, products}, transposed);
}
#else
#define AT(place, places, element, elements) ((place) * (elements) + (element))
#define PRODUCT(bank, map, template, place, places, len, bits) dot(bank + (template) * (len), map + (place) * (len), len)
#define multiply(...)

static inline int32_t dot(const value *a, const value *b, int len) {
#if VARIANT == DOT_Q7
  q31_t sum;
  arm_dot_prod_q7(a, b, len, &sum);
#else
  q63_t sum;
  arm_dot_prod_q15(a, b, len, &sum);
#endif
  return sum;
}
#endif

/* The seven minima of five among eleven, sharing comparisons. */
static inline void pool(const int32_t *in, int32_t *out, int step) {
#define X(index) in[(index) * step]
  int32_t s3 = MIN(X(3), X(4)), s2 = MIN(X(2), s3), s1 = MIN(X(1), s2), p6 = MIN(X(5), X(6));
  int32_t p7 = MIN(p6, X(7)), p8 = MIN(p7, X(8)), late = MIN(MIN(X(6), X(7)), MIN(X(8), X(9)));
  int32_t minima[] = {MIN(X(0), s1), MIN(s1, X(5)), MIN(s2, p6), MIN(s3, p7), MIN(X(4), p8), MIN(X(5), late), MIN(late, X(10))};
#pragma GCC unroll 7
  for (int index = 0; index < 7; index++) out[index * step] = minima[index];
}

static int classify(const uint8_t pixels[28][28]) {
  int image[14][14];
  for (int y = 0; y < 14; y++)
    for (int x = 0; x < 14; x++)
      image[y][x] = (pixels[2 * y][2 * x] + pixels[2 * y][2 * x + 1] + pixels[2 * y + 1][2 * x] + pixels[2 * y + 1][2 * x + 1] + 2) / 4 - 128;
  for (int place = 0; place < PLACES; place++) {
    patch_energies[place] = 0;
    for (int element = 0; element < 16; element++) {
      int pixel = image[place / 11 + element / 4][place % 11 + element % 4];
      patches[AT(place, PLACES, element, 16)] = pixel * RAISED(5);
      patch_energies[place] += pixel * pixel;
    }
  }

  multiply(low, LOW, 16, patches, PLACES);
  for (int cell = 0; cell < CELLS; cell++) cell_energies[cell] = 0;
  for (int template = 0; template < LOW; template++) {
    int32_t sums[PLACES], across[PLACES], pooled[PLACES];
#pragma GCC unroll 11
    for (int place = 0; place < PLACES; place++)
      sums[place] = patch_energies[place] - 2 * PRODUCT(low, patches, template, place, PLACES, 16, 4);
    for (int y = 0; y < 11; y++) pool(sums + 11 * y, across + 11 * y, 1);
    for (int x = 0; x < 7; x++) pool(across + x, pooled + x, 11);
#pragma GCC unroll 49
    for (int cell = 0; cell < CELLS; cell++) {
      int level = (int)(sqrtf(pooled[cell / 7 * 11 + cell % 7] + low_energies[template]) * 0.25f + 0.5f) - 128;
      cells[AT(cell, CELLS, template, LOW)] = level;
      cell_energies[cell] += level * level;
    }
  }

  multiply(high, HIGH, LOW, cells, CELLS);
  for (int template = 0; template < HIGH; template++) {
    int32_t best = INT32_MAX;
    for (int cell = 0; cell < CELLS; cell++) {
      int32_t sum = cell_energies[cell] - 2 * PRODUCT(high, cells, template, cell, CELLS, LOW, 8);
      best = MIN(best, sum);
    }
    features[template] = sqrtf((best + high_energies[template]) / (float)LOW) * 257 + 0.5f;
  }

  int nearest = 0;
  uint64_t least = UINT64_MAX;
  for (int example = 0; example < EXAMPLES; example++) {
    uint64_t sum = 0;
    for (int index = 0; index < HIGH; index++) {
      int difference = features[index] - examples[example * HIGH + index];
      sum += (int64_t)difference * difference;
    }
    if (sum < least) least = sum, nearest = example;
  }
  return labels[nearest];
}

/* Restarts SysTick, and returns the ticks since the last start. */
static uint32_t lap(void) {
  volatile uint32_t *timer = (uint32_t *)0xe000e010;
  uint32_t ticks = 0xffffff - timer[2];
  timer[1] = 0xffffff, timer[2] = 0, timer[0] = 5;
  __asm volatile("" ::: "memory");
  return ticks;
}

/* Prints each digit's instructions, label and features. */
int main(void) {
  static uint8_t pixels[28][28];
  uint32_t turns = 50000;
  lap();
  __asm volatile("1: subs %0, #1; bne 1b" : "+r"(turns) : : "cc", "memory");
  uint32_t ticks_per_100000 = lap();
  FILE *digits = fopen("data/test.digits", "rb");
  while (digits && getc(digits) != EOF && fread(pixels, sizeof pixels, 1, digits)) {
    lap();
    volatile int label = classify(pixels);
    __asm volatile("" ::: "memory");
    printf("%lu %c", (unsigned long)(lap() * 100000ull / ticks_per_100000), label);
    for (int index = 0; index < HIGH; index++) printf(" %d", features[index]);
    printf("\n");
  }
  return !digits;
}
