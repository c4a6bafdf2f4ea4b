"""The edges that every narrow format has, and the documents that decide their answers.

Each converts from or to f32. A user's format may lie partly or wholly outside f32's range, so an
edge is left out if f32 cannot hold the value that it is about.
"""

import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from fpconform.families import Edge
from fpconform.model.cases import Case, one_wave, plain_case
from fpconform.model.decimals import f32_bits, float_value
from fpconform.model.elementwise import EXTF, SCALING_EXTF, SCALING_TRUNCF, TRUNCF
from fpconform.model.formats import F8E8M0FNU, F32, Format
from fpconform.model.numbers import grid_value
from fpconform.model.profiles.profile import Profile
from fpconform.model.rounding import Rounding

_OFP8 = "OCP OFP8 1.0, 5.2.1"
_MX = "OCP MX 1.0"
_BY_FORMAT = {
    **dict.fromkeys(("f8E5M2", "f8E4M3FN"), _OFP8),
    **dict.fromkeys(("f4E2M1FN", "f6E2M3FN", "f6E3M2FN", "f8E8M0FNU"), _MX),
}
# By profile, operation and narrow format. Elsewhere the profile's own source is cited.
_CITATIONS = {
    "ocp": {"truncf": _BY_FORMAT, "scaling_extf": dict.fromkeys(_BY_FORMAT, _MX)},
    "mlir": {"truncf": _BY_FORMAT},
}
_CITATIONS["ocp-sat"] = _CITATIONS["ocp"]

_F32_LARGEST = float_value(F32, F32.largest)
_LEAST_SCALE = float_value(F8E8M0FNU, 0)
_NAN_SCALE = F8E8M0FNU.canonical_nan

_E8M0_OVERFLOW = 1.75 * 2.0**127  # f32 cannot hold twice E8M0's largest value.
_E8M0_INPUTS = {
    "zero": 0.0,
    "rounding down": 1.25,
    "rounding up": 1.75,
    "tie, odd below": 1.5,
    "tie, even below": 3.0,
    "subnormal in": 2.0**-127,
    "subnormal in, inexact": 1.25 * 2.0**-127,
    "underflow": 2.0**-130,
}
_E8M0_DIRECTED_INPUTS = {
    "rounding": 1.25,
    "zero": 0.0,
    "negative": -2.0,
    "overflow": _E8M0_OVERFLOW,
}


def audited_format(case: Case) -> Format:
    """The narrow format whose table has the case. Of two, it is the target."""
    return case.target if case.target.is_narrow else case.source


def citation_for(edge: Edge, profile: Profile) -> str:
    """The document that decides the edge's answer under a profile."""
    case = edge.case
    by_format = _CITATIONS.get(profile.name, {}).get(case.operation.name, {})
    return edge.source or by_format.get(audited_format(case).name, profile.source)


def generic_edges(narrow: Format) -> list[Edge]:
    return [*_narrowings(narrow), *_widenings(narrow), *_scales(narrow), *_roundings(narrow)]


def _narrowings(narrow: Format) -> Iterator[Edge]:
    case = plain_case(TRUNCF, F32, narrow)
    yield from _overflows(case)
    yield from _of_values(case, _special_inputs(narrow))
    if narrow.has_zero:
        yield from _of_values(case, _ties(narrow) | _least_inputs(narrow))
        return
    yield from _of_values(case, _E8M0_INPUTS)
    for rounding in (Rounding.UPWARD, Rounding.TOWARD_ZERO):
        inputs = {f"{name}, {rounding.value}": x for name, x in _E8M0_DIRECTED_INPUTS.items()}
        yield from _of_values(replace(case, rounding=rounding), inputs)


def _roundings(narrow: Format) -> Iterator[Edge]:
    """Inf and overflow under the other roundings, where hardware often takes a path of its own."""
    inputs = {"+Inf": math.inf, "overflow": _overflowing(narrow)}
    if narrow.signed:
        inputs |= {"-Inf": -math.inf, "-overflow": -_overflowing(narrow)}
    taken = {edge.name for edge in _narrowings(narrow)}
    for rounding in TRUNCF.roundings_into(narrow)[1:]:
        case = replace(plain_case(TRUNCF, F32, narrow), rounding=rounding)
        named = {f"{name}, {rounding.value}": x for name, x in inputs.items()}
        for edge in _of_values(case, named):
            if edge.name not in taken:
                yield replace(edge, optional=True)


def _overflowing(narrow: Format) -> float:
    return 2 * _value(narrow, narrow.largest) if narrow.has_zero else _E8M0_OVERFLOW


def _overflows(case: Case) -> Iterator[Edge]:
    narrow = case.target
    largest = _value(narrow, narrow.largest)
    step = _value(narrow, narrow.largest + 1) - largest
    yield from _of_values(case, {"overflow": _overflowing(narrow)})
    if _f32_holds(largest + step / 2):
        yield Edge("threshold", case)
    if narrow.has_zero:
        yield from _of_values(case, {"just over": largest + 0.75 * step})


def _special_inputs(narrow: Format) -> dict[str, float]:
    inputs = {"+Inf": math.inf, "-Inf": -math.inf, "NaN in": math.nan}
    if not narrow.has_nan:
        inputs["-NaN in"] = -math.nan
    inputs["-0"] = -0.0
    if not narrow.signed:
        inputs["negative"] = -2.0
    return inputs


def _ties(narrow: Format) -> dict[str, float]:
    """A midpoint above an even code and one above an odd code, from 1 upward where possible."""
    start = _magnitude_near(narrow, 1)
    upward_then_downward = [*range(start, narrow.largest), *reversed(range(start))]
    ties = {}
    for parity, name in enumerate(("tie, even below", "tie, odd below")):
        for below in upward_then_downward:
            midpoint = (_value(narrow, below) + _value(narrow, below + 1)) / 2
            if below % 2 == parity and _f32_holds(midpoint):
                ties[name] = midpoint
                break
    return ties


def _least_inputs(narrow: Format) -> dict[str, float]:
    least = _value(narrow, narrow.least_positive)
    underflow = -least / 2 if narrow.signed else least / 2
    inputs = {f"{_least_name(narrow)} out": least, "underflow": underflow}
    if narrow.mantissa_bits:
        # Only a flush before rounding makes this zero.
        spacing = 2.0 ** (narrow.least_exponent - narrow.mantissa_bits)
        inputs["almost normal"] = _value(narrow, narrow.least_normal) - spacing / 4
    return inputs


def _least_name(narrow: Format) -> str:
    """What the least positive value is."""
    return "subnormal" if narrow.has_subnormals else "least normal"


def _widenings(narrow: Format) -> Iterator[Edge]:
    case = plain_case(EXTF, narrow, F32)
    if not narrow.has_zero:
        yield _of_code("subnormal out", case, 0)  # 2^-127 is a subnormal of f32.
    elif _f32_holds(_value(narrow, narrow.least_positive)):
        yield _of_code(f"{_least_name(narrow)} in", case, narrow.least_positive)
    if narrow.has_nan:
        yield _of_code("NaN out", case, narrow.canonical_nan)


def _scales(narrow: Format) -> Iterator[Edge]:
    widening = plain_case(SCALING_EXTF, narrow, F32)
    narrowing = plain_case(SCALING_TRUNCF, F32, narrow)
    one, two = _magnitude_near(narrow, 1), _magnitude_near(narrow, 2)
    if _f32_holds(_value(narrow, one) * _LEAST_SCALE):
        yield _of_code("times scale 0", widening, one, scale=0)
    # A quotient of 2 needs a normal input, which a backend that flushes subnormals keeps.
    yield from _of_values(narrowing, {"over scale 0": _value(narrow, two) * _LEAST_SCALE}, scale=0)
    yield _of_code(f"times scale {_NAN_SCALE}", widening, one, scale=_NAN_SCALE)
    yield from _of_values(narrowing, {f"over scale {_NAN_SCALE}": 1.0}, scale=_NAN_SCALE)


def _magnitude_near(narrow: Format, value: float) -> int:
    """The least non-zero magnitude that reaches the value, or else the largest."""
    magnitudes = range(narrow.least_positive, narrow.largest)
    reaching = (magnitude for magnitude in magnitudes if _value(narrow, magnitude) >= value)
    return next(reaching, narrow.largest)


def _value(narrow: Format, magnitude: int) -> float:
    """A magnitude's value. A float holds it, and the midpoints around it, exactly."""
    return float(grid_value(narrow, magnitude))


def _f32_holds(value: float) -> bool:
    if not math.isfinite(value):
        return True
    return abs(value) <= _F32_LARGEST and float(np.float32(value)) == value


def _of_values(case: Case, inputs: dict[str, float], scale: int = 0) -> Iterator[Edge]:
    """An edge for each named input that f32 holds."""
    for name, value in inputs.items():
        if _f32_holds(value):
            yield _of_code(name, case, f32_bits(value), scale)


def _of_code(name: str, case: Case, code: int, scale: int = 0) -> Edge:
    return Edge(name, case, one_wave(case, x=code, scale=scale))
