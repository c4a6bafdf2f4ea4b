"""IREE's llvm-cpu target, on tensors of integers."""

import re
from functools import cache, lru_cache
from typing import Any

import numpy as np

from fpconform_runners.baselines import baseline_path
from fpconform_runners.common.cases import Case, full_case
from fpconform_runners.common.compilers import CompilerError, run_compiler
from fpconform_runners.common.extras import needs_extra, versions
from fpconform_runners.mlir.arith import operand_formats, storage
from fpconform_runners.mlir.iree import FLAGS, module

with needs_extra("iree"):
    from iree import runtime
    from iree.compiler.tools.binaries import find_tool

_NOT_LOWERED = re.compile(r"error: failed to legalize operation '([^']+)'")


def backend(case: Any, x: np.ndarray, **operands: np.ndarray) -> np.ndarray:
    case, given = full_case(case), {"x": x, **operands}
    loaded = _load(case)
    # IREE's integers are signless, and its Python bindings take them for signed.
    arrays = [given[name].view(f"i{given[name].itemsize}") for name in operand_formats(case)]
    result: np.ndarray = loaded.run(*arrays).to_host()
    return result.view(storage(case.dst)).copy()


@lru_cache(maxsize=4)
def _load(case: Case) -> Any:
    return runtime.load_vm_flatbuffer(_compile(module(case)), driver="local-sync")


@cache
def _compile(source: str) -> bytes:
    try:
        return run_compiler([find_tool("iree-compile"), "-", *FLAGS], source)
    except CompilerError as error:
        if not error.crashed and (left := _NOT_LOWERED.search(error.stderr)):
            raise NotImplementedError(f"IREE cannot lower {left[1]} for these types") from None
        raise


backend.profile = "mlir"  # type: ignore[attr-defined]
backend.baseline = baseline_path("iree")  # type: ignore[attr-defined]
backend.tools = versions("iree-base-compiler", "iree-base-runtime")  # type: ignore[attr-defined]
