/* f32 to f8E4M3FN. It saturates, so its profile is ocp-sat. */
#include <math.h>
#include <stdint.h>

uint8_t to_e4m3(float x) {
  const unsigned sign = signbit(x) ? 0x80 : 0;
  if (isnan(x)) return (uint8_t)(sign | 0x7f);
  const float size = fminf(fabsf(x), 448);
  const int exponent = size < 0x1p-6f ? -6 : ilogbf(size);
  /* A mantissa that rounds up to 16 carries into the exponent. */
  const unsigned steps = (unsigned)rintf(ldexpf(size, 3 - exponent));
  return (uint8_t)(sign | (((unsigned)(exponent + 6) << 3) + steps));
}
