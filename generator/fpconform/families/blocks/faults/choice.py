"""Chooses the hypotheses for each block operation."""

from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np

from fpconform.diagnosis.causes import Diagnosis, by_hypotheses
from fpconform.diagnosis.elements import clamping_faults, other_elements, read_from
from fpconform.diagnosis.hypothesis import Hypothesis
from fpconform.families.blocks import nvfp4
from fpconform.families.blocks.block import Block, largest_magnitude
from fpconform.families.blocks.faults import quantisers
from fpconform.families.blocks.faults.parts import last_rounding_faults, on_part
from fpconform.families.blocks.faults.scales import TENSOR_SCALE_IGNORED, scale_faults
from fpconform.families.blocks.quantiser import Quantiser
from fpconform.harness.arrays import Bits
from fpconform.model.cases import Case
from fpconform.model.decimals import decimal
from fpconform.model.formats import F4E2M1FN
from fpconform.vectors.table import Table


def diagnose_blocks(
    table: Table, got: Bits, intervals: Bits, listed: Sequence[int]
) -> list[Diagnosis]:
    diagnoses = by_hypotheses(block_faults)(table, got, intervals, listed)
    places = np.flatnonzero(intervals)
    numbers, firsts = np.unique(intervals.ravel()[places], return_index=True)
    first_rows = places[firsts] // table.case.layout.elements
    rows = dict(zip(numbers.tolist(), first_rows.tolist(), strict=True))
    return [
        found._replace(detail=_block_text(table, got, rows[number])) if number in rows else found
        for number, found in zip(listed, diagnoses, strict=True)
    ]


def _block_text(table: Table, got: Bits, row: int) -> str:
    case = table.case
    maximum = largest_magnitude(case.source, table.operands["x"][row : row + 1])
    text = f"row {row}, a block whose maximum is {decimal(case.source, int(maximum[0]))}"
    if kind := case.layout.leading_scale:
        scale = int(got[row, 0])
        text += f", stored with the scale {kind.hex(scale)} ({decimal(kind, scale)})"
    return text


def block_faults(case: Case) -> Iterator[Hypothesis]:
    operation = case.operation
    if isinstance(operation, Quantiser):
        return _quantiser_faults(case, operation)
    assert isinstance(operation, Block)
    return scale_faults(operation) if operation.reduces_to else _element_faults(case, operation)


def _quantiser_faults(case: Case, quantiser: Quantiser) -> Iterator[Hypothesis]:
    scale_part = partial(quantisers.scale_part, quantiser)
    yield from on_part(scale_faults(quantiser.chooses), scale_part, quantisers.with_scales)
    of_elements = (
        *quantisers.disagreements(quantiser),
        *_element_faults(quantiser.element_case(case), quantiser.converts),
    )
    element_part = partial(quantisers.element_part, quantiser)
    yield from on_part(of_elements, element_part, quantisers.with_elements)


def _element_faults(case: Case, operation: Block) -> Iterator[Hypothesis]:
    yield from other_elements(case)
    if F4E2M1FN in (case.source, case.target):
        yield from _ggml_orders(operation.size)
    if case.conversion.is_scaled:
        yield from clamping_faults(case)
    if operation.has_tensor_scale:
        yield TENSOR_SCALE_IGNORED
    if operation == nvfp4.QUANTIZE:
        yield from last_rounding_faults(
            F4E2M1FN, lambda seen: nvfp4.element_value(seen.case, **seen.operands)
        )


def _ggml_orders(size: int) -> Iterator[Hypothesis]:
    """Byte i holds elements i and i + size / 2, not 2i and 2i + 1. Either side may think so."""
    written = np.arange(size).reshape(2, -1).T.ravel()
    for order in (written, np.argsort(written)):
        yield Hypothesis("ggml's nibble order", "", partial(read_from, order), moves_elements=True)
