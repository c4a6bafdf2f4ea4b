"""Reads the raw bits of numpy arrays and torch tensors."""

import sys
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from .arrays import Bits


class TypedArray(NamedTuple):
    """An array and the name of its type, which numpy may lack."""

    array: Bits
    type_name: str

    def as_bits(self, dtype: np.dtype[Any], float_type: str | None) -> Bits | None:
        """A view as `dtype`, if its type is that, the signed one of that size or `float_type`."""
        if self.type_name in (_name(dtype), f"int{8 * dtype.itemsize}", float_type):
            return self.array.view(dtype)
        return None


@cache
def _name(dtype: np.dtype[Any]) -> str:
    return dtype.name  # numpy works it out anew each time, which small calls feel.


def typed_array(value: Any) -> TypedArray:
    torch = sys.modules.get("torch")  # Whoever has a tensor has imported it.
    if torch and isinstance(value, torch.Tensor):
        value = value.detach().cpu()
        name = str(value.dtype).removeprefix("torch.")
        if value.is_floating_point():  # numpy has no bf16 or FP8.
            value = value.view(getattr(torch, f"int{8 * value.element_size()}"))
        return TypedArray(value.numpy(), name)
    array = np.asarray(value)
    native = array.astype(array.dtype.newbyteorder("="), copy=False)
    return TypedArray(native, _name(native.dtype))
