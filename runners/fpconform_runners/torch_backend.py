"""PyTorch's `Tensor.to` and `_scaled_mm`, on the CPU."""

from typing import Any

import numpy as np

from fpconform_runners.baselines import baseline_path
from fpconform_runners.common.cases import full_case
from fpconform_runners.common.extras import needs_extra, versions
from fpconform_runners.libraries.torch import call_for, profile_for, require_version

with needs_extra("torch"):
    import torch

torch.set_num_threads(1)  # -j decides how many cores are used.


def backend(case: Any, x: np.ndarray, **operands: np.ndarray) -> np.ndarray:
    case = full_case(case)
    call = call_for(case)
    require_version(case, torch.__version__)
    return call(x, **operands)


backend.profile = profile_for(torch.__version__)  # type: ignore[attr-defined]
backend.baseline = baseline_path("torch")  # type: ignore[attr-defined]
backend.tools = versions("torch")  # type: ignore[attr-defined]
