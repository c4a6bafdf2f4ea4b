"""The call to PyTorch for a case."""

from typing import Any

from fpconform_runners.common.cases import Case, cast_types, full_case
from fpconform_runners.libraries.call import STANDALONE, LibraryCall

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


def call_for(case: Case) -> LibraryCall:
    return LibraryCall(f"{STANDALONE}.torch", "cast", cast_types("torch", case, _TYPES))


def reproducer(case: Any, wrong: Any) -> tuple[str, str]:
    return call_for(full_case(case)).reproducer(wrong.operands)
