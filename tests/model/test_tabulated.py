"""Large calls are answered from a table. Their answers are those of small calls."""

from itertools import cycle, product

import numpy as np
import pytest

from fpconform import expected
from fpconform.catalog.registry import find_case
from fpconform.model.tabulated import tabulated_answers
from model import probes
from model.probes import named
from naive import F32, NARROW, PROFILES, ROUNDINGS, WIDE
from support import one_in

LARGE = 2**17 + 1001  # Ends in a part of a chunk.


def assert_large_equals_small(op, src, dst, x, **options):
    small = expected(op, src.name, dst.name, x, **options)
    rows = np.resize(np.arange(len(x)), LARGE)
    large = expected(op, src.name, dst.name, x[rows], **options)
    for part in ("bits", "match", "other"):
        assert getattr(large, part).dtype == getattr(small, part).dtype
        assert np.array_equal(getattr(large, part), getattr(small, part)[rows]), options


@pytest.mark.parametrize(("src", "dst"), one_in(5, product(WIDE, NARROW)), ids=named)
def test_narrowing(src, dst):
    random = probes.seeded(src.name, dst.name)
    x = np.append(probes.boundary_inputs(src, dst), probes.random_codes(src, random, 4000))
    for rounding, profile in zip(ROUNDINGS, cycle(random.permutation(PROFILES))):
        assert_large_equals_small("truncf", src, dst, x, profile=str(profile), rounding=rounding)


@pytest.mark.parametrize("src", NARROW, ids=named)
def test_narrow_sources(src):
    for op, dst in (("extf", WIDE[3]), ("convert", NARROW[NARROW.index(src) - 1])):
        assert_large_equals_small(op, src, dst, probes.every_code(src))


@pytest.mark.parametrize(
    ("op", "operands"),
    [("scaling_truncf", {"scale": 3}), ("truncf", {"rounding": "stochastic", "seed": 1})],
)
def test_scales_and_seeds_are_not_dropped(op, operands):
    assert_large_equals_small(
        op, F32, NARROW[0], probes.boundary_inputs(F32, NARROW[0]), **operands
    )


@pytest.mark.parametrize(("src", "dst"), list(product(WIDE, NARROW)), ids=named)
def test_calls_of_this_size_do_use_the_table(src, dst):
    conversion = find_case("truncf", src.name, dst.name).conversion
    assert tabulated_answers(conversion, np.zeros(LARGE, probes.unsigned(src))) is not None
