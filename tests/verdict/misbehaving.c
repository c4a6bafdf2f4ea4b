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

int fpconform_backend(const fpconform_case *c, const fpconform_inputs *in, void *out) {
  const uint16_t *x = in->x;
  uint8_t *codes = out;
  const int is_first_call = in->count == 1 && !x[0];
  unsigned bits = 0, flip = 0;
  if (is(fault(), "declines everything")) return FPCONFORM_UNSUPPORTED;
  if (!is(c->dst, "f8E5M2")) return right_backend(c, in, out);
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
    if (x[i] == bits) codes[i] ^= (uint8_t)flip;
  }
  if (strstr(fault(), "raises") && !is_first_call) return strstr(fault(), "otherwise") ? 8 : 7;
  return is(fault(), "is wrong and fails later") && in->count == 63 ? 7 : 0;
}
