"""ml_dtypes' casts. It has no scaled casts, so those scale in float64 first."""

from typing import Any

import ml_dtypes
import numpy as np
from numpy.typing import NDArray

TYPES: dict[str, Any] = {
    "f4E2M1FN": ml_dtypes.float4_e2m1fn,
    "f6E2M3FN": ml_dtypes.float6_e2m3fn,
    "f6E3M2FN": ml_dtypes.float6_e3m2fn,
    "f8E5M2": ml_dtypes.float8_e5m2,
    "f8E4M3": ml_dtypes.float8_e4m3,
    "f8E3M4": ml_dtypes.float8_e3m4,
    "f8E4M3FN": ml_dtypes.float8_e4m3fn,
    "f8E5M2FNUZ": ml_dtypes.float8_e5m2fnuz,
    "f8E4M3FNUZ": ml_dtypes.float8_e4m3fnuz,
    "f8E4M3B11FNUZ": ml_dtypes.float8_e4m3b11fnuz,
    "f8E8M0FNU": ml_dtypes.float8_e8m0fnu,
    "f8E5M3FNU": ml_dtypes.float8_e5m3fnu,
    "f16": np.float16,
    "bf16": ml_dtypes.bfloat16,
    "f32": np.float32,
    "f64": np.float64,
}
SCALINGS = {"scaling_extf": np.multiply, "scaling_truncf": np.divide}


def backend(case: Any, x: NDArray[Any], **operands: NDArray[Any]) -> NDArray[Any]:
    if case.op not in ("extf", "truncf", "convert", *SCALINGS):
        raise NotImplementedError(f"ml_dtypes has no {case.op}")
    if case.src not in TYPES or case.dst not in TYPES:
        raise NotImplementedError("ml_dtypes lacks the format")
    if case.rounding != "nearest_even":
        raise NotImplementedError("ml_dtypes only rounds to nearest")
    with np.errstate(all="ignore"):
        value = x.view(TYPES[case.src])
        if case.op in SCALINGS:
            scale = operands["scale"].view(TYPES[case.scale_format or "f8E8M0FNU"])
            value = scaled(case.op, value.astype(np.float64), scale.astype(np.float64))
        result: NDArray[Any] = value.astype(TYPES[case.dst])
    return result.view(f"u{result.itemsize}")


def scaled(op: str, value: NDArray[Any], scale: NDArray[Any]) -> NDArray[Any]:
    result: NDArray[Any] = SCALINGS[op](value, scale)
    # Into E8M0 a tiny value and zero differ, so a quotient must not underflow on the way.
    underflowed = (result == 0) & (value != 0) & np.isfinite(scale) & (scale != 0)
    result[underflowed] = np.copysign(np.finfo(np.float64).tiny, result[underflowed])
    return result


backend.profile = "ml_dtypes"  # type: ignore[attr-defined]
