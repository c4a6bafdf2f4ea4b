"""The conversions in CUDA's cuda_fp8.h, cuda_fp6.h and cuda_fp4.h, compiled for the CPU."""

import ctypes
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fpconform.cuda_kernels import instructions
from fpconform_runners import cuda_toolchain
from fpconform_runners.frameworks import baseline_path, require_cast, require_rounding

COMPILER = cuda_toolchain.host_compiler()  # Raises ImportError without it or the headers.


class Narrow(NamedTuple):
    type: str
    family: str
    """The end of its `__nv_cvt_*_to_*` functions' names, whose further arguments follow."""

    arguments: str
    roundings: tuple[str, ...]
    """The headers assert on any other."""


class Wide(NamedTuple):
    type: str
    name: str
    size: int
    pair_name: str


_FP8 = ("nearest_even",)
_FP6_AND_FP4 = ("nearest_even", "toward_zero")
NARROW = {
    "f4E2M1FN": Narrow("__nv_fp4_e2m1", "fp4", "__NV_E2M1, rounding", _FP6_AND_FP4),
    "f6E2M3FN": Narrow("__nv_fp6_e2m3", "fp6", "__NV_E2M3, rounding", _FP6_AND_FP4),
    "f6E3M2FN": Narrow("__nv_fp6_e3m2", "fp6", "__NV_E3M2, rounding", _FP6_AND_FP4),
    "f8E5M2": Narrow("__nv_fp8_e5m2", "fp8", "saturation, __NV_E5M2", _FP8),
    "f8E4M3FN": Narrow("__nv_fp8_e4m3", "fp8", "saturation, __NV_E4M3", _FP8),
    "f8E8M0FNU": Narrow("__nv_fp8_e8m0", "e8m0", "saturation, rounding", ("toward_zero", "upward")),
}
WIDE = {
    "f16": Wide("__half", "halfraw", 2, "halfraw2"),
    "bf16": Wide("__nv_bfloat16", "bfloat16raw", 2, "bfloat162raw"),
    "f32": Wide("float", "float", 4, "float2"),
    "f64": Wide("double", "double", 8, "double2"),
}
_FORMATS = {*NARROW, *WIDE}
_NARROWINGS = [(src, dst) for src in WIDE for dst in NARROW if (src, dst) != ("f16", "f8E8M0FNU")]
_PAIRS = sorted({(each.src, each.dst) for each in instructions()})
_ROUND_MODES = {"nearest_even": 0, "toward_zero": 1, "upward": 2}  # enum cudaRoundMode


def backend(case: Any, x: NDArray[Any], **operands: NDArray[Any]) -> NDArray[Any]:
    if case.op == "ptx.cvt":
        return _convert_pairs(case, x)
    require_cast("CUDA", case, _FORMATS)
    narrows = case.dst in NARROW
    if narrows and (case.src, case.dst) not in _NARROWINGS:
        raise NotImplementedError(f"CUDA has no __nv_cvt function from {case.src} to {case.dst}")
    require_rounding("CUDA", case, NARROW[case.dst].roundings if narrows else ["nearest_even"])
    x = np.ascontiguousarray(x)
    result = np.empty(x.shape, f"u{1 if narrows else WIDE[case.dst].size}")
    getattr(_library(), f"{case.src}_to_{case.dst}")(
        ctypes.c_size_t(x.size),
        ctypes.c_void_p(x.ctypes.data),
        ctypes.c_void_p(result.ctypes.data),
        *((case.profile.endswith("-sat"), _ROUND_MODES[case.rounding]) if narrows else ()),
    )
    return result


def _convert_pairs(case: Any, x: NDArray[Any]) -> NDArray[Any]:
    x = np.ascontiguousarray(x)
    result = np.empty(len(x), np.uint32)
    getattr(_library(), f"pair_{case.src}_to_{case.dst}")(
        ctypes.c_size_t(len(x)),
        ctypes.c_void_p(x.ctypes.data),
        ctypes.c_void_p(result.ctypes.data),
        case.dst != "f8E8M0FNU" or case.profile.endswith("-sat"),  # Elsewhere PTX has no choice.
        _ROUND_MODES[case.rounding],
    )
    return result


@cache
def _library() -> ctypes.CDLL:
    context = {"narrow": NARROW, "wide": WIDE, "narrowings": _NARROWINGS, "pairs": _PAIRS}
    return cuda_toolchain.load(COMPILER, cuda_toolchain.render("cuda_host.cpp.j2", **context))


backend.profile = ["cuda", "cuda-sat"]  # type: ignore[attr-defined]
backend.baseline = baseline_path("cuda-host")  # type: ignore[attr-defined]
