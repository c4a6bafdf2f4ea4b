"""The harness's record gives `check`'s report through `verify`, and a spoilt one never passes."""

import json
import re
import zlib

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from support import ROOT, check, fpconform, refusal, run
from support.c import FAULTY, FP4, FP8, SCALED, generate, make, sanitizers

SELECT = ("--suite=edges", "--op=truncf", "--src=f16", "--dst=e4m3fn", "--dst=e2m1")


class Harness:
    """A faulty backend in the harness, and as a shared library."""

    def __init__(self, folder, selection, source=FAULTY, flags=""):
        self.folder, self.selection = folder, selection
        self.suite = generate(folder, *selection)
        (self.suite / "faulty.c").write_text(source)
        make(self.suite, "shared", "BACKEND=faulty.c", "BUILD=shared")
        make(self.suite, "harness", "BACKEND=faulty.c", f"CFLAGS=-O0 {flags}")

    def record(self, fault, *arguments):
        command = (self.suite / "build/harness", "--record", *arguments)
        done = run(*command, env={"FAULT": fault}, cwd=self.suite, status=None)
        assert done.stderr == ""
        return done

    def save(self, content):
        path = self.folder / "console.log"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    def assert_same_report(self, fault, *flags):
        done, report = self.record(fault, *flags), self.folder / "report.json"
        status = done.returncode
        library = self.suite / "shared/backend.so"
        text, cases = check(library, *self.selection, *flags, env={"FAULT": fault}, status=status)
        words = (self.save(done.stdout), *self.selection, "--json", report)
        printed = fpconform("verify", *words, status=status).stdout
        assert json.loads(report.read_text())["cases"] == cases
        assert verdicts(printed) == verdicts(text)
        return cases


def verdicts(text):
    """All but the lines that say what ran."""
    return [line for line in text.splitlines() if not re.search(r"backend\.so|results files", line)]


@pytest.fixture(scope="module")
def harness(tmp_path_factory):
    return Harness(tmp_path_factory.mktemp("record"), SELECT, flags=sanitizers())


@pytest.fixture(scope="module")
def right(harness):
    return harness.record("none").stdout


@pytest.mark.slow
@pytest.mark.parametrize(
    "fault",
    [
        *("none", "other NaN", "ends", "lane", "spare bits for NaN", "unwritten", "unwritten fp4"),
        *("decline", "overrun", "underrun", "error"),
    ],
)
def test_tables_give_the_same_report(harness, fault):
    cases = harness.assert_same_report(fault)
    if fault == "lane":
        assert cases[0]["failures"][0]["cause"].startswith("position-dependent")


@pytest.mark.slow
@pytest.mark.parametrize("fault", ["none", "two", "gap", "decline", "error"])
def test_sweeps_give_the_same_report(harness, fault):
    cases = harness.assert_same_report(fault, "--sweep")
    assert {case["coverage"] for case in cases} == {"edges", "sweep"}


@pytest.mark.slow
def test_a_scaled_sweep_gives_the_same_report(tmp_path):
    selection = ("--suite=edges", "--op=scaling_truncf", "--src=f16", "--dst=e4m3fn")
    cases = Harness(tmp_path, selection).assert_same_report("scale", "--sweep")
    assert (cases[1]["id"], cases[1]["wrong"]) == (SCALED, 1)


STOCHASTIC = r"""
#include <stdint.h>
#include <stdlib.h>
#include "fpconform.h"

int fpconform_backend(const fpconform_case *c, const fpconform_inputs *in, void *out) {
  const uint32_t used = *getenv("FAULT") == 'n' ? 0xff : 0;
  for (size_t i = 0; i < in->count; i++) {
    const unsigned x = ((const uint16_t *)in->x)[i], seed = ((const uint32_t *)in->seed)[i] >> 24;
    ((uint8_t *)out)[i] = (x & 0x7fff) > 0x7c00 ? 0x7e : (x + (seed & used)) >> 8;
  }
  return 0;
}
"""


@pytest.mark.slow
def test_the_trials_of_seeds_are_in_the_record(tmp_path):
    selection = ("--suite=edges", "--op=truncf", "--src=f16", "--dst=e5m2", "--rounding=stochastic")
    harness = Harness(tmp_path, selection, STOCHASTIC)
    assert harness.assert_same_report("none")[0]["status"] == "pass"
    (case,) = harness.assert_same_report("ignores seeds")
    assert case["failures"][0]["cause"] == "the answer never differs between seeds"


@pytest.mark.slow
def test_a_late_decline_is_an_error(harness):
    path = harness.save(harness.record("decline late", FP8).stdout)
    assert "a case that it had accepted" in fpconform("verify", path, status=3).stdout


@pytest.mark.slow
@pytest.mark.parametrize(
    "saved",
    [
        lambda text: text.replace("\n", "\r\n").encode(),
        lambda text: text.encode("utf-16"),
        lambda text: b"\xff\0boot\n" + re.sub("(?m)^", "[  1.25] ", text).encode(),
        lambda text: text.replace("\n", " \nwatchdog fed\n").encode(),
    ],
    ids=["crlf", "utf-16", "time stamps", "other output"],
)
def test_a_console_may_add_to_a_record(harness, right, saved):
    clean = fpconform("verify", harness.save(right)).stdout
    assert "2 passed" in clean
    assert fpconform("verify", harness.save(saved(right))).stdout == clean


def record_lines(text):
    return "".join(line for line in text.splitlines(keepends=True) if line.startswith("@fpc"))


@pytest.mark.slow
@settings(max_examples=60)
@given(data=st.data())
def test_a_spoilt_record_never_passes(harness, right, data):
    text = record_lines(right)
    lines = text.splitlines(keepends=True)
    place, line = (data.draw(st.integers(0, len(each) - 2)) for each in (text, lines))
    flipped = chr(ord(text[place]) ^ 1 << data.draw(st.integers(0, 6)))
    spoilt = [
        text[:place],
        text[place + 1 :],
        text[:place] + flipped + text[place + 1 :],
        "".join(lines[:line] + lines[line + 1 :]),
        "".join(lines[: line + 1] + lines[line:]),
    ]
    assert refusal("verify", harness.save(data.draw(st.sampled_from(spoilt))))


@pytest.mark.slow
def test_the_message_says_how_it_is_spoilt(harness, right):
    first, second = (right.index(f"@fpc case {each}") for each in (FP4, FP8))
    finish, middle = right.index("@fpc finish"), right.index("\n", second + 400) + 1
    for text, message in {
        right[:middle]: f"cut short in {FP8}, where the backend may have crashed",
        right[:middle] + right: f"starts again in {FP8}",
        right[:finish]: "cut short before its last line",
        right[first:]: "lost its first line",
        right[:first] + right[second:]: "wrong checksum",
        right + right: "a second record starts",
        right.replace("record 1", "record 2"): "version is 2",
    }.items():
        assert message in refusal("verify", harness.save(text))


def with_right_checksums(text):
    crc, lines = 0, []
    for line in record_lines(text).replace("@fpc ", "").splitlines():
        start = line[:-8]
        summed = line.startswith(("end ", "finish "))
        lines.append(f"{start}{zlib.crc32(start.encode(), crc):08x}\n" if summed else f"{line}\n")
        crc = zlib.crc32(lines[-1].encode(), crc)
    return "".join(f"@fpc {line}" for line in lines)


@pytest.mark.slow
def test_a_harness_that_makes_other_calls_is_refused(harness, right):
    assert with_right_checksums(right) == record_lines(right)
    for pattern, change in [
        (r"@fpc end", "@fpc 00\n@fpc end"),
        (r"@fpc \w+\n@fpc end", "@fpc end"),
        (r"@fpc end returned 0 \d+", "@fpc 00\n@fpc end returned 7 1"),
    ]:
        path = harness.save(with_right_checksums(re.sub(pattern, change, right, count=1)))
        assert "calls are not those" in refusal("verify", path)


@pytest.mark.slow
def test_a_record_of_something_else_is_refused(harness, right):
    path = harness.save(right)
    assert "exhaustive has no edges table" in refusal("verify", path, "--suite=exhaustive")
    for option in ("--op=extf", "--dst=e5m2", "--profile=ocp-sat", "--rounding=upward"):
        assert "the record has no case of" in refusal("verify", path, option)
    assert "given twice" in refusal("verify", path, path)


@pytest.mark.slow
def test_cases_that_a_pattern_left_out_fail_when_all_are_required(harness):
    path = harness.save(harness.record("none", FP8).stdout)
    assert "1 of the 2 selected cases" in fpconform("verify", path, *SELECT).stdout
    fpconform("verify", path, *SELECT, "--require-all", status=1)


@pytest.mark.slow
def test_a_record_is_bound_to_the_definition_of_an_own_format(tmp_path):
    declared = tmp_path / "own.toml"
    declared.write_text((ROOT / "examples/own_format.toml").read_text())
    selection = ("--suite=edges", "--op=truncf", "--src=f16", f"--dst={declared}")
    suite, path = generate(tmp_path / "out", *selection), tmp_path / "logs/board.log"
    path.parent.mkdir()
    path.write_text(make(suite, "check", "RECORD=1").stdout)
    assert "1 passed" in fpconform("verify", path.parent, *selection, "--require-all").stdout
    assert "--format FILE.toml" in refusal("verify", path)
    declared.write_text(re.sub(r"bias = \d+", "bias = 9", declared.read_text()))
    assert "other inputs or answers" in refusal("verify", path, *selection)
