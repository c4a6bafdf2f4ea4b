/* The example backend, which misbehaves as $FAULT says. misbehaving.py is its twin. */
#define fpconform_backend right_backend
#include "example_backend.c"
#undef fpconform_backend
#include <stdio.h>
#include <stdlib.h>

static const char *fault(void) { return getenv("FAULT"); }

__attribute__((constructor)) static void at_the_start(void) {
  if (is(fault(), "exits at the start")) _Exit(0);
}

__attribute__((destructor)) static void at_the_end(void) {
  if (is(fault(), "is wrong and exits at the end")) _Exit(0);
}

static uint8_t stochastic(uint16_t x, uint32_t seed) {
  const unsigned dropped = x & 0xff, noise = seed >> 24;
  int away = noise < dropped;
  if (is(fault(), "rounds away when it should not")) away = !away && dropped;
  if (is(fault(), "rounds only ties at random") && dropped != 0x80) away = dropped > 0x80;
  if (is(fault(), "rounds negatives less often")) away &= x < 0x8000 || seed % 2 == 0;
  return (x & 0x7fff) > 0x7c00 ? 0x7e : (uint8_t)((x >> 8) + away);
}

static void quantise(const uint16_t *x, uint8_t *block) {
  const format *src = find_format("f16"), *dst = find_format("f4E2M1FN");
  double amax = 0;
  for (int i = 0; i < 32; i++)
    if (!isnan(amax) && !(fabs(load(src, x, i)) <= amax)) amax = fabs(load(src, x, i));
  block[0] = isfinite(amax) && amax > 0 ? (uint8_t)(ilogb(amax) + 125) : 0;
  for (int i = 0; i < 32; i++) {
    block[1 + i] = encode(dst, ldexp(load(src, x, i), 127 - block[0]), 1) & 0xf;
    if (strstr(fault(), "junk") && amax > 0) block[1 + i] = 5;
  }
  if (is(fault(), "gives zeros a NaN scale") && amax == 0) block[0] = 0xff;
  if (strstr(fault(), "scales")) block[0]++;
}

int fpconform_backend(const fpconform_case *c, const fpconform_inputs *in, void *out) {
  const uint16_t *x = in->x;
  uint8_t *codes = out;
  unsigned bits = 0, flip = 0;
  if (is(fault(), "declines everything")) return FPCONFORM_UNSUPPORTED;
  if (is(c->op, "dot") && strstr(fault(), "declines a shape") && in->count != in->out_per_row)
    return FPCONFORM_UNSUPPORTED;
  if (in->seed || is(c->op, "mx.encode.floor")) {
    for (size_t i = 0; i < in->count; i++)
      if (in->seed)
        codes[i] = stochastic(x[i], ((const uint32_t *)in->seed)[i]);
      else
        quantise(x + 32 * i, codes + 33 * i);
    return 0;
  }
  if (!is(c->dst, "f8E5M2")) return right_backend(c, in, out);
  const int is_first_call = in->count == 1 && !x[0];
  if (is(fault(), "loses support")) return FPCONFORM_UNSUPPORTED;
  if (is(fault(), "answers nothing")) return 0;
  if (is(fault(), "exits when asked")) exit(0);
  if (is(fault(), "exits in a call") && !is_first_call) _Exit(0);
  right_backend(c, in, out);
  sscanf(fault(), "damages %u %u", &bits, &flip);
  for (size_t i = 0; i < in->count; i++) {
    if (is(fault(), "declines NaN") && (x[i] & 0x7fff) > 0x7c00) return FPCONFORM_UNSUPPORTED;
    if (strstr(fault(), "is wrong") && is_first_call == !!strstr(fault(), "when asked") && !x[i])
      codes[i] = 1;
    if (is(fault(), "is off in one lane") && i % 32 == 19) codes[i] ^= in->count % 2 == 0 && in->count % 1024;
    if (x[i] == bits) codes[i] ^= (uint8_t)flip;
  }
  if (strstr(fault(), "raises") && !is_first_call) return strstr(fault(), "otherwise") ? 8 : 7;
  return is(fault(), "is wrong and fails later") && in->count == 63 ? 7 : 0;
}
