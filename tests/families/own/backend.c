/* examples/own_instruction.toml. With WRONG, it always reads the scale's low byte. */
#define fpconform_backend convert_elements
#include "example_backend.c"
#undef fpconform_backend

int fpconform_backend(const fpconform_case *c, const fpconform_inputs *in, void *out) {
  const format *src = find_format(c->src), *dst = find_format(c->dst);
  const format *e8m0 = find_format("f8E8M0FNU");
  const int byte = WRONG ? 0 : c->index % 4, half = c->index / 4;
  if (!is(c->op, "acme.cvt_pk")) return FPCONFORM_UNSUPPORTED;
  for (size_t row = 0; row < in->count; row++) {
    const double scale = decode(e8m0, ((const uint32_t *)in->scale)[row] >> 8 * byte & 0xff);
    uint32_t word = ((const uint32_t *)in->old)[row] & ~(0xffffu << 16 * half);
    for (int i = 0; i < 2; i++) {
      const double value = load(src, in->x, 2 * row + i) / scale;
      word |= (uint32_t)encode(dst, value, c->saturates) << (16 * half + 8 * i);
    }
    ((uint32_t *)out)[row] = word;
  }
  return 0;
}
