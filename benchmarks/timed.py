"""Backends for the sweep benchmarks. At exit they print the three times of scalar_backend.c."""

import atexit
import sys
import time
from importlib import import_module
from typing import Any

from numpy.typing import NDArray


class Timed:
    def __init__(self, runner: str) -> None:
        self._backend = import_module(f"fpconform_runners.{runner}_backend").backend
        self.profile = self._backend.profile
        self._loaded, self._converting = time.perf_counter(), 0.0
        self._first_called = self._last_returned = 0.0
        atexit.register(self._report)

    def __call__(self, case: Any, x: NDArray[Any]) -> Any:
        called = time.perf_counter()
        answer = self._backend(case, x)
        self._last_returned = time.perf_counter()
        self._first_called = self._first_called or called
        self._converting += self._last_returned - called
        return answer

    def _report(self) -> None:
        loop = self._last_returned - self._first_called
        print(self._converting, loop, time.perf_counter() - self._loaded, file=sys.stderr)


_loaded: dict[str, Timed] = {}


def __getattr__(name: str) -> Timed:
    if name not in ("torch", "ml_dtypes"):
        raise AttributeError(name)
    if name not in _loaded:
        _loaded[name] = Timed(name)
    return _loaded[name]


def wrong_everywhere(case: Any, x: NDArray[Any]) -> NDArray[Any]:
    """Another answer for each input than for the one before: the most intervals there can be."""
    answers: NDArray[Any] = x.astype("u1") & 0x3F
    return answers
