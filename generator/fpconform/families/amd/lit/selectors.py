"""The instruction that an amdgpu.* case must become, and how its index must show there."""

from typing import NamedTuple

from fpconform.families.amd.chips import CHIPS, chip_name
from fpconform.families.amd.packed import packed_operation
from fpconform.model.cases import Case

_IMPLIED_MODIFIER = "src0_sel:BYTE_0"  # The encoding without SDWA reads byte 0 too.


class Lowered(NamedTuple):
    rocdl: str

    immediate: str
    """The index as the ROCDL operation prints it. Empty if there is none."""

    mnemonic: str

    modifier: str
    """Empty if there must be none."""

    @property
    def modifier_is_optional(self) -> bool:
        return self.modifier == _IMPLIED_MODIFIER


def lowered(case: Case) -> Lowered:
    instruction = packed_operation(case).instruction(case)
    names = instruction.names(case.source, case.target)
    if not case.has_index:
        return Lowered(names.rocdl, "", names.mnemonic, "")
    modifiers = instruction.modifiers[CHIPS[chip_name(case)].encoding]
    is_flag = len(modifiers) == 2
    immediate = str(bool(case.index)).lower() if is_flag else str(case.index)
    return Lowered(names.rocdl, immediate, names.mnemonic, modifiers[case.index])
