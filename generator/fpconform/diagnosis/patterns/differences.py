"""The ways in which wrong answers may differ from the right ones."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from fpconform.diagnosis.patterns.observed import numbers
from fpconform.harness.answers import Expected, Match, rejects
from fpconform.harness.arrays import Bits, Mask
from fpconform.model.decimals import decimal, flag_name
from fpconform.model.formats import FLAGS, Flag, Format
from fpconform.model.layout import Values

_IRREGULAR = "irregular answers"
_LARGEST_SMALL_ERROR = 0.5


class Difference(NamedTuple):
    kind: str
    """The words of `text`, less those that depend on the format, so that cases can share them."""

    text: str

    holds: Mask
    """The answers that differ in this way."""

    names_answer: bool = False
    """Whether its words say what the right answer is."""


@dataclass(frozen=True, eq=False)
class WrongAnswers:
    """Some wrong answers in one format."""

    format: Format
    got: Bits
    right: Expected

    varying_bits: int
    """The bits that are set in some of the backend's results and clear in others."""

    @cached_property
    def value(self) -> Bits:
        return numbers(Values(self.format, self.got))

    @cached_property
    def wanted(self) -> Bits:
        """The allowed code that is nearest to each answer."""
        right = self.right
        first, other = (numbers(Values(self.format, codes)) for codes in (right.bits, right.other))
        is_nearer = abs(other - self.value) < abs(first - self.value)
        return np.where((right.match >= Match.EITHER.value) & is_nearer, right.other, right.bits)

    @cached_property
    def wanted_value(self) -> Bits:
        return numbers(Values(self.format, self.wanted))

    def mended_by(self, flipped_bits: int) -> Mask:
        return ~rejects(self.right, self.got ^ flipped_bits, self.format.encoding)


def differences(wrong: WrongAnswers) -> Iterator[Difference]:
    """Of two differences that hold for the same answers, the earlier says more."""
    if wrong.format == FLAGS:
        yield _flags(wrong)
        return
    bits = {bit: wrong.mended_by(1 << bit) for bit in range(wrong.format.bits)}
    for bit, holds in bits.items():
        if holds.any() and not wrong.varying_bits >> bit & 1:
            yield Difference("a stuck bit", f"bit {bit} stuck at {wrong.got[0] >> bit & 1}", holds)
    if wrong.format.is_float and wrong.format.signed:
        yield _plain("the wrong sign", bits[wrong.format.bits - 1])
    yield from _steps(wrong)
    yield from _classes(wrong)
    code = _commonest(wrong.got)
    text = f"one value, {wrong.format.hex(code)} ({decimal(wrong.format, code)})"
    yield Difference("one value", text, wrong.got == code)
    for bit, holds in bits.items():
        yield Difference("one wrong bit", f"bit {bit} wrong", holds)


def irregular(wrong: WrongAnswers) -> Difference:
    """What is left to say when no difference is common."""
    everywhere = np.ones(len(wrong.got), np.bool_)
    error = abs(wrong.value / wrong.wanted_value - 1).max()
    if wrong.format.is_float and error <= _LARGEST_SMALL_ERROR:
        return Difference("small errors", f"errors of up to about {100 * error:.2g}%", everywhere)
    return _plain(_IRREGULAR, everywhere)


def _plain(text: str, holds: Mask) -> Difference:
    return Difference(text, text, holds)


def _commonest(values: Bits) -> int:
    distinct, counts = np.unique(values, return_counts=True)
    return int(distinct[counts.argmax()])


def _flags(wrong: WrongAnswers) -> Difference:
    missing, spurious = wrong.wanted & ~wrong.got, wrong.got & ~wrong.wanted
    changes = missing.astype(np.int64) << FLAGS.bits | spurious
    holds = changes == _commonest(changes)
    words = [
        f"{flag_name(flag)} {how}"
        for how, flags in (("missing", missing), ("spurious", spurious))
        for flag in Flag
        if flags[holds][0] & flag
    ]
    return _plain(" and ".join(words) or "bits that are no flag", holds)


def _steps(wrong: WrongAnswers) -> Iterator[Difference]:
    """A constant number of codes away from zero, or toward it."""
    kind = wrong.format
    comparable = wrong.value * wrong.wanted_value >= 0
    comparable |= (wrong.value == 0) & np.isinf(wrong.wanted_value)
    if kind.is_float:
        got, wanted = (codes & kind.magnitude_mask for codes in (wrong.got, wrong.wanted))
    else:
        got, wanted = abs(wrong.value), abs(wrong.wanted_value)
    steps = np.where(comparable, got.astype(np.int64) - wanted.astype(np.int64), 0)
    if not steps.any():
        return
    step = _commonest(steps[steps != 0])
    size = abs(step)
    way = "large" if step > 0 else "small"
    binades, rest = divmod(size, 1 << kind.mantissa_bits)
    if size == 1:
        yield Difference("one code off", f"one code too {way}", steps == step)
    elif (steps == step).sum() == 1:
        pass  # One answer shows no constant.
    elif kind.is_float and not rest:
        yield Difference("a constant factor", f"2^{binades} times too {way}", steps == step)
    else:
        yield Difference("a constant offset", f"{size:,} codes too {way}", steps == step)
    yield Difference("one code off", "one code off either way", abs(steps) == 1)


def _classes(wrong: WrongAnswers) -> Iterator[Difference]:
    got, wanted = wrong.value, wrong.wanted_value
    yield _plain("another NaN", np.isnan(got) & np.isnan(wanted))
    for name, is_special in (("NaN", np.isnan), ("Inf", np.isinf), ("zero", lambda x: x == 0)):
        yield _plain(f"{name} in place of another value", is_special(got) & ~is_special(wanted))
        lost = _plain(f"another value in place of {name}", is_special(wanted) & ~is_special(got))
        yield lost._replace(names_answer=True)
