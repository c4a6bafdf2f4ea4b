/* The example backend, behaving as faulty.py does. */
#define fpconform_backend right_backend
#include "example_backend.c"
#undef fpconform_backend
#include <stdlib.h>
#define HAS(name) strstr(getenv("FAULT"), name)

static void take_upper_scales(const fpconform_case *c, const fpconform_inputs *in, uint8_t *codes,
                              const uint8_t *scales) {
  const size_t k = in->x_per_row, blocks = (k + 15) / 16, size = in->count * k;
  const uint32_t given = *(const uint32_t *)in->tensor_scale, less = given < 2 ? 0 : given - 2;
  fpconform_inputs nudged = *in;
  nudged.tensor_scale = &less;
  void *unused = malloc(size);
  right_backend(c, &nudged, unused);
  free(unused);
  if (!HAS("upper")) return;
  for (size_t i = 0; i < size; i++) {
    const double scale = load(find_format("f8E4M3FN"), scales, i / k * blocks + i % k / 16);
    const double divisor = scale * decode(find_format("f32"), given);
    codes[i] = (uint8_t)encode(find_format(c->dst), load(find_format(c->src), in->x, i) / divisor, 1);
  }
}

int fpconform_backend(const fpconform_case *c, const fpconform_inputs *in, void *out) {
  const size_t m = in->count, k = in->x_per_row;
  uint8_t *codes = fpconform_result(in, "codes");
  void *scales = fpconform_result(in, "scales");
  if (!codes) {
    right_backend(c, in, out);
    if (HAS("code")) ((uint16_t *)out)[m * k - 1] = 0x1234;
    return 0;
  }
  if (HAS("unwritten")) {
    void *results[] = {codes, malloc(4 * m * k)};
    fpconform_inputs elsewhere = *in;
    elsewhere.results = results;
    right_backend(c, &elsewhere, codes);
    free(results[1]);
    return 0;
  }
  right_backend(c, in, codes);
  if (in->tensor_scale && (HAS("upper") || HAS("mismatch"))) take_upper_scales(c, in, codes, scales);
  if (HAS("code")) codes[m * k - 1] ^= 2;
  if (HAS("scale") && strstr(c->op, "fp8"))
    ((uint32_t *)scales)[(k - 1) / 128] ^= UINT32_C(1) << 22;
  else if (HAS("scale"))
    ((uint8_t *)scales)[(k - 1) / (in->tensor_scale ? 16 : 32)] ^= 2;
  if (HAS("unjudged") && m == 130) codes[k - 1] ^= 2;
  return 0;
}
