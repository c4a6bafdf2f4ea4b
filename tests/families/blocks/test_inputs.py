"""Counts what the block inputs cover, with the naive recipes."""

from bisect import bisect_left
from fractions import Fraction
from functools import cache
from itertools import product

import numpy as np
import pytest

import naive
from fpconform import Match
from fpconform.catalog.registry import build_table, find_case
from fpconform.vectors.coverage import Coverage
from model.probes import named
from naive import F32, FORMATS
from naive import blocks as naive_blocks
from naive.blocks import E2M1, E4M3, ELEMENTS, RULES, WIDE, largest, scale_exponent, split
from support import one_in

pairs = pytest.mark.parametrize(("wide", "element"), one_in(7, product(WIDE, ELEMENTS)), ids=named)
wides = pytest.mark.parametrize("wide", one_in(3, WIDE), ids=named)
REDUCTIONS = [*(f"mx.scale.{rule}" for rule in RULES), "nvfp4.scale", "nvfp4.tensor_scale"]


@cache
def table(op, src, dst, coverage=Coverage.EXHAUSTIVE):
    return build_table(find_case(op, src.name, dst.name), coverage)


def maxima(wide, x):
    return (x % wide.sign).max(axis=1)


def lone_maxima(wide, x):
    """(magnitude, position) of the maxima that stand alone, at over twice any other element."""
    sizes = (x % wide.sign).astype(np.int64)
    second, top = np.sort(sizes)[:, -2:].T
    alone = (top > 0) & ((second == 0) | (second + 2**wide.mantissa_bits < top))
    return set(zip(top[alone].tolist(), sizes.argmax(axis=1)[alone].tolist(), strict=True))


def assert_both_sides(wide, present, answer):
    """`answer` never falls, so it has no untested step if it is level across each gap."""
    codes = sorted(code for code in present if code <= wide.top)
    assert (codes[0], codes[-1]) == (0, wide.top)
    answers = [answer(code) for code in codes]
    gaps = zip(codes, codes[1:], answers, answers[1:], strict=False)
    assert not [hex(low) for low, high, one, other in gaps if one != other and high - low > 1]
    return set(answers)


@pairs
def test_mx_maxima_lie_either_side_of_every_threshold(wide, element):
    x = table("mx.scale.floor", wide, element).operands["x"]
    present = set(maxima(wide, x).tolist())
    for rule in RULES:
        found = table(f"mx.scale.{rule}", wide, element)
        assert np.array_equal(found.operands["x"], x)

        @cache
        def answer(code, rule=rule):
            return naive_blocks.mx_scale(rule, wide, element, [code])

        assert_both_sides(wide, present, answer)
        tops, rows = np.unique(maxima(wide, x), return_index=True)
        finite = (tops > 0) & (tops <= wide.top)
        assert found.answer.bits[rows[finite]].tolist() == list(map(answer, tops[finite].tolist()))


@pairs
def test_each_side_of_each_rules_threshold_meets_every_position(wide, element):
    lone = lone_maxima(wide, table("mx.scale.floor", wide, element).operands["x"])
    one = wide.bias << wide.mantissa_bits
    for rule in RULES:

        def exponent(code, rule=rule):
            return scale_exponent(rule, element, naive.value(wide, code))

        first = bisect_left(range(wide.top), exponent(one - 1) + 1, one, key=exponent)
        assert set(product((first - 1, first), range(32))) <= lone, rule


@pairs
def test_the_lower_clamp_is_reached_and_the_upper_one_cannot_be(wide, element):
    x = table("mx.scale.floor", wide, element).operands["x"]
    sizes = [naive.value(wide, code) for code in set(maxima(wide, x).tolist()) if code <= wide.top]
    sizes = sorted(sizes)[1:]
    for rule in RULES:
        assert scale_exponent(rule, element, largest(wide)) < 127
        if wide.name != "f16":
            assert {-128, -127, -126} <= {
                scale_exponent(rule, element, each) for each in sizes[:800]
            }
    lowest = 1 - wide.bias - wide.mantissa_bits
    assert {split(each)[1] for each in sizes} == set(range(lowest, wide.bias + 1))


@wides
@pytest.mark.parametrize("op", REDUCTIONS)
def test_every_coverage_has_the_special_blocks_and_they_nest(op, wide):
    narrower = set()
    for coverage in Coverage:
        found = table(op, wide, E2M1, coverage)
        x = found.operands["x"]
        infinity, normal = wide.top + 1, 2**wide.mantissa_bits
        specials = (1, normal - 1, normal, wide.top, infinity, infinity + 1, wide.sign - 1)
        assert set(product(specials, range(x.shape[1]))) <= lone_maxima(wide, x)
        assert (x == 0).all(axis=1).any()
        assert (x == wide.sign).all(axis=1).any()
        assert ((x == infinity).any(axis=1) & (maxima(wide, x) > infinity)).any()

        rows = set(map(bytes, np.column_stack(list(found.operands.values()))))
        assert len(rows) == found.rows
        assert narrower <= rows
        narrower = rows


def seen(*columns):
    return set(zip(*(each.ravel().tolist() for each in np.broadcast_arrays(*columns)), strict=True))


@pairs
def test_mx_dequantize_has_every_code_under_every_scale_and_at_every_position(wide, element):
    x, scale = table("mx.dequantize", element, wide).operands.values()
    codes = range(2**element.width)
    assert seen(x, scale[:, None]) == set(product(codes, range(256)))
    assert seen(x, np.arange(32)) == set(product(codes, range(32)))


@pairs
def test_mx_quantize_has_every_scale_and_both_sides_of_every_step(wide, element):
    found = table("mx.quantize", wide, element)
    x, scale = found.operands.values()
    assert set(scale.tolist()) == set(range(256))
    for code in (0, 120, 254):

        def answer(magnitude, code=code):
            return naive_blocks.mx_quantize(wide, element, magnitude, code, False)

        present = set(x[scale == code].ravel().tolist())
        assert_both_sides(wide, present, answer)
        assert {each ^ wide.sign for each in present if each <= wide.top} <= present
    finite = {code for code in range(2**element.width) if code % element.sign <= element.top}
    assert seen(found.answer.bits, np.arange(32)) >= set(product(finite, range(32)))


@wides
@pytest.mark.parametrize("op", ["nvfp4.dequantize", "nvfp4.dequantize.two_level"])
def test_nvfp4_has_every_code_under_every_scale(op, wide):
    found = table(op, E2M1, wide)
    x, scale, *tensor_scale = found.operands.values()
    for each in np.unique(tensor_scale[0]) if tensor_scale else [None]:
        rows = tensor_scale[0] == each if tensor_scale else slice(None)
        assert seen(x[rows], scale[rows, None]) == set(product(range(16), range(256)))
    assert seen(x, np.arange(16)) == set(product(range(16), range(16)))
    assert np.array_equal((found.answer.match == Match.UNSPECIFIED).any(axis=1), scale >= 128)


@wides
def test_nvfp4_maxima_lie_either_side_of_every_threshold(wide):
    x, tensor_scale = table("nvfp4.scale", wide, E2M1).operands.values()
    for each in np.unique(tensor_scale).tolist():
        present = set(maxima(wide, x[tensor_scale == each]).tolist())
        reached = assert_both_sides(
            wide, present, lambda code, each=each: naive_blocks.nvfp4_scale(wide, [code], each)
        )
        assert reached == set(range(8, E4M3.top + 1))
        # The clamp shows only where the scale would otherwise be one of E4M3's subnormals.
        least = Fraction(6, 64) * naive.value(F32, each)
        finite = [naive.value(wide, code) for code in present if code <= wide.top]
        assert any(least / 4 < size < least * 3 / 4 for size in finite)


@pytest.mark.parametrize("wide", [FORMATS["bf16"], F32], ids=named)
def test_nvfp4_quantize_has_both_sides_of_every_step_under_each_blocks_own_scale(wide):
    found = table("nvfp4.quantize", wide, E2M1)
    x, scale, tensor_scale = found.operands.values()
    assert seen(scale, tensor_scale) == set(product(range(8, 128), tensor_scale.tolist()))
    assert seen(found.answer.bits, np.arange(16)) == set(product(range(16), range(16)))
    for code, each in sorted(seen(scale[scale < 0x7F], tensor_scale[scale < 0x7F]))[::7]:
        blocks = x[(scale == code) & (tensor_scale == each)]
        assert {naive_blocks.nvfp4_scale(wide, row, each) for row in blocks.tolist()} == {code}

        def answer(magnitude, code=code, each=each):
            return naive_blocks.nvfp4_quantize(wide, magnitude, code, each)

        present = {wide.top, *blocks.ravel().tolist()}
        assert assert_both_sides(wide, present, answer) == set(range(8))


@pairs
@pytest.mark.parametrize("rule", RULES)
def test_mx_encode_has_both_sides_of_every_step_under_every_scale(rule, wide, element):
    found = table(f"mx.encode.{rule}", wide, element)
    x, scales = found.operands["x"], found.answer.bits[:, 0]
    tops, specified = maxima(wide, x), found.answer.match[:, 0] == Match.EXACT

    @cache
    def scale_of(code):
        return naive_blocks.mx_scale(rule, wide, element, [max(code, 1)])

    reached = assert_both_sides(wide, set(tops.tolist()), scale_of)
    assert set(scales[specified].tolist()) == reached
    for scale in sorted(reached)[:: len(reached) // 3]:
        rows = specified & (scales == scale)
        top = int(tops[rows].max())

        def answer(code, scale=scale, top=top):
            return naive_blocks.mx_quantize(wide, element, min(code, top), scale, False)

        assert_both_sides(wide, {wide.top, *(x[rows] % wide.sign).ravel().tolist()}, answer)

    elements, exact = found.answer.bits[:, 1:], found.answer.match[:, 1:] == Match.EXACT
    codes = set(elements[exact].tolist())
    assert codes == {code ^ element.sign for code in codes}
    sizes = x[specified] % wide.sign
    second, top = (
        np.array(list(map(scale_of, each))) for each in np.sort(sizes)[:, -2:].T.tolist()
    )
    assert set(sizes.argmax(axis=1)[second != top].tolist()) == set(range(32))


@pytest.mark.parametrize("wide", one_in(2, [F32, FORMATS["bf16"]]), ids=named)
def test_nvfp4_encode_has_every_scale_and_is_decided_close_to_every_threshold(wide):
    found = table("nvfp4.encode", wide, E2M1)
    x, tensor_scale = found.operands.values()
    bits, match = found.answer.bits, found.answer.match
    for each in np.unique(tensor_scale).tolist():
        rows = (tensor_scale == each) & np.isin(match[:, 0], (Match.EXACT, Match.EITHER))
        assert set(bits[rows, 0].tolist()) == set(range(1, E4M3.top + 1))
        for scale in range(8, E4M3.top + 1, 9):
            own = rows & (bits[:, 0] == scale) & (match[:, 0] == Match.EXACT)
            is_zero = (bits[own, 1:] | found.answer.other[own, 1:]) % E2M1.sign == 0
            exact = (match[own, 1:] == Match.EXACT) | is_zero
            sizes, codes = x[own][exact] % wide.sign, bits[own, 1:][exact] % E2M1.sign
            gaps = [
                sizes[codes == code + 1].min() - sizes[codes == code].max() for code in range(7)
            ]
            assert max(gaps) <= (36 if wide is F32 else 2)


@pytest.mark.parametrize("op", ["mx.encode.even", "nvfp4.encode"])
def test_a_quantisers_coverages_nest(op):
    tables = [table(op, FORMATS["f16"], E2M1, each) for each in Coverage]
    edges, smoke, whole = (
        set(map(bytes, np.column_stack(list(each.operands.values())))) for each in tables
    )
    assert edges < smoke < whole
