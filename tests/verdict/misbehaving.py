"""A backend for f16 to FP8 that misbehaves as $FAULT says. misbehaving.c is its twin."""

import atexit
import os

import ml_dtypes
import numpy as np

TYPES = {"f8E4M3FN": ml_dtypes.float8_e4m3fn, "f8E5M2": ml_dtypes.float8_e5m2}

if os.environ.get("FAULT") == "exits at the start":
    os._exit(0)
if os.environ.get("FAULT") == "is wrong and exits at the end":
    atexit.register(os._exit, 0)


def backend(case, x):
    fault, is_first_call = os.environ["FAULT"], len(x) == 1 and not x[0]
    is_second_case = case.dst == "f8E5M2"
    with np.errstate(all="ignore"):
        out = x.view(np.float16).astype(TYPES[case.dst]).view(np.uint8)
    if fault == "declines everything":
        raise NotImplementedError
    if not is_second_case:
        return out
    if fault == "loses support" or (fault == "declines NaN" and (x & 0x7FFF > 0x7C00).any()):
        raise NotImplementedError
    if fault == "exits when asked" or (fault == "exits in a call" and not is_first_call):
        os._exit(0)
    if "is wrong" in fault and is_first_call == ("when asked" in fault):
        out[x == 0] = 1
    if "raises" in fault and not is_first_call:
        raise RuntimeError("busy" if "otherwise" not in fault else "gone")
    if fault == "is wrong and fails later" and len(x) == 63:
        raise RuntimeError("busy")
    if fault == "answers nothing":
        return None
    if fault.startswith("damages"):
        _, bits, flip = fault.split()
        out[x == int(bits)] ^= int(flip)
    return out
