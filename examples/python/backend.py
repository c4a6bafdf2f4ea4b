"""f16 to f8E5M2, which is the top byte of an f16."""

import numpy as np


def backend(case, x, **operands):
    if (case.op, case.src, case.dst, case.rounding) != ("truncf", "f16", "f8E5M2", "nearest_even"):
        raise NotImplementedError
    if case.profile not in ("ocp", "acme-npu"):
        raise NotImplementedError(f"no mode for the profile {case.profile}")

    magnitude = x & 0x7FFF
    code = (magnitude + 0x7F + (magnitude >> 8 & 1)) >> 8
    if case.profile == "acme-npu":  # See ../profile/acme-npu.toml.
        code[(code == 0x7C) & (magnitude < 0x7C00)] = 0x7B
    code[magnitude > 0x7C00] = 0x7E
    return (x >> 8 & 0x80 | code).astype(np.uint8)
