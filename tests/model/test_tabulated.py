"""Large calls are answered from a table. Their answers are those of small calls."""

from dataclasses import replace
from itertools import cycle, product

import numpy as np
import pytest

from fpconform import expected, tables
from fpconform.catalog.registry import find_case
from fpconform.harness.answers import differ
from fpconform.model.conversion import Conversion
from fpconform.model.policy.choices import FloatScale
from fpconform.model.tabulated import tabulated_answers
from fpconform.vectors.coverage import Coverage
from fpconform.vectors.inputs import element_inputs
from model import probes
from model.probes import named
from naive import E8M0, F32, NARROW, PROFILES, ROUNDINGS, WIDE
from support import one_in
from support.profiles import profile_file

LARGE = 2**17 + 1001  # Ends in a part of a chunk.


def assert_large_equals_small(op, src, dst, x, seed=None, **options):
    conversion = find_case(op, src.name, dst.name, **options).conversion
    small = conversion(x, seed=None if seed is None else np.full(len(x), seed, np.uint32))
    rows = np.resize(np.arange(len(x)), LARGE)
    large = expected(op, src.name, dst.name, x[rows], seed=seed, **options)
    for part in ("bits", "match", "other"):
        assert getattr(large, part).dtype == getattr(small, part).dtype
        assert np.array_equal(getattr(large, part), getattr(small, part)[rows]), options


@pytest.mark.parametrize(("src", "dst"), one_in(5, product(WIDE, NARROW)), ids=named)
def test_narrowing(src, dst):
    random = probes.seeded(src.name, dst.name)
    x = np.append(probes.boundary_inputs(src, dst), probes.random_codes(src, random, 4000))
    for rounding, profile in zip(ROUNDINGS, cycle(random.permutation(PROFILES))):
        assert_large_equals_small("truncf", src, dst, x, profile=str(profile), rounding=rounding)


@pytest.mark.parametrize("src", NARROW, ids=named)
def test_narrow_sources(src):
    for op, dst in (("extf", WIDE[3]), ("convert", NARROW[NARROW.index(src) - 1])):
        assert_large_equals_small(op, src, dst, probes.every_code(src))


@pytest.mark.parametrize(("src", "dst"), one_in(5, product(WIDE, NARROW)), ids=named)
def test_stochastic_narrowing(tmp_path, src, dst):
    random = probes.seeded(src.name, dst.name)
    x = np.append(probes.boundary_inputs(src, dst), probes.random_codes(src, random, 4000))
    others = ({"signed_zero": "either"}, {"flush_outputs": "after_rounding"})
    for switches in ({}, {"overflow": "saturate"}, *others, {"seed_rule": "top_bits"}):
        options = {"profile": profile_file(tmp_path, dst.name, switches), "rounding": "stochastic"}
        for op in ("truncf", "truncf.flags"):
            assert_large_equals_small(op, src, dst, x, seed=0x9E3779B9, **options)


@pytest.mark.parametrize(
    ("op", "src", "dst"),
    [("truncf", F32, NARROW[3]), ("truncf", WIDE[0], NARROW[0]), ("extf", NARROW[3], F32)],
)
def test_many_small_calls_come_to_use_a_table(monkeypatch, op, src, dst):
    x = probes.random_codes(src, probes.seeded(op), 1000)
    want = find_case(op, src.name, dst.name).conversion(x)
    for _ in range(20):
        expected(op, src.name, dst.name, x).bits[:] = 0  # The caller owns the arrays.
    monkeypatch.delattr(Conversion, "__call__")
    assert not differ(expected(op, src.name, dst.name, x), want).any()
    assert expected(op, src.name, dst.name, x[:0]).bits.shape == (0,)
    assert expected(op, src.name, dst.name, x[0]).bits == want.bits[0]


def assert_table_equals_model(conversion, x, scale):
    rows = np.resize(np.arange(len(x)), max(len(x), 2**19 + 1001))
    found, want = tabulated_answers(conversion, x[rows], scale[rows]), conversion(x, scale)
    for part in ("bits", "match", "other"):
        assert getattr(found, part).dtype == getattr(want, part).dtype
        assert np.array_equal(getattr(found, part), getattr(want, part)[rows]), conversion


def some_conversions(op, src, dst, random, scale_format=None):
    """Exact and stepwise scaling, each with a rounding and a profile by chance."""
    for profile in ("mlir", str(random.choice(PROFILES))):
        rounding = str(random.choice([each for each in ROUNDINGS if each != "stochastic"]))
        found = find_case(op, src.name, dst.name, profile, rounding, scale_format).conversion
        flush_inputs = bool(random.integers(2))
        yield replace(found, policy=replace(found.policy, flush_inputs=flush_inputs))


@pytest.mark.parametrize(("src", "dst"), one_in(11, product(WIDE, NARROW)), ids=named)
def test_scaled_narrowing(src, dst):
    """Both ends of every step under every scale, and random inputs."""
    random = probes.seeded(src.name, dst.name)
    for conversion in some_conversions("scaling_truncf", src, dst, random):
        steps = element_inputs(conversion, Coverage.EXHAUSTIVE)
        x = np.append(steps["x"], probes.random_codes(src, random, 50_000))
        scale = np.append(steps["scale"], probes.random_codes(E8M0, random, 50_000))
        assert_table_equals_model(conversion, x, scale)


@pytest.mark.parametrize(("src", "dst"), one_in(11, product(NARROW, WIDE)), ids=named)
def test_scaled_widening(src, dst):
    x, scale = (each.ravel() for each in np.meshgrid(*map(probes.every_code, (src, E8M0))))
    for conversion in some_conversions("scaling_extf", src, dst, probes.seeded(src.name, dst.name)):
        assert_table_equals_model(conversion, x, scale)


@pytest.mark.parametrize("reading", FloatScale, ids=lambda each: each.value)
@pytest.mark.parametrize("op", ["scaling_truncf", "scaling_extf"])
def test_f32_scales(op, reading):
    random = probes.seeded(op, reading.value)
    src, dst = (F32, NARROW[3]) if op == "scaling_truncf" else (NARROW[3], F32)
    conversion = find_case(op, src.name, dst.name, scale_format="f32").conversion
    conversion = replace(conversion, policy=replace(conversion.policy, float_scale=reading))
    rest = random.choice([0, 0, 0, 1, 1 << 22, 1 << 31], 40_000)
    scale = (random.integers(256, size=len(rest)) << 23 | rest).astype(np.uint32)
    assert_table_equals_model(conversion, probes.random_codes(src, random, len(scale)), scale)


@pytest.mark.parametrize("rounding", ["upward", "toward_zero"])
def test_a_real_scale_keeps_both_answers_outside_the_range_of_f32(rounding):
    conversion = find_case("scaling_extf", "e8m0", "bf16", "real-scale", rounding, "f32").conversion
    conversion = replace(conversion, policy=replace(conversion.policy, products_beyond_f32=True))
    x, fields = np.meshgrid(probes.every_code(E8M0), np.arange(256, dtype=np.uint32))
    assert_table_equals_model(conversion, x.ravel(), fields.ravel() << 23)


def test_a_target_with_too_many_bits_is_left_to_the_model():
    conversion = find_case("scaling_truncf", "f32", "binary8p8uf").conversion
    assert (
        tabulated_answers(conversion, np.zeros(2**20, np.uint32), np.zeros(2**20, np.uint8)) is None
    )


@pytest.mark.parametrize(
    ("op", "src", "dst"),
    [
        ("mx.encode.even", "bf16", "e5m2"),
        ("mx.dequantize", "e2m1", "f16"),
        ("nvfp4.dequantize", "e2m1", "bf16"),
        ("nvfp4.dequantize.two_level", "e2m1", "f32"),
    ],
)
def test_large_calls_of_blocks(op, src, dst):
    ((_, operands, small),) = tables(op=op, src=src, dst=dst)
    rows = np.arange(len(operands["x"]))
    if "tensor_scale" in operands:
        rows = rows[operands["tensor_scale"] == operands["tensor_scale"][-1]]
    rows = np.resize(rows, 2**14 + 7)
    large = expected(op, src, dst, **{name: values[rows] for name, values in operands.items()})
    assert np.array_equal(large.bits, small.bits[rows])
    assert np.array_equal(large.match, small.match[rows])


@pytest.mark.parametrize(("src", "dst"), list(product(WIDE, NARROW)), ids=named)
def test_calls_of_this_size_do_use_the_table(src, dst):
    conversion = find_case("truncf", src.name, dst.name).conversion
    assert tabulated_answers(conversion, np.zeros(LARGE, probes.unsigned(src))) is not None
