"""Names the causes of wrong tensors: first faults of place, and then those of single blocks."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from fpconform.diagnosis.causes import Diagnosis
from fpconform.families.blocks.tensors.as_rows import causes_in_rows
from fpconform.families.blocks.tensors.evidence import BLOCKS, AnsweredCall, Findings
from fpconform.families.blocks.tensors.explain import block_text, element_text
from fpconform.families.blocks.tensors.faults import Fault, likely_faults
from fpconform.families.blocks.tensors.operations import operation_of
from fpconform.families.blocks.tensors.patterns import blame_patterns, last_resort
from fpconform.families.blocks.tensors.tiling import TILE
from fpconform.harness.answers import differ
from fpconform.harness.arrays import Bits, Mask
from fpconform.harness.intervals import matrix_place
from fpconform.harness.returned import SCALES
from fpconform.model.decimals import floats
from fpconform.model.exact import decode
from fpconform.vectors.table import Table

_QUICK_SIZE = 1 << 15  # In elements.
_LEAST_WRONG_SHARE = 0.05  # Under right scales, a fault of place spoils more elements than this.
_LEAST_CONFIRMED_SHARE = 0.9  # Of what a fault predicts. A second fault may spoil the rest.
_LEAST_EXPLAINED_SHARE = 0.5  # Of the wrong results, in the call on which a fault is found.
_FEWEST_CONFIRMED = 3  # In all the calls.


class _Fit(NamedTuple):
    explained: list[tuple[AnsweredCall, int, Mask]]
    """The wrong places that a fault explains, each with its call and the number of its result."""

    confirmed: int = 0
    """The results that came out as the fault says, and not as they should. Unjudged ones count."""

    @property
    def size(self) -> int:
        return sum(int(results.sum()) for _, _, results in self.explained)


@np.errstate(all="ignore")
def diagnose(table: Table, got: Bits, intervals: Bits, listed: Sequence[int]) -> list[Diagnosis]:
    found = Findings(table, got, intervals != 0)
    _search(found)
    blame_patterns(found)
    explained = (intervals != 0) & ~found.left
    in_rows = causes_in_rows(table, got, np.where(found.left, intervals, 0), explained, listed)
    otherwise = last_resort(found) if found.left.any() and not all(in_rows) else None

    places = np.flatnonzero(intervals)
    firsts = places[np.searchsorted(intervals[places], listed)]
    diagnoses = []
    for first, of_rows in zip(firsts.tolist(), in_rows, strict=True):
        of_place = tuple(cause for cause, results in found.causes.items() if results[first])
        causes = of_place or of_rows
        if not causes and otherwise:
            causes = (otherwise,)
        diagnoses.append(Diagnosis(causes, _detail(table, got, first)))
    return diagnoses


def _detail(table: Table, got: Bits, first: int) -> str:
    place = matrix_place(table.calls, first)
    call = table.calls[place.call]
    if place.result == SCALES:
        return block_text(table.case, call.operands, place.row, place.column)
    scales = call.parts[-1].of(got) if place.result else call.operands["scale"]
    return element_text(table.case, call.operands, scales, place.row, place.column)


def _search(found: Findings) -> None:
    """Try every fault on one call of each kind. Of those that fit it, take what fits all best."""
    faults = list(likely_faults(found.case, _usual_divisor(found)))
    width = operation_of(found.case).tiling.width
    kinds = set()
    for searched in sorted(found.calls, key=lambda call: call.x.size > _QUICK_SIZE):
        rows, columns = searched.x.shape
        kind = (rows > TILE, columns % width == 0)
        if kind in kinds or not _may_be_misplaced(searched):
            continue
        kinds.add(kind)
        fits = [
            (cause, _fit(fault, found.calls))
            for cause, fault in faults
            if _fit(fault, [searched]).size >= _LEAST_EXPLAINED_SHARE * searched.count
        ]
        cause, best = max(fits, key=lambda pair: pair[1].confirmed, default=("", _Fit([])))
        if best.confirmed >= _FEWEST_CONFIRMED:
            for call, number, results in best.explained:
                found.blame(cause, call, number, results)


def _usual_divisor(found: Findings) -> float:
    """The median ratio of a maximum to its scale, to six digits. NaN for a dequantiser."""
    case = found.case
    if case.source.is_narrow:
        return np.nan
    maxima = np.concatenate([call.inputs.of_blocks for call in found.calls], axis=None)
    scales = np.concatenate([call.got[BLOCKS] for call in found.calls], axis=None)
    ratios = floats(decode(case.source, maxima)) / floats(decode(case.scale_format, scales))
    return float(f"{np.median(np.nan_to_num(ratios)):.6g}")


def _may_be_misplaced(call: AnsweredCall) -> bool:
    return call.has_wrong_scales or call.count >= _LEAST_WRONG_SHARE * call.x.size


def _fit(fault: Fault, calls: Sequence[AnsweredCall]) -> _Fit:
    """Each result fits or not by itself, since a kernel may store one scale and use another."""
    confirmed, refuted, changed = Counter[int](), Counter[int](), []
    for call in calls:
        for number, predicted in enumerate(fault(call.inputs)):
            if predicted is None:
                continue
            right = call.right[number]
            differs = differ(predicted, right)
            missed = call.rejected(number, predicted)
            # Any scale that is far off gives zeros or the largest value, so those confirm nothing.
            kind = call.case.layout.formats[number]
            size = predicted.bits & kind.magnitude_mask
            telling = differs & (size != 0) & (size != kind.largest)
            confirmed[number] += int((telling & ~missed & call.rejected(number, right)).sum())
            refuted[number] += int((differs & missed).sum())
            changed.append((call, number, differs & call.left[number]))
    fitting = {
        number: count
        for number, count in confirmed.items()
        if count and count >= _LEAST_CONFIRMED_SHARE * (count + refuted[number])
    }
    explained = [(call, number, places) for call, number, places in changed if number in fitting]
    return _Fit(explained, sum(fitting.values()))
