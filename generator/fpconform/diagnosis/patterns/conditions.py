"""What the inputs and the places of some wrong results have in common."""

from collections.abc import Iterator

import numpy as np

from fpconform.diagnosis.patterns.observed import Observed, numbers
from fpconform.harness.arrays import Bits, Mask, Rows
from fpconform.model.decimals import decimal
from fpconform.model.layout import Values
from fpconform.model.rounding import HALFWAY, locate

_FEWEST_FOR_A_PLACE = 8  # Fewer results may share a place by chance.
_MOST_SHAPES = 3
_PERIODS = (128, 64, 32, 16, 8, 4, 2)


def zones(seen: Observed) -> dict[str, Mask]:
    """The results in each part of the range that has code of its own in most backends.

    Of two zones with the same results, the earlier says more. Every format has the same words.
    """
    has_nan, has_infinity, has_subnormal = np.zeros((3, len(seen.places)), np.bool_)
    for values in seen.inputs.values():
        if values.format.is_float:
            decoded = numbers(values)
            has_nan |= np.isnan(decoded)
            has_infinity |= np.isinf(decoded)
            has_subnormal |= values.format.is_subnormal(values.codes)
    not_finite = {"an input is NaN": has_nan, "an input is Inf": has_infinity}
    subnormal = {"an input is subnormal": has_subnormal}
    kind, codes = seen.answers
    if not kind.is_float:
        return not_finite | subnormal
    sizes, is_nan = codes & kind.magnitude_mask, kind.nans.holds(codes)
    ends = {
        "the answer is the largest value, Inf or NaN": is_nan | (sizes >= kind.largest),
        "the answer is at most the least normal value": (~is_nan & (sizes <= kind.least_normal)),
    }
    widens = seen.case.source.bits < kind.bits
    return not_finite | (subnormal | ends if widens else ends | subnormal)


def conditions(wrong: Observed, tested: Observed) -> Iterator[str]:
    """Clauses that are true of all the `wrong` results, but not of all the `tested` ones."""
    named = [(name, own, tested.inputs[name]) for name, own in wrong.inputs.items()]
    # A scale's `x` is its block's maximum, and needs only one of those names.
    distinct = {(own.format, own.codes.tobytes()): (name, own, rest) for name, own, rest in named}
    for described in distinct.values() or [("the answer", wrong.answers, tested.answers)]:
        yield from _of_values(*described)
    if _are_ties(wrong):
        yield "the value is a tie"
    if len(wrong.places) >= _FEWEST_FOR_A_PLACE:
        for axis, own_places in wrong.positions.items():
            yield from _of_places(axis, own_places, tested.positions[axis])
        yield from _of_shapes(wrong, tested)


def _of_values(name: str, own: Values, others: Values) -> Iterator[str]:
    values, tested = numbers(own), numbers(others)
    if not np.isfinite(values).all() or (others.codes == others.codes[0]).all():
        return
    if (own.codes == own.codes[0]).all():
        yield f"{name} is {decimal(own.format, int(own.codes[0]))}"
        return
    if not values.any():
        yield f"{name} is zero"
        return
    if np.signbit(values).all() and not np.signbit(tested).all():
        yield f"{name} is negative"
    elif not np.signbit(values).any() and np.signbit(tested).any():
        yield f"{name} is positive"
    (least, end), (least_tested, end_tested) = _binades(values), _binades(tested)
    if end - least <= (end_tested - least_tested) / 2:
        lower = f"2^{least} <= " if values.all() else ""
        yield f"{lower}|{name}| < 2^{end}"


def _binades(values: Bits) -> tuple[int, int]:
    """The exponents of the powers of two between which the magnitudes lie, zeros aside."""
    _, exponents = np.frexp(values[np.isfinite(values) & (values != 0)])
    return (int(exponents.min()) - 1, int(exponents.max())) if len(exponents) else (0, 0)


def _are_ties(seen: Observed) -> bool:
    elements = seen.case.elements
    if not (elements and elements.converts and elements.conversion.target.is_float):
        return False
    inputs = {name: values.codes for name, values in seen.inputs.items()}
    value = elements.conversion.value(inputs["x"], inputs.get("scale"))
    return bool((locate(value, elements.conversion.target).fraction == HALFWAY).all())


def _of_places(axis: str, own: Rows, tested: Rows) -> Iterator[str]:
    least = int(own.min())
    if (tested == least).all():
        return
    if (own == least).all():
        yield f"the {axis} is {least}"
    elif period := next((period for period in _PERIODS if not ((own - least) % period).any()), 0):
        yield f"the {axis} is {least % period} modulo {period}"
    elif least in _PERIODS[:-2]:
        yield f"the {axis} is at least {least}"


def _of_shapes(wrong: Observed, tested: Observed) -> Iterator[str]:
    calls = wrong.table.calls
    own, others = (
        list(dict.fromkeys(str(calls[number].shape) for number in np.unique(seen.calls)))
        for seen in (wrong, tested)
    )
    if len(own) < len(others) and len(own) <= _MOST_SHAPES:
        yield f"the shape is {' or '.join(own)}"
