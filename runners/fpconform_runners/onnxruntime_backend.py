"""Cast in ONNX Runtime's CPU provider."""

from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fpconform_runners.frameworks import baseline_path, needs_extra

with needs_extra("onnxruntime"):
    import onnxruntime

    from fpconform_runners.onnx_cast import PROFILES, Cast, find_cast, numpy_type


def backend(case: Any, x: NDArray[Any], **operands: NDArray[Any]) -> NDArray[Any]:
    cast = find_cast(case)
    if "f4E2M1FN" in (case.src, case.dst):
        raise NotImplementedError("onnxruntime's CPU provider has no Cast for f4E2M1FN")
    x = np.ascontiguousarray(x)
    result = np.empty(x.shape, f"u{numpy_type(cast.target).itemsize}")
    session = _session(cast)
    # Bound by address, since `run` takes no arrays of narrow types.
    binding = session.io_binding()
    binding.bind_input("x", "cpu", 0, cast.source, x.shape, x.ctypes.data)
    binding.bind_output("y", "cpu", 0, cast.target, x.shape, result.ctypes.data)
    session.run_with_iobinding(binding)
    return result


@cache
def _session(cast: Cast) -> Any:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1  # -j decides how many cores are used.
    model = cast.model().SerializeToString()
    return onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])


backend.profile = PROFILES  # type: ignore[attr-defined]
backend.baseline = baseline_path("onnxruntime")  # type: ignore[attr-defined]
