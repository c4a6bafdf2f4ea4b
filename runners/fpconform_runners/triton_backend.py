"""Triton's `to`, `dot` and `dot_scaled`: on PyTorch's GPU if it has one, or else interpreted."""

from typing import Any

import numpy as np

from fpconform_runners.baselines import baseline_path
from fpconform_runners.common.cases import full_case
from fpconform_runners.common.extras import needs_extra, versions
from fpconform_runners.libraries.triton import call_for, require_lowering

with needs_extra("triton"):
    import torch
    import triton  # noqa: F401

    from fpconform_runners.libraries.standalone.triton import ON_GPU

_INTERPRETED = "run by Triton's interpreter, which says nothing of a GPU"

torch.set_num_threads(1)  # -j decides how many cores are used.


def backend(case: Any, x: np.ndarray, **operands: np.ndarray) -> np.ndarray:
    case = full_case(case)
    call = call_for(case)
    if ON_GPU:
        require_lowering(case)
    return call(x, **operands)


# Triton's own tests demand that overflow and Inf are clamped, as PTX's cvt.satfinite does.
backend.profile = "ocp-sat"  # type: ignore[attr-defined]
backend.tools = versions("triton", "torch")  # type: ignore[attr-defined]
if ON_GPU:
    backend.tools["GPU"] = torch.cuda.get_device_name()  # type: ignore[attr-defined]
else:
    backend.note = _INTERPRETED  # type: ignore[attr-defined]
    backend.baseline = baseline_path("triton")  # type: ignore[attr-defined]
