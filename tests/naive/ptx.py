"""PTX's `cvt` on pairs, one row at a time, from the ISA's text. It imports nothing of fpconform."""

from functools import cache
from itertools import product
from typing import NamedTuple

import numpy as np

import naive
from naive import E8M0, FORMATS, INF, NAN, Number

TYPES = {
    "e2m1x2": ("f4E2M1FN", 4),
    "e2m3x2": ("f6E2M3FN", 8),
    "e3m2x2": ("f6E3M2FN", 8),
    "e4m3x2": ("f8E4M3FN", 8),
    "e5m2x2": ("f8E5M2", 8),
    "ue8m0x2": ("f8E8M0FNU", 8),
    "f16x2": ("f16", 16),
    "bf16x2": ("bf16", 16),
    "f32": ("f32", 32),
}
WIDTHS = dict(TYPES.values())
ROUNDINGS = {"rn": "nearest_even", "rz": "toward_zero", "rp": "upward"}


def _spelled(pattern, *choices):
    return [pattern.format(*choice) for choice in product(*choices)]


RELU, FP8, FP6 = ("", ".relu"), ("e4m3", "e5m2"), ("e2m3", "e3m2")
SM_89 = [
    *_spelled("cvt.rn.satfinite{}.{}x2.{}", RELU, FP8, ("f32", "f16x2")),
    *_spelled("cvt.rn{}.f16x2.{}x2", RELU, FP8),
]
SM_100A = [
    *SM_89,
    *_spelled("cvt.rn.satfinite{}.e2m1x2.{}", RELU, ("f32", "f16x2")),
    *_spelled("cvt.rn.satfinite{}.{}x2.f32", RELU, FP6),
    *_spelled("cvt.rn{}.f16x2.{}x2", RELU, ("e2m1", *FP6)),
    *_spelled("cvt.{}{}.ue8m0x2.{}", ("rz", "rp"), ("", ".satfinite"), ("f32", "bf16x2")),
    "cvt.rn.bf16x2.ue8m0x2",
]


class Case(NamedTuple):
    op: str
    src: str
    dst: str
    profile: str
    rounding: str


def case_of(instruction):
    _, rounding, *modifiers, target, source = instruction.split(".")
    op = "ptx.cvt.relu" if "relu" in modifiers else "ptx.cvt"
    profile = "cuda" if target == "ue8m0x2" and not modifiers else "cuda-sat"
    return Case(op, TYPES[source][0], TYPES[target][0], profile, ROUNDINGS[rounding])


def _ue8m0(size, rounding, satfinite):
    if size is not INF:
        code, place = naive.locate(E8M0, size)
        code = max(code + (rounding == "upward" and place != "on"), 0)
        if code <= E8M0.top:
            return code
    return E8M0.top if satfinite else NAN


@cache
def element(src, dst, code, rounding, satfinite, relu):
    target, number = FORMATS[dst], naive.decode(FORMATS[src], code)
    if number.size is NAN:
        return NAN if target.nan else target.top
    if relu and number.negative:
        number = Number(False, 0)
    if target is E8M0:
        return _ue8m0(number.size, rounding, satfinite)
    return naive.encode(target, number, "ocp-sat" if satfinite else "ocp")


def inputs(src, row):
    """The codes that go to the low half and to the high half."""
    if src == "f32":
        a, b = row
        return b, a
    return tuple(row >> shift & 2 ** FORMATS[src].width - 1 for shift in (0, WIDTHS[src]))


def halves(case, row, fault=None):
    satfinite = case.profile == "cuda-sat" and fault != "no_saturation"
    relu = case.op == "ptx.cvt.relu" and fault != "relu_ignored"
    codes = inputs(case.src, row)[:: -1 if fault == "swapped_halves" else 1]
    return [element(case.src, case.dst, each, case.rounding, satfinite, relu) for each in codes]


def _backend(fault):
    def backend(case, x):
        target = FORMATS[case.dst]
        width = target.width if fault == "fp6_without_gaps" else WIDTHS[case.dst]
        answers = [halves(case, row, fault) for row in x.tolist()]
        codes = np.array([[target.sign - 1 if c is NAN else c for c in row] for row in answers])
        stray = {"bit_above_the_pair": 1 << 16, "bit_in_the_gap": 1 << 6}.get(fault, 0)
        return (codes[:, 0] | codes[:, 1] << width | stray).astype(np.uint32)

    return backend


right = _backend(None)
swapped_halves = _backend("swapped_halves")
no_saturation = _backend("no_saturation")
relu_ignored = _backend("relu_ignored")
fp6_without_gaps = _backend("fp6_without_gaps")
bit_above_the_pair = _backend("bit_above_the_pair")
bit_in_the_gap = _backend("bit_in_the_gap")
