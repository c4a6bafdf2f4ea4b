"""JAX's `astype` under `jit`, on the CPU: of a run-time operand, and of a constant."""

import os
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fpconform_runners import ml_dtypes_backend
from fpconform_runners.frameworks import baseline_path, needs_extra, require_cast, require_rounding

with needs_extra("jax"):
    import jax

os.environ.setdefault("PJRT_NPROC", "1")  # -j decides how many cores are used.
jax.config.update("jax_platforms", "cpu")
jax.config.update("jax_cpu_enable_async_dispatch", False)
jax.config.update("jax_enable_x64", True)  # Otherwise f64 silently means f32.

# JAX's types are those of ml_dtypes. Here they only label bits: XLA converts them.
_LACKING = ("f6E2M3FN", "f6E3M2FN", "f8E5M3FNU")
TYPES = {name: each for name, each in ml_dtypes_backend.TYPES.items() if name not in _LACKING}
_SHORTEST = 63


def backend(case: Any, x: NDArray[Any], **operands: NDArray[Any]) -> NDArray[Any]:
    _require(case)
    # XLA compiles for each length. Short calls share one, and sit at its end, in the loop's tail.
    padding = max(_SHORTEST - len(x), 0)
    padded = np.concatenate([np.zeros(padding, x.dtype), x]) if padding else x
    return _bits(_cast(case.dst)(padded.view(TYPES[case.src])))[padding:]


class Constant:
    """The operand is part of the program, so XLA's constant folder converts it.

    Each call would be a compilation. The folder has no lanes or tails, so a call that only
    repeats inputs of the last compilation gets that one's answers.
    """

    def __init__(self) -> None:
        self._formats: tuple[str, str] | None = None
        self._inputs: NDArray[Any] = np.empty(0)
        self._answers: NDArray[Any] = np.empty(0)

    def __call__(self, case: Any, x: NDArray[Any], **operands: NDArray[Any]) -> NDArray[Any]:
        _require(case)
        if self._formats != (case.src, case.dst) or not self._has_folded(x):
            inputs = np.unique(x)
            self._answers = _bits(lower_constant(case.src, case.dst, inputs).compile()())
            self._formats, self._inputs = (case.src, case.dst), inputs
        return self._answers[np.searchsorted(self._inputs, x)]

    def _has_folded(self, x: NDArray[Any]) -> bool:
        return np.array_equal(self._inputs.take(np.searchsorted(self._inputs, x), mode="clip"), x)


def lower_constant(src: str, dst: str, x: NDArray[Any]) -> Any:
    value = x.view(TYPES[src])
    return jax.jit(lambda: _cast(dst)(value)).lower()


def _require(case: Any) -> None:
    require_cast("jax", case, TYPES)
    require_rounding("jax", case, ["nearest_even"])


@cache
def _cast(dst: str) -> Any:
    return jax.jit(lambda value: value.astype(TYPES[dst]))


def _bits(result: Any) -> NDArray[Any]:
    return np.asarray(result).view(f"u{result.dtype.itemsize}")


backend.profile = "jax"  # type: ignore[attr-defined]
backend.routes = {"constant": Constant()}  # type: ignore[attr-defined]
backend.baseline = baseline_path("jax")  # type: ignore[attr-defined]
