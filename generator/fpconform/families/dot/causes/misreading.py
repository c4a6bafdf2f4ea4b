"""Finds the value that a backend reads each code as, from the code's product with 1."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from fpconform.families.dot.causes.evidence import Answered, same
from fpconform.families.dot.causes.kernels import Fault, ReadSide
from fpconform.families.dot.inputs.sides import COLUMN
from fpconform.harness.arrays import Mask, Reals, Rows
from fpconform.model.cases import Case
from fpconform.model.formats import Format

_ADDERS_ERROR = 2.0**-10  # No two codes are this close.


def misreadings(case: Case, calls: Sequence[Answered]) -> tuple[Fault, list[Fault]]:
    """All the misread codes as one fault, and a fault for each kind of them."""
    assert case.second_source
    formats, rights = (case.source, case.second_source), (calls[0].x.values, calls[0].y.values)
    reads = _values_read(formats, calls)
    found = [_kinds(*side) for side in zip(formats, rights, reads, strict=True)]
    of_x, of_y = found
    faults = {}
    for name, causes, of_other in (("x", of_x, of_y), ("y", of_y, of_x)):
        for cause in causes:
            values = [
                np.where(kinds.get(cause, False), read, right)
                for kinds, read, right in zip(found, reads, rights, strict=True)
            ]
            is_one_sided = case.source == case.second_source and cause not in of_other
            faults[cause] = _reading(f"{cause}, for {name} only" if is_one_sided else cause, values)
    return _reading("", reads), list(faults.values())


def _reading(name: str, values: Sequence[Reals]) -> Fault:
    return Fault(name, lambda x, y: (replace(x, values=values[0]), replace(y, values=values[1])))


def _values_read(formats: Sequence[Format], calls: Sequence[Answered]) -> list[Reals]:
    """What each code of x and of y is read as, in the first call that judges it times 1."""
    rights = (calls[0].x.values, calls[0].y.values)
    reads = [right.copy() for right in rights]
    zero = [np.ones(len(right), np.bool_) for right in rights]
    for call in reversed([call for call in calls if call.shape.k > COLUMN]):
        sides = (call.x, call.y)
        singles = [_single_rows(side) for side in sides]
        codes = [side.codes[rows, COLUMN] for side, rows in zip(sides, singles, strict=True)]
        x_ones, y_ones = (singles[side][rights[side][codes[side]] == 1] for side in (0, 1))
        if not (len(x_ones) and len(y_ones)) or call.wrong[x_ones[0], y_ones[0]]:
            continue
        for side, line in enumerate([(singles[0], y_ones[0]), (x_ones[0], singles[1])]):
            judged = call.specified[line]
            shown, got = codes[side][judged], call.got[line][judged]
            is_rounded = np.isclose(got, rights[side][shown], rtol=_ADDERS_ERROR, atol=0)
            is_misread = call.wrong[line][judged] & ~is_rounded
            reads[side][shown] = np.where(is_misread, got, rights[side][shown])
            zero[side][shown] = got == 0
    # A kernel that declines the call of every code shows only some of the subnormals.
    for side, source in enumerate(formats):
        subnormal = _is_subnormal(source, rights[side])
        if zero[side][subnormal].all() and not same(reads[side], rights[side])[subnormal].all():
            reads[side][subnormal] = 0
    return reads


def _single_rows(side: ReadSide) -> Rows:
    """The unscaled rows that have nothing outside one column."""
    is_unscaled = (side.scales == 1).all(axis=1)[side.scale_rows]
    return np.flatnonzero(is_unscaled & ~np.delete(side.codes, COLUMN, axis=1).any(axis=1))


def _is_subnormal(source: Format, values: Reals) -> Mask:
    return np.asarray((values != 0) & (np.abs(values) < 2.0**source.least_exponent))


def _kinds(source: Format, right: Reals, read: Reals) -> dict[str, Mask]:
    """The misread codes of one side, by their cause."""
    misread, subnormal = ~same(read, right), _is_subnormal(source, right)
    kinds = {
        "NaN lost": np.isnan(right),
        "Inf lost": np.isinf(right),
        "subnormals misread": subnormal,
        "codes misread": np.isfinite(right) & ~subnormal,
    }
    causes = {}
    for kind, among in kinds.items():
        if not (codes := misread & among).any():
            continue
        first = int(np.argmax(codes))
        value = f"{read[first]:+g}".replace("+nan", "NaN").replace("inf", "Inf")
        if among is subnormal and not read[subnormal].any():
            causes[f"subnormal inputs flushed to zero, in {source.name}"] = codes
        else:
            causes[f"{kind}: {source.name} {source.hex(first)} is read as {value}"] = codes
    return causes
