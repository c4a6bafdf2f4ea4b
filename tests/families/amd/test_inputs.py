"""Counts what the exhaustive tables of the packed operations cover, with its own unpacking."""

from functools import cache

import numpy as np
import pytest

from fpconform import Match
from fpconform.catalog.registry import build_table, find_case
from fpconform.vectors.coverage import Coverage
from naive import FORMATS, NAN, decode
from naive import amd as lanes
from support import one_in

CASES = [(chip, *each) for chip in lanes.CHIPS for each in lanes.instructions(chip)]


def elements(words, width):
    """(rows, elements), from the words' bits."""
    octets = words.astype("<u4").reshape(len(words), -1).view(np.uint8)
    if width >= 8:
        return octets.view(f"<u{width // 8}").astype(np.int64)
    bits = np.unpackbits(octets, axis=1, bitorder="little").reshape(len(words), -1, width)
    return np.packbits(bits, axis=2, bitorder="little")[..., 0].astype(np.int64)


def meetings(codes, others, count, where=True):
    """[code, other]: whether they occur together."""
    codes, others, where = np.broadcast_arrays(codes, others, where)
    seen = np.zeros((256, count), bool)
    seen[codes[where], others[where]] = True
    return seen


@cache
def reachable(profile, src, dst):
    """[code, scale]: whether some input gives the code. The nearest inputs to each code show it."""
    least, largest = 1 - src.bias - src.mantissa_bits, float(decode(src, src.top).size)
    sizes = [float(decode(dst, code).size) for code in range(dst.top + 1)]
    limits = np.array([*sizes, 2 * sizes[-1] - sizes[-2]])
    middles = (limits[:-1] + limits[1:]) / 2
    seen = np.zeros((256, 256), bool)
    for scale in range(255):
        steps = limits[:-1] * 2.0 ** (scale - 127 - least)
        for step in (np.floor(steps), np.ceil(steps)):
            x = np.minimum(step * 2.0**least, largest) / 2.0 ** (scale - 127)
            low, high = np.searchsorted(middles, x, "left"), np.searchsorted(middles, x, "right")
            codes = np.where(low % 2, high, low)
            seen[codes[codes <= dst.top], scale] = True
    seen[dst.sign : 2 * dst.sign] = seen[: dst.sign]
    for infinity in (src.top + 1, src.top + 1 + src.sign):
        seen[lanes.narrow(profile, src, dst, infinity), :255] = True
    return seen


def check_wave_scales(instruction, registers):
    """The scale that each row reads. No other byte of its wave may hold the same one."""
    places = [instruction.scale_source(lane) for lane in range(32)]
    places = np.array([lane * 4 + byte for lane, byte in places])
    waves = elements(registers, 8).reshape(-1, 128)
    read = waves[:, places]
    unread = np.delete(waves, places, axis=1)
    assert not (read[:, :, None] == unread[:, None, :]).any()
    distinct = np.sort(waves[:, np.unique(places)], axis=1)
    assert (np.diff(distinct, axis=1) != 0).all()
    return read.reshape(-1, 1)


def check_float_scales(chip, words):
    """The exponent of each row's scale. On gfx950 some must have the bits that it ignores."""
    if chip == "gfx950":
        assert (words & 0x7FFFFF != 0).any()
        assert (words >> 31 != 0).any()
    return (words[:, None] >> 23 & 255).astype(np.int64)


def check_widening(instruction, table, scales):
    src, count = instruction.src, instruction.count
    register = elements(table.operands["x"], src.width)
    if instruction.op == "amdgpu.ext_packed_fp8.pair.f16":
        assert not register[:, 2:].any()
        register = register[:, :2]
    places = [instruction.place(element) for element in range(count)]
    codes = register[:, places]
    every = slice(2**src.width)
    assert meetings(codes, np.arange(count), count)[every].all()
    if scales is not None:
        assert meetings(codes, scales, 256)[every].all()
    # Neighbours and unselected elements too: no element of a register equals a selected one.
    assert ((codes[:, :, None] == register[:, None, :]).sum(axis=2) == 1).all()
    if "old" in table.operands:
        old, half = elements(table.operands["old"], 16), instruction.destination(0)
        assert (old != table.answer.bits[:, [half]]).all()
        assert (old[:, 0] != old[:, 1]).all()
    if instruction.across_wave:
        lane = np.arange(len(codes))[:, None] % 32
        checked = table.answer.match == Match.EXACT
        assert meetings(lane, np.arange(count), count, checked)[:32].all()


def check_narrowing(instruction, table, scales):
    src, dst, count = instruction.src, instruction.dst, instruction.count
    places = [instruction.place(element) for element in range(count)]
    codes, match = table.answer.bits[:, places], table.answer.match[:, places]
    exact = match == Match.EXACT
    numbers = [code for code in range(2**dst.width) if decode(dst, code).size is not NAN]

    def results_meet(others, count):
        # Where the seed's effect is open, a result is one of two codes. Both count.
        either = match == Match.EITHER
        seen = meetings(codes, others, count, exact | either)
        return seen | meetings(table.answer.other[:, places], others, count, either)

    assert results_meet(np.arange(count), count)[numbers].all()
    if scales is not None:
        seen = results_meet(scales, 256)
        wanted = reachable(instruction.profile, src, dst)
        assert wanted[numbers, 127].all()
        assert np.argwhere(wanted & ~seen).tolist() == []
        assert (scales == 255).any()
    sizes = elements(table.operands["x"], src.width)[:, :count] % src.sign
    assert (sizes == src.top + 1).any(axis=0).all()
    assert (sizes > src.top + 1).any(axis=0).all()
    if count > 1:
        assert (codes[:, 0::2] != codes[:, 1::2])[exact[:, 0::2]].mean() > 0.5
    if "old" in table.operands:
        old = elements(table.operands["old"], dst.width).reshape(len(codes), -1, count)
        assert (old != codes[:, None, :]).all()
        assert (np.diff(np.sort(old, axis=1), axis=1) != 0).all()


@pytest.mark.parametrize(("chip", "op", "src", "dst", "index"), one_in(7, CASES))
def test_every_code_meets_every_scale_and_position(chip, op, src, dst, index):
    instruction = lanes.Instruction(op, FORMATS[src], FORMATS[dst], chip, index)
    table = build_table(find_case(op, src, dst, chip, None, None, index), Coverage.EXHAUSTIVE)
    scales = None
    if instruction.across_wave:
        scales = check_wave_scales(instruction, table.operands["scale"])
    elif "scaled" in op:
        scales = check_float_scales(chip, table.operands["scale"])
    (check_widening if instruction.widens else check_narrowing)(instruction, table, scales)
