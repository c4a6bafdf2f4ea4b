"""The user's own passes, run by their own `*-opt`. An LLVM does the rest."""

import shlex
import shutil
from pathlib import Path
from typing import Any

import numpy as np

from fpconform import InputError, kernels
from fpconform.kernels import Llvm, MissingToolError
from fpconform_runners.common.batches import prepare
from fpconform_runners.common.compilers import CompilerError
from fpconform_runners.mlir import toolchain
from fpconform_runners.mlir.cpu import lowerings

_NO_PIPELINE = "it needs --pipeline: apfloat, expand, or your own passes"


def backend(case: Any, x: np.ndarray, **operands: np.ndarray) -> np.ndarray:
    raise InputError(_NO_PIPELINE)


def with_options(pipeline: str | None = None, tool: str | None = None) -> Any:
    if pipeline is None:
        raise InputError(_NO_PIPELINE)
    program = toolchain.llvm() if tool is None else _find_tool(tool)
    try:
        passes = kernels.pipeline(pipeline, expand_options=program.expand_options())
        toolchain.run_passes("", passes.conversion, program)
    except MissingToolError as error:
        raise InputError(str(error)) from None
    except CompilerError as error:
        said = error.stderr.strip().partition("\n")[0] or str(error)
        raise InputError(f"{program.name} cannot run the passes: {said}") from None

    routes = lowerings(passes, program)
    function: Any = routes.pop("main")
    function.profile, function.routes = "mlir", routes
    function.tools = dict(toolchain.versions())
    function.fpconform_options = {"pipeline": shlex.join(passes.conversion)}
    function.fpconform_prepare = prepare
    function.fpconform_files = [program.program]
    if tool is not None:
        function.tools[program.name] = program.version()
        function.fpconform_options["tool"] = tool
    return function


def _find_tool(name: str) -> Llvm:
    path = shutil.which(name) or toolchain.llvm().tool(name)
    if not path:
        raise InputError(f"cannot find the program {name!r}")
    return Llvm(Path(path).absolute())


backend.fpconform_with_options = with_options  # type: ignore[attr-defined]
