/* toy.pack. With WRONG=1, the high byte is one too large where y is 1. */
#include <stdint.h>

#include "fpconform.h"

static uint32_t narrow(uint16_t half, int saturates) {
  const uint32_t sign = half >> 8 & 0x80, size = half & 0x7fff;
  if (size >= 0x7c00) return sign | (size == 0x7c00 ? 0x7c : 0x7e);
  const uint32_t code = (size + 0x7f + (size >> 8 & 1)) >> 8;
  return sign | (code == 0x7c && saturates ? 0x7b : code);
}

int fpconform_backend(const fpconform_case *c, const fpconform_inputs *in, void *out) {
  const uint16_t *x = in->x, *y = fpconform_operand(in, "y");
  if (!y || fpconform_operand(in, "x") != in->x || fpconform_operand(in, "yy")) return 2;
  for (size_t i = 0; i < in->count; i++) {
    const uint32_t high = narrow(y[i], c->saturates) + (WRONG && y[i] == 0x3c00);
    ((uint32_t *)out)[i] = narrow(x[i], c->saturates) | high << 8;
  }
  return 0;
}
