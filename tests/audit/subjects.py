"""Backends to audit. None declares a profile unless it says so."""

import os
import time

import numpy as np

import fpconform
from fpconform.model.format_file import find_format


def with_freedom_used(want, target, seed=0):
    """Answers that vary wherever the expectation lets them."""
    random = np.random.default_rng(seed)
    junk = random.integers(0, 1 << target.bits, want.bits.shape, target.dtype)
    mask, low, high = target.nans
    nans = random.integers(low, max(low, high), junk.shape, target.dtype, endpoint=True)
    nans |= junk & ~target.dtype.type(mask)
    either = np.where(junk & 1, want.bits, want.other)
    other_zero = want.bits ^ target.dtype.type(target.sign_mask)
    ends = np.where(junk & 2 == 0, either, np.where(want.other, either, other_zero))
    ends = np.where(want.bits & target.magnitude_mask, either, ends)
    return np.choose(want.match, [want.bits, nans, junk, either, ends])


def answer(profile, case, x, operands):
    if case.op not in ("extf", "truncf", "convert", "scaling_extf", "scaling_truncf"):
        raise NotImplementedError
    want = fpconform.expected(
        case.op,
        case.src,
        case.dst,
        x,
        profile=profile,
        rounding=case.rounding,
        scale_format=case.scale_format or None,
        **operands,
    )
    return with_freedom_used(want, find_format(case.dst))


def like_torch(case, x, **operands):
    return answer("torch", case, x, operands)


def ocp(case, x, **operands):
    return answer("ocp", case, x, operands)


def late_overflow(case, x, **operands):
    """Gives 448 from 464 to 470, and from 510.25 to 513.5, on the positive side only."""
    got = ocp(case, x, **operands)
    if (case.op, case.src, case.dst) == ("truncf", "f32", "f8E4M3FN"):
        value = x.view(np.float32)
        got[((value > 464) & (value <= 470)) | ((value >= 510.25) & (value < 513.5))] = 0x7E
    return got


def finite_when_directed(case, x, **operands):
    """Takes Inf for a large number, which rounding toward zero then keeps finite."""
    if (case.op, case.src, case.rounding) == ("truncf", "f32", "toward_zero"):
        x = np.where(x & 0x7FFFFFFF == 0x7F800000, x - 1, x)
    return ocp(case, x, **operands)


def nearest_only(case, x, **operands):
    if case.rounding != "nearest_even":
        raise NotImplementedError
    return ignores_the_rounding(case, x, **operands)


def ignores_the_rounding(case, x, **operands):
    if (case.op, case.src, case.dst) != ("truncf", "f32", "f8E4M3FN"):
        raise NotImplementedError
    return fpconform.expected(case.op, case.src, case.dst, x).bits


def wrapping(case, x, **operands):
    """Overflows to codes that no policy would give."""
    if (case.op, case.src, case.dst) != ("truncf", "f32", "f8E4M3FN"):
        raise NotImplementedError
    value = np.abs(x.view(np.float32))
    wrapped = (x >> 20).astype(np.uint8) & 0x3F
    return np.where((value > 464) & np.isfinite(value), wrapped, ocp(case, x, **operands))


def by_name(case, x, **operands):
    return answer("ocp-sat" if case.profile.endswith("-sat") else "ocp", case, x, operands)


by_name.profile = ["ocp", "ocp-sat", "onnx-19-nosat"]


def crashes_on_scales(case, x, **operands):
    if case.op == "scaling_extf" and operands["scale"][0] == 255:
        os._exit(7)
    return ocp(case, x, **operands)


def hangs_on_seeds(case, x, **operands):
    if "seed" in operands:
        time.sleep(60)
    return ocp(case, x, **operands)


def declines(case, x, **operands):
    raise NotImplementedError("nothing at all")
