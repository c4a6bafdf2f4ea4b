"""Adapts MXFP4 kernels that take and give packed tensors. Put yours in their place."""

import torch

import fpconform

SIZES = torch.tensor([0, 0.5, 1, 1.5, 2, 3, 4, 6])


def quantize(x):
    """From (M, K) floats to (M, K / 2) pairs of E2M1 codes and (M, K / 32) scales."""
    blocks = x.double().unflatten(1, (-1, 32))
    largest = blocks.abs().amax(dim=2, keepdim=True)
    scales = torch.exp2(largest.log2().floor() - 2).clamp(2.0**-127, 2.0**127)
    sizes = (blocks.abs() / scales).flatten(1).contiguous()
    midpoints = (SIZES[:-1] + SIZES[1:]) / 2
    down, up = (torch.bucketize(sizes, midpoints, right=right) for right in (False, True))
    codes = torch.where(down % 2 == 0, down, up) + 8 * x.signbit()  # Ties go to the even code.
    pairs = codes[:, 0::2] | codes[:, 1::2] << 4
    return pairs.byte(), scales.squeeze(2).to(torch.float8_e8m0fnu)


def dequantize(x, scale):
    pairs = x.view(torch.uint8).long()
    codes = torch.stack([pairs & 0xF, pairs >> 4], dim=2).flatten(1)
    return torch.cat([SIZES, -SIZES])[codes] * scale.float().repeat_interleave(32, dim=1)


def matmul(x, y, scale, y_scale):
    """(M, K) by (N, K), each as `quantize` gives it, into (M, N) bf16."""
    return (dequantize(x, scale) @ dequantize(y, y_scale).T).bfloat16()


PACKED = {"packing": "low_first", "multiples": {"k": 32}}
quantiser = fpconform.adapt(quantize, op="tensor.quantize.mx.floor", dst="e2m1", **PACKED)
backend = quantiser | fpconform.adapt(matmul, op="mx.dot", src="e2m1", dst="bf16", **PACKED)
