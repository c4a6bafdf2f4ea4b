"""Quick backends for whole sweeps of f32 to f4E2M1FN, whose answers change 16 times in all."""

import os
import subprocess
import time
from pathlib import Path

import ml_dtypes
import numpy as np

import fpconform

CASE = ("--op", "truncf", "--src", "f32", "--dst", "f4E2M1FN", "--sweep")
F16_CASE = ("--op", "truncf", "--src", "f16", "--dst", "f4E2M1FN", "--sweep")
FAULT = range(0x43FFFFF0, 0x48000010)  # All give +6. It crosses calls and parts.


def cast(x):
    with np.errstate(all="ignore"):
        return x.view(np.float32).astype(ml_dtypes.float4_e2m1fn).view(np.uint8)


def is_swept(x):
    """A table's inputs are not consecutive."""
    return len(x) > 1 and int(x[-1]) - int(x[0]) == len(x) - 1 > 1000


def model(case, x, **operands):
    return fpconform.expected(case.op, case.src, case.dst, x, **operands).bits


def quick(case, x):
    if not is_swept(x):
        return cast(x)
    ends = cast(x[[0, -1]])
    return np.full(len(x), ends[0]) if ends[0] == ends[1] else cast(x)


def faulty(case, x):
    answer = quick(case, x)
    if not is_swept(x):
        return answer
    start = int(x[0])
    answer[max(FAULT.start - start, 0) : max(FAULT.stop - start, 0)] = 0x3
    return answer


def faulty_f16(case, x):
    """Wrong on either side of 2, where a part of 2^14 inputs ends."""
    with np.errstate(all="ignore"):
        answer = cast(x.view(np.float16).astype(np.float32))
    answer[(x >= 0x3FF0) & (x < 0x4010)] = 0x3
    return answer


def gated(case, x):
    """Logs each part that it starts. From the 20th it waits, with a child, for the file `go`."""
    folder, start = Path(os.environ["GATE"]), int(x[0])
    if start % 2**26 == 0 and is_swept(x):
        with (folder / "parts").open("a") as log:
            print(start >> 26, file=log)
        if start >> 26 >= 20 and not (folder / "go").exists():
            child = subprocess.Popen(["sleep", "600"])
            (folder / f"waiting-{os.getppid()}-{os.getpid()}-{child.pid}").touch()
            while not (folder / "go").exists():
                time.sleep(0.05)
    return faulty(case, x)


def crashes_late(case, x):
    if is_swept(x) and x[0] >= 2**27:
        os.abort()
    return quick(case, x)


def noisy(case, x, **operands):
    return (x % 7).astype(np.uint8)
