"""Lays one element's inputs out in register words, so that reading the wrong place shows."""

import math
from dataclasses import replace

import numpy as np

from fpconform.families.amd.chips import Feature
from fpconform.families.amd.packed import Packed, Selector
from fpconform.families.amd.scale_select import SCALE_BYTES, WAVE, scale_sources
from fpconform.harness.arrays import Bits, Operands
from fpconform.harness.words import pack
from fpconform.model.cases import Case
from fpconform.model.conversion import Conversion
from fpconform.model.encode import nearest_bits
from fpconform.model.exact import decode
from fpconform.model.formats import F8E8M0FNU, F32
from fpconform.model.grid import UNIT_SCALE
from fpconform.vectors.arrangement import arrange, stride
from fpconform.vectors.coverage import Coverage
from fpconform.vectors.inputs import element_inputs, scale_codes
from fpconform.vectors.registers import source_words, with_float_scales

_IGNORED_SCALE_BITS = np.array([0x400000, 0x7FFFFF, 0x80000000, 0x1, 0x80400000], np.uint32)
_FEWEST_WITH_IGNORED_BITS = 64
_STEADY_SEED_BITS = 0xFF000000  # A seed of all ones keeps these while a row of 16 steps it.

# Each E8M0 code as the f32 of its value. On gfx1250 no other scale has an answer.
_POWERS_OF_TWO = nearest_bits(decode(F8E8M0FNU, F8E8M0FNU.every_code()), F32)


def packed_inputs(case: Case, coverage: Coverage) -> Operands:
    operation = Packed.of(case)
    if operation.selector is Selector.SCALE:
        return _waves(case, operation, coverage)

    conversion = replace(case.conversion, scale_format=F8E8M0FNU)
    inputs = element_inputs(conversion, coverage)
    if conversion.is_scaled and conversion.is_stochastic and not operation.crosses_seeds:
        inputs = _with_fewer_seeds(conversion, inputs)
    # A narrowing has other inputs under each scale, so rotating alone leaves out some positions.
    cross_unit_scale = coverage is Coverage.EXHAUSTIVE and not operation.widens
    picks = arrange(inputs, operation.group, cross_unit_scale=cross_unit_scale)
    columns = {name: values[picks[:, 0]] for name, values in inputs.items()}
    groups, selected = operation.groups(case.source, case.target), operation.selected(case)
    steps = [(group - selected.source) * operation.group for group in range(groups.source)]
    columns["x"] = source_words(case, inputs["x"][picks], steps)
    if operation.selector.picks_destination:
        columns["old"] = _old_words(case, conversion(**inputs).bits[picks], selected.destination)
    if not conversion.is_scaled:
        return columns
    if operation.feature(case) is Feature.GFX1250:
        return columns | {"scale": _POWERS_OF_TWO[columns["scale"]]}
    return with_float_scales(columns, _IGNORED_SCALE_BITS, _FEWEST_WITH_IGNORED_BITS)


def _with_fewer_seeds(conversion: Conversion, inputs: Operands) -> Operands:
    """Every row under the scales of `smoke`. Under each other scale, one row for each answer."""
    wanted = np.isin(inputs["scale"], scale_codes(Coverage.SMOKE))
    seed = inputs["seed"]
    rows = np.flatnonzero(~wanted & np.isin(seed, (0, np.iinfo(np.uint32).max)))
    if len(rows):
        x, scale, seed = (inputs[name][rows] for name in ("x", "scale", "seed"))
        want = conversion(x, scale, seed)
        steady = want.bits == conversion(x, scale, seed & _STEADY_SEED_BITS).bits
        # These four bytes, read as one word, tell the answers apart.
        answers = np.stack([scale, want.bits, want.match, want.other], axis=1).view(np.uint32)
        # Rounding up and rounding down take turns.
        turn = (scale ^ want.bits ^ seed) & 1
        order = np.lexsort([turn, ~steady])
        _, firsts = np.unique(answers[order], return_index=True)
        wanted[rows[order[firsts]]] = True
    return {name: values[wanted] for name, values in inputs.items()}


def _old_words(case: Case, results: Bits, written: int) -> Bits:
    """Words whose every element differs from the result that would overwrite it."""
    codes, elements = 1 << case.target.bits, case.layout.elements
    groups = elements // results.shape[1]
    # The elements to be replaced start as the results' complement, so that merging into them shows.
    # Each other group flips other bits, and at least one.
    all_ones, distances = codes - 1, (np.arange(groups) - written) % groups
    flips = all_ones - distances * stride(codes) % all_ones
    return pack(np.tile(results, groups) ^ np.repeat(flips, results.shape[1]), case.target.bits)


def _waves(case: Case, operation: Packed, coverage: Coverage) -> Operands:
    """Each lane keeps its set of codes, rotating them, while the scales pass by."""
    scales = scale_codes(coverage)
    if coverage is Coverage.EDGES:
        scales = scales[scales != UNIT_SCALE]
    sets = (1 << case.source.bits) // operation.group
    lanes_per_set = WAVE // sets
    turn = np.arange(math.ceil(len(scales) / lanes_per_set))[:, None]
    rank, code_set = np.divmod(np.arange(WAVE), sets)
    positions = (np.arange(operation.group) + turn[:, None]) % operation.group
    codes = code_set[:, None] + sets * positions
    wanted = scales[((turn + code_set) * lanes_per_set + rank) % len(scales)]

    # The bytes that no lane should read are decoys. They differ from each other and from `wanted`.
    every_scale = np.arange(1 << F8E8M0FNU.bits)
    rotated = (every_scale + wanted[:, :1]) % len(every_scale)
    is_read = np.zeros(rotated.shape, np.bool_)
    np.put_along_axis(is_read, wanted, True, axis=1)
    unread = [row[~read[row]] for row, read in zip(rotated, is_read, strict=True)]
    registers = np.array([row[: WAVE * SCALE_BYTES].reshape(WAVE, -1) for row in unread])
    lanes, places = scale_sources(case.source)[case.index].lanes_and_bytes()
    for lane in range(WAVE):  # Two lanes may share a byte; then the later one decides.
        registers[:, lanes[lane], places[lane]] = wanted[:, lane]
    return {
        "x": pack(codes.reshape(-1, operation.group), case.source.bits),
        "scale": pack(registers.reshape(-1, SCALE_BYTES), F8E8M0FNU.bits),
    }
