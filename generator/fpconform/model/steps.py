"""Step tables: the answers to every input of a narrowing, as a few hundred intervals."""

from dataclasses import dataclass, replace

import numpy as np

from fpconform.harness.answers import Expected, differ, join, take
from fpconform.harness.arrays import Bits, run_starts
from fpconform.model.conversion import Conversion
from fpconform.model.formats import F8E8M0FNU
from fpconform.model.grid import UNIT_SCALE, grid_inputs, half_steps, with_neighbours, with_signs


@dataclass(frozen=True, eq=False)
class StepTable:
    """Every input from `first` to `last`, as unsigned bits, has one answer at its `scale`.

    Steps are sorted by scale and input, and cover the source's whole domain for each scale.
    Neighbouring steps have different answers or inputs of different signs.
    """

    scale: Bits
    first: Bits
    last: Bits
    answer: Expected


@dataclass(frozen=True)
class Sweep:
    """The part of an operation that judges every input by steps, computing no reference."""

    conversion: Conversion

    def scales(self, wanted: tuple[int, ...]) -> tuple[int, ...]:
        """The E8M0 scales that it runs under: (0,) if it has no scale."""
        return wanted if self.conversion.is_scaled else (0,)

    def steps(self, scale: int) -> StepTable:
        conversion = replace(self.conversion, scale_format=F8E8M0FNU)
        return step_table(conversion, np.array([scale], np.uint8) if conversion.is_scaled else None)


def step_table(conversion: Conversion, scales: Bits | None = None) -> StepTable:
    """Derive the steps of a narrowing that reads no seed, for ascending E8M0 `scales` if scaled."""
    source = conversion.source
    assert not source.is_narrow
    assert conversion.scale_format == F8E8M0FNU
    if scales is None:
        scales = np.array([UNIT_SCALE], np.uint8)

    # Sample every grid point, so that no answer can leave and come back between two samples. Into
    # E8M0 one does just that from each power of two to the next: exact and unspecified alternate.
    grid = grid_inputs(source, conversion.target, half_steps(conversion.target), scales)
    ends = np.tile(_landmarks(conversion), (len(scales), 1))
    samples = np.sort(with_signs(source, np.hstack([with_neighbours(source, grid), ends])))
    scale = np.repeat(scales, samples.shape[1])
    x = samples.ravel()
    distinct = run_starts(scale, x)
    scale, x = scale[distinct], x[distinct]
    answer = conversion.without_seed(x, scale)

    # A recipe that rounds twice moves some boundaries off the grid. Bisect to those.
    while len(gaps := _unresolved(scale, x, answer)):
        middle = x[gaps] + (x[gaps + 1] - x[gaps]) // 2
        order = np.insert(np.arange(len(x)), gaps + 1, len(x) + np.arange(len(gaps)))
        answer = take(join([answer, conversion.without_seed(middle, scale[gaps])]), order)
        scale = np.concatenate([scale, scale[gaps]])[order]
        x = np.concatenate([x, middle])[order]

    starts = run_starts(scale, x & source.sign_mask, answer.bits, answer.match, answer.other)
    stops = np.append(starts[1:], len(x)) - 1
    return StepTable(scale[starts], x[starts], x[stops], take(answer, starts))


def _landmarks(conversion: Conversion) -> Bits:
    """The magnitudes at which the source itself changes the answer, whatever the scale."""
    source = conversion.source
    if not source.is_float:
        return with_neighbours(source, np.array([0, 1 << (source.bits - 1)], source.dtype))
    least_normal, infinity = 1 << source.mantissa_bits, source.largest + 1
    marks = [0, 1, least_normal - 1, least_normal, source.largest, infinity, infinity + 1]
    # A NaN's answer may depend on its quiet bit, or on each mantissa bit that the target keeps.
    kept = max(conversion.target.mantissa_bits if conversion.policy.nan_payload else 0, 1)
    step = least_normal >> min(kept, source.mantissa_bits)
    for start in range(infinity, source.magnitude_mask + 1, step):
        marks += [start, start + step - 1]
    return np.array(marks, source.dtype)


def _unresolved(scale: Bits, x: Bits, answer: Expected) -> Bits:
    """The samples whose successor has another answer and is more than one input away."""
    changes = differ(take(answer, slice(None, -1)), take(answer, slice(1, None)))
    return np.flatnonzero(changes & (scale[1:] == scale[:-1]) & (x[1:] - x[:-1] > 1))
