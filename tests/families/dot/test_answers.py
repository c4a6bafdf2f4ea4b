"""The answers agree with fractions: the exact sum where the rules allow, and else the bound."""

from dataclasses import replace
from fractions import Fraction
from functools import cache

import numpy as np
import pytest

import naive
from families.dot.tables import reals
from fpconform import Match, expected
from fpconform.catalog.registry import build_table, find_case, find_profile
from fpconform.catalog.selection import Selection
from fpconform.harness.shapes import spread
from fpconform.model.profiles.profile import OCP
from fpconform.vectors.coverage import Coverage
from naive import dot
from support import one_in

DENOMINATOR = 200  # As a power of two. It makes every scaled element a whole number.
PLAIN, MX = (find_case(op, "e4m3fn", "f32") for op in ("dot", "mx.dot"))
EVERY_CASE = [selected.case for selected in Selection(op=("*dot", "fp8.dot.*")).cases([OCP])]


def under(case, **switches):
    return replace(case, profile=case.profile.extend("own", "", **switches))


def calls(case, coverage="exhaustive"):
    """The operands and the answers of each."""
    table = build_table(case, Coverage(coverage))
    return [(call.operands, call.parts[0].answer(table.answer)) for call in table.calls]


def by_element(case, operands):
    """The format and the codes of each factor, in the shape of x or of y."""
    for name, own in (("x", "x"), ("y", "y"), ("scale", "x"), ("y_scale", "y")):
        if column := case.layout.operands.get(name):
            yield column.format, spread(operands[name], column.axes, operands[own].shape)


def evaluate(case, x, y, scale=None, y_scale=None):
    """One result: its value, the two ends of its range, or "unspecified"."""
    rows = {"x": x, "scale": scale, "y": y, "y_scale": y_scale}
    operands = {name: np.uint8([row]) for name, row in rows.items() if row is not None}
    answer = case.evaluate(operands)
    low, high = (reals(ends, case.target.name).item() for ends in (answer.bits, answer.other))
    return {Match.UNSPECIFIED: "unspecified", Match.WITHIN: (low, high)}.get(
        answer.match.item(), low
    )


def whole_numbers(values):
    return np.frompyfunc(int, 1, 1)(np.ldexp(np.where(np.isfinite(values), values, 0), DENOMINATOR))


def whole(case):
    """CI has the smoke inputs of a few cases."""
    return pytest.param(case, "exhaustive", marks=pytest.mark.long, id=case.id)


@pytest.mark.parametrize(
    ("case", "coverage"),
    [
        (MX, "edges"),
        (find_case("dot", "e5m2", "f16"), "edges"),
        (find_case("nvfp4.dot", "e2m1", "bf16"), "smoke"),
        (find_case("fp8.dot.block", "e5m2", "f16"), "smoke"),
        *map(whole, EVERY_CASE),
    ],
)
def test_every_answer_allows_the_exact_sum_rounded_once(case, coverage):
    dst = naive.FORMATS[case.target.name]
    rounded = cache(
        lambda total: naive.encode(dst, (total < 0, abs(Fraction(total, 4**DENOMINATOR))))
    )
    for operands, answer in calls(case, coverage):
        factors = [reals(codes, kind.name) for kind, codes in by_element(case, operands)]
        with np.errstate(invalid="ignore"):
            x, y = np.prod(factors[::2], axis=0), np.prod(factors[1::2], axis=0)
            by_ieee = x @ y.T
        low, high = (reals(ends, case.target.name) for ends in (answer.bits, answer.other))
        assert np.array_equal(answer.match == Match.ANY_NAN, np.isnan(by_ieee))
        is_specified = answer.match != Match.UNSPECIFIED
        infinite = is_specified & np.isinf(by_ieee)
        assert np.array_equal(low[infinite], by_ieee[infinite])

        some = np.s_[:: 1 + x.size * len(y) // (1 << 19)]  # Whole numbers are slow.
        used = (np.nan_to_num(x) != 0).any(axis=0) & (np.nan_to_num(y) != 0).any(axis=0)
        used[0] = True
        sums = whole_numbers(x[some, used]) @ whole_numbers(y[:, used]).T
        finite = (is_specified & np.isfinite(by_ieee))[some]
        codes = np.array(list(map(rounded, sums[finite])), case.target.dtype)
        high = np.where(answer.match == Match.WITHIN, high, low)
        values = reals(codes, case.target.name)
        assert ((low[some][finite] <= values) & (values <= high[some][finite])).all()


def allowed(case, found, margin):
    """The least and the greatest result for a naive `Sum`."""
    dst, half = naive.FORMATS[case.target.name], found.half_width * (1 + margin)
    ends = [
        naive.encode(dst, (end < 0, abs(end))) for end in (found.exact - half, found.exact + half)
    ]
    if naive.NAN in ends:
        return np.full(2, np.nan)
    return reals(np.array(ends, case.target.dtype), case.target.name)


@pytest.mark.parametrize(
    ("names", "precision", "full_range", "exact_sums"),
    one_in(
        14,
        [
            (("mx.dot", "e4m3fn", "f32", "e4m3fn"), 14, False, True),
            (("mx.dot", "e4m3fn", "f32", "e4m3fn"), 24, True, True),
            (("mx.dot", "e5m2", "f16", "e2m1"), 11, False, True),
            (("mx.dot", "e3m2", "bf16", "e5m2"), 14, True, False),
            (("nvfp4.dot", "e2m1", "f32", "e2m1"), 14, False, True),
            (("nvfp4.dot", "e2m1", "f16", "e2m1"), 14, False, True),
            (("dot", "e5m2", "f32", "e4m3fn"), 14, False, True),
            (("fp8.dot.block", "e4m3fn", "f32", "e4m3fn"), 14, False, True),
            (("dot", "e5m2fnuz", "f16", "e5m2fnuz"), 14, False, True),
            (("dot", "e3m4", "bf16", "e3m4"), 8, False, True),
            (("dot", "e4m3fn", "e5m2", "e4m3fn"), 14, False, True),
            (("dot", "e5m2", "e4m3fn", "e5m2"), 12, False, True),
            (("fp8.dot.row", "e5m2", "f16", "e4m3fn"), 24, False, True),
            (("fp8.dot.tensor", "e4m3fnuz", "bf16", "e4m3fnuz"), 14, False, False),
        ],
    ),
)
def test_each_answer_is_the_one_that_the_rules_give(names, precision, full_range, exact_sums):
    switches = {"full_scale_range": full_range, "exact_sums": exact_sums}
    case = under(find_case(*names[:3], src2=names[3]), accumulator_bits=precision, **switches)
    random, met, every_call = np.random.default_rng(0), set(), calls(case)
    for operands, answer in every_call[:8] + every_call[-20:]:
        factors = list(by_element(case, operands))
        formats = [naive.FORMATS[kind.name] for kind, _ in factors]
        blocks = operands.get("scale", operands["x"]).shape[1]
        for place in map(tuple, random.integers(answer.bits.shape, size=(12, 2))):
            rows = [codes[place[side % 2]].tolist() for side, (_, codes) in enumerate(factors)]
            terms, dst = zip(*rows, strict=True), naive.FORMATS[case.target.name]
            found = dot.answer(formats, terms, dst, blocks, precision, full_range, exact_sums)
            match = Match(answer.match[place])
            met.add(match)
            if not isinstance(found, dot.Sum):
                named = {Match.ANY_NAN: naive.NAN, Match.UNSPECIFIED: naive.UNSPECIFIED}
                assert found in (named.get(match), dot.INFINITE)
                continue
            inner, outer = allowed(case, found, 0), allowed(case, found, Fraction(1, 1 << 19))
            low, high = (reals(ends, dst.name)[place] for ends in (answer.bits, answer.other))
            if np.isnan(outer).any():
                assert match in (Match.ANY_NAN, Match.UNSPECIFIED)
            elif found.half_width:
                assert match is Match.WITHIN
                assert outer[0] <= low <= inner[0] <= inner[1] <= high <= outer[1]
            else:
                assert (match, low) == (Match.EXACT if found.exact else Match.EITHER, inner[0])
    assert Match.WITHIN in met
    assert Match.EXACT in met or not exact_sums


def test_every_pair_of_scales():
    match = calls(MX)[2][1].match
    assert match.size == 1 << 16
    assert [(match == each).sum() for each in (Match.EXACT, Match.ANY_NAN)] == [48_260, 511]


@pytest.mark.parametrize(
    ("names", "coverage"),
    one_in(
        4,
        [
            (names, coverage)
            for names in [("mx.dot", "e4m3fn"), ("nvfp4.dot", "e2m1"), ("fp8.dot.row", "e5m2")]
            for coverage in ("smoke", "edges", "exhaustive")
        ],
    ),
)
def test_no_call_is_passed_by_writing_zeros(names, coverage):
    case = find_case(*names, "f16")
    for operands, _ in calls(case, coverage):
        want = expected(*names, "f16", **operands)
        assert not want.accepts(np.zeros_like(want.bits)).all()


@pytest.mark.parametrize("op", ["dot", "mx.dot", "fp8.dot.block"])
@pytest.mark.parametrize("multiple", [16, 128])
def test_kernels_that_need_multiples_still_get_large_and_unlike_shapes(op, multiple):
    case = find_case(op, "e4m3fn", "bf16")
    table = build_table(case, Coverage.EXHAUSTIVE)
    shapes = [
        call.shape
        for call in table.calls
        if call.shape.n % multiple == call.shape.k % multiple == 0
        and (table.answer.match[call.places] != Match.UNSPECIFIED).all()
    ]
    assert any(m % multiple == 0 and 128 < m < n and k > 128 for m, n, k in shapes)
    assert any(m == 1 and n > 128 for m, n, _ in shapes)


def test_the_shapes_have_tails_and_every_result_in_them_is_exact():
    by_shape = {(*answer.bits.shape, own["x"].shape[1]): answer for own, answer in calls(MX)}
    for m in (1, 7, 33, 129):
        for n in (1, 7, 33, 129):
            for k in (32, 96, 544):
                assert np.isin(by_shape[m, n, k].match, (Match.EXACT, Match.EITHER)).all()


def test_sums_that_hopper_gets_wrong_have_a_range():
    # 2^-9 * 256 + 2^-6 * 2^-6 is narrow enough, but its subnormal is aligned as if it were 2^-6.
    low, high = evaluate(PLAIN, [0x01, 0x08], [0x78, 0x08])
    assert 0.499 < low < 0.5 < 0.5 + 2**-12 < high < 0.502
    low, high = evaluate(PLAIN, [0x78, 0xF8, 0x08], [0x38] * 3)
    assert low < 0 < 2**-6 < high
    assert evaluate(under(PLAIN, accumulator_bits=24), [0x78, 0xF8, 0x08], [0x38] * 3) == 2**-6


def test_an_exact_sum_is_rounded_to_nearest_even_into_its_result():
    ones = [0x38] * 2
    into_bf16, into_fp8 = (find_case("dot", "e4m3fn", dst) for dst in ("bf16", "e4m3fn"))
    assert [evaluate(into_bf16, [0x78, code], ones) for code in (0x38, 0x44)] == [256, 260]
    assert evaluate(into_fp8, [0x7E, 0x58], ones) == 448  # 464 is a tie.
    assert np.isnan(evaluate(into_fp8, [0x7E, 0x59], ones))
    assert evaluate(replace(into_fp8, profile=find_profile("ocp-sat")), [0x7E, 0x59], ones) == 448


def test_a_bound_that_is_wider_than_the_terms_is_unspecified():
    def of_length(length, case=PLAIN):
        return evaluate(case, [0x01] + [0x39] * (length - 1), [0x39] * length)

    assert of_length(2048)[0] > 0
    assert of_length(4096) == of_length(1 << 14) == "unspecified"
    assert of_length(1 << 14, under(PLAIN, accumulator_bits=24))[0] > 0


def test_infinities():
    case, inf, one = find_case("dot", "e5m2", "f32"), 0x7C, 0x3C
    assert evaluate(case, [inf, one], [one | 0x80, one]) == -np.inf
    assert evaluate(case, [inf, one], [inf | 0x80, inf | 0x80]) == -np.inf
    assert np.isnan(evaluate(case, [inf, inf], [one, one | 0x80]))
    assert np.isnan(evaluate(case, [inf, one], [0, one]))


def test_the_least_scale_needs_the_full_range():
    ones = [0x38] * 32
    assert evaluate(MX, ones, ones, [0], [254]) == "unspecified"
    assert evaluate(under(MX, full_scale_range=True), ones, ones, [0], [254]) == 32


def test_terms_far_under_their_rows_other_elements_are_still_exact():
    x, y = ([0x38] + [0] * 31) * 2 + [0] * 32, [0] * 32 + ([0x39] + [0] * 31) * 2
    assert evaluate(MX, x, y, [77, 127, 127], [127, 127, 77]) == 1.125


def test_a_profile_may_leave_subnormal_elements_open(tmp_path):
    (tmp_path / "strict.toml").write_text('extends = "ocp"\nsubnormal_inputs = "unspecified"')
    strict = replace(PLAIN, profile=find_profile(tmp_path / "strict.toml"))
    assert evaluate(PLAIN, [0x01], [0x38]) == 2**-9
    assert evaluate(strict, [0x01], [0x38]) == "unspecified"
    assert evaluate(strict, [0x08], [0x38]) == 2**-6


def test_tiles_change_no_answer(monkeypatch):
    case = find_case("fp8.dot.block", "e4m3fn", "f32")
    operands, whole = max(calls(case, "smoke"), key=lambda call: call[0]["y"].size)
    monkeypatch.setattr("fpconform.families.dot.matrices._ELEMENTS_IN_A_TILE", 11 * 640)
    tiled = case.evaluate(operands)
    assert np.array_equal([tiled.bits, tiled.other], [whole.bits, whole.other])


def test_fp8_results_are_selected_only_by_name():
    def targets(**options):
        return {each.case.target.name for each in Selection(op=("dot",), **options).cases([OCP])}

    assert targets() == {"f16", "bf16", "f32"}
    assert targets(dst=("e4m3fn",)) == {"f8E4M3FN"}
