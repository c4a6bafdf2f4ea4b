"""`explain` works for every format that a file can declare, and its steps lead to its answer."""

import random
from dataclasses import replace

import pytest

import naive
from base.formats import CORNERS, random_formats
from fpconform.explain.conversion import conversion_lines
from fpconform.explain.reading import read_value
from fpconform.model.cases import plain_case
from fpconform.model.elementwise import EXTF, SCALING_EXTF, TRUNCF
from fpconform.model.formats import F32, F64
from fpconform.model.rounding import DETERMINISTIC

SOME = [*CORNERS, *random_formats(5)]
MANY = [pytest.param(each, marks=pytest.mark.slow) for each in random_formats(60, seed=1)]


def explained(case, value, scale=None):
    """The last text of each label."""
    return dict(conversion_lines(case, value, scale, None))


@pytest.mark.parametrize("narrow", SOME + MANY, ids=lambda narrow: narrow.name)
def test_any_format_as_target_and_source(narrow):
    rng = random.Random(narrow.name)
    grid = naive.Format("grid", narrow.exponent_bits, narrow.mantissa_bits, narrow.bias)
    below, quarters = rng.randrange(narrow.largest), rng.randint(1, 3)
    low, high = naive.value(grid, below), naive.value(grid, below + 1)

    case = replace(plain_case(TRUNCF, F64, narrow), rounding=rng.choice(DETERMINISTIC))
    texts = explained(case, float(low + (high - low) * quarters / 4).hex())
    neighbours = texts["neighbours"].split(" and ")
    assert [text.split()[0] for text in neighbours] == [narrow.hex(below), narrow.hex(below + 1)]
    assert texts["position"].startswith({1: "0.25 ", 2: "halfway", 3: "0.75 "}[quarters])
    assert texts["result"] in neighbours
    assert texts["rounding"].endswith(texts["result"])

    assert read_value(float(high).hex(), narrow) == (below + 1, False)
    texts = explained(plain_case(EXTF, narrow, F64), hex(below + 1))
    assert texts["result"].startswith(F64.hex(read_value(float(high).hex(), F64)[0]))

    # f32 may hold none of the format's values.
    value = rng.choice(["-inf", "nan", "-0", "-3e38", "1e-45", "1"])
    assert "rounding" in explained(plain_case(TRUNCF, F32, narrow), value)
    code, scale = rng.getrandbits(narrow.bits), rng.choice(["0", "127", "254", "255"])
    assert "rounding" in explained(plain_case(SCALING_EXTF, narrow, F32), hex(code), scale)
