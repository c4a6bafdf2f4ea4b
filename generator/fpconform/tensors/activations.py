"""A product's x in a wide format, as a weight-only kernel takes it."""

import numpy as np

from fpconform.harness.arrays import Bits, Mask, Operands, Reals
from fpconform.harness.shapes import spread
from fpconform.model.cases import Case
from fpconform.model.conversion import Conversion
from fpconform.model.decimals import floats
from fpconform.model.exact import decode
from fpconform.model.formats import F64, Format
from fpconform.model.policy import Policy


def dequantised(case: Case, operands: Operands, wide: Format) -> tuple[Bits, Mask]:
    """x times its scales, and the rows in which `wide` does not hold that exactly."""
    x = operands["x"]
    values = _values(case.source, case.source.every_code())[x]
    if "scale" in operands:
        scales = _values(case.scale_format, operands["scale"])
        with np.errstate(invalid="ignore"):
            values *= spread(scales, case.layout.operands["scale"].axes, x.shape)
    codes = Conversion(F64, wide, Policy())(values.ravel().view(np.uint64)).bits.reshape(x.shape)
    is_inexact = (_values(wide, codes) != values) & ~np.isnan(values)
    return codes, np.asarray(is_inexact.any(axis=1))


def _values(source: Format, codes: Bits) -> Reals:
    return floats(decode(source, codes.ravel())).reshape(codes.shape)
