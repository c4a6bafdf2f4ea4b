"""The tables of arithmetic against the naive model and MPFR, flags included."""

import math
from functools import cache, partial
from itertools import cycle

import gmpy2
import numpy as np
import pytest

import fpconform
import naive
from families.arithmetic.rows import codes_of, sample, table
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

SAMPLE = 64
EVERY_SPECIAL_PAIR = 26**2


def plain(want):
    """Flags or truth values, as the naive model gives them."""
    assert set(np.unique(want.match).tolist()) <= {Match.EXACT, Match.UNSPECIFIED}
    return np.where(want.match, np.array(UNSPECIFIED, object), want.bits).tolist()


class Comparison:
    """One operation on some rows. The naive model rounds each distinct exact result only once."""

    def __init__(self, op, src, operands, switches):
        self.op, self.src, self.operands, self.switches = op, src, operands, switches
        self.rows = codes_of(operands)
        self.distinct = cache(self._distinct)

    def _distinct(self, downward):
        op, src, switches = self.op, self.src, self.switches
        if op == "cmpf":
            results = (arithmetic.order(src, codes, switches) for codes in self.rows)
        elif op in PICKED:
            results = (arithmetic.choices(op, src, codes, switches) for codes in self.rows)
        else:
            results = (arithmetic.exact(op, src, codes, downward, switches) for codes in self.rows)
        places = {}
        of_rows = [places.setdefault(result, len(places)) for result in results]
        return list(places), of_rows

    def assert_same(self, ours, answer, case, rounding=None):
        results, places = self.distinct(rounding == "downward" and self.op in arithmetic.SUMS)
        answers = list(map(answer, results))
        theirs = [answers[place] for place in places]
        if ours != theirs:
            found = zip(self.rows, ours, theirs, strict=True)
            wrong = [each for each in found if each[1] != each[2]]
            pytest.fail(f"{self.op}, {case}: (row, model, naive): {wrong[:5]} of {len(wrong)}")

    def assert_predicates(self, profile):
        for index, predicate in enumerate(PREDICATES):
            options = {"profile": profile, "index": index, **self.operands}
            ours = plain(fpconform.expected("cmpf", self.src.name, "i8", **options))
            self.assert_same(ours, partial(arithmetic.holds, predicate), predicate)

    def assert_results(self, unit, profile, with_flags):
        op, names = self.op, (self.src.name, unit.dst.name)
        options = {"profile": profile, "rounding": unit.rounding, **self.operands}
        answer = unit.approximation if op in MATH else unit.answer
        if op in PICKED:
            answer = partial(unit.pick, self.src)
        ours = in_naive_terms(unit.dst, fpconform.expected(op, *names, **options))
        self.assert_same(ours, answer, unit, unit.rounding)
        if with_flags and op in ROUNDED:
            ours = plain(fpconform.expected(f"{op}.flags", *names, **options))
            self.assert_same(ours, unit.flags, ("flags", unit), unit.rounding)

    def assert_into(self, dst, profiles, with_flags=True):
        roundings = ROUNDINGS[:1] if self.op in MATH else ROUNDINGS
        for name, profile in profiles.items():
            if self.op == "cmpf":
                self.assert_predicates(profile)
                continue
            for rounding in roundings:
                self.assert_results(Unit(dst, name, rounding, self.switches), profile, with_flags)


def assert_equals_naive(op, src, dst, count, profiles=OCP, switches=None, with_flags=True):
    comparison = Comparison(op, src, sample(op, src, dst, count), switches or {})
    comparison.assert_into(dst, profiles, with_flags)


@pytest.mark.parametrize("src", one_in(3, NARROW), ids=named)
def test_own_results_equal_the_naive_model(src):
    for op in OPERATIONS:
        assert_equals_naive(op, src, src, SAMPLE)


@pytest.mark.parametrize(("src", "dst"), one_in(5, zip(NARROW, cycle(WIDE))), ids=named)
def test_wide_results_equal_the_naive_model(src, dst):
    for op in (*ROUNDED, *PICKED):
        assert_equals_naive(op, src, dst, SAMPLE, {"ocp": "ocp"})


@pytest.mark.long
@pytest.mark.parametrize("src", NARROW, ids=named)
def test_every_own_table_equals_the_naive_model(src):
    for op in OPERATIONS:
        assert_equals_naive(op, src, src, None)


@pytest.mark.long
@pytest.mark.parametrize("src", NARROW, ids=named)
def test_every_wide_table_equals_the_naive_model(src):
    for op in (*ROUNDED, *PICKED):
        comparison = None
        for dst in WIDE:
            if op == "fma" or not comparison:  # Only its rows depend on the target.
                comparison = Comparison(op, src, table(op, src, dst), {})
            comparison.assert_into(dst, {"ocp": "ocp"})
    for remembered in (naive.value, naive.decode, naive._locate):  # f64 would take gigabytes.
        remembered.cache_clear()


FLUSHING = {"flush_inputs": True, "flush_outputs": "after_rounding"}
SWITCHES = [
    (E5M2, ROUNDED, FLUSHING | {"invalid_nans": "none"}),
    (E4M3, ROUNDED, {"tininess": "before_rounding", "invalid_nans": "unless_quiet"}),
    (E4M3, ROUNDED, {"flush_outputs": "before_rounding", "infinity_flags": "invalid"}),
    (FNUZ, ROUNDED, {"flush_inputs": True, "infinity_flags": "unspecified"}),
    (E5M2, ROUNDED, {"raises_flags": False}),
    (E5M2, ROUNDED, {"subnormal_flag": "used"}),
    (E5M2, ROUNDED, {"subnormal_flag": "used", "flush_inputs": True}),
    (E4M3, ROUNDED, {"subnormal_flag": "always", "flush_inputs": True}),
    (E5M2, ROUNDED, {"subnormal_flag": "always"}),
    (E2M1, OPERATIONS, FLUSHING | {"pole": "zero"}),
    (E2M1, ("divf", *MATH), {"pole": "saturate"}),
    (E5M2, (*PICKED, "cmpf", *MATH), FLUSHING),
    (E5M2, PICKED, {"minnum_signalling": "nan", "minnum_zeros": "ordered"}),
    (E5M2, PICKED, {"minnum_signalling": "number"}),
    *((src, MATH, {"math_accuracy": "nearest"}) for src in (E2M1, E5M2, E4M3)),
]


@pytest.mark.parametrize(("src", "operations", "switches"), one_in(2, SWITCHES), ids=named)
def test_switches_equal_the_naive_model(tmp_path, src, operations, switches):
    profiles = {"ocp": profile_file(tmp_path, src.name, switches)}
    for op in operations:
        count = 2 * SAMPLE if op in ROUNDED else EVERY_SPECIAL_PAIR
        assert_equals_naive(op, src, src, count, profiles, switches)


def test_rounding_into_e8m0_equals_the_naive_model():
    for op in OPERATIONS:
        profiles = {"ml_dtypes": "ml_dtypes"}
        assert_equals_naive(op, naive.E8M0, naive.E8M0, SAMPLE, profiles, with_flags=False)


DRAFTS = [each for each in p3109.FORMATS if each.width < 8][::5] + p3109.FORMATS[36::7]


def assert_draft_equals_naive(src, count):
    profiles = {mode: mode for mode in p3109.MODES}
    for op in OPERATIONS:
        # With one bit of precision, ties go to the even code, and the naive flags know no codes.
        assert_equals_naive(op, src, src, count, profiles, with_flags=src.mantissa_bits > 0)


@pytest.mark.parametrize("src", one_in(9, DRAFTS), ids=named)
def test_p3109_equals_the_naive_model(src):
    assert_draft_equals_naive(src, SAMPLE // 2)


@pytest.mark.long
@pytest.mark.parametrize("src", p3109.FORMATS, ids=named)
def test_every_p3109_format_equals_the_naive_model(src):
    assert_draft_equals_naive(src, 10 * SAMPLE)


@pytest.mark.parametrize(
    ("exponent_bits", "bias"), one_in(4, [(4, -256), (5, 512), (7, -256), (2, 9)])
)
def test_an_extreme_bias_equals_the_naive_model(tmp_path, exponent_bits, bias):
    path, mantissa_bits = tmp_path / "far.toml", 7 - exponent_bits
    sizes = f"exponent_bits = {exponent_bits}\nmantissa_bits = {mantissa_bits}\nbias = {bias}"
    path.write_text(f'{sizes}\nspecials = "none"')
    src = naive.Format(str(path), exponent_bits, mantissa_bits, bias)
    for dst, operations in ((src, OPERATIONS), (FORMATS["f64"], ROUNDED)):
        for op in operations:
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
@pytest.mark.parametrize("src", NARROW, ids=named)
@pytest.mark.parametrize("dst", [None, *WIDE], ids=lambda dst: named(dst) or "own")
def test_every_table_equals_mpfr(src, dst):
    assert_equals_mpfr(src, dst or src, None)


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
