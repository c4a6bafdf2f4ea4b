"""ml_dtypes' casts and ufuncs. It has no scaled casts, so those scale in float64 first."""

from functools import partial
from typing import Any

import ml_dtypes
import numpy as np

TYPE_NAMES = {
    "f4E2M1FN": "float4_e2m1fn",
    "f6E2M3FN": "float6_e2m3fn",
    "f6E3M2FN": "float6_e3m2fn",
    "f8E5M2": "float8_e5m2",
    "f8E4M3": "float8_e4m3",
    "f8E3M4": "float8_e3m4",
    "f8E4M3FN": "float8_e4m3fn",
    "f8E5M2FNUZ": "float8_e5m2fnuz",
    "f8E4M3FNUZ": "float8_e4m3fnuz",
    "f8E4M3B11FNUZ": "float8_e4m3b11fnuz",
    "f8E8M0FNU": "float8_e8m0fnu",
    "f8E5M3FNU": "float8_e5m3fnu",
    "f16": "float16",
    "bf16": "bfloat16",
    "f32": "float32",
    "f64": "float64",
}
UFUNCS = {
    "addf": "add",
    "subf": "subtract",
    "mulf": "multiply",
    "divf": "divide",
    "remf": "fmod",
    "minimumf": "minimum",
    "maximumf": "maximum",
    "minnumf": "fmin",
    "maxnumf": "fmax",
    "negf": "negative",
    "absf": "absolute",
    **{name: name for name in ("sqrt", "exp", "exp2", "log", "log2", "tanh")},
}
# By the index of cmpf. They are MLIR's oeq, ogt, oge, olt, ole and une.
COMPARISONS = {
    1: "equal",
    2: "greater",
    3: "greater_equal",
    4: "less",
    5: "less_equal",
    13: "not_equal",
}


def float_type(name: str) -> Any:
    return getattr(ml_dtypes, name, None) or getattr(np, name, None)


# An older ml_dtypes lacks some of the formats.
TYPES = {key: float_type(name) for key, name in TYPE_NAMES.items() if float_type(name)}


def cast(x: np.ndarray, source: str, target: str) -> np.ndarray:
    with np.errstate(all="ignore"):
        result: np.ndarray = x.view(float_type(source)).astype(float_type(target))
    return result.view(f"u{result.itemsize}")


def scaled_cast(
    x: np.ndarray, scale: np.ndarray, source: str, target: str, scale_type: str, divide: bool
) -> np.ndarray:
    with np.errstate(all="ignore"):
        value = x.view(float_type(source)).astype(np.float64)
        factor = scale.view(float_type(scale_type)).astype(np.float64)
        scaled = value / factor if divide else value * factor
        # Into E8M0 a tiny value and zero differ, so a quotient must not underflow on the way.
        underflowed = (scaled == 0) & (value != 0) & np.isfinite(factor) & (factor != 0)
        scaled[underflowed] = np.copysign(np.finfo(np.float64).tiny, scaled[underflowed])
    return cast(scaled, "float64", target)


def ufunc(x: np.ndarray, name: str, source: str, y: np.ndarray | None = None) -> np.ndarray:
    operands = [bits.view(float_type(source)) for bits in (x, y) if bits is not None]
    with np.errstate(all="ignore"):
        result: np.ndarray = getattr(np, name)(*operands)
    return result.view(f"u{result.itemsize}")


def ufunc_call(case: Any) -> partial[np.ndarray]:
    name = COMPARISONS.get(case.index) if case.op == "cmpf" else UFUNCS[case.op]
    if not name:
        raise NotImplementedError("ml_dtypes has no ufunc for the predicate")
    if case.src not in TYPES:
        raise NotImplementedError("ml_dtypes lacks the format")
    if case.dst not in (case.src, "i8"):
        raise NotImplementedError("ml_dtypes' results have the operands' format")
    if case.rounding != "nearest_even":
        raise NotImplementedError("ml_dtypes only rounds to nearest")
    return partial(ufunc, name=name, source=TYPE_NAMES[case.src])


def integer_call(case: Any) -> partial[np.ndarray]:
    from_float = case.op.startswith("fpto")
    narrow, integer = (case.src, case.dst) if from_float else (case.dst, case.src)
    if narrow not in TYPES:
        raise NotImplementedError("ml_dtypes lacks the format")
    if case.rounding != ("toward_zero" if from_float else "nearest_even"):
        raise NotImplementedError("ml_dtypes rounds to nearest, and truncates to integers")
    prefix = "uint" if "ui" in case.op else "int"
    names = {narrow: TYPE_NAMES[narrow], integer: prefix + integer.removeprefix("i")}
    return partial(cast, source=names[case.src], target=names[case.dst])


def call_for(case: Any) -> partial[np.ndarray]:
    """The function for a case, with every argument but the operands."""
    if case.op in ("sitofp", "uitofp", "fptosi", "fptoui"):
        return integer_call(case)
    if case.op in (*UFUNCS, "cmpf"):
        return ufunc_call(case)
    is_scaled = case.op in ("scaling_extf", "scaling_truncf")
    if not is_scaled and case.op not in ("extf", "truncf", "convert"):
        raise NotImplementedError(f"ml_dtypes has no {case.op}")
    scale_format = case.scale_format or "f8E8M0FNU"
    if case.src not in TYPES or case.dst not in TYPES or (is_scaled and scale_format not in TYPES):
        raise NotImplementedError("ml_dtypes lacks the format")
    if case.rounding != "nearest_even":
        raise NotImplementedError("ml_dtypes only rounds to nearest")
    source, target = TYPE_NAMES[case.src], TYPE_NAMES[case.dst]
    if not is_scaled:
        return partial(cast, source=source, target=target)
    scale_type, divide = TYPE_NAMES[scale_format], case.op == "scaling_truncf"
    return partial(scaled_cast, source=source, target=target, scale_type=scale_type, divide=divide)


class MlDtypes:
    """The pytest suite has a copy of this file, so it cannot import fpconform's `Runner`."""

    def __init__(self) -> None:
        self.profile = "ml_dtypes"
        self.tools = {"ml_dtypes": ml_dtypes.__version__, "numpy": np.__version__}

    def __call__(self, case: Any, x: np.ndarray, **operands: np.ndarray) -> np.ndarray:
        return call_for(case)(x, **operands)


backend = MlDtypes()
