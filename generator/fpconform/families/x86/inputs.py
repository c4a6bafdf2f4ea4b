"""Lays inputs out in registers, so that reading or writing the wrong place shows."""

import hashlib

import numpy as np

from fpconform.families.x86.operations import MASK_BITS, Masking, X86Convert
from fpconform.families.x86.profiles import BIAS_BITS
from fpconform.harness.arrays import Bits, Operands
from fpconform.harness.words import pack
from fpconform.model.cases import Case
from fpconform.model.formats import F16
from fpconform.model.registers import convert_elements
from fpconform.vectors.arrangement import arrange, stride
from fpconform.vectors.coverage import Coverage
from fpconform.vectors.inputs import edge_inputs, element_inputs
from fpconform.vectors.registers import source_words

_BIASES = np.arange(1 << BIAS_BITS, dtype=np.uint32)
_LARGEST_BIAS = (1 << BIAS_BITS) - 1
_ONE = F16.bias << F16.mantissa_bits


def x86_inputs(case: Case, coverage: Coverage) -> Operands:
    operation = X86Convert.of(case)
    is_masked = operation.masking is not Masking.NONE
    if is_masked and coverage is Coverage.EXHAUSTIVE:
        coverage = Coverage.SMOKE  # The form without a mask has every input.
    elements = _elements(case, coverage, operation.count(case))

    columns = {"x": source_words(case, elements["x"]), "old": _old_words(case, elements)}
    if "seed" in elements:
        # The odd bytes must be ignored, so each is the opposite of its bias.
        ignored = (elements["seed"] ^ _LARGEST_BIAS) << BIAS_BITS
        columns["seed"] = pack(ignored | elements["seed"], F16.bits)
    return _with_masks(columns) if is_masked else columns


def _elements(case: Case, coverage: Coverage, count: int) -> Operands:
    """The operands, as (rows, count). Each edge takes every position, and any other input one."""
    edges = edge_inputs(case.source, case.target)
    places = np.arange(len(edges))[:, None] + np.arange(count) * stride(len(edges))
    crossed = {"x": edges[places % len(edges)]}
    inputs = element_inputs(case.conversion, coverage)
    if case.conversion.is_stochastic:
        crossed["seed"] = _noise(len(edges), count).astype(np.uint32)
        inputs = _with_every_bias(case, coverage, inputs)
    picks = arrange({"x": inputs["x"]}, count)
    return {name: np.vstack([crossed[name], inputs[name][picks]]) for name in crossed}


def _with_every_bias(case: Case, coverage: Coverage, inputs: Operands) -> Operands:
    """The given inputs and biases, and each bias on both sides of where it starts to carry."""
    dropped = F16.mantissa_bits - case.target.mantissa_bits
    least_carried = _ONE + (1 << dropped) - (_BIASES >> (BIAS_BITS - dropped))
    more = [least_carried - 1, least_carried]
    if coverage is Coverage.EXHAUSTIVE:
        more += [np.full_like(_BIASES, _ONE + low_byte) for low_byte in range(256)]
    x = np.concatenate([inputs["x"], *more])
    biases = np.concatenate([inputs["seed"] & _LARGEST_BIAS, np.tile(_BIASES, len(more))])
    pairs = np.unique(x << BIAS_BITS | biases)
    return {"x": (pairs >> BIAS_BITS).astype(F16.dtype), "seed": pairs & _LARGEST_BIAS}


def _old_words(case: Case, elements: Operands) -> Bits:
    """A register whose every element differs from zero and from the result that overwrites it."""
    results = convert_elements(case, elements).bits
    old = np.maximum(~results, 1)
    copies = case.layout.elements // X86Convert.of(case).count(case)
    return pack(np.tile(old, copies), case.target.bits)


def _with_masks(columns: Operands) -> Operands:
    """Each row under a mask and under its complement. The bits past the last element vary too."""
    bits = _noise(len(columns["x"]), MASK_BITS) & 1
    bits[0] = 1
    twice = {name: np.vstack([values, values]) for name, values in columns.items()}
    return twice | {"mask": pack(np.vstack([bits, bits ^ 1]), 1)}


def _noise(rows: int, per_row: int) -> Bits:
    """Bytes with no pattern. numpy does not promise that its generators' streams will last."""
    content = hashlib.shake_128().digest(rows * per_row)
    return np.frombuffer(content, np.uint8).reshape(rows, per_row)
