"""The casts of one code into another, which belong to no one vendor."""

from collections.abc import Iterator
from itertools import product

from fpconform.diagnosis.causes import by_hypotheses
from fpconform.diagnosis.elements import conversion_faults
from fpconform.diagnosis.flags import flag_faults
from fpconform.diagnosis.integers import integer_faults, integer_flag_faults
from fpconform.families import Family, SwitchProbe
from fpconform.harness.arrays import Operands
from fpconform.mlir.arith import ARITH_CASTS
from fpconform.model.cases import Case, plain_case
from fpconform.model.elementwise import (
    ELEMENTWISE,
    FLAGS_OF,
    FPTOSI,
    FPTOUI,
    INTEGER_CASTS,
    INTEGER_FLAGS_OF,
)
from fpconform.model.formats import INTEGERS as INTEGER_FORMATS
from fpconform.model.formats import Format
from fpconform.model.profiles.libraries import LIBRARY_PROFILES
from fpconform.model.profiles.p3109 import P3109_PROFILES
from fpconform.model.profiles.profile import MLIR, OCP, OCP_SAT, REAL_SCALE, REAL_SCALE_SAT
from fpconform.vectors.coverage import Coverage
from fpconform.vectors.inputs import element_inputs


def _inputs(case: Case, coverage: Coverage) -> Operands:
    return element_inputs(case.conversion, coverage)


def _integer_probes(narrow: Format) -> Iterator[SwitchProbe]:
    codes = narrow.every_code()
    is_subnormal = narrow.is_subnormal(codes)
    for cast, integer in product((FPTOSI, FPTOUI), INTEGER_FORMATS):
        case = plain_case(INTEGER_FLAGS_OF[cast], narrow, integer)
        others = {"x": codes[~is_subnormal]}
        yield SwitchProbe(case, others, ("integer_inexact", "out_of_range_flags"))
        if cast is FPTOSI and is_subnormal.any():  # No cast of floats tells `used` from `always`.
            yield SwitchProbe(case, {"x": codes[is_subnormal]}, ("subnormal_flag",))


CASTS = Family(
    heading="casts",
    operations=ELEMENTWISE,
    profiles=(OCP, OCP_SAT, MLIR, REAL_SCALE, REAL_SCALE_SAT, *LIBRARY_PROFILES, *P3109_PROFILES),
    inputs=_inputs,
    diagnose=by_hypotheses(conversion_faults),
    kernel=ARITH_CASTS,
)
CAST_FLAGS = Family(
    heading="casts",
    operations=tuple(FLAGS_OF.values()),
    inputs=_inputs,
    diagnose=by_hypotheses(flag_faults),
    kernel=ARITH_CASTS,
)
INTEGERS = Family(
    heading="casts",
    operations=INTEGER_CASTS,
    inputs=_inputs,
    diagnose=by_hypotheses(integer_faults),
    kernel=ARITH_CASTS,
)
INTEGER_FLAGS = Family(
    heading="casts",
    operations=tuple(INTEGER_FLAGS_OF.values()),
    inputs=_inputs,
    switch_probes=_integer_probes,
    diagnose=by_hypotheses(integer_flag_faults),
    kernel=ARITH_CASTS,
)
