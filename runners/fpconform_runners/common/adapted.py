"""What the backends that are made with `fpconform.adapt` share."""

from collections.abc import Callable, Iterable
from functools import partial, reduce
from operator import or_
from typing import Any

import fpconform
from fpconform_runners.baselines import baseline_path

WIDE = {"f16": "float16", "bf16": "bfloat16", "f32": "float32"}
"""The names that torch and MLX give the wide formats."""

FP8_TILES = {"tensor": (0, 0), "row": (1, 0), "1x128": (1, 128), "128x128": (128, 128)}
"""The rows and columns that share a scale in each FP8 recipe. 0 stands for all of them."""

adapt = partial(fpconform.adapt, packing="low_first", routes="main")
"""These libraries leave strides to their arrays, so other routes would only repeat each fault."""


def joined(name: str, parts: Iterable[Callable[..., Any]], tools: dict[str, str]) -> Any:
    """The built-in backend of this name, which answers the cases of all its parts."""
    backend: Any = reduce(or_, parts)
    backend.baseline, backend.tools = baseline_path(name), tools
    backend.profile = "any-quantiser"
    return backend
