"""`explain` works for every format that a file can declare, and its steps lead to its answer."""

import random
from dataclasses import replace

import pytest

import naive
from base.formats import CORNERS, random_formats
from fpconform.explain.explanation import explain
from fpconform.explain.reading import read_value
from fpconform.explain.rounding import Choice
from fpconform.explain.terminal import conversion_lines, explanation_text
from fpconform.model.cases import plain_case
from fpconform.model.elementwise import EXTF, SCALING_EXTF, TRUNCF
from fpconform.model.formats import F32, F64
from fpconform.model.rounding import DETERMINISTIC

SOME = [*CORNERS, *random_formats(5)]
MANY = [pytest.param(each, marks=pytest.mark.slow) for each in random_formats(60, seed=1)]


def explained(case, value, **options):
    found = explain(case, value, **options)
    return found, "\n".join(explanation_text(found.case, conversion_lines(found)))


@pytest.mark.parametrize("narrow", SOME + MANY, ids=lambda narrow: narrow.name)
def test_any_format_as_target_and_source(narrow):
    rng = random.Random(narrow.name)
    grid = naive.Format("grid", narrow.exponent_bits, narrow.mantissa_bits, narrow.bias)
    below, quarters = rng.randrange(narrow.largest), rng.randint(1, 3)
    low, high = naive.value(grid, below), naive.value(grid, below + 1)

    case = replace(plain_case(TRUNCF, F64, narrow), rounding=rng.choice(DETERMINISTIC))
    found, text = explained(case, float(low + (high - low) * quarters / 4).hex())
    step = found.rounding
    assert (step.inner, 4 * step.way) == (below, quarters), text
    assert found.answer.bits == {Choice.INNER: below, Choice.OUTER: below + 1}[step.choice], text

    assert read_value(float(high).hex(), narrow) == (below + 1, False)
    found, text = explained(plain_case(EXTF, narrow, F64), hex(below + 1))
    assert found.answer.bits == read_value(float(high).hex(), F64)[0], text

    # f32 may hold none of the format's values.
    value = rng.choice(["-inf", "nan", "-0", "-3e38", "1e-45", "1"])
    assert "rounding" in explained(plain_case(TRUNCF, F32, narrow), value)[1]
    code, scale = rng.getrandbits(narrow.bits), rng.choice(["0", "127", "254", "255"])
    assert "rounding" in explained(plain_case(SCALING_EXTF, narrow, F32), hex(code), scale=scale)[1]
