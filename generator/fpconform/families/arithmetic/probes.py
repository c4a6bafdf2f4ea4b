"""The calls from which `audit` infers the family's switches."""

from collections.abc import Iterator

import numpy as np

from fpconform.families import SwitchProbe
from fpconform.families.arithmetic.inputs import special_codes
from fpconform.families.arithmetic.lookup import every_pair
from fpconform.families.arithmetic.operations import MATH, PICKED, ROUNDED
from fpconform.model.cases import plain_case
from fpconform.model.formats import Format


def switch_probes(narrow: Format) -> Iterator[SwitchProbe]:
    codes = narrow.every_code()
    of_math = ("math_accuracy",) if narrow.has_nan else ("math_accuracy", "pole")
    for function in MATH.values():
        yield SwitchProbe(plain_case(function, narrow, narrow), {"x": codes}, of_math)
    if not narrow.has_nan:
        zeros = np.array([0, narrow.negative_zero], narrow.dtype)
        by_zero = {"x": np.tile(codes, len(zeros)), "y": zeros.repeat(len(codes))}
        yield SwitchProbe(plain_case(ROUNDED["divf"], narrow, narrow), by_zero, ("pole",))
    of_minnum = ("minnum_signalling", "minnum_zeros")
    for name in ("minnumf", "maxnumf"):
        pairs = every_pair(special_codes(narrow))
        yield SwitchProbe(plain_case(PICKED[name], narrow, narrow), pairs, of_minnum)
