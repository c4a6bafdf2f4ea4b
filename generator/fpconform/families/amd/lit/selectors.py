"""The instruction that each amdgpu.* case must become, and how its index must show there.

The selectors follow the OPSEL fields of AMD's manuals, and not the output of any compiler.
"""

from typing import NamedTuple

from fpconform.families.amd import operations as amdgpu
from fpconform.families.amd.chips import FNUZ_FAMILY, OCP_FAMILY
from fpconform.families.amd.mlir_ops import direct_op, reads_other_lanes
from fpconform.model.cases import Case
from fpconform.model.formats import F4E2M1FN, F6E2M3FN, F6E3M2FN

_AMD_NAMES = {F4E2M1FN: "fp4", F6E2M3FN: "fp6", F6E3M2FN: "bf6"} | {
    member: name
    for family in (FNUZ_FAMILY, OCP_FAMILY)
    for member, name in zip(family, ("fp8", "bf8"), strict=True)
}
_ROCDL_STEMS = {
    amdgpu.EXT_PACKED_FP8: "rocdl.cvt",
    amdgpu.EXT_PACKED_FP8_PAIR: "rocdl.cvt.pk",
    amdgpu.PACKED_TRUNC_2XFP8: "rocdl.cvt.pk",
    amdgpu.PACKED_STOCH_ROUND_FP8: "rocdl.cvt.sr",
    amdgpu.SCALED_EXT_PACKED: "rocdl.cvt.scalef32.pk",
    amdgpu.PACKED_SCALED_TRUNC: "rocdl.cvt.scalef32.pk",
}

# By index. op_sel lists OPSEL's bits from the lowest, and ends with the destination's, OPSEL[3].
_SDWA_BYTE = ("src0_sel:BYTE_0", "src0_sel:BYTE_1", "src0_sel:BYTE_2", "src0_sel:BYTE_3")
_BYTE_SEL = ("", "byte_sel:1", "byte_sel:2", "byte_sel:3")
_SOURCE_BYTE = ("", "op_sel:[1,0,0]", "op_sel:[0,1,0]", "op_sel:[1,1,0]")
_DESTINATION_BYTE = ("", "op_sel:[0,0,1,0]", "op_sel:[0,0,0,1]", "op_sel:[0,0,1,1]")
_HALF_AFTER_TWO_SOURCES = ("", "op_sel:[0,0,1]")

_GFX9 = {
    "v_cvt_f32_fp8": _SDWA_BYTE,
    "v_cvt_pk_f32_fp8": ("", "src0_sel:WORD_1"),
    "v_cvt_pk_fp8_f32": _HALF_AFTER_TWO_SOURCES,
    "v_cvt_sr_fp8_f32": _DESTINATION_BYTE,
}
_GFX12 = {
    "v_cvt_f32_fp8": _BYTE_SEL,
    "v_cvt_pk_f32_fp8": ("", "op_sel:[1,0]"),
    "v_cvt_pk_fp8_f32": _HALF_AFTER_TWO_SOURCES,
    "v_cvt_sr_fp8_f32": _BYTE_SEL,
}
_SCALED = {
    **{f"v_cvt_scalef32_pk_{wide}_fp4": _SOURCE_BYTE for wide in ("f16", "bf16", "f32")},
    **{f"v_cvt_scalef32_pk_{wide}_fp8": _SOURCE_BYTE[:2] for wide in ("f16", "bf16", "f32")},
    **{f"v_cvt_scalef32_pk_fp4_{wide}": _DESTINATION_BYTE for wide in ("f16", "bf16", "f32")},
    "v_cvt_scalef32_pk_fp8_f16": _HALF_AFTER_TWO_SOURCES,
    "v_cvt_scalef32_pk_fp8_bf16": _HALF_AFTER_TWO_SOURCES,
    "v_cvt_scalef32_pk_fp8_f32": ("", "op_sel:[0,0,0,1]"),
}
_MODIFIERS = {"gfx942": _GFX9, "gfx950": _GFX9 | _SCALED, "gfx1200": _GFX12, "gfx1250": _GFX12}


class Instruction(NamedTuple):
    rocdl: str

    immediate: str
    """The index as the ROCDL operation prints it. Empty if there is none."""

    mnemonic: str

    modifier: str
    """Empty if there must be none."""

    @property
    def modifier_is_optional(self) -> bool:
        """The encoding without SDWA reads byte 0 too."""
        return self.modifier == _SDWA_BYTE[0]


def chip_name(case: Case) -> str:
    assert case.profile.chip
    return case.profile.chip.name


def instruction(case: Case) -> Instruction:
    stem = {key.name: value for key, value in _ROCDL_STEMS.items()}.get(case.operation.name)
    types = (_AMD_NAMES.get(each, each.name) for each in (case.target, case.source))
    rocdl = ".".join([stem, *types]) if stem else direct_op(case).name
    mnemonic = rocdl.replace("rocdl", "v").replace(".", "_")
    if not case.has_index:
        return Instruction(rocdl, "", mnemonic, "")
    if reads_other_lanes(case):
        modifier = f"scale_sel:{case.index}" if case.index else ""
        return Instruction(rocdl, str(case.index), mnemonic, modifier)
    modifiers = _MODIFIERS[chip_name(case)][mnemonic.replace("bf8", "fp8")]
    immediate = ("false", "true")[case.index] if len(modifiers) == 2 else str(case.index)
    return Instruction(rocdl, immediate, mnemonic, modifiers[case.index])
