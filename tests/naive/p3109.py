"""The formats and saturation modes of the P3109 draft."""

import naive
from naive import INF, NAN

MODES = ("p3109-draft", "p3109-draft-satfinite", "p3109-draft-satpropagate")
FORMATS = [
    naive.Format(
        f"binary{width}p{precision}{'s' if signed else 'u'}{'e' if extended else 'f'}",
        exponent_bits=width - signed - (precision - 1),
        mantissa_bits=precision - 1,
        bias=2 ** (width - precision - signed),
        inf=extended,
        nan="negative_zero" if signed else "all_ones",
        signed=signed,
    )
    for width in (4, 6, 8)
    for signed in (True, False)
    for precision in range(1, width + 1 - signed)
    for extended in (True, False)
]


def project(format, number, mode, rounding):
    negative, size = number
    if size is NAN:
        return NAN
    if negative and not format.signed:
        if mode != "p3109-draft" or (size is not INF and rounding in ("toward_zero", "upward")):
            return 0
        mirrored = "upward" if rounding == "downward" else rounding
        return 0 if naive.encode(format, naive.Number(False, size), "ocp", mirrored) == 0 else NAN
    if mode == "p3109-draft":
        return naive.encode(format, number, "ocp" if format.inf else "ocp-sat", rounding)
    keeps_infinity = mode.endswith("propagate") and size is INF and format.inf
    return naive.encode(format, number, "ocp" if keeps_infinity else "ocp-sat", rounding)
