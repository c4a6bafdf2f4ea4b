"""Products with known accumulators, in host floats. They share no code with the model."""

import os
import time
from typing import NamedTuple

import ml_dtypes
import numpy as np

from fpconform import adapt

TYPES = {
    "f8E4M3FN": ml_dtypes.float8_e4m3fn,
    "f8E5M2": ml_dtypes.float8_e5m2,
    "f8E4M3FNUZ": ml_dtypes.float8_e4m3fnuz,
    "f8E5M2FNUZ": ml_dtypes.float8_e5m2fnuz,
    "f32": np.float32,
    "bf16": ml_dtypes.bfloat16,
}
ROUNDINGS = {
    "toward_zero": np.trunc,
    "downward": np.floor,
    "nearest_even": np.rint,
    "upward": np.ceil,
    "nearest_away": lambda value: np.trunc(value + np.copysign(0.5, value)),
    "to_odd": lambda value: np.where(value % 1 == 0, value, np.floor(value / 2) * 2 + 1),
}
NO_EXPONENT = -200


def lead(values, least=NO_EXPONENT):
    return np.where(values == 0, NO_EXPONENT, np.maximum(np.frexp(values)[1] - 1, least))


def cut(values, exponent, bits, rounding):
    scale = np.ldexp(1.0, bits - exponent)
    return ROUNDINGS[rounding](values * scale) / scale


class Unit(NamedTuple):
    group: int
    fraction_bits: int
    result_bits: int
    rounding: str = "toward_zero"
    alignment: str = "toward_zero"
    exponent: str = "operands"
    promotion: int | None = None

    def __call__(self, x, y):
        least = ml_dtypes.finfo(x.dtype).minexp
        x, y = x.astype(np.float64), y.astype(np.float64)
        span = self.promotion or x.shape[1]
        parts = (np.s_[:, start : start + span] for start in range(0, x.shape[1], span))
        return sum(self.chain(x[part], y[part], least).astype(np.float32) for part in parts)

    def chain(self, x, y, least):
        total, is_live = np.zeros((len(x), len(y))), np.zeros(len(x), bool)
        for start in range(0, x.shape[1], self.group):
            a, b = (side[:, start : start + self.group].T for side in (x, y))
            # For speed, only the rows that this step or the last one changed, and no zero columns.
            rows, is_live = is_live | a.any(axis=0), a.any(axis=0)
            if rows.any():
                used = a.any(axis=1)
                total[rows] = self.step(a[used][:, rows, None], b[used, None], total[rows], least)
        return total

    def step(self, a, b, addend, least):
        terms = a * b
        exponents = lead(terms) if self.exponent == "product" else lead(a, least) + lead(b, least)
        largest = np.maximum(exponents.max(axis=0, initial=NO_EXPONENT), lead(addend))
        total = cut(terms, largest, self.fraction_bits, self.alignment).sum(axis=0)
        total += cut(addend, largest, self.fraction_bits, self.alignment)
        return cut(total, lead(total), self.result_bits, self.rounding)


HOPPER = Unit(32, 13, 13)


def exact(x, y):
    return x.astype(np.float64) @ y.astype(np.float64).T


def f32_loop(x, y):
    x, y = x.astype(np.float32), y.astype(np.float32)
    total = np.zeros((len(x), len(y)), np.float32)
    for k in range(x.shape[1]):
        total += x[:, k, None] * y[:, k]
    return total


def pairwise(x, y):
    if (length := x.shape[1]) <= 2:
        return f32_loop(x, y)
    half = 1 << (length - 1).bit_length() - 1
    return pairwise(x[:, :half], y[:, :half]) + pairwise(x[:, half:], y[:, half:])


def split_k(x, y):
    """At any one K it is the same as a promotion."""
    return HOPPER._replace(promotion=x.shape[1] // 4)(x, y)


def one_unit_too_far(x, y):
    """RDNA3's flaw: a term whose sign is not the accumulator's lands one grid unit too far."""
    x, y = x.astype(np.float64), y.astype(np.float64)
    total = np.zeros((len(x), len(y)))
    for k in range(0, x.shape[1], 2):
        terms = np.array([total, *(x[:, at, None] * y[:, at] for at in (k, k + 1))])
        unit = np.ldexp(1.0, np.maximum(lead(np.abs(terms).max(axis=0)), -100) - 24)
        against = np.signbit(terms) != np.signbit(total)
        units = np.trunc(terms / unit) + np.copysign(against, terms)
        total = (units.sum(axis=0) * unit).astype(np.float32).astype(np.float64)
    return total


def junk_when_inexact(x, y):
    sums = exact(x, y)
    return np.where(sums.astype(np.float32) == sums, sums, 12345)


def backend(adder, op="dot", src=("f8E4M3FN", "f8E5M2"), dst=("f32", "bf16")):
    def function(case, x, y, **scales):
        if case.op != op or case.src not in src or case.src2 != case.src or case.dst not in dst:
            raise NotImplementedError("not this product")
        assert all((scale.view(np.float32) == 1).all() for scale in scales.values())
        sums = adder(x.view(TYPES[case.src]), y.view(TYPES[case.src]))
        results = sums.astype(np.float32).astype(TYPES[case.dst])
        return results.view(f"u{results.itemsize}")

    return function


def finite_only(adder):
    """Lets an adder meet the NaNs and infinities of `check`."""

    def function(x, y):
        with np.errstate(all="ignore"):
            plain = (x.astype(np.float64)[:, None] * y.astype(np.float64)).sum(axis=2)
            return np.where(np.isfinite(plain), adder(x, y), plain)

    return function


def block_kernel(x, y, scale, y_scale):
    """Like DeepGEMM: Hopper's steps, with a promotion at each block of scales."""
    total = np.zeros((len(x), len(y)), np.float32)
    for block in range(scale.shape[1]):
        part = np.s_[:, 128 * block : 128 * (block + 1)]
        total += HOPPER(x[part], y[part]) * scale[:, block, None] * y_scale[:, block].repeat(128)
    return total.astype(ml_dtypes.bfloat16)


def breaks(x, y):
    if not x[:, 0].any():  # The first call has terms there.
        how = os.environ["HOW"]
        if how == "crash":
            os._exit(7)
        if how == "hang":
            time.sleep(60)
        raise NotImplementedError if how == "decline" else KeyError(how)
    return exact(x, y)


narrow = backend(finite_only(Unit(12, 9, 10, "upward", "downward", "product")))
f64 = backend(exact)
junk = backend(junk_when_inexact)
broken = backend(breaks)
no_products = backend(exact, op="mx.dot")
fnuz_rows = backend(exact, op="fp8.dot.row", src=["f8E4M3FNUZ"])
deep_gemm = adapt(
    block_kernel,
    op="fp8.dot.block",
    src="f8E4M3FN",
    dst="bf16",
    library="numpy",
    multiples=dict.fromkeys("mnk", 128),
)
