"""PTX's `cvt` instructions, on the first NVIDIA GPU that CUDA_VISIBLE_DEVICES leaves."""

import ctypes
from typing import Any

from numpy.typing import NDArray

from fpconform_runners import Runner
from fpconform_runners.baselines import baseline_path
from fpconform_runners.common.cases import Case
from fpconform_runners.cuda import instructions, toolchain

_CAPABILITY_MAJOR, _CAPABILITY_MINOR = 75, 76  # enum CUdevice_attribute
_LONGEST_NAME = 256
_INSTEAD = "the cuda-host backend runs CUDA's conversions without a GPU"


def _find_gpu() -> tuple[int, dict[str, str]]:
    """The GPU's compute capability, as 90 for 9.0, and its entries in a report's `tools`."""
    try:
        driver = ctypes.CDLL("libcuda.so.1")
    except OSError:
        raise ImportError(f"no NVIDIA driver (libcuda.so.1); {_INSTEAD}") from None
    device, major, minor, version = (ctypes.c_int() for _ in range(4))
    name = ctypes.create_string_buffer(_LONGEST_NAME)
    if error := (
        driver.cuInit(0)
        or driver.cuDeviceGet(ctypes.byref(device), 0)
        or driver.cuDeviceGetAttribute(ctypes.byref(major), _CAPABILITY_MAJOR, device)
        or driver.cuDeviceGetAttribute(ctypes.byref(minor), _CAPABILITY_MINOR, device)
        or driver.cuDeviceGetName(name, len(name), device)
        or driver.cuDriverGetVersion(ctypes.byref(version))
    ):
        raise ImportError(f"no usable NVIDIA GPU (driver error {error}); {_INSTEAD}")
    capability = 10 * major.value + minor.value
    return capability, {
        "GPU": f"{name.value.decode(errors='replace')} (sm_{capability})",
        "CUDA driver": toolchain.dotted(version.value),  # The newest CUDA that it supports.
    }


CAPABILITY, _GPU = _find_gpu()
_COMPILER = toolchain.device_compiler(CAPABILITY)  # Raises ImportError without nvcc.


def answer(case: Case, x: NDArray[Any], **operands: NDArray[Any]) -> NDArray[Any]:
    return instructions.answer(case, CAPABILITY, x, operands.get("scale"))


backend = Runner(
    answer,
    profile=["cuda", "cuda-sat"],
    baseline=baseline_path("cuda"),
    tools=toolchain.compiler_version(_COMPILER) | _GPU,
)
