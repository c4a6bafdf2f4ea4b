"""The faults of a whole quantiser: those of its two steps, and of steps that disagree."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from fpconform.diagnosis.hypothesis import Evidence, Hypothesis
from fpconform.families.blocks import nvfp4
from fpconform.families.blocks.block import Block, largest_magnitude
from fpconform.families.blocks.faults.scales import RULES
from fpconform.families.blocks.quantiser import Quantiser, side_by_side
from fpconform.harness.answers import Expected, Match, choose, reshape, take
from fpconform.harness.arrays import Bits
from fpconform.model.encode import encode
from fpconform.model.exact import decode, over, times
from fpconform.model.formats import F8E8M0FNU
from fpconform.model.registers import exactly
from fpconform.model.tolerance import within_ulps

_SCALE, _ELEMENTS = np.s_[:, 0], np.s_[:, 1:]


def _blocks(seen: Evidence) -> tuple[Expected, Bits, Bits]:
    shape = (len(seen.rows["x"]), -1)
    return reshape(seen.right, shape), seen.got.reshape(shape), seen.wrong.reshape(shape)


def scale_part(quantiser: Quantiser, seen: Evidence) -> Evidence:
    right, got, wrong = _blocks(seen)
    case = quantiser.scale_case(seen.case)
    return Evidence(case, seen.rows, take(right, _SCALE), got[_SCALE], wrong[_SCALE])


def element_part(quantiser: Quantiser, seen: Evidence) -> Evidence:
    """The elements, under the backend's scale wherever that is a right one."""
    right, got, wrong = _blocks(seen)
    rows = {**seen.rows, "scale": np.where(wrong[_SCALE], right.bits[_SCALE], got[_SCALE])}
    case = quantiser.element_case(seen.case)
    elements = take(right, _ELEMENTS)
    # A range may span the answers under two scales.
    elements = choose(elements.match == Match.WITHIN.value, case.evaluate(rows), elements)
    return Evidence(case, rows, elements, got[_ELEMENTS], wrong[_ELEMENTS])


def with_scales(seen: Evidence, scales: Expected) -> Expected:
    return reshape(side_by_side(scales, take(_blocks(seen)[0], _ELEMENTS)), (-1,))


def with_elements(seen: Evidence, elements: Expected) -> Expected:
    right, got, wrong = _blocks(seen)
    # Where two scales are right, a prediction is for the backend's.
    scales = choose(wrong[_SCALE], take(right, _SCALE), exactly(got[_SCALE]))
    return reshape(side_by_side(scales, reshape(elements, (len(got), -1))), (-1,))


def _as_given(seen: Evidence, predicted: Expected) -> Expected:
    """Of two answers that a hypothesis allows, it claims the one that the backend gave."""
    either = predicted.match == Match.EITHER.value
    bits = np.where(either & (seen.got == predicted.other), seen.got, predicted.bits)
    return choose(either, seen.right_except(either, bits), predicted)


def _under(seen: Evidence, scale: Bits) -> Expected:
    return _as_given(seen, seen.evaluate(scale=scale.astype(np.uint8)))


def _unrounded_scale(seen: Evidence) -> Expected:
    source, element = seen.case.source, seen.case.target
    maxima = largest_magnitude(source, seen.rows["x"]).repeat(seen.rows["x"].shape[1])
    largest = decode(element, np.full(len(maxima), element.largest, element.dtype))
    value = over(times(decode(source, seen.x), largest), decode(source, maxima))
    narrow = partial(encode, target=element, policy=nvfp4.CLAMPING, rounding=seen.case.rounding)
    answers = within_ulps(value, narrow)
    predicted, scale = _as_given(seen, answers), seen.operands["scale"]
    # NVFP4's scale may have been clamped before it was rounded.
    at_an_end = (scale <= nvfp4.LEAST_SCALE_CODE) | (scale == seen.case.scale_format.largest)
    is_spared = at_an_end & seen.case.scale_format.has_zero & (predicted.bits != seen.got)
    return seen.right_except((maxima != 0) & ~is_spared, predicted)


def _shifted_scale(shift: int, seen: Evidence) -> Expected:
    return _under(seen, np.clip(seen.rows["scale"].astype(int) + shift, 0, F8E8M0FNU.largest))


def _scale_of_rule(rule: Block, seen: Evidence) -> Expected:
    return _under(seen, replace(seen.case, operation=rule).evaluate({"x": seen.rows["x"]}).bits)


def _clamped_scale(seen: Evidence) -> Expected:
    return _under(seen, np.maximum(seen.rows["scale"], nvfp4.LEAST_SCALE_CODE))


def _unclamped_scale(seen: Evidence) -> Expected:
    maxima = largest_magnitude(seen.case.source, seen.rows["x"])
    scale = nvfp4.unclamped_scale(seen.case, maxima, seen.rows["tensor_scale"]).bits
    stored = seen.rows["scale"]
    return _under(seen, np.where(stored == nvfp4.LEAST_SCALE_CODE, scale, stored))


def disagreements(quantiser: Quantiser) -> Iterator[Hypothesis]:
    """Hypotheses for `element_part`."""
    other = partial(
        Hypothesis, "elements made with another scale than the stored one:", moves_elements=True
    )
    yield other("the unrounded one", _unrounded_scale)
    if quantiser == nvfp4.ENCODE:
        yield other("the clamped one", _clamped_scale)
        yield other("the unclamped one", _unclamped_scale)
        return
    yield other("half of it", partial(_shifted_scale, -1))
    yield other("twice it", partial(_shifted_scale, 1))
    for name, rule in RULES.items():
        yield other(f"that of the rule {name}", partial(_scale_of_rule, rule))
