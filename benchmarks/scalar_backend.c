/* A plain scalar backend, f32 to f8E5M2, for the sweep benchmarks. At exit it prints the seconds
 * that it spent converting, and those since it was loaded. */
#include <stdint.h>
#include <stdio.h>
#include <time.h>

#include "fpconform.h"

static double loaded, converting;

static double now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return time.tv_sec + time.tv_nsec / 1e9;
}

__attribute__((constructor)) static void start(void) { loaded = now(); }

__attribute__((destructor)) static void report(void) {
  fprintf(stderr, "%f %f\n", converting, now() - loaded);
}

static uint8_t convert(uint32_t bits) {
  uint32_t sign = bits >> 24 & 0x80, magnitude = bits & 0x7fffffff, shift = 21;
  if (magnitude > 0x7f800000) return 0x7e;
  if (magnitude >= 0x47700000) return (uint8_t)(sign | 0x7c);
  if (magnitude <= 0x37000000) return (uint8_t)sign;
  if (magnitude < 0x38800000) {
    shift += 113 - (magnitude >> 23);
    magnitude = (magnitude & 0x7fffff) | 0x800000;
  } else {
    magnitude -= 112u << 23;
  }
  return (uint8_t)(sign | (magnitude + (1u << (shift - 1)) - 1 + (magnitude >> shift & 1)) >> shift);
}

int fpconform_backend(const fpconform_case *c, const fpconform_inputs *in, void *out) {
  const uint32_t *x = in->x;
  const size_t count = in->count;
  const double called = now();
  (void)c;
  for (size_t row = 0; row < count; row++) ((uint8_t *)out)[row] = convert(x[row]);
  converting += now() - called;
  return 0;
}
