"""gfx1250's scale_sel: which lane's scale register, and which byte of it, each lane reads."""

from typing import NamedTuple

import numpy as np

from fpconform.harness.arrays import Bits, Rows
from fpconform.harness.words import unpack
from fpconform.model.formats import Format

WAVE = 32
_HALF_WAVE = WAVE // 2
SCALE_BYTES = 4


class ScaleSource(NamedTuple):
    """Lane L reads the register of lane `first_lane + L % 16`."""

    first_lane: int
    lower_byte: int  # For lanes 0 to 15.
    upper_byte: int  # For lanes 16 to 31.

    def lanes_and_bytes(self) -> tuple[Rows, Rows]:
        """What each lane of a wave reads."""
        lanes = self.first_lane + np.arange(WAVE) % _HALF_WAVE
        return lanes, np.repeat([self.lower_byte, self.upper_byte], _HALF_WAVE)


# The lowest bit of scale_sel picks the half wave that holds the scales, and the rest the bytes.
# For 9 and 10 a transcription of the manual swaps the halves; AMD's device tests are followed.
_BYTES_UNDER_8_BITS = ((0, 1), (2, 3), (0, 2), (1, 3))
_BYTES_FOR_8_BITS = ((0, 0), (2, 2), (1, 1), (3, 3), (0, 1), (2, 3))
_PAIRS_FOR_BLOCKS_OF_16 = 2  # The last two pairs of either table.


def read_scales(registers: Bits, lanes: Rows, positions: Rows) -> Bits:
    """Each row's scale, if lane L of a wave reads byte `positions[L]` of lane `lanes[L]`."""
    waves = unpack(registers, 8, SCALE_BYTES).reshape(-1, WAVE, SCALE_BYTES)
    return waves[:, lanes, positions].ravel()


def is_block_of_16(source: Format, scale_sel: int) -> bool:
    return scale_sel >= len(scale_sources(source)) - 2 * _PAIRS_FOR_BLOCKS_OF_16


def scale_sources(source: Format) -> tuple[ScaleSource, ...]:
    """Where the scales lie, for each value of scale_sel."""
    pairs = _BYTES_FOR_8_BITS if source.bits == 8 else _BYTES_UNDER_8_BITS
    return tuple(ScaleSource(lane, *pair) for pair in pairs for lane in (0, _HALF_WAVE))
