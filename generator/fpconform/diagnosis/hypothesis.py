"""What a hypothesis about a fault is, and the evidence that it is tested on."""

from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass, replace
from functools import cached_property, lru_cache
from typing import Any, TypeVar

import numpy as np

from fpconform.harness.answers import Expected, Match, choose, differ, reshape, wrong_results
from fpconform.harness.arrays import Bits, Mask, Operands, run_starts
from fpconform.model.cases import Case
from fpconform.model.conversion import Conversion
from fpconform.model.exact import Exact
from fpconform.model.formats import FLAGS
from fpconform.model.registers import exactly
from fpconform.model.rounding import Position, Rounding, locate

_FEWEST_LOOSE_RESULTS = 4


class Evidence:
    """Some rows of a case, and a backend's results for them. Results are one-dimensional."""

    def __init__(self, case: Case, rows: Operands, right: Expected, got: Bits, wrong: Mask) -> None:
        self.case, self.rows = case, rows
        self.right = reshape(right, (-1,))
        self.got, self.wrong = got.ravel(), wrong.ravel()

    @cached_property
    def conversion(self) -> Conversion:
        return self.case.conversion

    @cached_property
    def operands(self) -> dict[str, Bits]:
        """The operands of each result."""
        elements = self.case.element_operands(self.rows)
        return {name: values.ravel() for name, values in elements.items()}

    @property
    def x(self) -> Bits:
        return self.operands["x"]

    @cached_property
    def value(self) -> Exact:
        """The exact values, after scaling, that are rounded into the target."""
        return self.conversion.value(self.x, self.operands.get("scale"))

    @cached_property
    def position(self) -> Position:
        return locate(self.value, self.conversion.target)

    @cached_property
    def above_and_below(self) -> tuple[Expected, Expected]:
        above = self.encode(self.value, rounding=Rounding.UPWARD)
        below = self.encode(self.value, rounding=Rounding.DOWNWARD)
        return above, below

    @cached_property
    def kept(self) -> Mask:
        """The results that are copied from the old destination."""
        return np.tile(self.case.layout.kept_mask, len(self.rows["x"]))

    @cached_property
    def converted(self) -> Mask:
        """The results that the plain conversion accounts for."""
        reads_inputs = self.conversion.result_format == FLAGS  # One flag is for a subnormal input.
        plain = self.convert() if reads_inputs else self.encode(self.value)
        return ~self.kept & ~differ(plain, self.right)

    @cached_property
    def rank(self) -> Bits:
        """Each result's rank by the magnitude of its `value`, with Inf and then NaN last."""
        keys = (self.value.significand, self.value.exponent, self.value.kind)
        order = np.lexsort(keys)
        steps, rank = np.zeros_like(order), np.empty_like(order)
        steps[run_starts(*(key[order] for key in keys))] = 1
        rank[order] = np.cumsum(steps)
        return rank

    def convert(self, conversion: Conversion | None = None, **operands: Bits) -> Expected:
        """The answers under another conversion, or for other operands."""
        return (conversion or self.conversion)(**(self.operands | operands))

    def evaluate(self, case: Case | None = None, **rows: Bits) -> Expected:
        """The whole operation's answers for another case, or for other operands."""
        return reshape((case or self.case).evaluate({**self.rows, **rows}), (-1,))

    def encode(self, value: Exact, **changes: Any) -> Expected:
        """Round values into the target, with some fields of the conversion changed."""
        return replace(self.conversion, **changes).encode(value, self.operands.get("seed"))

    def under(self, **switches: Any) -> Expected | None:
        """The answers with some switches changed, or None if they have those values already."""
        policy = replace(self.conversion.policy, **switches)
        if policy == self.conversion.policy:
            return None
        return self.convert(replace(self.conversion, policy=policy))

    def rejected_by(self, answers: Expected) -> Mask:
        """The backend's results that would be wrong under other answers."""
        return wrong_results(answers, self.got, self.case.layout.results)

    def as_seen(self, answers: Expected) -> Expected:
        """Where a fault leads to an answer that the profile leaves open, any wrong one fits."""
        return choose((answers.match == Match.UNSPECIFIED) & self.wrong, exactly(self.got), answers)

    def right_except(self, where: Mask, answers: Expected | Bits | int) -> Expected:
        """The right answers, with `answers` in their place where the mask is set."""
        if not isinstance(answers, Expected):
            answers = exactly(np.broadcast_to(answers, where.shape).astype(self.got.dtype))
        return choose(where, answers, self.right)


Predict = Callable[[Evidence], Expected | None]


def with_switches(**switches: Any) -> Predict:
    """The fault of following other values of these switches."""
    return lambda seen: seen.under(**switches)


@dataclass(frozen=True)
class Hypothesis:
    kind: str
    detail: str | Callable[[Evidence], str]
    """The words after `kind` in the cause, or a function of the evidence if it has a fitted
    parameter. Details that fit equally well are all named."""

    predict: Predict
    """What a backend with this fault would answer. None if the case cannot have the fault."""

    _: KW_ONLY

    least_results: int = 2
    """The fewest wrong results that it must explain. A fault in one special code needs only 1."""

    band_answers: int = 0
    """The fewest different right answers in a band of magnitudes to which the fault is confined.
    0 if the fault must hold everywhere."""

    band_cause: str = ""
    """The whole cause when it is confined to a band, if that has other words."""

    vague_cause: str = ""
    """The whole cause when so many details fit that the true one may be none of them."""

    tells_nans_apart: bool = False
    """Whether it may explain one NaN in place of another. No fault in range or rounding does."""

    moves_elements: bool = False
    """Whether it reaches beyond the conversion of each element, to kept elements too."""

    is_loose: bool = False
    """Whether it says only which results are wrong. Such a hypothesis is the last resort."""

    def detail_for(self, seen: Evidence) -> str:
        return self.detail if isinstance(self.detail, str) else self.detail(seen)


Parameter = TypeVar("Parameter")


def fitted(
    kind: str,
    fit: Callable[[Evidence], Parameter | None],
    predict: Callable[[Parameter, Evidence], Expected | None],
    words: Callable[[Parameter], str],
    *,
    moves_elements: bool = False,
) -> Hypothesis:
    """A hypothesis whose parameter `fit` reads off the evidence. It is then tested as any other."""
    remembered = lru_cache(maxsize=1)(fit)

    def detail(seen: Evidence) -> str:
        return "" if (parameter := remembered(seen)) is None else words(parameter)

    def prediction(seen: Evidence) -> Expected | None:
        return None if (parameter := remembered(seen)) is None else predict(parameter, seen)

    return Hypothesis(kind, detail, prediction, moves_elements=moves_elements)


def loosely(kind: str, spoilt: Callable[[Evidence], Mask | None]) -> Hypothesis:
    """A fault of which it is known only that the results of `spoilt` are wrong."""

    def predict(seen: Evidence) -> Expected | None:
        where = spoilt(seen)
        if where is None:
            return None
        return seen.right_except(where, np.where(seen.wrong, seen.got, seen.got ^ 1))

    return Hypothesis(kind, "", predict, least_results=_FEWEST_LOOSE_RESULTS, is_loose=True)
