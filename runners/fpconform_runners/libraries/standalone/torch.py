"""PyTorch's `Tensor.to` and `_scaled_mm`, from raw bits to raw bits."""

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


def scaled_mm(x: np.ndarray, y: np.ndarray, x_type: str, y_type: str, target: str) -> np.ndarray:
    left, right, one = tensor(x, x_type), tensor(y, y_type).t(), torch.ones(())
    return raw(torch._scaled_mm(left, right, one, one, out_dtype=getattr(torch, target)))
