"""The C suite's sweeps, against right and wrong backends."""

import gzip
import os
import pty
import re
import shutil
import subprocess
from contextlib import suppress

import numpy as np
import pytest

import fpconform
from support import run, slow
from support.c import (
    FP4,
    FP8,
    SCALED,
    STRICT,
    build_faulty,
    compiler,
    findings,
    generate,
    generate_f16,
    make,
    noisy_answers,
    sanitizers,
    totals,
)

WIDENING = "extf-f8E4M3FN-f16-ocp-nearest_even"

# Every f32 to FP4, by looking up where each code's magnitudes end. Swept, it loses the sign of 0.
QUICK = r"""
#include <stdint.h>
#include <string.h>
#include "fpconform.h"

int fpconform_backend(const fpconform_case *c, const fpconform_inputs *in, void *out) {
  static const uint32_t lasts[] = {0x3e800000, 0x3f3fffff, 0x3fa00000, 0x3fdfffff,
                                   0x40200000, 0x405fffff, 0x40a00000, 0x7fffffff};
  const int is_table = in->count != 16384;
  for (size_t row = 0, length; row < in->count; row += length) {
    const uint32_t x = ((const uint32_t *)in->x)[row], magnitude = x & 0x7fffffff;
    int code = 0;
    while (magnitude > lasts[code]) code++;
    length = is_table ? 1 : lasts[code] - magnitude + 1;
    if (length > in->count - row) length = in->count - row;
    if (((const uint32_t *)in->x)[row + length - 1] != x + length - 1) return 2;
    memset((uint8_t *)out + row, (code || is_table) && x >> 31 ? code | 8 : code, length);
  }
  return 0;
}
"""


@pytest.fixture(scope="module")
def suite(tmp_path_factory):
    return generate_f16(tmp_path_factory.mktemp("sweep"))


@pytest.fixture(scope="module")
def sweep(suite):
    start = build_faulty(suite)
    return lambda fault, status, *arguments: start(fault, status, "--sweep", *arguments)


def swept(output):
    """The lines about the sweep, which follow those about the table."""
    lines = findings(output)
    return lines[max(n for n, line in enumerate(lines) if line.endswith("in its sweep")) :]


def beyond_tables(suite, output, fault, *cases):
    """The totals of a run with --sweep, less those of the same run without."""
    tables = run(suite / "build/harness", *cases, env={"FAULT": fault}, cwd=suite, status=None)
    return tuple(np.subtract(totals(output), totals(tables.stdout)))


@pytest.mark.parametrize("name", ["gcc", slow("clang")])
def test_example_is_right_on_every_input_at_three_scales(name, tmp_path):
    flags = sanitizers(name) if name == "clang" else "-ffreestanding -DFPCONFORM_SWEEP_ROWS=64"
    targets = ["f4E2M1FN", "f6E3M2FN", "f8E5M2", "f8E4M3FNUZ", "f8E8M0FNU"]
    (tmp_path / "suite.toml").write_text(
        f'[[cases]]\nop = "truncf"\nsrc = "bf16"\ndst = {targets}\ninputs = "smoke"\n'
        '[[cases]]\nop = "scaling_truncf"\nsrc = "bf16"\ndst = "f4E2M1FN"\ninputs = "smoke"\n'
        'scale_format = ["f8E8M0FNU", "f32"]\n'
    )
    suite = generate(tmp_path / "out", "--suite", tmp_path / "suite.toml")
    done = make(suite, "sweep", f"CC={compiler(name)}", f"CFLAGS={STRICT} {flags} -O0")

    x = np.arange(1 << 16, dtype=np.uint16)
    answers = [fpconform.expected("truncf", "bf16", target, x) for target in targets]
    answers += 2 * [
        fpconform.expected("scaling_truncf", "bf16", "f4E2M1FN", x, scale=scale)
        for scale in (0, 127, 254)
    ]
    unspecified = sum((each.match == fpconform.Match.UNSPECIFIED).sum() for each in answers)
    counts = beyond_tables(suite, done.stdout, "none")
    assert counts == (7, 0, 0, 0, (11 << 16) - unspecified, 0, unspecified)


def test_a_sweep_of_nothing_runs_the_tables_and_says_so(suite, sweep):
    output = sweep("none", 0, WIDENING)
    assert not any(beyond_tables(suite, output, "none", WIDENING))
    assert "nothing was swept" in output
    sweep("none", 1, "--require-all", WIDENING)


def test_a_fault_that_only_a_replay_shows_fails_the_sweep_too(sweep):
    assert "only as row" in sweep("lane", 1, FP8)


def test_any_nan_passes(suite, sweep):
    output = sweep("other NaN", 0, FP8)
    assert beyond_tables(suite, output, "other NaN", FP8) == (1, 0, 0, 0, 1 << 16, 0, 0)


@pytest.mark.parametrize(
    ("fault", "case", "lines"),
    [
        (
            "ends",
            FP8,
            ["x = 0x0000: got 0x01, expected 0x00", "x = 0xffff: got 0x01, expected any NaN"],
        ),
        ("two", FP8, ["x in 0x3fe0..0x4020 (65 tested): got 0x41, expected 0x40"]),
        ("gap", FP8, [f"x = {x}: got 0x41, expected 0x40" for x in ("0x3fff", "0x4001")]),
        ("scale", SCALED, ["x = 0x3c00, scale = 0xfe: got 0x01, expected 0x00"]),
    ],
)
def test_failures_are_intervals_joined_across_calls(sweep, fault, case, lines):
    assert [line.strip() for line in swept(sweep(fault, 1, case))[1:]] == lines


def test_the_list_is_capped_and_the_counts_are_exact(suite, sweep):
    output = sweep("noise", 1, FP8)
    assert beyond_tables(suite, output, "noise", FP8)[5] == noisy_answers()[1].sum()
    assert re.fullmatch(r"  and \d{5} more intervals", swept(output)[9])


def test_unwritten_results_are_wrong_whatever_the_answer(suite, sweep):
    output = sweep("unwritten", 1, FP8, SCALED)
    assert beyond_tables(suite, output, "unwritten", FP8, SCALED)[4:] == (4 << 16, 4 << 16, 0)


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        ("unwritten", "or was not written"),
        ("spare bits", "x = 0x4321"),
        ("spare bits for NaN", "x = 0x7e01"),
        ("overrun", "wrote outside the output"),
        ("underrun", "wrote outside the output"),
        ("error", "returned -7"),
        ("decline late", "after accepting the case"),
    ],
)
def test_errors_name_their_case(sweep, fault, message):
    output = sweep(fault, 3, FP4)
    assert f"ERROR {FP4}" in output
    assert message in output


def test_a_declined_sweep_does_not_pass(sweep):
    assert totals(sweep("decline", 3, FP8)) == (0, 0, 2, 0, 0, 0, 0)


def test_a_damaged_step_table_is_an_error(suite, sweep, tmp_path):
    data = shutil.copytree(suite / "data", tmp_path / "data")
    steps = (suite / "cases.c").read_text().partition(f'"{FP8}"')[2].partition(".steps")[2]
    path = data / re.search(r"\w+\.gz", steps)[0]
    path.write_bytes(gzip.compress(gzip.decompress(path.read_bytes())[::-1]))
    assert f"{path}: wrong checksum" in sweep("none", 2, "--data", data, FP8)


@pytest.mark.slow
@pytest.mark.usefixtures("sweep")
def test_a_terminal_gets_a_bar_that_is_then_erased(suite):
    ours, theirs = pty.openpty()
    command = [suite / "build/harness", "--sweep", FP8]
    environment = {**os.environ, "FAULT": "slow"}
    subprocess.run(command, stderr=theirs, cwd=suite, env=environment, check=True)
    os.close(theirs)
    shown = b""
    with suppress(OSError), os.fdopen(ours, "rb", buffering=0) as terminal:
        while part := terminal.read(1000):
            shown += part
    assert re.match(rf"\r\[### {{9}}\]  25% ETA 0:00:(0[3-9]|[1-5]\d) {FP8}", shown.decode())
    assert shown.endswith(b"\r\x1b[K")


@pytest.mark.slow
def test_every_f32(tmp_path):
    suite = generate(tmp_path, "--suite=smoke", "--op=truncf", "--src=f32", "--dst=f4E2M1FN")
    (suite / "quick.c").write_text(QUICK)
    output = make(suite, "sweep", "BACKEND=quick.c", "CFLAGS=-O3", status=2).stdout
    wrong, nans = 0x3E800001, 2 * 0x7FFFFF
    assert beyond_tables(suite, output, "") == (0, 1, 0, 0, (1 << 32) - nans, wrong, nans)
    assert [line for line in output.splitlines() if line.startswith(" ")] == [
        f"  x in 0x80000000..0xbe800000 ({wrong} tested): got 0x0, expected 0x8"
    ]
