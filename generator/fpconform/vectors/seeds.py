"""Finds the results that show whether a stochastic rounding reads its seed at all."""

import numpy as np

from fpconform.harness.answers import Expected, Match
from fpconform.harness.arrays import Bits, Operands, Rows
from fpconform.model.cases import Case
from fpconform.model.policy.choices import SeedRule
from fpconform.model.rounding import locate

_HALF = 1 << 63
_FEWEST_SEEDS = 24  # A unit that hashes its seed agrees on this many once in millions of designs.
_FEWEST_RANDOM_SEEDS = 128


def nearest_tie(case: Case, operands: Operands, answer: Expected) -> int | None:
    """The place of a result that a right unit rounds both ways, if any neighbour is allowed."""
    places, fractions = _open_places(case, operands, answer)
    return int(places[fractions.argmin()]) if len(places) else None


def ignores_seeds(case: Case, operands: Operands, answer: Expected, got: Bits) -> bool | None:
    """Whether no input of a table has both of its answers. None if too few seeds were tried.

    It is for results files, where no input can be run again with further seeds.
    """
    inputs = {
        name: values.ravel()
        for name, values in case.operation.element_operands(case, operands).items()
    }
    seeds = inputs.pop("seed")
    either = np.flatnonzero(answer.match == Match.EITHER.value)
    rows = np.column_stack([values[either] for values in inputs.values()])
    with_answers = np.column_stack([rows, got.ravel()[either]])
    if len(np.unique(with_answers, axis=0)) > len(np.unique(rows, axis=0)):
        return False
    places, _ = _open_places(case, operands, answer)
    return True if len(np.unique(seeds[places])) >= _FEWEST_SEEDS else None


def rounds_one_way(case: Case, operands: Operands, answer: Expected, got: Bits) -> bool:
    """Whether many seeds, varied in every bit, all round the same way. No input need repeat."""
    places, fractions = _open_places(case, operands, answer)
    places = places[fractions > _HALF]
    seeds = np.unique(case.operation.element_operands(case, operands)["seed"].ravel()[places])
    if len(seeds) < _FEWEST_RANDOM_SEEDS:
        return False
    constant_bits = ~np.bitwise_or.reduce(seeds ^ seeds[0])
    if constant_bits:
        return False
    return len(np.unique(got.ravel()[places] == answer.bits.ravel()[places])) == 1


def _open_places(case: Case, operands: Operands, answer: Expected) -> tuple[Rows, Bits]:
    """The results from halfway to three quarters between two finite values, and how far they are.

    Where the profile has a rule for seeds there are none: its exact answers test them.
    """
    conversion = case.conversion
    if not conversion.is_stochastic or conversion.policy.seed_rule is not SeedRule.EITHER:
        return np.empty(0, np.intp), np.empty(0, np.uint64)
    inputs = case.operation.element_operands(case, operands)
    scale = inputs["scale"].ravel() if "scale" in inputs else None
    position = locate(conversion.value(inputs["x"].ravel(), scale), case.target)
    wanted = (answer.match.ravel() == Match.EITHER.value) & (position.below < case.target.largest)
    wanted &= (position.fraction >= _HALF) & (position.fraction <= _HALF + _HALF // 2)
    if (wanted & ~position.tiny).any():  # Units differ most on subnormal results.
        wanted &= ~position.tiny
    places = np.flatnonzero(wanted)
    return places, position.fraction[places]
