"""Causes that are seen in a tensor's wrong results, and need no prediction."""

from dataclasses import replace

import numpy as np

from fpconform.families.blocks.switches import Steps
from fpconform.families.blocks.tensors.evidence import BLOCKS, ELEMENTS, Findings
from fpconform.families.blocks.tensors.faults import ANOTHER_SWIZZLE
from fpconform.families.blocks.tensors.operations import operation_of
from fpconform.harness.answers import Expected, Match, judge_results
from fpconform.harness.arrays import Bits
from fpconform.model.cases import Case
from fpconform.model.decimals import float_value, floats
from fpconform.model.exact import decode
from fpconform.model.formats import F32

ALL_NAN = "every scale is NaN, as if none were written"
ZERO_BLOCK = "a block of zeros becomes NaN"
SHORT_BLOCK = "only the short last block of a row is wrong"
OTHER_FLOOR = "the maximum has another floor, so that only the smallest scales are wrong"
IN_BF16 = 'off by no more than steps in bf16 would be (see quantiser_steps = "bf16")'

_MOST_WRONG_ELEMENTS = 0.1  # A share. Under misplaced scales, blocks that allow two may fail.
_FEWEST_MISPLACED = 0.25  # A share of the scales.
_FEWEST_MAXIMA = 3
_FEW_ULPS = 2.0**-21


def blame_patterns(found: Findings) -> None:
    if not found.case.source.is_narrow:
        _blame_nans(found)
        _blame_order(found)
    _blame_short_blocks(found)


def last_resort(found: Findings) -> str | None:
    """What all the wrong results that are left have in common. Any named fault says more."""
    if cause := _changed_maxima(found):
        return cause
    return IN_BF16 if _passes_in_bf16(found) else None


def _changed_maxima(found: Findings) -> str | None:
    """The cause, if the wrong scales come from a floor under the maximum or a constant added."""
    case, calls = found.case, found.calls
    if not any(call.has_wrong_scales for call in calls):
        return None
    maxima = np.concatenate([call.inputs.of_blocks for call in calls], axis=None)
    wrong = np.concatenate([call.left[BLOCKS] for call in calls], axis=None)
    if len(np.unique(maxima[wrong])) < _FEWEST_MAXIMA:
        return None
    got = np.concatenate([call.got[BLOCKS] for call in calls], axis=None)[wrong]
    right = np.concatenate([call.right[BLOCKS].bits for call in calls], axis=None)[wrong]
    are_small = maxima[wrong].max() <= np.median(maxima[maxima != 0])
    if are_small and ((got == got[0]).all() or (right == right[0]).all()):
        return f"{OTHER_FLOOR} (see least_amax)" if case.scale_format == F32 else OTHER_FLOOR
    if case.scale_format == F32 and (added := _added(case, maxima[wrong], got)):
        return f"about {added:.1g} is added to the maximum"
    return None


def _blame_nans(found: Findings) -> None:
    are_all_nan = all(call.nans(BLOCKS).all() for call in found.calls)
    for call in found.calls:
        if are_all_nan:
            found.blame(ALL_NAN, call, BLOCKS)
        elif call.count:
            is_zero = call.inputs.of_blocks == 0
            of_elements = operation_of(call.case).tiling.per_element(is_zero, call.x.shape)
            found.blame(ZERO_BLOCK, call, ELEMENTS, of_elements & call.nans(ELEMENTS))
            found.blame(ZERO_BLOCK, call, BLOCKS, is_zero & call.nans(BLOCKS))


def _blame_order(found: Findings) -> None:
    """Right elements whose scales are all there, but in other places."""
    misplaced = [
        call
        for call in found.calls
        if call.has_wrong_scales
        and call.rejected(ELEMENTS, call.right[ELEMENTS]).mean() <= _MOST_WRONG_ELEMENTS
    ]
    if any(
        call.left[BLOCKS].mean() >= _FEWEST_MISPLACED
        and _has_every_scale(call.right[BLOCKS], call.got[BLOCKS])
        for call in misplaced
    ):
        for call in misplaced:
            found.blame(f"{ANOTHER_SWIZZLE} or order", call, BLOCKS)


def _has_every_scale(right: Expected, got: Bits) -> bool:
    """Whether each allowed range occurs as often as it should."""
    is_open = (right.bits == 0) | (right.match == Match.EITHER.value)
    greatest = np.maximum(right.bits, right.other)[~is_open]
    lows, places, counts = np.unique(right.bits[~is_open], return_index=True, return_counts=True)
    ordered = np.sort(got, axis=None)
    found = np.searchsorted(ordered, greatest[places], "right") - np.searchsorted(ordered, lows)
    return len(lows) >= _FEWEST_MAXIMA and bool((found >= counts).all())


def _blame_short_blocks(found: Findings) -> None:
    """Blame the short last blocks, if no whole block of any call is wrong."""
    length = operation_of(found.case).tiling.columns
    if not length or not any(call.x.shape[1] >= length for call in found.calls):
        return
    for call in found.calls:
        whole = call.x.shape[1] // length
        ends = zip(call.left, (whole * length, whole), strict=False)
        if any(left[:, :end].any() for left, end in ends):
            return
    for call in found.calls:
        for number in range(len(call.parts)):
            found.blame(SHORT_BLOCK, call, number)


def _added(case: Case, maxima: Bits, scales: Bits) -> float | None:
    """The constant by which the maxima that these FP8 scales stand for are over the true ones."""
    meant = floats(decode(F32, scales)) * float_value(case.target, case.target.largest)
    excess = meant - floats(decode(case.source, maxima))
    added = float(np.median(excess))
    return added if added > 0 and (abs(excess - added) <= meant * _FEW_ULPS).all() else None


def _passes_in_bf16(found: Findings) -> bool:
    """Whether steps in bf16 would leave nothing wrong but NaNs that have a cause of their own."""
    profile = found.case.profile
    profile = profile.extend(profile.name, profile.source, quantiser_steps=Steps.BF16)
    case = replace(found.case, profile=profile)
    for call in found.calls:
        answers = case.answers(call.inputs.operands)
        verdicts = judge_results(answers, call.got, case.layout.calls.results)
        for number, verdict in enumerate(verdicts):
            if (verdict.wrong & (call.left[number] | ~call.nans(number))).any():
                return False
    return True
