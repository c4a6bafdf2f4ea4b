"""Python backends for toy.pack. They do not import fpconform."""

import ml_dtypes
import numpy as np

LARGEST = 57344
ONE = 0x3C00


def narrow(case, bits):
    values = bits.view(np.float16)
    with np.errstate(all="ignore"):
        if case.saturates:
            values = np.where(np.isinf(values), values, np.clip(values, -LARGEST, LARGEST))
        return values.astype(ml_dtypes.float8_e5m2).view(np.uint8).astype(np.uint32)


def right(case, x, y):
    return narrow(case, x) | narrow(case, y) << 8


def wrong(case, x, y):
    """Its high byte is one too large where y is 1."""
    return right(case, x, y) + np.uint32(0x100) * (y == ONE)
