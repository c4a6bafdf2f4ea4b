"""The backend that the stored reports are of. It gives the model's answers, but loses -0."""

import os
import signal

import numpy as np

import fpconform


def backend(case, x, **operands):
    if "scale" in operands and operands["scale"][0] == 254 and os.environ.get("INTERRUPT"):
        os.kill(os.getppid(), signal.SIGINT)
        signal.pause()
    target = f"{case.dst}.toml" if case.dst == "acme_e3m3" else case.dst
    profile = "acme.toml" if case.profile == "acme" else case.profile
    options = {"profile": profile, "scale_format": case.scale_format}
    bits = fpconform.expected(case.op, case.src, target, x, **options, **operands).bits
    return np.where(x == 0x8000, 0, bits)
