"""Arithmetic by IEEE 754, one row at a time. `switches` are as a profile file has them."""

import operator
from dataclasses import dataclass
from fractions import Fraction
from typing import NamedTuple

import naive
from naive import INF, NAN, UNSPECIFIED, Format, Number, chip, functions, p3109

DIVIDE_BY_ZERO = 0x08
ZERO, ONE, NO_NUMBER = Number(False, Fraction(0)), Number(False, Fraction(1)), Number(False, NAN)
LEAST_IN_F32 = naive.value(naive.F32, 1)


def from_fraction(value):
    return Number(value < 0, abs(value))


def signed(number):
    """What Python can compare."""
    size = float(number.size) if isinstance(number.size, str) else number.size
    return -size if number.negative else size


def negate(x):
    return Number(not x.negative, x.size)


def add(x, y, downward):
    infinities = {each for each in (x, y) if each.size is INF}
    if infinities:
        return infinities.pop() if len(infinities) == 1 else NO_NUMBER
    if total := signed(x) + signed(y):
        return from_fraction(total)
    return Number(x.negative if x.negative == y.negative else downward, total)


def multiply_add(x, y, z, downward):
    product = naive.multiply(x, y)
    return product if product.size is NAN else add(product, z, downward)


def fmod(x, y):
    if x.size is INF or y.size == 0:
        return NO_NUMBER
    return x if y.size is INF else Number(x.negative, x.size % y.size)


def sqrt(x):
    if x.negative and x.size != 0:
        return NO_NUMBER
    return x if x.size is INF else Number(x.negative, functions.sqrt(x.size))


def exponential(function, x):
    if x.size is INF:
        return ZERO if x.negative else x
    return from_fraction(function(signed(x)))


def logarithm(function, x):
    if x.size == 0:
        return Number(True, INF)
    if x.negative:
        return NO_NUMBER
    return x if x.size is INF else from_fraction(function(x.size))


def tanh(x):
    return Number(x.negative, ONE.size if x.size is INF else functions.tanh(x.size))


SUMS = {
    "addf": add,
    "subf": lambda x, y, downward: add(x, negate(y), downward),
    "fma": multiply_add,
}
"""The sign of their zeros depends on whether the rounding is downward."""

OTHERS = {
    "mulf": naive.multiply,
    "divf": lambda x, y: naive.multiply(x, naive.reciprocal(y)),
    "remf": fmod,
    "sqrt": sqrt,
}
MATH = {
    "exp": lambda x: exponential(functions.exp, x),
    "exp2": lambda x: exponential(functions.exp2, x),
    "log": lambda x: logarithm(functions.log, x),
    "log2": lambda x: logarithm(functions.log2, x),
    "tanh": tanh,
    "rsqrt": lambda x: naive.reciprocal(sqrt(x)),
}
ROUNDED = (*SUMS, *OTHERS)
PICKED = ("minimumf", "maximumf", "minnumf", "maxnumf", "negf", "absf")

RELATIONS = ("eq", "gt", "ge", "lt", "le", "ne")
PREDICATES = (
    "false",
    *("o" + each for each in RELATIONS),
    "ord",
    *("u" + each for each in RELATIONS),
    "uno",
    "true",
)


class Result(NamedTuple):
    """An exact result, and the flags that it raises before it is rounded."""

    number: Number
    flags: int | str = 0


def is_signalling(src, code):
    is_nan = naive.decode(src, code).size is NAN
    return is_nan and src.nan == "ieee" and not code >> src.mantissa_bits - 1 & 1


def raises_invalid(src, code, switches):
    rule = switches.get("invalid_nans", "signalling")
    if src.nan == "ieee":
        return is_signalling(src, code) and rule != "none"
    return naive.decode(src, code).size is NAN and rule == "unless_quiet"


def exact(op, src, codes, downward, switches):
    number, flags = _exact(op, src, codes, downward, switches)
    is_used = number.size is not NAN and flags != DIVIDE_BY_ZERO
    return Result(number, chip.and_subnormal(flags, src, codes, switches, is_used))


def _exact(op, src, codes, downward, switches):
    numbers = [chip.read(src, code, switches) for code in codes]
    if any(each.size is NAN for each in numbers):
        if any(raises_invalid(src, code, switches) for code in codes):
            return Result(NO_NUMBER, chip.INVALID)
        is_open = op == "fma" and {numbers[0].size, numbers[1].size} == {0, INF}  # 7.2 (c)
        return Result(NO_NUMBER, UNSPECIFIED if is_open else 0)

    number = SUMS[op](*numbers, downward) if op in SUMS else (OTHERS.get(op) or MATH[op])(*numbers)
    is_pole = number.size is INF and all(each.size is not INF for each in numbers)
    divides_by_zero = op in ("divf", "rsqrt") and numbers[-1].size == 0
    if number.size is NAN or (divides_by_zero and src in p3109.FORMATS):
        return Result(NO_NUMBER, chip.INVALID)
    return Result(number, DIVIDE_BY_ZERO if is_pole else 0)


def order(src, codes, switches):
    """The sign of x - y, or None if they are unordered."""
    x, y = (chip.read(src, code, switches) for code in codes)
    if x.size is NAN or y.size is NAN:
        return None
    return (signed(x) > signed(y)) - (signed(x) < signed(y))


def holds(predicate, order):
    special = {"false": False, "true": True, "ord": order is not None, "uno": order is None}
    if predicate in special:
        return special[predicate]
    if order is None:
        return predicate.startswith("u")
    return getattr(operator, predicate[1:])(order, 0)


def candidates(op, src, codes, switches):
    """The numbers that an operation which picks may give."""
    operands = [chip.read(src, code, switches) for code in codes]
    if op in ("negf", "absf"):
        return [Number(op == "negf" and not operands[0].negative, operands[0].size)]
    numbers = [each for each in operands if each.size is not NAN]
    if not numbers or (len(numbers) == 1 and op in ("minimumf", "maximumf")):
        return [NO_NUMBER]
    if any(is_signalling(src, code) for code in codes):
        rules = {"nan": [NO_NUMBER], "number": numbers}
        return rules.get(switches.get("minnum_signalling"), [*numbers, NO_NUMBER])
    is_free = op in ("minnumf", "maxnumf") and switches.get("minnum_zeros") != "ordered"
    if is_free and all(each.size == 0 for each in numbers):
        return numbers
    best = min if op.startswith("min") else max
    return [best(numbers, key=lambda each: (signed(each), not each.negative))]


def choices(op, src, codes, switches):
    """The candidates as they are read, and as they are if a unit copies an operand's bits."""
    read = tuple(candidates(op, src, codes, switches))
    if not switches.get("flush_inputs"):
        return read, read
    return read, tuple(candidates(op, src, codes, switches | {"flush_inputs": False}))


def any_of(answers):
    distinct = frozenset(answers)
    if UNSPECIFIED in distinct or len(distinct) > 2:
        return UNSPECIFIED
    return distinct if len(distinct) == 2 else answers[0]


@dataclass(frozen=True)
class Unit:
    """What turns exact results into codes and flags."""

    dst: Format
    profile: str
    rounding: str
    switches: dict

    def encode(self, number, rounding=None):
        dst, rounding = self.dst, rounding or self.rounding
        if self.profile in p3109.MODES and dst.width <= 8:
            return p3109.project(dst, number, self.profile, rounding)
        code = naive.encode(dst, number, self.profile, rounding)
        if code is NAN or code is UNSPECIFIED or not self.switches:
            return code
        return chip.flushed(dst, number, code, self.switches)

    def answer(self, result, rounding=None):
        negative, size = number = result.number
        if not self.dst.nan and size is NAN:
            return UNSPECIFIED
        if not self.dst.nan and size is INF:
            codes = {"saturate": self.dst.top, "zero": 0}
            code = codes.get(self.switches.get("pole"))
            return UNSPECIFIED if code is None else code + self.dst.sign * negative
        code = self.encode(number, rounding)
        if not self.dst.zero and isinstance(size, Fraction) and size < LEAST_IN_F32:
            return any_of([code, self.encode(ZERO)])
        return code

    def flags(self, result):
        if not self.switches.get("raises_flags", True):
            return 0
        negative, size = result.number
        if self.answer(result) is UNSPECIFIED:
            return UNSPECIFIED
        if size is NAN or (size is INF and not self.dst.nan):
            return result.flags
        if not self.dst.zero:  # Only exact results have an answer.
            return 0
        if negative and size != 0 and not self.dst.signed:
            return UNSPECIFIED
        if size is not INF and naive.locate(self.dst, size)[1] == "on" and not self.switches:
            return 0
        raised = chip.rounding_flags(self.dst, result.number, self.rounding, self.switches)
        return raised if raised is UNSPECIFIED else raised | result.flags

    def approximation(self, result):
        """The answer of a math function."""
        if self.switches.get("math_accuracy") == "nearest" or self.dst in p3109.FORMATS:
            return self.answer(result)
        negative, size = result.number
        if not isinstance(size, Fraction) or naive.locate(self.dst, size)[0] > self.dst.top:
            return self.answer(result)
        outward = "downward" if negative else "upward"
        return any_of([self.answer(result, rounding) for rounding in ("toward_zero", outward)])

    def pick(self, src, choices):
        read, copied = choices
        answers = [self.encode(each) for each in read]
        if self.dst is src:
            copies = [naive.encode(src, each) for each in copied]
            answers += [each for each in copies if each is not UNSPECIFIED]
        return any_of(answers)
