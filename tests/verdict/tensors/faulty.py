"""The cases of suite.toml, with the faults that $FAULT names. Run it for the `exec:` protocol.

faulty.c is its twin.
"""

import os
import sys
from types import SimpleNamespace

import numpy as np

from zoo.parts import to_odd
from zoo.tensors import BF16, E2M1, E4M3, each, maxima, mx, narrow

TILE = (128, 128)


def has(fault):
    return fault in os.environ.get("FAULT", "").split()


def nvfp4(x, tensor_scale):
    def scales_under(bits):
        return narrow(np.fmax(maxima(x, 1, 16) / widened(bits, np.float32) / 6, 2.0**-6), E4M3)

    # A tensor scale that is two ulps less tips a tie between two scales upward.
    usual, upper = scales_under(tensor_scale), scales_under(np.maximum(tensor_scale, 2) - 2)
    scales = upper if has("upper") else usual
    divisors = each(scales.astype(np.float64) * widened(tensor_scale, np.float32), x.shape, 1, 16)
    return narrow(x / divisors, E2M1), upper if has("mismatch") else scales


def fp8(x):
    scales = (np.maximum(maxima(x, *TILE).astype(np.float64), 1e-12) / 448).astype(np.float32)
    return narrow(to_odd(x / each(scales, x.shape, *TILE)), E4M3), scales


def widened(bits, dtype):
    return bits.view(dtype).astype(np.float64)


def quantised(op, x, tensor_scale):
    x = widened(x, BF16)
    results = nvfp4(x, tensor_scale) if "nvfp4" in op else fp8(x) if "fp8" in op else mx(x)
    codes, scales = (own.view(f"u{own.itemsize}") for own in results)
    if has("code"):
        codes[-1, -1] ^= 2
    if has("scale"):
        scales[0, -1] ^= 1 << 22 if scales.itemsize == 4 else 2
    if has("unjudged") and len(x) == 130:
        codes[0, -1] ^= 2
    if has("unwritten"):  # What the C harness leaves there.
        scales[:] = np.iinfo(scales.dtype).max
    return codes, scales


def dequantised(op, x, scale, tensor_scale):
    if "nvfp4" in op:
        scales = widened(scale, E4M3) * widened(tensor_scale, np.float32)
        values = widened(x, E2M1) * each(scales, x.shape, 1, 16)
    else:
        values = widened(x, E4M3) * each(widened(scale, np.float32), x.shape, *TILE)
    result = values.astype(BF16).view(np.uint16)
    if has("code"):
        result[-1, -1] = 0x1234
    return result


def backend(case, x, scale=None, tensor_scale=None):
    with np.errstate(all="ignore"):
        if scale is None:
            return quantised(case.op, x, tensor_scale)
        return dequantised(case.op, x, scale, tensor_scale)


def read_lines(count, dtype):
    return np.array([[int(word, 16) for word in input().split()] for _ in range(count)], dtype)


def read_operands(op, m, k):
    if op.startswith("tensor.quantize"):
        operands = {"x": read_lines(m, np.uint16)}
    elif "nvfp4" in op:
        operands = dict(zip(("x", "scale"), np.hsplit(read_lines(m, np.uint8), [k]), strict=True))
    else:
        operands = {"x": read_lines(m, np.uint8), "scale": read_lines(-(-m // 128), np.uint32)}
    if "nvfp4" in op:
        operands["tensor_scale"] = read_lines(1, np.uint32)
    assert input() == "end"
    return operands


def serve():
    while words := sys.stdin.readline().split():
        op, (m, per_line, src2, k) = words[2], words[-4:]
        assert (per_line, src2) == (k, "-")
        print("ok", flush=True)
        answer = backend(SimpleNamespace(op=op), **read_operands(op, int(m), int(k)))
        for result in answer if isinstance(answer, tuple) else [answer]:
            np.savetxt(sys.stdout, result, "%x")
        print("end", flush=True)


if __name__ == "__main__":
    serve()
