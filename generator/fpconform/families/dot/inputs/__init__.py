"""Chooses the calls of a matrix product. docs/families/dot.md says what each is for."""

from collections.abc import Iterable, Iterator

from fpconform.families.dot.answers import range_format
from fpconform.families.dot.inputs import exact
from fpconform.families.dot.inputs.inexact import Real, f32_scale_calls, rounding_calls
from fpconform.families.dot.inputs.sides import TILE, Call, Maker
from fpconform.harness.arrays import Operands
from fpconform.harness.shapes import Axis, M
from fpconform.model.cases import Case
from fpconform.model.formats import F16, F32
from fpconform.vectors.coverage import Coverage
from fpconform.vectors.dice import Dice


def first_inputs(case: Case, coverage: Coverage) -> list[Operands]:
    x, y = _makers(case)
    narrow_scales = _has_narrow_scales(case)
    calls = [
        *exact.code_calls(x, y, coverage),
        *(exact.scale_calls(x, y, coverage) if narrow_scales else ()),
        *exact.sum_calls(x, y, coverage, narrow_scales=narrow_scales),
        *exact.shape_calls(x, y, coverage, narrow_scales=narrow_scales),
    ]
    if not _was_released(case):
        calls += _later_calls(case, coverage)
    return _as_operands(case, calls)


def later_inputs(case: Case, coverage: Coverage) -> list[Operands]:
    return _as_operands(case, _later_calls(case, coverage)) if _was_released(case) else []


def _was_released(case: Case) -> bool:
    """Whether release 0.2.0 had the case, with only the first of its calls."""
    return case.scale_format != F32 and not case.target.is_narrow


def _later_calls(case: Case, coverage: Coverage) -> Iterator[Call]:
    makers = _makers(case)
    tame = case.target.is_narrow or range_format(case) == F16
    x, y = (Real(maker, Dice(maker.salt), tame) for maker in makers)
    narrow_scales = _has_narrow_scales(case)
    yield from exact.aligned_calls(*makers, coverage, narrow_scales=narrow_scales)
    if case.scale_format == F32:
        yield from f32_scale_calls(x, y, coverage)
    yield from rounding_calls(x, y, coverage)
    yield from exact.length_calls(*makers, coverage, narrow_scales=narrow_scales)


def _has_narrow_scales(case: Case) -> bool:
    return "scale" in case.layout.operands and case.scale_format.is_narrow


def _makers(case: Case) -> tuple[Maker, Maker]:
    def maker(name: str, scale: str, salt: int) -> Maker:
        element, column = case.format_of(name), case.layout.operands.get(scale)
        assert element
        axes = column.axes if column else (M, Axis("k", TILE))
        return Maker(element, case.scale_format, axes, salt)

    return maker("x", "scale", 0), maker("y", "y_scale", 1)


def _as_operands(case: Case, calls: Iterable[Call]) -> list[Operands]:
    matrices = [
        {"x": x.elements, "scale": x.scales, "y": y.elements, "y_scale": y.scales} for x, y in calls
    ]
    columns = case.layout.operands.items()
    return [{name: call[name].astype(own.dtype) for name, own in columns} for call in matrices]
