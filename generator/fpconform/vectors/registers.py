"""Lays one element's inputs out in vector registers, so that reading the wrong place shows."""

from collections.abc import Sequence

import numpy as np

from fpconform.harness.arrays import Bits, Operands, Rows, thin
from fpconform.harness.words import pack
from fpconform.model.cases import Case
from fpconform.model.formats import F32, FLAGS, Format
from fpconform.model.registers import Placement, RegisterOperation
from fpconform.vectors.arrangement import arrange, stride
from fpconform.vectors.coverage import Coverage
from fpconform.vectors.inputs import element_inputs

_FULL_ROWS_OF_FLAGS = 256
_SHARE_WITH_IGNORED_BITS = 16  # One row in this many is repeated with them set.


def register_inputs(case: Case, coverage: Coverage) -> Operands:
    """The inputs of an instruction that has no scale and no seed."""
    columns, _ = register_rows(case, element_inputs(case.conversion, coverage))
    return columns


def register_rows(case: Case, inputs: Operands) -> tuple[Operands, Rows]:
    """`x` and any `old`, and for each row the number of an input that it holds."""
    operation = RegisterOperation.of(case)
    placement = operation.placement(case)
    source_width, _ = operation.widths(case)
    if case.layout.result_format == FLAGS:
        x, held = _flag_rows(case, placement, inputs)
        return {"x": pack(x, source_width)}, held
    read, codes = placement.read, 1 << case.source.bits
    picks = arrange(inputs, len(read))
    converted = inputs["x"][picks]
    # The elements that are not read differ from those that are.
    x = (converted[:, np.arange(placement.inputs) % len(read)] + stride(codes)) & (codes - 1)
    x[:, read] = converted
    columns = {"x": pack(x, source_width)}
    if placement.has_old:
        columns["old"] = _old_words(len(x), len(placement.reads), case.target)
    return columns, picks[:, 0]


def source_words(case: Case, converted: Bits, steps: Sequence[int] = (0,)) -> Bits:
    """The `x` whose results are made from `converted`. `steps` are as for `among_decoys`."""
    operation = RegisterOperation.of(case)
    group = converted[:, np.argsort(operation.placement(case).read)]
    source_width, _ = operation.widths(case)
    return pack(among_decoys(group, case.source.bits, steps), source_width)


def among_decoys(group: Bits, bits: int, steps: Sequence[int]) -> Bits:
    """A copy of `group` for each step, with its codes moved by that many strides."""
    codes = 1 << bits
    offsets = np.array([step * stride(codes) % codes for step in steps], group.dtype)
    elements: Bits = (np.tile(group, len(steps)) + offsets.repeat(group.shape[1])) & (codes - 1)
    return elements


def with_float_scales(columns: Operands, ignored_bits: Bits, fewest: int) -> Operands:
    """Every row with its E8M0 scale as an f32's exponent, and at least `fewest` of them again.

    The repeated rows take turns to have each of `ignored_bits` in their sign and mantissa.
    """
    count = len(columns["x"])
    again = thin(np.arange(count), max(count // _SHARE_WITH_IGNORED_BITS, fewest))
    longer = {name: np.concatenate([values, values[again]]) for name, values in columns.items()}
    scale = longer["scale"].astype(np.uint32) << F32.mantissa_bits
    scale[count:] |= np.resize(ignored_bits, len(again))
    return longer | {"scale": scale}


def _flag_rows(case: Case, placement: Placement, inputs: Operands) -> tuple[Bits, Rows]:
    """All the elements of a row share its flags, so most rows have one input among zeros."""
    read, alone = np.array(placement.read), np.arange(len(inputs["x"]))
    full = arrange(inputs, len(read))
    full = full[thin(np.arange(len(full)), _FULL_ROWS_OF_FLAGS)]
    shape = (len(alone) + len(full), placement.inputs)
    x = np.full(shape, _signalling(case.source), case.source.dtype)
    x[:, read] = 0
    # The place moves on once more after each round, so that no kind of input keeps to one.
    x[alone, read[(alone + alone // len(read)) % len(read)]] = inputs["x"]
    x[len(alone) :, read] = inputs["x"][full]
    return x, np.concatenate([alone, full[:, 0]])


def _signalling(source: Format) -> int:
    """The code that is most likely to raise a flag if it is read by mistake."""
    return source.largest + 2 if source.has_infinity else source.magnitude_mask


def _old_words(rows: int, elements: int, target: Format) -> Bits:
    """A destination in which no element is zero or equal to a neighbour."""
    all_ones = (1 << target.bits) - 1
    count = np.arange(rows * elements).reshape(rows, elements)
    return pack(count * stride(all_ones) % all_ones + 1, target.bits)
