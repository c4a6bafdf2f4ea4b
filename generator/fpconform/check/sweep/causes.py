"""Diagnoses a finished sweep from its listed intervals, which do not depend on how it was run."""

from dataclasses import replace

import numpy as np

from fpconform.check.annotation import after_verdict, diagnose, with_diagnosis, with_errors
from fpconform.check.failure import Failure
from fpconform.check.results import Result
from fpconform.check.sweep.combine import first_place
from fpconform.check.symptoms import LEADING
from fpconform.diagnosis.patterns.magnitudes import Distance, distances
from fpconform.harness.arrays import Bits, thin
from fpconform.model.cases import Case
from fpconform.model.policy.choices import ScaleUse
from fpconform.vectors.coverage import Coverage
from fpconform.vectors.inputs import element_inputs
from fpconform.vectors.sweeps import SCALE_PLACE, scale_operand, swept_scales
from fpconform.vectors.table import Table

_POINTS_PER_INTERVAL = 6
_SCALES_PROBED = 4


def with_causes(result: Result, case: Case) -> Result:
    """`result` must be whole, since an input in no interval counts as right."""
    if result.broke or not (result.failures and case.sweep and swept_scales(result.coverage)):
        return result
    errors: list[str] = []
    with after_verdict(errors):
        result = replace(result, failures=_diagnosed(result, case))
    return with_errors(result, errors)


def _diagnosed(result: Result, case: Case) -> tuple[Failure, ...]:
    # A place is an input with its scale's bits above it. Failures are sorted by place.
    failures = result.failures
    first = np.array(list(map(first_place, failures)), np.uint64)
    last = first + np.array([failure.count - 1 for failure in failures], np.uint64)
    points = np.arange(_POINTS_PER_INTERVAL, dtype=np.uint64)
    inside = first[:, None] + (last - first)[:, None] * points // (_POINTS_PER_INTERVAL - 1)
    before = first[first.astype(case.source.dtype) != 0] - 1
    after = last[~last.astype(case.source.dtype) != 0] + 1
    places = np.unique(np.concatenate([inside.ravel(), before, after, *_probes(case, result)]))
    if result.truncated:  # Past the leading intervals, only the listed ones are known.
        places = np.union1d(places[places <= last[:LEADING][-1]], inside)

    operands = {"x": places.astype(case.source.dtype)}
    if case.conversion.is_scaled:
        operands["scale"] = (places >> SCALE_PLACE).astype(case.scale_format.dtype)
    table = Table(case, Coverage.EXHAUSTIVE, operands, case.evaluate(operands))
    numbers = np.searchsorted(first, places, side="right")
    numbers[places > last[numbers - 1]] = 0
    answers = np.array([failure.got.bits for failure in failures], case.target.dtype)
    got = np.where(numbers != 0, answers[numbers - 1], table.answer.bits)
    diagnoses = diagnose(table, got, numbers, range(1, len(first) + 1))
    are_extreme = (distances(table, numbers) == Distance.EXTREME).tolist()
    return tuple(
        replace(with_diagnosis(failure, diagnosis), extreme=extreme)
        for failure, diagnosis, extreme in zip(failures, diagnoses, are_extreme, strict=True)
    )


def _probes(case: Case, result: Result) -> list[Bits]:
    """The places that are likeliest to refute a wrong hypothesis."""
    unscaled = replace(case.conversion, scale_use=ScaleUse.NONE)
    x = element_inputs(unscaled, Coverage.EXHAUSTIVE)["x"].astype(np.uint64)
    if not (case.sweep and case.conversion.is_scaled):
        return [x]
    swept = {scale_operand(case, scale): scale for scale in swept_scales(result.coverage)}
    failing = sorted(
        {failure.operands["scale"][0].bits for failure in result.failures} & set(swept)
    )
    some_failing = thin(np.array(failing), _SCALES_PROBED).tolist()
    some_swept = thin(np.array(list(swept)), _SCALES_PROBED).tolist()
    places = []
    for bits in {*some_failing, *some_swept}:
        steps = case.sweep.steps(swept[bits])
        places.append(np.concatenate([x, steps.first, steps.last]) | bits << SCALE_PLACE)
    return places
