"""The optional libraries: which of fpconform's extras installs one, and its version."""

import logging
import sys
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache, partial
from importlib import import_module
from importlib.metadata import PackageNotFoundError, version
from importlib.util import find_spec
from typing import Any

_PACKAGES = {
    "compressed-tensors": ("torch", "compressed_tensors"),
    "gfloat": ("gfloat",),
    "iree": ("iree.runtime", "iree.compiler"),
    "jax": ("jax", "jaxlib"),
    "ml_dtypes": (),  # fpconform itself depends on it.
    "mlx": ("mlx",),
    "modelopt": ("torch", "modelopt"),
    "onnx": ("onnx",),
    "onnxruntime": ("onnx", "onnxruntime"),
    "torch": ("torch",),
    "torchao": ("torch", "torchao"),
    "triton": ("torch", "triton"),
}
"""The packages that each library's backend imports. A backend has the name of its extra."""


def require_installed(extra: str) -> None:
    """Raises `ImportError` as loading the backend would, but imports no library."""
    for package in _PACKAGES[extra]:
        if not (find_spec(package.partition(".")[0]) and find_spec(package)):
            raise ImportError(f"No module named {package!r}: {how_to_get(extra)}")


LIBRARIES = {name: partial(require_installed, name) for name in _PACKAGES}
"""`fpconform list backends` calls these in place of loading their backends."""


def how_to_get(extra: str) -> str:
    return f"install fpconform's `{extra}` extra (in a clone: pip install '.[{extra}]')"


@contextmanager
def needs_extra(extra: str) -> Iterator[None]:
    """Put this around a library's imports, so that their error says what to install."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise ImportError(f"{error}: {how_to_get(extra)}") from None


@contextmanager
def quietly() -> Iterator[None]:
    """On import, some libraries warn of each GPU extension that they lack, in every worker."""
    logging.disable(logging.WARNING)
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    finally:
        logging.disable(logging.NOTSET)


def deferred(extra: str, module: str) -> Callable[[], Any]:
    """A function that gives the module, which must be installed but is imported at the first call.

    `audit` loads every backend, and so must not wait for a slow import.
    """
    require_installed(extra)

    @cache
    def load() -> Any:
        with quietly(), needs_extra(extra):
            return import_module(module)

    return load


def versions(*distributions: str) -> dict[str, str]:
    """A backend's `tools`. The first is the library under test."""
    return {name: _version(name) for name in distributions}


def _version(distribution: str) -> str:
    try:
        return version(distribution)
    except PackageNotFoundError:  # A build tree on PYTHONPATH.
        return str(getattr(sys.modules.get(distribution), "__version__", "unknown"))
