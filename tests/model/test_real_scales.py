"""`float_scale = "value"`: an f32 scale counts with its whole value."""

from itertools import product

import ml_dtypes
import numpy as np
import pytest

import fpconform
import naive
from model.probes import in_naive_terms, named, random_codes, seeded
from naive import F32, FORMATS
from support import ROOT, one_in
from zoo.parts import BF16, to_odd

PROFILE = ROOT / "tests/zoo/per-tensor.toml"
TYPES = {
    "f16": np.float16,
    "bf16": BF16,
    "f32": np.float32,
    "f64": np.float64,
    "f8E4M3FN": ml_dtypes.float8_e4m3fn,
    "f8E5M2": ml_dtypes.float8_e5m2,
}
WIDE, FP8 = list(TYPES)[:4], list(TYPES)[4:]
PAIRS = [(FORMATS[wide], FORMATS[narrow]) for wide, narrow in product(WIDE, FP8)]
NEAR_ONE = (0x3F7FFFF0, 0x3F800008)  # 1 - 2^-20 and 1 + 2^-20: eight ulps of f32 at most.
pairs = pytest.mark.parametrize(("wide", "narrow"), one_in(3, PAIRS), ids=named)


@pairs
def test_the_exact_result_is_rounded_once_and_only_a_near_tie_has_another(wide, narrow):
    random = seeded(wide.name, narrow.name)
    scale = random.uniform(2**-6, 40, 300).astype(np.float32).view(np.uint32)
    scale[:40] = random_codes(F32, random, 40) & 0xBFFFFFFF  # Products stay within f32's range.
    scale[:4] = 0, 1, 0x7F800000, 0x7FC00000
    codes = random_codes(narrow, random, 300)
    with np.errstate(all="ignore"):  # Near the midpoints of the narrow format.
        middle = (
            codes.view(TYPES[narrow.name]).astype(float)
            + (codes ^ 1).view(TYPES[narrow.name]).astype(float)
        ) / 2
        x = (middle * scale.view(np.float32)).astype(TYPES[wide.name]).view(f"u{wide.width // 8}")
    options = {"profile": PROFILE, "scale": scale, "scale_format": "f32"}
    for op, src, dst, inputs, turn, profile in (
        ("scaling_truncf", wide, narrow, x, naive.reciprocal, "ocp-sat"),
        ("scaling_extf", narrow, wide, codes, lambda factor: factor, "ocp"),
    ):
        want = fpconform.expected(op, src.name, dst.name, inputs, **options)
        results = (
            naive.multiply(naive.decode(src, code), turn(naive.decode(F32, each)))
            for code, each in zip(inputs.tolist(), scale.tolist(), strict=True)
        )
        for answer, result in zip(in_naive_terms(dst, want), results, strict=True):
            exact = naive.encode(dst, result, profile)
            if answer != exact:
                assert exact in answer
                if dst is F32:  # Dividing by the reciprocal gives a neighbour.
                    assert max(answer) - min(answer) == 1
                    continue
                nudged = (naive.multiply(result, naive.decode(F32, near)) for near in NEAR_ONE)
                assert answer == {naive.encode(dst, value, profile) for value in nudged}


def table(op, src, dst):
    found = fpconform.tables(op=op, src=src, dst=dst, profile=PROFILE)
    ((_, operands, want),) = (each for each in found if each[0].scale_format)
    return operands["x"].view(TYPES[src]), operands["scale"].view(np.float32), want


@pairs
def test_dividing_and_multiplying_by_the_reciprocal_both_pass(wide, narrow):
    x, scale, want = table("scaling_truncf", wide.name, narrow.name)
    dtype = TYPES[narrow.name]
    limit = float(ml_dtypes.finfo(dtype).max)
    with np.errstate(all="ignore"):
        for precision in {np.float64, np.float64 if wide.name == "f64" else np.float32}:
            values, factors = x.astype(precision), scale.astype(precision)
            for quotient in (values / factors, values * (1 / factors)):
                clamped = to_odd(np.clip(quotient, -limit, limit).astype(float))
                assert want.accepts(clamped.astype(dtype)).all()
    assert (want.match != fpconform.Match.EITHER).all()
    # f16 cannot hold three times E5M2's largest values.
    codes = {code for code in range(256) if code % narrow.sign <= narrow.top - 8}
    assert set(want.bits[scale == 3].tolist()) >= codes


@pairs
def test_a_product_in_f32_passes(wide, narrow):
    x, scale, want = table("scaling_extf", narrow.name, wide.name)
    with np.errstate(all="ignore"):
        assert want.accepts((x.astype(np.float32) * scale).astype(TYPES[wide.name])).all()
    assert (scale == 3).sum() == 256
