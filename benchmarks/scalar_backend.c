/* A plain scalar backend for the sweep benchmark: f32 to f8E5M2, nearest-even. */
#include <stddef.h>
#include <stdint.h>

typedef struct {
  size_t struct_size, count, x_per_row, out_per_row;
  const void *x;
} inputs;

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

int fpconform_backend(const void *c, const inputs *in, void *out) {
  (void)c;
  for (size_t row = 0; row < in->count; row++)
    ((uint8_t *)out)[row] = convert(((const uint32_t *)in->x)[row]);
  return 0;
}
