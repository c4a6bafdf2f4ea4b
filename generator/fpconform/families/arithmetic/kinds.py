"""The four kinds of arithmetic: what is rounded, approximated, picked or compared."""

from abc import abstractmethod
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from fpconform.families.arithmetic.lookup import looked_up, with_every_pair
from fpconform.families.arithmetic.results import Result
from fpconform.families.arithmetic.switches import ArithmeticSwitches, MathAccuracy
from fpconform.harness.answers import Expected, Match, choose, rejects
from fpconform.harness.arrays import Bits, Mask, Operands
from fpconform.model.cases import Case, Enumeration, LeftOut, Operation
from fpconform.model.conversion import Conversion, in_chunks
from fpconform.model.converter import undeclared_flag
from fpconform.model.exact import (
    FINITE,
    INFINITE,
    NAN,
    ZERO,
    Exact,
    decode,
    order_key,
    product_kind,
    select,
    unknown_where,
)
from fpconform.model.flags import FlagsOf, flag_answers
from fpconform.model.formats import (
    DRAFT,
    F32,
    FLAGS,
    INTEGERS,
    NARROW,
    WIDE,
    Flag,
    Format,
    Subnormals,
)
from fpconform.model.layout import Column, Layout
from fpconform.model.policy import Policy
from fpconform.model.policy.choices import Outcome, SeedRule
from fpconform.model.registers import exactly
from fpconform.model.rounding import DETERMINISTIC, Rounding
from fpconform.model.tolerance import or_else

_MOST_BITS_IN_A_TABLE = 16
_LEAST_IN_F32 = F32.least_exponent - F32.mantissa_bits


@dataclass(frozen=True, kw_only=True)
class Arithmetic(Operation):
    notation: str
    """A formula such as "{x} + {y}", whose fields name the operands."""

    sources: tuple[Format, ...] = NARROW
    targets: tuple[Format, ...] = NARROW
    targets_on_request: tuple[Format, ...] = WIDE
    roundings: tuple[Rounding, ...] = DETERMINISTIC
    by_default: bool = False

    @abstractmethod
    def answers(self, conversion: Conversion, operands: Operands, index: int = 0) -> Expected:
        """`conversion` reads the operands and rounds the result."""

    @property
    def operands(self) -> list[str]:
        return [name for name in "xyz" if f"{{{name}}}" in self.notation]

    def accepts(self, source: Format, target: Format) -> bool:
        return source.is_narrow and target in (source, *self.targets_on_request)

    def alone_has(self, formats: Collection[Format]) -> bool:
        return False

    def choose(self, cases: Sequence[Case]) -> Case:
        return cases[0]  # A profile's rules extend to arithmetic, even if its hardware has none.

    def layout(self, case: Case) -> Layout:
        column = Column(case.source.bits, format=case.source)
        return Layout(dict.fromkeys(self.operands, column), case.target)

    def has_every_input(self, case: Case) -> bool:
        return case.layout.input_bits <= _MOST_BITS_IN_A_TABLE

    def enumeration(self, case: Case) -> Enumeration | None:
        if self.has_every_input(case):
            return None
        return partial(with_every_pair, case, self.conversion(case))

    def left_out(self, case: Case) -> LeftOut | None:
        if self.targets_on_request and case.target == case.source:
            return LeftOut("wide results", "--dst f32")
        return None

    def formula(self, case: Case, values: Mapping[str, str]) -> str:
        return self.notation.format_map(values)

    def conversion(self, case: Case) -> Conversion:
        """The case's conversion, less NaN payloads: IEEE 754 does not say whose a result keeps."""
        policy = replace(case.policy, nan_payload=False)
        return Conversion(case.source, case.target, policy, case.rounding)

    def read(self, conversion: Conversion, operands: Operands) -> list[Exact]:
        return [conversion.read(operands[name]) for name in self.operands]

    def evaluate(self, case: Case, operands: Operands) -> Expected:
        conversion = self.conversion(case)

        def answers(rows: slice) -> Expected:
            some = {name: values[rows] for name, values in operands.items()}
            return self.answers(conversion, some, case.index)

        return looked_up(case, conversion, operands) or in_chunks(len(operands["x"]), answers)


@dataclass(frozen=True, kw_only=True)
class Rounded(Arithmetic):
    """An operation whose answer is the exact result, rounded once."""

    result: Result

    def value(self, conversion: Conversion, operands: Operands) -> Exact:
        """What is rounded into the target."""
        values = self.read(conversion, operands)
        result = self.result(conversion, *values)
        return result if conversion.target.has_nan else _all_finite(conversion, values, result)

    def answers(self, conversion: Conversion, operands: Operands, index: int = 0) -> Expected:
        value = self.value(conversion, operands)
        answer = conversion.encode(value)
        if conversion.target.has_zero:
            return answer
        # A profile's rule for underflow into E8M0 is that of its casts. Arithmetic done in f32 has
        # only a zero to cast where the result is too small for f32, and zero has a rule of its own.
        vanishes = (value.kind == FINITE) & (value.exponent < _LEAST_IN_F32)
        in_f32 = replace(value, kind=np.where(vanishes, ZERO, value.kind))
        return _any_of(answer, conversion.encode(in_f32), conversion.result_format)

    def flags(self) -> "Flags":
        name, summary = f"{self.name}.flags", f"the exception flags of {self.name}"
        return Flags(
            name=name, summary=summary, notation=self.notation, result=self.result, of=self
        )

    def with_flags(self) -> tuple[Operation, Operation] | None:
        return self, self.flags()


def _any_of(first: Expected, second: Expected, result: Format) -> Expected:
    """What either answer allows. An answer holds two codes at most, so more leave it open."""
    has_two = second.match >= Match.EITHER.value
    is_new = rejects(first, second.bits, result.encoding)
    is_new |= has_two & rejects(first, second.other, result.encoding)
    too_many = is_new & (has_two | (first.match >= Match.EITHER.value))
    is_open = too_many | (second.match == Match.UNSPECIFIED.value)
    return _left_open(is_open, or_else(first, second))


def _any_zero(answer: Expected, operands: Sequence[Bits], kind: Format) -> Expected:
    """A zero that is copied from a code with a mantissa may keep that mantissa."""
    sizes = [codes & kind.magnitude_mask for codes in operands]
    has_mantissa = np.any([(size > 0) & (size < kind.least_normal) for size in sizes], axis=0)
    is_zero = (answer.bits & kind.magnitude_mask == 0) & ~kind.nans.holds(answer.bits)
    return _left_open(has_mantissa & is_zero, answer)


def _left_open(where: Mask, answer: Expected) -> Expected:
    nothing = np.zeros_like(answer.bits)
    unspecified = Expected(nothing, np.full_like(answer.match, Match.UNSPECIFIED), nothing)
    return choose(where, unspecified, answer)


def _is_pole(values: Sequence[Exact], result: Exact) -> Mask:
    """Where finite operands give an exact Inf, which IEEE 754 calls a division by zero."""
    are_finite = np.all([value.kind <= FINITE for value in values], axis=0)
    pole: Mask = (result.kind == INFINITE) & are_finite
    return pole


def _all_finite(conversion: Conversion, values: Sequence[Exact], result: Exact) -> Exact:
    """The result for a target with neither Inf nor NaN. A cast's rules for those do not apply."""
    target, pole = conversion.target, _is_pole(values, result)
    outcome = conversion.policy.of(ArithmeticSwitches).pole
    magnitude = target.largest if outcome is Outcome.SATURATE else 0
    stand_in = decode(target, np.full(len(pole), magnitude, target.dtype))
    settled = select(pole, replace(stand_in, negative=result.negative), result)
    return unknown_where(settled, (result.kind == NAN) | (pole & (outcome is Outcome.UNSPECIFIED)))


@dataclass(frozen=True, kw_only=True)
class Flags(Rounded):
    """The exception flags that the operation `of` raises."""

    of: Rounded

    def with_flags(self) -> tuple[Operation, Operation]:
        return self.of, self

    def layout(self, case: Case) -> Layout:
        ignored_bits = self.conversion(case).ignored_bits
        return replace(super().layout(case), result_format=FLAGS, ignored_bits=ignored_bits)

    def left_out(self, case: Case) -> LeftOut | None:
        return undeclared_flag(case) or super().left_out(case)

    def conversion(self, case: Case) -> Conversion:
        return FlagsOf(**vars(super().conversion(case)))

    def answers(self, conversion: Conversion, operands: Operands, index: int = 0) -> Expected:
        assert isinstance(conversion, FlagsOf)
        answer = super().answers(conversion, operands)
        if not conversion.policy.raises_flags:
            return answer
        values = self.read(conversion, operands)
        result = self.result(conversion, *values)
        has_nan = np.any([value.kind == NAN for value in values], axis=0)
        signals = np.any([conversion.is_invalid(value) for value in values], axis=0)
        of_nan = (signals | ~has_nan) * np.uint8(Flag.INVALID)
        flags = np.where(result.kind == NAN, of_nan, answer.bits)
        is_pole = _is_pole(values, result)
        flags[is_pole] |= np.uint8(Flag.DIVIDE_BY_ZERO)

        is_open = answer.match == Match.UNSPECIFIED.value
        if len(values) == 3:  # IEEE 754, 7.2 leaves open whether 0 * Inf + quiet NaN is invalid.
            x, y, z = (value.kind for value in values)
            is_open |= (product_kind(x, y) == NAN) & (np.maximum(x, y) < z) & ~signals
        return conversion.with_subnormal_flag(
            flag_answers(flags, is_open),
            [operands[name] for name in self.operands],
            is_used=(result.kind != NAN) & ~is_pole,
        )


@dataclass(frozen=True, kw_only=True)
class MathFunction(Rounded):
    """Either neighbour of an inexact result will do, unless the profile or P3109 says otherwise."""

    targets_on_request: tuple[Format, ...] = ()
    roundings: tuple[Rounding, ...] = (Rounding.NEAREST_EVEN,)

    def with_flags(self) -> None:
        return None

    def answers(self, conversion: Conversion, operands: Operands, index: int = 0) -> Expected:
        value = self.value(conversion, operands)
        nearest = conversion.encode(value)
        accuracy = conversion.policy.of(ArithmeticSwitches).math_accuracy
        if accuracy is MathAccuracy.NEAREST or conversion.source.name in DRAFT:
            return nearest
        # Stochastic rounding with no rule for its seed allows just the two neighbours.
        policy = replace(conversion.policy, seed_rule=SeedRule.EITHER)
        free = replace(conversion, policy=policy, rounding=Rounding.STOCHASTIC)
        both = free.encode(value, np.zeros(len(value.kind), np.uint32))
        # The nearest goes first, for files that show one answer.
        is_second = (both.match == Match.EITHER.value) & (nearest.match == Match.EXACT.value)
        is_second &= nearest.bits == both.other
        return choose(is_second, Expected(both.other, both.match, both.bits), both)

    def nearest(self, case: Case, operands: Operands) -> Expected:
        return super().answers(self.conversion(case), operands)


Pick = Callable[..., tuple[Exact, Exact]]
"""From the conversion and each operand's value to two allowed results, which are mostly one."""


@dataclass(frozen=True, kw_only=True)
class Picked(Arithmetic):
    """An operation whose result is one of its operands, perhaps with another sign.

    A unit may copy the bits, or send them through the logic that flushes and saturates.
    """

    pick: Pick

    def answers(self, conversion: Conversion, operands: Operands, index: int = 0) -> Expected:
        converted = self._answers(conversion, operands)
        if conversion.target != conversion.source:
            return converted
        plain = Policy().with_switches(conversion.policy.of(ArithmeticSwitches))
        copied = self._answers(replace(conversion, policy=plain), operands)
        # An unsigned format has no bits for a negative result, so it can only be converted.
        copied = choose(copied.match == Match.UNSPECIFIED.value, converted, copied)
        answer = _any_of(converted, copied, conversion.target)
        if conversion.source.subnormals is not Subnormals.ZERO:
            return answer
        return _any_zero(answer, [operands[name] for name in self.operands], conversion.source)

    def _answers(self, conversion: Conversion, operands: Operands) -> Expected:
        first, second = self.pick(conversion, *self.read(conversion, operands))
        return _any_of(conversion.encode(first), conversion.encode(second), conversion.target)


PREDICATES = {
    "false": "",
    "oeq": "=",
    "ogt": ">",
    "oge": ">=",
    "olt": "<",
    "ole": "<=",
    "one": "<>",
    "ord": "<>=",
    "ueq": "?=",
    "ugt": "?>",
    "uge": "?>=",
    "ult": "?<",
    "ule": "?<=",
    "une": "?<>",
    "uno": "?",
    "true": "?<>=",
}
"""MLIR's predicates in order, each with the relations that make it true. `?` is unordered."""


@dataclass(frozen=True, kw_only=True)
class Comparison(Arithmetic):
    targets: tuple[Format, ...] = INTEGERS[:1]
    targets_on_request: tuple[Format, ...] = ()
    roundings: tuple[Rounding, ...] = (Rounding.NEAREST_EVEN,)

    def accepts(self, source: Format, target: Format) -> bool:
        return source.is_narrow and target in self.targets

    def indices(self, source: Format, target: Format) -> range:
        return range(len(PREDICATES))

    def formula(self, case: Case, values: Mapping[str, str]) -> str:
        return self.notation.format(predicate=list(PREDICATES)[case.index], **values)

    def answers(self, conversion: Conversion, operands: Operands, index: int = 0) -> Expected:
        x, y = self.read(conversion, operands)
        left, right, true_for = order_key(x), order_key(y), list(PREDICATES.values())[index]
        relations = [(x.kind == NAN) | (y.kind == NAN), left < right, left > right]
        holds = np.select(relations, [sign in true_for for sign in "?<>"], "=" in true_for)
        return exactly(holds.astype(np.uint8))
