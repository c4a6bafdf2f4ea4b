"""A conformance suite for 4-, 6- and 8-bit floats.

The names in `__all__` are the Python interface. The subpackages are private.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from fpconform.api.checking import check_backend
    from fpconform.api.tables import tables
    from fpconform.catalog.query import expected
    from fpconform.harness.answers import Expected, Match
    from fpconform.harness.errors import InputError
    from fpconform.tensors.adapting import adapt
    from fpconform.tensors.identifying import identify

__all__ = [
    "Expected",
    "InputError",
    "Match",
    "adapt",
    "check_backend",
    "expected",
    "identify",
    "tables",
]

_HOMES = {
    "Expected": "harness.answers",
    "InputError": "harness.errors",
    "Match": "harness.answers",
    "adapt": "tensors.adapting",
    "check_backend": "api.checking",
    "expected": "catalog.query",
    "identify": "tensors.identifying",
    "tables": "api.tables",
}


def __getattr__(name: str) -> object:
    # Loaded on first use, so that `fpconform --help` does not wait for numpy.
    if name not in _HOMES:
        raise AttributeError(f"module 'fpconform' has no attribute {name!r}")
    value = globals()[name] = getattr(import_module(f"fpconform.{_HOMES[name]}"), name)
    return value


def __dir__() -> list[str]:
    return __all__
