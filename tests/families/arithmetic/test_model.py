"""The tables of arithmetic against the naive model and MPFR, flags included."""

import math
from itertools import cycle, product

import gmpy2
import numpy as np
import pytest

import fpconform
import naive
from families.arithmetic.rows import codes_of, sample
from fpconform import Match
from model.probes import DTYPES, every_code, in_naive_terms, named
from model.test_against_libraries import MPFR_ROUNDINGS, mpfr_context
from naive import FORMATS, NARROW, ROUNDINGS, UNSPECIFIED, WIDE, arithmetic, chip, p3109
from naive.arithmetic import MATH, PICKED, PREDICATES, ROUNDED, Unit
from support import one_in
from support.profiles import profile_file

OPERATIONS = (*ROUNDED, *PICKED, "cmpf", *MATH)
E2M1, E5M2, E4M3, FNUZ = (FORMATS[n] for n in ("f4E2M1FN", "f8E5M2", "f8E4M3FN", "f8E4M3FNUZ"))
OCP = {"ocp": "ocp", "ocp-sat": "ocp-sat"}
"""The naive model's name of each profile, and the name or file that fpconform knows it by."""

SAMPLE = 100


def assert_same(ours, theirs, rows, *case):
    if ours != theirs:
        wrong = [each for each in zip(rows, ours, theirs, strict=True) if each[1] != each[2]]
        raise AssertionError(f"{case}: {len(wrong)} differ; (row, model, naive): {wrong[:5]}")


def plain(want):
    """Flags or truth values, as the naive model gives them."""
    assert set(np.unique(want.match).tolist()) <= {Match.EXACT, Match.UNSPECIFIED}
    return np.where(want.match, np.array(UNSPECIFIED, object), want.bits).tolist()


def exact_results(op, src, rows, downward, switches):
    """The distinct results, so that each is rounded once, and the place of each row's."""
    places = {}
    results = (arithmetic.exact(op, src, codes, downward, switches) for codes in rows)
    of_rows = [places.setdefault(result, len(places)) for result in results]
    return list(places), of_rows


def assert_rounds_as_naive(op, src, dst, operands, profiles, switches, with_flags):
    rows, found = codes_of(operands), {}
    for rounding, profile in product(ROUNDINGS[:1] if op in MATH else ROUNDINGS, profiles):
        downward = rounding == "downward" and op in arithmetic.SUMS
        if downward not in found:
            found[downward] = exact_results(op, src, rows, downward, switches)
        results, places = found[downward]
        unit = Unit(dst, profile, rounding, switches)
        options = {"profile": profiles[profile], "rounding": rounding, **operands}

        answers = list(map(unit.approximation if op in MATH else unit.answer, results))
        ours = in_naive_terms(dst, fpconform.expected(op, src.name, dst.name, **options))
        assert_same(ours, [answers[place] for place in places], rows, op, unit)
        if with_flags and op not in MATH:
            flags = list(map(unit.flags, results))
            ours = plain(fpconform.expected(f"{op}.flags", src.name, dst.name, **options))
            assert_same(ours, [flags[place] for place in places], rows, op, "flags", unit)


def assert_picks_as_naive(op, src, dst, operands, profiles, switches):
    rows = codes_of(operands)
    rounds = dst is not src and src.bias > dst.bias  # Otherwise `dst` has every value.
    for rounding, profile in product(ROUNDINGS if rounds else ROUNDINGS[:1], profiles):
        unit = Unit(dst, profile, rounding, switches)
        options = {"profile": profiles[profile], "rounding": rounding, **operands}
        ours = in_naive_terms(dst, fpconform.expected(op, src.name, dst.name, **options))
        assert_same(ours, [unit.pick(op, src, codes) for codes in rows], rows, op, unit)


def assert_compares_as_naive(src, operands, profiles, switches):
    rows = codes_of(operands)
    for index, predicate in enumerate(PREDICATES):
        theirs = [arithmetic.compare(predicate, src, codes, switches) for codes in rows]
        for profile in profiles.values():
            options = {"profile": profile, "index": index, **operands}
            ours = plain(fpconform.expected("cmpf", src.name, "i8", **options))
            assert_same(ours, theirs, rows, predicate, profile)


def assert_equals_naive(op, src, dst, count, profiles=OCP, switches=None, with_flags=True):
    operands, switches = sample(op, src, dst, count), switches or {}
    if op == "cmpf":
        assert_compares_as_naive(src, operands, profiles, switches)
    elif op in PICKED:
        assert_picks_as_naive(op, src, dst, operands, profiles, switches)
    else:
        assert_rounds_as_naive(op, src, dst, operands, profiles, switches, with_flags)


def operations_into(src, dst):
    return OPERATIONS if dst is src else (*ROUNDED, *PICKED)


EVERY_TARGET = [(src, dst) for src in NARROW for dst in (src, *WIDE)]


@pytest.mark.parametrize("src", NARROW, ids=named)
def test_own_results_equal_the_naive_model(src):
    for op in OPERATIONS:
        assert_equals_naive(op, src, src, SAMPLE)


@pytest.mark.parametrize(("src", "dst"), one_in(5, zip(NARROW, cycle(WIDE))), ids=named)
def test_wide_results_equal_the_naive_model(src, dst):
    for op in operations_into(src, dst):
        assert_equals_naive(op, src, dst, SAMPLE, {"ocp": "ocp"})


@pytest.mark.long
@pytest.mark.parametrize(("src", "dst"), EVERY_TARGET, ids=named)
def test_every_table_equals_the_naive_model(src, dst):
    for op in operations_into(src, dst):
        assert_equals_naive(op, src, dst, None, OCP if dst is src else {"ocp": "ocp"})
        for remembered in (naive.value, naive.decode, naive._locate):  # f64 would take gigabytes.
            remembered.cache_clear()


FLUSHING = {"flush_inputs": True, "flush_outputs": "after_rounding"}
SWITCHES = [
    (E5M2, ROUNDED, FLUSHING | {"invalid_nans": "none"}),
    (E4M3, ROUNDED, {"tininess": "before_rounding", "invalid_nans": "unless_quiet"}),
    (E4M3, ROUNDED, {"flush_outputs": "before_rounding", "infinity_flags": "invalid"}),
    (FNUZ, ROUNDED, {"flush_inputs": True, "infinity_flags": "unspecified"}),
    (E5M2, ROUNDED, {"raises_flags": False}),
    (E2M1, OPERATIONS, FLUSHING | {"pole": "zero"}),
    (E2M1, ("divf", *MATH), {"pole": "saturate"}),
    (E5M2, (*PICKED, "cmpf", *MATH), FLUSHING),
    (E5M2, PICKED, {"minnum_signalling": "nan", "minnum_zeros": "ordered"}),
    (E5M2, PICKED, {"minnum_signalling": "number"}),
    *((src, MATH, {"math_accuracy": "nearest"}) for src in (E2M1, E5M2, E4M3)),
]


@pytest.mark.parametrize(("src", "operations", "switches"), SWITCHES, ids=named)
def test_switches_equal_the_naive_model(tmp_path, src, operations, switches):
    profiles = {"ocp": profile_file(tmp_path, src.name, switches)}
    for op in operations:
        count = 2 * SAMPLE if op in ROUNDED else 8 * SAMPLE  # The latter has every special pair.
        assert_equals_naive(op, src, src, count, profiles, switches)


def test_rounding_into_e8m0_equals_the_naive_model():
    for op in OPERATIONS:
        profiles = {"ml_dtypes": "ml_dtypes"}
        assert_equals_naive(op, naive.E8M0, naive.E8M0, SAMPLE, profiles, with_flags=False)


DRAFTS = [each for each in p3109.FORMATS if each.width < 8][::3] + p3109.FORMATS[36::5]


def assert_draft_equals_naive(src, count):
    profiles = {mode: mode for mode in p3109.MODES}
    for op in OPERATIONS:
        # With one bit of precision, ties go to the even code, and the naive flags know no codes.
        assert_equals_naive(op, src, src, count, profiles, with_flags=src.mantissa_bits > 0)


@pytest.mark.parametrize("src", one_in(7, DRAFTS), ids=named)
def test_p3109_equals_the_naive_model(src):
    assert_draft_equals_naive(src, SAMPLE // 2)


@pytest.mark.long
@pytest.mark.parametrize("src", p3109.FORMATS, ids=named)
def test_every_p3109_format_equals_the_naive_model(src):
    assert_draft_equals_naive(src, 10 * SAMPLE)


@pytest.mark.parametrize(
    ("exponent_bits", "bias"), one_in(3, [(5, 512), (4, -256), (7, -256), (2, 9)])
)
def test_an_extreme_bias_equals_the_naive_model(tmp_path, exponent_bits, bias):
    path, mantissa_bits = tmp_path / "far.toml", 7 - exponent_bits
    sizes = f"exponent_bits = {exponent_bits}\nmantissa_bits = {mantissa_bits}\nbias = {bias}"
    path.write_text(f'{sizes}\nspecials = "none"')
    src = naive.Format(str(path), exponent_bits, mantissa_bits, bias)
    for dst in (src, FORMATS["f64"]):
        for op in operations_into(src, dst):
            with_flags = dst.mantissa_bits > 0
            assert_equals_naive(op, src, dst, SAMPLE // 2, {"ocp": "ocp"}, with_flags=with_flags)


MPFR_NAMES = {
    **{"addf": "add", "subf": "sub", "mulf": "mul", "divf": "div", "remf": "fmod"},
    **{name: name for name in ("fma", "sqrt", "exp", "exp2", "log", "log2", "tanh")},
    "rsqrt": "rec_sqrt",
}


def as_floats(format, bits):
    with np.errstate(invalid="ignore"):
        return bits.view(DTYPES[format.name]).astype(np.float64)


def mpfr_operands(src, operands):
    values = [gmpy2.mpfr(each) for each in as_floats(src, every_code(src)).tolist()]
    return [[values[code] for code in codes] for codes in codes_of(operands)]


def by_mpfr(op, dst, rounding, rows):
    """Values and flags. MPFR's underflow is that of its least subnormal, so it is not used."""
    context, unbounded = mpfr_context(dst, rounding), mpfr_context(dst, rounding)
    unbounded.emin, unbounded.subnormalize = -1 << 20, False
    function, least_normal = getattr(context, MPFR_NAMES[op]), 2.0 ** (1 - dst.bias)
    values, flags = [], []
    for row in rows:
        context.clear_flags()
        values.append(value := float(function(*row)))
        raised = context.inexact | context.overflow << 2 | context.divzero << 3
        if context.inexact and abs(value) <= least_normal:
            again = getattr(unbounded, MPFR_NAMES[op])(*row)
            raised |= chip.UNDERFLOW * (-least_normal < again < least_normal)
        flags.append(chip.INVALID if math.isnan(value) else raised)
    values, flags = np.array(values), np.array(flags)
    return values + 0.0 if dst.nan == "negative_zero" else values, flags


def is_held(dst, values, flags):
    """Where the format has MPFR's result. The rest is a matter of profiles."""
    held = abs(values) <= float(naive.value(dst, dst.top))
    held |= np.isinf(values) & dst.inf
    if not dst.signed:
        held &= ~np.signbit(values)
    if not dst.zero:
        held &= (values != 0) & (flags == 0)
    return held | (np.isnan(values) & bool(dst.nan))


def are_same(first, second):
    return (first.view(np.uint64) == second.view(np.uint64)) | (np.isnan(first) & np.isnan(second))


def assert_rounds_as_mpfr(op, src, dst, operands):
    rows = mpfr_operands(src, operands)
    # MPFR has no quiet NaN: each one that it gives is invalid.
    has_nan = np.any([np.isnan(as_floats(src, each)) for each in operands.values()], 0)
    for rounding in MPFR_ROUNDINGS:
        values, flags = by_mpfr(op, dst, rounding, rows)
        held = is_held(dst, values, flags)
        want, raised = (
            fpconform.expected(name, src.name, dst.name, rounding=rounding, **operands)
            for name in (op, f"{op}.flags")
        )
        is_right = are_same(as_floats(dst, want.bits), values) & (want.match <= Match.ANY_NAN)
        is_right &= has_nan | ((raised.bits == flags) & (raised.match == Match.EXACT))
        assert held.any()
        assert not [rows[each] for each in np.flatnonzero(held & ~is_right)[:5]], (op, rounding)


def assert_equals_mpfr(src, dst, count):
    for op in ROUNDED:
        assert_rounds_as_mpfr(op, src, dst, sample(op, src, dst, count))


@pytest.mark.parametrize(
    ("src", "dst"),
    [*zip(NARROW, NARROW, strict=True), *one_in(5, zip(NARROW, cycle(WIDE)))],
    ids=named,
)
def test_results_and_flags_equal_mpfrs(src, dst):
    assert_equals_mpfr(src, dst, 4 * SAMPLE)


@pytest.mark.long
@pytest.mark.parametrize(("src", "dst"), EVERY_TARGET, ids=named)
def test_every_table_equals_mpfr(src, dst):
    assert_equals_mpfr(src, dst, None)


@pytest.mark.parametrize("src", NARROW, ids=named)
def test_math_functions_allow_mpfrs_neighbours_and_give_the_nearest_first(src):
    x = every_code(src)
    rows = mpfr_operands(src, {"x": x})
    for op in MATH:
        found = [by_mpfr(op, src, each, rows) for each in ("nearest_even", "downward", "upward")]
        held = np.all([is_held(src, *each) for each in found], 0)
        held &= found[1][1] & chip.OVERFLOW == 0  # So far out, the largest value is no neighbour.
        if op == "rsqrt":  # MPFR makes -0 give +Inf, and IEEE 754 -Inf.
            held &= (x != src.sign) | (src.nan == "negative_zero")
        nearest, down, up = (values for values, _ in found)
        want = fpconform.expected(op, src.name, src.name, x)
        first = as_floats(src, want.bits)
        second = np.where(want.match == Match.EITHER, as_floats(src, want.other), first)
        is_right = are_same(first, nearest) & (want.match != Match.UNSPECIFIED)
        is_right &= are_same(second, np.where(are_same(nearest, down), up, down))
        assert held.any()
        assert not x[held & ~is_right].tolist(), op
