"""One AMD instruction, and what LLVM, clang and the assembler call it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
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

    operands: tuple[str, ...]
    """Those of the intrinsic, in order. Two that are both `x` are its halves, to be interleaved.

    Two that are both `index` are the source's byte and the destination's half.
    """

    feature: Feature | None = None
    """What a chip needs. None: the feature for scaling the narrow format."""

    modifiers: Mapping[str, tuple[str, ...]] = field(default_factory=dict, hash=False)
    """By the chip's encoding and the index: what must follow the operands in assembly."""

    old_type: ValueType | None = None
    """The type of `old` and of the result, where the intrinsic does not take a word of codes."""

    in_rocdl: bool = True
    """Whether MLIR 22 has an operation for its intrinsic."""

    loses_old: bool = False
    """Whether LLVM 22 gives it another destination than `old`, so that a kernel must spell it."""

    @property
    def clamps(self) -> bool:
        """Whether it sets the clamp bit. E5M3 has no mnemonics: the bit makes fp8's mean it."""
        return self.pattern.endswith(".e5m3")

    def names(self, source: Format, target: Format) -> "InstructionNames":
        src, dst = (_AMD_NAMES.get(each, each.name) for each in (source, target))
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
