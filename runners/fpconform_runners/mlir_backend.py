"""The user's own passes, run by their own `*-opt`. An LLVM does the rest."""

import shlex
import shutil
from pathlib import Path

import numpy as np

from fpconform import InputError, kernels
from fpconform.kernels import Llvm, MissingToolError, Pipeline
from fpconform_runners import Runner
from fpconform_runners.common.compilers import CompilerError
from fpconform_runners.llvm.native import Build
from fpconform_runners.mlir import toolchain
from fpconform_runners.mlir.cpu import Lowering, lowering_runner

_NO_PIPELINE = "it needs --pipeline: apfloat, expand, emulate, or your own passes"


class OwnPasses:
    """The backend without its options. fpconform makes the real one from them."""

    def __call__(self, case: object, x: np.ndarray, **operands: np.ndarray) -> np.ndarray:
        raise InputError(_NO_PIPELINE)

    @staticmethod
    def fpconform_with_options(
        pipeline: str | None = None, tool: str | None = None, kernel: str = ""
    ) -> Runner:
        """`kernel` is the file's text, so that a report and a cluster's workers have it."""
        if pipeline is None:
            raise InputError(_NO_PIPELINE)
        program = toolchain.llvm() if tool is None else _find_tool(tool)
        passes = _find_passes(pipeline, program)
        tools = dict(toolchain.versions())
        options = {"pipeline": shlex.join(passes.conversion)}
        if tool is not None:
            tools[program.name] = program.version()
            options["tool"] = tool
        if kernel:
            options["kernel"] = kernel
        missing = kernels.missing_passes(pipeline, program)
        return lowering_runner(
            Lowering(passes, build=Build(fast=True), tool=program, kernel=kernel, missing=missing),
            tools=tools,
            fpconform_options=options,
            fpconform_files=[program.program],
        )


def _find_passes(pipeline: str, program: Llvm) -> Pipeline:
    """Raises `InputError` unless the program can run them."""
    try:
        passes = kernels.pipeline(pipeline, expand_options=program.expand_options(), tool=program)
        toolchain.run_passes("", passes.conversion, program)
    except MissingToolError as error:
        raise InputError(str(error)) from None
    except CompilerError as error:
        said = error.stderr.strip().partition("\n")[0] or str(error)
        raise InputError(f"{program.name} cannot run the passes: {said}") from None
    return passes


def _find_tool(name: str) -> Llvm:
    path = shutil.which(name) or toolchain.llvm().tool(name)
    if not path:
        raise InputError(f"cannot find the program {name!r}")
    return Llvm(Path(path).absolute())


backend = OwnPasses()
