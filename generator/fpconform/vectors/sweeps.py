"""Sweeps: every input of a narrowing, judged by its step table."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from fpconform.catalog.query import expected
from fpconform.harness.errors import InputError
from fpconform.model.cases import Case
from fpconform.model.elementwise import Elementwise
from fpconform.model.formats import F8E8M0FNU
from fpconform.model.grid import UNIT_SCALE
from fpconform.model.steps import StepTable, step_table

DEFAULT_SCALES = (0, UNIT_SCALE, 254)
ALL_SCALES = tuple(range(256))


def can_sweep(case: Case) -> bool:
    return (
        isinstance(case.operation, Elementwise)
        and not case.conversion.is_stochastic
        and not case.source.is_narrow
        and case.source.bits <= 32
    )


def read_scales(words: Sequence[str]) -> tuple[int, ...]:
    """E8M0 codes from the values of --scale."""
    scales: set[int] = set()
    for word in ",".join(words).lower().split(",") if words else ():
        try:
            found = ALL_SCALES if word == "all" else [int(word, 16 if "x" in word else 10)]
        except ValueError:
            found = [-1]
        if found[0] not in ALL_SCALES:
            raise InputError(f"--scale takes E8M0 codes from 0 to 255, or `all`, not {word!r}")
        scales.update(found)
    return tuple(sorted(scales)) or DEFAULT_SCALES


def sweep_coverage(case: Case, scales: tuple[int, ...]) -> str:
    """The `coverage` of a sweep in reports and baselines."""
    if not case.conversion.is_scaled:
        return "sweep"
    return "sweep:" + ("all" if scales == ALL_SCALES else ",".join(map(str, scales)))


def scale_operand(case: Case, scale: int) -> int:
    """The bits that the backend gets for an E8M0 code: an f32 scale has the same value."""
    if case.scale_format == F8E8M0FNU:
        return scale
    return int(expected("extf", F8E8M0FNU.name, case.scale_format.name, scale).bits)


def sweep_steps(case: Case, scale: int) -> StepTable:
    """The answers at one E8M0 scale, which an unscaled case ignores."""
    conversion = replace(case.conversion, scale_format=F8E8M0FNU)
    return step_table(conversion, np.array([scale], np.uint8) if conversion.is_scaled else None)
