"""torchao's MX, NVFP4 and FP8 functions, in eager mode on the CPU."""

from typing import Any

import numpy as np

from fpconform_runners import Runner
from fpconform_runners.baselines import baseline_path
from fpconform_runners.common.cases import FP8_DOTS, Case
from fpconform_runners.common.extras import needs_extra, quietly, versions
from fpconform_runners.libraries.torchao import call_for

with quietly(), needs_extra("torchao"):
    import torch

    from fpconform_runners.quantisers.torchao import adapted_to

torch.set_num_threads(1)  # -j decides how many cores are used.


def answer(case: Case, x: np.ndarray, **operands: np.ndarray) -> Any:
    """Single blocks take raw bits, so that their reproducers stand alone."""
    if case.op.startswith("tensor.") or case.op in ("mx.dot", "nvfp4.dot", *FP8_DOTS):
        return adapted_to(case)(case, x, **operands)
    return call_for(case)(x, **operands)


backend = Runner(
    answer,
    profile="torchao",
    baseline=baseline_path("torchao"),
    tools=versions("torchao", "torch"),
)
