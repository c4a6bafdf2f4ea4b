"""Says which of fpconform's extras installs a missing library."""

from collections.abc import Iterator
from contextlib import contextmanager


def how_to_get(extra: str) -> str:
    return f"install fpconform's `{extra}` extra (in a clone: pip install '.[{extra}]')"


@contextmanager
def needs_extra(extra: str) -> Iterator[None]:
    """Put this around a library's imports. `fpconform list backends` prints the message."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise ImportError(f"{error}: {how_to_get(extra)}") from None
