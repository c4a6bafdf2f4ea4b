"""Backends for the sweep benchmarks. At exit they print the two times of scalar_backend.c."""

import atexit
import sys
import time
from importlib import import_module
from typing import Any

import numpy as np
from ml_dtypes import float8_e4m3fn, float8_e5m2
from numpy.typing import NDArray

_FMA_TYPES = {"f8E4M3FN": (float8_e4m3fn, np.float32), "f8E5M2": (float8_e5m2, np.float64)}


class Timed:
    def __init__(self, backend: Any) -> None:
        self._backend, self.profile = backend, getattr(backend, "profile", "ocp")
        self._loaded, self._converting = time.perf_counter(), 0.0
        atexit.register(self._report)

    def __call__(self, case: Any, x: NDArray[Any], **others: NDArray[Any]) -> Any:
        called = time.perf_counter()
        answer = self._backend(case, x, **others)
        self._converting += time.perf_counter() - called
        return answer

    def _report(self) -> None:
        print(self._converting, time.perf_counter() - self._loaded, file=sys.stderr)


def _fma(case: Any, x: NDArray[Any], y: NDArray[Any], z: NDArray[Any]) -> Any:
    """In the narrowest type that is right for the format."""
    narrow, wide = _FMA_TYPES[case.src]
    with np.errstate(all="ignore"):
        x, y, z = (codes.view(narrow).astype(wide) for codes in (x, y, z))
        return (x * y + z).astype(narrow)


_loaded: dict[str, Timed] = {}


def __getattr__(name: str) -> Timed:
    if name not in ("torch", "ml_dtypes", "fma"):
        raise AttributeError(name)
    if name not in _loaded:
        runner = f"fpconform_runners.{name}_backend"
        _loaded[name] = Timed(_fma if name == "fma" else import_module(runner).backend)
    return _loaded[name]


def wrong_everywhere(case: Any, x: NDArray[Any]) -> NDArray[Any]:
    """Another answer for each input than for the one before: the most intervals there can be."""
    answers: NDArray[Any] = x.astype("u1") & 0x3F
    return answers
