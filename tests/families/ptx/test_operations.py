"""The ptx.* operations against a plain implementation, right and with planted faults."""

import numpy as np
import pytest

from fpconform import InputError, Match, expected
from fpconform.catalog.registry import build_table, find_case
from fpconform.vectors.coverage import Coverage
from fpconform.vectors.inputs import element_inputs
from naive import FORMATS, NAN
from naive import ptx as naive_ptx
from naive.ptx import SM_100A, WIDTHS, case_of
from support import ROOT, check, fpconform, run_pytest, slow

BACKENDS = ROOT / "tests/naive/ptx.py"
IMPORTS = {"PYTHONPATH": ROOT / "tests"}
EDGES = ("--suite=edges", "--op=ptx.*")


@pytest.mark.parametrize("instruction", SM_100A)
def test_the_model_agrees_and_every_input_takes_both_halves(instruction):
    names = case_of(instruction)
    case = find_case(*names)
    x = build_table(case, Coverage.EXHAUSTIVE).operands["x"]

    wanted = element_inputs(case.conversion, Coverage.EXHAUSTIVE)["x"]
    assert names.src == "f32" or len(wanted) == 2 ** FORMATS[names.src].width
    low, high = naive_ptx.inputs(names.src, x.T)
    assert np.array_equal(np.sort(low), np.sort(wanted))
    assert np.array_equal(np.sort(high), np.sort(wanted))
    assert (low != high).all()

    edges = build_table(case, Coverage.EDGES).operands["x"]
    x = np.concatenate([edges, np.random.default_rng(0).permutation(x)[:400]])
    want = expected(*names[:3], x, profile=names.profile, rounding=names.rounding)
    assert np.isin(want.match, [Match.EXACT, Match.ANY_NAN]).all()
    answers = np.where(want.match == Match.ANY_NAN, NAN, want.bits.astype(object))
    assert answers.tolist() == [naive_ptx.halves(names, row) for row in x.tolist()]


@pytest.mark.parametrize(
    ("op", "src", "dst", "x", "low_and_high"),
    [
        ("ptx.cvt", "f32", "f8E4M3FN", [0x3F800000, 0xFF800000], [0xFE, 0x38]),  # 1, -Inf
        ("ptx.cvt", "f32", "f4E2M1FN", [0xFFC00000, 0x80000000], [0x8, 0x7]),  # -NaN, -0
        ("ptx.cvt.relu", "f32", "f4E2M1FN", [0xFFC00000, 0x80000000], [0x0, 0x7]),
        ("ptx.cvt", "f16", "f8E5M2", 0x7C00_BC00, [0xBC, 0x7B]),  # Inf, -1
        ("ptx.cvt", "f6E2M3FN", "f16", 0x28_10, [0x4000, 0xBC00]),  # -1, 2
        ("ptx.cvt.relu", "f8E5M2", "f16", 0xFC_7C, [0x7C00, 0x0000]),  # -Inf, Inf
    ],
)
def test_known_values(op, src, dst, x, low_and_high):
    assert expected(op, src, dst, [x]).bits.tolist() == [low_and_high]


@pytest.mark.parametrize(
    ("op", "dst", "options", "message"),
    [
        ("ptx.cvt", "f8E4M3FN", {"profile": "cuda"}, "always .satfinite"),
        ("ptx.cvt", "f8E4M3FN", {"rounding": "upward"}, "no rounding upward"),
        ("ptx.cvt", "f8E8M0FNU", {"rounding": "nearest_even"}, "use toward_zero, upward"),
        ("ptx.cvt.relu", "f8E8M0FNU", {}, "does not convert"),
    ],
)
def test_what_ptx_lacks_is_refused(op, dst, options, message):
    with pytest.raises(InputError, match=message):
        expected(op, "f32", dst, [[0, 0]], **options)


@pytest.mark.parametrize(
    ("fault", "shows"),
    [
        slow("swapped_halves", lambda op, dst: True),
        slow("no_saturation", lambda op, dst: dst.startswith("f8")),
        ("relu_ignored", lambda op, dst: op == "ptx.cvt.relu"),
        ("fp6_without_gaps", lambda op, dst: dst.startswith("f6")),
    ],
)
def test_a_fault_is_caught_in_every_case_that_it_touches(fault, shows):
    _, cases = check(f"{BACKENDS}:{fault}", *EDGES, status=None, env=IMPORTS)
    assert len(cases) == 31
    for each in cases:
        caught = ("fail", "error") if fault == "fp6_without_gaps" else ("fail",)
        allowed = caught if shows(each["op"], each["dst"]) else ("pass",)
        assert each["status"] in allowed, each["id"]


@pytest.fixture(scope="module")
def suite(tmp_path_factory):
    folder = tmp_path_factory.mktemp("ptx")
    narrow = [name for name in WIDTHS if name.startswith(("f4", "f6E2"))]
    formats = [f"--{side}={name}" for side in ("src", "dst") for name in (*narrow, "f16", "f32")]
    fpconform("generate", *EDGES, *formats, "--emit=pytest", "-o", folder)
    return folder


@pytest.mark.parametrize(
    ("fault", "outcome"),
    [
        ("right", "10 passed"),
        ("swapped_halves", "10 failed"),
        ("bit_above_the_pair", "spare bits"),
        ("bit_in_the_gap", "spare bits"),
    ],
)
def test_the_pytest_form_and_check_read_partly_used_words(suite, fault, outcome):
    backend, spare = f"{BACKENDS}:{fault}", outcome == "spare bits"
    only = ["-k", "f32-f6E2M3FN"] if spare else []
    status = int(fault != "right")
    assert outcome in run_pytest(suite / "pytest", "--backend", backend, *only, status=status)
    if spare:
        output, _ = check(backend, *EDGES, "--dst=f6E2M3FN", status=3, env=IMPORTS)
        assert "spare bits" in output
