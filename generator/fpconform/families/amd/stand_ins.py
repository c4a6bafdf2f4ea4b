"""AMD's conversion intrinsics as MLIR functions, with which a lowered kernel runs on any CPU."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from fpconform.base.templates import render
from fpconform.families.amd.operations import AMDGPU
from fpconform.families.amd.packed import SEED_FEEDBACK, Packed, Selector
from fpconform.families.amd.scale_select import scale_sources
from fpconform.families.amd.signature import Signature, signature
from fpconform.model.cases import Case
from fpconform.model.conversion import Conversion
from fpconform.model.formats import F32, Format
from fpconform.model.rounding import Rounding


class _StandIn(NamedTuple):
    case: Case
    call: Signature
    group: int

    scale_bytes: list[int]
    """For each scale_sel, the byte that lane 0 reads. Empty if the scale is an f32."""


class _Specials(NamedTuple):
    """The model's codes for the inputs that do not round."""

    overflow: int
    negative_overflow: int
    nan: int


def stand_in_functions(case: Case) -> str:
    """The functions for the intrinsics that a case, under a chip's profile, may be lowered to."""
    steps = [case] if case.operation in AMDGPU else list(_possible_steps(case))
    if not steps:
        raise NotImplementedError(f"the amdgpu dialect has no operation for {case.id}")
    text = render(
        "amd/stand_ins.mlir",
        stand_ins=list(map(_stand_in, steps)),
        decoders={step.source: _widened_nan(step) for step in steps if step.source.is_narrow},
        encoders={step.target: _specials(step) for step in steps if step.target.is_narrow},
        seed_feedback=SEED_FEEDBACK,
    )
    return text.decode().lstrip()


def _possible_steps(case: Case) -> Iterator[Case]:
    """A case of each instruction that could do an arith operation, directly or through f32."""
    pairs = [(case.source, case.target), (case.source, F32), (F32, case.target)]
    for operation in AMDGPU:
        if not operation.dialect or operation.roundings[0] is not Rounding.NEAREST_EVEN:
            continue
        for source, target in dict.fromkeys(pairs):
            if operation.accepts(source, target):
                scale = operation.scale_formats[0]
                step = Case(operation, source, target, case.profile, Rounding.NEAREST_EVEN, scale)
                same_kind = step.conversion.is_scaled == case.conversion.is_scaled
                # A chip has no unscaled instruction for FP4, so there a scale of 1 may serve.
                if (same_kind or step.narrow_side.bits < 8) and not step.unsupported_reason:
                    yield step


def _stand_in(case: Case) -> _StandIn:
    operation = Packed.of(case)
    sources = scale_sources(case.source) if operation.selector is Selector.SCALE else ()
    scale_bytes = [source.lower_byte for source in sources]
    return _StandIn(case, signature(case), operation.group, scale_bytes)


def _answers(case: Case, source: Format, target: Format, *codes: int) -> list[int]:
    conversion = Conversion(source, target, case.conversion.policy)
    return list(map(int, conversion(np.array(codes, source.dtype)).bits))


def _widened_nan(case: Case) -> int | None:
    source = case.source
    return _answers(case, source, F32, source.canonical_nan)[0] if source.has_nan else None


def _specials(case: Case) -> _Specials:
    inputs = F32.largest, F32.largest | F32.sign_mask, F32.canonical_nan
    return _Specials(*_answers(case, F32, case.target, *inputs))
