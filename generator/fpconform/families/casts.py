"""The casts of one code into another, which belong to no one vendor."""

from fpconform.diagnosis.causes import by_hypotheses
from fpconform.diagnosis.elements import conversion_faults
from fpconform.diagnosis.flags import flag_faults
from fpconform.diagnosis.integers import integer_faults
from fpconform.families import Family
from fpconform.harness.arrays import Operands
from fpconform.mlir.arith import ARITH_CASTS
from fpconform.model.cases import Case
from fpconform.model.elementwise import ELEMENTWISE, FLAGS_OF, INTEGER_CASTS
from fpconform.model.profiles.libraries import LIBRARY_PROFILES
from fpconform.model.profiles.p3109 import P3109_PROFILES
from fpconform.model.profiles.profile import MLIR, OCP, OCP_SAT, REAL_SCALE, REAL_SCALE_SAT
from fpconform.vectors.coverage import Coverage
from fpconform.vectors.inputs import element_inputs


def _inputs(case: Case, coverage: Coverage) -> Operands:
    return element_inputs(case.conversion, coverage)


CASTS = Family(
    operations=ELEMENTWISE,
    profiles=(OCP, OCP_SAT, MLIR, REAL_SCALE, REAL_SCALE_SAT, *LIBRARY_PROFILES, *P3109_PROFILES),
    inputs=_inputs,
    diagnose=by_hypotheses(conversion_faults),
    kernel=ARITH_CASTS,
)
CAST_FLAGS = Family(
    operations=tuple(FLAGS_OF.values()),
    inputs=_inputs,
    diagnose=by_hypotheses(flag_faults),
    kernel=ARITH_CASTS,
)
INTEGERS = Family(
    operations=INTEGER_CASTS,
    inputs=_inputs,
    diagnose=by_hypotheses(integer_faults),
    kernel=ARITH_CASTS,
)
