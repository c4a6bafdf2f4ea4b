"""PTX's `cvt` instructions, on the first NVIDIA GPU that CUDA_VISIBLE_DEVICES leaves."""

import ctypes
from typing import Any

from numpy.typing import NDArray

from fpconform_runners.baselines import baseline_path
from fpconform_runners.cuda import toolchain
from fpconform_runners.cuda.instructions import answer

_CAPABILITY_MAJOR, _CAPABILITY_MINOR = 75, 76  # enum CUdevice_attribute
_INSTEAD = "the cuda-host backend runs CUDA's conversions without a GPU"


def _capability() -> int:
    try:
        driver = ctypes.CDLL("libcuda.so.1")
    except OSError:
        raise ImportError(f"no NVIDIA driver (libcuda.so.1); {_INSTEAD}") from None
    device, major, minor = ctypes.c_int(), ctypes.c_int(), ctypes.c_int()
    if error := (
        driver.cuInit(0)
        or driver.cuDeviceGet(ctypes.byref(device), 0)
        or driver.cuDeviceGetAttribute(ctypes.byref(major), _CAPABILITY_MAJOR, device)
        or driver.cuDeviceGetAttribute(ctypes.byref(minor), _CAPABILITY_MINOR, device)
    ):
        raise ImportError(f"no usable NVIDIA GPU (driver error {error}); {_INSTEAD}")
    return 10 * major.value + minor.value


CAPABILITY = _capability()
toolchain.device_compiler(CAPABILITY)  # Raises ImportError without nvcc.


def backend(case: Any, x: NDArray[Any], **operands: NDArray[Any]) -> NDArray[Any]:
    return answer(case, CAPABILITY, x)


backend.profile = ["cuda", "cuda-sat"]  # type: ignore[attr-defined]
backend.baseline = baseline_path("cuda")  # type: ignore[attr-defined]
