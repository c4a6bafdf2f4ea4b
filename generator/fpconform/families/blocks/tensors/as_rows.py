"""Tests the hypotheses about single blocks and elements on a tensor, by cutting it into rows."""

from collections.abc import Sequence

import numpy as np

from fpconform.diagnosis.causes import by_hypotheses
from fpconform.diagnosis.elements import clamping_faults
from fpconform.families.blocks.faults.choice import block_faults
from fpconform.families.blocks.tensors.operations import operation_of
from fpconform.harness.answers import Expected, Match
from fpconform.harness.arrays import Bits, Mask
from fpconform.harness.calls import Call
from fpconform.model.cases import Case
from fpconform.model.encode import nearest_bits
from fpconform.model.exact import decode, over
from fpconform.model.formats import F32
from fpconform.model.tolerance import ULPS
from fpconform.vectors.table import Table


def causes_in_rows(
    table: Table, got: Bits, intervals: Bits, explained: Mask, listed: Sequence[int]
) -> list[tuple[str, ...]]:
    """The causes of each listed interval. A row with a result that is `explained` is left out."""
    if not intervals.any():
        return [()] * len(listed)
    case = operation_of(table.case).recipe.row_case(table.case)
    columns = {"got": got, "intervals": intervals, "explained": explained, **vars(table.answer)}
    cut = [_rows(table.case, case, call, columns) for call in table.calls]
    rows = {name: np.concatenate([of_call[name] for of_call in cut]) for name in cut[0]}
    kept = ~rows["explained"].reshape(len(rows["x"]), -1).any(axis=1)
    rows = {name: values[kept] for name, values in rows.items()}

    got, bits, other = (rows[name].astype(case.target.dtype) for name in ("got", "bits", "other"))
    operands = {name: rows[name] for name in case.layout.operands}
    in_rows = Table(case, table.coverage, operands, Expected(bits, rows["match"], other))
    diagnose = by_hypotheses(block_faults if case.layout.elements > 1 else clamping_faults)
    return [found.causes for found in diagnose(in_rows, got, rows["intervals"], listed)]


def _rows(case: Case, row_case: Case, call: Call, columns: dict[str, Bits]) -> dict[str, Bits]:
    """A call's operands, and its share of each of the table's `columns`, as `row_case` has them."""
    tiling, x, first = operation_of(case).tiling, call.operands["x"], call.parts[0]
    width = row_case.layout.operands["x"].per_row

    def cut(matrix: Bits, padding: int = 0) -> Bits:
        padded = np.pad(matrix, ((0, 0), (0, -x.shape[1] % width)), constant_values=padding)
        return padded.reshape(-1, width) if width > 1 else padded.ravel()

    def of_each_row(of_blocks: Bits) -> Bits:
        return of_blocks.ravel() if width > 1 else tiling.per_element(of_blocks, x.shape).ravel()

    rows = {
        name: cut(first.of(values), Match.UNSPECIFIED if name == "match" else 0)
        for name, values in columns.items()
    }
    rows["x"] = cut(x)
    if "tensor_scale" in call.operands:
        rows["tensor_scale"] = call.operands["tensor_scale"].repeat(len(rows["x"]))
    if "scale" in call.operands:
        return rows | {"scale": of_each_row(call.operands["scale"])}

    scales = {name: of_each_row(call.parts[1].of(values)) for name, values in columns.items()}
    if row_case.layout.leading_scale:
        return rows | {name: np.column_stack([scales[name], rows[name]]) for name in columns}
    # An element of FP8 is a plain conversion under the backend's own scale, if that is right.
    rows["explained"] |= scales["explained"] | (scales["intervals"] != 0) | (scales["bits"] == 0)
    rows["explained"] |= _is_nearly_short(case, rows["x"], scales["got"]) & (rows["intervals"] == 0)
    return rows | {"scale": scales["got"]}


def _is_nearly_short(case: Case, x: Bits, scale: Bits) -> Mask:
    """Whether a quotient is within a few ulps of a value of bf16, as a block's maximum's is.

    There the kernel's own f32 steps decide a directed rounding, which could refute a true cause.
    """
    quotient = nearest_bits(over(decode(case.source, x), decode(F32, scale)), F32)
    near: Mask = (quotient + ULPS).astype(np.uint16) <= 2 * ULPS
    return near
