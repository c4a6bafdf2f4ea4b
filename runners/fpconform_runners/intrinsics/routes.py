"""Runs `llvm.convert.{to,from}.arbitrary.fp` on values in memory, and on constants."""

import ctypes
import re
from dataclasses import dataclass
from functools import cache, lru_cache
from math import ceil
from typing import Any

import numpy as np

from fpconform import kernels
from fpconform.kernels import Llvm, MissingToolError
from fpconform_runners.common.cases import Case
from fpconform_runners.common.compilers import declining
from fpconform_runners.common.templates import render
from fpconform_runners.llvm import native
from fpconform_runners.mlir.arith import storage, width
from fpconform_runners.mlir.lanes import Bits

_NOT_IMPLEMENTED = re.compile(r"not implemented format '(\w+)'")
_CONSTANTS_IN_A_FUNCTION = 16  # llc's time grows faster than a function's length.
_PROBE = """define float @probe(i8 %x) {
  %value = call float @llvm.convert.from.arbitrary.fp.f32.i8(i8 %x, metadata !"Float8E5M2")
  ret float %value
}"""


@cache
def llvm() -> Llvm:
    """The installation. Raises ImportError unless it has the intrinsics."""
    hint = "set FPCONFORM_LLVM_BIN to the bin folder of a newer LLVM, such as 24"
    try:
        found = Llvm.find("opt", by="llc")
    except MissingToolError as error:
        raise ImportError(f"{error}: {hint}") from None
    if not found.parses(_PROBE):
        raise ImportError(f"LLVM {found.version()} has no llvm.convert.from.arbitrary.fp: {hint}")
    native.linker()
    return found


@dataclass(frozen=True, eq=False)
class AtRunTime:
    lanes: int = 0

    def __call__(self, case: Case, x: Bits, **others: Bits) -> Bits:
        library, lanes = _kernel(case, self.lanes), self.lanes or 1
        vectors = ceil(len(x) / lanes)
        whole = np.resize(x, vectors * lanes) if len(x) % lanes else np.ascontiguousarray(x)
        out = np.empty(len(whole), storage(case.dst))
        native.call(library, vectors, [whole, out])
        return out[: len(x)]


@dataclass(frozen=True, eq=False)
class OnConstants:
    """Whatever `opt` leaves unfolded, `llc` folds as far as it can, and the rest runs."""

    lanes: int = 0

    def __call__(self, case: Case, x: Bits, **others: Bits) -> Bits:
        _kernel(case, 0)  # Declines what has no intrinsic.
        if width(case.src) == 16:
            raise NotImplementedError("compiling 65,536 constants would take minutes")
        # A replay would only compile the same constants again.
        answers, codes = _remembered(case, self.lanes), x.tolist()
        if new := sorted(set(codes) - answers.keys()):
            answers |= zip(new, self._compiled(case, new).tolist(), strict=False)
        return np.array([answers[code] for code in codes], storage(case.dst))

    def _compiled(self, case: Case, codes: list[int]) -> Bits:
        lanes = self.lanes or 1
        rows = np.resize(np.array(codes, np.uint64), (ceil(len(codes) / lanes), lanes))
        module = render(
            "intrinsics/constants.ll",
            kernel=kernels.llvm_kernel(case, self.lanes),
            constants=[_constant(case, row, self.lanes) for row in rows.tolist()],
            most=_CONSTANTS_IN_A_FUNCTION,
        )
        library = native.load(llvm(), module, fast=True)
        out = np.empty(rows.size, storage(case.dst))
        for number in range(ceil(len(rows) / _CONSTANTS_IN_A_FUNCTION)):
            library.whole[f"constants{number}"](ctypes.c_void_p(out.ctypes.data))
        return out


ROUTES: dict[str, AtRunTime | OnConstants] = {
    "main": AtRunTime(),
    "vector": AtRunTime(8),
    "constant": OnConstants(),
    "constant-vector": OnConstants(8),
}


def _constant(case: Case, codes: list[int], lanes: int) -> str:
    """With its type."""
    elements = [f"i{width(case.src)} u0x{code:X}" for code in codes]
    return f"<{lanes} x i{width(case.src)}> <{', '.join(elements)}>" if lanes else elements[0]


@lru_cache(maxsize=4)
def _remembered(case: Case, lanes: int) -> dict[int, int]:
    return {}


@lru_cache(maxsize=4)
def _kernel(case: Case, lanes: int) -> native.Library:
    if case.op not in ("extf", "truncf"):
        raise NotImplementedError(f"LLVM IR has no intrinsic for {case.op}")
    with declining(_not_implemented):
        return native.load(llvm(), kernels.llvm_kernel(case, lanes), fast=True)


def _not_implemented(errors: str) -> str | None:
    found = _NOT_IMPLEMENTED.search(errors)
    return f"llc does not implement {found[1]}" if found else None


def reproducer(case: Case, wrong: Any) -> tuple[str, str]:
    route = ROUTES[wrong.route]
    return "llvm", render(
        "intrinsics/reproducer.ll",
        convert=kernels.llvm_kernel(case, route.lanes).partition("\n\n")[0],
        constant=_constant(case, list(wrong.operands["x"]) * (route.lanes or 1), route.lanes),
        is_constant=isinstance(route, OnConstants),
        lanes=route.lanes,
        source_bits=width(case.src),
        bits=width(case.dst),
        wrong=wrong,
    )
