"""A whole product as a unit computes it: steps of `dot.accumulate` chained along K."""

from dataclasses import dataclass, replace

import numpy as np

from fpconform.families.dot.accumulate.operations import STEPS
from fpconform.families.dot.accumulate.switches import UnitSwitches
from fpconform.families.dot.probing.product import RowCodes
from fpconform.harness.arrays import Bits, Reals
from fpconform.model.cases import Case
from fpconform.model.conversion import Conversion
from fpconform.model.decimals import floats
from fpconform.model.exact import decode
from fpconform.model.formats import F32
from fpconform.model.policy import Policy
from fpconform.model.profiles.profile import OCP
from fpconform.model.rounding import Rounding

(_STEP,) = (operation for operation in STEPS if not operation.has_scales)


@dataclass(frozen=True)
class Unit:
    step: UnitSwitches
    """The switches of a step, of which `dot_group` is ignored."""

    group: int | None
    """The terms of a step. None if all of K is one step."""

    promotion: int | None

    def sums(self, case: Case, rows: RowCodes) -> Reals:
        """The values of the unit's results, narrowed to the case's target by nearest even."""
        length = rows.x.shape[1]
        group, span = self.group or length, self.promotion or length
        profile = OCP.with_switches(replace(self.step, dot_group=group))
        rounding, scales = self.step.dot_rounding, _STEP.scale_formats[0]
        step = Case(_STEP, case.source, F32, profile, rounding, scales, 0, case.source)
        total = np.zeros(len(rows.x), np.float32)
        for start in np.unique(np.flatnonzero(rows.x.any(axis=0)) // span) * span:
            x, y = (codes[:, start : start + span] for codes in rows)
            total += _chained(step, group, x, y).view(np.float32)
        bits = total.view(np.uint32)
        if case.target != F32:
            bits = Conversion(F32, case.target, Policy(), Rounding.NEAREST_EVEN)(bits).bits
        return floats(decode(case.target, bits))


def _chained(step: Case, group: int, x: Bits, y: Bits) -> Bits:
    # A step of zeros may still cut the addend, but a second one changes nothing.
    used = np.flatnonzero(x.any(axis=0)) // group * group
    starts = np.union1d(used, used + group)
    addend = np.zeros(len(x), F32.dtype)
    for start in starts[starts < x.shape[1]]:
        terms = np.s_[:, start : start + group]
        addend = step.evaluate({"x": x[terms], "y": y[terms], "addend": addend}).bits
    return addend
