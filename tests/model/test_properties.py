"""Laws that hold whatever the answers are."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

import naive
from fpconform import Match, expected
from model import probes
from model.probes import floats
from naive import E8M0, NARROW, PROFILES, ROUNDINGS, WIDE

wides, narrows = st.sampled_from(WIDE), st.sampled_from(NARROW)
signed_narrows = st.sampled_from([format for format in NARROW if format.signed])
profiles, roundings = st.sampled_from(PROFILES), st.sampled_from(ROUNDINGS)
scales = st.none() | st.integers(0, 254) | st.integers(112, 142)
seeds = st.integers(0, 2**32 - 1)
MIRRORED = {"upward": "downward", "downward": "upward"}


def narrow(src, dst, x, scale=None, **options):
    op = "truncf" if scale is None else "scaling_truncf"
    return expected(op, src.name, dst.name, x, scale=scale, **options)


def finite_magnitudes(src, dst, seed):
    """Ascending: the boundaries, and random codes of every size."""
    random = probes.random_codes(src, np.random.default_rng(seed), 500)
    x = np.unique(np.append(probes.boundary_inputs(src, dst), random))
    return x[x <= src.top]


@given(narrows, wides, st.sampled_from(["ocp", "mlir", "ml_dtypes"]), roundings, roundings)
def test_widening_then_narrowing_returns_the_code(src, wide, profile, out, back):
    x = probes.every_code(src)
    if src is E8M0 and wide.name == "f16":
        x = x[127 - 24 : 127 + 16]
    widened = expected("extf", src.name, wide.name, x, profile=profile, rounding=out)
    again = narrow(wide, src, widened.bits, profile=profile, rounding=back)
    nan = np.isnan(floats(src, x))
    assert np.array_equal(again.match, np.where(nan, Match.ANY_NAN, Match.EXACT))
    assert np.array_equal(again.bits[~nan], x[~nan])


@given(signed_narrows, st.sampled_from(WIDE[1:]), st.integers(20, 230), profiles, roundings)
def test_scaling_up_then_down_returns_the_code(src, wide, scale, profile, rounding):
    x = np.array(sorted(probes.both_signs(src, range(1, src.top + 1))), np.uint8)
    widened = expected("scaling_extf", src.name, wide.name, x, scale=scale, profile=profile)
    again = narrow(wide, src, widened.bits, scale, profile=profile, rounding=rounding)
    assert not again.match.any()
    assert np.array_equal(again.bits, x)


@given(wides, signed_narrows, scales, roundings, seeds)
def test_narrowing_is_monotonic(src, dst, scale, rounding, seed):
    magnitudes = finite_magnitudes(src, dst, seed)
    x = np.append(magnitudes[::-1] | src.sign, magnitudes)
    want = narrow(src, dst, x, scale, profile="ocp-sat", rounding=rounding)
    assert not want.match.any()
    assert (np.diff(floats(dst, want.bits)) >= 0).all()


@given(wides, signed_narrows, scales, profiles, roundings, seeds)
def test_negating_the_input_negates_the_answer(src, dst, scale, profile, rounding, seed):
    x = finite_magnitudes(src, dst, seed)
    mirrored = MIRRORED.get(rounding, rounding)
    plus = narrow(src, dst, x, scale, profile=profile, rounding=rounding)
    minus = narrow(src, dst, x | src.sign, scale, profile=profile, rounding=mirrored)
    assert np.array_equal(plus.match, minus.match)
    keeps_bits = (plus.match != Match.EXACT) | ((plus.bits == 0) & (dst.nan == "negative_zero"))
    assert np.array_equal(minus.bits, np.where(keeps_bits, plus.bits, plus.bits | dst.sign))


@given(wides, signed_narrows, seeds)
def test_stochastic_rounding_allows_the_two_values_around_the_input(src, dst, seed):
    x = finite_magnitudes(src, dst, seed)
    x = x[floats(src, x) <= float(naive.value(dst, dst.top))]
    down, up = (narrow(src, dst, x, rounding=each).bits for each in ("downward", "upward"))
    assert (floats(dst, down) <= floats(src, x)).all()
    assert (floats(dst, up) >= floats(src, x)).all()
    want = narrow(src, dst, x, rounding="stochastic", seed=seed)
    assert np.array_equal(want.match, np.where(down == up, Match.EXACT, Match.EITHER))
    assert np.array_equal(want.bits, down)
    assert np.array_equal(want.other, np.where(down == up, 0, down + 1))
