"""The x86 profiles and operations against a plain implementation, right and with planted faults."""

from dataclasses import astuple

import numpy as np
import pytest

from fpconform import InputError, Match, check_backend, expected
from fpconform.catalog.registry import build_table, find_case
from fpconform.catalog.selection import Selection
from fpconform.model.profiles.profile import OCP
from fpconform.vectors.coverage import Coverage
from naive import x86 as naive_x86
from support import ROOT, fpconform, one_in, refusal, run_pytest

FP8 = ("f8E5M2", "f8E4M3FN")
PROFILES = ("x86", "x86-sat")
FORMS = ("cvtph", "cvt2ph", "cvtbiasph", "cvthf8")
OPS = [f"x86.{form}{masking}" for form in FORMS for masking in ("", ".mask", ".maskz")]


def selected(**options):
    chosen = Selection(**{option: (value,) for option, value in options.items()})
    return [each.case for each in chosen.cases([OCP])]


def exact(want):
    assert (want.match == Match.EXACT).all()
    return want.bits.tolist()


@pytest.mark.parametrize("op", one_in(5, OPS))
def test_the_model_agrees_on_every_length_format_and_saturation(op):
    cases = selected(op=op)
    assert len(cases) == (3 if "cvthf8" in op else 12)
    for case in cases:
        table = build_table(case, Coverage.SMOKE)
        rows = np.random.default_rng(0).permutation(table.rows)[:40]
        operands = {name: values[rows] for name, values in table.operands.items()}
        want = expected(
            *astuple(case.names)[1:4], profile=case.profile.name, index=case.index, **operands
        )
        assert exact(want) == [
            naive_x86.execute(case.names, **{name: each[row] for name, each in operands.items()})
            for row in range(len(rows))
        ]


@pytest.mark.slow
@pytest.mark.parametrize("dst", FP8)
@pytest.mark.parametrize("profile", PROFILES)
def test_the_generic_narrowing_agrees(dst, profile):
    saturating, x = profile == "x86-sat", np.arange(1 << 16)
    want = expected("truncf", "f16", dst, x, profile=profile)
    assert exact(want) == [naive_x86.narrow(dst, each, saturating) for each in x.tolist()]

    x, seed = x[::5], np.random.default_rng(0).integers(1 << 32, size=len(x[::5]))
    want = expected("truncf", "f16", dst, x, profile=profile, rounding="stochastic", seed=seed)
    pairs = zip(x.tolist(), (seed % 256).tolist(), strict=True)
    assert exact(want) == [naive_x86.narrow(dst, each, saturating, bias) for each, bias in pairs]


def test_the_generic_widening_agrees_and_nothing_raises_a_flag():
    codes = range(256)
    want = expected("extf", "e4m3fn", "f16", codes, profile="x86")
    assert exact(want) == [naive_x86.widen(each) for each in codes]
    flags = expected("truncf.flags", "f16", "e4m3fn", [0x7C01, 0x5F41, 0x0001], profile="x86")
    assert exact(flags) == [0, 0, 0]


@pytest.mark.parametrize(
    ("dst", "x", "bias", "result"),
    [
        ("e4m3fn", 0x3C40, 0x7F, 0x38),
        ("e4m3fn", 0x3C40, 0x80, 0x39),
        ("e4m3fn", 0x5F40, 0x80, 0x7F),
        ("e4m3fn", 0xFBFF, 0x00, 0xFF),  # It overflows, though a bias of 0 truncates.
        ("e4m3fn", 0x1400, 0x80, 0x01),
        ("e5m2", 0x7C01, 0x00, 0x7E),
        ("e5m2", 0xFD00, 0xFF, 0xFF),
    ],
)
def test_known_values(dst, x, bias, result):
    operands = {"x": [[x, 0, 0, 0]], "seed": [[bias | 0x5A00, 0, 0, 0]], "old": [[1] * 16]}
    want = expected("x86.cvtbiasph", "f16", dst, profile="x86", **operands)
    assert exact(want) == [[result] + [0] * 63]


def test_it_is_reached_only_on_request():
    def own(**options):
        return {each.operation.name for each in selected(**options)} & set(OPS)

    assert own(suite="smoke") == set()
    assert own(suite="smoke", profile="x86") == own(profile="x86-sat") == set(OPS)
    generic = {each.operation.name for each in selected(profile="x86")} - set(OPS)
    assert generic == {
        op + flags for op in ("extf", "truncf", "convert") for flags in ("", ".flags")
    }
    listed = fpconform("list", "profiles").stdout.splitlines()
    assert [line.split()[1] for line in listed if line.startswith("x86")] == ["second-hand"] * 2


def test_what_x86_lacks_is_refused():
    assert "needs the profile x86" in refusal("list", "cases", "--op=x86.cvtph", "--profile=ocp")
    assert "has only" in refusal("list", "cases", "--op=truncf", "--dst=e2m1", "--profile=x86")
    with pytest.raises(InputError, match="takes 0 to 2"):
        find_case("x86.cvtph", "f16", "e5m2", "x86", index=3)


@pytest.mark.slow
@pytest.mark.parametrize("dst", FP8)
def test_every_input_meets_the_biases_that_decide_it_and_every_bias_meets_every_low_byte(dst):
    case = find_case("x86.cvtbiasph", "f16", dst, "x86", index=2)
    operands = build_table(case, Coverage.EXHAUSTIVE).operands
    x, lanes = (operands[name].view(np.uint16).ravel() for name in ("x", "seed"))
    tested = np.zeros((1 << 16, 256), np.bool_)
    tested[x, lanes & 0xFF] = True
    assert tested[:, [0, 255]].all()
    assert tested[0x3C00:0x3D00].all()
    for code in range(0, 1 << 16, 997):
        answers = [naive_x86.narrow(dst, code, False, bias) for bias in range(256)]
        for bias in np.flatnonzero(np.diff(answers)):
            assert tested[code, bias : bias + 2].all()


@pytest.mark.parametrize("op", ["x86.cvtph", "x86.cvt2ph"])
def test_every_input_is_there(op):
    case = find_case(op, "f16", "e5m2", "x86", index=2)
    x = build_table(case, Coverage.EXHAUSTIVE).operands["x"]
    assert len(np.unique(x.view(np.uint16))) == 1 << 16


def changed(*, op=None, **changes):
    """The right answers to other operands, or of another operation."""

    def backend(case, x, **operands):
        operands["x"] = x
        operands |= {name: change(operands[name]) for name, change in changes.items()}
        names = (op or case.op, case.src, case.dst)
        return expected(*names, profile=case.profile, index=case.index, **operands).bits.view("<u4")

    return backend


def rest_kept(case, x, old):
    words = 2 << case.index
    return np.hstack([changed()(case, x, old=old)[:, :words], old[:, words:]])


@pytest.mark.parametrize(
    ("op", "backend", "cause"),
    one_in(
        4,
        [
            ("x86.cvt2ph", changed(x=lambda x: np.roll(x, x.shape[1] // 2, 1)), "swapped elements"),
            ("x86.cvtph.mask", changed(op="x86.cvtph.maskz"), "cleared, not kept"),
            ("x86.cvtph.maskz", changed(op="x86.cvtph.mask"), "kept, not cleared"),
            ("x86.cvt2ph.mask", changed(mask=lambda mask: mask | ~mask), "mask ignored"),
            ("x86.cvtbiasph", changed(seed=lambda seed: seed >> 8), "odd bytes"),
            ("x86.cvtph", rest_kept, "not zeroed above the result"),
        ],
    ),
)
def test_a_fault_is_caught_at_every_length_and_named(op, backend, cause):
    report = check_backend(backend, suite="edges", op=op, dst="e4m3fn", profile="x86")
    assert [case["status"] for case in report.cases] == ["fail"] * 3
    assert all(cause in case["failures"][0]["cause"] for case in report.cases)


@pytest.mark.slow
def test_the_pytest_form_passes_the_plain_implementation(tmp_path):
    selection = ("--suite=edges", "--op=x86.cvtbiasph.mask", "--dst=e5m2", "--profile=x86")
    fpconform("generate", *selection, "--emit=pytest", "-o", tmp_path)
    backend = f"{ROOT / 'tests/naive/x86.py'}:backend"
    assert "3 passed" in run_pytest(tmp_path / "pytest", "--backend", backend)
