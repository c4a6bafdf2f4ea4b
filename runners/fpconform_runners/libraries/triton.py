"""The call to Triton for a case."""

from fpconform_runners.common.cases import (
    Case,
    dot_types,
    require_cast,
    require_rounding,
)
from fpconform_runners.libraries.call import STANDALONE, LibraryCall, reproducing

_MODULE = f"{STANDALONE}.triton"

# float8e4b15 is none of the standard formats.
_FP8 = {
    "f8E5M2": "float8e5",
    "f8E4M3FN": "float8e4nv",
    "f8E5M2FNUZ": "float8e5b16",
    "f8E4M3FNUZ": "float8e4b8",
}
# The compilers for GPUs cast FP8 neither to f64 nor to other FP8.
_WIDE = {"f16": "float16", "bf16": "bfloat16", "f32": "float32"}
_TYPES = _FP8 | _WIDE
_ROUNDINGS = {"nearest_even": "rtne", "toward_zero": "rtz"}

_SCALED_ELEMENTS = {"f4E2M1FN": "e2m1", "f8E5M2": "e5m2", "f8E4M3FN": "e4m3"}
_SCALES = {"mx.dot": "uint8", "nvfp4.dot": "float8e4nv"}


def call_for(case: Case) -> LibraryCall:
    if case.op in _SCALES:
        types = dot_types("Triton's dot_scaled", case, _SCALED_ELEMENTS, ["f32"])
        return LibraryCall(_MODULE, "dot_scaled", {**types, "scale_type": _SCALES[case.op]})
    if case.op == "dot":
        return LibraryCall(_MODULE, "dot", dot_types("Triton", case, _FP8, ["f32"]))

    require_cast("Triton", case, _TYPES, ("extf", "truncf"))
    # Only a cast to fewer bits takes a rounding.
    narrows = case.op == "truncf"
    require_rounding("Triton", case, _ROUNDINGS if narrows else ["nearest_even"])
    rounding = _ROUNDINGS[case.rounding] if narrows else None
    arguments = {"source": _TYPES[case.src], "target": _TYPES[case.dst], "rounding": rounding}
    return LibraryCall(_MODULE, "cast", arguments)


def cases_for(architecture: str) -> list[dict[str, tuple[str]]]:
    """RDNA3 and 3.5 are inexact even on small sums, so only their products get another profile."""
    if not architecture.startswith("gfx11"):
        return []
    products = ("dot", *_SCALES)
    return [{"op": ("*",)}, *({"op": (name,), "profile": ("bounded",)} for name in products)]


def require_lowering(case: Case) -> None:
    """Decline the casts that the interpreter takes, and on which the compilers for GPUs abort."""
    if case.rounding == "toward_zero" and (case.src, case.dst) != ("f32", "f8E5M2"):
        raise NotImplementedError("on a GPU, Triton rounds toward_zero only from f32 into f8E5M2")


reproducer = reproducing(call_for)
