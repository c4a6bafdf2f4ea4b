"""A model with one Cast node, run from raw bits to raw bits."""

from functools import cache
from typing import Any

import numpy as np
from onnx import TensorProto, helper
from onnx.reference import ReferenceEvaluator


def cast_model(source: str, target: str, opset: int, **attributes: Any) -> Any:
    graph = helper.make_graph(
        [helper.make_node("Cast", ["x"], ["y"], to=getattr(TensorProto, target), **attributes)],
        "cast",
        [helper.make_tensor_value_info("x", getattr(TensorProto, source), ["rows"])],
        [helper.make_tensor_value_info("y", getattr(TensorProto, target), ["rows"])],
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


@cache
def session(source: str, target: str, **options: Any) -> Any:
    import onnxruntime

    settings = onnxruntime.SessionOptions()
    settings.intra_op_num_threads = 1
    model = cast_model(source, target, **options).SerializeToString()
    return onnxruntime.InferenceSession(model, settings, providers=["CPUExecutionProvider"])


def cast_in_runtime(x: np.ndarray, source: str, target: str, **options: Any) -> np.ndarray:
    x = np.ascontiguousarray(x)
    y = np.empty(x.shape, f"u{numpy_type(target).itemsize}")
    runtime = session(source, target, **options)
    # Bound by address, since `run` takes no arrays of narrow types.
    binding = runtime.io_binding()
    binding.bind_input("x", "cpu", 0, getattr(TensorProto, source), x.shape, x.ctypes.data)
    binding.bind_output("y", "cpu", 0, getattr(TensorProto, target), y.shape, y.ctypes.data)
    runtime.run_with_iobinding(binding)
    return y
