"""torch's `_scaled_mm` on an NVIDIA GPU, where it calls cuBLAS and CUTLASS."""

from functools import partial, reduce
from operator import or_

import torch

import fpconform

RESULTS = {"f16": torch.float16, "bf16": torch.bfloat16, "f32": torch.float32}
# cuBLAS has no product of two E5M2 matrices.
PAIRS = [("e4m3fn", "e4m3fn"), ("e4m3fn", "e5m2"), ("e5m2", "e4m3fn")]


def matmul(x, y, scale=None, y_scale=None, **options):
    if scale is None:
        scale = y_scale = torch.ones(1, 1, device=x.device)
    return torch._scaled_mm(x, y.T, scale, y_scale.T, **options)


def block_matmul(x, y, scale, y_scale, **options):
    """With blocks, torch wants the scales of `x` column by column."""
    columns = torch.empty(scale.T.shape, device=x.device).T.copy_(scale)
    return matmul(x, y, columns, y_scale, **options)


def adapted(function, op, multiples):
    on_gpu = partial(fpconform.adapt, op=op, multiples=multiples, device="cuda", routes="main")
    parts = [
        on_gpu(partial(function, out_dtype=result), src=src, src2=src2, dst=dst)
        for src, src2 in PAIRS
        for dst, result in RESULTS.items()
    ]
    return reduce(or_, parts)


WITHOUT_BLOCKS = ["dot", "fp8.dot.tensor", "fp8.dot.row"], {"n": 16, "k": 16}
backend = adapted(matmul, *WITHOUT_BLOCKS)
fast = adapted(partial(matmul, use_fast_accum=True), *WITHOUT_BLOCKS)
blocks = adapted(block_matmul, "fp8.dot.block", {"m": 4, "n": 128, "k": 128})
