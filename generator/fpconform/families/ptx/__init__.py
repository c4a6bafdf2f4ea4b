"""NVIDIA's `cvt` instructions on pairs of narrow values."""

import math
from collections.abc import Iterator

from fpconform.diagnosis.causes import by_hypotheses
from fpconform.families import DeviceBackend, Edge, Family, LitTests
from fpconform.families.ptx.faults import pair_faults
from fpconform.families.ptx.inputs import pair_inputs
from fpconform.families.ptx.instructions import instructions
from fpconform.families.ptx.lit import has_lit_tests, lit_pieces, upstream_pieces
from fpconform.families.ptx.operations import CVT, CVT_RELU, OPERATIONS
from fpconform.model.cases import one_wave, plain_case
from fpconform.model.decimals import f32_bits
from fpconform.model.formats import F32, MX_FORMATS, Format


def _edges(narrow: Format) -> Iterator[Edge]:
    if narrow not in MX_FORMATS:
        return
    for name, operation, value in (
        ("PTX -Inf", CVT, -math.inf),
        ("PTX NaN in", CVT, math.nan),
        ("PTX relu", CVT_RELU, -1.0),
    ):
        case = plain_case(operation, F32, narrow)
        yield Edge(name, case, one_wave(case, x=f32_bits(value)))


PTX = Family(
    heading="ptx",
    operations=OPERATIONS,
    inputs=pair_inputs,
    diagnose=by_hypotheses(pair_faults),
    edges=_edges,
    lit=LitTests(
        covers=has_lit_tests,
        pieces=lit_pieces,
        upstream=upstream_pieces,
        config="ptx/lit.cfg.py",
    ),
    device=DeviceBackend(
        templates=("ptx/cuda_backend.c", "ptx/cuda_kernels.cu"),
        context=lambda: {"instructions": instructions()},
        usage="make check-cuda ARCH=sm_100a         run the ptx.* cases on that GPU; needs nvcc",
        rules="ptx/Makefile",
    ),
)
