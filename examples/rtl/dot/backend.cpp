// Makes Verilator's model of dot_unit a shared library for `fpconform check`.

#include <cstdint>
#include <cstring>

#include "Vdot_unit.h"
#include "fpconform.h"

static const size_t GROUP = 4;

static bool is(const char *name, const char *wanted) { return !std::strcmp(name, wanted); }

// A row's factors as one port, with the first in the low byte.
static uint32_t port(const void *factors, size_t row) {
  const uint8_t *bytes = static_cast<const uint8_t *>(factors) + row * GROUP;
  return bytes[0] | bytes[1] << 8 | bytes[2] << 16 | uint32_t{bytes[3]} << 24;
}

int fpconform_backend(const fpconform_case *c, const fpconform_inputs *in, void *out) {
  if (!is(c->op, "dot.accumulate") || !is(c->src, "f8E4M3FN") || !is(c->src2, "f8E4M3FN") ||
      !is(c->dst, "f32") || !is(c->rounding, "nearest_even") || in->x_per_row != GROUP)
    return FPCONFORM_UNSUPPORTED;

  const void *y = fpconform_operand(in, "y");
  const uint32_t *addend = static_cast<const uint32_t *>(fpconform_operand(in, "addend"));
  VerilatedContext context;
  Vdot_unit unit{&context};
  for (size_t row = 0; row < in->count; row++) {
    unit.x = port(in->x, row);
    unit.y = port(y, row);
    unit.addend = addend[row];
    unit.eval();  // Clock a pipelined unit here, until its result is valid.
    static_cast<uint32_t *>(out)[row] = unit.result;
  }
  unit.final();
  return 0;
}
