"""Runs `llvm.convert.{to,from}.arbitrary.fp` on values in memory, and on constants."""

import ctypes
from dataclasses import dataclass, replace
from functools import cache, lru_cache
from math import ceil, prod
from typing import Any

import numpy as np

from fpconform import kernels
from fpconform.kernels import CPU_SHAPES, Llvm, MissingToolError, Shape
from fpconform_runners import Runner
from fpconform_runners.common.cases import Case
from fpconform_runners.common.templates import render
from fpconform_runners.llvm import native
from fpconform_runners.llvm.loading import Runnable, runnable
from fpconform_runners.llvm.native import Build
from fpconform_runners.mlir.arith import storage, width
from fpconform_runners.mlir.lanes import Bits

_KEPT_MODULES = 4096  # A batch asks for each several times.
_CONSTANTS_IN_A_FUNCTION = 16  # llc's time grows faster than a function's length.
_PROBES = {
    "extf": """define float @probe(i{bits} %x) {{
      %value = call float @llvm.convert.from.arbitrary.fp(i{bits} %x, metadata !"Float{name}")
      ret float %value
    }}""",
    "truncf": """define i{bits} @probe(float %x) {{
      %code = call i{bits} @llvm.convert.to.arbitrary.fp(
          float %x, metadata !"Float{name}", metadata !"round.tonearest", i1 false)
      ret i{bits} %code
    }}""",
}


@cache
def llvm() -> Llvm:
    """The installation. Raises ImportError unless it has the intrinsics."""
    hint = "set FPCONFORM_LLVM_BIN to the bin folder of a newer LLVM, such as 24"
    try:
        found = Llvm.find("opt", by="llc")
    except MissingToolError as error:
        raise ImportError(f"{error}: {hint}") from None
    if not found.parses(_PROBES["extf"].format(bits=8, name="8E5M2")):
        raise ImportError(f"LLVM {found.version()} has no llvm.convert.from.arbitrary.fp: {hint}")
    native.linker()
    return found


@dataclass(frozen=True)
class AtRunTime:
    """The intrinsics on values that are loaded from memory."""

    shape: Shape
    cpu: str = ""

    @property
    def lanes(self) -> int:
        """0 for a scalar."""
        return prod(self.shape.lanes) if self.shape.lanes else 0

    def applies_to(self, case: Any) -> bool:
        """Takes fpconform's own case, as `Shape.applies_to` does."""
        return case.operation.name in _PROBES and self.shape.applies_to(case)

    def module(self, case: Case) -> str:
        if case.op not in _PROBES:
            raise NotImplementedError(f"LLVM IR has no intrinsic for {case.op}")
        return _module(case, self.lanes, self.shape.passage)

    def compiled(self, case: Case) -> Runnable:
        module = self.module(case)
        narrow = case.src if case.op == "extf" else case.dst
        if not _is_implemented(case.op, narrow):
            raise NotImplementedError(f"llc does not implement Float{narrow[1:]}")
        return runnable(llvm(), module, Build(fast=True, cpu=self.cpu))

    def __call__(self, case: Case, x: Bits, **others: Bits) -> Bits:
        run, lanes = self.compiled(case), self.lanes or 1
        vectors = ceil(len(x) / lanes)
        whole = np.resize(x, vectors * lanes) if len(x) % lanes else np.ascontiguousarray(x)
        out = np.empty(len(whole), storage(case.dst))
        run(vectors, [whole, out])
        return out[: len(x)]


class OnConstants(AtRunTime):
    """The intrinsics on constants. `opt` and then `llc` fold what they can, and the rest runs."""

    def __call__(self, case: Case, x: Bits, **others: Bits) -> Bits:
        self.compiled(case)  # Declines what has no intrinsic.
        if width(case.src) == 16:
            raise NotImplementedError("compiling 65,536 constants would take minutes")
        # A replay would only compile the same constants again.
        answers, codes = _remembered(self, case), x.tolist()
        if new := sorted(set(codes) - answers.keys()):
            answers |= zip(new, self._folded(case, new).tolist(), strict=False)
        return np.array([answers[code] for code in codes], storage(case.dst))

    def _folded(self, case: Case, codes: list[int]) -> Bits:
        lanes = self.lanes or 1
        rows = np.resize(np.array(codes, np.uint64), (ceil(len(codes) / lanes), lanes))
        module = render(
            "intrinsics/constants.ll",
            kernel=self.module(case),
            constants=[constant(case, row, self.lanes) for row in rows.tolist()],
            most=_CONSTANTS_IN_A_FUNCTION,
        )
        library = native.compile_library(llvm(), module, Build(fast=True, cpu=self.cpu)).loaded
        out = np.empty(rows.size, storage(case.dst))
        for number in range(ceil(len(rows) / _CONSTANTS_IN_A_FUNCTION)):
            library[f"constants{number}"](ctypes.c_void_p(out.ctypes.data))
        return out


ROUTES: dict[str, AtRunTime] = {
    **{
        name: AtRunTime(CPU_SHAPES[name])
        for name in ("main", "vector", "odd", "long", "round-trip", "packed")
    },
    "constant": OnConstants(CPU_SHAPES["main"]),
    "constant-vector": OnConstants(CPU_SHAPES["vector"]),
}


def routes_for(cpu: str) -> dict[str, Runner]:
    routes = {name: replace(route, cpu=cpu) for name, route in ROUTES.items()}
    return {
        name: Runner(route, build=route.compiled, fpconform_applies=route.applies_to)
        for name, route in routes.items()
    }


def constant(case: Case, codes: list[int], lanes: int) -> str:
    """The codes as a constant of LLVM IR, with its type. `lanes` is 0 for a scalar."""
    elements = [f"i{width(case.src)} u0x{code:X}" for code in codes]
    return f"<{lanes} x i{width(case.src)}> <{', '.join(elements)}>" if lanes else elements[0]


_module = lru_cache(_KEPT_MODULES)(kernels.llvm_kernel)


@lru_cache(maxsize=4)
def _remembered(route: OnConstants, case: Case) -> dict[int, int]:
    return {}


@cache
def _is_implemented(op: str, name: str) -> bool:
    """Whether llc has the format. One that it lacks would otherwise stop a whole batch."""
    probe = _PROBES[op].format(bits=width(name), name=name[1:])
    return "not implemented format" not in llvm().opt(source=probe).stderr
