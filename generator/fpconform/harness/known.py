"""A baseline's entry, and whether it accepts what a backend did."""

from collections.abc import Mapping
from dataclasses import dataclass


@dataclass(frozen=True)
class Known:
    """Exactly these wrong answers; or, with `error`, no answers at all."""

    reason: str
    wrong: int = 0
    digest: int = 0
    intervals: tuple[Mapping[str, str | int], ...] = ()
    """The first few wrong answers, for readers. The count and the digest alone decide."""

    error: bool = False

    def objection(self, wrong: int, digest: int) -> str | None:
        """Why a backend that answered fails against this entry. None if it is the known fault."""
        if wrong and (wrong, digest) == (self.wrong, self.digest):
            return None
        accepted = "an error" if self.error else f"{self.wrong:,} wrong"
        if not wrong:
            return f"stale baseline: it has {accepted} ({self.reason}), and now all is right"
        if wrong == self.wrong:
            accepted = f"{wrong:,} other wrong answers"
        return f"not the fault in the baseline, which has {accepted} ({self.reason})"
