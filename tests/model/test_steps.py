"""Step tables say what the model says, for the whole domain."""

from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from fpconform.catalog.registry import find_case
from fpconform.model.steps import step_table
from model import probes
from model.probes import named
from naive import E8M0, FORMATS, NARROW, PROFILES, ROUNDINGS, WIDE

F16, BF16, F32, F64 = WIDE
profiles, roundings = st.sampled_from(PROFILES), st.sampled_from(ROUNDINGS)
scale_sets = st.none() | st.sets(
    st.integers(0, 255) | st.integers(100, 145), min_size=1, max_size=3
)


def check_steps(src, dst, profile, rounding, scales):
    """By brute force for 16 bits; otherwise at each step's ends and at random points within it."""
    op = "truncf" if scales is None else "scaling_truncf"
    conversion = find_case(op, src.name, dst.name, profile, rounding).conversion
    table = step_table(conversion, scales and np.array(sorted(scales), np.uint8))
    assert set(table.scale.tolist()) == set(scales or [127])
    for scale in scales or [127]:
        (steps,) = np.nonzero(table.scale == scale)
        first, last = table.first[steps], table.last[steps]
        assert (first[0], last[-1]) == (0, 2**src.width - 1)
        assert (first <= last).all()
        assert np.array_equal(first[1:], last[:-1] + 1)
        if dst.signed:
            assert len(steps) <= 258

        if src.width == 16:
            x = probes.every_code(src)
        else:
            random = probes.seeded(src.name, dst.name, scale)
            inside = random.integers(first, last, (8, len(steps)), first.dtype, endpoint=True)
            x = np.concatenate([first, last, *inside, probes.boundary_inputs(src, dst)])
        want = conversion(x, np.full(len(x), scale, np.uint8))
        rows = steps[np.searchsorted(first, x, side="right") - 1]
        assert np.array_equal(table.answer.bits[rows], want.bits), scale
        assert np.array_equal(table.answer.match[rows], want.match), scale


@pytest.mark.parametrize(("src", "dst"), list(product(WIDE, NARROW)), ids=named)
def test_every_unscaled_pair(src, dst):
    for profile in ("ocp", "ml_dtypes"):
        check_steps(src, dst, profile, "nearest_even", None)


@pytest.mark.parametrize("dst", [FORMATS["f4E2M1FN"], FORMATS["f8E5M2FNUZ"], E8M0], ids=named)
@pytest.mark.parametrize("profile", ["ocp", "mlir"])
def test_scales_at_which_a_16_bit_source_runs_out(dst, profile):
    """Here MLIR's recipe rounds the scale or the quotient, which moves steps off the grid."""
    check_steps(F16, dst, profile, "nearest_even", {0, 102, 103, 112, 135, 142, 143, 255})
    check_steps(BF16, dst, profile, "nearest_even", {0, 1, 135, 254})


@given(st.sampled_from([F16, BF16]), st.sampled_from(NARROW), profiles, roundings, scale_sets)
def test_16_bit_sources(src, dst, profile, rounding, scales):
    check_steps(src, dst, profile, rounding, scales)


@given(st.sampled_from([F32, F64]), st.sampled_from(NARROW), profiles, roundings, scale_sets)
def test_f32_and_f64(src, dst, profile, rounding, scales):
    check_steps(src, dst, profile, rounding, scales)
