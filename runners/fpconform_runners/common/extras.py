"""The optional libraries: which of fpconform's extras installs one, and its version."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.metadata import PackageNotFoundError, version


def how_to_get(extra: str) -> str:
    return f"install fpconform's `{extra}` extra (in a clone: pip install '.[{extra}]')"


@contextmanager
def needs_extra(extra: str) -> Iterator[None]:
    """Put this around a library's imports. `fpconform list backends` prints the message."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise ImportError(f"{error}: {how_to_get(extra)}") from None


def versions(*distributions: str) -> dict[str, str]:
    """A backend's `tools`. The first is the library under test."""
    return {name: _version(name) for name in distributions}


def _version(distribution: str) -> str:
    try:
        return version(distribution)
    except PackageNotFoundError:  # A build tree on PYTHONPATH.
        return str(getattr(sys.modules.get(distribution), "__version__", "unknown"))
