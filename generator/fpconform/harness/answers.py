"""What the model says of a result, and what counts as agreeing with it."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import InitVar, dataclass, replace
from enum import IntEnum
from typing import Any, NamedTuple

import numpy as np

from .arrays import Bits, Mask
from .errors import BackendError, InputError
from .returned import SCALES, Encoding, ResultLayout
from .shapes import short_forms, spread


class Match(IntEnum):
    """How a result is compared with its expected bits."""

    EXACT = 0
    ANY_NAN = 1
    UNSPECIFIED = 2
    EITHER = 3
    WITHIN = 4


@dataclass(frozen=True, eq=False)
class Expected:
    """Expected results, as three arrays of one shape."""

    bits: Bits
    """Raw bits: the canonical NaN for ANY_NAN, 0 for UNSPECIFIED, and the least for WITHIN."""

    match: Bits
    """A `Match` for each result, as uint8."""

    other: Bits
    """For EITHER, the second allowed answer; if that is a NaN, any NaN is allowed. For WITHIN, the
    greatest allowed number. Otherwise 0."""

    layout: InitVar[ResultLayout | None] = None
    """Private: what `accepts` needs to know of the case."""

    def __post_init__(self, layout: ResultLayout | None) -> None:
        if layout:
            object.__setattr__(self, "layout", layout)

    def accepts(self, got: object) -> Mask:
        """A bool for each result: whether it is right. True where the result is unspecified.

        The elements of a quantiser's block are not judged under a wrong scale.

        `got` is what a backend may return or, for a packed operation, also one code for each
        element. Any other type or shape, or a spare bit that is set, raises `InputError`.
        """
        layout: ResultLayout | None = vars(self).get("layout")
        if not layout:
            raise InputError("only an Expected from `expected` or `tables` knows its format's NaNs")
        wrong = wrong_results(reshape(self, (-1,)), self._read(got, layout).ravel(), layout)
        return ~wrong.reshape(self.bits.shape)

    def _read(self, got: object, layout: ResultLayout) -> Bits:
        shape = self.bits.shape
        rows = shape[: len(shape) - len(layout.row_shape)]
        if layout.axes and _shape(got) in short_forms(layout.axes, shape):
            rows = _shape(got)
        # One 16-bit result in a word has the shape of its code, so only its size tells them apart.
        is_words = layout.per_row == layout.elements and getattr(got, "itemsize", 4) == 4
        if layout.packed_bits and not is_words and _shape(got) == shape:
            layout = replace(layout, packed_bits=0)
        try:
            return layout.read(got, *rows).reshape(shape)
        except BackendError as error:
            raise InputError(f"the backend {error}") from None


@dataclass(frozen=True, eq=False)
class ExpectedResults:
    """The `Expected` of each result of a call that has several. Its members are tuples."""

    results: tuple[Expected, ...]
    _layouts: Mapping[str, ResultLayout]

    @property
    def bits(self) -> tuple[Bits, ...]:
        return tuple(result.bits for result in self.results)

    @property
    def match(self) -> tuple[Bits, ...]:
        return tuple(result.match for result in self.results)

    @property
    def other(self) -> tuple[Bits, ...]:
        return tuple(result.other for result in self.results)

    def accepts(self, got: object) -> tuple[Mask, ...]:
        """As `Expected.accepts`, for a tuple of results."""
        if not (isinstance(got, tuple | list) and len(got) == len(self.results)):
            raise InputError(f"the call has {len(self.results)} results: pass them as a tuple")
        results = zip(self.results, got, self._layouts.values(), strict=True)
        bits = [result._read(returned, layout) for result, returned, layout in results]
        return tuple(~verdict.wrong for verdict in judge_results(self.results, bits, self._layouts))


def _shape(got: object) -> tuple[int, ...]:
    return tuple(got.shape) if hasattr(got, "shape") else np.array(got, dtype=object).shape


def for_users(answers: Iterable[Expected], layouts: Mapping[str, ResultLayout]) -> Any:
    """A call's answers with a working `accepts`: an `Expected`, or `ExpectedResults`."""
    results = tuple(
        Expected(answer.bits, answer.match, answer.other, layout)
        for answer, layout in zip(answers, layouts.values(), strict=True)
    )
    return results[0] if len(results) == 1 else ExpectedResults(results, layouts)


def take(answer: Expected, rows: Bits | slice | tuple[slice, slice | int]) -> Expected:
    return Expected(answer.bits[rows], answer.match[rows], answer.other[rows])


def put(answer: Expected, rows: Bits | slice | tuple[slice, slice], values: Expected) -> None:
    answer.bits[rows], answer.match[rows] = values.bits, values.match
    answer.other[rows] = values.other


def reshape(answer: Expected, shape: tuple[int, ...]) -> Expected:
    return Expected(
        answer.bits.reshape(shape), answer.match.reshape(shape), answer.other.reshape(shape)
    )


def choose(where: Mask, chosen: Expected, otherwise: Expected) -> Expected:
    return Expected(
        np.where(where, chosen.bits, otherwise.bits),
        np.where(where, chosen.match, otherwise.match),
        np.where(where, chosen.other, otherwise.other),
    )


def join(parts: Sequence[Expected]) -> Expected:
    if len(parts) == 1:
        return parts[0]
    return Expected(
        np.concatenate([part.bits for part in parts]),
        np.concatenate([part.match for part in parts]),
        np.concatenate([part.other for part in parts]),
    )


def differ(first: Expected, second: Expected) -> Mask:
    result: Mask = (
        (first.bits != second.bits) | (first.match != second.match) | (first.other != second.other)
    )
    return result


def rejects(answer: Expected, got: Bits, encoding: Encoding) -> Mask:
    """Where `got` is wrong. An unspecified result is never wrong, and is not a pass either."""
    wrong: Mask = (got != answer.bits) & (answer.match != Match.UNSPECIFIED.value)
    if not wrong.any():
        return wrong
    nans, rank = encoding.nans, encoding.rank
    # NaNs of another sign may be many, and picking them out would cost more than this.
    wrong &= ~((answer.match == Match.ANY_NAN.value) & nans.holds(got))
    if not wrong.any():
        return wrong
    arrays = (answer.bits, answer.match, answer.other, got)
    bits, match, other, got = (np.broadcast_to(values, wrong.shape)[wrong] for values in arrays)
    is_nan = nans.holds(got)
    is_right = (match == Match.EITHER.value) & ((got == other) | (is_nan & nans.holds(other)))
    if encoding.ignored_bits:
        is_right |= (got | encoding.ignored_bits) == (bits | encoding.ignored_bits)
    if (within := (match == Match.WITHIN.value) & ~is_nan).any():
        is_right |= within & (rank(bits) <= rank(got)) & (rank(got) <= rank(other))
    wrong[wrong] = ~is_right
    return wrong


class Verdict(NamedTuple):
    """The verdict on one result of a call. The arrays have the result's shape."""

    expected: Expected
    """The answers that the result was held to."""

    wrong: Mask

    unjudged: Mask
    """The specified elements that were not compared, because their scale was wrong."""


def judge_results(
    answers: Sequence[Expected], got: Sequence[Bits], layouts: Mapping[str, ResultLayout]
) -> list[Verdict]:
    """A verdict on each result of a call."""
    if SCALES not in layouts:
        return list(map(_judge_rows, answers, got, layouts.values()))
    codes, scales = answers
    got_codes, got_scales = got
    code_layout, scale_layout = layouts.values()
    on_scales = _judge_rows(scales, got_scales, scale_layout)
    by_block = (on_scales.wrong, *_two_scales(scales, got_scales))
    by_element = (spread(mask, scale_layout.axes, got_codes.shape) for mask in by_block)
    return [_judge_elements(codes, got_codes, code_layout.encoding, *by_element), on_scales]


def wrong_results(answer: Expected, got: Bits, layout: ResultLayout) -> Mask:
    """`rejects` for whole rows of a case. A wrong scale is its row's only wrong result."""
    if not layout.scale:
        return rejects(answer, got, layout.encoding)
    rows = got.reshape(-1, layout.elements)
    return _judge_rows(reshape(answer, rows.shape), rows, layout).wrong.reshape(got.shape)


def _judge_rows(answer: Expected, got: Bits, layout: ResultLayout) -> Verdict:
    if not layout.scale:
        return Verdict(answer, rejects(answer, got, layout.encoding), np.zeros(got.shape, np.bool_))
    scales, got_scales = take(answer, np.s_[:, :1]), got[:, :1]
    wrong_scales = rejects(scales, got_scales, layout.scale)
    is_element = np.arange(got.shape[1]) > 0
    by_element = (mask & is_element for mask in (wrong_scales, *_two_scales(scales, got_scales)))
    verdict = _judge_elements(answer, got, layout.encoding, *by_element)
    verdict.wrong[:, :1] = wrong_scales
    return verdict


def _two_scales(scales: Expected, got: Bits) -> tuple[Mask, Mask]:
    """Where two scales are allowed, and where the backend chose the second."""
    return scales.match == Match.EITHER.value, got == scales.other


def _judge_elements(
    answer: Expected, got: Bits, encoding: Encoding, wrong_scale: Mask, two: Mask, second: Mask
) -> Verdict:
    """Where a block allows two scales, its elements' answers go with the one that was chosen."""
    if two.any():
        bits = np.where(second, answer.other, answer.bits)
        chosen = Expected(bits, np.full_like(answer.match, Match.EXACT), np.zeros_like(bits))
        answer = choose(two & (answer.match == Match.EITHER.value), chosen, answer)
    wrong = rejects(answer, got, encoding) & ~wrong_scale
    return Verdict(answer, wrong, wrong_scale & (answer.match != Match.UNSPECIFIED.value))
