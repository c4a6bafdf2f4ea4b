"""MLIR on constants: `-canonicalize` for what it folds, the parser's rounding for the rest.

The folder takes only what needs no rounding, so any other value is written as a decimal literal of
the target type. A NaN has no literal: a case with one that does not fold is declined.
"""

import re
from contextlib import suppress
from functools import lru_cache
from math import isnan
from pathlib import Path
from typing import Any, NamedTuple

import ml_dtypes
import numpy as np
from jinja2 import Template

import fpconform
from fpconform_runners import mlir_toolchain
from fpconform_runners.frameworks import CASTS, baseline_path, require_rounding
from fpconform_runners.mlir_cpu import arith_kernel, storage, width
from fpconform_runners.mlir_lanes import Bits

mlir_toolchain.tools()  # Raises ImportError without LLVM.

_WIDE = {"f16": np.float16, "bf16": ml_dtypes.bfloat16, "f32": np.float32, "f64": np.float64}
_MODULE = Template(Path(__file__).with_suffix(".mlir.j2").read_text(), trim_blocks=True)
_PASSES = ("-canonicalize", "-mlir-print-elementsattrs-with-hex-if-larger=-1")
_FOLDED = re.compile(r"@row(\d+)\(.*\n.* = arith\.constant (-?\d+) : i\d+\n *return ")
_MOST_REMEMBERED = 1 << 17


class _Step(NamedTuple):
    source: str
    target: str

    @property
    def op(self) -> str:
        return "arith.extf" if width(self.source) < width(self.target) else "arith.truncf"


def backend(case: Any, x: Bits, **operands: Bits) -> Bits:
    if case.op not in CASTS:
        raise NotImplementedError(f"a constant has no literal for {case.op}")
    require_rounding("MLIR's parser", case, ["nearest_even"])
    # Each constant is folded alone, so a replay at another position could show nothing new.
    answers, codes = _remembered(case), x.tolist()
    if len(answers) > _MOST_REMEMBERED:
        answers.clear()
    if new := sorted(set(codes) - answers.keys()):
        answers |= _answer(case, np.array(new, x.dtype))
    return np.array([answers[code] for code in codes], storage(case.dst))


@lru_cache(maxsize=1)
def _remembered(case: Any) -> dict[int, int]:
    arith_kernel(case)  # Declines the formats that MLIR has no name for.
    return {}


def _answer(case: Any, x: Bits) -> dict[int, int]:
    # A value that the target cannot hold, such as a negative one for E8M0, may abort the parser.
    skipped = np.zeros(len(x), np.bool_)
    with suppress(fpconform.InputError):  # A profile from a file cannot be found by its name.
        want = fpconform.expected(case.op, case.src, case.dst, x, profile=case.profile)
        skipped = want.match == fpconform.Match.UNSPECIFIED
    answers = dict.fromkeys(x[skipped].tolist(), 0)

    values = _values(case.src, x[~skipped])
    nans = [code for code, value in values.items() if isnan(value)]
    answers |= _fold(case.src, case.dst, nans)  # First, so as to decline cheaply.
    if any(code not in answers for code in nans):
        raise NotImplementedError("MLIR leaves a NaN unfolded, and a NaN has no literal")
    answers |= _fold(case.src, case.dst, [code for code in values if code not in answers])
    rest = [code for code in values if code not in answers]
    return answers | dict(zip(rest, _parse(case.dst, [values[code] for code in rest]), strict=True))


def _values(source: str, x: Bits) -> dict[int, float]:
    """What a literal would say. Of a narrow code, that is what MLIR itself takes it for."""
    codes = x.tolist()
    if source in _WIDE:
        with np.errstate(invalid="ignore"):
            return dict(zip(codes, x.view(_WIDE[source]).astype(float).tolist(), strict=True))
    widened = _widened(source)
    return {code: widened.get(code, np.nan) for code in codes}


@lru_cache
def _widened(source: str) -> dict[int, float]:
    folded = _fold(source, "f64", list(range(1 << width(source))))
    return {code: float(np.uint64(bits).view(np.float64)) for code, bits in folded.items()}


def _fold(source: str, target: str, codes: list[int]) -> dict[int, int]:
    """The results of those that fold."""
    if not codes:
        return {}
    steps = [_Step(source, target)]
    if width(source) == width(target):  # As in the kernels: no operation keeps the width.
        steps = [_Step(source, "f32"), _Step("f32", target)]
    folded = _FOLDED.findall(_canonicalize(target, codes=codes, steps=steps))
    return {codes[int(row)]: int(bits) % (1 << width(target)) for row, bits in folded}


def _parse(target: str, values: list[float]) -> list[int]:
    if not values:
        return []
    # The parser reads an f64, which 17 digits give back exactly and which 1.0e999 overflows.
    literals = [f"{value:.16e}".replace("inf", "1.0e999") for value in values]
    (lanes,) = re.findall(r"dense<\[?([-\d, ]+)\]?>", _canonicalize(target, literals=literals))
    results = [int(bits) % (1 << width(target)) for bits in lanes.split(",")]
    return results * len(values) if len(results) == 1 else results  # Equal lanes print as one.


def _canonicalize(target: str, **context: Any) -> str:
    module = _MODULE.render(target=target, bits=f"i{width(target)}", **context)
    return mlir_toolchain.optimize.__wrapped__(module, _PASSES)  # Too large to cache.


backend.profile = "mlir"  # type: ignore[attr-defined]
backend.baseline = baseline_path("mlir-fold")  # type: ignore[attr-defined]
