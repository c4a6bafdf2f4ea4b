"""The cases of the matrix products, and their calls as real numbers."""

from types import SimpleNamespace

import numpy as np

from fpconform.catalog.registry import build_table
from fpconform.catalog.selection import Selection
from fpconform.harness.answers import reshape, take
from fpconform.model.profiles.profile import OCP
from fpconform.vectors.coverage import Coverage
from fpconform_runners.ml_dtypes_backend import TYPES

CASES = {each.case.id: each.case for each in Selection(op=("*dot",)).cases([OCP])}

_LATER = (Selection(op=("fp8.dot.*",)), Selection(op=("dot",), dst=("f8E4M3FN", "f8E5M2")))
EVERY_CASE = CASES | {each.case.id: each.case for later in _LATER for each in later.cases([OCP])}
"""Also those with f32 scales, and some with FP8 results."""


def case_id(op, src, src2=None, dst="f32"):
    return f"{op}-{src}-{dst}-ocp-nearest_even-y_{src2 or src}"


def table(name, coverage="exhaustive"):
    return build_table(EVERY_CASE[name], Coverage(coverage))


def reals(codes, name):
    with np.errstate(invalid="ignore"):
        return codes.view(TYPES[name]).astype(np.float64)


def scaled(case, operands):
    """The values of x and y, by ml_dtypes. f64 holds an element times its scale."""
    for name, scale, source in (("x", "scale", case.source), ("y", "y_scale", case.second_source)):
        values = reals(operands[name], source.name)
        if scale in operands:
            scales = reals(operands[scale], case.scale_format.name)
            values *= scales.repeat(case.operation.block, axis=1)
        yield values


def products(name, coverage="exhaustive"):
    """Each call of a table, with its answers as a matrix."""
    whole = table(name, coverage)
    return [
        SimpleNamespace(
            **call._asdict(), answer=reshape(take(whole.answer, call.places), call.shape[:2])
        )
        for call in whole.calls
    ]
