"""The call to gfloat for a case."""

from itertools import product

from fpconform_runners.common.cases import Case, require_cast, require_rounding
from fpconform_runners.libraries.call import STANDALONE, LibraryCall, reproducing


def _p3109_formats() -> dict[str, tuple[int, int, str, str]]:
    """By fpconform's name, the parameters from which gfloat makes each format."""
    formats = {}
    for width, signedness in product((4, 6, 8), ("Signed", "Unsigned")):
        most_precision = width - 1 if signedness == "Signed" else width
        for precision, domain in product(range(1, most_precision + 1), ("Extended", "Finite")):
            name = f"binary{width}p{precision}{signedness[0]}{domain[0]}".lower()
            formats[name] = (width, precision, signedness, domain)
    return formats


_P3109 = _p3109_formats()
FORMATS = {
    "f4E2M1FN": "ocp_e2m1",
    "f6E2M3FN": "ocp_e2m3",
    "f6E3M2FN": "ocp_e3m2",
    "f8E5M2": "ocp_e5m2",
    "f8E4M3FN": "ocp_e4m3",
    "f8E8M0FNU": "ocp_e8m0",
    "f16": "binary16",
    "bf16": "bfloat16",
    "f32": "binary32",
    "f64": "binary64",
    **_P3109,
}
ROUNDINGS = {
    "nearest_even": "TiesToEven",
    "nearest_away": "TiesToAway",
    "toward_zero": "TowardZero",
    "upward": "TowardPositive",
    "downward": "TowardNegative",
}


def call_for(case: Case) -> LibraryCall:
    if case.op == "mx.scale.floor":
        formats = {"source": FORMATS[case.src], "element": FORMATS[case.dst]}
        return LibraryCall(f"{STANDALONE}.gfloat", "block_scale", formats)
    require_cast("gfloat", case, FORMATS)
    require_rounding("gfloat", case, ROUNDINGS)
    if _saturates_and_keeps_infinity(case):
        raise NotImplementedError("gfloat cannot saturate and keep Inf")
    arguments = {
        "source": FORMATS[case.src],
        "target": FORMATS[case.dst],
        "rounding": ROUNDINGS[case.rounding],
        "saturate": case.saturates,
    }
    return LibraryCall(f"{STANDALONE}.gfloat", "cast", arguments)


def _saturates_and_keeps_infinity(case: Case) -> bool:
    # Into a format without Inf, no switch tells P3109's SatPropagate from its SatFinite.
    if case.profile == "p3109-draft-satpropagate":
        return True
    has_infinity = case.dst == "f8E5M2" or (case.dst in _P3109 and case.dst.endswith("e"))
    return has_infinity and case.saturates and case.settings["infinity"] == "ieee"


reproducer = reproducing(call_for)
