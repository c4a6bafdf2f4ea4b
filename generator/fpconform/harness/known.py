"""A baseline's entry, and whether it accepts what a backend did."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

SUPPORT_LOST = "support was lost: the baseline has this case as supported"
SHAPES_LOST = "support was lost: the baseline has as supported"
OTHER_ELEMENTS = "the elements under the wrong scales are not those in the baseline"
NO_ENTRY_APPLIED = "No entry of the baseline applied."
NEWLY_TESTED = "newly tested: it is wrong in rows that a later release added to its table"
REQUIRED = "required, but unsupported"

CONDITION = re.compile(r"(\S+) (<|>=) (\d{1,9}(?:\.\d{1,9})*)")
"""The versions of a tool that a part of a baseline is for, such as `LLVM < 23`."""


def holds(condition: str, tools: Mapping[str, str]) -> bool:
    """Whether the tools meet the condition. False if its tool is absent or has no version."""
    parts = CONDITION.fullmatch(condition)
    assert parts
    name, relation, limit = parts.groups()
    version = re.match(r"\d+(\.\d+)*", tools.get(name, ""))
    if not version:
        return False
    older = _numbers(version[0]) < _numbers(limit)
    return older if relation == "<" else not older


def _numbers(version: str) -> list[int]:
    return [int(number) for number in re.sub(r"(\.0+)+$", "", version).split(".")]


@dataclass(frozen=True)
class Known:
    """Exactly these wrong answers and, with `error`, then that error."""

    reason: str
    wrong: int = 0
    digest: int = 0
    intervals: tuple[Mapping[str, str | int], ...] = ()
    """The first few wrong answers, for readers. The count and the digest alone decide."""

    unjudged: int | None = None
    """The digest of the elements under wrong scales. None: the entry does not cover them."""

    rows: int | None = None
    """The number of rows in the case's table, if it had grown. None: the first edition's."""

    error: bool = False

    signature: str = ""
    """How the error's signature starts. Empty: any error of the backend's."""

    versions: tuple[str, ...] = ()
    """The tools that have the fault, such as "torch 2.13.0"."""

    link: str = ""

    def mismatch(
        self, wrong: int, digest: int, error: str | None = None, unjudged: int = 0
    ) -> str | None:
        """Why a backend fails against this entry, if it does. `error` is its error's signature."""
        same_answers = (wrong, digest) == (self.wrong, self.digest)
        if same_answers and self.has_error(error):
            if self.unjudged in (None, unjudged):
                return None
            return f"{OTHER_ELEMENTS} ({self.reason})"
        if not (wrong or error):
            return f"fixed: a stale baseline has {self._accepted()} ({self.reason})"
        only_digest = wrong == self.wrong and not same_answers
        accepted = self._accepted("other wrong answers" if only_digest else "wrong")
        return f"not the fault in the baseline, which has {accepted} ({self.reason})"

    def has_error(self, signature: str | None) -> bool:
        """Whether the entry has just this error or, given none, has none."""
        if not signature:
            return not self.error
        return self.error and signature.startswith(self.signature)

    def _accepted(self, answers: str = "wrong") -> str:
        parts = [f"{self.wrong:,} {answers}"] if self.wrong else []
        if self.error:
            parts.append(f"the error `{self.signature}`" if self.signature else "an error")
        return " and ".join(parts)


def is_newly_tested(
    known: Known | None, editions: Sequence[int], wrong_rows: Sequence[int]
) -> bool:
    """Whether a case of a baseline is wrong in rows that the baseline does not cover.

    `wrong_rows` has the first and the last row with a wrong answer, or is empty.
    """
    if not (wrong_rows and editions):
        return False
    first, last = wrong_rows
    if known:
        return last >= (known.rows or editions[0])
    return first >= editions[0]
