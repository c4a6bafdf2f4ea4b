"""The `cvt` instructions that the ptx.* cases stand for."""

import re
from functools import cache
from typing import NamedTuple

from fpconform.families.ptx.forms import FORMS
from fpconform.families.ptx.operations import OPERATIONS, PtxConvert
from fpconform.model.cases import Case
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
)
from fpconform.model.profiles.libraries import CUDA, CUDA_SAT
from fpconform.model.rounding import Rounding
from fpconform.vectors.groups import Group

_TYPES = {
    F4E2M1FN: "e2m1x2",
    F6E2M3FN: "e2m3x2",
    F6E3M2FN: "e3m2x2",
    F8E5M2: "e5m2x2",
    F8E4M3FN: "e4m3x2",
    F8E8M0FNU: "ue8m0x2",
    F16: "f16x2",
    BF16: "bf16x2",
    F32: "f32",
}
_ROUNDINGS = {Rounding.NEAREST_EVEN: "rn", Rounding.TOWARD_ZERO: "rz", Rounding.UPWARD: "rp"}
SCALED = "scaled::n2::ue8m0"


class Instruction(NamedTuple):
    name: str
    """The instruction, as PTX spells it."""

    op: str
    src: str
    dst: str
    rounding: str
    satfinite: bool

    source_width: int
    """The bits that one element takes."""

    target_width: int

    capability: int
    """The least compute capability that has it; 89 means 8.9."""

    @property
    def toolkit(self) -> int:
        """The least CUDA version that has it (13000 is 13.0), or 0 if any for its GPU will do."""
        return FORMS[self.src, self.dst].toolkit

    @property
    def scaled(self) -> bool:
        """Whether its second operand is a pair of ue8m0 scales."""
        return SCALED in self.name

    @property
    def identifier(self) -> str:
        """The name, as a function may have it."""
        return re.sub(r"\W+", "_", self.name)


@cache
def instructions() -> tuple[Instruction, ...]:
    """Every instruction that a `ptx.*` case stands for."""
    cases = Group(OPERATIONS, profiles=(CUDA_SAT, CUDA), roundings=tuple(_ROUNDINGS)).cases(())
    possible = (case for case in cases if not case.unsupported_reason)
    return tuple(dict.fromkeys(map(_instruction, possible)))


def _instruction(case: Case) -> Instruction:
    operation, names = PtxConvert.of(case), case.names
    # The order is the manual's, and LLVM's.
    if case.target.is_narrow:
        modifiers = {"satfinite": case.profile == CUDA_SAT, "relu": operation.relu}
    else:
        modifiers = {"relu": operation.relu, "satfinite": operation.satfinite}
    modifiers[SCALED] = operation.scaled
    chosen = [modifier for modifier, is_set in modifiers.items() if is_set]
    types = _TYPES[case.target], _TYPES[case.source]
    return Instruction(
        ".".join(["cvt", _ROUNDINGS[case.rounding], *chosen, *types]),
        names.op,
        names.src,
        names.dst,
        names.rounding,
        modifiers["satfinite"],
        *operation.widths(case),
        FORMS[names.src, names.dst].capability,
    )
