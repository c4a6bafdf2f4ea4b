"""IREE's llvm-cpu target, on tensors of integers."""

import re
from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import numpy as np

from fpconform_runners import Runner
from fpconform_runners.baselines import baseline_path
from fpconform_runners.common.batches import Step
from fpconform_runners.common.cases import DOTS, Case
from fpconform_runners.common.compilers import CompilerError, declining, run_compiler
from fpconform_runners.common.extras import needs_extra, versions
from fpconform_runners.mlir.arith import operand_bits, storage
from fpconform_runners.mlir.iree import FLAGS, module
from fpconform_runners.mlir.splitting import errors_by_piece

with needs_extra("iree"):
    from iree import runtime
    from iree.compiler.tools.binaries import find_tool

_NOT_LOWERED = re.compile(r"error: failed to legalize operation '([^']+)'")
_FUNCTION = re.compile(r"@(?:run|convert)\b")
_SELDOM_LOWERED = ("f6E2M3FN", "f6E3M2FN", "f16", "f64")


def answer(case: Case, x: np.ndarray, **operands: np.ndarray) -> np.ndarray:
    given = {"x": x, **operands}
    with declining(_not_lowered):
        function = _function(case)
    # IREE's integers are signless, and its Python bindings take them for signed.
    arrays = [given[name].view(f"i{given[name].itemsize}") for name in operand_bits(case)]
    result: np.ndarray = function(*arrays).to_host()
    return result.view(storage(case.dst)).copy()


def _not_lowered(errors: str) -> str | None:
    found = _NOT_LOWERED.search(errors)
    return f"IREE cannot lower {found[1]} for these types" if found else None


@lru_cache(maxsize=4)
def _function(case: Case) -> Any:
    compiled, name = _COMPILE(module(case), _is_doubtful(case))
    return getattr(_load(compiled), name)


def _is_doubtful(case: Case) -> bool:
    """After a failure the rest of a batch is compiled again, so likely failures go apart."""
    has_rare_type = case.src in _SELDOM_LOWERED or case.dst in _SELDOM_LOWERED
    return has_rare_type or case.op == "convert" or case.rounding != "nearest_even"


@lru_cache(maxsize=4)
def _load(compiled: bytes) -> Any:
    return runtime.load_vm_flatbuffer(compiled, driver="local-sync")


def _compile(source: str) -> bytes:
    return run_compiler([find_tool("iree-compile"), "-", *FLAGS], source)


def _compile_together(sources: Sequence[str]) -> dict[str, tuple[bytes, str] | CompilerError]:
    pieces = [_FUNCTION.sub(rf"\g<0>{number}", source) for number, source in enumerate(sources)]
    try:
        compiled = _compile("".join(pieces))
    except CompilerError as error:
        if not (errors := errors_by_piece(error, pieces)):
            raise
        rest = [source for number, source in enumerate(sources) if number not in errors]
        failed = {sources[number]: failure for number, failure in errors.items()}
        return {**failed, **(_compile_together(rest) if rest else {})}
    return {source: (compiled, f"run{number}") for number, source in enumerate(sources)}


# `is_doubtful` is an option only so that the two kinds of source get separate batches.
_COMPILE: Step[tuple[bytes, str]] = Step(
    lambda source, is_doubtful: (_compile(source), "run"),
    lambda sources, is_doubtful: _compile_together(sources),
)


def _build(case: Case) -> None:
    # A product takes seconds: a batch would save little, and seem to hang.
    if case.op not in DOTS:
        _function(case)


backend = Runner(
    answer,
    build=_build,
    profile="mlir",
    baseline=baseline_path("iree"),
    tools=versions("iree-base-compiler", "iree-base-runtime"),
)
