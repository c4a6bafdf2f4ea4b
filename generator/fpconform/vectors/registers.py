"""Lays one element's inputs out in vector registers, so that reading the wrong place shows."""

import numpy as np

from fpconform.harness.arrays import Bits, Operands, Rows, thin
from fpconform.harness.words import pack
from fpconform.model.cases import Case
from fpconform.model.formats import F32, Format
from fpconform.model.registers import Placement
from fpconform.vectors.arrangement import arrange, stride

_FULL_ROWS_OF_FLAGS = 256
_SHARE_WITH_IGNORED_BITS = 16  # One row in this many is repeated with them set.


def register_rows(case: Case, placement: Placement, inputs: Operands) -> tuple[Operands, Rows]:
    """`x` and any `old` for a destination's values, and for each row an input that it holds."""
    read, codes = placement.read, 1 << case.source.bits
    picks = arrange(inputs, len(read))
    converted = inputs["x"][picks]
    # The elements that are not read differ from those that are.
    x = (converted[:, np.arange(placement.inputs) % len(read)] + stride(codes)) & codes - 1
    x[:, read] = converted
    columns = {"x": pack(x, case.source.bits)}
    if placement.unconverted:
        columns["old"] = _old_words(len(x), len(placement.reads), case.target)
    return columns, picks[:, 0]


def flag_rows(case: Case, placement: Placement, inputs: Operands) -> tuple[Operands, Rows]:
    """The same for flags. All elements share those, so most rows have one input among zeros."""
    read, alone = np.array(placement.read), np.arange(len(inputs["x"]))
    full = arrange(inputs, len(read))
    full = full[thin(np.arange(len(full)), _FULL_ROWS_OF_FLAGS)]
    shape = (len(alone) + len(full), placement.inputs)
    x = np.full(shape, _signalling(case.source), case.source.dtype)
    x[:, read] = 0
    # The place moves on once more after each round, so that no kind of input keeps to one.
    x[alone, read[(alone + alone // len(read)) % len(read)]] = inputs["x"]
    x[len(alone) :, read] = inputs["x"][full]
    return {"x": pack(x, case.source.bits)}, np.concatenate([alone, full[:, 0]])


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


def _signalling(source: Format) -> int:
    """The code that is most likely to raise a flag if it is read by mistake."""
    return source.largest + 2 if source.has_infinity else source.magnitude_mask


def _old_words(rows: int, elements: int, target: Format) -> Bits:
    """No element is zero or like its neighbours."""
    all_ones = (1 << target.bits) - 1
    count = np.arange(rows * elements).reshape(rows, elements)
    return pack(count * stride(all_ones) % all_ones + 1, target.bits)
