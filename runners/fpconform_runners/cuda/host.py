"""A C++ loop for each conversion in CUDA's headers, and the one that a case stands for."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from fpconform.cuda_kernels import instructions
from fpconform_runners.common.cases import Case, require_cast, require_rounding
from fpconform_runners.common.templates import render
from fpconform_runners.cuda import toolchain


class Narrow(NamedTuple):
    type: str
    family: str
    """The end of the names of its `__nv_cvt_*_to_*` functions."""

    arguments: str
    """What those functions take after the value."""

    roundings: tuple[str, ...]
    """The roundings that it supports. The headers assert on any other."""


class Wide(NamedTuple):
    type: str
    name: str
    size: int
    pair_name: str
    """The name of a pair of these, as in the names of the functions that narrow one."""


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
    "bf16": Wide("__nv_bfloat16", "bfloat16raw", 2, "bfloat16raw2"),
    "f32": Wide("float", "float", 4, "float2"),
    "f64": Wide("double", "double", 8, "double2"),
}
_FORMATS = {*NARROW, *WIDE}
_WORD_SIZE = 4

ROUND_MODES = {
    "nearest_even": "cudaRoundNearest",
    "toward_zero": "cudaRoundZero",
    "upward": "cudaRoundPosInf",
}
"""In the order of enum cudaRoundMode."""


class Loop(NamedTuple):
    src: str
    dst: str

    pairs: bool = False
    """Whether it does `ptx.cvt`, on rows of words."""

    @property
    def name(self) -> str:
        prefix = "pair_" if self.pairs else ""
        return f"{prefix}{self.src}_to_{self.dst}"

    @property
    def pair_function(self) -> str:
        """The headers' function for a loop on pairs."""
        if self.src in NARROW:
            result = "bf162raw" if self.dst == "bf16" else "halfraw2"
            return f"__nv_cvt_{NARROW[self.src].family}x2_to_{result}"
        source, family = WIDE[self.src].pair_name, NARROW[self.dst].family
        if (self.src, family) == ("bf16", "e8m0"):
            source = "bfloat162raw"
        return f"__nv_cvt_{source}_to_{family}x2"

    @property
    def is_in_headers(self) -> bool:
        """Before CUDA 13.4, the headers widen no pair of FP8, FP6 or FP4 into bf16."""
        return not self.pairs or toolchain.declares(self.pair_function)

    @property
    def result_size(self) -> int:
        if self.pairs:
            return _WORD_SIZE
        return WIDE[self.dst].size if self.dst in WIDE else 1


LOOPS = (
    *(Loop(src, dst) for src in WIDE for dst in NARROW if (src, dst) != ("f16", "f8E8M0FNU")),
    *(Loop(src, dst) for src in NARROW for dst in WIDE),
    *sorted({Loop(form.src, form.dst, pairs=True) for form in instructions()}),
)


def find_loop(case: Case) -> tuple[Loop, bool]:
    """The case's loop, and whether it is to saturate."""
    if case.op == "ptx.cvt":
        loop = Loop(case.src, case.dst, pairs=True)
        if not loop.is_in_headers:
            raise NotImplementedError(
                f"CUDA {toolchain.headers_version()} has no {loop.pair_function}"
            )
        # PTX has a choice only for E8M0.
        return loop, case.saturates or case.dst != "f8E8M0FNU"
    require_cast("CUDA", case, _FORMATS)
    loop = Loop(case.src, case.dst)
    if loop not in LOOPS:
        raise NotImplementedError(f"CUDA has no __nv_cvt function from {case.src} to {case.dst}")
    roundings = NARROW[case.dst].roundings if case.dst in NARROW else ("nearest_even",)
    require_rounding("CUDA", case, roundings)
    return loop, case.saturates


def source(loops: Sequence[Loop]) -> str:
    return render("cuda/host.cpp", loops=loops, narrow=NARROW, wide=WIDE)


def reproducer(case: Case, wrong: Any) -> tuple[str, str]:
    loop, saturates = find_loop(case)
    modes = ["__NV_SATFINITE" if saturates else "__NV_NOSAT", ROUND_MODES[case.rounding]]
    return "c", render("cuda/host_reproducer.cpp", source=source([loop]), loop=loop, modes=modes)
