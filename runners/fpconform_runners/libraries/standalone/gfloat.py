"""gfloat's array functions and its block scale, from raw bits to raw bits."""

from functools import cache
from typing import Any

import gfloat
import numpy as np
from gfloat import formats

FormatName = str | tuple[int, int, str, str]  # P3109: width, precision, signedness and domain.


@cache
def format_info(name: FormatName) -> Any:
    if isinstance(name, str):
        return getattr(formats, f"format_info_{name}")
    width, precision, signedness, domain = name
    kind = gfloat.Signedness[signedness], gfloat.Domain[domain]
    return formats.format_info_p3109(width, precision, *kind)


def encode(values: np.ndarray, target: FormatName, rounding: str, saturate: bool) -> np.ndarray:
    info = format_info(target)
    if not info.num_nans:
        # gfloat raises for NaN and for unsaturated overflow here. Its profiles leave NaN open.
        values, saturate = np.where(np.isnan(values), 0, values), True
    rounded = gfloat.round_ndarray(info, values, gfloat.RoundMode[rounding], saturate)
    # A value that it cannot encode gives a number that is no code. Its low bits show the fault.
    codes: np.ndarray = gfloat.encode_ndarray(info, rounded) & np.uint64((1 << info.k) - 1)
    return codes.astype(f"u{(info.k + 7) // 8}")


def cast(
    x: np.ndarray, source: FormatName, target: FormatName, rounding: str, saturate: bool
) -> np.ndarray:
    with np.errstate(all="ignore"):
        values = gfloat.decode_ndarray(format_info(source), x.astype(np.uint64))
        return encode(values, target, rounding, saturate)


def block_scale(x: np.ndarray, source: FormatName, element: FormatName) -> np.ndarray:
    with np.errstate(all="ignore"):
        blocks = gfloat.decode_ndarray(format_info(source), x.astype(np.uint64))
        scales = [gfloat.compute_scale_amax(format_info(element).emax, block) for block in blocks]
        return encode(np.array(scales), "ocp_e8m0", "TiesToEven", saturate=False)
