"""An audit does not exit with 0 for a backend that broke, was wrong or answered nothing."""

import json
import os
from pathlib import Path

import numpy as np
import pytest

from fpconform import expected
from fpconform.model.policy import SWITCHES
from support import ROOT, fpconform


def right(case, x, **operands):
    if (case.op, case.src, case.dst) != ("truncf", "f32", "f8E5M2"):
        raise NotImplementedError
    return expected(case.op, case.src, case.dst, x, rounding=case.rounding, **operands).bits


def breaks(case, x, **operands):
    if os.environ["ON"] in (case.op, case.rounding):
        if os.environ["HOW"] == "exit":
            os._exit(0)
        return {}["missing"] if os.environ["HOW"] == "raise" else x[:1]
    return right(case, x, **operands)


def declines(case, x, **operands):
    raise NotImplementedError


def wrong_between_the_edges(case, x, **operands):
    return np.where(x == 0x41200000, 0, right(case, x, **operands))


def wrong_under_one_seed(case, x, **operands):
    return np.where(operands.get("seed") == 0xFFFFFFFF, 0, right(case, x, **operands))


def ignores_the_operation(case, x, **operands):
    if (case.src, case.dst, list(operands)) != ("f8E5M2", "f16", []):
        raise NotImplementedError
    return x.astype(np.uint16) << 8


def records_settings(case, x, **operands):
    record([(None, case)], "call")
    return right(case, x, **operands)


def record(calls, name="prepare"):
    Path(os.environ["FOLDER"], name).write_text(json.dumps(list(calls[0][1].settings)))


records_settings.fpconform_prepare = record


def audit(*names, options=(), **how):
    backends = [f"{__file__}:{name}" for name in names]
    return fpconform("audit", *backends, "--dst=e5m2", *options, **how).stdout


@pytest.mark.parametrize(
    ("on", "how"),
    [
        ("to_odd", "exit"),
        ("to_odd", "raise"),
        ("truncf.flags", "exit"),
        ("truncf.flags", "raise"),
        ("truncf.flags", "too few"),
    ],
)
def test_breaking_under_any_rounding_or_on_flags_is_an_error(on, how):
    env = {"ON": on, "HOW": how, "PYTHONPATH": ROOT / "tests"}
    printed = audit("breaks", status=3, env=env, process=how == "exit")
    (error,) = (line for line in printed.splitlines() if line.startswith("  ERROR"))
    assert on in error
    assert "nearest: " in printed  # The other calls were still made.


def test_a_backend_that_takes_flags_for_the_conversion_is_broken():
    assert "ERROR extf.flags" in audit("ignores_the_operation", status=3)


def test_a_forbidden_answer_under_another_rounding_fails():
    printed = audit("wrong_under_one_seed", status=1)
    assert "0 forbidden" in printed
    assert "with seed 0xffffffff gives +0" in printed


def test_a_named_backend_that_declines_everything_does_not_pass_beside_another():
    assert "ERROR" not in audit("right")
    assert "ERROR nothing was checked" in audit("right", "declines", status=3)


def test_a_worker_gives_the_backend_every_switch(tmp_path):
    audit("records_settings", env={"FOLDER": tmp_path, "PYTHONPATH": ROOT / "tests"}, process=True)
    for name in ("prepare", "call"):
        settings = json.loads((tmp_path / name).read_text())
        assert "accumulator_bits" in settings
        assert settings == list(SWITCHES)


def test_a_forbidden_answer_to_a_probe_fails(tmp_path):
    files = (f"--json={tmp_path}/a.json", f"--html={tmp_path}/a.html")
    printed = audit("wrong_between_the_edges", options=files, status=1)
    assert "0 forbidden" in printed
    assert "ocp forbids these answers" in printed
    (column,) = json.loads((tmp_path / "a.json").read_text())["columns"]
    assert [each["first"] for each in column["forbidden"]] == ["0x41200000"]
    assert "Some answers are forbidden" in (tmp_path / "a.html").read_text()
