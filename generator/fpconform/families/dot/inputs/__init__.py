"""Chooses the calls of a matrix product. docs/families/dot.md says what each is for."""

from collections.abc import Iterable, Iterator

from fpconform.families.dot.answers import range_format
from fpconform.families.dot.inputs import exact
from fpconform.families.dot.inputs.inexact import InexactMaker, f32_scale_calls, rounding_calls
from fpconform.families.dot.inputs.sides import TILE, SideMaker, Sides
from fpconform.harness.arrays import Operands
from fpconform.harness.shapes import Axis, M
from fpconform.model.cases import Case
from fpconform.model.formats import F16, F32
from fpconform.vectors.coverage import Coverage
from fpconform.vectors.dice import Dice


def first_inputs(case: Case, coverage: Coverage) -> list[Operands]:
    x, y = _makers(case)
    calls = list(exact.code_calls(x, y, coverage))
    if x.has_narrow_scales:
        calls += exact.scale_calls(x, y, coverage)
    calls += exact.sum_calls(x, y, coverage)
    calls += exact.shape_calls(x, y, coverage)
    if not _was_released(case):
        calls += _later_calls(case, coverage)
    return _as_operands(case, calls)


def later_inputs(case: Case, coverage: Coverage) -> list[Operands]:
    return _as_operands(case, _later_calls(case, coverage)) if _was_released(case) else []


def _was_released(case: Case) -> bool:
    """Whether release 0.2.0 had the case, with only the first of its calls."""
    return case.scale_format != F32 and not case.target.is_narrow


def _later_calls(case: Case, coverage: Coverage) -> Iterator[Sides]:
    makers = _makers(case)
    tame = case.target.is_narrow or range_format(case) == F16
    x, y = (InexactMaker(maker, Dice(maker.salt), tame) for maker in makers)
    yield from exact.aligned_calls(*makers, coverage)
    if case.scale_format == F32:
        yield from f32_scale_calls(x, y, coverage)
    yield from rounding_calls(x, y, coverage)
    yield from exact.length_calls(*makers, coverage)


def _makers(case: Case) -> tuple[SideMaker, SideMaker]:
    has_narrow_scales = "scale" in case.layout.operands and case.scale_format.is_narrow

    def maker(name: str, scale: str, salt: int) -> SideMaker:
        element, column = case.format_of(name), case.layout.operands.get(scale)
        assert element
        axes = column.axes if column else (M, Axis("k", TILE))
        return SideMaker(element, case.scale_format, axes, has_narrow_scales, salt)

    return maker("x", "scale", 0), maker("y", "y_scale", 1)


def _as_operands(case: Case, calls: Iterable[Sides]) -> list[Operands]:
    matrices = [
        {"x": x.elements, "scale": x.scales, "y": y.elements, "y_scale": y.scales} for x, y in calls
    ]
    columns = case.layout.operands.items()
    return [
        {name: call[name].astype(column.dtype) for name, column in columns} for call in matrices
    ]
