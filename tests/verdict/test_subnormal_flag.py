"""In every form, the flag for a subnormal input is judged only under a profile that declares it."""

import sys

import numpy as np
import pytest

from fpconform import check_backend, expected
from support import ROOT, fpconform, run, run_pytest
from support.c import STRICT, generate, make
from support.profiles import profile_file
from verdict.test_flags import LEAST_NOT_TINY, OPTIONS, SELECT, UNIT_IN_C, right, tiny_too_early

SUBNORMAL = 0x20
MODULE = "verdict.test_subnormal_flag"


def flag_of(x):
    return ((x & 0x7C00 == 0) & (x & 0x3FF != 0)) * np.uint8(SUBNORMAL)


def has_the_flag(case, x):
    return right(case, x) | flag_of(x)


def has_it_and_a_fault(case, x):
    return tiny_too_early(case, x) | np.uint8(SUBNORMAL)


# The switches, and the exit status of a unit with the flag and of one without it.
VERDICTS = [
    ({}, 0, 0),
    ({"subnormal_flag": "never"}, 1, 0),
    ({"subnormal_flag": "used"}, 0, 1),
]
verdicts = pytest.mark.parametrize(("switches", "with_flag", "without"), VERDICTS, ids=str)


@verdicts
def test_check_accepts_and_verify(tmp_path, switches, with_flag, without):
    profile, x = profile_file(tmp_path, "f32", switches), np.arange(1 << 16, dtype=np.uint16)
    want = expected("truncf.flags", "f16", "e4m3fn", x, profile=profile)
    path = tmp_path / "truncf.flags-f16-f8E4M3FN-chip-nearest_even.npz"
    for unit, status in ((has_the_flag, with_flag), (right, without)):
        report = check_backend(unit, profile=profile, sweep=True, **SELECT)
        assert [case["wrong"] for case in report.cases] == [2 * 0x3FF * status] * 2
        assert want.accepts(unit(None, x)).all() == (status == 0)
        np.savez(path, x=x, result=unit(None, x))
        for options in ((), ("--any-inputs",)):
            fpconform("verify", path, "--profile", profile, *options, status=status)


@verdicts
def test_the_pytest_suite(tmp_path, switches, with_flag, without):
    select = (*OPTIONS, "--suite=edges", "--profile", profile_file(tmp_path, "f32", switches))
    fpconform("generate", *select, "--emit=pytest", "-o", tmp_path / "out")
    for unit, status in (("has_the_flag", with_flag), ("right", without)):
        run_pytest(tmp_path / "out/pytest", "--backend", f"{__file__}:{unit}", status=status)


@pytest.mark.slow
@verdicts
def test_the_c_suite(tmp_path, switches, with_flag, without):
    profile = profile_file(tmp_path, "f32", switches)
    suite = generate(tmp_path, *OPTIONS, "--suite=edges", "--profile", profile)
    for flag, status in ((SUBNORMAL, with_flag), (0, without)):
        source = UNIT_IN_C.replace("? 0x03 :", f"? 0x03 | (exponent ? 0 : {flag}) :")
        (suite / f"unit{flag}.c").write_text(f"#define TINY_BELOW {LEAST_NOT_TINY}\n{source}")
        for goal in ("check", "sweep"):
            make(suite, goal, f"BACKEND=unit{flag}.c", f"CFLAGS={STRICT}", status=2 * status)


def test_a_summary_says_when_it_was_not_judged(tmp_path):
    words = ("check", f"{__file__}:right", *OPTIONS, "--suite=edges")
    assert "the flag for subnormal inputs" in fpconform(*words).stdout
    profile = profile_file(tmp_path, "f32", {"subnormal_flag": "never"})
    assert "subnormal" not in fpconform(*words, "--profile", profile).stdout


def test_it_hides_no_other_flag_and_a_reproducer_ignores_it(tmp_path):
    report, backend = tmp_path / "report.json", tmp_path / "unit.py"
    backend.write_text(f"from {MODULE} import has_it_and_a_fault as unit")
    env = {"PYTHONPATH": ROOT / "tests"}
    done = fpconform("check", f"{backend}:unit", *OPTIONS, "--json", report, status=1, env=env)
    assert "flags follow tininess = before_rounding" in done.stdout
    (tmp_path / "fault.py").write_text(fpconform("reproduce", report, "--as=python").stdout)
    run(sys.executable, tmp_path / "fault.py", status=1, env=env)
    backend.write_text(f"from {MODULE} import right\nunit = lambda *call: right(*call) | 0x20")
    run(sys.executable, tmp_path / "fault.py", env=env)


@pytest.mark.parametrize("profile", ["arm", "x86"])
def test_a_processor_that_has_such_a_flag_must_not_raise_it_in_fp8_conversions(profile):
    want = expected("truncf.flags", "f16", "e4m3fn", [0x0001], profile=profile)
    assert not want.accepts(want.bits | SUBNORMAL).any()


def test_explain_names_the_flag_and_the_switch(tmp_path):
    profile = profile_file(tmp_path, "f32", {"subnormal_flag": "used"})
    text = fpconform("explain", "extf.flags", "e5m2", "f32", "0x01", "--profile", profile).stdout
    assert "subnormal_flag = used" in text
    assert "result      0x20 (subnormal input)" in text
