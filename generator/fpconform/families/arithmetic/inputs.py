"""The rows of a table: every code or pair, and for `fma` the triples that decide."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from fpconform.families.arithmetic.lookup import products
from fpconform.harness.arrays import Bits, Operands, distinct, run_starts, thin
from fpconform.model.cases import Case
from fpconform.model.conversion import Conversion
from fpconform.model.exact import FINITE, Exact, decode, plus, times
from fpconform.model.formats import Format
from fpconform.model.policy import Policy
from fpconform.model.rounding import HALFWAY, Position, locate
from fpconform.vectors.coverage import Coverage
from fpconform.vectors.dice import Dice

_RANDOM_ROWS = 1024
_DECIDING_IN_SMOKE = 2048
_PER_KIND = 2
_PIECES = 32  # They keep the temporaries in cache.
_WAY_BITS = 7
_WIDEST_GAP = 40  # Binades between a product and its addend. More tell nothing new.
_HAIR = 1 << 56  # A fraction within this of a threshold is one that few guard bits lose.


def arithmetic_inputs(case: Case, coverage: Coverage) -> Operands:
    source, names = case.source, list(case.layout.operands)
    codes = source.every_code()
    if coverage is Coverage.EXHAUSTIVE and case.operation.has_every_input(case):
        return _crossed(names, [codes, *[_from_one(source)] * (len(names) - 1)])
    specials = special_codes(source)
    parts = [_crossed(names, [specials] * len(names))]
    if coverage is Coverage.SMOKE and len(names) == 1:
        parts = [{"x": codes}]
    elif coverage is Coverage.SMOKE:
        dice = Dice(len(names))
        parts.insert(0, {name: codes[dice.under(len(codes), (_RANDOM_ROWS,))] for name in names})
    if "z" in names and coverage is not Coverage.EDGES:
        deciding = _deciding_triples(source, case.target)
        if coverage is Coverage.SMOKE:
            deciding = {name: thin(rows, _DECIDING_IN_SMOKE) for name, rows in deciding.items()}
        parts.insert(0, deciding)
    if "z" in names and coverage is Coverage.EXHAUSTIVE:
        # The multiplier alone, and the adder alone.
        one, zero = _from_one(source)[:1], np.array([source.negative_zero], source.dtype)
        parts += [_crossed(names, [codes, codes, zero]), _crossed(names, [codes, one, codes])]
    return {name: np.concatenate([part[name] for part in parts]) for name in names}


def special_codes(source: Format) -> Bits:
    """Both ends of each kind of number, one and its neighbours, Inf and each kind of NaN."""
    normal, one, largest = 1 << source.mantissa_bits, _from_one(source)[0], source.largest
    sizes = [0, 1, normal - 1, normal, int(one) - 1, int(one), int(one) + 1, largest - 1, largest]
    sizes += [largest + 1, largest + 2, source.canonical_nan, source.magnitude_mask]
    magnitudes = np.clip(sizes, 0, source.magnitude_mask)
    return distinct(np.append(magnitudes, magnitudes | source.sign_mask)).astype(source.dtype)


def _from_one(source: Format) -> Bits:
    """Every code, starting at one, so that the first failures have ordinary values."""
    one = np.clip(source.bias << source.mantissa_bits, 0, source.largest)
    return np.roll(source.every_code(), -one)


def _crossed(names: Sequence[str], values: Sequence[Bits]) -> dict[str, Bits]:
    """Every combination. The first operand changes fastest."""
    grids = np.meshgrid(*reversed(values), indexing="ij")
    return {name: grid.ravel() for name, grid in zip(names, reversed(grids), strict=True)}


@lru_cache(maxsize=4)
def _deciding_triples(source: Format, target: Format) -> dict[str, Bits]:
    """A few triples of each way in which a product and an addend can meet, in both signs.

    The ways differ in how the product alone would round, in how the sum rounds, and in the gap
    between the two terms. So they have the ties that a far addend breaks, cancellation, and the
    overflow that an addend undoes.
    """
    x, y = _one_pair_for_each_product(source)
    product = times(decode(source, x), decode(source, y))
    (pairs,) = np.nonzero((product.kind == FINITE) & ~product.negative)
    addend = decode(source, source.every_code())
    (addends,) = np.nonzero(addend.kind == FINITE)
    pairs = pairs[np.argsort(abs(product.exponent[pairs]), kind="stable")]  # Ordinary ones first.
    rows, of_product = _crossed(("z", "pair"), (addends, pairs)), _way(product, target)

    def kinds(pair: Bits, z: Bits) -> Bits:
        first, second = product.at(pair), addend.at(z)
        gap = np.clip(first.exponent - second.exponent, -_WIDEST_GAP, _WIDEST_GAP) + _WIDEST_GAP
        ways = of_product[pair] << _WAY_BITS | _way(plus(first, second), target)
        numbers: Bits = (gap << 2 * _WAY_BITS | ways) << 1 | second.negative
        return numbers

    pieces = (np.array_split(rows[name], _PIECES) for name in ("pair", "z"))
    chosen = _some_of_each(np.concatenate(list(map(kinds, *pieces))))
    pair, z = rows["pair"][chosen], rows["z"][chosen].astype(source.dtype)
    triples = {"x": x[pair], "y": y[pair], "z": z}
    if not source.signed:
        return triples
    flips = {"x": source.sign_mask, "y": 0, "z": source.sign_mask}
    return {name: np.append(codes, codes ^ flips[name]) for name, codes in triples.items()}


def _one_pair_for_each_product(source: Format) -> tuple[Bits, Bits]:
    """A random pair from each class of equal products: the one that draws the least number."""
    classes = products(Conversion(source, source, Policy())).classes
    lots = Dice(0).words(classes.shape)
    least = np.full(classes.max() + 1, lots.max())
    np.minimum.at(least, classes, lots)
    winners = np.flatnonzero(lots == least[classes])
    y, x = np.divmod(winners[np.argsort(classes[winners])], 1 << source.bits)
    return x.astype(source.dtype), y.astype(source.dtype)


def _way(value: Exact, target: Format) -> Bits:
    """A number for how a value rounds: its range, its fraction, and whether its code is odd."""
    position = locate(value, target)
    ranges = [
        value.kind != FINITE,
        position.tiny,
        position.below > target.largest,
        position.below == target.largest,
    ]
    size = np.select(ranges, range(1, len(ranges) + 1))
    way: Bits = (size << 3 | _fraction_class(position)) << 1 | (position.below & 1 == 1)
    return way


def _fraction_class(position: Position) -> Bits:
    """A number for the fraction: exact, a hair over, under a tie, a hair under it, and so on."""
    bounds = [1, _HAIR, HALFWAY - _HAIR, HALFWAY, HALFWAY + 1, HALFWAY + _HAIR, 2 * HALFWAY - _HAIR]
    return np.searchsorted(np.array(bounds, np.uint64), position.fraction, side="right")


def _some_of_each(kinds: Bits) -> Bits:
    """The places of some evenly spread rows of each kind, in their order."""
    sorted_kinds, order = np.divmod(np.sort(kinds * len(kinds) + np.arange(len(kinds))), len(kinds))
    starts = run_starts(sorted_kinds)
    counts = np.diff(starts, append=len(kinds))
    shares = np.arange(1, _PER_KIND + 1)
    return distinct(order[starts[:, None] + counts[:, None] * shares // (_PER_KIND + 1)])
