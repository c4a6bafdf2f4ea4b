"""Faults in how a block's scale is chosen or applied."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from fpconform.diagnosis.elements import conversion_faults, other_elements
from fpconform.diagnosis.hypothesis import Evidence, Hypothesis
from fpconform.families.blocks.block import Block
from fpconform.families.blocks.mx import MISTAKEN_RULE, SCALE_RULES
from fpconform.harness.answers import Expected, reshape
from fpconform.harness.arrays import Operands
from fpconform.model.cases import Case
from fpconform.model.formats import F32

_F32_ONE = F32.bias << F32.mantissa_bits

RULES = {each.name.removeprefix("mx.scale."): each for each in (*SCALE_RULES, MISTAKEN_RULE)}
"""The scale rules that a backend may be found to follow, by name."""


def _by_rule(rule: Block, seen: Evidence) -> Expected:
    return replace(seen.case, operation=rule).evaluate(seen.rows)


def _with(seen: Evidence, rows: Operands) -> Expected:
    return reshape(seen.case.evaluate({**seen.rows, **rows}), (-1,))


def _negatives_ignored(seen: Evidence) -> Expected:
    x = seen.rows["x"]
    return _with(seen, {"x": np.where(x & seen.case.source.sign_mask, 0, x)})


def _part_ignored(places: slice, seen: Evidence) -> Expected:
    x = seen.rows["x"].copy()
    x[:, places] = 0
    return _with(seen, {"x": x})


def _nans_ignored(seen: Evidence) -> Expected:
    x = seen.rows["x"]
    return _with(seen, {"x": np.where(seen.case.source.nans.holds(x), 0, x)})


def _tensor_scale_ignored(seen: Evidence) -> Expected:
    return _with(seen, {"tensor_scale": np.full_like(seen.rows["tensor_scale"], _F32_ONE)})


def block_faults(case: Case) -> Iterator[Hypothesis]:
    operation = case.operation
    assert isinstance(operation, Block)
    if operation.converts_elements:
        yield from other_elements(case)
        yield from conversion_faults(case)
        return
    whole = partial(Hypothesis, moves_elements=True)
    if operation in SCALE_RULES:
        for name, rule in RULES.items():
            yield whole("scale rule:", name, partial(_by_rule, rule))
    if operation.reduces_to:
        yield whole("the block's maximum ignores", "negative elements", _negatives_ignored)
        yield whole("NaN lost", "", _nans_ignored)
        for name, start in (("its last element", -1), ("its second half", operation.size // 2)):
            predict = partial(_part_ignored, slice(start, None))
            yield whole("the block's maximum ignores", name, predict)
    if operation.has_tensor_scale:
        yield whole("tensor scale ignored", "", _tensor_scale_ignored)
