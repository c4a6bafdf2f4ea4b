"""Answers misbehaving.toml, and misbehaves as $FAULT says. misbehaving.c is its twin."""

import atexit
import os

import ml_dtypes
import numpy as np

TYPES = {"f8E4M3FN": ml_dtypes.float8_e4m3fn, "f8E5M2": ml_dtypes.float8_e5m2}

if os.environ.get("FAULT") == "exits at the start":
    os._exit(0)
if os.environ.get("FAULT") == "is wrong and exits at the end":
    atexit.register(os._exit, 0)


def stochastic(fault, x, seed):
    dropped, noise = x & 0xFF, seed >> 24
    away = noise < dropped
    if fault == "rounds away when it should not":
        away = (noise >= dropped) & (dropped != 0)
    if fault == "rounds only ties at random":
        away = np.where(dropped == 0x80, away, dropped > 0x80)
    if fault == "rounds negatives less often":
        away &= (x < 0x8000) | (seed % 2 == 0)
    is_nan = x & 0x7FFF > 0x7C00
    return np.where(is_nan, 0x7E, (x >> 8) + away).astype(np.uint8)


def quantise(fault, x):
    with np.errstate(all="ignore"):
        values = x.view(np.float16).astype(float)
        amax = abs(values).max(axis=1, keepdims=True)
        scale = np.where(np.isfinite(amax) & (amax > 0), np.frexp(amax)[1] + 124, 0)
        codes = np.ldexp(values, 127 - scale).astype(ml_dtypes.float4_e2m1fn).view(np.uint8)
    if fault == "gives zeros a NaN scale":
        scale[amax == 0] = 0xFF
    if "scales" in fault:
        codes = np.where((amax > 0) & ("junk" in fault), 5, codes)
        scale += 1
    return np.hstack([scale, codes]).astype(np.uint8)


def multiply(fault, x, y):
    if "declines a shape" in fault and len(x) != len(y):
        raise NotImplementedError
    with np.errstate(all="ignore"):
        first, second = (each.view(TYPES["f8E4M3FN"]).astype(float) for each in (x, y))
        return (first @ second.T).astype(np.float32)


def backend(case, x, seed=None, y=None):
    fault, is_first_call = os.environ["FAULT"], len(x) == 1 and not x.any()
    if fault == "declines everything":
        raise NotImplementedError
    if seed is not None:
        return stochastic(fault, x, seed)
    if y is not None:
        return multiply(fault, x, y)
    if case.op == "mx.encode.floor":
        return quantise(fault, x)
    is_second_case = case.dst == "f8E5M2"
    with np.errstate(all="ignore"):
        out = x.view(np.float16).astype(TYPES[case.dst]).view(np.uint8)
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
    if fault == "is off in one lane":
        out[19::32] ^= len(x) % 2 == 0 and len(x) % 1024 != 0
    if fault == "answers nothing":
        return None
    if fault.startswith("damages"):
        _, bits, flip = fault.split()
        out[x == int(bits)] ^= int(flip)
    return out
