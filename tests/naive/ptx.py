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
MX, SCALED = (*FP8, *FP6, "e2m1"), ".scaled::n2::ue8m0"
SM_89 = [
    *_spelled("cvt.rn.satfinite{}.{}x2.{}", RELU, FP8, ("f32", "f16x2")),
    *_spelled("cvt.rn{}.f16x2.{}x2", RELU, FP8),
]
CUDA_13_0 = [
    *SM_89,
    *_spelled("cvt.rn.satfinite{}.e2m1x2.{}", RELU, ("f32", "f16x2")),
    *_spelled("cvt.rn.satfinite{}.{}x2.f32", RELU, FP6),
    *_spelled("cvt.rn{}.f16x2.{}x2", RELU, ("e2m1", *FP6)),
    *_spelled("cvt.{}{}.ue8m0x2.{}", ("rz", "rp"), ("", ".satfinite"), ("f32", "bf16x2")),
    "cvt.rn.bf16x2.ue8m0x2",
]
PTX_8_6 = [name for name in CUDA_13_0 if not name.endswith("e2m1x2.f16x2")]
PTX_9_1 = [
    *CUDA_13_0,
    *_spelled("cvt.rn.satfinite{}.{}x2.f16x2", RELU, FP6),
    *_spelled("cvt.rn.satfinite{}.{}x2.bf16x2", RELU, MX),
]
SM_100A = [
    *PTX_9_1,
    *_spelled("cvt.rn{}{}{}.bf16x2.{}x2", RELU, ("", ".satfinite"), ("", SCALED), MX),
]


class Case(NamedTuple):
    op: str
    src: str
    dst: str
    profile: str
    rounding: str


def function_of(instruction):
    return instruction.replace("::", "_").replace(".", "_")


def case_of(instruction):
    _, rounding, *modifiers, target, source = instruction.split(".")
    op = "ptx.cvt.relu" if "relu" in modifiers else "ptx.cvt"
    if target == "bf16x2" and "satfinite" in modifiers:
        op += ".satfinite"
    if SCALED in instruction:
        op += ".scaled"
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
def element(src, dst, code, rounding, satfinite, relu, scale=127):
    target = FORMATS[dst]
    number = naive.multiply(naive.decode(FORMATS[src], code), naive.decode(E8M0, scale))
    if number.size is NAN:
        return NAN if target.nan else target.top
    if relu and number.negative:
        number = Number(False, 0)
    if target is E8M0:
        return _ue8m0(number.size, rounding, satfinite)
    result = naive.encode(target, number, "ocp-sat" if satfinite else "ocp")
    if satfinite and naive.decode(target, result).size is INF:
        return target.top + target.sign * number.negative
    return result


def inputs(src, row):
    """The codes that go to the low half and to the high half."""
    if src == "f32":
        a, b = row
        return b, a
    return tuple(row >> shift & 2 ** FORMATS[src].width - 1 for shift in (0, WIDTHS[src]))


def _scales(word, fault):
    """The scales of the low half and of the high half."""
    low, high = word & 0xFF, word >> 8 & 0xFF
    return {
        "swapped_scales": (high, low),
        "swapped_halves": (high, low),
        "low_scale_twice": (low, low),
        "high_scale_twice": (high, high),
        "scales_ignored": (127, 127),
        "nan_scale_spreads": (255, 255) if 255 in (low, high) else (low, high),
        "least_scale_doubled": (low or 1, high or 1),
    }.get(fault, (low, high))


def halves(case, row, scale=0x7F7F, fault=None):
    widens = WIDTHS[case.dst] > 8
    satfinite = "satfinite" in case.op if widens else case.profile == "cuda-sat"
    satfinite = satfinite and fault != "no_saturation"
    relu = "relu" in case.op and fault != "relu_ignored"
    codes = inputs(case.src, row)[:: -1 if fault in ("swapped_halves", "swapped_codes") else 1]
    scales = _scales(scale, fault) if "scaled" in case.op else (127, 127)
    return [
        element(case.src, case.dst, code, case.rounding, satfinite, relu, its_scale)
        for code, its_scale in zip(codes, scales, strict=True)
    ]


def _backend(fault):
    def backend(case, x, scale=None):
        target = FORMATS[case.dst]
        width = target.width if fault == "fp6_without_gaps" else WIDTHS[case.dst]
        scales = [0x7F7F] * len(x) if scale is None else scale.tolist()
        answers = [halves(case, *row, fault) for row in zip(x.tolist(), scales, strict=True)]
        codes = np.array([[target.sign - 1 if c is NAN else c for c in row] for row in answers])
        stray = {"bit_above_the_pair": 1 << 16, "bit_in_the_gap": 1 << 6}.get(fault, 0)
        return (codes[:, 0] | codes[:, 1] << width | stray).astype(np.uint32)

    return backend


right = _backend(None)
swapped_halves = _backend("swapped_halves")
swapped_codes = _backend("swapped_codes")
swapped_scales = _backend("swapped_scales")
low_scale_twice = _backend("low_scale_twice")
high_scale_twice = _backend("high_scale_twice")
scales_ignored = _backend("scales_ignored")
nan_scale_spreads = _backend("nan_scale_spreads")
least_scale_doubled = _backend("least_scale_doubled")
no_saturation = _backend("no_saturation")
relu_ignored = _backend("relu_ignored")
fp6_without_gaps = _backend("fp6_without_gaps")
bit_above_the_pair = _backend("bit_above_the_pair")
bit_in_the_gap = _backend("bit_in_the_gap")
