"""Lays one element's inputs out in words, so that reading or writing the wrong place shows."""

from dataclasses import replace

import numpy as np

from fpconform.families.own.instruction import Instruction, Scale
from fpconform.harness.arrays import Bits, Operands, Rows
from fpconform.harness.words import pack
from fpconform.model.cases import Case
from fpconform.model.formats import F8E8M0FNU, F32, Format
from fpconform.model.grid import UNIT_SCALE, with_signs
from fpconform.vectors import magnitudes
from fpconform.vectors.arrangement import arrange
from fpconform.vectors.coverage import Coverage
from fpconform.vectors.inputs import element_inputs
from fpconform.vectors.registers import among_decoys, source_words, with_float_scales

_F32_ONE = UNIT_SCALE << F32.mantissa_bits
_IGNORED_SCALE_BITS = np.array([0x80000000, 0x7FFFFF, 0x400000, 0x1, 0x807FFFFF], np.uint32)
_FEWEST_WITH_IGNORED_BITS = 256


def instruction_inputs(case: Case, coverage: Coverage) -> Operands:
    instruction, conversion = Instruction.of(case), case.conversion
    groups, selected = instruction.groups, instruction.groups.selected(case.index)
    if instruction.scale is Scale.F32_EXPONENT:
        conversion = replace(conversion, scale_format=F8E8M0FNU)
    inputs = element_inputs(conversion, coverage)
    picks = _picks(inputs, instruction.count)
    columns = {name: values[picks[:, 0]] for name, values in inputs.items()}

    steps = _steps(case.source.bits, groups.source, selected.source)
    columns["x"] = source_words(case, inputs["x"][picks], steps)
    if instruction.scale is Scale.E8M0:
        bits = F8E8M0FNU.bits
        # The bytes of a word that no index selects must not count either.
        count = case.layout.operands["scale"].per_row * F32.bits // bits
        steps = _steps(bits, count, selected.scale)
        columns["scale"] = pack(among_decoys(columns["scale"][:, None], bits, steps), bits)
    if instruction.placement(case).has_old:
        results = conversion(**inputs).bits[picks]
        old = _old(results, case.target, groups.destination, selected.destination)
        columns["old"] = pack(old, case.layout.packed_bits)
    if instruction.scale is Scale.F32_EXPONENT:
        return with_float_scales(columns, _IGNORED_SCALE_BITS, _FEWEST_WITH_IGNORED_BITS)
    return columns


def _picks(inputs: Operands, elements: int) -> Rows:
    """Which input each position has. With no scale or the scale 1, each takes every position."""
    scale = inputs.get("scale", np.full(len(inputs["x"]), UNIT_SCALE))
    scale = np.where(scale == _F32_ONE, UNIT_SCALE, scale.astype(np.uint32))
    return arrange({**inputs, "scale": scale}, elements, cross_unit_scale=True)


def _steps(bits: int, groups: int, selected: int) -> list[int]:
    """Steps for `among_decoys` that change every group but the selected one, however many."""
    distances = [(group - selected) % groups for group in range(groups)]
    return [(distance - 1) % ((1 << bits) - 1) + 1 if distance else 0 for distance in distances]


def _old(results: Bits, target: Format, groups: int, selected: int) -> Bits:
    """The elements of the old destination.

    Those to be replaced start as the results' complement, so that merging into them shows. Each
    other element differs from the result that would overwrite it. In every second row it is a
    special code, which a unit may fail to copy as it is.
    """
    old = among_decoys(results, target.bits, _steps(target.bits, groups, selected))
    specials = with_signs(target, magnitudes.specials(target)).ravel()
    rows, places = np.indices(old.shape)
    special = specials[(rows // 2 + places) % len(specials)]
    old = np.where((rows % 2 == 1) & (special != np.tile(results, groups)), special, old)
    old.reshape(len(old), groups, -1)[:, selected] = results ^ (1 << target.bits) - 1
    return old
