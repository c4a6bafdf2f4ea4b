"""Generates and builds C suites, and a backend with faults for 16-bit sources."""

import re
import tempfile
from functools import cache

import numpy as np
import pytest

from fpconform import Match, expected
from support import fpconform, llvm_tool, run, tool

STRICT = "-std=c99 -Wall -Wextra -pedantic -Werror"
_SANITIZE = "-O1 -fsanitize=address,undefined -fno-sanitize-recover=all"
FP8 = "truncf-f16-f8E4M3FN-ocp-nearest_even"
FP4 = "truncf-f16-f4E2M1FN-ocp-nearest_even"
SCALED = "scaling_truncf-f16-f8E4M3FN-ocp-nearest_even"

# The example backend, with the fault that $FAULT names.
FAULTY = r"""
#define fpconform_backend right_backend
#include "example_backend.c"
#undef fpconform_backend
#include <stdlib.h>
#include <unistd.h>
#define FAULT(name) if (is(fault, name))

int fpconform_backend(const fpconform_case *c, const fpconform_inputs *in, void *out) {
  static int calls;
  const char *fault = getenv("FAULT");
  const uint16_t *x = in->x;
  const uint8_t *scale = in->scale;
  uint8_t *codes = out;
  FAULT("unwritten") return 0;
  FAULT("unwritten fp4") if (is(c->dst, "f4E2M1FN")) return 0;
  FAULT("decline") return FPCONFORM_UNSUPPORTED;
  right_backend(c, in, out);
  for (size_t i = 0; i < in->count; i++) {
    FAULT("ends") if (x[i] == 0 || x[i] == 0xffff) codes[i] = 1;
    FAULT("two") if (x[i] >= 0x3fe0 && x[i] <= 0x4020) codes[i] = 0x41;
    FAULT("gap") if (x[i] == 0x3fff || x[i] == 0x4001) codes[i] = 0x41;
    FAULT("other NaN") if ((codes[i] & 0x7f) == 0x7f) codes[i] = x[i] % 3 ? 0x7f : 0xff;
    FAULT("noise") if (x[i] % 7 < 4) codes[i] = (uint8_t)(x[i] / 2 * 37);
    FAULT("scale") if (scale[i] == 254 && x[i] == 0x3c00) codes[i] = 1;
    FAULT("spare bits") if (x[i] == 0x4321) codes[i] |= 0x10;
    FAULT("spare bits for NaN") if (x[i] == 0x7e01) codes[i] |= 0x10;
    FAULT("lane") if (x[i] == 0 && i % 32 == 19) codes[i] = 1 + (uint8_t)(i / 32 % 5);
  }
  FAULT("overrun") codes[in->count] = 0xa5;
  FAULT("underrun") codes[-1] = 0;
  FAULT("error") return -7;
  FAULT("decline late") return calls++ ? FPCONFORM_UNSUPPORTED : 0;
  FAULT("slow") if (in->count == 16384) sleep(!calls++);
  return 0;
}
"""

# The example backend in every rounding. It picks a neighbour, which then converts exactly.
ROUNDS = r"""
#define fpconform_backend nearest_backend
#include "example_backend.c"
#undef fpconform_backend
#ifndef NOISE
#define NOISE seed
#endif

int fpconform_backend(const fpconform_case *c, const fpconform_inputs *in, void *out) {
  const format *src = find_format(c->src), *dst = find_format(c->dst);
  if (!in->seed) return nearest_backend(c, in, out);
  if (!dst->has_zero) return FPCONFORM_UNSUPPORTED;
  for (size_t i = 0; i < in->count; i++) {
    double value = load(src, in->x, i);
    if (isfinite(value) && value != 0 && ilogb(value) < 200) {
      const int exponent = ilogb(value) < 1 - dst->bias ? 1 - dst->bias : ilogb(value);
      const double steps = ldexp(fabs(value), dst->mantissa_bits - exponent), whole = floor(steps);
      const uint32_t seed = ((const uint32_t *)in->seed)[i];
      const int up = steps - whole > ldexp(NOISE, -32);
      value = copysign(ldexp(whole + up, exponent - dst->mantissa_bits), value);
    }
    store(dst, out, i, encode(dst, value, c->saturates));
  }
  return 0;
}
"""


def generate(folder, *selection):
    fpconform("generate", "--emit", "c", *selection, "-o", folder)
    return folder / "c"


def make(suite, *arguments, **options):
    tool("cc")
    return run(tool("make"), "-s", "-j2", "-C", suite, "CFLAGS=-O0", *arguments, **options)


def compiler(name):
    return llvm_tool(name) if name.startswith("clang") else tool(name)


@cache
def _links(program, flags):
    with tempfile.TemporaryDirectory() as folder:
        command = [program, *flags.split(), "-xc", "-", "-o", f"{folder}/probe"]
        return not run(*command, input="int main(void) { return 0; }", status=None).returncode


def sanitizers(name="cc"):
    """The flags that turn a compiler's sanitizers on, or a skip if it lacks their libraries."""
    if not _links(compiler(name), _SANITIZE):
        pytest.skip(f"{name} has no sanitizer libraries")
    return _SANITIZE


def findings(output):
    """The lines above the summary."""
    return output.partition("Not tested:")[0].partition("Backend:")[0].splitlines()


def totals(output):
    """Passed, failed, unsupported and erring cases; checked, wrong and unspecified results."""
    (line,) = [line for line in output.splitlines() if line.startswith("Cases:")]
    return tuple(map(int, re.findall(r"\d+", line)))


def generate_f16(folder, *more):
    formats = ["f16", "f8E4M3FN", "f4E2M1FN"]
    selection = [f"--{side}={name}" for side in ("src", "dst") for name in formats]
    selection += ["--op=extf", "--op=truncf", "--op=scaling_truncf", "--suite=edges"]
    return generate(folder, *selection, *more)


def build_faulty(suite, flags=None, source=FAULTY):
    """Returns a function that runs the harness with one of the source's faults."""
    flags = flags or f"{STRICT} {sanitizers()} -O0"
    (suite / "faulty.c").write_text(source)
    make(suite, "harness", "BACKEND=faulty.c", f"CFLAGS={flags}")

    def start(fault, status, *arguments):
        command = [suite / "build/harness", *arguments]
        done = run(*command, status=status, env={"FAULT": fault}, cwd=suite)
        assert done.stderr == ""
        return done.stdout

    return start


def noisy_answers():
    """What the fault "noise" gives for FP8, and which of those are wrong."""
    x = np.arange(1 << 16, dtype=np.uint16)
    want = expected("truncf", "f16", "f8E4M3FN", x)
    got = np.where(x % 7 < 4, (x // 2 * 37).astype(np.uint8), want.bits)
    is_allowed_nan = (want.match == Match.ANY_NAN) & (got & 0x7F == 0x7F)
    return got, (got != want.bits) & ~is_allowed_nan
