"""The call to PyTorch for a case, and what depends on its version."""

import re

from fpconform_runners.common.cases import (
    DOTS,
    Case,
    arithmetic_names,
    cast_types,
    dot_types,
)
from fpconform_runners.libraries.call import STANDALONE, LibraryCall, reproducing

# torch.float4_e2m1fn_x2 is for storage only: it has no casts.
_TYPES = {
    "f8E5M2": "float8_e5m2",
    "f8E4M3FN": "float8_e4m3fn",
    "f8E5M2FNUZ": "float8_e5m2fnuz",
    "f8E4M3FNUZ": "float8_e4m3fnuz",
    "f8E8M0FNU": "float8_e8m0fnu",
    "f16": "float16",
    "bf16": "bfloat16",
    "f32": "float32",
    "f64": "float64",
}
_SCALED_MM = ("dot", "fp8.dot.tensor", "fp8.dot.row")
_FUNCTIONS = {"mulf": "mul", "absf": "abs"}  # On the CPU it has no others for FP8.
_COMPARISONS = {1: "eq", 13: "ne"}
_FIRST_WITH_SCALED_MM = (2, 8)
_FIRST_TO_SATURATE = (2, 13)


def _release(version: str) -> tuple[int, ...]:
    """The major and minor numbers. A nightly build counts as the release that it leads to."""
    return tuple(map(int, re.findall(r"\d+", version)[:2]))


def profile_for(version: str) -> str:
    return "torch" if _release(version) >= _FIRST_TO_SATURATE else "torch-2.7"


def require_version(case: Case, version: str) -> None:
    """Decline what this version of torch lacks."""
    if case.op in _SCALED_MM and _release(version) < _FIRST_WITH_SCALED_MM:
        raise NotImplementedError("before 2.8, torch has no _scaled_mm on the CPU")


def call_for(case: Case) -> LibraryCall:
    if case.op in _SCALED_MM:
        arguments = {**dot_types("torch", case, _TYPES, _TYPES), "target": _TYPES[case.dst]}
        return LibraryCall(f"{STANDALONE}.torch", "scaled_mm", arguments)
    if case.op in DOTS:
        raise NotImplementedError("on the CPU, torch's _scaled_mm takes no block scales")
    if (case.op, case.src) == ("absf", "f8E8M0FNU"):
        raise NotImplementedError("torch has no abs of f8E8M0FNU")
    if case.op in (*_FUNCTIONS, "cmpf"):
        arguments = arithmetic_names("torch", case, _TYPES, _FUNCTIONS, _COMPARISONS)
        return LibraryCall(f"{STANDALONE}.torch", "elementwise", arguments)
    return LibraryCall(f"{STANDALONE}.torch", "cast", cast_types("torch", case, _TYPES))


reproducer = reproducing(call_for)
