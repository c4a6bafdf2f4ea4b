"""PyTorch's `Tensor.to`, from raw bits to raw bits."""

import numpy as np
import torch


def cast(x: np.ndarray, source: str, target: str) -> np.ndarray:
    bits = x if x.flags.writeable else x.copy()  # torch warns of read-only memory.
    result = torch.from_numpy(bits).view(getattr(torch, source)).to(getattr(torch, target))
    return np.asarray(result.view(torch.uint8)).view(f"u{result.element_size()}")
