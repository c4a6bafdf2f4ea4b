"""Lays one element's inputs out in words, so that reading or writing the wrong place shows."""

from dataclasses import replace

import numpy as np

from fpconform.families.own.instruction import Instruction, Scale
from fpconform.harness.arrays import Bits, Operands, Rows
from fpconform.harness.words import pack
from fpconform.model.cases import Case
from fpconform.model.conversion import Conversion
from fpconform.model.flags import FlagsOf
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
    """An instruction and its flags have the same rows, so that one file can hold both results."""
    instruction = Instruction.of(case).declared
    case = replace(case, operation=instruction)
    conversion, groups = case.conversion, instruction.groups
    if instruction.scale is Scale.F32_EXPONENT:
        conversion = replace(conversion, scale_format=F8E8M0FNU)
    inputs = element_inputs(conversion, coverage)
    picks = _picks(inputs, instruction.count)
    steps = _steps(case.source.bits, groups.source, groups.selected(case.index).source)
    x = source_words(case, inputs["x"][picks], steps)
    rows = _rows(case, conversion, inputs, picks, x)
    if not instruction.has_flags:
        return rows
    lone = _lone_rows(case, conversion, inputs)
    return {name: np.concatenate([rows[name], lone[name]]) for name in rows}


def _rows(case: Case, conversion: Conversion, inputs: Operands, picks: Rows, x: Bits) -> Operands:
    """The operands that go with the words `x`, in which the inputs `picks` are converted."""
    instruction = Instruction.of(case)
    groups, selected = instruction.groups, instruction.groups.selected(case.index)
    columns = {name: values[picks[:, 0]] for name, values in inputs.items()} | {"x": x}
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


def _lone_rows(case: Case, conversion: Conversion, inputs: Operands) -> Operands:
    """Rows with one input among zeros, since the flags of a row's elements hide each other.

    One input for each set of flags takes every place in `x`, even those that are not selected.
    Then every input takes one of the selected places.
    """
    instruction, count = Instruction.of(case), len(inputs["x"])
    placement = instruction.placement(case)
    source_width, _ = instruction.widths(case)
    read, every_place = np.array(placement.read), np.arange(placement.inputs)
    turns = np.arange(count)
    _, examples = np.unique(FlagsOf(**vars(conversion))(**inputs).bits, return_index=True)
    alone = np.append(examples.repeat(placement.inputs), turns)
    # The place moves on once more after each round, so that no kind of input keeps one place.
    moving = read[(turns + turns // len(read)) % len(read)]
    places = np.append(np.tile(every_place, len(examples)), moving)

    # After the inputs comes a zero for each, under the same scale and seed. E8M0 has none.
    with_zeros = {name: np.tile(values, 2) for name, values in inputs.items()}
    if case.source.has_zero and case.target.has_zero:
        with_zeros["x"][count:] = 0
    picks = alone[:, None] + np.where(every_place == places[:, None], 0, count)
    x = pack(with_zeros["x"][picks], source_width)
    return _rows(case, conversion, with_zeros, picks[:, read], x)


def _steps(bits: int, groups: int, selected: int) -> list[int]:
    """Steps for `among_decoys` that change every unselected group, even if there are few codes."""
    distances = [(group - selected) % groups for group in range(groups)]
    return [(distance - 1) % ((1 << bits) - 1) + 1 if distance else 0 for distance in distances]


def _old(results: Bits, target: Format, groups: int, selected: int) -> Bits:
    """The elements of the old destination.

    The elements to be replaced start as the results' complement, so that merging into them shows.
    Each other element differs from the result that would overwrite it. In every second row the
    other elements are special codes, which a unit may fail to copy unchanged.
    """
    old = among_decoys(results, target.bits, _steps(target.bits, groups, selected))
    specials = with_signs(target, magnitudes.specials(target)).ravel()
    rows, places = np.indices(old.shape)
    special = specials[(rows // 2 + places) % len(specials)]
    old = np.where((rows % 2 == 1) & (special != np.tile(results, groups)), special, old)
    old.reshape(len(old), groups, -1)[:, selected] = results ^ (1 << target.bits) - 1
    return old
