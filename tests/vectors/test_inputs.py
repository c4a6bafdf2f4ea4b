"""Counts the inputs that the tables promise. What is wanted comes from the naive model."""

from fractions import Fraction
from itertools import pairwise, permutations, product

import numpy as np
import pytest

import fpconform
import naive
from fpconform.catalog.registry import build_table, find_case
from fpconform.catalog.selection import Selection
from fpconform.harness.arrays import unsigned_type
from fpconform.model.profiles.profile import OCP
from fpconform.vectors.coverage import Coverage
from model import probes
from model.probes import around, both_signs, named, specials
from naive import E8M0, F32, FORMATS, NARROW, WIDE
from support import one_in

F16, BF16, _, F64 = WIDE
E2M1, E4M3FN, E5M2 = (FORMATS[name] for name in ("f4E2M1FN", "f8E4M3FN", "f8E5M2"))
UNSCALED = [
    *(("extf", *pair) for pair in product(NARROW, WIDE)),
    *(("convert", *pair) for pair in permutations(NARROW, 2)),
    *(("truncf", *pair) for pair in product(WIDE, NARROW)),
]
SCALED_NARROWINGS = [(F32, E2M1), (F16, E4M3FN), (BF16, FORMATS["f8E5M2FNUZ"]), (F64, E5M2)]
SCALED_NARROWINGS += [(F32, E8M0)]
SCALED = [
    *(("scaling_extf", *pair) for pair in product((E2M1, E5M2, E8M0), (F16, F32))),
    *(("scaling_truncf", *pair) for pair in SCALED_NARROWINGS),
]


def operands(op, src, dst, coverage=Coverage.EXHAUSTIVE, **options):
    return build_table(find_case(op, src.name, dst.name, **options), coverage).operands


def rows(columns):
    return list(zip(*(column.tolist() for column in columns.values()), strict=True))


def test_every_code_of_sources_up_to_16_bits():
    cases = [case for case in UNSCALED if case[1].width <= 16]
    assert {src for _, src, _ in cases} == {*NARROW, F16, BF16}
    for op, src, dst in cases:
        assert np.array_equal(operands(op, src, dst)["x"], probes.every_code(src)), (src, dst)


@pytest.mark.parametrize("src", NARROW, ids=named)
def test_scaled_widening_crosses_every_code_with_every_scale(src):
    for dst in WIDE:
        found = operands("scaling_extf", src, dst)
        pairs = found["x"].astype(int) * 256 + found["scale"]
        assert np.array_equal(np.sort(pairs), np.arange(2**src.width * 256))


@pytest.mark.parametrize("src", one_in(3, NARROW), ids=named)
def test_f32_scales_have_mantissa_and_sign_bits(src):
    found = operands("scaling_extf", src, F32, scale_format="f32")
    scales = set(found["scale"].tolist())
    assert set(rows(found)) == set(product(range(2**src.width), scales))
    for exponent in (0, 127, 254, 255):
        assert {exponent << 23 | bits for bits in (0, 1, 1 << 22, 2**23 - 1, F32.sign)} <= scales


@pytest.mark.parametrize(("src", "dst"), list(product((F32, F64), NARROW)), ids=named)
def test_narrowing_from_f32_and_f64(src, dst):
    found = set(operands("truncf", src, dst)["x"].tolist())
    points = [point for point in probes.grid(dst, 2) if point <= naive.value(src, src.top)]
    assert points[-1] >= min(4 * naive.value(dst, dst.top), 2**127)
    assert around(src, points) - found == set()
    assert specials(src) - found == set()

    for midpoint in points[1::2]:
        code, place = naive.locate(src, midpoint)
        assert place == "on"
        lower_bits = [2**bit for bit in range(src.mantissa_bits) if code % 2 ** (bit + 1) == 0]
        assert len(lower_bits) >= src.mantissa_bits - dst.mantissa_bits - 2
        assert both_signs(src, [code + bit for bit in lower_bits]) <= found

    signs_and_exponents = {code >> src.mantissa_bits for code in found}
    assert len(signs_and_exponents) == 2 ** (1 + src.exponent_bits)


@pytest.mark.parametrize("profile", ["ocp", "mlir"])
@pytest.mark.parametrize(("src", "dst"), one_in(2, SCALED_NARROWINGS), ids=named)
def test_scaled_narrowing_has_both_ends_of_every_step(src, dst, profile):
    """Where the answers to two successive inputs differ, no untested input lies between them."""
    found = operands("scaling_truncf", src, dst, profile=profile)
    for scale in range(256):
        assert specials(src) <= set(found["x"][found["scale"] == scale].tolist())
    # The naive model is too slow for all 256 scales: it checks four, and the exact one all.
    x, scale = found["x"], found["scale"]
    want = fpconform.expected("scaling_truncf", src.name, dst.name, x, scale=scale, profile=profile)
    changes = (want.bits[1:] != want.bits[:-1]) | (want.match[1:] != want.match[:-1])
    assert (np.diff(x)[changes & (scale[1:] == scale[:-1])] == 1).all()

    for code in (0, 110, 127, 254):
        inputs = x[scale == code].tolist()
        answers = [naive.answer("scaling_truncf", src, dst, x, profile, scale=code) for x in inputs]
        for (first, one), (second, other) in pairwise(zip(inputs, answers, strict=True)):
            assert one == other or second == first + 1
        # Nor does a whole step hide between two inputs: every scaled value's answer is there.
        points = [point * naive.value(E8M0, code) for point in probes.grid(dst)[::2]]
        inside = both_signs(src, [min(naive.locate(src, point)[0], src.top) for point in points])
        steps = {naive.answer("scaling_truncf", src, dst, x, profile, scale=code) for x in inside}
        assert steps <= set(answers)


@pytest.mark.parametrize("dst", [E2M1, E4M3FN, E5M2], ids=named)
def test_stochastic_seeds(dst):
    """The threshold is where the seed's top bits, added to the dropped bits of an f32, carry."""
    seeds = {}
    for x, seed in rows(operands("truncf", F32, dst, rounding="stochastic")):
        seeds.setdefault(x, set()).add(seed)
    assert all({0, 2**32 - 1} <= each for each in seeds.values())
    assert around(F32, probes.grid(dst)) <= seeds.keys()

    dropped, between = F32.mantissa_bits - dst.mantissa_bits, 0
    for x, found in seeds.items():
        size = naive.decode(F32, x).size
        if isinstance(size, Fraction) and size < naive.value(dst, dst.top):
            below = naive.locate(dst, size)[0]
            low, high = naive.value(dst, below), naive.value(dst, below + 1)
            if units := int((size - low) / (high - low) * 2**dropped):
                threshold = (2**dropped - units) * 2 ** (32 - dropped)
                assert {threshold - 1, threshold} <= found, hex(x)
                between += 1
    assert between > 10 * dst.top


def is_edge(op, src, dst, x, scale=127):
    """Special, or subnormal or overflowing in either format, or the last input short of that."""
    if scale in (0, 254, 255):
        return True
    assert scale == 127
    magnitude = x % src.sign
    if magnitude <= 2**src.mantissa_bits or magnitude >= src.top:
        return True
    least_normal = naive.value(dst, 2**dst.mantissa_bits)
    return (
        naive.value(src, magnitude - 1) <= least_normal
        # Two steps, since the input before the target's maximum is there as its neighbour.
        or naive.value(src, magnitude + 2) > naive.value(dst, dst.top)
    )


def test_edges_holds_the_edge_inputs_and_nothing_else():
    for op, src, dst in UNSCALED + SCALED:
        found = rows(operands(op, src, dst, Coverage.EDGES))
        assert [row for row in found if not is_edge(op, src, dst, *row)] == [], (op, src, dst)

        if src in WIDE:
            overflow = [size for size in probes.grid(dst)[-3:] if size < naive.value(src, src.top)]
            wanted = specials(src) | around(src, overflow)
        else:
            codes = range(2**src.width)
            nans = {x for x in codes if naive.decode(src, x).size is naive.NAN}
            wanted = {x for x in codes if x % src.sign < 2**src.mantissa_bits}
            wanted |= specials(src) if src.nan == "ieee" else nans
        assert wanted <= {row[0] for row in found}, (op, src, dst)
        if op.startswith("scaling"):
            assert {0, 254, 255} <= {scale for _, scale in found}


def assert_distinct_and_nested(op, src, dst, **options):
    tables = [operands(op, src, dst, coverage, **options) for coverage in Coverage]
    packed = [np.stack(list(table.values()), 1).astype(np.uint64) for table in tables]
    edges, smoke, exhaustive = found = [
        set(each.view(f"V{each[0].nbytes}").ravel().tolist()) for each in packed
    ]
    assert list(map(len, found)) == list(map(len, packed)), (op, src, dst)
    assert (len(edges - smoke), len(smoke - exhaustive)) == (0, 0), (op, src, dst)


@pytest.mark.slow
def test_unscaled_rows_are_distinct_and_coverages_nest():
    for case in UNSCALED:
        assert_distinct_and_nested(*case)


@pytest.mark.parametrize("rounding", ["upward", "stochastic"])
@pytest.mark.parametrize("src", [F16, F32], ids=named)
def test_other_roundings_rows_are_distinct_and_coverages_nest(src, rounding):
    assert_distinct_and_nested("truncf", src, E4M3FN, rounding=rounding)


@pytest.mark.parametrize("scale_format", ["f8E8M0FNU", "f32"])
@pytest.mark.parametrize(("op", "src", "dst"), one_in(3, SCALED), ids=named)
def test_scaled_rows_are_distinct_and_coverages_nest(op, src, dst, scale_format):
    assert_distinct_and_nested(op, src, dst, scale_format=scale_format)


@pytest.mark.slow
def test_each_column_has_the_smallest_type_for_its_bits():
    """The C harness takes a file's size from the bits."""
    selected = Selection(suite=("smoke",), op=("**",)).cases([OCP])
    assert {"amdgpu.scaled_ext_fp8.f16", "arm.fcvtn"} <= {each.case.names.op for each in selected}
    for table in (build_table(*each) for each in selected):
        for name, values in table.columns.items():
            assert values.dtype == unsigned_type(table.column_bits(name)), (table.case.id, name)
