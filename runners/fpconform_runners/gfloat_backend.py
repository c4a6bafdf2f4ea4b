"""gfloat's array functions, for the OCP and P3109 formats, and its block scale."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from fpconform_runners.frameworks import baseline_path, needs_extra, require_cast, require_rounding

with needs_extra("gfloat"):
    import gfloat
    from gfloat import Domain, RoundMode, Signedness, formats

Bits = NDArray[Any]

P3109 = [
    formats.format_info_p3109(width, precision, signedness, domain)
    for width in (4, 6, 8)
    for signedness in Signedness
    for precision in range(1, width + (signedness is Signedness.Unsigned))
    for domain in Domain
]
FORMATS = {
    "f4E2M1FN": formats.format_info_ocp_e2m1,
    "f6E2M3FN": formats.format_info_ocp_e2m3,
    "f6E3M2FN": formats.format_info_ocp_e3m2,
    "f8E5M2": formats.format_info_ocp_e5m2,
    "f8E4M3FN": formats.format_info_ocp_e4m3,
    "f8E8M0FNU": formats.format_info_ocp_e8m0,
    "f16": formats.format_info_binary16,
    "bf16": formats.format_info_bfloat16,
    "f32": formats.format_info_binary32,
    "f64": formats.format_info_binary64,
} | {each.name.replace("p3109_k", "binary"): each for each in P3109}
ROUNDINGS = {
    "nearest_even": RoundMode.TiesToEven,
    "nearest_away": RoundMode.TiesToAway,
    "toward_zero": RoundMode.TowardZero,
    "upward": RoundMode.TowardPositive,
    "downward": RoundMode.TowardNegative,
}


def decode(name: str, x: Bits) -> Bits:
    values: Bits = gfloat.decode_ndarray(FORMATS[name], x.astype(np.uint64))
    return values


def encode(name: str, values: Bits, rounding: str = "nearest_even", saturate: bool = False) -> Bits:
    target = FORMATS[name]
    if not target.num_nans:
        # gfloat raises for NaN and for unsaturated overflow here. Its profiles leave NaN open.
        values, saturate = np.where(np.isnan(values), 0, values), True
    rounded = gfloat.round_ndarray(target, values, ROUNDINGS[rounding], saturate)
    # A value that it cannot encode gives a number that is no code. Its low bits show the fault.
    codes: Bits = gfloat.encode_ndarray(target, rounded) & np.uint64((1 << target.k) - 1)
    return codes.astype(f"u{-(-target.k // 8)}")


def block_scale(case: Any, x: Bits) -> Bits:
    top_exponent = FORMATS[case.dst].emax
    scales = [gfloat.compute_scale_amax(top_exponent, block) for block in decode(case.src, x)]
    return encode("f8E8M0FNU", np.array(scales))


def backend(case: Any, x: Bits, **operands: Bits) -> Bits:
    with np.errstate(all="ignore"):
        if case.op == "mx.scale.floor":
            return block_scale(case, x)
        require_cast("gfloat", case, FORMATS)
        require_rounding("gfloat", case, ROUNDINGS)
        if case.profile.endswith("-satpropagate"):
            raise NotImplementedError("gfloat cannot saturate and keep Inf")
        saturate = case.op != "extf" and case.profile.endswith(("-sat", "-satfinite"))
        return encode(case.dst, decode(case.src, x), case.rounding, saturate)


backend.profile = ["gfloat", "gfloat-sat"]  # type: ignore[attr-defined]
backend.baseline = baseline_path("gfloat")  # type: ignore[attr-defined]
