"""Opens the records of release 0.2.0.

A record names its calls by a digest of their inputs and answers, and its replays were chosen by
those answers. That release had no match `within`, no rounded sums and no trials of stochastic
rounding.
"""

from dataclasses import dataclass, replace

import numpy as np

from fpconform.harness.answers import Expected, Match
from fpconform.harness.arrays import Operands
from fpconform.harness.replay import ReplayPlan
from fpconform.model.cases import Case
from fpconform.model.decimals import floats
from fpconform.model.encode import encode
from fpconform.model.exact import decode, from_integers, over, unknown_where
from fpconform.model.formats import F32
from fpconform.model.policy import Policy
from fpconform.model.policy.choices import EITHER_SIGN
from fpconform.model.profiles.profile import OCP
from fpconform.model.rounding import Rounding
from fpconform.model.tolerance import or_else
from fpconform.render.c.record import calls_digest
from fpconform.vectors.table import Table

_NVFP4_LARGEST = 448 * 6


@dataclass(frozen=True, eq=False, kw_only=True)
class _Replanned(Table):
    plan: ReplayPlan

    @property
    def replay(self) -> ReplayPlan:
        return self.plan


def from_second_release(table: Table, digest: str) -> Table | None:
    """Today's answers with that release's calls, if the record is of those."""
    if calls_digest(released := as_released(table)) != digest:
        return None
    return _with_calls(table, released.replay)


def as_released(table: Table) -> Table:
    """The table with the answers and the calls that release 0.2.0 had."""
    if table.shapes:
        return replace(table, answer=_exact_sums(table))
    released = replace(table, answer=_released_answers(table.case, table.operands))
    return _with_calls(released, replace(released.replay, trials=None))


def _with_calls(table: Table, plan: ReplayPlan) -> Table:
    parts = (table.case, table.coverage, table.operands, table.answer, table.shapes)
    return _Replanned(*parts, plan=plan)


def _exact_sums(table: Table) -> Expected:
    """A product had an answer only where its result held the exact sum, as f32 always does."""
    case, answer = table.case, table.answer
    if not case.second_source:
        return answer
    in_f32 = Table.of(
        replace(case, target=F32), table.coverage, [[call.operands for call in table.calls]]
    )
    is_rounded = floats(decode(case.target, answer.bits)) != floats(decode(F32, in_f32.answer.bits))
    is_rounded &= (answer.match == Match.EXACT.value) & (in_f32.answer.match == Match.EXACT.value)
    kept = ~is_rounded & (answer.match != Match.WITHIN.value)
    match = np.where(kept, answer.match, np.uint8(Match.UNSPECIFIED))
    return Expected(answer.bits * kept, match, answer.other * kept)


def _released_answers(case: Case, operands: Operands) -> Expected:
    profile = replace(case.profile, source_overrides={})  # A format's table was for its results.
    policy = replace(case, profile=profile).policy
    if case.operation.name.startswith("nvfp4."):  # It obeyed only its family's switches.
        profile = replace(OCP, name=profile.name, policy=Policy(of_families=policy.of_families))
    elif policy.signed_zero == EITHER_SIGN:
        profile = profile.extend(profile.name, profile.source, signed_zero=True)
    case_then = replace(case, profile=profile)
    if case.operation.name.startswith("scaling_"):  # A real-valued scale had no allowance.
        conversion = case_then.conversion
        return conversion.encode(conversion.value(operands["x"], operands["scale"]))
    answer = case_then.evaluate(operands)
    within = answer.match == Match.WITHIN.value
    if case.operation.name == "nvfp4.tensor_scale":
        neighbours = _neighbours_of_tensor_scales(case, operands)
        for ours, theirs in zip(vars(answer).values(), vars(neighbours).values(), strict=True):
            ours[within] = theirs[within]
    else:
        answer.bits[within], answer.match[within], answer.other[within] = 0, Match.UNSPECIFIED, 0
    return answer


def _neighbours_of_tensor_scales(case: Case, operands: Operands) -> Expected:
    maxima = case.element_operands(operands)["x"]
    divisor = from_integers(np.full(len(maxima), _NVFP4_LARGEST), np.zeros(len(maxima), np.int64))
    quotient = unknown_where(over(decode(case.source, maxima), divisor), maxima == 0)
    answer = encode(quotient, F32, Policy(), Rounding.NEAREST_EVEN)
    for rounding in (Rounding.DOWNWARD, Rounding.UPWARD):
        answer = or_else(answer, encode(quotient, F32, Policy(), rounding))
    return answer
