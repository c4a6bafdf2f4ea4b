"""A wrong scale is one wrong result, and every form counts and digests a block alike."""

import json
from types import SimpleNamespace

import numpy as np
import pytest

from fpconform import InputError, Match, tables
from support import check, fpconform, run, run_pytest
from support.c import generate, make, totals

CASES = {
    "mx": {"op": "mx.encode.floor", "dst": "f8E5M2", "profile": "torchao"},
    "nvfp4": {"op": "nvfp4.encode", "dst": "f4E2M1FN", "profile": "nvfp4"},
}
PYTHON = """
import numpy as np
ANSWERS = {answers!r}
def backend(case, x, tensor_scale=None):
    keys = x if tensor_scale is None else np.column_stack([x, tensor_scale])
    return np.uint8([ANSWERS.get(tuple(key), [0] * (1 + x.shape[1])) for key in keys.tolist()])
"""
C = """
#include <stdint.h>
#include <string.h>
#include "fpconform.h"
static const uint32_t keys[][33] = {keys};
static const uint8_t answers[][33] = {answers};
int fpconform_backend(const fpconform_case *c, const fpconform_inputs *in, void *out) {{
  const uint32_t *x = in->x, *t = in->tensor_scale;
  const size_t size = in->x_per_row;
  (void)c;
  memset(out, 0, in->count * in->out_per_row);
  for (size_t row = 0; row < in->count; row++)
    for (size_t i = 0; i < sizeof keys / sizeof *keys; i++)
      if (!memcmp(keys[i], x + row * size, 4 * size) && (!t || keys[i][size] == t[row]))
        memcpy((uint8_t *)out + row * (size + 1), answers[i], size + 1);
  return 0;
}}
"""


def damaged(want, kind):
    """Answers with right variations and wrong ones, and the places that are to be blamed."""
    got, exact = want.bits.copy(), want.match == Match.EXACT
    # A range around zero holds no code that differs from its end in the second bit.
    judged = exact[:, 0] & np.isin(want.match[:, [1, 5]], (Match.EXACT, Match.WITHIN)).all(axis=1)
    first, second, third = np.flatnonzero(judged & (got[:, 0] != 0x7D))[-3:]
    got[first] ^= 1
    got[second, 0] = 0x7D  # As an element of E5M2 it would be a NaN.
    got[third, [1, 5]] ^= 2
    blamed = {(first, 0), (second, 0), (third, 1), (third, 5)}
    if kind == "mx":
        nan = np.flatnonzero(want.match[:, 0] == Match.ANY_NAN)[0]
        got[nan, 0] = 0x7F
        return got, blamed | {(nan, 0)}
    either = want.match == Match.EITHER
    rows = np.flatnonzero(either[:, 0] & either[:, 1:].any(axis=1))
    mixed, whole = rows[either[rows].sum(axis=1).argsort()[[0, -1]]]
    got[whole] = np.where(either[whole], want.other[whole], got[whole])
    got[mixed, 0] = want.other[mixed, 0]
    return got, blamed | {(mixed, each) for each in np.flatnonzero(either[mixed])[1:]}


@pytest.fixture(scope="module", params=CASES)
def subject(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("quantiser")
    selection = {**CASES[request.param], "src": "f32", "suite": "edges"}
    ((case, operands, want),) = tables(**selection)
    got, blamed = damaged(want, request.param)
    keys = np.column_stack(list(operands.values())).tolist()
    answers = dict(zip(map(tuple, keys), got.tolist(), strict=True))
    (folder / "mine.py").write_text(PYTHON.format(answers=answers))
    braces = str.maketrans("[]", "{}")
    listed = {"keys": str(keys).translate(braces), "answers": str(got.tolist()).translate(braces)}
    (folder / "mine.c").write_text(C.format(**listed))
    select = [f"--{name}={value}" for name, value in selection.items()]
    backend, baseline = f"{folder}/mine.py:backend", folder / "baseline.toml"
    output, (result,) = check(backend, *select, status=1)
    fpconform("check", backend, *select, "--write-baseline", baseline, status=None)
    return SimpleNamespace(**locals())


def test_accepts_blames_a_scale_and_not_its_elements(subject):
    assert set(map(tuple, np.argwhere(~subject.want.accepts(subject.got)))) == subject.blamed


def test_check_says_that_the_scale_is_wrong(subject):
    assert subject.result["wrong"] == len(subject.blamed)
    assert {each["part"] for each in subject.result["failures"]} >= {"the scale", "element 4"}
    value = {"mx": "+0.25", "nvfp4": "+416"}[subject.request.param]
    assert f", the scale\n  got 0x7d ({value}), expected" in subject.output


def test_html_describes_a_block_as_the_terminal_does(subject):
    page = subject.folder / "report.html"
    fpconform("check", subject.backend, *subject.select, "--html", page, status=1)
    block = subject.result["failures"][0]["block"]
    assert block in subject.output
    assert f"<div>{block}</div>" in page.read_text()
    assert "whole x" not in page.read_text()


def test_the_elements_under_a_wrong_scale_are_not_counted_as_checked(subject):
    rows = [row for row, place in subject.blamed if not place]
    specified = subject.want.match != Match.UNSPECIFIED
    unjudged = specified[rows, 1:].sum()
    assert (subject.result["unjudged"], subject.result["checked"]) == (
        unjudged,
        specified.sum() - unjudged,
    )
    assert f"{unjudged} unjudged under wrong scales" in subject.output


def test_pytest_agrees(subject):
    options = ("generate", *subject.select, "--emit=pytest")
    fpconform(*options, "-o", subject.folder / "plain")
    output = run_pytest(subject.folder / "plain/pytest", "--backend", subject.backend, status=1)
    assert f": {len(subject.blamed)} of " in output
    assert ", the scale: got 0x7d" in output
    fpconform(*options, "--baseline", subject.baseline, "-o", subject.folder / "known")
    run_pytest(subject.folder / "known/pytest", "--backend", subject.backend)


@pytest.mark.slow
def test_c_agrees(subject):
    suite = generate(subject.folder / "plain-c", *subject.select)
    make(suite, "harness", f"BACKEND={subject.folder / 'mine.c'}")
    output = run(suite / "build/harness", cwd=suite, status=1).stdout
    assert totals(output)[-3:-1] == (subject.result["checked"], len(subject.blamed))
    assert ", the scale: got 0x7d" in output
    suite = generate(subject.folder / "known-c", *subject.select, "--baseline", subject.baseline)
    make(suite, "check", f"BACKEND={subject.folder / 'mine.c'}")


def test_verify_agrees(subject):
    path, report = subject.folder / f"{subject.case.id}.npz", subject.folder / "verify.json"
    np.savez(path, **subject.operands, result=subject.got)
    for options in (["--any-inputs"], ["--suite=edges"]):
        fpconform("verify", path, *options, "--json", report, status=1)
        (result,) = json.loads(report.read_text())["cases"]
        assert result["wrong"] == len(subject.blamed)
        assert result["unjudged"] == subject.result["unjudged"]
    for digest in ("digest", "unjudged_digest"):
        assert result[digest] == subject.result[digest]


@pytest.mark.parametrize("form", ["csv", "hex"])
def test_a_vector_file_holds_the_scale_and_verifies(subject, form):
    folder = subject.folder / form
    fpconform("generate", *subject.select, f"--emit={form}", "-o", folder)
    path = folder / f"vectors/{subject.case.id}.{form}"
    path.write_text(path.read_text().replace("expected", "result"))
    fpconform("verify", path, "--suite=edges")


def test_an_element_may_not_use_the_scales_width():
    ((_, _, want),) = tables(op="nvfp4.encode", src="f16", suite="edges")
    got = want.bits.copy()
    got[-1, 1] |= 0x10
    with pytest.raises(InputError, match="spare bits"):
        want.accepts(got)
