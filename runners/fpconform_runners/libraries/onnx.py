"""The ONNX model of a case: one Cast node, with the opset and `saturate` of the case's profile."""

from functools import cache
from typing import Any, NamedTuple

import numpy as np
from onnx import TensorProto, helper

from fpconform_runners.frameworks import require_cast, require_rounding

PROFILES = ["onnx-19", "onnx-19-nosat", "onnx-24", "onnx-24-nosat"]

_TYPES_19 = {
    "f8E5M2": TensorProto.FLOAT8E5M2,
    "f8E4M3FN": TensorProto.FLOAT8E4M3FN,
    "f8E5M2FNUZ": TensorProto.FLOAT8E5M2FNUZ,
    "f8E4M3FNUZ": TensorProto.FLOAT8E4M3FNUZ,
    "f16": TensorProto.FLOAT16,
    "bf16": TensorProto.BFLOAT16,
    "f32": TensorProto.FLOAT,
    "f64": TensorProto.DOUBLE,
}
TYPES = {**_TYPES_19, "f4E2M1FN": TensorProto.FLOAT4E2M1, "f8E8M0FNU": TensorProto.FLOAT8E8M0}
_OPSETS = {19: _TYPES_19, 24: TYPES}

# E8M0 has no sign, so toward zero is downward, and no mantissa to be even, so ties go up.
_ROUND_MODES = {
    "nearest_even": "nearest",
    "nearest_away": "nearest",
    "toward_zero": "down",
    "downward": "down",
    "upward": "up",
}


class Cast(NamedTuple):
    source: int
    target: int
    opset: int
    saturate: bool
    round_mode: str | None

    def model(self) -> Any:
        attributes: dict[str, Any] = {"to": self.target}
        if not self.saturate:
            attributes["saturate"] = 0
        if self.round_mode:
            attributes["round_mode"] = self.round_mode
        graph = helper.make_graph(
            [helper.make_node("Cast", ["x"], ["y"], **attributes)],
            "cast",
            [helper.make_tensor_value_info("x", self.source, ["rows"])],
            [helper.make_tensor_value_info("y", self.target, ["rows"])],
        )
        # The oldest IR version with this opset: a runtime refuses one newer than itself.
        return helper.make_model_gen_version(
            graph, opset_imports=[helper.make_opsetid("", self.opset)]
        )


def find_cast(case: Any) -> Cast:
    opset = 19 if case.profile.startswith("onnx-19") else 24
    require_cast(f"ONNX opset {opset}", case, _OPSETS[opset])
    into_e8m0 = case.dst == "f8E8M0FNU"
    require_rounding("ONNX", case, _ROUND_MODES if into_e8m0 else ["nearest_even"])
    saturate = case.profile in ("onnx-19", "onnx-24") or case.profile.endswith("-sat")
    # The attribute applies to 8-bit results only, and onnxruntime refuses a 0 for any other.
    saturate |= not case.dst.startswith("f8")
    round_mode = _ROUND_MODES[case.rounding] if into_e8m0 else None
    return Cast(TYPES[case.src], TYPES[case.dst], opset, saturate, round_mode)


@cache
def numpy_type(element_type: int) -> np.dtype[Any]:
    found: np.dtype[Any] = helper.tensor_dtype_to_np_dtype(element_type)
    return found
