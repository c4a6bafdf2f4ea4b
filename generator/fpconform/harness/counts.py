"""How many results were compared, and how strictly."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from .answers import Match
from .arrays import Bits, Mask


@dataclass(frozen=True, kw_only=True)
class Counts:
    checked: int = 0

    either: int = 0
    """The checked results that had two allowed answers."""

    within: int = 0
    """The checked results that had a range of allowed answers."""

    unspecified: int = 0

    unjudged: int = 0
    """The elements that were not compared, because their scale was wrong."""

    @classmethod
    def of(cls, match: Bits, unjudged: int = 0) -> Self:
        """`match` has the matches of all the results but the unjudged ones."""
        if match.max(initial=0) <= Match.ANY_NAN.value:  # The usual case, in one pass.
            return cls(checked=match.size, unjudged=unjudged)
        either, within, unspecified = (
            int(np.count_nonzero(match == kind.value))
            for kind in (Match.EITHER, Match.WITHIN, Match.UNSPECIFIED)
        )
        return cls(
            checked=match.size - unspecified,
            either=either,
            within=within,
            unspecified=unspecified,
            unjudged=unjudged,
        )

    @classmethod
    def of_judged(cls, match: Bits, unjudged: Mask) -> Self:
        """`match` has the matches of all the results, the unjudged ones too."""
        judged = match[~unjudged] if unjudged.any() else match
        return cls.of(judged, match.size - judged.size)

    def __add__(self, other: Self) -> Self:
        sums = {name: count + getattr(other, name) for name, count in vars(self).items()}
        return type(self)(**sums)

    @property
    def results(self) -> int:
        return self.checked + self.unspecified + self.unjudged

    @property
    def freedom(self) -> str:
        """Such as "8 with two allowed answers". Empty if every checked result had one."""
        kinds = {"with two allowed answers": self.either, "with an allowed range": self.within}
        return ", ".join(f"{count:,} {kind}" for kind, count in kinds.items() if count)
