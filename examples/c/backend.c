/* f16 to f8E5M2, which is the top byte of an f16. */
#include <stdint.h>
#include <string.h>

#include "fpconform.h"

static uint8_t narrow(uint16_t x) {
  const unsigned sign = x >> 8 & 0x80, magnitude = x & 0x7fff;
  if (magnitude > 0x7c00) return (uint8_t)(sign | 0x7e);
  return (uint8_t)(sign | (magnitude + 0x7f + (magnitude >> 8 & 1)) >> 8);
}

int fpconform_backend(const fpconform_case *c, const fpconform_inputs *in, void *out) {
  if (strcmp(c->op, "truncf") || strcmp(c->src, "f16") || strcmp(c->dst, "f8E5M2") ||
      strcmp(c->rounding, "nearest_even"))
    return FPCONFORM_UNSUPPORTED;
  for (size_t i = 0; i < in->count; i++)
    ((uint8_t *)out)[i] = narrow(((const uint16_t *)in->x)[i]);
  return 0;
}
