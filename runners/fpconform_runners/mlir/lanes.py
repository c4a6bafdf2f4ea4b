"""Lays a call's rows out in the lanes of a kernel's vectors."""

from collections.abc import Mapping
from functools import cache
from math import prod
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fpconform.kernels import Shape

Bits = NDArray[Any]

_F32_MANTISSA_BITS = 23


def arrange(operands: Mapping[str, Bits], shape: Shape) -> tuple[int, dict[str, Bits], Bits]:
    """Fill whole vectors with the rows. Spare lanes repeat rows; their results are dropped.

    Returns the number of vectors, their operands, and each row's place in the flat output.
    """
    x, lanes = operands["x"], prod(shape.lanes)
    if "scale" not in operands or lanes == 1:
        vectors = (len(x) + lanes - 1) // lanes
        padded = {name: np.resize(values, vectors * lanes) for name, values in operands.items()}
        return vectors, padded, np.arange(len(x))

    scale, readers = operands["scale"], _readers(shape)
    slots, block_size = readers.shape
    block, position, longest_run = _blocks(scale, block_size)
    # Blocks are dealt out like cards, to so many vectors that none gets one scale twice: a kernel
    # that reads the wrong lane's scale must give a wrong answer.
    vectors = max(int(block.max()) // slots + 1, longest_run)
    turn, vector = np.divmod(block, vectors)
    slot = (turn + vector + 1) % slots
    places = vector * lanes + readers[slot, position]

    spread = np.resize(x, vectors * lanes)
    spread[places] = x
    scales = _decoys(scale[turn == 0], vector[turn == 0], vectors, slots)
    scales[vector, slot] = scale
    return vectors, {"x": spread, "scale": scales}, places


def scale_owners(shape: Shape) -> Bits:
    """For each lane of a flattened vector, the number of the scale that is broadcast to it."""
    scales = shape.lanes if shape.scales is None else shape.scales
    return np.broadcast_to(np.arange(prod(scales)).reshape(scales), shape.lanes).ravel()


@cache
def _readers(shape: Shape) -> Bits:
    """For each scale of a vector, the lanes that it is broadcast to."""
    owners = scale_owners(shape)
    return np.argsort(owners, kind="stable").reshape(owners.max() + 1, -1)


def _blocks(scale: Bits, size: int) -> tuple[Bits, Bits, int]:
    """Groups the rows that share a scale into blocks of `size`.

    Returns each row's block, its position in the block, and the most blocks that one scale has.
    """
    order = np.argsort(scale, kind="stable")
    _, starts, counts = np.unique(scale[order], return_index=True, return_counts=True)
    blocks = (counts + size - 1) // size
    first_block = np.cumsum(blocks) - blocks
    # Each scale's rows move up from their sorted places to the start of its first block.
    moves = np.repeat(first_block * size - starts, counts)
    places = np.empty(len(scale), np.intp)
    places[order] = np.arange(len(scale)) + moves
    return places // size, places % size, int(blocks.max())


def _decoys(first_scale: Bits, vector: Bits, vectors: int, slots: int) -> Bits:
    """Scales for the slots that no block takes, with other exponents than the vector's first."""
    first = np.empty(vectors, first_scale.dtype)
    first[vector] = first_scale
    shift = 0 if first.itemsize == 1 else _F32_MANTISSA_BITS
    decoys: Bits = first[:, None] ^ (np.arange(1, slots + 1) << shift).astype(first.dtype)
    return decoys
