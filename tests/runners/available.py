"""Loads the built-in backends, and skips a test that lacks a part of one."""

from importlib.util import find_spec

import pytest

from fpconform.backends.finding import registered_backends
from fpconform.baseline.reading import read_baselines
from fpconform_runners.baselines import baseline_path
from fpconform_runners.cuda import toolchain
from support import LLVM_BIN, llvm_library, llvm_tool, tool

WITH_LLVM = {"FPCONFORM_LLVM_BIN": LLVM_BIN}

_MODULES = {
    "mlx": ("mlx.core",),
    "iree": ("iree.compiler", "iree.runtime"),
    "onnxruntime": ("onnx", "onnxruntime"),
    "torchao": ("torch", "torchao"),
    "triton": ("torch", "triton"),
}


def require(backend):
    """The backend's function. Only a missing tool skips: a runner that is broken must fail."""
    if backend.startswith("mlir-"):
        for name in ("mlir-opt", "mlir-translate", "llc"):
            llvm_tool(name)
        tool("cc")
        llvm_library("mlir_float16_utils")
        if backend in ("mlir-apfloat", "mlir-emulate"):
            llvm_library("mlir_apfloat_wrappers")
    elif backend == "cuda-host":
        try:
            toolchain.host_compiler()
        except ImportError as error:
            pytest.skip(str(error))
    elif backend == "compressed-tensors":
        if not find_spec("compressed_tensors"):  # Importing it takes ten seconds.
            pytest.skip("compressed_tensors is not installed")
    else:
        for module in _MODULES.get(backend, [backend]):
            pytest.importorskip(module)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("FPCONFORM_LLVM_BIN", str(LLVM_BIN))
        return registered_backends()[backend].load()


def known_faults(backend):
    return dict(
        read_baselines([baseline_path(backend)]).for_tools({"LLVM": "22", "torch": "2.13"}).known
    )


def answered(cases):
    """The entries of a report that the backend did not decline."""
    return [each for each in cases if each["status"] != "unsupported"]


def intervals(case):
    keys = ("first", "last", "got", "expected")
    return [tuple(each[key] for key in keys) for each in case["failures"]]
