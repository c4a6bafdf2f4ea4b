"""The errors that users see, and name look-ups that suggest a fix."""

from collections.abc import Iterable, Mapping
from difflib import get_close_matches
from typing import TypeVar

Value = TypeVar("Value")

_MOST_NAMES_LISTED = 12


class InputError(ValueError):
    """A name, value or file that fpconform cannot use. The message is one line."""


class BackendError(Exception):
    """A backend crashed, hung, raised, or answered malformed data."""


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
