"""PyTorch's `Tensor.to`, arithmetic and `_scaled_mm`, from raw bits to raw bits."""

from typing import Any

import numpy as np
import torch


def tensor(bits: np.ndarray, name: str) -> Any:
    writeable = bits if bits.flags.writeable else bits.copy()  # torch warns of read-only memory.
    return torch.from_numpy(writeable).view(getattr(torch, name))


def raw(result: Any) -> np.ndarray:
    return np.asarray(result.view(torch.uint8)).view(f"u{result.element_size()}")


def cast(x: np.ndarray, source: str, target: str) -> np.ndarray:
    return raw(tensor(x, source).to(getattr(torch, target)))


def elementwise(x: np.ndarray, name: str, source: str, y: np.ndarray | None = None) -> np.ndarray:
    return raw(getattr(torch, name)(*(tensor(bits, source) for bits in (x, y) if bits is not None)))


def scales(bits: np.ndarray | None) -> Any:
    return torch.ones(1, 1) if bits is None else tensor(bits, "float32")


def scaled_mm(
    x: np.ndarray,
    y: np.ndarray,
    x_type: str,
    y_type: str,
    target: str,
    scale: np.ndarray | None = None,
    y_scale: np.ndarray | None = None,
) -> np.ndarray:
    operands = tensor(x, x_type), tensor(y, y_type).t(), scales(scale), scales(y_scale).t()
    return raw(torch._scaled_mm(*operands, out_dtype=getattr(torch, target)))
