"""Triton's `to`, `dot` and `dot_scaled`: on PyTorch's GPU if it has one, or else interpreted."""

import numpy as np

from fpconform_runners import Runner
from fpconform_runners.baselines import baseline_path
from fpconform_runners.common.cases import Case
from fpconform_runners.common.extras import needs_extra, versions
from fpconform_runners.libraries.triton import call_for, cases_for, require_lowering

with needs_extra("triton"):
    import torch
    import triton  # noqa: F401

    from fpconform_runners.libraries.standalone.triton import ON_GPU

_INTERPRETED = "run by Triton's interpreter, which says nothing of a GPU"

torch.set_num_threads(1)  # -j decides how many cores are used.


def answer(case: Case, x: np.ndarray, **operands: np.ndarray) -> np.ndarray:
    call = call_for(case)
    if ON_GPU:
        require_lowering(case)
    return call(x, **operands)


_GPU = {"GPU": torch.cuda.get_device_name()} if ON_GPU else {}
_ARCHITECTURE = getattr(torch.cuda.get_device_properties(), "gcnArchName", "") if ON_GPU else ""

backend = Runner(
    answer,
    # Triton's own tests demand that overflow and Inf are clamped, as PTX's cvt.satfinite does.
    profile="ocp-sat",
    fpconform_cases=cases_for(_ARCHITECTURE),
    baseline=None if ON_GPU else baseline_path("triton"),
    note=None if ON_GPU else _INTERPRETED,
    tools=versions("triton", "torch") | _GPU,
)
