"""The answers agree with fractions, and are given wherever the four rules allow."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest

import naive
from families.dot.tables import CASES, case_id, products, reals, scaled
from fpconform import Match
from fpconform.catalog.registry import find_profile
from naive import dot
from support import one_in

DENOMINATOR = 200  # As a power of two. It makes every scaled element a whole number.
MX = case_id("mx.dot", "f8E4M3FN")


def under(name, **switches):
    case = CASES[name]
    return replace(case, profile=case.profile.extend("own", "", **switches))


def evaluate(case, x, y, scale=None, y_scale=None):
    """One result, as its value or as "unspecified"."""
    rows = {"x": x, "scale": scale, "y": y, "y_scale": y_scale}
    operands = {name: np.uint8([row]) for name, row in rows.items() if row is not None}
    answer = case.evaluate(operands)
    if answer.match.item() == Match.UNSPECIFIED:
        return "unspecified"
    return reals(answer.bits, case.target.name).item()


def whole_numbers(values, exponent):
    return np.frompyfunc(int, 1, 1)(np.ldexp(np.where(np.isfinite(values), values, 0), exponent))


@cache
def exact_product(x, y, length):
    """The numerators of the sums. Many formats have calls with the same values."""
    x, y = (whole_numbers(np.frombuffer(each).reshape(-1, length), DENOMINATOR) for each in (x, y))
    return x @ y.T


def whole(name):
    """CI has every input for one pair of formats in each operation."""
    in_ci = name.endswith("-y_f4E2M1FN") and ("f8E5M2" in name or name.startswith("nvfp4"))
    return pytest.param(name, "exhaustive", marks=pytest.mark.slow if in_ci else pytest.mark.long)


@pytest.mark.parametrize(
    ("name", "coverage"),
    [(MX, "edges"), (MX, "smoke"), *(whole(name) for name in CASES)],
)
def test_every_specified_answer_is_the_exact_sum(name, coverage):
    case = CASES[name]
    for product in products(name, coverage):
        x, y = scaled(case, product.operands)
        with np.errstate(invalid="ignore"):
            by_ieee = x @ y.T
        match, given = product.answer.match, reals(product.answer.bits, case.target.name)
        assert np.array_equal(match == Match.ANY_NAN, np.isnan(by_ieee))
        assert np.array_equal(given[np.isinf(given)], by_ieee[np.isinf(given)])

        finite = (match != Match.UNSPECIFIED) & np.isfinite(given)
        assert np.isfinite(by_ieee[finite]).all()
        used = (np.nan_to_num(x) != 0).any(axis=0) & (np.nan_to_num(y) != 0).any(axis=0)
        used[0] = True
        sums = exact_product(x[:, used].tobytes(), y[:, used].tobytes(), int(used.sum()))
        assert (whole_numbers(given[finite], 2 * DENOMINATOR) == sums[finite]).all()
        assert np.array_equal(match == Match.EITHER, finite & (given == 0))


def naive_answer(case, operands, row, column, **switches):
    formats = [naive.FORMATS[each.name] for each in (case.source, case.second_source)]
    columns = [operands["x"][row], operands["y"][column]]
    if block := case.operation.block:
        formats += [naive.FORMATS[case.scale_format.name]] * 2
        columns += [operands["scale"][row].repeat(block), operands["y_scale"][column].repeat(block)]
    terms = zip(*(each.tolist() for each in columns), strict=True)
    return dot.answer(formats, terms, naive.FORMATS[case.target.name], **switches)


@pytest.mark.parametrize(
    ("name", "precision", "full_range"),
    one_in(
        10,
        [
            (MX, 14, False),
            (MX, 24, True),
            (case_id("mx.dot", "f8E5M2", "f4E2M1FN", "f16"), 11, False),
            (case_id("mx.dot", "f6E3M2FN", "f8E5M2", "bf16"), 14, True),
            (case_id("mx.dot", "f6E2M3FN"), 8, False),
            (case_id("nvfp4.dot", "f4E2M1FN"), 14, False),
            (case_id("nvfp4.dot", "f4E2M1FN", dst="f16"), 14, False),
            (case_id("dot", "f8E5M2", "f8E4M3FN"), 14, False),
            (case_id("dot", "f8E5M2FNUZ", dst="f16"), 14, False),
            (case_id("dot", "f8E3M4", dst="bf16"), 8, False),
        ],
    ),
)
def test_an_answer_is_given_where_the_four_rules_hold_and_nowhere_else(name, precision, full_range):
    case = under(name, accumulator_bits=precision, full_scale_range=full_range)
    random, met = np.random.default_rng(0), set()
    for product in products(name)[:12]:
        answer = case.evaluate(product.operands)
        for row, column in random.integers(product.shape[:2], size=(60, 2)).tolist():
            wanted = naive_answer(
                case, product.operands, row, column, precision=precision, full_range=full_range
            )
            match, bits = Match(answer.match[row, column]), int(answer.bits[row, column])
            given = {
                Match.EXACT: bits,
                Match.EITHER: frozenset((bits, int(answer.other[row, column]))),
                Match.ANY_NAN: naive.NAN,
                Match.UNSPECIFIED: naive.UNSPECIFIED,
            }
            assert wanted in (given[match], dot.INFINITE), (product.shape, row, column)
            met.add(match)
    assert met >= {Match.EXACT, Match.EITHER, Match.UNSPECIFIED}


def test_every_pair_of_scales():
    match = products(MX)[2].answer.match
    assert match.size == 1 << 16
    assert [(match == each).sum() for each in (Match.EXACT, Match.ANY_NAN)] == [48_260, 511]


@pytest.mark.parametrize("coverage", ["exhaustive", "edges", "smoke"])
@pytest.mark.parametrize("name", [MX, case_id("nvfp4.dot", "f4E2M1FN", dst="f16")])
def test_no_call_is_passed_by_writing_zeros(name, coverage):
    for product in products(name, coverage):
        assert np.isin(product.answer.match, (Match.EXACT, Match.ANY_NAN)).any(), product.shape


def test_the_shapes_have_tails_and_every_result_in_them_is_checked():
    by_shape = {each.shape: each for each in products(MX)}
    for m in (1, 7, 33, 129):
        for n in (1, 7, 33, 129):
            for k in (32, 96, 544):
                assert (by_shape[m, n, k].answer.match != Match.UNSPECIFIED).all()


def test_sums_that_hopper_gets_wrong_are_unspecified():
    case = CASES[case_id("dot", "f8E4M3FN")]
    # 2^-9 * 256 + 2^-6 * 2^-6 is narrow enough, but its subnormal is aligned as if it were 2^-6.
    assert evaluate(case, [0x01, 0x08], [0x78, 0x08]) == "unspecified"
    assert evaluate(case, [0x78, 0xF8, 0x08], [0x38] * 3) == "unspecified"
    assert evaluate(under(case.id, accumulator_bits=24), [0x78, 0xF8, 0x08], [0x38] * 3) == 2**-6


def test_infinities():
    case, inf, one = CASES[case_id("dot", "f8E5M2")], 0x7C, 0x3C
    assert evaluate(case, [inf, one], [one | 0x80, one]) == -np.inf
    assert np.isnan(evaluate(case, [inf, inf], [one, one | 0x80]))
    assert np.isnan(evaluate(case, [inf, one], [0, one]))


def test_the_least_scale_needs_the_full_range():
    ones = [0x38] * 32
    assert evaluate(CASES[MX], ones, ones, [0], [254]) == "unspecified"
    assert evaluate(under(MX, full_scale_range=True), ones, ones, [0], [254]) == 32


def test_a_profile_may_leave_subnormal_elements_open(tmp_path):
    name = case_id("dot", "f8E4M3FN")
    (tmp_path / "strict.toml").write_text('extends = "ocp"\nsubnormal_inputs = "unspecified"')
    strict = replace(CASES[name], profile=find_profile(tmp_path / "strict.toml"))
    assert evaluate(CASES[name], [0x01], [0x38]) == 2**-9
    assert evaluate(strict, [0x01], [0x38]) == "unspecified"
    assert evaluate(strict, [0x08], [0x38]) == 2**-6
