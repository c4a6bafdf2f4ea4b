"""Faults in exception flags."""

from collections.abc import Iterator
from functools import partial

from fpconform.diagnosis.codes import ONE_ANSWER
from fpconform.diagnosis.hypothesis import Evidence, Hypothesis, with_switches
from fpconform.diagnosis.rounding import INFINITY_AS_OVERFLOW
from fpconform.harness.answers import Expected, Match
from fpconform.model.cases import Case
from fpconform.model.decimals import flag_name
from fpconform.model.exact import INFINITE
from fpconform.model.formats import Flag
from fpconform.model.policy import SWITCHES

_SWITCHES = (
    *("tininess", "invalid_nans", "infinity_flags", "flush_inputs", "flush_outputs"),
    *("subnormal_flag", "integer_inexact", "out_of_range_flags"),
)


def _never_raised(flag: Flag, seen: Evidence) -> Expected:
    return seen.right_except(seen.right.bits & flag != 0, seen.right.bits ^ flag)


def _always_raised(flag: Flag, seen: Evidence) -> Expected:
    is_exact = seen.right.match == Match.EXACT
    return seen.right_except(is_exact, seen.right.bits | flag)


def _infinity_as_overflow(seen: Evidence) -> Expected:
    is_exact = (seen.value.kind == INFINITE) & (seen.right.bits == 0)
    return seen.right_except(is_exact, Flag.OVERFLOW | Flag.INEXACT)


def _overflow_alone(seen: Evidence) -> Expected:
    return seen.right_except(seen.right.bits & Flag.OVERFLOW != 0, Flag.OVERFLOW)


def _exact_underflow(seen: Evidence) -> Expected:
    exact = (seen.right.bits == 0) & (seen.right.match == Match.EXACT)
    return seen.right_except(exact & seen.position.tiny, Flag.UNDERFLOW)


def _overflow_before_rounding(seen: Evidence) -> Expected:
    position = seen.position
    over = position.below + position.inexact > seen.case.target.largest
    return seen.right_except(over, Flag.OVERFLOW | Flag.INEXACT)


def flag_faults(case: Case) -> Iterator[Hypothesis]:
    for flag in Flag:
        missing = partial(_never_raised, flag)
        yield Hypothesis(f"{flag_name(flag)} never raised", "", missing, least_results=1)
    yield Hypothesis(INFINITY_AS_OVERFLOW, "", _infinity_as_overflow, least_results=1)
    yield Hypothesis("overflow raised without inexact", "", _overflow_alone)
    yield Hypothesis("overflow tested before rounding", "", _overflow_before_rounding)
    yield Hypothesis("underflow raised for exact results", "", _exact_underflow)
    for name in _SWITCHES:
        for value in SWITCHES[name].choices:
            predict = with_switches(**{name: value})
            spelt = SWITCHES[name].spelling(value)
            yield Hypothesis(f"flags follow {name} =", spelt, predict, least_results=1)
    for flag in Flag:
        name = flag_name(flag)
        for kind, band, change in (
            (f"{name} never raised", f"{name} missing in one band", _never_raised),
            (f"{name} always raised", f"{name} spurious in one band", _always_raised),
        ):
            yield Hypothesis(kind, "", partial(change, flag), band_answers=1, band_cause=band)
    yield ONE_ANSWER
