"""MLIR on constants: `-canonicalize` for what it folds, the parser's rounding for the rest.

The folder takes only what needs no rounding, so any other value is written as a decimal literal of
the target type. A NaN has no literal: a case with one that does not fold is declined.
"""

import re
from functools import lru_cache
from math import isnan
from typing import Any

import numpy as np

import fpconform
from fpconform_runners.common.cases import CASTS, INTEGER_CASTS, Case, require_rounding
from fpconform_runners.common.templates import render
from fpconform_runners.mlir import toolchain
from fpconform_runners.mlir.arith import arith_kernel, storage, width
from fpconform_runners.mlir.lanes import Bits

WIDE = {"f16": 0x7C00, "bf16": 0x7F80, "f32": 0xFF << 23, "f64": 0x7FF << 52}
"""The wide formats, each with its code of Inf."""

PASSES = ("-canonicalize", "-mlir-print-elementsattrs-with-hex-if-larger=-1")

_FOLDED = re.compile(r"@row(\d+)\(.*\n.* = arith\.constant (-?\d+) : i\d+\n *return ")
_MOST_REMEMBERED = 1 << 17
_MOST_IN_A_PROBE = 256


def require_constant(case: Case) -> None:
    """Decline a case that cannot be written as a constant."""
    if case.op in CASTS:
        require_rounding("MLIR's parser", case, ["nearest_even"])
    elif case.op not in INTEGER_CASTS:
        raise NotImplementedError(f"a constant has no literal for {case.op}")
    arith_kernel(case)  # Declines the formats that MLIR has no name for.


def convert(case: Case, x: Bits, **others: Bits) -> Bits:
    # Each constant is folded alone, so a replay at another position could show nothing new.
    answers, codes = remembered(case), x.tolist()
    if len(answers) > _MOST_REMEMBERED:
        answers.clear()
    if new := sorted(set(codes) - answers.keys()):
        answers |= _answer(case, np.array(new, x.dtype))
    return np.array([answers[code] for code in codes], storage(case.dst))


@lru_cache(maxsize=128)
def remembered(case: Case) -> dict[int, int]:
    """The case's answers so far. The first call declines a case that cannot be folded."""
    require_constant(case)
    toolchain.optimize(arith_kernel(case), ())  # Declines the types that this mlir-opt lacks.
    if case.op in INTEGER_CASTS:
        return {}
    probes = _nan_probes(case.src)
    values = _values(case.src, probes[is_specified(case, probes)])
    nans = [code for code, value in values.items() if isnan(value)]
    if len(_fold(case.src, case.dst, nans)) < len(nans):
        raise NotImplementedError("MLIR leaves a NaN unfolded, and a NaN has no literal")
    return {}


def _nan_probes(source: str) -> Bits:
    """Every code of a narrow format. Of a wide one, its least and greatest NaN of each sign."""
    if source not in WIDE:
        return np.arange(1 << width(source), dtype=storage(source))
    infinity, sign = WIDE[source], 1 << (width(source) - 1)
    return np.array([infinity + 1, sign - 1, sign + infinity + 1, 2 * sign - 1], storage(source))


def is_specified(case: Case, x: Bits, **others: Any) -> Bits:
    """Which rows have an answer. The others are kept from MLIR, and answered with 0."""
    options: dict[str, Any] = {
        "profile": case.profile,
        "rounding": case.rounding,
        "index": case.index,
    }
    try:
        want = fpconform.expected(case.op, case.src, case.dst, x, **options, **others)
    except fpconform.InputError:  # A profile from a file cannot be found by its name.
        return np.ones(len(x), np.bool_)
    specified: Bits = want.match != fpconform.Match.UNSPECIFIED
    return specified


def _answer(case: Case, x: Bits) -> dict[int, int]:
    # A value that the target cannot hold, such as a negative one for E8M0, may abort the parser.
    specified = is_specified(case, x)
    answers = dict.fromkeys(x[~specified].tolist(), 0)
    if case.op in INTEGER_CASTS:  # These fold even if they round.
        folded = _fold(case.src, case.dst, x[specified].tolist(), case.op)
        if len(folded) < specified.sum():
            raise RuntimeError(f"MLIR leaves some of this case's arith.{case.op} unfolded")
        return answers | folded

    values = _values(case.src, x[specified])
    answers |= _fold(case.src, case.dst, list(values))
    rest = [code for code in values if code not in answers]
    if any(isnan(values[code]) for code in rest):
        raise RuntimeError("MLIR folds some NaNs of this case, but not all")
    parsed = _parse(case.dst, [values[code] for code in rest])
    return answers | dict(zip(rest, parsed, strict=True))


def wide_values(source: str, x: Bits) -> list[float]:
    bits = x.astype(np.uint32) << 16 if source == "bf16" else x  # The top half of an f32.
    with np.errstate(invalid="ignore"):
        values: list[float] = bits.view(f"f{bits.itemsize}").astype(float).tolist()
    return values


def _values(source: str, x: Bits) -> dict[int, float]:
    """The value of each code. For a narrow format, that is what MLIR itself widens it to."""
    codes = x.tolist()
    if source in WIDE:
        return dict(zip(codes, wide_values(source, x), strict=True))
    widened = _widened(source)
    return {code: widened.get(code, np.nan) for code in codes}


@lru_cache
def _widened(source: str) -> dict[int, float]:
    folded = _fold(source, "f64", list(range(1 << width(source))))
    return {code: float(np.uint64(bits).view(np.float64)) for code, bits in folded.items()}


def folding_module(source: str, target: str, codes: list[int], integer_cast: str = "") -> str:
    """A function @rowN for each code, which converts it as a constant."""
    if integer_cast:
        casts = [(integer_cast, source, target)]
    elif width(source) == width(target):  # No operation keeps a float's width.
        casts = [("extf", source, "f32"), ("truncf", "f32", target)]
    else:
        casts = [("extf" if width(source) < width(target) else "truncf", source, target)]
    types = {"source": source, "target": target, "bits": f"i{width(target)}"}
    return render("mlir/fold.mlir", codes=codes, casts=casts, **types)


def literal_module(target: str, values: list[float]) -> str:
    """A function @literals, with the values as one vector constant of the target type."""
    # The parser reads an f64, which 17 digits give back exactly and which 1.0e999 overflows.
    literals = [f"{value:.16e}".replace("inf", "1.0e999") for value in values]
    return render("mlir/literals.mlir", literals=literals, target=target, bits=f"i{width(target)}")


def _fold(source: str, target: str, codes: list[int], integer_cast: str = "") -> dict[int, int]:
    """The result for each code that MLIR folds. The others are left out."""
    if not codes:
        return {}
    module = folding_module(source, target, codes, integer_cast)
    run = toolchain.optimize if len(codes) <= _MOST_IN_A_PROBE else toolchain.run_passes
    folded = _FOLDED.findall(run(module, PASSES))
    return {codes[int(row)]: int(bits) % (1 << width(target)) for row, bits in folded}


def _parse(target: str, values: list[float]) -> list[int]:
    if not values:
        return []
    parsed = toolchain.run_passes(literal_module(target, values), PASSES)
    return lanes_of(parsed, target, len(values))


def lanes_of(module: str, target: str, count: int) -> list[int]:
    """The codes in a module's only constant, which is a vector of `count` integers."""
    (lanes,) = re.findall(r"dense<\[?([-\d, ]+)\]?>", module)
    results = [int(bits) % (1 << width(target)) for bits in lanes.split(",")]
    return results * count if len(results) == 1 else results  # Equal lanes print as one.
