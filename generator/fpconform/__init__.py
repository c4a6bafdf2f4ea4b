"""A conformance suite for 4-, 6- and 8-bit floats.

The names in `__all__` are the Python interface. The subpackages are private.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from fpconform.model.answers import Expected, Match
    from fpconform.model.errors import InputError
    from fpconform.model.query import expected

__all__ = ["Expected", "InputError", "Match", "expected"]

_HOMES = {"Expected": "answers", "InputError": "errors", "Match": "answers", "expected": "query"}


def __getattr__(name: str) -> object:
    # Loaded on first use, so that `fpconform --help` does not wait for numpy.
    if name not in _HOMES:
        raise AttributeError(f"module 'fpconform' has no attribute {name!r}")
    return getattr(import_module(f"fpconform.model.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
