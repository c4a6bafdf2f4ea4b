"""A step's answers agree with fractions."""

import numpy as np
import pytest

import naive
from families.dot.accumulate.units import declared, random_unit
from fpconform import InputError, Match, expected, tables
from fpconform.catalog.registry import build_table, find_case
from fpconform.catalog.selection import Selection
from fpconform.harness.answers import rejects
from fpconform.model.policy.choices import Flush, Outcome
from fpconform.model.profiles.profile import OCP
from fpconform.vectors.coverage import Coverage
from naive import dot
from support import one_in

ONE, INF = 0x3F80_0000, 0x7F80_0000
EXACT_IN_F16 = declared(
    find_case("dot.accumulate", "e5m2", "f16"), dot_group=1, dot_fraction_bits="exact"
)


def terms_of(case, operands, row):
    def factor(name, *place):
        return naive.FORMATS[case.format_of(name).name], int(operands[name][row, *place])

    scales = [factor(name) for name in ("scale", "y_scale") if name in operands]
    products = [[factor("x", k), factor("y", k), *scales] for k in range(operands["x"].shape[1])]
    return [*products, [factor("addend")]]


@pytest.mark.parametrize("seed", one_in(6, range(30)))
def test_a_declared_step_is_that_of_the_naive_model(seed):
    case = random_unit(seed)
    table, settings = build_table(case, Coverage.SMOKE), case.for_backend.settings
    dst = naive.FORMATS[case.target.name]
    unit = {
        "fraction_bits": settings["dot_fraction_bits"],
        "by_operands": settings["dot_exponent"] == "operands",
        "alignment": settings["dot_alignment"],
        "result_bits": settings["dot_result_bits"],
        "rounding": case.rounding.value,
    }
    assert table.checked > 0.8 * table.rows
    assert table.checked == table.rows or "scale" in table.operands
    for row in np.flatnonzero(table.answer.match != Match.UNSPECIFIED)[::2]:
        wanted = naive.encode(dst, dot.step(terms_of(case, table.operands, row), dst, **unit))
        given = {Match.EXACT: table.answer.bits[row], Match.ANY_NAN: naive.NAN}
        assert given[table.answer.match[row]] == wanted, row


def step(case, x, y, addend):
    answer = case.evaluate(
        {"x": np.uint8([[x]]), "y": np.uint8([[y]]), "addend": np.uint16([addend])}
    )
    return answer.bits.item() if answer.match == Match.EXACT else Match(answer.match.item())


@pytest.mark.parametrize(
    ("switches", "row", "wanted"),
    [
        ({}, (0x80, 0x3C, 0x8000), Match.EITHER),
        ({"dot_zero": "ieee"}, (0x80, 0x3C, 0x8000), 0x8000),
        ({"dot_zero": "positive"}, (0x80, 0x3C, 0x8000), 0),
        ({"signed_zero": False}, (0x80, 0x3C, 0x8000), 0),
        ({"dot_zero": "ieee", "signed_zero": "either"}, (0x80, 0x3C, 0x8000), Match.EITHER),
        ({}, (0x7B, 0x7B, 0), 0x7C00),
        ({"wide_overflow": Outcome.SATURATE}, (0x7B, 0x7B, 0), 0x7BFF),
        ({"wide_overflow": Outcome.SATURATE}, (0x7C, 0x7B, 0), 0x7C00),
        ({"wide_overflow": Outcome.SATURATE, "dot_result_bits": 2}, (0x7B, 0x7B, 0), 0x7B00),
        ({"wide_overflow": Outcome.UNSPECIFIED}, (0x7B, 0x7B, 0), Match.UNSPECIFIED),
        ({}, (0x01, 0x3C, 0x0001), 0x0101),
        ({"flush_inputs": True}, (0x01, 0x3C, 0x0400), 0x0400),
        ({"flush_inputs": True}, (0x04, 0x3C, 0x0001), 0x0400),
        ({"flush_outputs": Flush.AFTER_ROUNDING, "dot_zero": "ieee"}, (0x81, 0x3C, 0), 0x8000),
        ({"overrides": {"f16": {"canonical_nan": 0x7FFF}}}, (0x7C, 0, 0), 0x7FFF),
    ],
)
def test_a_step_obeys_the_switches_for_zeros_overflow_and_flushing(switches, row, wanted):
    assert step(declared(EXACT_IN_F16, **switches), *row) == wanted


@pytest.mark.parametrize("op", ["dot.accumulate", "mx.dot.accumulate"])
@pytest.mark.parametrize("profile", ["ada", "hopper", "blackwell"])
def test_the_bound_of_an_undeclared_unit_holds_for_the_declared_ones(op, profile):
    unit = find_case(op, "e5m2", "f32", profile, src2="e4m3fn")
    group = unit.layout.operands["x"].per_row
    table = build_table(
        declared(find_case(op, "e5m2", "f32", src2="e4m3fn"), dot_group=group), Coverage.EDGES
    )
    got = unit.evaluate(table.operands).bits
    assert (table.answer.match == Match.WITHIN).sum() > 1000
    assert not rejects(table.answer, got, unit.target.encoding).any()


def test_a_case_has_its_units_own_rounding_unless_another_is_asked_for():
    def roundings(**options):
        selection = Selection(op=("dot.accumulate",), profile=("hopper",), **options)
        return {(case.target.name, case.rounding.value) for case, _ in selection.cases([OCP])}

    assert roundings() >= {("f32", "toward_zero"), ("f16", "nearest_even")}
    assert len(roundings()) == 3
    assert roundings(dst=("f32",), rounding=("upward",)) == {("f32", "upward")}


def test_expected_takes_rows_of_the_profiles_group():
    x = np.zeros((2, 16), np.uint8)
    x[:, 0] = 0x38, 0x7F
    want = expected("dot.accumulate", "e4m3fn", "f32", x, y=x, addend=ONE + 1, profile="ada")
    assert (want.bits[0], want.match[1]) == (ONE + (1 << 23), Match.ANY_NAN)
    with pytest.raises(InputError, match=r"\(rows, 32\)"):
        expected("dot.accumulate", "e4m3fn", "f32", x, y=x, addend=INF, profile="hopper")


def test_a_group_of_one_is_a_widening_fma_with_rows_of_one(tmp_path):
    profile = tmp_path / "fma.toml"
    profile.write_text('extends = "ocp"\ndot_group = 1\ndot_fraction_bits = "exact"')
    names = {"op": "dot.accumulate", "src": "e5m2", "src2": "e5m2", "dst": "f32"}
    ((_, operands, want),) = tables(**names, profile=profile, suite="edges")
    x, y = ((operands[name].astype(np.uint16) << 8).view(np.float16) for name in "xy")
    assert x.shape == y.shape == (len(want.bits), 1)
    with np.errstate(all="ignore"):  # f32 holds each product exactly.
        got = np.float32(x[:, 0]) * np.float32(y[:, 0]) + operands["addend"].view(np.float32)
    assert want.accepts(got).all()
    assert np.array_equal(expected(**names, profile=profile, **operands).bits, want.bits)
