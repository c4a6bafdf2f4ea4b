"""The errors and reasons that users see, and name look-ups that suggest a fix."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from difflib import get_close_matches
from typing import TypeVar

Value = TypeVar("Value")

_MOST_NAMES_LISTED = 12


class InputError(ValueError):
    """A name, value or file that fpconform cannot use. The message is one line."""


class BackendError(Exception):
    """A backend crashed, hung, raised, or answered malformed data."""

    def __init__(self, message: str, signature: str | None = None) -> None:
        super().__init__(message)
        self.signature = signature or message
        """What a baseline records: the message without details that vary, such as line numbers."""


class UnacceptableError(BackendError):
    """An error that no baseline accepts, since it may have damaged what later cases rely on."""


class DeclinedError(Exception):
    """The backend does not support the case."""


class UnavailableError(InputError):
    """A backend that cannot be loaded."""

    def __init__(self, backend: str, reason: str) -> None:
        super().__init__(backend, reason)
        self.backend, self.reason = backend, reason

    def __str__(self) -> str:
        return f"cannot load backend {self.backend}: {self.reason}"


LATE_DECLINE = "declined inputs of a case that it had accepted"
NO_SUCH_ROUTE = "the backend has no such route"
NOTHING_SPECIFIED = "the profile specifies none of its results"


@contextmanager
def having_accepted() -> Iterator[None]:
    """Only a case's first call may decline. Otherwise a backend could skip what it gets wrong."""
    try:
        yield
    except DeclinedError as reason:
        message = f"{LATE_DECLINE}: {reason}" if str(reason) else LATE_DECLINE
        raise BackendError(message, LATE_DECLINE) from None


def describe_exception(error: BaseException) -> str:
    text = " ".join(str(error).split())
    return f"{type(error).__name__}: {text}" if text else type(error).__name__


@contextmanager
def located(place: object) -> Iterator[None]:
    """Put `place` in front of any complaint about input."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{place}: {error}") from None


def unknown(kind: str, name: object, choices: Iterable[str], listing: str = "") -> InputError:
    """Build the error for a name outside `choices`. `listing` is a topic of `fpconform list`."""
    spellings = {choice.lower(): choice for choice in choices}
    close = get_close_matches(str(name).lower(), spellings, n=1)
    if close:
        hint = f"did you mean {spellings[close[0]]}?"
    elif listing and len(spellings) > _MOST_NAMES_LISTED:
        hint = f"see `fpconform list {listing}`"
    else:
        hint = "choose from " + ", ".join(spellings.values())
    return InputError(f"unknown {kind} {name!r}; {hint}")


def look_up(kind: str, name: object, table: Mapping[str, Value], listing: str = "") -> Value:
    """Find `name` in `table`, in any letter case."""
    wanted = str(name).strip().lower()
    for key, value in table.items():
        if key.lower() == wanted:
            return value
    raise unknown(kind, name, table, listing)


def proper_spelling(kind: str, name: object, choices: Iterable[str], listing: str = "") -> str:
    """The choice that `name` is, in any letter case."""
    return look_up(kind, name, {choice: choice for choice in choices}, listing)


def first_few(items: Sequence[object], most: int) -> str:
    """Such as "a, b and 3 more"."""
    listed = ", ".join(map(str, items[:most]))
    return f"{listed} and {len(items) - most:,} more" if len(items) > most else listed
