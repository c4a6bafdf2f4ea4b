"""Finds whether a backend follows a rounding. One written for the default may never look at it."""

from dataclasses import replace
from functools import lru_cache

import numpy as np

from fpconform.audit.calling import Caller
from fpconform.harness.errors import DeclinedError
from fpconform.model.cases import Case
from fpconform.model.grid import UNIT_SCALE, grid_inputs, half_steps, with_neighbours, with_signs

_SEEDS = np.array([0, 0x55555555, 0xAAAAAAAA, 0xFFFFFFFF], np.uint32)


def require_rounding(case: Case, call: Caller) -> None:
    """Raise `DeclinedError` unless the case's rounding changes some answer of the backend's."""
    if not _changes_an_answer(case, call):
        raise DeclinedError(f"its answers for {case.rounding.value} are those of its default")


@lru_cache(maxsize=64)
def _changes_an_answer(case: Case, call: Caller) -> bool:
    source, target = case.source, case.target
    (grid,) = grid_inputs(source, target, half_steps(target), np.array([UNIT_SCALE]))
    x = with_signs(source, with_neighbours(source, grid))
    seeds = {"seed": np.resize(_SEEDS, len(x))} if case.conversion.is_stochastic else {}
    got = call(case, {"x": x, **seeds})
    default = replace(case, rounding=case.operation.roundings_into(target)[0])
    try:
        return not np.array_equal(got, call(default, {"x": x}))
    except DeclinedError:
        return True
