"""What changed between two reports."""

from collections.abc import Iterator
from dataclasses import replace

from fpconform.check.failure import Failure, Needs
from fpconform.check.results import Report, Result
from fpconform.check.terminal import failure_lines, title
from fpconform.harness.shapes import shapes_text

_MOST_INTERVALS = 4


def changes(before: Report, after: Report) -> list[list[str]]:
    """Some lines for each case whose answers differ. A baseline's verdict makes no difference."""
    old = {result.key: result for result in before.results}
    new = {result.key: result for result in after.results}
    found = []
    for key in old | new:
        first, second = old.get(key), new.get(key)
        if first and second and _are_alike(first, second):
            continue
        heading = f"{title(second or old[key])}: {_state(first)} -> {_state(second)}"
        lines = [f"{_kind(first, second)} {heading}"]
        if first and second:
            lines += [*_only_in(first, second, "-"), *_only_in(second, first, "+")]
            if first.has_other_unjudged(second):
                lines.append("  the elements under the wrong scales differ")
        found.append(lines)
    return found


def _are_alike(first: Result, second: Result) -> bool:
    same_answers = (_state(first), first.digest) == (_state(second), second.digest)
    return same_answers and not first.has_other_unjudged(second)


def _state(result: Result | None) -> str:
    if result is None:
        return "not run"
    if result.broke:
        return "error"
    if not result.checked:  # Its status is FAIL if it was required.
        return "unsupported"
    state = f"{result.wrong:,} wrong" if result.wrong else "right"
    if result.declined_shapes:
        state += f", but declines {shapes_text(list(result.declined_shapes))}"
    return state


def _kind(first: Result | None, second: Result | None) -> str:
    if not (first and second):
        return "REMOVED" if first else "ADDED"
    if _state(second) == "right" and (first.wrong or first.broke):
        return "FIXED"
    return "REGRESSED" if _state(first) == "right" else "CHANGED"


def _only_in(result: Result, other: Result, sign: str) -> Iterator[str]:
    def plain(failure: Failure) -> Failure:
        return replace(failure, causes=(), needs=Needs.INPUTS, where=None, block=None, symptom=0)

    shared = list(map(plain, other.failures))
    own = [failure for failure in result.failures if plain(failure) not in shared]
    for failure in own[:_MOST_INTERVALS]:
        yield f"  {sign} " + ": ".join(failure_lines(failure))
    if len(own) > _MOST_INTERVALS:
        yield f"  {sign} and {len(own) - _MOST_INTERVALS:,} more intervals"
