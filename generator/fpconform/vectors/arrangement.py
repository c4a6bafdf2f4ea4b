"""Deals one element's inputs out to the positions of a row."""

import numpy as np

from fpconform.harness.arrays import Operands, Rows, run_starts
from fpconform.model.grid import UNIT_SCALE

_LARGEST_CROSSED_GROUP = 2  # Up to here each input takes each position under each scale.


def stride(count: int) -> int:
    """An odd step through sorted inputs that changes both sign and magnitude."""
    return count * 5 // 8 | 1


def arrange(inputs: Operands, group: int, *, cross_unit_scale: bool = False) -> Rows:
    """Which input each row has at each position. The inputs of a row share a scale.

    With `cross_unit_scale`, each input takes every position under the scale 1, in any group.
    """
    absent = np.zeros_like(inputs["x"])
    scale, seed = inputs.get("scale", absent), inputs.get("seed", absent)
    # A row has one seed, which is stepped for each element. 0 stays 0, and all ones stays large
    # for most of a row, so these two get rows of their own: inputs then round both ways.
    starts = run_starts(scale, seed == 0, seed == np.iinfo(np.uint32).max)
    positions = np.arange(group)
    blocks = []
    for turn, (start, count) in enumerate(zip(starts, np.diff([*starts, len(scale)]), strict=True)):
        if group <= _LARGEST_CROSSED_GROUP or (cross_unit_scale and scale[start] == UNIT_SCALE):
            offsets = np.arange(count)[:, None] + positions * stride(count)
        else:
            # Each input takes one position under one scale, and another under the next.
            rows = -(-count // group)
            offsets = np.arange(rows)[:, None] + (positions + turn) * stride(group) % group * rows
        blocks.append(start + offsets % count)
    return np.concatenate(blocks)
