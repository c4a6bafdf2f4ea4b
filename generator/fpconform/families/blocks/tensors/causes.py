"""Names the causes of wrong tensors: first faults of place, and then those of single blocks."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from fpconform.diagnosis.causes import Diagnosis
from fpconform.families.blocks.switches import Steps
from fpconform.families.blocks.tensors.as_rows import causes_in_rows
from fpconform.families.blocks.tensors.explain import block_text, element_text
from fpconform.families.blocks.tensors.faults import (
    ANOTHER_SWIZZLE,
    Fault,
    Inputs,
    likely_faults,
)
from fpconform.families.blocks.tensors.operations import operation_of
from fpconform.harness.answers import Expected, Match, differ, judge_results, rejects
from fpconform.harness.arrays import Bits, Mask
from fpconform.harness.calls import Call
from fpconform.harness.intervals import matrix_place
from fpconform.harness.returned import SCALES
from fpconform.model.cases import Case
from fpconform.vectors.table import Table

ZERO_BLOCK = "a block of zeros becomes NaN"
SHORT_BLOCK = "only the short last block of a row is wrong"
IN_BF16 = 'a step is rounded to bf16 (see quantiser_steps = "bf16")'

_MOST_SEARCHES = 4
_SEARCHED_SIZE = 1 << 15  # In elements. Smaller calls tell fewer faults apart, and larger are slow.
_LEAST_CONFIRMED_SHARE = 0.9  # Of what a fault predicts. A second fault may spoil the rest.
_LEAST_EXPLAINED_SHARE = 0.5  # Of the wrong results, in the call on which a fault is found.
_FEWEST_CONFIRMED = 3  # In all the calls.


class _Call:
    """A call, and what the backend made of it. Its lists have a matrix for each result."""

    def __init__(self, table: Table, call: Call, got: Bits, left: Mask) -> None:
        self.case, self.parts, self.inputs = (
            table.case,
            call.parts,
            Inputs(table.case, call.operands),
        )
        self.x = call.operands["x"]
        self.right = [part.answer(table.answer) for part in call.parts]
        self.got = [part.of(got) for part in call.parts]
        self.left = [part.of(left) for part in call.parts]
        """The wrong results that have no cause yet, as views of the table's."""

    @property
    def count(self) -> int:
        return sum(int(left.sum()) for left in self.left)

    @property
    def is_answered(self) -> bool:
        return any((right.match != Match.UNSPECIFIED.value).any() for right in self.right)

    def rejected(self, number: int, answer: Expected) -> Mask:
        return rejects(answer, self.got[number], self.parts[number].layout.encoding)


class _Fit(NamedTuple):
    explained: list[tuple[_Call, int, Mask]]
    """The wrong places that it explains, each with its call and the number of its result."""

    confirmed: int = 0
    """The results that came out as the fault says, and not as they should. Unjudged ones count."""

    @property
    def size(self) -> int:
        return sum(int(results.sum()) for _, _, results in self.explained)


class _Findings:
    def __init__(self, wrong: Mask) -> None:
        self.left = wrong.copy()
        self.causes: dict[str, Mask] = {}

    def blame(self, cause: str, call: _Call, number: int, results: Mask) -> None:
        explained = self.causes.setdefault(cause, np.zeros_like(self.left))
        call.parts[number].of(explained)[results & call.left[number]] = True
        call.left[number][results] = False


def diagnose(table: Table, got: Bits, intervals: Bits, listed: Sequence[int]) -> list[Diagnosis]:
    found = _Findings(intervals != 0)
    calls = [_Call(table, call, got, found.left) for call in table.calls]
    calls = [call for call in calls if call.is_answered]
    with np.errstate(all="ignore"):
        _search(table.case, calls, found)
    _blame_zero_blocks(calls, found)
    _blame_order(calls, found)
    _blame_short_blocks(calls, found)
    explained = (intervals != 0) & ~found.left
    in_rows = causes_in_rows(table, got, np.where(found.left, intervals, 0), explained, listed)

    places = np.flatnonzero(intervals)
    firsts = places[np.searchsorted(intervals[places], listed)]
    diagnoses = []
    is_unnamed = found.left.any() and not all(in_rows)
    in_bf16 = [IN_BF16] if is_unnamed and _passes_in_bf16(calls) else []
    for first, own in zip(firsts.tolist(), in_rows, strict=True):
        causes = [cause for cause, results in found.causes.items() if results[first]]
        diagnoses.append(Diagnosis(tuple(causes or own or in_bf16), _detail(table, got, first)))
    return diagnoses


def _detail(table: Table, got: Bits, first: int) -> str:
    place = matrix_place(table.calls, first)
    call = table.calls[place.call]
    if place.result == SCALES:
        return block_text(table.case, call.operands, place.row, place.column)
    scales = call.parts[-1].of(got) if place.result else call.operands["scale"]
    return element_text(table.case, call.operands, scales, place.row, place.column)


def _search(case: Case, calls: Sequence[_Call], found: _Findings) -> None:
    """Try every fault on a few calls. Of those that fit one, take the one that all fit best."""
    faults = list(likely_faults(case))
    waiting = sorted(calls, key=lambda call: abs(np.log(call.x.size / _SEARCHED_SIZE)))
    for _ in range(_MOST_SEARCHES):
        if not (waiting := [call for call in waiting if call.count]):
            return
        searched = waiting.pop(0)
        fits = [
            (cause, _fit(fault, calls))
            for cause, fault in faults
            if _fit(fault, [searched]).size >= _LEAST_EXPLAINED_SHARE * searched.count
        ]
        cause, best = max(fits, key=lambda pair: pair[1].confirmed, default=("", _Fit([])))
        for call, number, results in best.explained if best.confirmed >= _FEWEST_CONFIRMED else ():
            found.blame(cause, call, number, results)


def _fit(fault: Fault, calls: Sequence[_Call]) -> _Fit:
    """Each result fits or not by itself, since a kernel may store one scale and use another."""
    confirmed, refuted, changed = Counter[int](), Counter[int](), []
    for call in calls:
        for number, predicted in enumerate(fault(call.inputs)):
            if predicted is None:
                continue
            right = call.right[number]
            differs = differ(predicted, right)
            # An open block's scale fits nearly anything.
            claimed = differs & (predicted.match != Match.UNSPECIFIED.value)
            if call.parts[number].name == SCALES:
                claimed &= (predicted.match != Match.WITHIN.value) | (predicted.bits != 0)
            missed = call.rejected(number, predicted)
            confirmed[number] += int((claimed & ~missed & call.rejected(number, right)).sum())
            refuted[number] += int((claimed & missed).sum())
            changed.append((call, number, differs & call.left[number]))
    fitting = {
        number: count
        for number, count in confirmed.items()
        if count and count >= _LEAST_CONFIRMED_SHARE * (count + refuted[number])
    }
    return _Fit([own for own in changed if own[1] in fitting], sum(fitting.values()))


def _blame_zero_blocks(calls: Sequence[_Call], found: _Findings) -> None:
    for call in calls:
        if call.count and len(call.parts) > 1:
            is_zero = call.inputs.of_blocks == 0
            of_elements = operation_of(call.case).tiling.per_element(is_zero, call.x.shape)
            for number, places in enumerate((of_elements, is_zero)):
                is_nan = call.parts[number].layout.nans.holds(call.got[number])
                found.blame(ZERO_BLOCK, call, number, places & is_nan)


def _blame_short_blocks(calls: Sequence[_Call], found: _Findings) -> None:
    """Only if no whole block of any call is wrong."""
    length = operation_of(calls[0].case).tiling.columns
    if not length or not any(call.x.shape[1] >= length for call in calls):
        return
    for call in calls:
        whole = call.x.shape[1] // length
        ends = zip(call.left, (whole * length, whole), strict=False)
        if any(left[:, :end].any() for left, end in ends):
            return
    for call in calls:
        for number, left in enumerate(call.left):
            found.blame(SHORT_BLOCK, call, number, left.copy())


def _blame_order(calls: Sequence[_Call], found: _Findings) -> None:
    """Right elements whose scales are all there, but in other places."""
    misplaced = [
        call
        for call in calls
        if len(call.parts) > 1
        and call.left[1].any()
        and (~call.rejected(0, call.right[0])).mean() >= _LEAST_CONFIRMED_SHARE
    ]
    if any(_has_every_scale(call.right[1], call.got[1]) for call in misplaced):
        for call in misplaced:
            found.blame(f"{ANOTHER_SWIZZLE} or order", call, 1, call.left[1].copy())


def _has_every_scale(right: Expected, got: Bits) -> bool:
    """Whether each allowed range occurs as often as it should."""
    is_open = (right.bits == 0) | (right.match == Match.EITHER.value)
    greatest = np.maximum(right.bits, right.other)[~is_open]
    lows, places, counts = np.unique(right.bits[~is_open], return_index=True, return_counts=True)
    ordered = np.sort(got, axis=None)
    found = np.searchsorted(ordered, greatest[places], "right") - np.searchsorted(ordered, lows)
    return len(lows) > 1 and bool((found >= counts).all())


def _passes_in_bf16(calls: Sequence[_Call]) -> bool:
    """Whether that switch leaves nothing wrong but NaNs that have a cause of their own."""
    for call in calls:
        case, profile = call.case, call.case.profile
        profile = profile.extend(profile.name, profile.source, quantiser_steps=Steps.BF16)
        answers = replace(case, profile=profile).answers(call.inputs.operands)
        verdicts = judge_results(answers, call.got, case.layout.calls.results)
        for verdict, got, left, part in zip(verdicts, call.got, call.left, call.parts, strict=True):
            if (verdict.wrong & (left | ~part.layout.nans.holds(got))).any():
                return False
    return True
