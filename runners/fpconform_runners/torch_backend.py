"""PyTorch's `Tensor.to`, arithmetic and `_scaled_mm`, on the CPU."""

import numpy as np

from fpconform_runners import Runner
from fpconform_runners.baselines import baseline_path
from fpconform_runners.common.cases import Case
from fpconform_runners.common.extras import needs_extra, versions
from fpconform_runners.libraries.torch import call_for, profile_for, require_version

with needs_extra("torch"):
    import torch

torch.set_num_threads(1)  # -j decides how many cores are used.


def answer(case: Case, x: np.ndarray, **operands: np.ndarray) -> np.ndarray:
    call = call_for(case)
    require_version(case, torch.__version__)
    return call(x, **operands)


backend = Runner(
    answer,
    profile=profile_for(torch.__version__),
    baseline=baseline_path("torch"),
    tools=versions("torch"),
)
