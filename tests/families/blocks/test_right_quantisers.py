"""Quantisers that differ only in what no standard decides raise no alarm."""

from functools import cache

import ml_dtypes
import numpy as np
import pytest

import fpconform
from support import one_in
from zoo.parts import E2M1, E4M3, cast, f32, to_odd, widen
from zoo.quantisers import elements

WIDE = {"f16": np.float16, "bf16": ml_dtypes.bfloat16, "f32": np.float32}
ONE, SIX = np.float32(1), np.float32(6)


def to_scale(values, least=0):
    return widen(elements(np.maximum(values, least), E4M3), E4M3)


def in_f64(amax, t):
    s = to_scale(amax.astype(float) / 6 / t)
    return s, lambda x, s: x.astype(float) / (s.astype(float) * t)


def by_the_reciprocal(amax, t):
    encode = ONE / t
    s = to_scale(amax / SIX * encode)
    return s, lambda x, s: x * np.minimum(ONE / (s * (ONE / encode)), np.finfo(np.float32).max)


def by_one_divisor(amax, t):
    s = to_scale(amax / (SIX * t))
    return np.where(s == 0, ONE, s), lambda x, s: x / (s * t)


def as_torchao(amax, t):
    return to_scale(amax / SIX / t, 2.0**-6), lambda x, s: x * (ONE / t / s)


def with_approximate_reciprocals(error):
    """Each reciprocal but that of a power of two is an ulp off."""

    def reciprocal(value):
        bits = (ONE / value).view(np.int32)
        return (bits + error * (bits & 0x7FFFFF != 0)).astype(np.int32).view(np.float32)

    def recipe(amax, t):
        s = to_scale(ONE / t * (amax * reciprocal(np.float32([6]))))
        return s, lambda x, s: x * np.where(s != 0, reciprocal(s * reciprocal(ONE / t)), 0)

    return recipe


RECIPES = {
    "f64": in_f64,
    "reciprocal": by_the_reciprocal,
    "one divisor": by_one_divisor,
    "torchao": as_torchao,
    "approximate, high": with_approximate_reciprocals(1),
    "approximate, low": with_approximate_reciprocals(-1),
}


@cache
def tables(op, **selection):
    return list(fpconform.tables(op=op, **selection))


def quantise(recipe, case, x, tensor_scale, scale=None):
    values = x.view(WIDE[case.src]).astype(np.float32)
    amax = np.fmax.reduce(abs(values), axis=1, keepdims=True)
    s, divide = recipe(amax, f32(tensor_scale)[:, None])
    if scale is not None:
        return elements(divide(values, widen(scale, E4M3)[:, None]))
    blocks = np.hstack([cast(s, E4M3), elements(divide(values, s))])
    return blocks[:, 0] if case.op == "nvfp4.scale" else blocks


def rejected(recipe, op, profile, src):
    ((case, operands, want),) = tables(op, profile=profile, src=src)
    with np.errstate(all="ignore"):
        return int((~want.accepts(quantise(RECIPES[recipe], case, **operands))).sum())


@pytest.mark.parametrize("src", one_in(3, reversed(WIDE)))
@pytest.mark.parametrize("op", ["nvfp4.encode", "nvfp4.scale", "nvfp4.quantize"])
def test_nvfp4_allows_every_order_of_steps(op, src):
    assert {name: rejected(name, op, "nvfp4", src) for name in RECIPES} == dict.fromkeys(RECIPES, 0)


def test_torchao_allows_only_its_own():
    def without_nan_blocks(name):
        ((case, operands, want),) = tables("nvfp4.encode", profile="torchao", src="f32")
        with np.errstate(all="ignore"):
            right = want.accepts(quantise(RECIPES[name], case, **operands))
        return right[~np.isnan(f32(operands["x"])).any(axis=1)].all()

    assert [name for name in RECIPES if without_nan_blocks(name)] == ["torchao"]


@pytest.mark.parametrize("dst", WIDE)
def test_nvfp4_allows_either_order_of_products(dst):
    ((_, operands, want),) = tables("nvfp4.dequantize.two_level", profile="nvfp4", dst=dst)
    x, t = widen(operands["x"], E2M1), f32(operands["tensor_scale"])[:, None]
    s = widen(operands["scale"], E4M3)[:, None]
    exact = x.astype(float) * s * t
    with np.errstate(all="ignore"):
        for product in (x * s * t, x * (s * t), exact if dst == "f32" else to_odd(exact)):
            assert want.accepts(product.astype(WIDE[dst])).all()


@pytest.mark.parametrize(("zero", "not_finite"), [(0, 255), (127, 254), (1, 0)])
def test_ocp_leaves_special_blocks_open(zero, not_finite):
    ((_, operands, want),) = tables("mx.encode.floor", src="f32", dst="e2m1")
    with np.errstate(all="ignore"):
        x = f32(operands["x"]).astype(float)
        amax = abs(x).max(axis=1, keepdims=True)
        scale = np.clip(np.frexp(amax)[1] - 3 + 127, 0, 254)
        scale = np.select([amax == 0, ~np.isfinite(amax)], [zero, not_finite], scale)
        got = np.hstack([scale.astype(np.uint8), elements(np.ldexp(x, 127 - scale))])
    assert want.accepts(got).all()
