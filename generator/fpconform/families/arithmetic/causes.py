"""The faults that arithmetic may have, besides those of any rounding."""

import math
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cached_property, partial
from itertools import pairwise

import numpy as np

from fpconform.diagnosis.causes import by_hypotheses
from fpconform.diagnosis.codes import (
    ONE_ANSWER,
    SIGN_LOST,
    other_nans,
    with_a_sign,
    with_exact_nans,
)
from fpconform.diagnosis.flags import flag_faults
from fpconform.diagnosis.hypothesis import Evidence, Hypothesis, with_switches
from fpconform.diagnosis.rounding import rounded_by, rounding_faults
from fpconform.families.arithmetic import results
from fpconform.families.arithmetic.kinds import PREDICATES, Arithmetic, Flags, Rounded
from fpconform.families.arithmetic.operations import CMPF, MATH, PICKED, ROUNDED
from fpconform.harness.answers import Expected, Match
from fpconform.harness.arrays import Bits, Mask
from fpconform.model.cases import Case
from fpconform.model.conversion import Conversion, rounded
from fpconform.model.decimals import floats
from fpconform.model.exact import (
    FINITE,
    UNKNOWN,
    ZERO,
    Exact,
    decode,
    ones,
    over,
    times,
    unknown_where,
)
from fpconform.model.formats import BF16, F8E8M0FNU, F16, F32, F64, NARROW, Format, Specials
from fpconform.model.rounding import Rounding


class Operated(Evidence):
    """Some rows of an arithmetic case."""

    @cached_property
    def operation(self) -> Arithmetic:
        assert isinstance(self.case.operation, Arithmetic)
        return self.case.operation

    @cached_property
    def conversion(self) -> Conversion:
        return self.operation.conversion(self.case)

    @cached_property
    def operands(self) -> dict[str, Bits]:
        return dict(self.rows)

    @cached_property
    def value(self) -> Exact:
        assert isinstance(self.operation, Rounded)
        return self.operation.value(self.conversion, self.operands)

    @cached_property
    def converted(self) -> Mask:
        return np.ones_like(self.wrong)

    def convert(self, conversion: Conversion | None = None, **operands: Bits) -> Expected:
        given = self.operands | operands
        return self.operation.answers(conversion or self.conversion, given, self.case.index)


def _values(seen: Evidence) -> list[Exact]:
    return [seen.conversion.read(codes) for codes in seen.operands.values()]


def _step(seen: Evidence, value: Exact, kind: Format) -> Exact:
    """A partial result, rounded into `kind` as the case would round it."""
    if not kind.is_narrow:
        return rounded(value, kind)
    answer = seen.encode(value, target=kind)
    return unknown_where(decode(kind, answer.bits), answer.match > Match.ANY_NAN.value)


def _not_fused(kind: Format, seen: Evidence) -> Expected:
    x, y, z = _values(seen)
    return seen.encode(results.add(seen.conversion, _step(seen, times(x, y), kind), z))


def _by_reciprocal(kind: Format, seen: Evidence) -> Expected:
    x, y = _values(seen)
    return seen.encode(times(x, _step(seen, over(ones(len(seen.x)), y), kind)))


def _exact(values: Bits) -> Exact:
    return decode(F64, values.view(np.uint64))


def _nearest_remainder(x: float, y: float) -> float:
    return math.nan if math.isinf(x) or y == 0 else math.remainder(x, y)


def _other_remainder(function: Callable[[Bits, Bits], Bits], seen: Evidence) -> Expected:
    with np.errstate(all="ignore"):
        value = _exact(function(*map(floats, _values(seen))))
    return seen.encode(unknown_where(value, seen.value.kind == UNKNOWN))


def _natural(seen: Evidence, *, by_reciprocal: bool) -> Expected:
    """exp2 and log2 from exp and log, with the constant and every step in the narrow format."""
    (x,) = _values(seen)
    step = partial(_step, seen, kind=seen.case.source)
    factor = 1 / math.log(2) if by_reciprocal else math.log(2)
    constant = step(_exact(np.full(len(seen.x), factor)))
    if seen.case.operation == MATH["exp2"]:
        return seen.encode(MATH["exp"].result(seen.conversion, step(times(x, constant))))
    logarithm = step(MATH["log"].result(seen.conversion, x))
    return seen.encode(times(logarithm, constant) if by_reciprocal else over(logarithm, constant))


def _mode_ignored(seen: Evidence) -> Expected:
    return seen.convert(replace(seen.conversion, rounding=Rounding.NEAREST_EVEN))


def _other_zero(seen: Evidence) -> Expected:
    mask = seen.case.target.magnitude_mask
    return seen.right_except((seen.right.bits | seen.got) & mask == 0, seen.got)


def _nan_lost(seen: Evidence) -> Expected:
    """Any number in place of NaN fits, since it depends on how the backend mishandles NaN."""
    is_lost = (seen.right.match == Match.ANY_NAN.value) & ~seen.case.target.nans.holds(seen.got)
    has_nan = np.any([seen.case.source.nans.holds(codes) for codes in seen.operands.values()], 0)
    return seen.right_except(is_lost & has_nan, seen.got)


def _other_operation(other: Arithmetic, index: int, seen: Evidence) -> Expected:
    return other.answers(seen.conversion, seen.operands, index)


def _swapped(first: str, second: str, seen: Evidence) -> Expected:
    return seen.convert(None, **{first: seen.operands[second], second: seen.operands[first]})


def _in_format(other: Format, seen: Evidence) -> Expected:
    target = other if seen.case.target == seen.case.source else seen.case.target
    answer = seen.convert(replace(seen.conversion, source=other, target=target))
    return with_exact_nans(answer, target, seen.got)


def _nan_as_number(seen: Evidence, *, negative_only: bool) -> Expected:
    """A comparison reads NaN as a number. Its results have no NaN that `_nan_lost` could see."""
    source = seen.case.source
    is_lost = np.zeros_like(seen.wrong)
    is_kept = np.zeros_like(seen.wrong)
    for codes in seen.operands.values():
        is_nan = source.nans.holds(codes)
        is_lost |= is_nan
        if negative_only:
            is_kept |= is_nan & (codes < source.sign_mask)
    misread = replace(seen.conversion, source=replace(source, specials=Specials.NONE))
    return seen.right_except(is_lost & ~is_kept, seen.convert(misread))


def _least_scale_as_zero(seen: Evidence, *, in_results_too: bool) -> Expected:
    """2^-127 is subnormal in f32, where most backends compute with E8M0."""
    misread = replace(seen.conversion, source=replace(F8E8M0FNU, has_zero=True))
    operation = seen.case.operation
    if not (in_results_too and isinstance(operation, Rounded)):
        return seen.as_seen(seen.convert(misread))
    value = operation.value(misread, seen.operands)
    is_tiny = (value.kind == FINITE) & (value.exponent < F32.least_exponent)
    return seen.as_seen(seen.encode(replace(value, kind=np.where(is_tiny, ZERO, value.kind))))


def _code_faults(case: Case) -> Iterator[Hypothesis]:
    """Faults in what some codes are taken to mean."""
    if case.source == F8E8M0FNU:
        misread = partial(_least_scale_as_zero, in_results_too=False)
        flushed = partial(_least_scale_as_zero, in_results_too=True)
        yield Hypothesis("scale 0 misread as zero", "", misread, least_results=1)
        yield Hypothesis("flushed subnormals of f32", "", flushed, least_results=1)
    for signed in with_a_sign(case.source):
        yield Hypothesis("the top bit is read as a sign", "", partial(_in_format, signed))
    if case.target.is_float:
        yield Hypothesis("NaN lost", "", _nan_lost, least_results=1)
        yield from other_nans()
    else:
        for negative_only in (False, True):
            yield Hypothesis("NaN lost", "", partial(_nan_as_number, negative_only=negative_only))


def _own_faults(case: Case) -> Iterator[Hypothesis]:
    """Faults that only one operation can have."""
    name, steps = case.operation.name, (case.source, F16, BF16, F32)
    if name == "fma":
        for kind in steps:
            predict = partial(_not_fused, kind)
            yield Hypothesis("not fused: the product is rounded to", kind.name, predict)
    if name == "divf":
        for kind in steps:
            predict = partial(_by_reciprocal, kind)
            yield Hypothesis("multiplies by a reciprocal, rounded to", kind.name, predict)
    if name == "remf":
        remainders: dict[str, Callable[[Bits, Bits], Bits]] = {
            "IEEE 754's, of the nearest quotient": np.vectorize(_nearest_remainder),
            "that of the floored quotient": np.mod,
        }
        for detail, function in remainders.items():
            yield Hypothesis("the other remainder:", detail, partial(_other_remainder, function))
    if name in ("exp2", "log2"):
        detail = f"{name.removesuffix('2')} and ln 2, with each step rounded to {case.source.name}"
        for by_reciprocal in (False, True):
            yield Hypothesis("made from", detail, partial(_natural, by_reciprocal=by_reciprocal))


def _mix_ups(case: Case, operation: Arithmetic) -> Iterator[Hypothesis]:
    if operation == CMPF:
        for index, predicate in enumerate(PREDICATES):
            yield Hypothesis("wrong predicate:", predicate, partial(_other_operation, CMPF, index))
    else:
        for other in (*ROUNDED.values(), *PICKED.values(), *MATH.values()):
            if other != operation and other.operands == operation.operands:
                predict = partial(_other_operation, other, 0)
                yield Hypothesis("wrong operation:", other.name, predict)
    for first, second in pairwise(operation.operands):
        yield Hypothesis(f"{first} and {second} swapped", "", partial(_swapped, first, second))
    source = case.source
    for kind in NARROW:
        if kind != source and kind.bits == source.bits and kind.signed == source.signed:
            yield Hypothesis("wrong format: computed in", kind.name, partial(_in_format, kind))


def _faults(case: Case) -> Iterator[Hypothesis]:
    """The hypotheses to try. Of two that explain the same results, the earlier is named."""
    operation = case.operation
    assert isinstance(operation, Arithmetic)
    if isinstance(operation, Flags):
        yield from flag_faults(case)
        return
    if case.target.has_negative_zero:
        yield Hypothesis("wrong sign of zero", "", _other_zero, least_results=1)
    yield from _own_faults(case)
    if isinstance(operation, Rounded):
        if case.rounding is not Rounding.NEAREST_EVEN:
            for predict in (_mode_ignored, partial(rounded_by, Rounding.NEAREST_EVEN)):
                yield Hypothesis("rounding mode ignored:", "rounds to nearest even", predict)
        yield from rounding_faults()
        yield SIGN_LOST
    yield Hypothesis("flushed subnormal inputs", "", with_switches(flush_inputs=True))
    yield from _mix_ups(case, operation)
    yield from _code_faults(case)
    yield ONE_ANSWER


diagnose = by_hypotheses(_faults, Operated)
