"""AMD's GPUs: their conversion instructions, their profiles and MLIR's lowering for them."""

from collections.abc import Iterator, Sequence

from fpconform.diagnosis.causes import by_hypotheses
from fpconform.families import DeviceBackend, Family, LitTests
from fpconform.families.amd.chips import CHIPS, Feature, gpu_of
from fpconform.families.amd.device import hip_kernels
from fpconform.families.amd.faults import packed_faults
from fpconform.families.amd.inputs import packed_inputs
from fpconform.families.amd.lit.arith import arith_pieces, chip_cases
from fpconform.families.amd.lit.packed import packed_pieces
from fpconform.families.amd.lit.products import product_pieces
from fpconform.families.amd.lit.upstream import upstream_pieces
from fpconform.families.amd.operations import AMDGPU
from fpconform.families.amd.profiles import CHIP_PROFILES
from fpconform.mlir.lit_files import Piece
from fpconform.model.cases import Case


def _lit_pieces(cases: Sequence[Case]) -> Iterator[Piece]:
    pieces: list[Piece] = []
    for case in cases:
        pieces += packed_pieces(case) if case.operation in AMDGPU else arith_pieces(case)
    pieces += product_pieces(cases)
    return (piece._replace(path=f"amdgpu/{piece.path}") for piece in pieces)


def _has_lit_tests(case: Case) -> bool:
    """Whether the case has a GPU's profile.

    Generic conversions under such a profile get lowering tests too, because a CPU would give
    different answers.
    """
    return gpu_of(case.profile) is not None


AMD = Family(
    heading="amd",
    operations=AMDGPU,
    profiles=CHIP_PROFILES,
    absent_profiles={
        chip.name: str(chip.unsupported_reason("any conversion", Feature.FP8_CONVERSION, ()))
        for chip in CHIPS.values()
        if not chip.features
    },
    inputs=packed_inputs,
    diagnose=by_hypotheses(packed_faults),
    lit=LitTests(
        covers=_has_lit_tests,
        companions=chip_cases,
        pieces=_lit_pieces,
        upstream=upstream_pieces,
        config="amd/lit.cfg.py",
    ),
    device=DeviceBackend(
        templates=("amd/amdgpu_backend.c", "amd/amdgpu_kernels.hip"),
        context=lambda: {"kernels": hip_kernels(), "profiles": CHIP_PROFILES},
        usage="make check-amdgpu CHIP=gfx950        run the amdgpu.* cases on that GPU; needs ROCm",
        rules="amd/Makefile",
    ),
)
