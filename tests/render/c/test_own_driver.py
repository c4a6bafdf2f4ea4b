"""A program may link only compare.c, and fill in a table as release 0.2.0's header described it."""

import pytest

from support import fpconform, run, tool

DRIVER = r"""
#include <stdio.h>
#include <stdlib.h>
#include "compare.h"

static const uint8_t x[] = {0x00, 0x3c, 0x7e}, match[] = {0, 0, FPCONFORM_ANY_NAN};
static const uint16_t expected[] = {0x0000, 0x3c00, 0x7e00};
static const uint32_t spread[] = {1}, calls[] = {3};
static const fpconform_table table = {
    .names = {sizeof(fpconform_case), "mine", "extf", "f8E5M2", "f16", "", "", "", 0, 0, ""},
    .wave = 1, .out_per_row = 1, .nans = {0x7fff, 0x7c01, 0x7fff},
    .columns = {[FPCONFORM_X] = {8, 3, 1, NULL, 0, x},
                [FPCONFORM_EXPECTED] = {16, 3, 1, NULL, 0, expected},
                [FPCONFORM_MATCH] = {2, 3, 1, NULL, 0, match},
                [FPCONFORM_SPREAD] = {32, 1, 1, NULL, 0, spread},
                [FPCONFORM_CALLS] = {32, 1, 1, NULL, 0, calls}}};

static int widen(const fpconform_case *c, const fpconform_inputs *in, void *out) {
  for (size_t i = 0; i < in->count; i++) {
    const unsigned code = ((const uint8_t *)in->x)[i];
    ((uint16_t *)out)[i] = code == 0x7e ? FOR_NAN : code << 8;
  }
  return 0;
}

static void report(void *context, const fpconform_failure *failure) {
  printf("row %zu ", failure->first_row);
}

int main(void) {
  fpconform_outcome outcome;
  void *memory = malloc(fpconform_memory_needed(&table));
  const fpconform_status status = fpconform_compare(&table, widen, memory, report, NULL, &outcome);
  printf("%d of %d", (int)outcome.wrong, (int)outcome.checked);
  return status != FPCONFORM_PASSED;
}
"""


@pytest.mark.parametrize(
    ("for_nan", "status", "printed"), [(0xFFFF, 0, "0 of 3"), (0x7C00, 1, "row 2 1 of 3")]
)
def test_a_table_of_its_own(tmp_path, for_nan, status, printed):
    fpconform("generate", "--op=extf", "--src=e5m2", "--dst=f16", "--emit=c", "-o", tmp_path)
    (tmp_path / "c/driver.c").write_text(DRIVER)
    run(
        tool("cc"),
        f"-DFOR_NAN={for_nan}",
        "driver.c",
        "compare.c",
        "-o",
        "driver",
        cwd=tmp_path / "c",
    )
    assert run(tmp_path / "c/driver", status=status).stdout == printed
