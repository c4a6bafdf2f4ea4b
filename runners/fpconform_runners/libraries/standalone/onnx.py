"""Models of one Cast, or of DequantizeLinear and MatMul, run from raw bits to raw bits."""

from functools import cache
from typing import Any

import numpy as np
from onnx import TensorProto, helper, parser
from onnx.reference import ReferenceEvaluator


def cast_model(source: str, target: str, opset: int, **attributes: Any) -> Any:
    graph = helper.make_graph(
        [helper.make_node("Cast", ["x"], ["out"], to=getattr(TensorProto, target), **attributes)],
        "cast",
        [helper.make_tensor_value_info("x", getattr(TensorProto, source), ["rows"])],
        [helper.make_tensor_value_info("out", getattr(TensorProto, target), ["rows"])],
    )
    # The oldest IR version with this opset: a runtime refuses one newer than itself.
    return helper.make_model_gen_version(graph, opset_imports=[helper.make_opsetid("", opset)])


def numpy_type(name: str) -> Any:
    return helper.tensor_dtype_to_np_dtype(getattr(TensorProto, name))


@cache
def evaluator(source: str, target: str, **options: Any) -> Any:
    return ReferenceEvaluator(cast_model(source, target, **options))


def cast_in_reference(x: np.ndarray, source: str, target: str, **options: Any) -> np.ndarray:
    with np.errstate(all="ignore"):
        (y,) = evaluator(source, target, **options).run(None, {"x": x.view(numpy_type(source))})
    return np.asarray(y).view(f"u{y.itemsize}")


def load(model: Any) -> Any:
    import onnxruntime

    settings = onnxruntime.SessionOptions()
    settings.intra_op_num_threads = 1
    providers = ["CPUExecutionProvider"]
    return onnxruntime.InferenceSession(model.SerializeToString(), settings, providers=providers)


def run(runtime: Any, shape: tuple[int, ...], target: str, **inputs: Any) -> np.ndarray:
    """Each input is its bits and their type."""
    arrays = {name: np.ascontiguousarray(bits) for name, (bits, _) in inputs.items()}
    out = np.empty(shape, f"u{numpy_type(target).itemsize}")
    # Bound by address, since `run` takes no arrays of narrow types.
    binding = runtime.io_binding()
    for name, bits in arrays.items():
        element = getattr(TensorProto, inputs[name][1])
        binding.bind_input(name, "cpu", 0, element, bits.shape, bits.ctypes.data)
    binding.bind_output("out", "cpu", 0, getattr(TensorProto, target), shape, out.ctypes.data)
    runtime.run_with_iobinding(binding)
    return out


@cache
def cast_session(source: str, target: str, **options: Any) -> Any:
    return load(cast_model(source, target, **options))


def cast_in_runtime(x: np.ndarray, source: str, target: str, **options: Any) -> np.ndarray:
    return run(cast_session(source, target, **options), x.shape, target, x=(x, source))


DOT = """
<ir_version: 10, opset_import: ["": {opset}]>
dot ({x_type}[M, K] x, {y_type}[N, K] y) => (float[M, N] out) <float one = {{1}}> {{
    left = DequantizeLinear(x, one)
    right = DequantizeLinear(y, one)
    columns = Transpose(right)
    out = MatMul(left, columns)
}}
"""

# The CPU provider's DequantizeLinear takes no E8M0, so the scales are cast to f32 first.
MX_DOT = """
<ir_version: 12, opset_import: ["": {opset}]>
mx_dot ({x_type}[M, K] x, {y_type}[N, K] y, float8e8m0[M, B] scale, float8e8m0[N, B] y_scale)
    => (float[M, N] out) {{
    left_scale = Cast<to = 1>(scale)
    right_scale = Cast<to = 1>(y_scale)
    left = DequantizeLinear<axis = 1, block_size = 32>(x, left_scale)
    right = DequantizeLinear<axis = 1, block_size = 32>(y, right_scale)
    columns = Transpose(right)
    out = MatMul(left, columns)
}}
"""


@cache
def dot_session(model: str, x_type: str, y_type: str, opset: int) -> Any:
    text = model.format(x_type=x_type.lower(), y_type=y_type.lower(), opset=opset)
    return load(parser.parse_model(text))


def dot_in_runtime(
    x: np.ndarray, y: np.ndarray, x_type: str, y_type: str, opset: int, **scales: np.ndarray
) -> np.ndarray:
    runtime = dot_session(MX_DOT if scales else DOT, x_type, y_type, opset)
    typed = {name: (codes, "FLOAT8E8M0") for name, codes in scales.items()}
    return run(runtime, (len(x), len(y)), "FLOAT", x=(x, x_type), y=(y, y_type), **typed)
