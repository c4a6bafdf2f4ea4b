"""The `cvt` instructions that the ptx.* cases stand for."""

from functools import cache
from typing import NamedTuple

from fpconform.families.ptx.operations import CVT, CVT_RELU, PtxConvert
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

# The PTX type of a pair, and the least compute capability that converts it.
_TYPES = {
    F4E2M1FN: ("e2m1x2", 100),
    F6E2M3FN: ("e2m3x2", 100),
    F6E3M2FN: ("e3m2x2", 100),
    F8E5M2: ("e5m2x2", 89),
    F8E4M3FN: ("e4m3x2", 89),
    F8E8M0FNU: ("ue8m0x2", 100),
    F16: ("f16x2", 0),
    BF16: ("bf16x2", 0),
    F32: ("f32", 0),
}
_ROUNDINGS = {Rounding.NEAREST_EVEN: "rn", Rounding.TOWARD_ZERO: "rz", Rounding.UPWARD: "rp"}
_LATER_TOOLKITS = {(F16.name, F4E2M1FN.name): 13000}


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
        return _LATER_TOOLKITS.get((self.src, self.dst), 0)


@cache
def instructions() -> tuple[Instruction, ...]:
    """Every instruction that a `ptx.*` case stands for."""
    cases = Group((CVT, CVT_RELU), profiles=(CUDA_SAT, CUDA), roundings=tuple(_ROUNDINGS)).cases(())
    possible = (case for case in cases if not case.unsupported_reason)
    return tuple(dict.fromkeys(map(_instruction, possible)))


def _instruction(case: Case) -> Instruction:
    source, source_capability = _TYPES[case.source]
    target, target_capability = _TYPES[case.target]
    satfinite = case.target.is_narrow and case.profile == CUDA_SAT
    modifiers = ["satfinite"] if satfinite else []
    if case.conversion.relu:
        modifiers.append("relu")
    names = case.names
    return Instruction(
        ".".join(["cvt", _ROUNDINGS[case.rounding], *modifiers, target, source]),
        names.op,
        names.src,
        names.dst,
        names.rounding,
        satfinite,
        *PtxConvert.of(case).widths(case),
        max(source_capability, target_capability),
    )
