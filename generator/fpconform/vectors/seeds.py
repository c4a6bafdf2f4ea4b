"""Finds the inputs that show whether, and how well, a stochastic rounding reads its seed."""

from itertools import product

import numpy as np

from fpconform.harness.answers import Expected, Match, take
from fpconform.harness.arrays import Bits, Operands, Rows
from fpconform.harness.frequencies import Trials
from fpconform.model.cases import Case
from fpconform.model.grid import UNIT_SCALE, with_signs
from fpconform.model.policy.choices import SeedRule
from fpconform.model.rounding import HALFWAY, Position, locate
from fpconform.vectors import magnitudes
from fpconform.vectors.sweeps import scale_operand

_QUARTER = HALFWAY // 2
_FEWEST_SEEDS = 24  # A unit that hashes its seed agrees on this many once in millions of designs.
_FEWEST_RANDOM_SEEDS = 128


def nearest_tie(case: Case, operands: Operands, answer: Expected) -> int | None:
    """The place of a result that a right unit rounds both ways, if any neighbour is allowed."""
    places, fractions = _open_places(case, operands, answer)
    return int(places[fractions.argmin()]) if len(places) else None


def frequency_trials(case: Case) -> Trials | None:
    """Rows whose results are normal, a quarter, a half and three quarters of the way along.

    There is one for each sign, and they rise from the least normal value to the largest. A unit
    with one random bit gets only the halves.
    """
    if not allows_either(case) or case.layout.wave > 1:
        return None
    source, target = case.source, case.target
    sizes = np.union1d(magnitudes.quarters(source, target), magnitudes.midpoints(source, target))
    codes = with_signs(source, sizes)
    operands = _rows_of(case, codes)
    answer, position = case.evaluate(operands), _position(case, operands)
    is_open = (answer.match.ravel() == Match.EITHER.value) & ~position.tiny
    is_open &= position.below < target.largest

    wanted = (2,) if case.policy.seed_bits == 1 else (1, 2, 3)
    kinds = list(product(wanted, np.split(np.arange(len(codes)), 2)))
    rows, quarters = [], []
    for number, (quarter, of_one_sign) in enumerate(kinds):
        fits = (is_open & (position.fraction == quarter * _QUARTER)).reshape(len(codes), -1)
        found = of_one_sign[fits.any(axis=1)[of_one_sign]]
        if len(found):
            rows.append(found[(len(found) - 1) * number // (len(kinds) - 1)])
            quarters.append(quarter)
    if not rows:
        return None
    chosen = np.array(rows)
    inputs = {name: values[chosen] for name, values in operands.items()}
    return Trials(inputs, take(answer, chosen), np.array(quarters, np.uint8))


def _rows_of(case: Case, codes: Bits) -> Operands:
    """A row for each code, with that code in every element of `x`, under a scale of 1."""
    operands = {}
    for name, column in case.layout.operands.items():
        all_ones = (1 << column.bits) - 1
        values = np.full(len(codes), all_ones, np.uint64)  # A mask then lets every element pass.
        if name == "x":
            values = codes * np.uint64(all_ones // ((1 << case.source.bits) - 1))
        elif name == "scale":
            values //= (1 << case.scale_format.bits) - 1
            values *= scale_operand(case, UNIT_SCALE)
        repeated = values.astype(column.dtype).repeat(column.per_row)
        operands[name] = repeated.reshape(column.shape(len(codes)))
    return operands


def ignores_seeds(case: Case, operands: Operands, answer: Expected, got: Bits) -> bool | None:
    """Whether no input of a table has both of its answers. None if too few seeds were tried.

    It is for results files, where no input can be run again with further seeds.
    """
    inputs = {name: values.ravel() for name, values in case.element_operands(operands).items()}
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
    places = places[fractions > HALFWAY]
    seeds = np.unique(case.element_operands(operands)["seed"].ravel()[places])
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
    if not allows_either(case):
        return np.empty(0, np.intp), np.empty(0, np.uint64)
    position = _position(case, operands)
    wanted = (answer.match.ravel() == Match.EITHER.value) & (position.below < case.target.largest)
    wanted &= (position.fraction >= HALFWAY) & (position.fraction <= HALFWAY + _QUARTER)
    if (wanted & ~position.tiny).any():  # Units differ most on subnormal results.
        wanted &= ~position.tiny
    places = np.flatnonzero(wanted)
    return places, position.fraction[places]


def allows_either(case: Case) -> bool:
    """Whether the case rounds stochastically, with no rule for how the seed picks a neighbour."""
    is_stochastic = case.elements and case.conversion.is_stochastic
    return bool(is_stochastic and case.policy.seed_rule is SeedRule.EITHER)


def _position(case: Case, operands: Operands) -> Position:
    inputs = case.element_operands(operands)
    scale = inputs["scale"].ravel() if "scale" in inputs else None
    return locate(case.conversion.value(inputs["x"].ravel(), scale), case.target)
