"""The register of faults, and the right conversions that the faulty ones are built round."""

from collections.abc import Callable
from dataclasses import dataclass

import ml_dtypes
import numpy as np

E2M1, E4M3, E5M2 = ml_dtypes.float4_e2m1fn, ml_dtypes.float8_e4m3fn, ml_dtypes.float8_e5m2
E4M3UZ, E5M2UZ = ml_dtypes.float8_e4m3fnuz, ml_dtypes.float8_e5m2fnuz
BF16, E8M0 = ml_dtypes.bfloat16, ml_dtypes.float8_e8m0fnu


@dataclass(frozen=True)
class Fault:
    kind: str
    case_id: str
    causes: tuple[str, ...]
    function: Callable

    def backend(self, bug=True):
        def backend(case, x, **operands):
            if case.id != self.case_id:
                raise NotImplementedError
            with np.errstate(all="ignore"):
                return self.function(bug, x, **operands)

        return backend


FAULTS = {}


def fault(kind, case_id, *causes, among=FAULTS):
    """Register `function(bug, x, **operands)`, which is right unless `bug`.

    `causes` are what a person would call the bug, in the report's words.
    """

    def register(function):
        among[function.__name__] = Fault(kind, case_id, causes, function)
        return function

    return register


def case(op, src, dst, profile="ocp", rounding="nearest_even", suffix=None):
    return "-".join(filter(None, (op, src, dst, profile, rounding, suffix)))


def f32(bits):
    return bits.view(np.float32)


def cast(values, dtype):
    """The bits of `values` in a type."""
    return values.astype(dtype).view(f"u{np.dtype(dtype).itemsize}")


def widen(codes, dtype):
    return codes.astype(np.uint8).view(dtype).astype(np.float32)


def to_odd(values):
    """f64 to f32, in such a way that rounding again to fewer bits is as good as rounding once."""
    near = values.astype(np.float32)
    toward_zero = near.view(np.uint32) - (np.abs(near) > np.abs(values))
    return f32(toward_zero | (near != values))


def to_precision(x, bits):
    """f32 codes, rounded to nearest even at so many mantissa bits."""
    dropped = 23 - bits
    near = (x + (1 << dropped - 1) - 1 + (x >> dropped & 1)) >> dropped << dropped
    return np.where(np.isnan(f32(x)), x, near)


def to_e4m3(x, increment):
    """f32 to f8E4M3FN in integers. `increment(kept, dropped, half)` says where to round up."""
    magnitude = (x & 0x7FFFFFFF).astype(np.int64)
    exponent = magnitude >> 23
    significand = magnitude & 0x7FFFFF | (exponent > 0) << 23
    shift = np.clip(141 - exponent, 20, 26)
    kept, dropped = significand >> shift, significand & ((1 << shift) - 1)
    code = (np.maximum(exponent - 121, 0) << 3) + kept + increment(kept, dropped, 1 << shift - 1)
    return (np.minimum(code, 0x7F) | x >> 24 & 0x80).astype(np.uint8)


def nearest_even(kept, dropped, half):
    return dropped + (kept & 1) > half


def truncate(kept, dropped, half):
    return 0
