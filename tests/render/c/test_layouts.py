"""The C comparison against the model's, on random tables of every layout."""

import re
from types import SimpleNamespace

import numpy as np
import pytest

from fpconform.harness.answers import Expected, Match, rejects
from fpconform.harness.calling import CaseNames
from fpconform.harness.words import pack
from fpconform.model.formats import BF16, F4E2M1FN, F6E2M3FN, F8E4M3FNUZ, F8E5M2, F32, F64
from fpconform.model.layout import Column, Layout
from fpconform.render.c.suite import CSuite
from fpconform.render.forms import Options
from fpconform.vectors.coverage import Coverage
from fpconform.vectors.table import Table
from support import run, tool
from support.c import sanitizers

OPERANDS = ("x", "scale", "seed", "old", "tensor_scale")
WORD = Column(32)
LAYOUTS = {
    "f64": Layout({"x": Column(64)}, F64),
    "block": Layout({"x": Column(16, 16), "scale": Column(8), "tensor_scale": WORD}, F8E5M2, 16),
    "bytes": Layout({"x": Column(32, 2), "seed": WORD, "old": WORD}, F8E4M3FNUZ, 4, 8),
    "crossing": Layout({"x": Column(32, 16), "scale": WORD}, F6E2M3FN, 32, 6),
    "spare-word": Layout({"x": WORD}, F6E2M3FN, 6, 6),
    "spare-field": Layout({"x": WORD}, F4E2M1FN, 4, 8),
    "wave": Layout({"x": WORD, "scale": WORD}, BF16, 8, 16, wave=32),
    "words": Layout({"x": WORD}, F32, 2, 32),
}
ROWS = 256

# Looks each wave's operands up in $ANSWERS, which `write_answers` lays out. Without an answer in
# that file, it writes nothing.
LOOKUP = r"""
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include "fpconform.h"

int fpconform_backend(const fpconform_case *c, const fpconform_inputs *in, void *out) {
  static unsigned char records[1 << 24];
  struct { uint32_t wave, waves, x_per_row, out_per_row, sizes[6]; } head;
  const char *operands[] = {in->x, in->scale, in->seed, in->old, in->tensor_scale};
  FILE *file = fopen(getenv("ANSWERS"), "rb");
  if (!fread(&head, sizeof head, 1, file) || !fread(records, 1, sizeof records, file)) return 2;
  fclose(file);
  if (c->struct_size != sizeof *c || in->struct_size != sizeof *in || in->count % head.wave ||
      in->x_per_row != head.x_per_row || in->out_per_row != head.out_per_row)
    return 3;
  for (size_t wave = 0; wave < in->count / head.wave; wave++) {
    const unsigned char *at = records;
    for (size_t tried = 0, same = 0; !same; at += head.sizes[5]) {
      if (tried++ == head.waves) return 4;
      same = 1;
      for (int i = 0; i < 5; at += head.sizes[i++]) {
        if (!operands[i] != !head.sizes[i]) return 5;
        if (same && operands[i])
          same = !memcmp(at, operands[i] + wave * head.sizes[i], head.sizes[i]);
      }
    }
    memcpy((char *)out + wave * head.sizes[5], at - head.sizes[5], head.sizes[5]);
  }
  return 0;
}
"""


def random_codes(generator, bits, shape):
    return generator.integers(1 << bits, size=shape, dtype=Column(bits).dtype)


def random_table(name, layout, matches=tuple(Match)):
    generator = np.random.default_rng(1)
    target, shape = layout.result_format, (ROWS, *layout.results.row_shape)
    operands = {
        name: random_codes(generator, column.bits, column.shape(ROWS))
        for name, column in layout.operands.items()
    }
    matches = [match for match in matches if target.has_nan or match is not Match.ANY_NAN]
    match = generator.choice(np.array(matches, np.uint8), shape)
    bits, other = random_codes(generator, target.bits, (2, *shape))
    other[generator.random(shape) < 0.3] = target.canonical_nan
    bits[match == Match.ANY_NAN] = target.canonical_nan
    bits[match == Match.UNSPECIFIED] = 0
    other[match != Match.EITHER] = 0
    case = SimpleNamespace(
        id=name,
        names=CaseNames(name, *[""] * 6, 0),
        for_backend=SimpleNamespace(saturates=False, settings={}),
        layout=layout,
        elements=None,
        sweep=None,
        source=layout.result_format,
        target=layout.result_format,
    )
    return Table(case, Coverage.SMOKE, operands, Expected(bits, match, other))


TABLES = {name: random_table(name, layout) for name, layout in LAYOUTS.items()}
TABLES["open"] = random_table("open", LAYOUTS["f64"], [Match.UNSPECIFIED])


def as_output(table, results):
    width = table.case.layout.packed_bits
    return pack(results, width) if width else results


def write_answers(path, table, output):
    layout = table.case.layout
    waves = table.rows // layout.wave
    columns = [*(table.operands.get(name) for name in OPERANDS), output]
    parts = [
        np.zeros((waves, 0), np.uint8) if column is None else column.reshape(waves, -1).view("u1")
        for column in columns
    ]
    records = np.pad(np.hstack(parts), [(0, 1), (0, 0)])  # One more, for the call of zeros.
    head = [layout.wave, len(records), layout.operands["x"].per_row, layout.output.per_row]
    head += [part.shape[1] for part in parts]
    path.write_bytes(np.array(head, np.uint32).tobytes() + records.tobytes())


def build_harness(folder, tables):
    """Returns a function that runs one of the tables, with the backend giving `output`."""
    form, options = CSuite(), Options("", "")
    rendered = [form.render_case(table, options) for table in tables]
    common = form.render_suite([each.summary for each in rendered], options)
    for files in [common, *(each.files for each in rendered)]:
        for name, content in files.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_bytes(content)
    (folder / "c/lookup.c").write_text(LOOKUP)
    flags = f"CFLAGS={sanitizers('gcc')} -O0"
    make = [tool("make"), "-j2", "-C", folder / "c"]
    run(*make, "harness", "BACKEND=lookup.c", f"CC={tool('gcc')}", flags)

    def start(table, output, status):
        write_answers(folder / "answers", table, output)
        command = [folder / "c/build/harness", "--data", folder / "c/data", table.case.names.id]
        done = run(*command, status=status, env={"ANSWERS": folder / "answers"})
        assert done.stderr == ""
        return done.stdout

    return start


@pytest.fixture(scope="module")
def harness(tmp_path_factory):
    return build_harness(tmp_path_factory.mktemp("layouts"), TABLES.values())


@pytest.mark.parametrize("name", LAYOUTS)
def test_right_answers_pass(harness, name):
    table = TABLES[name]
    output = harness(table, as_output(table, table.answer.bits), 0)
    assert f"{table.checked} checked, 0 wrong, {table.unspecified} unspecified" in output


@pytest.mark.parametrize("name", LAYOUTS)
def test_it_rejects_what_the_model_rejects(harness, name):
    table, target = TABLES[name], LAYOUTS[name].result_format
    answer, generator = table.answer, np.random.default_rng(2)
    nan = np.full_like(answer.bits, target.nans.low | target.sign_mask)
    anything = random_codes(generator, target.bits, nan.shape)
    choices = [answer.bits, answer.other, nan, anything]
    got = np.choose(generator.integers(len(choices), size=nan.shape), choices)
    wrong = np.count_nonzero(rejects(answer, got, target.encoding))
    assert f": {wrong} wrong of {table.checked}\n" in harness(table, as_output(table, got), 1)


@pytest.mark.parametrize("name", ["block", "bytes", "crossing", "wave", "words"])
def test_unwritten_results_are_all_wrong(harness, name):
    table = TABLES[name]
    assert f": {table.checked} wrong of {table.checked}\n" in harness(table, None, 1)


@pytest.mark.parametrize(("name", "bit"), [("spare-word", 4), ("spare-field", 31)])
def test_spare_bits_are_an_error(harness, name, bit):
    table = TABLES[name]
    output = as_output(table, table.answer.bits)
    output.reshape(ROWS, -1)[77, -1] |= 1 << bit
    report = harness(table, output, 3)
    assert "spare bits set" in report
    assert f"x = {table.operands['x'][77]:#010x}" in report


def test_a_failure_names_its_lane_and_element(harness):
    table = TABLES["wave"]
    row, element = np.argwhere(table.answer.match == Match.EXACT)[-50]
    got = table.answer.bits.copy()
    got[row, element] ^= 1
    report = harness(table, as_output(table, got), 1)
    assert re.findall(r"lane (\d+), element (\d+)", report) == [(str(row % 32), str(element))]


def test_a_case_with_only_unspecified_results_does_not_pass(harness):
    table = TABLES["open"]
    assert "0 passed, 0 failed, 1 unsupported" in harness(table, table.answer.bits, 3)
