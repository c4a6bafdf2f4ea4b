"""One AMD instruction, and what LLVM, clang and the assembler call it."""

from dataclasses import dataclass
from typing import NamedTuple

from fpconform.families.amd.chips import FNUZ_FAMILY, OCP_FAMILY, Feature
from fpconform.families.amd.value_types import ValueType
from fpconform.model.formats import F4E2M1FN, F6E2M3FN, F6E3M2FN, Format

_AMD_NAMES = {
    F4E2M1FN: "fp4",
    F6E2M3FN: "fp6",
    F6E3M2FN: "bf6",
    **dict(zip(FNUZ_FAMILY, ("fp8", "bf8"), strict=True)),
    **dict(zip(OCP_FAMILY, ("fp8", "bf8"), strict=True)),
}


@dataclass(frozen=True)
class Instruction:
    pattern: str
    """What follows `cvt` in each of its names, with `{src}` and `{dst}` for the types."""

    sources: tuple[Format, ...]
    targets: tuple[Format, ...]

    roles: str
    """The intrinsic's operands, in order, with spaces between them.

    If `x` appears twice, the two are the halves of the source, and their elements are interleaved.
    If `index` appears twice, the two select the source's byte and the destination's half.
    """

    feature: Feature | None = None
    """The feature that a chip needs. None means the narrow format's entry in `SCALE_FEATURES`."""

    gfx9: tuple[str, ...] = ()
    gfx12: tuple[str, ...] = ()
    """For each encoding, what must follow the operands in assembly, by index."""

    old_type: ValueType | None = None
    """The type of `old` and of the result, where the intrinsic does not take a word of codes."""

    in_rocdl: bool = True
    """Whether MLIR 22 has an operation for its intrinsic."""

    loses_old: bool = False
    """Whether LLVM 22 ignores the intrinsic's `old`, so that a kernel needs inline assembly."""

    @property
    def operands(self) -> tuple[str, ...]:
        return tuple(self.roles.split())

    @property
    def clamps(self) -> bool:
        """Whether it sets the clamp bit, which turns an fp8 instruction into one for E5M3."""
        return self.pattern.endswith(".e5m3")

    def converts(self, source: Format, target: Format) -> bool:
        return source in self.sources and target in self.targets

    def names(self, source: Format, target: Format) -> "InstructionNames":
        src, dst = (_AMD_NAMES.get(kind, kind.name) for kind in (source, target))
        dotted = self.pattern.format(src=src, dst=dst)
        joined = dotted.replace(".", "_")
        return InstructionNames(
            joined,
            f"rocdl.cvt.{dotted}",
            f"llvm.amdgcn.cvt.{dotted}",
            f"__builtin_amdgcn_cvt_{joined}",
            f"v_cvt_{joined.removesuffix('_e5m3')}",
        )


class InstructionNames(NamedTuple):
    stem: str
    """What follows `cvt_` in the builtin's name."""

    rocdl: str
    intrinsic: str
    builtin: str
    mnemonic: str
