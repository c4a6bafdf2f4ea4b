"""Cast in ONNX's reference evaluator."""

from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fpconform_runners.frameworks import baseline_path, needs_extra

with needs_extra("onnx"):
    from onnx.reference import ReferenceEvaluator

    from fpconform_runners.onnx_cast import PROFILES, Cast, find_cast, numpy_type


def backend(case: Any, x: NDArray[Any], **operands: NDArray[Any]) -> NDArray[Any]:
    cast = find_cast(case)
    with np.errstate(all="ignore"):
        result: NDArray[Any] = _evaluator(cast).run(None, {"x": x.view(numpy_type(cast.source))})[0]
    return result.view(f"u{result.itemsize}")


@cache
def _evaluator(cast: Cast) -> Any:
    return ReferenceEvaluator(cast.model())


backend.profile = PROFILES  # type: ignore[attr-defined]
backend.baseline = baseline_path("onnx")  # type: ignore[attr-defined]
