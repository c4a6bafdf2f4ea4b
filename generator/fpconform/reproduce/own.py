"""The reproducers that backends bring, in the entry-point group `fpconform.reproducers`.

A reproducer has its backend's name, and is called as `reproducer(case, wrong)` with the case as
backends get it and a `WrongAnswer`. It runs in the reporting process, so it should import no heavy
library. It returns None, or raises `NotImplementedError`, to leave the failure to the generic form.
Otherwise it returns a language and a text:

- `python`: code that defines `convert(x, ...)`, from the operands by name to raw bits.
- `c`: code that defines `convert(size_t count, x, ..., out)`, with a pointer for each array.
- `mlir`, `llvm`: a whole lit test, which fails while the answer is wrong. With a third item,
  `True`, it serves also where the failure depends on the row's place or on other lanes.

fpconform adds a heading and, in Python and C, the inputs and the check.

A reproducer in the group `fpconform.error_reproducers` is given a `CompilerFailure` in place of the
wrong answer, and returns a lit test that fails while the compiler does.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from importlib.metadata import EntryPoint, entry_points
from typing import NamedTuple

from fpconform.harness.errors import InputError, describe_exception
from fpconform.harness.returned import NanRange
from fpconform.model.cases import Case

LIT_LANGUAGES = ("mlir", "llvm")


@dataclass(frozen=True)
class WrongAnswer:
    """A failure as a reproducer gets it. Its fields are public."""

    route: str

    options: Mapping[str, str]
    """The options that `check` ran the backend with."""

    operands: Mapping[str, tuple[int, ...]]
    """The raw bits of the failing row, by operand, with `x` first."""

    rows: int
    """The length of a call that shows the failure."""

    got: int

    allowed: tuple[int, ...]
    """The right answers. Empty if only a NaN is right."""

    nans: NanRange | None
    """The NaN codes, `low <= bits & mask <= high`, if any NaN is right."""

    is_range: bool = False
    """Whether every number between the two `allowed` ones is right too."""


@dataclass(frozen=True)
class CompilerFailure:
    route: str
    options: Mapping[str, str]

    tool: str
    """The program that crashed, or that refused what the one before it had made."""


class BackendCode(NamedTuple):
    """The part of a program that reaches the backend."""

    language: str
    text: str

    fills_lanes: bool = False
    """Whether a lit test gives the failing row neighbours of its own."""


@cache
def _registered(group: str) -> dict[str, EntryPoint]:
    return {entry.name.lower(): entry for entry in entry_points(group=f"fpconform.{group}")}


def own_code(backend: str, case: Case, wrong: WrongAnswer | CompilerFailure) -> BackendCode | None:
    group = "reproducers" if isinstance(wrong, WrongAnswer) else "error_reproducers"
    entry = _registered(group).get(backend.strip().lower())
    if not entry:
        return None
    try:
        returned = entry.load()(case.for_backend, wrong)
    except NotImplementedError:
        return None
    except Exception as error:
        raise InputError(
            f"the reproducer {entry.value} raised {describe_exception(error)}"
        ) from None
    match returned:
        case None:
            return None
        case ("python" | "c" | "mlir" | "llvm" as language, str(text)):
            return BackendCode(language, text)
        case ("mlir" | "llvm" as language, str(text), bool(fills_lanes)):
            return BackendCode(language, text, fills_lanes)
    raise InputError(
        f"the reproducer {entry.value} returned {returned!r:.60}, "
        "not a language (python, c, mlir or llvm) and a text"
    )
