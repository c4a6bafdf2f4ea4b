"""Backends with a fault at a known place, for the pictures to find."""

import numpy as np

from fpconform_runners.ml_dtypes_backend import backend as right

MARKUP = '<img src="planted.png" onerror="document.title=1"></p><script>document.title=1</script>'
CELLS = {(0x00, 0x3), (0x7F, 0x9), (0xC8, 0xE)}
"""Scales and codes."""


def in_places(case, x, **operands):
    got = right(case, x, **operands).copy()
    if case.op == "scaling_extf":
        for scale, code in CELLS:
            got[(operands["scale"] == scale) & (x == code)] ^= 1
    elif case.op == "truncf":
        got[(x >= 0x3C00) & (x < 0x4000)] = 0x7F  # The f16 values in [1, 2) give NaN.
    elif case.op == "scaling_truncf":
        got[(operands["scale"] >= 0x80) & (got == 0x38)] = 0x40  # 2 for 1.
    return got


def scrambled(case, x, **operands):
    """Wrong almost everywhere, with no pattern, and whatever the call."""
    mixed = x.astype(np.uint32) * 40503 + operands.get("scale", np.uint8(0)).astype(np.uint32)
    mixed = (mixed ^ mixed >> 7) * np.uint32(2654435761)
    return (mixed >> 24).astype(right(case, x, **operands).dtype)


def in_every_state(case, x, **operands):
    if case.dst == "f6E2M3FN":
        raise NotImplementedError(MARKUP)
    if case.dst == "f6E3M2FN":
        raise RuntimeError(MARKUP)
    if case.dst == "f4E2M1FN":
        return right(case, x, **operands)
    return in_places(case, x, **operands)


in_every_state.note = MARKUP
