"""Makes each library's tensors from raw bits."""

from collections.abc import Callable
from importlib import import_module
from typing import Any, NamedTuple

import numpy as np

from fpconform.harness.arrays import Bits

PACKED_FP4 = "float4_e2m1fn_x2"


class Library(NamedTuple):
    tensor: Callable[[Bits, str | None, Any], Any]
    """From contiguous raw bits, a type's name and a device. Without that type, they stay raw."""

    has_strides: bool = True


def _numpy(bits: Bits, type_name: str | None, device: Any) -> Any:
    if device not in (None, "cpu"):
        raise ValueError("it has only the CPU")
    types = (getattr(module, type_name or "", None) for module in (np, import_module("ml_dtypes")))
    return bits.view(next(filter(None, types), bits.dtype))


def _torch(bits: Bits, type_name: str | None, device: Any) -> Any:
    torch = import_module("torch")
    raw = torch.from_numpy(bits).to(device)
    return raw.view(getattr(torch, type_name or "", raw.dtype))


def _jax(bits: Bits, type_name: str | None, device: Any) -> Any:
    jax = import_module("jax")
    array = _numpy(bits, type_name if hasattr(jax.numpy, type_name or "") else None, None)
    tensor = jax.device_put(array, jax.devices(device)[0] if isinstance(device, str) else device)
    if tensor.dtype != array.dtype:
        raise NotImplementedError(f"jax has {array.dtype} only with jax_enable_x64")
    return tensor


LIBRARIES = {
    "torch": Library(_torch),
    "numpy": Library(_numpy),
    "jax": Library(_jax, has_strides=False),
}
