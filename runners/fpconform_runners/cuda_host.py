"""The conversions in CUDA's cuda_fp8.h, cuda_fp6.h and cuda_fp4.h, compiled for the CPU."""

import ctypes
from functools import cache

import numpy as np

from fpconform_runners import Runner
from fpconform_runners.baselines import baseline_path
from fpconform_runners.common.cases import Case
from fpconform_runners.cuda import host, toolchain

_COMPILER = toolchain.host_compiler()  # Raises ImportError without it or the headers.


def answer(case: Case, x: np.ndarray, **operands: np.ndarray) -> np.ndarray:
    loop, saturates = host.find_loop(case)
    x = np.ascontiguousarray(x)
    result = np.empty(len(x), f"u{loop.result_size}")
    getattr(_library(), loop.name)(
        ctypes.c_size_t(len(x)),
        ctypes.c_void_p(x.ctypes.data),
        ctypes.c_void_p(result.ctypes.data),
        saturates,
        list(host.ROUND_MODES).index(case.rounding),
    )
    return result


@cache
def _library() -> ctypes.CDLL:
    loops = [loop for loop in host.LOOPS if loop.is_in_headers]
    return toolchain.load(_COMPILER, host.source(loops))


backend = Runner(
    answer,
    profile=["cuda", "cuda-sat"],
    baseline=baseline_path("cuda-host"),
    tools={"CUDA": toolchain.headers_version(), **toolchain.compiler_version(_COMPILER)},
)
