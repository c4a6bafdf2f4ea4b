"""`expected` equals the naive model for every generic operation, format pair and rounding.

The naive model has four profiles: `ocp`, `ocp-sat`, `mlir` and `ml_dtypes`. The others are tested
in profiles/ and in families/amd/.
"""

from itertools import permutations, product

import numpy as np
import pytest

import naive
from model import probes
from model.probes import assert_equals_naive, every_code, named, seeded
from naive import E8M0, F32, FORMATS, NARROW, PROFILES, ROUNDINGS, WIDE
from support import one_in

SETTINGS = list(product(PROFILES, ROUNDINGS))
# Both ends of E8M0's range and of f16's, and 1.
TELLING_SCALES = np.array([0, 1, 102, 103, 127, 142, 143, 254, 255], np.uint8)
FLOAT_SCALES = np.array(
    [
        sign | exponent << 23 | mantissa
        for sign in (0, 1 << 31)
        for exponent in TELLING_SCALES.tolist()
        for mantissa in (0, 1, 1 << 21, 1 << 22)
    ],
    np.uint32,
)

widenings = pytest.mark.parametrize(("src", "dst"), one_in(7, product(NARROW, WIDE)), ids=named)
narrowings = pytest.mark.parametrize(("src", "dst"), one_in(7, product(WIDE, NARROW)), ids=named)


def crossed(x, scale):
    return np.tile(x, len(scale)), np.repeat(scale, len(x))


@widenings
def test_extf(src, dst):
    for profile, rounding in SETTINGS:
        assert_equals_naive("extf", src, dst, every_code(src), profile, rounding)


@pytest.mark.parametrize(("src", "dst"), one_in(7, permutations(NARROW, 2)), ids=named)
def test_convert(src, dst):
    for profile, rounding in SETTINGS:
        assert_equals_naive("convert", src, dst, every_code(src), profile, rounding)


@narrowings
def test_truncf(src, dst):
    x = probes.boundary_inputs(src, dst)
    for profile, rounding in product(PROFILES, (*ROUNDINGS, "stochastic")):
        assert_equals_naive("truncf", src, dst, x, profile, rounding)


@widenings
def test_scaling_extf(src, dst):
    """Each setting sees every code under a random scale, and the specials under telling ones."""
    random = seeded(src.name, dst.name)
    ends = np.array([0, 1, src.top, (src.top + 1) % 2**src.width, 2**src.width - 1], np.uint8)
    telling_x, telling_scale = crossed(ends, TELLING_SCALES)
    x = np.append(every_code(src), telling_x)
    for profile, rounding in SETTINGS:
        scale = np.append(probes.random_codes(E8M0, random, 2**src.width), telling_scale)
        assert_equals_naive("scaling_extf", src, dst, x, profile, rounding, scale)


@pytest.mark.parametrize("dst", WIDE, ids=named)
@pytest.mark.parametrize("profile", ["ocp", "mlir"])
def test_scaling_extf_of_every_code_and_scale(dst, profile):
    src = FORMATS["f4E2M1FN"]
    x, scale = crossed(every_code(src), every_code(E8M0))
    assert_equals_naive("scaling_extf", src, dst, x, profile, "nearest_even", scale)


@narrowings
def test_scaling_truncf(src, dst):
    """Boundaries move with the scale, so they are placed anew for each."""
    random = seeded(src.name, dst.name)
    points, rows = probes.grid(dst), []
    for scale in [*TELLING_SCALES.tolist(), *random.integers(255, size=4).tolist()]:
        chosen = [points[1], points[-2], points[random.integers(len(points))]]
        codes = probes.around(src, [point * naive.value(E8M0, scale) for point in chosen])
        codes |= {0, src.sign + 1, src.top, src.top + 1 + src.sign, src.top + 2}
        rows += [(code, scale) for code in sorted(codes)]
    x, scale = np.array(rows, probes.unsigned(src)).T
    for profile, rounding in SETTINGS:
        some = slice(None) if rounding == "nearest_even" else random.random(len(x)) < 0.4
        assert_equals_naive("scaling_truncf", src, dst, x[some], profile, rounding, scale[some])


@pytest.mark.parametrize(("narrow", "wide"), one_in(7, product(NARROW, WIDE)), ids=named)
def test_f32_scales(narrow, wide):
    random = seeded(narrow.name, wide.name)
    meaningful = [scale for scale in FLOAT_SCALES if scale % 2**23 == 0 and scale < F32.sign]
    scale = np.append(FLOAT_SCALES, np.array([*meaningful, 1 << 22] * 2, np.uint32))
    for profile, rounding in SETTINGS:
        x = probes.random_codes(narrow, random, len(scale))
        assert_equals_naive("scaling_extf", narrow, wide, x, profile, rounding, scale, F32)
        x = random.choice(probes.boundary_inputs(wide, narrow), len(scale))
        assert_equals_naive("scaling_truncf", wide, narrow, x, profile, rounding, scale, F32)
