/* The backend that record.txt is of. It is right, but for one lane of mx.scale.floor. */
#define fpconform_backend example_backend
#include "example_backend.c"
#undef fpconform_backend

static float largest(const format *f, const fpconform_inputs *in, size_t row) {
  double most = 0;
  for (size_t i = 0; i < in->x_per_row; i++) {
    const double size = fabs(load(f, in->x, row * in->x_per_row + i));
    if (isnan(size) || size > most) most = size;
  }
  return (float)most;
}

int fpconform_backend(const fpconform_case *c, const fpconform_inputs *in, void *out) {
  const format *src = find_format(c->src), *dst = find_format(c->dst);
  const format *f32 = find_format("f32"), *e4m3 = find_format("f8E4M3FN");
  const uint16_t *x = in->x;
  uint8_t *codes = out;
  if (!strchr(c->op, '.') && !in->seed) return example_backend(c, in, out);
  for (size_t row = 0; row < in->count; row++) {
    const float amax = largest(src, in, row);
    if (in->seed) {
      const unsigned noise = ((const uint32_t *)in->seed)[row] >> 24;
      codes[row] = isnan(amax) ? 0x7e : (uint8_t)((x[row] + noise) >> 8);
    } else if (is(c->op, "mx.scale.floor")) {
      codes[row] = amax > 0 && isfinite(amax) ? (uint8_t)(ilogb(amax) + 125 + (row == 1000)) : 0;
    } else if (is(c->op, "nvfp4.tensor_scale")) {
      store(f32, out, row, encode(f32, amax / 2688, 0));
    } else {
      const double t = load(f32, in->tensor_scale, row);
      uint8_t *block = codes + 17 * row;
      block[0] = (uint8_t)encode(e4m3, amax / 6.0 / t, 1);
      for (size_t i = 0; i < 16; i++) {
        const double value = load(src, x, 16 * row + i) / (decode(e4m3, block[0]) * t);
        block[1 + i] = isnan(value) ? 0 : (uint8_t)encode(dst, value, 1);
      }
    }
  }
  return 0;
}
