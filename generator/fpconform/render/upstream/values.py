"""The few inputs of a readable test, each with the reason that it is there."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from enum import Flag, auto
from functools import cache
from typing import NamedTuple

import numpy as np

from fpconform.harness.answers import Match
from fpconform.mlir.arith import Example
from fpconform.model.cases import Case
from fpconform.model.decimals import decimal, f32_bits, float_value
from fpconform.model.formats import F8E8M0FNU, F32, F64, Format
from fpconform.model.grid import UNIT_SCALE, grid_inputs
from fpconform.model.policy.choices import ScaleUse
from fpconform.model.profiles.profile import MLIR
from fpconform.render.lit.cases import arith_of

_EIGHTH, _EIGHT = UNIT_SCALE - 3, UNIT_SCALE + 3
_WRAPPING_SHIFT = 32  # So many binades under the subnormals, a shift's count wraps round.
_EDGE_SCALES = {"the least scale": 0, "the largest scale": 254, "a NaN scale": 255}


class Value(NamedTuple):
    x: int
    scale: int | None

    expected: str
    """As the test prints it."""

    comment: str

    others: tuple[int, ...] = ()
    """The operands after `x` that are no scale."""

    second: str = ""
    """Another right answer, if there is one."""

    @property
    def allowed(self) -> list[str]:
        return list(filter(None, (self.expected, self.second)))

    @property
    def pattern(self) -> str:
        """For FileCheck."""
        return f"{{{{{self.expected}|{self.second}}}}}" if self.second else self.expected

    @property
    def operands(self) -> list[int]:
        return [bits for bits in (self.x, *self.others, self.scale) if bits is not None]

    @property
    def label(self) -> str:
        """Its name in a baseline."""
        return "*".join(map(hex, self.operands))


class _Scales(Flag):
    """The scales under which a scaled operation's test has an input."""

    NONE = 0
    USUAL = auto()
    EDGES = auto()
    ALL = USUAL | EDGES


class _Input(NamedTuple):
    why: str
    x: int
    tested_under: _Scales = _Scales.NONE
    scale: int = UNIT_SCALE


class _Place(NamedTuple):
    """An input near a value or a midpoint of the target."""

    why: str
    half_steps: int
    ulps: int
    """Its distance from there, in the source's ulps."""

    sign: int
    tested_under: _Scales = _Scales.NONE


def chosen_values(case: Case) -> list[Value]:
    """The values that have an answer under the profile, and that LLVM defines."""
    return [value for value in _values(case) if value]


def count_undefined(case: Case) -> int:
    """How many inputs `chosen_values` leaves out."""
    return _values(case).count(None)


def ending_distinctly(values: Sequence[Value]) -> list[Value]:
    """The values, ending with a result that no other lane has, so that a wrong last lane shows.

    Zero is what a lane that was never written may hold, and a NaN stands for many results.
    """
    lanes = Counter(value.expected for value in values)

    def merit(value: Value) -> tuple[int, bool]:
        is_plain = value.expected != "nan" and int(value.expected, 16) != 0
        return -lanes[value.expected], is_plain

    last = max(reversed(values), key=merit)
    return [*(value for value in values if value != last), last]


@cache
def _values(case: Case) -> tuple[Value | None, ...]:
    """None stands for an input without one defined answer."""
    if examples := arith_of(case).examples:
        distinct = {example.operands: example for example in examples(case)}
        return tuple(_of_example(case, example) for example in distinct.values())
    scaled = case.conversion.is_scaled
    inputs: dict[tuple[int, int], _Input] = {}
    for given in _scaled_inputs(case) if scaled else _inputs(case, UNIT_SCALE):
        inputs.setdefault((given.x, given.scale), given)
    operands = {"x": np.array([x for x, _ in inputs], case.source.dtype)}
    if scaled:
        scales = [_scale_bits(case.scale_format, scale) for _, scale in inputs]
        operands["scale"] = np.array(scales, case.scale_format.dtype)
    answer = case.evaluate(operands)

    values: list[Value | None] = []
    for row, given in enumerate(inputs.values()):
        if answer.match[row] in (Match.EXACT, Match.ANY_NAN) and _is_defined(case, given):
            bits = int(answer.bits[row])
            scale = int(operands["scale"][row]) if scaled else None
            target = case.conversion.target
            comment = f"{given.why}: {_formula(case, given)} -> {_number(target, bits)}."
            values.append(Value(given.x, scale, _printed(target, bits), comment))
        else:
            values.append(None)
    return tuple(values)


def _of_example(case: Case, example: Example) -> Value | None:
    source, target = case.source, case.target
    codes = dict(zip(case.layout.operands, example.operands, strict=True))
    answer = case.evaluate({name: np.array([code], source.dtype) for name, code in codes.items()})
    if answer.match[0] == Match.UNSPECIFIED:
        return None
    allowed = [int(answer.bits[0])]
    if answer.match[0] == Match.EITHER:
        allowed.append(int(answer.other[0]))
    numbers = {name: _number(source, code) for name, code in codes.items()}
    results = " or ".join(_number(target, bits) for bits in allowed)
    comment = f"{example.why}: {case.operation.formula(case, numbers)} -> {results}."
    expected, *second = (_printed(target, bits) for bits in allowed)
    return Value(example.operands[0], None, expected, comment, example.operands[1:], *second)


def _printed(target: Format, bits: int) -> str:
    return "nan" if math.isnan(float_value(target, bits)) else target.hex(bits)


def _is_defined(case: Case, given: _Input) -> bool:
    """The profile `mlir` follows MX in clamping Inf to FP4 and FP6, but MLIR promises nothing."""
    if case.profile != MLIR or case.target.has_infinity or case.target.has_nan:
        return True
    return not (case.source.has_infinity and math.isinf(float_value(case.source, given.x)))


def _inputs(case: Case, scale: int) -> Iterator[_Input]:
    source, target = case.source, case.target
    yield from _zeros(source)
    if not source.is_float:
        yield from _integers(source, target)
        return
    if not target.is_float:
        yield from _fractions(source)
    if target.is_narrow:
        yield from _around_steps(source, target, scale)
    yield from _codes(source) if source.is_narrow else _extremes(source)
    yield from _not_finite(source)


def _integers(source: Format, target: Format) -> Iterator[_Input]:
    """Places are in the first binade whose midpoints are whole, if the target reaches it."""
    binade, top = 2 << target.mantissa_bits, 2 * target.largest
    coarse = (target.bias + target.mantissa_bits + 1) * binade
    places = {
        "One": target.bias * binade,
        "A tie above an even value": coarse + 1,
        "A tie above an odd value": coarse + 3,
        "The largest value": top,
        "The tie above the largest": top + 1,
        "One step past the largest": top + 2,
    }
    for why, place in places.items():
        held = _magnitude(source, target, place, UNIT_SCALE)
        if held and place <= top + 2:
            yield _Input(why, held)
    yield _Input("Every bit set", source.largest)
    yield _Input("The top bit alone", 1 << (source.bits - 1))


def _fractions(source: Format) -> Iterator[_Input]:
    one, step = source.bias << source.mantissa_bits, 1 << source.mantissa_bits
    yield _Input("Just under one", one - 1)
    yield _Input("Just under two", one + step - 1)


def _scaled_inputs(case: Case) -> Iterator[_Input]:
    usual = _EIGHT if case.conversion.scale_use is ScaleUse.MULTIPLY else _EIGHTH
    for given in _inputs(case, usual):
        if _Scales.USUAL in given.tested_under:
            yield given._replace(scale=usual)
    for name, scale in _EDGE_SCALES.items():
        # Under a NaN scale, no input stands for a value of the target.
        for given in _inputs(case, scale if scale < F8E8M0FNU.canonical_nan else UNIT_SCALE):
            if _Scales.EDGES in given.tested_under:
                yield given._replace(why=f"{given.why}, with {name}", scale=scale)


def _zeros(source: Format) -> Iterator[_Input]:
    if source.has_zero:
        yield _Input("Zero", 0, _Scales.EDGES)
    if source.has_negative_zero:
        yield _Input("Negative zero", source.sign_mask, _Scales.USUAL)


def _codes(source: Format) -> Iterator[_Input]:
    step, sign = 1 << source.mantissa_bits, source.sign_mask
    one = source.bias * step
    if source.has_zero:
        yield _Input("The least subnormal", 1, _Scales.USUAL)
        yield _Input("The largest subnormal", sign | (step - 1))
    yield _Input("The least normal value", step if source.has_zero else 0)
    yield _Input("One", one, _Scales.ALL)
    yield _Input("Every mantissa bit", sign | (one + step - 1), _Scales.ALL)
    yield _Input("The largest value", source.largest, _Scales.USUAL)
    yield _Input("The most negative value", sign | source.largest)


def _around_steps(source: Format, target: Format, scale: int) -> Iterator[_Input]:
    """Places count half steps of the target, so the odd ones are ties."""
    binade = 2 << target.mantissa_bits
    one, top = target.bias * binade, 2 * target.largest
    places = [
        _Place("One", one, 0, 1, _Scales.ALL),
        _Place("Every mantissa bit", one + binade - 2, 0, -1, _Scales.ALL),
        _Place("A tie above an even value", one + 1, 0, 1, _Scales.USUAL),
        _Place("One ulp past that tie", one + 1, 1, 1, _Scales.USUAL),
        _Place("A tie above an odd value", one + 3, 0, -1),
        _Place("One ulp short of that tie", one + 3, -1, -1),
        _Place("A tie under a power of two", one + binade - 1, 0, 1),
    ]
    if target.has_zero:
        places += [
            _Place("Half the least subnormal", 1, 0, 1),
            _Place("One ulp over half the least subnormal", 1, 1, -1),
            _Place("One ulp under half the least subnormal", 1, -1, -1),
            _Place("The least subnormal", 2, 0, 1, _Scales.USUAL),
            _Place("A tie under the least normal value", binade - 1, 0, 1),
            _Place("One ulp short of the second tie", 3, -1, 1),
        ]
    places += [
        _Place("The least normal value", binade if target.has_zero else 0, 0, -1),
        _Place("The largest value", top, 0, 1, _Scales.USUAL),
        _Place("One ulp short of the tie above the largest", top + 1, -1, -1),
        _Place("The tie above the largest", top + 1, 0, 1),
        _Place("One ulp past the tie above the largest", top + 1, 1, -1),
        _Place("One step past the largest", top + 2, 0, 1, _Scales.USUAL),
    ]
    for why, half_steps, ulps, sign, tested_under in places:
        held = _magnitude(source, target, half_steps, scale)
        if held and 0 < held + ulps <= source.largest:
            sign_bit = source.sign_mask if sign < 0 and target.signed else 0
            yield _Input(why, (held + ulps) | sign_bit, tested_under)
    if tiny := _magnitude(source, target, 3, scale - _WRAPPING_SHIFT):
        yield _Input("Far too small", tiny)


def _magnitude(source: Format, target: Format, place: int, scale: int) -> int | None:
    """The source's code for a place under a scale, if it holds that exactly."""
    point = np.array([place]), np.array([scale])
    exact, near = (int(grid_inputs(kind, target, *point)[0, 0]) for kind in (F64, source))
    return near if float_value(source, near) == float_value(F64, exact) else None


def _extremes(source: Format) -> Iterator[_Input]:
    yield _Input("The source's least subnormal", source.sign_mask | 1)
    yield _Input("The source's largest subnormal", (1 << source.mantissa_bits) - 1)
    yield _Input("The source's largest value", source.largest)


def _not_finite(source: Format) -> Iterator[_Input]:
    if source.has_infinity:
        yield _Input("Inf", source.largest + 1, _Scales.USUAL)
        yield _Input("Negative Inf", source.sign_mask | (source.largest + 1))
    if source.has_nan:
        yield _Input("NaN", source.canonical_nan, _Scales.USUAL)
        yield _Input("NaN with every bit set", source.sign_mask | source.nans.high)
        yield _Input("NaN with the least payload", source.nans.low)


def _scale_bits(scale_format: Format, code: int) -> int:
    return f32_bits(float_value(F8E8M0FNU, code)) if scale_format == F32 else code


def _formula(case: Case, given: _Input) -> str:
    x = _number(case.conversion.source, given.x)
    if not case.conversion.is_scaled:
        return x
    scale = "NaN" if given.scale == F8E8M0FNU.canonical_nan else f"2^{given.scale - UNIT_SCALE}"
    operator = "*" if case.conversion.scale_use is ScaleUse.MULTIPLY else "/"
    return f"{x} {operator} {scale}"


def _number(kind: Format, bits: int) -> str:
    return decimal(kind, bits).removeprefix("+")
