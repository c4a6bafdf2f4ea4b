"""The tests of which scale byte and lane reach the instruction of scaled_mfma and scaled_wmma.

They check no arithmetic. templates/amd/lit/scales.j2 has the ways of building a scale.
"""

from collections.abc import Iterator, Sequence
from itertools import product
from typing import NamedTuple

from fpconform.mlir.lit_files import Piece
from fpconform.model.cases import Case

_WRONG_WHEN_CANONICALIZED = ("inserted-beside", "inserted-dynamic")

_WAYS = (
    *("vector", "elements", "slice", "shuffle", "row"),
    *("inserted", "inserted-2d", "inserted-tail", "inserted-all", *_WRONG_WHEN_CANONICALIZED),
)
_INDICES = range(4)
_MFMA_SIZES = (16, 32)
_WMMA_SIZES = (16, 32)
_FIRST_LANES = (0, 16)

# The E8M0 codes of 1 and 0.5. Every other scale is code 0, so a word shows where these lie.
_CODE_OF_A, _CODE_OF_B = 0x7F, 0x7E


class Scale(NamedTuple):
    codes: tuple[int, ...]

    selector: int
    """The byte that the operation names, or for scaled_wmma its first lane."""

    @property
    def word(self) -> int:
        return int.from_bytes(self.codes, "little")


class Product(NamedTuple):
    size: int
    """The rows of the result."""

    way: str
    a: Scale
    b: Scale


def product_pieces(cases: Sequence[Case]) -> Iterator[Piece]:
    """These tests have no cases of their own, so they come with the scaled widenings."""
    names = {case.operation.name for case in cases}
    if "amdgpu.scaled_ext_packed" in names:
        yield from _mfma()
    if "amdgpu.scaled_ext_packed8" in names:
        yield from _wmma()


def _mfma() -> Iterator[Piece]:
    for size, way, index in product(_MFMA_SIZES, ("scalar", "splat", *_WAYS), _INDICES):
        if way == "scalar" and index:
            continue
        other = index if way == "scalar" else _INDICES[-1] - index
        subject = Product(size, way, _only(_CODE_OF_A, index), _only(_CODE_OF_B, other))
        name = f"m{size}_{way.replace('-', '_')}_index{index}"
        yield Piece("mfma/scales", "amd/lit/mfma.mlir", {"canonicalize": False}, name, subject)
        path = f"mfma/{way if way in _WRONG_WHEN_CANONICALIZED else 'scales'}-canonicalized"
        yield Piece(path, "amd/lit/mfma.mlir", {"canonicalize": True}, name, subject)
    for size, a, b in product(_MFMA_SIZES, _INDICES, _INDICES):
        subject = Product(size, "vector", _only(_CODE_OF_A, a), _only(_CODE_OF_B, b))
        name = f"m{size}_a{a}_b{b}"
        yield Piece("mfma/assembly", "amd/lit/mfma_assembly.mlir", {}, name, subject)


def _only(code: int, index: int) -> Scale:
    return Scale(tuple(code if place == index else 0 for place in _INDICES), index)


def _wmma() -> Iterator[Piece]:
    for size, count, a, b in product(_WMMA_SIZES, (4, 8), _FIRST_LANES, _FIRST_LANES):
        if size == 32 and a:  # A's 32 rows need the scales of the whole wave.
            continue
        scales = Scale(tuple(range(1, count + 1)), a), Scale(tuple(range(17, count + 17)), b)
        name = f"m{size}_{count}_scales_a{a}_b{b}"
        subject = Product(size, "vector", *scales)
        yield Piece("wmma/assembly", "amd/lit/wmma_assembly.mlir", {}, name, subject)
        for way, canonicalize in product(_WAYS, (False, True)):
            path = "wmma/scales-canonicalized" if canonicalize else "wmma/scales"
            settings, label = {"canonicalize": canonicalize}, way.replace("-", "_")
            built = subject._replace(way=way)
            yield Piece(path, "amd/lit/wmma.mlir", settings, f"{name}_{label}", built)
