/* The toy family. With WRONG=1, it has the wrong results of backends.py. */
#include <stdint.h>
#include <string.h>

#include "fpconform.h"

static uint8_t narrow(uint16_t half, int saturates) {
  const uint32_t sign = half >> 8 & 0x80, size = half & 0x7fff;
  if (size >= 0x7c00) return (uint8_t)(sign | (size == 0x7c00 ? 0x7c : 0x7e));
  const uint32_t code = (size + 0x7f + (size >> 8 & 1)) >> 8;
  return (uint8_t)(sign | (code == 0x7c && saturates ? 0x7b : code));
}

/* In units of 2^-16. Inf counts as the first value past the largest. */
static double magnitude(unsigned code) {
  const unsigned exponent = code >> 2 & 31, mantissa = code & 3;
  return (double)(exponent ? (uint64_t)(4 + mantissa) << (exponent - 1) : mantissa);
}

static uint8_t multiply(uint8_t x, uint8_t y) {
  const unsigned sign = (x ^ y) & 0x80u, a = x & 0x7fu, b = y & 0x7fu;
  if (a > 0x7c || b > 0x7c) return 0x7e;
  if (a == 0x7c || b == 0x7c) return (uint8_t)(a && b ? sign | 0x7c : 0x7e);
  const double product = magnitude(a) * magnitude(b) / 65536;
  unsigned code = 0;
  for (; code < 0x7c; code++) {
    const double midpoint = (magnitude(code) + magnitude(code + 1)) / 2;
    if (code % 2 ? product < midpoint : product <= midpoint) break;
  }
  return (uint8_t)(sign | code);
}

static int split(const fpconform_inputs *in, void *out) {
  const uint16_t *x = in->x;
  uint8_t *codes = fpconform_result(in, "codes");
  uint16_t *peaks = fpconform_result(in, "peaks");
  const size_t length = in->x_per_row, blocks = (length + 3) / 4;
  if (codes != out || !peaks || fpconform_result(in, "x") || in->out_per_row != length) return 2;
  memset(peaks, 0, in->count * blocks * sizeof *peaks);
  for (size_t i = 0; i < in->count * length; i++) {
    uint16_t *peak = &peaks[i / length * blocks + i % length / 4];
    codes[i] = narrow(x[i], 0);
    if ((x[i] & 0x7fff) > *peak) *peak = x[i] & 0x7fff;
  }
  if (WRONG && length == 10) peaks[3 * blocks + 2] = 0;
  return 0;
}

int fpconform_backend(const fpconform_case *c, const fpconform_inputs *in, void *out) {
  if (!strcmp(c->op, "toy.split")) return split(in, out);
  const void *second = fpconform_operand(in, "y");
  if (!second || fpconform_operand(in, "x") != in->x || fpconform_operand(in, "yy")) return 2;
  for (size_t i = 0; i < in->count; i++) {
    if (!strcmp(c->op, "toy.mul")) {
      const uint8_t x = ((const uint8_t *)in->x)[i], y = ((const uint8_t *)second)[i];
      ((uint8_t *)out)[i] = (uint8_t)(multiply(x, y) + (WRONG && x == 0x42 && y == 0x40));
    } else {
      const uint16_t x = ((const uint16_t *)in->x)[i], y = ((const uint16_t *)second)[i];
      const uint32_t high = narrow(y, c->saturates) + (uint32_t)(WRONG && y == 0x3c00);
      ((uint32_t *)out)[i] = narrow(x, c->saturates) | high << 8;
    }
  }
  return 0;
}
