"""An audit works for every format that a file can declare, and its rows test what they say."""

import json
import math
import re
from dataclasses import replace
from fractions import Fraction

import pytest

import naive
from base.formats import CORNERS, own_format, random_formats
from fpconform.audit.cells import fill_cell
from fpconform.audit.edges import generic_edges
from fpconform.audit.fingerprint import infer
from fpconform.audit.matrix import Verdict
from fpconform.audit.probes import observe
from fpconform.catalog.registry import PROFILES, find_profile
from fpconform.model.formats import DRAFT, NARROW
from support import fpconform

F32_VALUES = (Fraction(2) ** -149, naive.value(naive.F32, naive.F32.top))


def answering_by(profile):
    return lambda case, operands: replace(case, profile=profile).evaluate(operands).bits


def f32_holds(size):
    least, largest = F32_VALUES
    if size > largest or size % least:
        return False
    return naive.locate(naive.F32, size)[1] == "on"


def test_each_row_tests_what_its_name_says():
    seen = set()
    with_zero = [each for each in (*NARROW, *DRAFT.values()) if each.has_zero]
    for narrow in (*CORNERS, *with_zero, *random_formats(100)):
        grid = naive.Format("grid", narrow.exponent_bits, narrow.mantissa_bits, narrow.bias)
        values = [naive.value(grid, code) for code in range(narrow.largest + 2)]
        for edge in generic_edges(narrow):
            seen.add(edge.name)
            assert is_as_named(edge, narrow, values), (narrow, edge.name)
    assert {"least normal in", "least normal out", "threshold", "negative", "-NaN in"} <= seen


def is_as_named(edge, narrow, values):
    """`values` are the format's magnitudes, and the first one past its largest."""
    *held, past = values
    if edge.name == "threshold":
        return f32_holds(held[-1]) and f32_holds((held[-1] + past) / 2)
    x = int(edge.operands["x"][0])
    if edge.name == "NaN out":
        return narrow.nans.holds(edge.operands["x"])[0]
    negative, size = naive.decode(naive.F32, x) if edge.case.target == narrow else (False, held[x])
    name = edge.name.removesuffix(f", {edge.case.rounding.value}")
    match name:
        case "overflow" | "-overflow":
            return size >= past and negative == name.startswith("-")
        case "just over":
            return (held[-1] + past) / 2 < size < past
        case "tie, even below" | "tie, odd below":
            below = sum(each < size for each in held) - 1
            parity = "odd" if below % 2 else "even"
            return 2 * size == held[below] + held[below + 1] and parity in edge.name
        case "subnormal in" | "subnormal out":
            return size == held[1] and narrow.mantissa_bits > 0 and f32_holds(size)
        case "least normal in" | "least normal out":
            return size == held[1] and narrow.mantissa_bits == 0 and f32_holds(size)
        case "almost normal":
            normal = 2**narrow.mantissa_bits
            return (values[normal - 1] + values[normal]) / 2 < size < values[normal]
        case "underflow":
            return size == held[1] / 2 and negative == narrow.signed
        case "times scale 0":
            return size > 0 and f32_holds(size / 2**127)
        case "over scale 0":
            return size * 2**127 in held[1:]
        case "times scale 255" | "over scale 255":
            return edge.operands["scale"][0] == 255 and 0 < size < math.inf
    specials = {"+Inf": naive.INF, "-Inf": naive.INF, "-0": 0, "negative": 2}
    return (negative, size) == (
        edge.name.startswith(("-", "neg")),
        specials.get(name, naive.NAN),
    )


def test_only_rows_that_f32_cannot_state_are_left_out():
    def names(bias):
        return {edge.name for edge in generic_edges(own_format(4, 3, bias)) if not edge.optional}

    assert names(-2) == names(20) == names(7)
    assert names(7) - names(40) == {"times scale 0", "over scale 0"}
    specials = {"+Inf", "-Inf", "NaN in", "-0", "NaN out", "times scale 255", "over scale 255"}
    assert names(512) == specials


SOME = [*CORNERS[2:6], *random_formats(2, seed=1)]
MANY = [pytest.param(each, marks=pytest.mark.slow) for each in random_formats(40, seed=2)]


@pytest.mark.parametrize("narrow", SOME + MANY, ids=lambda narrow: narrow.name)
def test_a_right_backend_passes_and_is_recognised(narrow):
    profile = PROFILES["ocp-sat" if narrow.bias % 2 else "ml_dtypes"]
    call = answering_by(profile)
    for edge in generic_edges(narrow):
        verdict = fill_cell(edge, profile, call).verdict
        assert verdict in (Verdict.REQUIRED, Verdict.OPEN), edge.name
        assert verdict is fill_cell(edge, profile, None).verdict, edge.name
    assert not infer(observe(call, [narrow]), call).fingerprint.exceptions


def saved_format(folder, bias):
    path = folder / "own.toml"
    path.write_text(f'exponent_bits=4\nmantissa_bits=3\nbias={bias}\nspecials="nan_all_ones"\n')
    return path


@pytest.mark.parametrize(("bias", "tie"), [(-2, "1.5"), (40, "1.6875*2^-25")])
def test_the_command_takes_a_format_without_the_value_one(tmp_path, bias, tie):
    files = ("--json", tmp_path / "audit.json", "--html", tmp_path / "audit.html")
    fpconform("audit", "--profile", "ocp", "--dst", saved_format(tmp_path, bias), *files)
    (table,) = json.loads((tmp_path / "audit.json").read_text())["tables"]
    inputs = {row["name"]: row["input"] for row in table["rows"]}
    assert inputs["tie, odd below"] == tie


def test_a_written_profile_can_be_read_and_says_how_to_name_the_format(tmp_path):
    own, path = saved_format(tmp_path, 20), tmp_path / "seen.toml"
    (tmp_path / "subject.py").write_text(
        "import fpconform\n"
        "def backend(case, x, **operands):\n"
        "    if (case.op, case.rounding) != ('truncf', 'nearest_even'):\n"
        "        raise NotImplementedError\n"
        f"    return fpconform.expected('truncf', case.src, {str(own)!r}, x).bits\n"
    )
    fpconform("audit", f"{tmp_path}/subject.py:backend", "--dst", own, "--write-profile", path)
    assert "own" not in find_profile(path).overrides
    path.write_text(re.sub(r"(?m)^# (?=\[formats|canonical_nan)", "", path.read_text()))
    assert find_profile(path).overrides["own"] == {"canonical_nan": 0x7F}
