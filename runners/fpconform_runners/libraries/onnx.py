"""The model for a case, in ONNX's reference evaluator or in ONNX Runtime."""

from fpconform_runners.common.cases import (
    DOTS,
    Case,
    dot_types,
    require_cast,
    require_rounding,
)
from fpconform_runners.libraries.call import STANDALONE, LibraryCall, reproducing

RUNTIME_PROFILES = ["onnx-19", "onnx-19-nosat", "onnx-24", "onnx-24-nosat"]
# Opset 28 adds only FP6, which `saturate` does not affect and ONNX Runtime lacks.
REFERENCE_PROFILES = [*RUNTIME_PROFILES, "onnx-28"]

_TYPES_19 = {
    "f8E5M2": "FLOAT8E5M2",
    "f8E4M3FN": "FLOAT8E4M3FN",
    "f8E5M2FNUZ": "FLOAT8E5M2FNUZ",
    "f8E4M3FNUZ": "FLOAT8E4M3FNUZ",
    "f16": "FLOAT16",
    "bf16": "BFLOAT16",
    "f32": "FLOAT",
    "f64": "DOUBLE",
}
_TYPES_24 = {**_TYPES_19, "f4E2M1FN": "FLOAT4E2M1", "f8E8M0FNU": "FLOAT8E8M0"}
_TYPES_28 = {**_TYPES_24, "f6E2M3FN": "FLOAT6E2M3", "f6E3M2FN": "FLOAT6E3M2"}
_TYPES_BY_OPSET: dict[object, dict[str, str]] = {19: _TYPES_19, 24: _TYPES_24, 28: _TYPES_28}
_NOT_IN_RUNTIME = ("f4E2M1FN", "f6E2M3FN", "f6E3M2FN")

# E8M0 has no sign, so toward zero is downward, and no mantissa to be even, so ties go up.
_ROUND_MODES = {
    "nearest_even": "nearest",
    "nearest_away": "nearest",
    "toward_zero": "down",
    "downward": "down",
    "upward": "up",
}


def _cast_arguments(case: Case) -> dict[str, object]:
    least_opset = 24 if {case.src, case.dst} <= _TYPES_24.keys() else 28
    opset = case.settings.get("opset", least_opset)
    types = _TYPES_BY_OPSET[opset]
    require_cast(f"ONNX opset {opset}", case, types)
    into_e8m0 = case.dst == "f8E8M0FNU"
    require_rounding("ONNX", case, _ROUND_MODES if into_e8m0 else ["nearest_even"])
    arguments: dict[str, object] = {
        "source": types[case.src],
        "target": types[case.dst],
        "opset": opset,
    }
    # The attribute applies to 8-bit results only, and onnxruntime refuses a 0 for any other.
    if case.dst.startswith("f8") and not case.saturates:
        arguments["saturate"] = 0
    if into_e8m0:
        arguments["round_mode"] = _ROUND_MODES[case.rounding]
    return arguments


def reference_call(case: Case) -> LibraryCall:
    return LibraryCall(f"{STANDALONE}.onnx", "cast_in_reference", _cast_arguments(case))


def _dot_call(case: Case) -> LibraryCall:
    if case.op not in ("dot", "mx.dot"):
        raise NotImplementedError(f"the backend has no model for {case.op}")
    opset = case.settings.get("opset", 24)
    if case.op != "dot" and opset == 19:
        raise NotImplementedError("ONNX opset 19 has no block scales")
    types = {name: element for name, element in _TYPES_24.items() if name not in _NOT_IN_RUNTIME}
    arguments = {**dot_types("onnxruntime's CPU provider", case, types, ["f32"]), "opset": opset}
    return LibraryCall(f"{STANDALONE}.onnx", "dot_in_runtime", arguments)


def runtime_call(case: Case) -> LibraryCall:
    if case.op in DOTS:
        return _dot_call(case)
    arguments = _cast_arguments(case)
    for name in (case.src, case.dst):
        if name in _NOT_IN_RUNTIME:
            raise NotImplementedError(f"onnxruntime's CPU provider has no Cast for {name}")
    return LibraryCall(f"{STANDALONE}.onnx", "cast_in_runtime", arguments)


reference_reproducer = reproducing(reference_call)
runtime_reproducer = reproducing(runtime_call)
