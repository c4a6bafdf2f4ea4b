"""Python backends for the toy family. They do not import fpconform.

Run as a program with `right` or `wrong`, it is the same backend for `exec:`.
"""

import sys
from types import SimpleNamespace

import ml_dtypes
import numpy as np

LARGEST = 57344
E5M2 = ml_dtypes.float8_e5m2


def narrow(case, values):
    with np.errstate(all="ignore"):
        if case.saturates:
            values = np.where(np.isinf(values), values, np.clip(values, -LARGEST, LARGEST))
        return values.astype(E5M2).view(np.uint8)


def right(case, x, y=None):
    if case.op == "toy.pack":
        low, high = (narrow(case, half.view(np.float16)).astype(np.uint32) for half in (x, y))
        return low | high << 8
    if case.op == "toy.mul":
        with np.errstate(all="ignore"):
            return narrow(case, x.view(E5M2).astype(np.float32) * y.view(E5M2).astype(np.float32))
    values = x.view(np.float16)
    blocks = np.split(np.abs(values), range(4, x.shape[1], 4), axis=1)
    peaks = np.stack([block.max(axis=1) for block in blocks], axis=1)
    return narrow(case, values), peaks.view(np.uint16)


def wrong(case, x, y=None):
    """One wrong result in each operation."""
    results = right(case, x, y)
    if case.op == "toy.pack":  # The high byte is one too large where y is 1.
        return results + np.uint32(0x100) * (y == 0x3C00)
    if case.op == "toy.mul":  # 3 times 2 is 7.
        return results + ((x == 0x42) & (y == 0x40))
    if x.shape == (5, 10):  # The peak of a short block is zero, in row 3.
        results[1][3, 2] = 0
    return results


def wrong_in_new_rows(case, x, y=None, otherwise=wrong):
    """For the inputs that test_growth.py appends."""
    results = otherwise(case, x, y)
    if case.op == "toy.pack":
        return results ^ ((x == 0x1234) & (y == 7))
    return (results[0] ^ (x.shape == (2, 12)), results[1]) if case.op == "toy.split" else results


def serve(backend):
    for header in sys.stdin:
        _, _, op, src, _, profile, _, _, _, rows, _, *fields = header.split()
        print("ok", flush=True)
        lines = [[int(word, 16) for word in input().split()] for _ in range(int(rows))]
        assert input() == "end"
        grid = np.array(lines, np.uint16 if src == "f16" else np.uint8)
        case = SimpleNamespace(op=op, saturates=profile == "toy")
        if op == "toy.split":
            assert fields == ["-", str(grid.shape[1])]
            results = backend(case, grid)
        else:
            assert fields == ["x", "y"]
            results = [backend(case, *grid.T.copy())[:, None]]
        for result in results:
            print("\n".join(" ".join(map(hex, row)) for row in result.tolist()))
        print("end", flush=True)


if __name__ == "__main__":
    serve({"right": right, "wrong": wrong}[sys.argv[1]])
