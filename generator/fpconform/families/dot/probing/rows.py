"""Seeded rows: sparse ones that tell similar units apart, and dense ones that confirm a unit."""

from random import Random

import numpy as np

from fpconform.families.dot.factors import codes_of
from fpconform.families.dot.probing.measuring import Measures
from fpconform.families.dot.probing.product import TILE, Product, RowCodes, Term
from fpconform.harness.arrays import Bits
from fpconform.model.formats import BF16, F32

_MOST_SPARSE_TERMS = 1 << 18
_MOST_SPARSE_ROWS = 8192
_LONGEST_SPARSE = 512
_FACTORS = (1, 1, 1, 1.25, 1.5, 1.75)
_DENSE_LENGTH = 768  # Not the probes' K, since a split of K then moves and a promotion does not.


def cut_rows(product: Product, inner_bits: int) -> RowCodes:
    """A term near the cut, between two that cancel. Any result holds the one bit that is left."""
    depths = range(inner_bits, min(inner_bits + 2, product.reach) + 1)
    sums = [
        {0: large, 1: Term(depth, factor), 2: -large}
        for large in (Term(0), Term(0, 1.5, 1.5))
        for depth in depths
        for factor in (1, 1.5, -1, -1.5)
    ]
    return product.rows(sums, TILE)


def sparse_rows(product: Product, measures: Measures) -> RowCodes:
    """Large terms and one or two small ones near a cut, in the last two steps.

    A bf16 result shows low bits only if the large terms cancel, or lie on one of its ties.
    """
    group = measures.group or TILE
    # The last step needs room, since only its result is seen before another step cuts it.
    lengths = [k for k in range(TILE, _LONGEST_SPARSE + 1, TILE) if k >= 2 * group]
    length = max(lengths, key=lambda k: (k - 1) % group, default=_LONGEST_SPARSE)
    last_step = (length - 1) % group + 1
    random = Random(0)
    sums = []
    for _ in range(min(_MOST_SPARSE_TERMS // group, _MOST_SPARSE_ROWS)):
        terms, in_last_step = _sparse_sum(random, product, measures, last_step)
        start = length - (last_step if in_last_step else 0) - len(terms)
        sums.append(dict(enumerate(terms + in_last_step, start)))
    return product.rows(sums, length)


def _sparse_sum(
    random: Random, product: Product, measures: Measures, last_step: int
) -> tuple[list[Term], list[Term]]:
    """Terms in a random order, and others that follow them from the start of the last step."""
    kind = random.choice(("shown", "cancelled at once", "cancelled later"))
    factor = random.choice((1, 1.5))
    large = Term(0, random.choice((-1, 1)) * factor, factor)
    doublings = 0 if kind == "cancelled at once" else random.randrange(last_step.bit_length())
    terms = [large] * 2**doublings
    carries = doublings + (1 if factor > 1 else 0)  # How far their sum's leading bit has moved up.

    result_bits = measures.carried_bits
    if not measures.group or result_bits == (measures.inner_bits or result_bits):
        result_bits += random.choice((0, random.randint(0, carries + 1)))
    last_place = min(result_bits, F32.mantissa_bits) - carries
    if not measures.group:
        last_place = random.choice((BF16.mantissa_bits, F32.mantissa_bits)) - carries
    cut = measures.inner_bits or random.randint(min(last_place, product.reach), product.reach)
    depths = [last_place + random.choice((0, 1, 1, 1, 2)), cut + random.randint(-1, 2)]
    for depth in random.choice((depths, depths, depths[:1], depths[1:])):
        small = random.choice((-1, 1)) * random.choice(_FACTORS)
        terms.append(Term(min(max(depth, 0), product.reach), small))

    if kind == "cancelled at once":
        terms.append(-large)
    elif kind == "shown" and product.case.target == BF16:
        terms.append(Term(max(BF16.mantissa_bits + 1 - carries, 0), random.choice((-1, 1))))
    random.shuffle(terms)
    return terms, [-large] * 2**doublings if kind == "cancelled later" else []


def dense_matrices(product: Product) -> tuple[Bits, Bits]:
    """`x` and `y` of one call, with Gaussian rows, rows of any codes, and thinned rows of both."""
    random = np.random.default_rng(0)
    size = (2, TILE, _DENSE_LENGTH)
    gaussian = random.normal(0, 2.0 ** (product.top - 2), size)
    any_codes = random.choice(product.magnitudes, size) * random.choice((-1, 1), size)
    values = np.where(random.random((2, TILE, 1)) < 0.5, gaussian, any_codes)
    values *= random.random(size) < random.choice((1, 1, 0.2), (2, TILE, 1))
    # Half of the sums cancel exactly, so that even a bf16 result holds every error of adding.
    x, y = values
    half = _DENSE_LENGTH // 2
    order = random.permutation(half)
    y[:, half:] = y[:, order]
    x[::2, half:] = -x[::2, order]
    return codes_of(product.case.source, x), codes_of(product.case.source, y)
