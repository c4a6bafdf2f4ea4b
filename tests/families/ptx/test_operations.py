"""The ptx.* operations against a plain implementation, right and with planted faults."""

import numpy as np
import pytest

from fpconform import InputError, Match, expected
from fpconform.catalog.registry import build_table, find_case
from fpconform.vectors.coverage import Coverage
from fpconform.vectors.inputs import element_inputs
from naive import FORMATS, NAN
from naive import ptx as naive_ptx
from naive.ptx import SCALED, SM_100A, WIDTHS, case_of
from support import ROOT, check, fpconform, run_pytest, slow

BACKENDS = ROOT / "tests/naive/ptx.py"
IMPORTS = {"PYTHONPATH": ROOT / "tests"}
EDGES = ("--suite=edges", "--op=ptx.*")


@pytest.mark.parametrize("instruction", [name for name in SM_100A if SCALED not in name])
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


@pytest.mark.parametrize("instruction", [slow(name) for name in SM_100A if SCALED in name])
def test_the_model_agrees_on_every_code_under_every_scale_in_both_halves(instruction):
    names = case_of(instruction)
    table = build_table(find_case(*names), Coverage.EXHAUSTIVE)
    x, scale = table.operands["x"], table.operands["scale"]

    codes, scales = naive_ptx.inputs(names.src, x), (scale & 0xFF, scale >> 8)
    for half in (0, 1):
        pairs = np.sort(codes[half] << 8 | scales[half])
        assert np.array_equal(pairs, np.arange(256 << FORMATS[names.src].width))
    assert (codes[0] != codes[1]).all()
    assert (scales[0] != scales[1]).all()

    want = table.answer
    assert np.isin(want.match, [Match.EXACT, Match.ANY_NAN]).all()
    answers = np.where(want.match == Match.ANY_NAN, NAN, want.bits.astype(object))
    rows = zip(x.tolist(), scale.tolist(), strict=True)
    assert answers.tolist() == [naive_ptx.halves(names, *row) for row in rows]


@pytest.mark.parametrize(
    ("op", "src", "x", "scale", "low_and_high"),
    [
        ("scaled", "f4E2M1FN", 0xA7, 0x7E_81, [0x41C0, 0xBF00]),  # -1 / 2, 6 * 4
        ("scaled", "f6E2M3FN", 0x3F_1F, 0xFD_FC, [0x7F70, 0xFF80]),  # -7.5 * 2^126, 7.5 * 2^125
        ("satfinite.scaled", "f6E2M3FN", 0x3F_1F, 0xFD_FC, [0x7F70, 0xFF7F]),
        ("satfinite.scaled", "f8E5M2", 0xFC_7C, 0x00_00, [0x7F7F, 0xFF7F]),  # -Inf, Inf
        ("scaled", "f8E4M3FN", 0x84_0C, 0x00_00, [0x0002, 0x8000]),  # Ties among the subnormals.
        ("relu.scaled", "f6E3M2FN", 0x20_01, 0x7F_00, [0x0004, 0x0000]),  # -0, 2^-4 * 2^-127
    ],
)
def test_known_scaled_values(op, src, x, scale, low_and_high):
    assert expected(f"ptx.cvt.{op}", src, "bf16", [x], scale=[scale]).bits.tolist() == [
        low_and_high
    ]


@pytest.mark.parametrize(
    ("op", "src", "dst", "x", "low_and_high"),
    [
        ("ptx.cvt", "f32", "f8E4M3FN", [0x3F800000, 0xFF800000], [0xFE, 0x38]),  # 1, -Inf
        ("ptx.cvt", "f32", "f4E2M1FN", [0xFFC00000, 0x80000000], [0x8, 0x7]),  # -NaN, -0
        ("ptx.cvt.relu", "f32", "f4E2M1FN", [0xFFC00000, 0x80000000], [0x0, 0x7]),
        ("ptx.cvt", "f16", "f8E5M2", 0x7C00_BC00, [0xBC, 0x7B]),  # Inf, -1
        ("ptx.cvt", "f6E2M3FN", "f16", 0x28_10, [0x4000, 0xBC00]),  # -1, 2
        ("ptx.cvt.relu", "f8E5M2", "f16", 0xFC_7C, [0x7C00, 0x0000]),  # -Inf, Inf
        ("ptx.cvt", "bf16", "f6E3M2FN", 0x7F80_BF80, [0x2C, 0x1F]),  # Inf, -1
        ("ptx.cvt", "f8E5M2", "bf16", 0xFC_3C, [0x3F80, 0xFF80]),  # -Inf, 1
        ("ptx.cvt.satfinite", "f8E5M2", "bf16", 0xFC_3C, [0x3F80, 0xFF7F]),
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
        ("ptx.cvt.scaled", "f8E4M3FN", {}, "does not convert"),
    ],
)
def test_what_ptx_lacks_is_refused(op, dst, options, message):
    with pytest.raises(InputError, match=message):
        expected(op, "f32", dst, [[0, 0]], **options)


def _saturates(op, src, dst):
    if dst != "bf16":
        return dst.startswith("f8")
    return "satfinite" in op and ("scaled" in op or src == "f8E5M2")


@pytest.mark.parametrize(
    ("fault", "shows"),
    [
        slow("swapped_halves", lambda op, src, dst: True),
        slow("no_saturation", _saturates),
        slow("relu_ignored", lambda op, src, dst: "relu" in op),
        slow("fp6_without_gaps", lambda op, src, dst: dst.startswith("f6")),
    ],
)
def test_a_fault_is_caught_in_every_case_that_it_touches(fault, shows):
    _, cases = check(f"{BACKENDS}:{fault}", *EDGES, status=None, env=IMPORTS)
    assert len(cases) == 85
    for each in cases:
        caught = ("fail", "error") if fault == "fp6_without_gaps" else ("fail",)
        allowed = caught if shows(each["op"], each["src"], each["dst"]) else ("pass",)
        assert each["status"] in allowed, each["id"]


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        ("swapped_scales", "wrong scale byte: read the other half's"),
        slow("low_scale_twice", "wrong scale byte: read byte 0"),
        slow("high_scale_twice", "wrong scale byte: read byte 1"),
        slow("scales_ignored", "scale ignored"),
        slow("swapped_codes", None),
        slow("nan_scale_spreads", None),
        slow("least_scale_doubled", None),
    ],
)
def test_a_fault_in_the_scales_is_caught_in_every_scaled_case(fault, cause):
    selection = ("--suite=edges", "--op=ptx.*.scaled")
    _, cases = check(f"{BACKENDS}:{fault}", *selection, status=1, env=IMPORTS)
    assert [each["status"] for each in cases] == ["fail"] * 20
    for each in cases if cause else ():
        assert cause in each["failures"][0]["cause"], each["id"]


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
        ("right", "12 passed"),
        ("swapped_halves", "12 failed"),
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
