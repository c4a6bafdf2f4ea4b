"""mx.dot of E4M3 by E2M1, with the behaviour that $FAULT names. Run it for the `exec:` protocol."""

import os
import sys

import ml_dtypes
import numpy as np

ONE = 0x3F800000


def side(codes, dtype, scales):
    factors = scales.view(ml_dtypes.float8_e8m0fnu).astype(np.float64)
    return codes.view(dtype).astype(np.float64) * factors.repeat(32, axis=1)


def backend(case, x, scale, y, y_scale):
    fault = os.environ.get("FAULT", "")
    if "tiles" in fault and len(y) % 32:
        raise NotImplementedError("whole tiles only")
    if "picky" in fault and len(y) % 32 and y.any():
        raise NotImplementedError("not these values")
    with np.errstate(all="ignore"):
        first = side(x, ml_dtypes.float8_e4m3fn, scale)
        result = first @ side(y, ml_dtypes.float4_e2m1fn, y_scale).T
        bits = result.astype(np.float32).view(np.uint32)
    if "row" in fault:
        bits[-1] = ONE
    if "later" in fault and len(x) == 128:  # Release 0.2.0 had no such call.
        bits[-1, 0] = ONE
    return bits


def read_side(rows, length):
    lines = [sys.stdin.readline().split() for _ in range(rows)]
    return np.hsplit(np.uint8([[int(word, 16) for word in line] for line in lines]), [length])


def serve():
    while words := sys.stdin.readline().split():
        m, n, _, k = words[-4:]
        if "tiles" in os.environ.get("FAULT", "") and int(n) % 32:
            print("unsupported whole tiles only", flush=True)
            continue
        print("ok", flush=True)
        operands = (*read_side(int(m), int(k)), *read_side(int(n), int(k)))
        assert sys.stdin.readline() == "end\n"
        for row in backend(None, *operands):
            print(*(f"{bits:08x}" for bits in row))
        print("end", flush=True)


if __name__ == "__main__":
    serve()
