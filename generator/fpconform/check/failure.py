"""An interval of wrong answers, in numbers. Only the writers of reports make text of it."""

from dataclasses import dataclass, field
from enum import StrEnum
from typing import Annotated, Self

import msgspec

from fpconform.diagnosis.patterns import Pattern
from fpconform.harness.answers import Match
from fpconform.harness.arrays import hex_code
from fpconform.model.decimals import decimal
from fpconform.model.formats import Format

MOST_FAILURES = 256
"""Intervals kept for a case. A very wrong backend gives billions; its counts stay exact."""

CAUSE_SEPARATOR = "; "
UNEXPLAINED = "cause unknown"
"""For a failure in an older report, or one whose search for causes was cut short."""


@dataclass(frozen=True)
class Code:
    """Raw bits, and what it takes to print them. `str` gives them in hex."""

    bits: int
    width: int = field(compare=False)

    meaning: Format | str = field(default="", compare=False)
    """The code's format or, without that, its value as text. Empty if the code has no value."""

    @classmethod
    def of(cls, kind: Format, bits: int) -> Self:
        return cls(int(bits), kind.bits, kind)

    def __str__(self) -> str:
        return hex_code(self.bits, self.width)

    @property
    def value(self) -> str:
        return self.meaning if isinstance(self.meaning, str) else decimal(self.meaning, self.bits)

    @property
    def number(self) -> str:
        """The value as it stands in a formula."""
        return self.value.removeprefix("+")


class Needs(StrEnum):
    """What it takes to show a failure again."""

    INPUTS = "inputs"

    POSITION = "position"
    """The same place in a call of the same length, too."""

    SEEDS = "seeds"
    """Many seeds, since an answer alone may be an allowed one."""


@dataclass(frozen=True, kw_only=True)
class Failure:
    """Consecutive tested inputs with the same other operands, answer and expectation."""

    first: Code
    last: Code
    """The inputs or, for results in a matrix, their places in the table."""

    got: Code
    expected: Code
    match: Match
    other: Code | None = None
    count: int
    operands: dict[str, tuple[Code, ...]] = field(default_factory=dict)
    element: int | None = None
    lane: int | None = None
    causes: tuple[str, ...] = ()

    pattern: Pattern | None = None
    """What was observed, if no cause fits."""

    extreme: bool = False
    """Whether every result of the interval has an input of an extreme magnitude."""

    needs: Needs = Needs.INPUTS

    symptom: Annotated[int, msgspec.Meta(ge=0, lt=1 << 32)] = 0
    """The same number for wrong answers that look alike. It has no other meaning."""

    call: int | None = None
    result: str | None = None
    row: int | None = None
    """In a matrix, the first result's place. `element` is its column."""

    where: str | None = None
    """That place in words, with what went into the result. For a row of products, its terms."""

    frequency: str | None = None
    """For a trial of stochastic rounding, how often it rounded away from zero, in words."""

    part: str | None = None
    """For a quantiser, `element` in words: 0 is the scale, and the block's elements follow."""

    block: str | None = None
    """For a block operation, the whole `x` in a few words."""

    formula: str | None = None
    """For arithmetic, the interval's first row, such as "24 + 0.4375"."""

    @property
    def cause(self) -> str | None:
        """The causes as one text."""
        return CAUSE_SEPARATOR.join(self.causes) or None

    @property
    def explanation(self) -> str:
        """The causes, or else the pattern."""
        if self.cause:
            return self.cause
        return f"pattern: {self.pattern.text}" if self.pattern else UNEXPLAINED

    @property
    def faults(self) -> tuple[str, ...]:
        """The names under which failures of different cases are gathered."""
        if self.causes:
            return self.causes
        return (f"pattern: {self.pattern.kind}",) if self.pattern else (UNEXPLAINED,)

    @property
    def operand_texts(self) -> dict[str, str]:
        return {name: " ".join(map(str, codes)) for name, codes in self.operands.items()}

    def operand_value(self, name: str) -> str:
        """An operand in decimal. Empty for `x`, and for several values that are no scales."""
        codes = self.operands[name]
        return codes[0].value if name == "scale" or (name != "x" and len(codes) == 1) else ""
