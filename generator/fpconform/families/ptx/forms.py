"""The pairs of types that PTX's `cvt` converts, and what each pair needs."""

from itertools import product
from typing import NamedTuple

from fpconform.model.formats import (
    BF16,
    F4E2M1FN,
    F6E2M3FN,
    F6E3M2FN,
    F8E4M3FN,
    F8E5M2,
    F8E8M0FNU,
    F16,
    F32,
    MX_FORMATS,
)


class Needs(NamedTuple):
    capability: int
    """The least compute capability; 89 means 8.9."""

    ptx: int
    """The least version of PTX; 81 means 8.1."""

    toolkit: int = 0
    """The least version of CUDA, where a toolkit for that GPU may be too old; 13010 means 13.1."""


_FP8, _FP6 = (F8E5M2, F8E4M3FN), (F6E2M3FN, F6E3M2FN)
_TABLE = (
    ((F32, F16), _FP8, Needs(89, 81)),
    (_FP8, (F16,), Needs(89, 81)),
    ((F32,), (F4E2M1FN, *_FP6), Needs(100, 86)),
    ((F4E2M1FN, *_FP6), (F16,), Needs(100, 86)),
    ((F32, BF16), (F8E8M0FNU,), Needs(100, 86)),
    ((F8E8M0FNU,), (BF16,), Needs(100, 86)),
    ((F16,), (F4E2M1FN,), Needs(100, 91, 13000)),  # CUDA 13.0 took it before PTX had it.
    ((F16,), _FP6, Needs(100, 91, 13010)),
    ((BF16,), MX_FORMATS, Needs(100, 91, 13010)),
    (MX_FORMATS, (BF16,), Needs(100, 92, 13020)),
)

FORMS = {
    (source.name, target.name): needs
    for sources, targets, needs in _TABLE
    for source, target in product(sources, targets)
}
"""By the names of the source and the target."""
