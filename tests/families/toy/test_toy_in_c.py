"""The toy family in the C suite."""

import json
import re

import pytest

from families.toy.registration import HERE, TOYS, assert_verdict, registered
from families.toy.test_growth import GROWN, NEW_RESULTS
from fpconform.harness.known import NEWLY_TESTED
from support import check, fpconform
from support.c import STRICT, build_faulty, findings, generate, make, sanitizers, totals

SELECT = "--op=toy.*"
RESULTS = sum(toy.results for toy in TOYS.values())
SPLIT = TOYS["toy.split"].id

# backend.c, with the faults that $FAULT names.
FAULTY = rf"""
#include <stdlib.h>
#define FAULT(name) (strstr(getenv("FAULT"), name) != NULL)
#define WRONG FAULT("wrong")
#define fpconform_backend toy_backend
#include "{HERE}/backend.c"
#undef fpconform_backend

static int split_badly(const fpconform_case *c, const fpconform_inputs *in, uint8_t *codes) {{
  uint16_t *peaks = fpconform_result(in, "peaks");
  const size_t last = in->count * ((in->x_per_row + 3) / 4) - 1;
  const uint16_t junk = peaks[last];
  if (FAULT("declines") && in->count == 3) return FPCONFORM_UNSUPPORTED;
  const int status = toy_backend(c, in, codes);
  if (FAULT("unwritten")) peaks[last] = junk;
  if (FAULT("past")) peaks[last + 1] = 0;
  if (FAULT("before")) peaks[-1] = 0;
  if (FAULT("between")) codes[in->count * in->x_per_row] = 0;
  if (FAULT("NaN") && in->count == 1) codes[3] = 0x7d, peaks[0] = 0x7c01;
  for (size_t i = 0; FAULT("new") && in->x_per_row == 12 && i < 24; i++) codes[i] ^= 1;
  return status;
}}

int fpconform_backend(const fpconform_case *c, const fpconform_inputs *in, void *out) {{
  if (!strcmp(c->op, "toy.split")) return split_badly(c, in, out);
  if (fpconform_result(in, "result") != out) return 2;
  const int status = toy_backend(c, in, out);
  const uint16_t *x = in->x, *y = fpconform_operand(in, "y");
  if (FAULT("new") && !strcmp(c->op, "toy.pack"))
    for (size_t i = 0; i < in->count; i++) ((uint32_t *)out)[i] ^= x[i] == 0x1234 && y[i] == 7;
  return status;
}}
"""


def build(folder, *options, flags=""):
    """Returns a function that runs a new suite's harness with some of FAULTY's faults."""
    return build_faulty(generate(folder, SELECT, *options), f"{STRICT} {flags}", FAULTY)


@pytest.fixture(scope="module")
def harness(tmp_path_factory):
    with registered():
        return build(tmp_path_factory.mktemp("harness"), flags=sanitizers())


@pytest.fixture(scope="module")
def library(out):
    (out / "faulty.c").write_text(FAULTY)
    make(out / "c", "shared", f"BACKEND={out}/faulty.c", f"BUILD={out}/faulty")
    return out / "faulty/backend.so"


def write_baseline(path, library, fault):
    options = (SELECT, "--write-baseline", path)
    fpconform("check", library, *options, env={"FAULT": fault}, status=None)
    return f"--baseline={path}"


def verified(folder, printed, status):
    (folder / "log").write_text(printed)
    done = fpconform("verify", folder / "log", "--json", folder / "out.json", status=status)
    return done.stdout, json.loads((folder / "out.json").read_text())["cases"]


@pytest.mark.slow
@pytest.mark.parametrize("wrong", [0, 1])
@pytest.mark.parametrize("board", ["", "firmware/example_board.c"], ids=["hosted", "firmware"])
def test_make_check_and_its_record(toy, out, tmp_path, board, wrong):
    words = (f"BACKEND={HERE}/backend.c", f"FIRMWARE={board}", f"BUILD={tmp_path}", "RECORD=1")
    flags = f"CFLAGS={STRICT} -DWRONG={wrong} -DFPCONFORM_MEMORY=1000000"
    printed = make(out / "c", "check", *words, flags, status=2 * wrong).stdout
    assert totals(printed) == (3 - 3 * wrong, 3 * wrong, 0, 0, RESULTS, 3 * wrong, 0)
    _, cases = verified(tmp_path, printed, wrong)
    assert len(cases) == len(TOYS)
    for case in cases:
        assert_verdict(case, wrong)


def test_a_failure_names_its_place_and_has_its_own_width(harness):
    printed = harness("wrong NaN", 1)
    assert "y = 0x3c00" in printed
    assert f"{TOYS['toy.split'].words}: got 0x0000," in printed
    assert "call 1 (1x4), codes, row 0, column 3: got 0x7d," in printed


def test_the_baseline_of_check_accepts_those_wrong_answers_alone(toy, library, tmp_path):
    start = build(tmp_path, write_baseline(tmp_path / "known.toml", library, "wrong NaN"))
    assert totals(start("wrong NaN", 0))[:5] == (0, 0, 0, 0, 3)
    assert totals(start("wrong", 1))[:5] == (0, 1, 0, 0, 2)
    assert "in some shapes" in start("wrong NaN declines", 1)


@pytest.mark.parametrize(("fault", "status"), [("declines wrong", 1), ("NaN", 1), ("declines", 0)])
def test_a_record_of_several_results_is_judged_as_by_check(
    toy, harness, library, tmp_path, fault, status
):
    _, (case,) = check(library, "--op=toy.split", status=status, env={"FAULT": fault})
    printed = harness(fault, status, "--record", SPLIT)
    assert totals(printed)[4:6] == (case["checked"], case["wrong"])
    assert verified(tmp_path, printed, status)[1] == [case]


@pytest.mark.parametrize(
    ("fault", "reason"),
    [("past", "past the end"), ("before", "before the start"), ("between", "past the end")],
)
def test_each_result_has_guards(toy, harness, tmp_path, fault, reason):
    assert "wrote outside the output" in harness(fault, 3, SPLIT)
    _, (case,) = verified(tmp_path, harness(fault, 3, "--record", SPLIT), 3)
    assert reason in case["reason"]


def test_an_unwritten_second_result_is_wrong_and_in_a_record_an_error(toy, harness, tmp_path):
    places = re.findall(r"call (\d) \S+ (\w+),", harness("unwritten", 1, SPLIT))
    assert places == [(call, "peaks") for call in "0123"]
    _, (case,) = verified(tmp_path, harness("unwritten", 3, "--record", SPLIT), 3)
    assert "unwritten, first at row 2" in case["reason"]


def test_a_record_is_judged_on_the_rows_of_its_release(harness, tmp_path):
    printed = harness("wrong", 1, "--record")
    with registered(GROWN):
        summary, cases = verified(tmp_path, printed, 1)
    for case in cases:
        assert_verdict(case, True)
    assert f"Not tested: {sum(NEW_RESULTS.values())} results of toy." in summary


@pytest.mark.parametrize("before", ["", "wrong"])
def test_a_baseline_covers_the_rows_of_its_release(library, tmp_path, before):
    with registered():
        baseline = write_baseline(tmp_path / "known.toml", library, before)
    with registered(GROWN):
        start = build(tmp_path, baseline)
    start(before, 0)
    printed = start(f"{before} new", 1)
    advice = [line for line in findings(printed) if NEWLY_TESTED in line]
    assert totals(printed)[1] == len(advice) == len(NEW_RESULTS)
    assert all("--write-baseline" in line for line in advice)
    assert NEWLY_TESTED not in start("wrong NaN", 1)
    # Without a known fault, one in the old rows comes first.
    assert (NEWLY_TESTED in start("wrong new", 1)) == bool(before)


@pytest.mark.slow
def test_only_a_baseline_that_lacks_the_new_rows_calls_them_new(library, tmp_path):
    with registered(GROWN):
        assert NEWLY_TESTED not in build(tmp_path)("new", 1)
        start = build(tmp_path, write_baseline(tmp_path / "known.toml", library, "new"))
    start("new", 0)
    assert NEWLY_TESTED not in start("wrong new", 1)
