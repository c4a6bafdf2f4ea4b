"""The rows of the matrix, and the clauses that decide them."""

import math
from collections.abc import Iterator
from dataclasses import replace

from fpconform.families import Edge
from fpconform.model.cases import Case, one_row, plain_case
from fpconform.model.decimals import f32_bits, float_value
from fpconform.model.elementwise import EXTF, SCALING_EXTF, SCALING_TRUNCF, TRUNCF
from fpconform.model.formats import F8E8M0FNU, F32, Format
from fpconform.model.profiles.profile import Profile
from fpconform.model.rounding import Rounding

_OFP8 = "OCP OFP8 1.0, 5.2.1"
_MX = "OCP MX 1.0"
_BY_FORMAT = {
    **dict.fromkeys(("f8E5M2", "f8E4M3FN"), _OFP8),
    **dict.fromkeys(("f4E2M1FN", "f6E2M3FN", "f6E3M2FN", "f8E8M0FNU"), _MX),
}
# By profile, operation and narrow format. Elsewhere the source is the profile's own.
_CLAUSES = {
    "ocp": {"truncf": _BY_FORMAT, "scaling_extf": dict.fromkeys(_BY_FORMAT, _MX)},
    "mlir": {"truncf": _BY_FORMAT},
}
_CLAUSES["ocp-sat"] = _CLAUSES["ocp"]


def source_of(edge: Edge, profile: Profile) -> str:
    """The document that decides the row's answer under a profile."""
    case = edge.case
    narrow = case.target if case.target.is_narrow else case.source
    clauses = _CLAUSES.get(profile.name, {}).get(case.operation.name, {})
    return edge.source or clauses.get(narrow.name, profile.source)


def generic_edges(narrow: Format) -> list[Edge]:
    return [*_narrowings(narrow), *_widenings(narrow), *_scales(narrow)]


def _narrowings(narrow: Format) -> Iterator[Edge]:
    case = plain_case(TRUNCF, F32, narrow)
    largest = float_value(narrow, narrow.largest)
    over = largest * (2 if narrow.has_zero else 1.75)  # f32 cannot hold twice E8M0's largest.
    yield _of_value("overflow", case, over)
    yield Edge("threshold", case)
    if narrow.has_zero:
        step = 2.0 ** (narrow.largest_exponent - narrow.mantissa_bits)
        yield _of_value("just over", case, largest + 0.75 * step)
    inputs = [("+Inf", math.inf), ("-Inf", -math.inf), ("NaN in", math.nan)]
    inputs += [("-NaN in", -math.nan)] if not narrow.has_nan else []
    inputs += [("-0", -0.0)]
    inputs += [("negative", -2.0)] if not narrow.signed else []
    inputs += _with_zero(narrow) if narrow.has_zero else _E8M0_INPUTS
    yield from (_of_value(name, case, value) for name, value in inputs)
    if not narrow.has_zero:
        for rounding in (Rounding.UPWARD, Rounding.TOWARD_ZERO):
            directed = replace(case, rounding=rounding)
            for name, value in (
                ("rounding", 1.25),
                ("zero", 0),
                ("negative", -2),
                ("overflow", over),
            ):
                yield _of_value(f"{name}, {rounding.value}", directed, value)


_E8M0_INPUTS = [
    ("zero", 0.0),
    ("rounding down", 1.25),
    ("rounding up", 1.75),
    ("tie, odd below", 1.5),
    ("tie, even below", 3.0),
    ("subnormal in", 2.0**-127),
    ("subnormal in, inexact", 1.25 * 2.0**-127),
    ("underflow", 2.0**-130),
]


def _with_zero(narrow: Format) -> list[tuple[str, float]]:
    one, least = _one(narrow), float_value(narrow, 1)
    even, odd, next_even = (float_value(narrow, one + step) for step in range(3))
    return [
        ("tie, even below", (even + odd) / 2),
        ("tie, odd below", (odd + next_even) / 2),
        ("subnormal out", least),
        ("underflow", (-least if narrow.signed else least) / 2),
    ]


def _widenings(narrow: Format) -> Iterator[Edge]:
    case = plain_case(EXTF, narrow, F32)
    yield _of_code("subnormal in" if narrow.has_zero else "subnormal out", case, narrow.has_zero)
    if narrow.has_nan:
        yield _of_code("NaN out", case, narrow.canonical_nan)


def _scales(narrow: Format) -> Iterator[Edge]:
    for scale, value in ((0, 2.0**-126), (F8E8M0FNU.canonical_nan, 1.0)):
        widening, narrowing = (
            plain_case(SCALING_EXTF, narrow, F32),
            plain_case(SCALING_TRUNCF, F32, narrow),
        )
        yield _of_code(f"times scale {scale}", widening, _one(narrow), scale)
        yield _of_value(f"over scale {scale}", narrowing, value, scale)


def _one(narrow: Format) -> int:
    return narrow.bias << narrow.mantissa_bits


def _of_value(name: str, case: Case, value: float, scale: int = 0) -> Edge:
    return _of_code(name, case, f32_bits(value), scale)


def _of_code(name: str, case: Case, code: int, scale: int = 0) -> Edge:
    return Edge(name, case, one_row(case, x=code, scale=scale))
