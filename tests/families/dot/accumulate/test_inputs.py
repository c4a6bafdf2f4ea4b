"""The rows tell a unit from each that differs by one step of one switch."""

import numpy as np
import pytest

from families.dot.accumulate.units import declared, random_unit
from fpconform.catalog.registry import build_table, find_case
from fpconform.families.dot.accumulate import inputs
from fpconform.families.dot.accumulate.step import largest_exponents, sides
from fpconform.families.dot.accumulate.switches import ALIGNMENTS, TermExponent, UnitSwitches
from fpconform.harness.answers import rejects
from fpconform.model.policy.choices import Flush, Outcome
from fpconform.model.rounding import DETERMINISTIC
from fpconform.vectors.coverage import Coverage
from fpconform.vectors.dice import Dice
from support import slow


def neighbours(case):
    unit = case.policy.of(UnitSwitches)
    bits, result_bits = unit.dot_fraction_bits, unit.result_bits(case.target)
    choices = {
        "dot_fraction_bits": [44] if bits == "exact" else [bits - 1, bits + 1, "exact"],
        "dot_result_bits": {result_bits - 1, min(result_bits + 1, case.target.mantissa_bits)}
        - {result_bits},
        "dot_exponent": TermExponent,
        "dot_alignment": ALIGNMENTS,
        "dot_rounding": DETERMINISTIC,
    }
    for name, values in choices.items():
        yield from ({name: value} for value in values if value != getattr(unit, name))


def differs(case, other, operands):
    got = other.evaluate(operands).bits
    return rejects(case.evaluate(operands), got, case.target.encoding).any()


@pytest.mark.parametrize(
    ("profile", "src", "dst", "coverage"),
    [
        ("ada", "e5m2", "f16", "smoke"),
        ("hopper", "e4m3fn", "f32", "smoke"),
        ("blackwell", "e4m3fn", "f32", "edges"),
    ],
)
def test_each_neighbour_of_a_built_in_unit_fails(profile, src, dst, coverage):
    case = find_case("dot.accumulate", src, dst, profile)
    operands = build_table(case, Coverage(coverage)).operands
    others = [{"flush_inputs": True}, {"flush_outputs": Flush.AFTER_ROUNDING}, {"dot_zero": "ieee"}]
    others += [{"wide_overflow": Outcome.SATURATE}] if dst == "f16" else []
    missed = [
        change
        for change in (*neighbours(case), *others)
        if not differs(case, declared(case, **change), operands)
    ]
    assert not missed


@pytest.mark.parametrize("steps", [[16, 16], [31, 1], [1, 31]])
def test_a_unit_that_adds_its_group_in_two_steps_fails(steps):
    case = find_case("dot.accumulate", "e4m3fn", "f32", "blackwell")
    table = build_table(case, Coverage.SMOKE)
    x, y, total = table.operands.values()
    for some in np.split(np.arange(32), steps[:1]):
        shorter = declared(case, dot_group=len(some))
        total = shorter.evaluate({"x": x[:, some], "y": y[:, some], "addend": total}).bits
    assert rejects(table.answer, total, case.target.encoding).any()


@pytest.mark.parametrize(
    "seed",
    [*map(slow, range(6)), *(pytest.param(seed, marks=pytest.mark.long) for seed in range(6, 100))],
)
def test_a_neighbour_that_passes_also_passes_with_other_random_rows(seed, monkeypatch):
    case = random_unit(seed)
    table = build_table(case, Coverage.EXHAUSTIVE)
    monkeypatch.setattr(inputs, "Dice", lambda own: Dice(1000))
    other_rows = inputs.step_inputs(case, Coverage.EXHAUSTIVE)
    for change in neighbours(case):
        other = declared(case, **change)
        if not rejects(
            table.answer, other.evaluate(table.operands).bits, case.target.encoding
        ).any():
            assert not differs(case, other, other_rows), change


def test_the_rows_have_a_sum_that_needs_65_bits():
    case = declared(
        find_case("dot.accumulate", "e5m2", "f32"), dot_group=4, dot_fraction_bits="exact"
    )
    operands = build_table(case, Coverage.SMOKE).operands
    assert differs(case, declared(case, dot_fraction_bits=63), operands)


def test_the_rows_have_a_sum_that_needs_the_last_carry_bit():
    case = declared(find_case("dot.accumulate", "e4m3fn", "f32"), dot_group=4, dot_fraction_bits=24)
    table = build_table(case, Coverage.SMOKE)
    largest = largest_exponents(case.policy.of(UnitSwitches), *sides(case, table.operands))
    sums = table.answer.bits.view(np.float32)
    over_largest = np.ldexp(np.float64(sums), -largest)[np.isfinite(sums)]
    assert over_largest.min() < -16 < 16 < over_largest.max()
