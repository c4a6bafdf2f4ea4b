"""JAX under `jit`, on the CPU: casts, arithmetic and products, and casts of a constant."""

import os

import numpy as np

from fpconform_runners import Runner
from fpconform_runners.baselines import baseline_path
from fpconform_runners.common.cases import Case
from fpconform_runners.common.extras import needs_extra, versions
from fpconform_runners.libraries.call import LibraryCall, calling
from fpconform_runners.libraries.jax import CONSTANT_ROUTE, call_for

with needs_extra("jax"):
    import jax

os.environ.setdefault("PJRT_NPROC", "1")  # -j decides how many cores are used.
jax.config.update("jax_cpu_enable_async_dispatch", False)


class Constant:
    """The route through XLA's constant folder, on which each call would be a compilation.

    The folder has no lanes or tails, so a call that only repeats inputs of the last compilation
    reuses that compilation's answers.
    """

    def __init__(self) -> None:
        self._call: LibraryCall | None = None
        self._inputs: np.ndarray = np.empty(0)
        self._answers: np.ndarray = np.empty(0)

    def __call__(self, case: Case, x: np.ndarray, **operands: np.ndarray) -> np.ndarray:
        call = call_for(case, constant=True)
        if call != self._call or not self._has_folded(x):
            inputs = np.unique(x)
            self._answers = call(inputs)
            self._call, self._inputs = call, inputs
        return self._answers[np.searchsorted(self._inputs, x)]

    def _has_folded(self, x: np.ndarray) -> bool:
        nearest = self._inputs.take(np.searchsorted(self._inputs, x), mode="clip")
        return np.array_equal(nearest, x)


backend = Runner(
    calling(call_for),
    profile="jax",
    routes={CONSTANT_ROUTE: Runner(Constant())},
    baseline=baseline_path("jax"),
    tools=versions("jax", "jaxlib"),
)
