"""Reads what a library made of a matrix: its type, its packing and the layout of its scales."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from fpconform.harness.arrays import Bits
from fpconform.harness.errors import BackendError
from fpconform.harness.returned import refuse_spare_bits
from fpconform.harness.shapes import Axes, short_forms
from fpconform.harness.tensors import typed_array
from fpconform.model.formats import Format
from fpconform.tensors.libraries import PACKED_FP4
from fpconform.vectors import memory


@dataclass(frozen=True)
class Storage:
    """Its readers raise `BackendError`, whose message says what was given and what is wanted."""

    packing: str | None = None
    scale_layout: str = memory.ROWS

    def packs(self, kind: Format) -> bool:
        return self.packing is not None and kind.bits == 4

    def elements(self, name: str, tensor: Any, kind: Format, size: tuple[int, ...]) -> Bits:
        """One code for each element."""
        keyword = f"packing={self.packing!r}" if kind.bits == 4 else ""
        if not (self.packing and self.packs(kind)):
            return _bits(name, tensor, kind, kind.dtype_name, [size], keyword)
        pairs = _bits(name, tensor, kind, PACKED_FP4, [(size[0], -(-size[1] // 2))], keyword)
        return memory.unpack_pairs(pairs, self.packing)[:, : size[1]]

    def scales(
        self, tensor: Any, kind: Format, axes: Axes, size: tuple[int, int]
    ) -> tuple[Bits, Bits]:
        """The scales in rows, and the padding among them."""
        order = memory.SCALE_LAYOUTS[self.scale_layout](size)
        shapes = [order.shape, *short_forms(axes, size)]
        if self.scale_layout == memory.SWIZZLED:  # Libraries give the flat array any shape.
            given = tuple(getattr(tensor, "shape", ()))
            shapes = [given if np.prod(given) == order.shape[0] else order.shape]
        stored = _bits(
            "scales", tensor, kind, kind.dtype_name, shapes, f"scale_layout={self.scale_layout!r}"
        )
        return order.read(stored), np.delete(stored, order.places.ravel())


def _bits(
    name: str,
    tensor: Any,
    kind: Format,
    type_name: str | None,
    shapes: list[tuple[int, ...]],
    keyword: str,
) -> Bits:
    types = " or ".join(filter(None, [type_name, kind.dtype.name]))
    wanted = f"not {types} of shape {shapes[0]}" + (f", as for {keyword}" if keyword else "")
    if not hasattr(tensor, "__array__"):
        raise BackendError(f"returned {name} as a {type(tensor).__name__}, {wanted}")
    typed = typed_array(tensor)
    bits = typed.as_bits(kind.dtype, type_name)
    if bits is None or bits.shape not in shapes:
        raise BackendError(
            f"returned {name} as {typed.type_name} of shape {typed.array.shape}, {wanted}"
        )
    if type_name != PACKED_FP4:
        refuse_spare_bits(bits, kind.bits)
    return bits
