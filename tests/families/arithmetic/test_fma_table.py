"""The tables of `fma` hold the triples that decide. f64 is exact for the ones counted here."""

import numpy as np
import pytest

import naive
from families.arithmetic.rows import table
from model.probes import every_code, floats, grid, named
from naive import FORMATS, NARROW
from support import one_in

SIGNED = [each for each in NARROW if each.signed]


def terms(src, suite):
    """The product and the addend of each row in which both are finite and neither is zero."""
    values = floats(src, every_code(src))
    x, y, z = (values[codes] for codes in table("fma", src, src, suite).values())
    rows = np.all([np.isfinite(each) & (each != 0) for each in (x, y, z)], 0)
    return x[rows] * y[rows], z[rows]


def is_tie(src, product):
    return np.isin(abs(product), [float(each) for each in grid(src)[1::2]])


def signs(product, addend, rows):
    """The pairs of signs that these rows have."""
    return set(zip(np.sign(product[rows]).tolist(), np.sign(addend[rows]).tolist(), strict=True))


OPPOSITE = {(1, -1), (-1, 1)}
EVERY_PAIR = OPPOSITE | {(1, 1), (-1, -1)}


@pytest.mark.parametrize("suite", ["exhaustive", "smoke"])
@pytest.mark.parametrize("src", one_in(3, SIGNED), ids=named)
def test_it_has_broken_ties_cancellation_and_undone_overflow(src, suite):
    product, addend = terms(src, suite)
    total, largest = product + addend, float(naive.value(src, src.top))
    # Such an addend is under half the product's last place.
    is_far = abs(addend) * 2 ** (src.mantissa_bits + 2) <= abs(product)
    if src.exponent_bits > 2:  # Otherwise no code is that far under a tie.
        assert signs(product, addend, is_tie(src, product) & is_far) == EVERY_PAIR
    assert signs(product, addend, total == 0) == OPPOSITE
    leaves_low_bits = (total != 0) & (abs(total) * 2 ** (src.mantissa_bits + 1) < abs(product))
    assert signs(product, addend, leaves_low_bits) == OPPOSITE
    overflows = abs(product) >= float(naive.value(src, src.top + 1))
    assert signs(product, addend, overflows & (abs(total) <= largest)) == OPPOSITE


@pytest.mark.parametrize("suite", ["exhaustive", "smoke"])
@pytest.mark.parametrize("name", ["f8E5M2", "f8E5M2FNUZ"])
def test_it_has_ties_whose_addend_f32_loses(name, suite):
    product, addend = terms(FORMATS[name], suite)
    is_lost = np.float32(product) + np.float32(addend) == product
    assert signs(product, addend, is_tie(FORMATS[name], product) & is_lost) == EVERY_PAIR
