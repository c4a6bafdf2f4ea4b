/* f32 to f8E5M2, by integer steps. Overflow gives Inf, so its profile is the default, ocp. */
#include <stdint.h>
#include <string.h>

uint8_t to_e5m2(float x) {
  uint32_t bits;
  memcpy(&bits, &x, sizeof bits);
  const uint32_t sign = bits >> 24 & 0x80;
  bits &= 0x7fffffff;
  if (bits > 0x7f800000) return (uint8_t)(sign | 0x7e);  /* NaN */
  if (bits >= 0x47700000) return (uint8_t)(sign | 0x7c); /* 61440 and more round to Inf. */
  if (bits < 0x38800000) {
    /* A subnormal. The last bit of 128.0f is worth 2^-16, so the addition does the rounding. */
    const float sum = (x < 0 ? -x : x) + 128.0f;
    memcpy(&bits, &sum, sizeof bits);
    return (uint8_t)(sign | (bits & 0xff));
  }
  bits += 0xfffff + (bits >> 21 & 1); /* Round to nearest, and a tie to even. */
  return (uint8_t)(sign | ((bits >> 21) - (112 << 2)));
}
