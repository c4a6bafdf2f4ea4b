"""Answers a long call from a table of every row that can have an answer of its own."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from fpconform.harness.answers import Expected, Match, join, reshape, take
from fpconform.harness.arrays import Bits, Operands, Rows
from fpconform.model.cases import Case
from fpconform.model.conversion import Conversion
from fpconform.model.exact import FINITE, NAN, order_key, times
from fpconform.model.flags import FlagsOf, is_signalling

MOST_COMPUTED = 200_000
"""A longer call is looked up. No table of the suite's is longer."""


class Products(NamedTuple):
    """The pairs of codes, gathered so that those of one class act alike in a multiply-add."""

    classes: Rows
    """The class of each pair, at `y << bits | x`."""

    x: Bits
    y: Bits
    """One pair of each class."""


def looked_up(case: Case, conversion: Conversion, operands: Operands) -> Expected | None:
    if len(operands["x"]) <= MOST_COMPUTED:
        return None
    places, bits = operands["x"], case.source.bits
    if "y" in operands:
        places = operands["y"].astype(np.uint16) << bits | places
    if "z" in operands:
        places = _first_places(conversion).take(places)
        places |= operands["z"]
    return _gathered(_answers(case, conversion), places.astype(np.intp, copy=False))


def with_every_pair(case: Case, conversion: Conversion, addends: range) -> Expected:
    """A multiply-add's `Enumeration`."""
    by_class = reshape(_answers(case, conversion), (-1, 1 << case.source.bits))
    by_addend = Expected(by_class.bits.T, by_class.match.T, by_class.other.T)
    some = take(by_addend, slice(addends.start, addends.stop))
    return reshape(_gathered(some, products(conversion).classes), (-1,))


def _gathered(answers: Expected, places: Rows) -> Expected:
    """The answers at these places of the last axis."""
    bits, match = answers.bits.take(places, -1), answers.match.take(places, -1)
    has_other = answers.match.max() >= Match.EITHER.value
    other = answers.other.take(places, -1) if has_other else np.zeros_like(bits)
    return Expected(bits, match, other)


def every_pair(codes: Bits) -> dict[str, Bits]:
    return {"x": np.tile(codes, len(codes)), "y": codes.repeat(len(codes))}


@lru_cache(maxsize=2)
def products(conversion: Conversion) -> Products:
    source = conversion.source
    pairs = every_pair(source.every_code())
    x, y = conversion.read(pairs["x"]), conversion.read(pairs["y"])
    product = times(x, y)
    # A finite product's key is far from zero. Of any other, a flag may depend on the kinds of the
    # factors, and on whether a NaN signals.
    signals = is_signalling(source, x) | is_signalling(source, y)
    traits = (x.kind, y.kind, product.negative, signals)
    special = np.ravel_multi_index(traits, (NAN + 1, NAN + 1, 2, 2))
    keys = np.where(product.kind == FINITE, order_key(product), special)
    if isinstance(conversion, FlagsOf) and conversion.flags_subnormals:
        keys = 2 * keys + (source.is_subnormal(pairs["x"]) | source.is_subnormal(pairs["y"]))
    _, first, classes = np.unique(keys, return_index=True, return_inverse=True)
    return Products(classes, pairs["x"][first], pairs["y"][first])


@lru_cache(maxsize=1)
def _first_places(conversion: Conversion) -> Bits:
    """For each pair, where its answers with every `z` start."""
    return products(conversion).classes << conversion.source.bits


@lru_cache(maxsize=1)
def _answers(case: Case, conversion: Conversion) -> Expected:
    codes, names = case.source.every_code(), case.layout.operands
    rows = every_pair(codes) if "y" in names else {"x": codes}
    if "z" in names:
        _, x, y = products(conversion)
        rows = {"x": x.repeat(len(codes)), "y": y.repeat(len(codes)), "z": np.tile(codes, len(x))}
    pieces = []
    for start in range(0, len(rows["x"]), MOST_COMPUTED):
        piece = slice(start, start + MOST_COMPUTED)
        pieces.append(case.evaluate({name: values[piece] for name, values in rows.items()}))
    return join(pieces)
