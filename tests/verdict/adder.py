"""mx.dot.accumulate of E4M3 in f64, wrong if $FAULT is set. Run it for the `exec:` protocol."""

import os
import sys

import ml_dtypes
import numpy as np

ONE = 0x3F800000


def backend(case, x, scale, y, y_scale, addend):
    assert x.shape == y.shape == (len(addend), x.shape[1])
    x_values, y_values = (side.view(ml_dtypes.float8_e4m3fn).astype(float) for side in (x, y))
    scales = np.stack([scale, y_scale]).view(ml_dtypes.float8_e8m0fnu).astype(float).prod(axis=0)
    with np.errstate(all="ignore"):
        total = (x_values * y_values).sum(axis=1) * scales + addend.view(np.float32)
        bits = total.astype(np.float32).view(np.uint32)
    if os.environ.get("FAULT"):
        bits[x[:, -1] % 8 == 7] = ONE
    return bits


def serve():
    while sys.stdin.readline():
        print("ok", flush=True)
        lines = iter(sys.stdin.readline, "end\n")
        rows = np.uint32([[int(word, 16) for word in line.split()] for line in lines])
        first, second = np.hsplit(rows[:, :-1].astype(np.uint8), 2)
        sides = (first[:, :-1], first[:, -1], second[:, :-1], second[:, -1])
        for bits in backend(None, *sides, rows[:, -1].copy()):
            print(f"{bits:08x}")
        print("end", flush=True)


if __name__ == "__main__":
    serve()
