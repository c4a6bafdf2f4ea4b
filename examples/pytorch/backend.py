"""Wraps MXFP4 kernels that take and give packed tensors. Put yours in place of the first two."""

import torch

SIZES = torch.tensor([0, 0.5, 1, 1.5, 2, 3, 4, 6])
VALUES = torch.cat([SIZES, -SIZES])


def quantize(x):
    """From (rows, K) floats to (rows, K / 2) float4_e2m1fn_x2 and (rows, K / 32) scales."""
    blocks = x.double().unflatten(1, (-1, 32))
    largest = blocks.abs().amax(dim=2, keepdim=True)
    scales = torch.exp2(largest.log2().floor() - 2).clamp(2.0**-127, 2.0**127)
    sizes, midpoints = (blocks.abs() / scales).flatten(1), (SIZES[:-1] + SIZES[1:]) / 2
    down, up = (torch.bucketize(sizes, midpoints, right=each) for each in (False, True))
    codes = torch.where(down % 2 == 0, down, up) + 8 * x.signbit()  # Ties go to the even code.
    return pack(codes.byte()), scales.squeeze(2).to(torch.float8_e8m0fnu)


def matmul(a, a_scales, b, b_scales):
    """(M, K) by (N, K), each as `quantize` gives it, into (M, N) bf16."""
    a = VALUES[unpack(a).long()] * a_scales.float().repeat_interleave(32, dim=1)
    b = VALUES[unpack(b).long()] * b_scales.float().repeat_interleave(32, dim=1)
    return (a @ b.T).bfloat16()


def pack(codes):
    """fpconform has one code in each byte. The kernels have two, the first in the low nibble."""
    return (codes[:, 0::2] | codes[:, 1::2] << 4).view(torch.float4_e2m1fn_x2)


def unpack(packed):
    pairs = packed.view(torch.uint8)
    return torch.stack([pairs & 0xF, pairs >> 4], dim=2).flatten(1)


def backend(case, x, **operands):
    if (case.op, case.src, case.dst) == ("mx.encode.floor", "f32", "f4E2M1FN"):
        packed, scales = quantize(torch.tensor(x).view(torch.float32))
        return torch.cat([scales.view(torch.uint8), unpack(packed)], dim=1)

    if (case.op, case.src, case.src2, case.dst) == ("mx.dot", "f4E2M1FN", "f4E2M1FN", "bf16"):
        a, b = (pack(torch.tensor(codes)) for codes in (x, operands["y"]))
        a_scales, b_scales = (
            torch.tensor(operands[name]).view(torch.float8_e8m0fnu) for name in ("scale", "y_scale")
        )
        return matmul(a, a_scales, b, b_scales)  # A tensor of the result's own type will do.

    raise NotImplementedError
