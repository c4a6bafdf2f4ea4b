"""Names the causes of wrong matrix products. A cause must account for the whole of a call."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np

from fpconform.diagnosis.causes import Diagnosis
from fpconform.families.dot.explain import Terms
from fpconform.families.dot.factors import code_values
from fpconform.families.dot.faults import (
    Fault,
    Side,
    likely_faults,
    multiply,
    rounded_to,
)
from fpconform.families.dot.inputs.sides import COLUMN
from fpconform.families.dot.operations import block_of
from fpconform.harness.answers import Match
from fpconform.harness.arrays import Bits, Mask, Reals
from fpconform.harness.calls import Call
from fpconform.harness.intervals import matrix_place
from fpconform.model.cases import Case
from fpconform.model.decimals import floats
from fpconform.model.exact import decode
from fpconform.model.formats import Format
from fpconform.vectors.table import Table

STALE_NAN = "NaN from no input: an earlier call's memory is read, as in padded scales"

_MOST_SEARCHES = 6
_LARGEST_SEARCHED = 1 << 17  # In elements.
_FEWEST_WRONG = 4  # Fewer fit many faults by chance.


class _Call:
    """A call that has wrong results."""

    def __init__(self, table: Table, product: Call, got: Bits, wrong: Mask) -> None:
        case, places, size = table.case, product.places, product.shape[:2]
        assert case.second_source
        self.product, self._target = product, case.target
        self._tolerance = 2.0 ** -min(case.target.mantissa_bits, 16)
        self.wrong = wrong[places].reshape(size)
        self.got = floats(decode(case.target, got[places])).reshape(size)
        self._right = floats(decode(case.target, table.answer.bits[places])).reshape(size)
        self._specified = table.answer.match[places].reshape(size) != Match.UNSPECIFIED.value
        self.x = _side(case, case.source, product.operands["x"], product.operands.get("scale"))
        self.y = _side(
            case, case.second_source, product.operands["y"], product.operands.get("y_scale")
        )

    def _differs(self, predicted: Reals) -> Mask:
        return ~np.isclose(predicted, self._right, 0, 0, equal_nan=True)

    def predict(self, fault: Fault) -> Reals:
        return rounded_to(self._target, fault(self.x, self.y))

    def spoilt_by(self, fault: Fault) -> Mask:
        return self._differs(self.predict(fault)) & self.wrong

    def fits(self, fault: Fault) -> bool:
        """Whether the fault explains the whole call. A faulty sum may be off by a rounding."""
        predicted = self.predict(fault)
        near = np.isclose(predicted, self.got, self._tolerance, 0, equal_nan=True)
        return bool(near[self._specified].all() and self._differs(predicted)[self.wrong].all())

    @cached_property
    def has_nan_from_nowhere(self) -> bool:
        is_finite = np.isfinite(self.x.scaled()).all() and np.isfinite(self.y.scaled()).all()
        return bool(is_finite and np.isnan(self.got[self.wrong]).all())


def _side(case: Case, source: Format, codes: Bits, scales: Bits | None) -> Side:
    if scales is None:
        return Side(codes, code_values(source), np.zeros((len(codes), 1), np.uint8), np.ones(1))
    return Side(codes, code_values(source), scales, code_values(case.scale_format))


def diagnose(table: Table, got: Bits, intervals: Bits, listed: Sequence[int]) -> list[Diagnosis]:
    wrong = intervals != 0
    causes = _find_causes(table, got, wrong)
    places = np.flatnonzero(wrong)
    starts = np.searchsorted(intervals[places], np.add.outer([0, 1], listed))
    diagnoses = []
    for run in map(slice, *starts):
        found = {cause: explained[places[run]] for cause, explained in causes.items()}
        # An interval gets a name only if every one of its results is explained.
        is_explained = np.any(list(found.values()), axis=0).all()
        names = tuple(cause for cause in found if is_explained and found[cause].any())
        place = matrix_place(table.calls, int(places[run.start]))
        operands = table.calls[place.call].operands
        diagnoses.append(
            Diagnosis(names, str(Terms(table.case, operands, place.row, place.column)))
        )
    return diagnoses


def _find_causes(table: Table, got: Bits, wrong: Mask) -> dict[str, Mask]:
    """Each cause, and the wrong results that it explains."""
    case = table.case
    causes: dict[str, Mask] = {}

    def blame(cause: str, call: _Call, results: Mask) -> None:
        explained = causes.setdefault(cause, np.zeros_like(wrong))
        explained[call.product.places] = results.ravel()

    with np.errstate(all="ignore"):
        calls = [_Call(table, call, got, wrong) for call in table.calls if wrong[call.places].any()]
        read = _values_read(calls[0])
        left = []
        for call in calls:
            if not call.fits(_reading(read)):
                left.append(call)
                continue
            for cause, fault in _misreadings(case, read).items():
                blame(cause, call, call.spoilt_by(fault))
        for cause, fitting in _search(case, left):
            for call in fitting:
                blame(cause, call, call.wrong)
                left.remove(call)
        for call in left:
            if call.has_nan_from_nowhere and call.product.places.start:
                blame(STALE_NAN, call, call.wrong)
    return causes


def _search(case: Case, calls: Sequence[_Call]) -> list[tuple[str, list[_Call]]]:
    """Try every fault on a few calls. Of those that fit one, take the one that fits the most."""
    assert case.second_source
    scale = case.scale_format if block_of(case) else None
    faults = list(likely_faults(case.source, case.second_source, scale))
    left, found = list(calls), []
    small = [each for each in calls if each.x.codes.size + each.y.codes.size <= _LARGEST_SEARCHED]
    small.sort(key=lambda each: (each.wrong.sum() < _FEWEST_WRONG, np.prod(each.product.shape)))
    searches = 0
    for call in small:
        if call not in left or searches == _MOST_SEARCHES:
            continue
        searches += 1
        fitting = [
            (cause, [each for each in left if each.fits(fault)])
            for cause, fault in faults
            if call.fits(fault)
        ]
        cause, explained = max(fitting, key=lambda each: len(each[1]), default=("", []))
        if sum(each.wrong.sum() for each in explained) >= _FEWEST_WRONG:
            found.append((cause, explained))
            left = [each for each in left if each not in explained]
    return found


def _values_read(call: _Call) -> list[Reals]:
    """The value that the backend reads each code of x and of y as, from its product with 1."""
    of_x, of_y = call.x.values.copy(), call.y.values.copy()
    if call.product.places.start == 0:  # Only the first call has those products.
        x, y = call.x.codes[:, COLUMN], call.y.codes[:, COLUMN]
        row, column = np.argmax(of_x[x] == 1), np.argmax(of_y[y] == 1)
        if not call.wrong[row, column]:
            of_x[x[call.wrong[:, column]]] = call.got[call.wrong[:, column], column]
            of_y[y[call.wrong[row]]] = call.got[row, call.wrong[row]]
    return [of_x, of_y]


def _misreadings(case: Case, values_read: Sequence[Reals]) -> dict[str, Fault]:
    """A fault for each kind of code that is misread."""
    assert case.second_source
    formats = (case.source, case.second_source)
    readings: dict[str, list[Reals]] = {}
    for side, (source, read) in enumerate(zip(formats, values_read, strict=True)):
        right = code_values(source)
        misread = ~np.isclose(read, right, 0, 0, equal_nan=True)
        kinds = {
            "NaN lost": np.isnan(right),
            "Inf lost": np.isinf(right),
            "subnormals misread": np.abs(right) < 2.0**source.least_exponent,
            "codes misread": np.ones_like(misread),
        }
        for kind, among in kinds.items():
            if len(codes := np.flatnonzero(misread & among)):
                cause = _misreading(kind, source, codes, read)
                values = readings.setdefault(cause, [code_values(own).copy() for own in formats])
                values[side][codes] = read[codes]
            misread &= ~among
    return {cause: _reading(values) for cause, values in readings.items()}


def _reading(values: Sequence[Reals]) -> Fault:
    return lambda x, y: multiply(replace(x, values=values[0]), replace(y, values=values[1]))


def _misreading(kind: str, source: Format, codes: Bits, read: Reals) -> str:
    if kind.startswith("subnormals") and not read[codes].any():
        return f"subnormal inputs flushed to zero, in {source.name}"
    first = int(codes[0])
    value = f"{read[first]:+g}".replace("+nan", "NaN").replace("inf", "Inf")
    return f"{kind}: {source.name} {source.hex(first)} is read as {value}"
