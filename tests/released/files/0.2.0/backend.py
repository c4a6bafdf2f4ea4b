"""The backend that the stored reports and the baseline are of. Each operation has one fault."""

import os
import signal

import numpy as np

import fpconform


def backend(case, x, y=None, **operands):
    if case.op == "scaling_truncf" and operands["scale"][0] == 254 and os.environ.get("INTERRUPT"):
        os.kill(os.getppid(), signal.SIGINT)
        signal.pause()
    if case.op == "extf":
        raise RuntimeError("no kernel")
    if case.op == "dot":
        if len(x) == 1:
            raise NotImplementedError("one row")
        return fpconform.expected(case.op, case.src, case.dst, x, y=y).bits
    options = {"rounding": case.rounding, "scale_format": case.scale_format}
    bits = fpconform.expected(case.op, case.src, case.dst, x, **options, **operands).bits
    if case.op == "mx.encode.floor":
        bits[bits[:, 0] > 100, 0] -= 1
        return bits
    # Under stochastic rounding these bits ignore the seed.
    return bits if "seed" in operands else np.where(x == 0x8000, 0, bits)
