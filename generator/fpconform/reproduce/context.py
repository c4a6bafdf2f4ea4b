"""What the templates in templates/reproduce/ are given."""

import base64
import shlex
import zlib
from collections.abc import Iterator
from dataclasses import astuple, replace
from typing import Any

import numpy as np

from fpconform.backends.command import case_words, sharing_lines
from fpconform.backends.shared_library import FIELD_OPERANDS, setting_texts
from fpconform.check.failure import Failure
from fpconform.check.listing import outcome
from fpconform.check.terminal import expected_text
from fpconform.harness.answers import Match
from fpconform.harness.arrays import hex_code, little_endian
from fpconform.harness.errors import InputError, proper_spelling
from fpconform.harness.returned import NanRange, ResultLayout
from fpconform.harness.shapes import Axis
from fpconform.model.cases import Case
from fpconform.model.formats import Format
from fpconform.model.layout import Layout
from fpconform.reproduce.calls import BlockScale, MatrixCalls, RowCalls
from fpconform.vectors.files import field_names


def common_context(case: Case, failure: Failure) -> dict[str, Any]:
    layout, kind = case.layout, result_format(case, failure)
    results = layout.calls.results
    fields = [
        field
        for name, column in layout.operands.items()
        for field in field_names(name, column.per_row)
    ]
    return {
        "case": case.for_backend,
        "names": astuple(case.names),
        "name_fields": list(vars(case.names)),
        "case_words": case_words(case),
        "layout": layout,
        "line_groups": sharing_lines(layout),
        "fields": fields,
        "field_operands": FIELD_OPERANDS,
        "setting_texts": setting_texts(case),
        "results": results,
        "extents": {name: _extents(layout, result) for name, result in results.items()},
        "failing": _result_name(layout, failure),
        "kind": kind,
        "right": _conditions(kind, failure, layout.ignored_bits),
        "expected": expected_text(failure),
        "python": ascii,
        "shell": shlex.quote,
    }


def rows_context(layout: Layout, failure: Failure, calls: RowCalls) -> dict[str, Any]:
    element = failure.element or 0
    if not 0 <= element < layout.elements:
        raise InputError(f"the failure's element {element} is not in a row of its case")
    width = layout.packed_bits or 8 * layout.output.dtype.itemsize
    values = {
        name: [hex_code(code, column.bits) for code in calls.rows[name].flat]
        for name, column in layout.operands.items()
    }
    # `shift` and `width` say where the result is in the bits of a row of output.
    return {"calls": calls, "values": values, "shift": element * width, "width": width}


def matrices_context(case: Case, failure: Failure, calls: MatrixCalls) -> dict[str, Any]:
    packed = [
        {
            name: (matrix, base64.b64encode(zlib.compress(little_endian(matrix).data)).decode())
            for name, matrix in operands.items()
        }
        for operands in calls.operands
    ]
    scale = _scale_context(case.scale_format, failure, calls.scale) if calls.scale else None
    return {"calls": packed, "row": failure.row, "column": failure.element, "scale": scale}


def _scale_context(kind: Format, failure: Failure, scale: BlockScale) -> dict[str, Any]:
    of_scale = replace(failure, **outcome(kind, 0, scale.answer, 0))
    texts = {"right": _conditions(kind, of_scale), "expected": expected_text(of_scale)}
    return {**scale._asdict(), "kind": kind, **texts}


def result_format(case: Case, failure: Failure) -> Format:
    layout = case.layout
    part = list(layout.calls.results).index(_result_name(layout, failure))
    return layout.formats[int(layout.format_number(np.array(failure.element or 0), part))]


def _result_name(layout: Layout, failure: Failure) -> str:
    names = list(layout.calls.results)
    return proper_spelling("result", failure.result or names[0], names)


def _extents(layout: Layout, result: ResultLayout) -> list[str]:
    """A result's rows and columns, as Python's expressions of the operands."""
    if not result.axes:
        return ["len(x)", str(result.per_row)]
    return [_length(layout, axis) for axis in result.axes]


def _length(layout: Layout, axis: Axis) -> str:
    if axis.block == 0:
        return "1"
    whole = Axis(axis.name)
    name = next(name for name, column in layout.operands.items() if whole in column.axes)
    size = f"{name}.shape[{layout.operands[name].axes.index(whole)}]"
    return size if axis.block == 1 else f"({size} + {axis.block - 1}) // {axis.block}"


def right_answers(kind: Format, failure: Failure) -> tuple[tuple[int, ...], NanRange | None]:
    """The allowed codes, and the NaNs if any is right, for a result of this format."""
    codes = [code.bits for code in (failure.expected, failure.other) if code]
    if max(failure.got.bits, *codes) >> kind.bits:
        raise InputError(f"the failure's answers do not fit in {kind.bits} bits")
    nans = kind.nans if kind.has_nan else None
    if failure.match is Match.ANY_NAN:
        return (), nans
    is_nan = failure.other and kind.nans.holds(np.array(failure.other.bits, kind.dtype))
    return tuple(codes), nans if is_nan else None


def _conditions(target: Format, failure: Failure, ignored_bits: int = 0) -> dict[str, str]:
    """The test of whether `got` is right, in Python and in C. The shell reads C's notation."""
    allowed, nans = right_answers(target, failure)
    judged = f"(got & ~{target.hex(ignored_bits)})" if ignored_bits else "got"
    tests = [f"{judged} == {target.hex(code)}" for code in allowed]
    if failure.match is Match.WITHIN:
        ends = [tuple(map(target.hex, run)) for run in _runs_of_codes(target, *allowed)]
        in_python = [f"{first} <= got <= {last}" for first, last in ends]
        # C compilers warn of a test that an unsigned number is at least 0.
        in_c = [f"(got + 1 > {first} && got <= {last})" for first, last in ends]
    elif nans:
        mask, low, high = map(target.hex, nans)
        in_python = [*tests, f"{low} <= got & {mask} <= {high}"]
        in_c = [*tests, f"((got & {mask}) >= {low} && (got & {mask}) <= {high})"]
    else:
        # Where a format's NaNs are not known, all that can be tested is that the answer changes.
        in_python = in_c = tests or [f"got != {target.hex(failure.got.bits)}"]
    return {"python": " or ".join(in_python), "c": " || ".join(in_c)}


def _runs_of_codes(target: Format, least: int, greatest: int) -> Iterator[tuple[int, int]]:
    """The first and last code of a range's positive numbers, and of its negative ones."""
    low, high = target.encoding.rank(np.array([least, greatest], target.dtype)).tolist()
    if high >= 0:
        yield max(low, 0), high
    nearest_zero = max(-high, 0 if target.has_negative_zero else 1)
    if target.signed and nearest_zero <= -low:
        yield target.sign_mask | nearest_zero, target.sign_mask | -low
