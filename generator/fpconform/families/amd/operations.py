"""AMD's conversion instructions, under the names of the operations of MLIR's amdgpu dialect.

The model, the lit tests, the device kernels and the `mlir-amdgpu` backend all read this one table.
The modifiers follow the OPSEL fields of AMD's manuals, and not the output of any compiler.
"""

from fpconform.families.amd.chips import FP8, OCP_FAMILY, Feature
from fpconform.families.amd.instruction import Instruction
from fpconform.families.amd.packed import Packed, Selector
from fpconform.families.amd.value_types import ValueType
from fpconform.model.formats import BF16, F4E2M1FN, F6E2M3FN, F6E3M2FN, F8E5M3FNU, F16, F32

_FP6 = (F6E2M3FN, F6E3M2FN)
_FP4 = (F4E2M1FN,)
_16_BIT = (F16, BF16)
_E5M3 = (F8E5M3FNU,)
_F16 = (F16,)
_F32 = (F32,)
_WIDE = _16_BIT + _F32
_TWO_PAIRS = ValueType("i16", 2)

# By index. op_sel lists OPSEL's bits from the lowest, and ends with the destination's, OPSEL[3].
_SDWA_BYTE = ("src0_sel:BYTE_0", "src0_sel:BYTE_1", "src0_sel:BYTE_2", "src0_sel:BYTE_3")
_SDWA_HALF = ("", "src0_sel:WORD_1")
_BYTE_SEL = ("", "byte_sel:1", "byte_sel:2", "byte_sel:3")
_SOURCE_BYTE = ("", "op_sel:[1,0,0]", "op_sel:[0,1,0]", "op_sel:[1,1,0]")
_SOURCE_BYTE_AND_HALF = (
    *_SOURCE_BYTE,
    *("op_sel:[0,0,1]", "op_sel:[1,0,1]", "op_sel:[0,1,1]", "op_sel:[1,1,1]"),
)
_DESTINATION_BYTE = ("", "op_sel:[0,0,1,0]", "op_sel:[0,0,0,1]", "op_sel:[0,0,1,1]")
_HALF_OF_ONE_SOURCE = ("", "op_sel:[1,0]")
_HALF_OF_SCALED_SOURCE = ("", "op_sel:[1,0,0]")
_HALF_AFTER_TWO_SOURCES = ("", "op_sel:[0,0,1]")
_HALF_AFTER_THREE_SOURCES = ("", "op_sel:[0,0,0,1]")
_SCALE_SEL = ("", *(f"scale_sel:{index}" for index in range(1, 12)))

# fmt: off
AMDGPU = (
    Packed.from_instructions(
        "amdgpu.ext_packed_fp8", "one FP8 byte of a word to f32",
        Instruction("f32.{src}", FP8, _F32, "x index", Feature.FP8_CONVERSION,
                    gfx9=_SDWA_BYTE, gfx12=_BYTE_SEL),
        group=1, selector=Selector.SOURCE,
        dialect="amdgpu.ext_packed_fp8 %x[{index}] : {source} to {result}",
    ),
    Packed.from_instructions(
        "amdgpu.ext_packed_fp8.pair", "one FP8 pair of a word to two f32",
        Instruction("pk.f32.{src}", FP8, _F32, "x index", Feature.FP8_CONVERSION,
                    gfx9=_SDWA_HALF, gfx12=_HALF_OF_ONE_SOURCE),
        group=2, selector=Selector.SOURCE,
        dialect="amdgpu.ext_packed_fp8 %x[{index}] : {source} to {result}",
    ),
    Packed.from_instructions(
        "amdgpu.packed_trunc_2xfp8", "two f32 into one FP8 pair of a word",
        Instruction("pk.{dst}.f32", _F32, FP8, "x x old index", Feature.FP8_CONVERSION,
                    gfx9=_HALF_AFTER_TWO_SOURCES, gfx12=_HALF_AFTER_TWO_SOURCES),
        group=2, selector=Selector.DESTINATION,
        dialect="amdgpu.packed_trunc_2xfp8 %a, %b into %old[word {index}]"
                " : f32 to {result} into {result}",
    ),
    Packed.from_instructions(
        "amdgpu.packed_stoch_round_fp8", "one f32 into one FP8 byte of a word, rounded by a seed",
        Instruction("sr.{dst}.f32", _F32, FP8, "x seed old index", Feature.FP8_CONVERSION,
                    gfx9=_DESTINATION_BYTE, gfx12=_BYTE_SEL),
        group=1, selector=Selector.DESTINATION,
        dialect="amdgpu.packed_stoch_round_fp8 %x + %seed into %old[{index}]"
                " : f32 to {result} into {result}",
    ),
    Packed.from_instructions(
        "amdgpu.scaled_ext_packed",
        "one FP4 or FP8 pair of a word to f16, bf16 or f32, times a scale",
        Instruction("scalef32.pk.{dst}.fp4", _FP4, _WIDE, "x scale index", gfx9=_SOURCE_BYTE),
        Instruction("scalef32.pk.{dst}.{src}", OCP_FAMILY, _WIDE, "x scale index",
                    gfx9=_HALF_OF_SCALED_SOURCE),
        group=2, selector=Selector.SOURCE,
        dialect="amdgpu.scaled_ext_packed %x[{index}], %scale : {source} to {result}",
    ),
    Packed.from_instructions(
        "amdgpu.packed_scaled_trunc",
        "two f16, bf16 or f32, divided by a scale, into one FP4 or FP8 pair of a word",
        Instruction("scalef32.pk.fp4.{src}", _16_BIT, _FP4, "old x scale index",
                    gfx9=_DESTINATION_BYTE),
        Instruction("scalef32.pk.fp4.f32", _F32, _FP4, "old x x scale index",
                    gfx9=_DESTINATION_BYTE),
        Instruction("scalef32.pk.{dst}.{src}", _16_BIT, OCP_FAMILY, "old x scale index",
                    old_type=_TWO_PAIRS, gfx9=_HALF_AFTER_TWO_SOURCES),
        Instruction("scalef32.pk.{dst}.f32", _F32, OCP_FAMILY, "old x x scale index",
                    old_type=_TWO_PAIRS, gfx9=_HALF_AFTER_THREE_SOURCES),
        group=2, selector=Selector.DESTINATION,
        dialect="amdgpu.packed_scaled_trunc %x into %old[{index}], %scale"
                " : {source} to {result} into {result}",
    ),
    Packed.from_instructions(
        "amdgpu.scaled_ext_packed32", "32 FP6 to f16, bf16 or f32, times a scale",
        Instruction("scalef32.pk32.{dst}.{src}", _FP6, _WIDE, "x scale"),
        group=32,
    ),
    Packed.from_instructions(
        "amdgpu.packed_scaled_trunc32", "32 f16, bf16 or f32, divided by a scale, to FP6",
        Instruction("scalef32.pk32.{dst}.{src}", _16_BIT, _FP6, "x scale",
                    Feature.F16_TO_FP6_SCALE),
        Instruction("scalef32.2xpk16.{dst}.f32", _F32, _FP6, "x x scale", Feature.GFX950),
        group=32,
    ),
    Packed.from_instructions(
        "amdgpu.packed_scaled_stoch_round32",
        "32 f16, bf16 or f32, divided by a scale, to FP6, rounded by a seed",
        Instruction("scalef32.sr.pk32.{dst}.{src}", _WIDE, _FP6, "x seed scale",
                    Feature.F16_TO_FP6_SCALE),
        group=32, crosses_seeds=True,
    ),
    Packed.from_instructions(
        "amdgpu.scaled_ext_packed8",
        "8 FP4 or FP8 to f16, bf16 or f32, times a scale chosen across the wave",
        Instruction("scale.pk8.{dst}.{src}", _FP4 + OCP_FAMILY, _WIDE, "x scale index",
                    Feature.GFX1250, gfx12=_SCALE_SEL),
        group=8, selector=Selector.SCALE,
    ),
    Packed.from_instructions(
        "amdgpu.scaled_ext_packed16",
        "16 FP6 to f16, bf16 or f32, times a scale chosen across the wave",
        Instruction("scale.pk16.{dst}.{src}", _FP6, _WIDE, "x scale index", Feature.GFX1250,
                    gfx12=_SCALE_SEL),
        group=16, selector=Selector.SCALE,
    ),
    Packed.from_instructions(
        "amdgpu.scaled_ext_fp8", "one FP8 byte of a word to f32, times a scale",
        Instruction("scalef32.f32.{src}", OCP_FAMILY, _F32, "x scale index", gfx9=_SOURCE_BYTE),
        group=1, selector=Selector.SOURCE,
    ),
    Packed.from_instructions(
        "amdgpu.scaled_ext_fp8.f16",
        "one FP8 byte of a word, times a scale, into one f16 half of a word",
        Instruction("scalef32.f16.{src}", OCP_FAMILY, _F16, "old x scale index index",
                    gfx9=_SOURCE_BYTE_AND_HALF),
        group=1, selector=Selector.BOTH,
    ),
    Packed.from_instructions(
        "amdgpu.scaled_stoch_round_fp8",
        "one f16, bf16 or f32, divided by a scale, into one FP8 byte of a word, rounded by a seed",
        Instruction("scalef32.sr.{dst}.{src}", _WIDE, OCP_FAMILY, "old x seed scale index",
                    gfx9=_DESTINATION_BYTE),
        group=1, selector=Selector.DESTINATION,
    ),
    Packed.from_instructions(
        "amdgpu.packed_scaled_stoch_round",
        "two f16, bf16 or f32, divided by a scale, into one FP4 pair of a word, rounded by a seed",
        Instruction("scalef32.sr.pk.fp4.{src}", _WIDE, _FP4, "old x seed scale index",
                    loses_old=True, gfx9=_DESTINATION_BYTE),
        group=2, selector=Selector.DESTINATION,
    ),
    Packed.from_instructions(
        "amdgpu.packed_scaled_trunc8", "8 f16, bf16 or f32, divided by a scale, to FP4 or FP8",
        Instruction("scalef32.pk8.{dst}.{src}", _WIDE, _FP4 + OCP_FAMILY, "x scale",
                    Feature.GFX1250),
        group=8,
    ),
    Packed.from_instructions(
        "amdgpu.packed_scaled_trunc16", "16 f16, bf16 or f32, divided by a scale, to FP6",
        Instruction("scalef32.pk16.{dst}.{src}", _WIDE, _FP6, "x scale", Feature.GFX1250),
        group=16,
    ),
    Packed.from_instructions(
        "amdgpu.packed_scaled_stoch_round8",
        "8 f16, bf16 or f32, divided by a scale, to FP4 or FP8, rounded by a seed",
        Instruction("scalef32.sr.pk8.{dst}.{src}", _WIDE, _FP4 + OCP_FAMILY, "x seed scale",
                    Feature.GFX1250),
        group=8,
    ),
    Packed.from_instructions(
        "amdgpu.packed_scaled_stoch_round16",
        "16 f16, bf16 or f32, divided by a scale, to FP6, rounded by a seed",
        Instruction("scalef32.sr.pk16.{dst}.{src}", _WIDE, _FP6, "x seed scale", Feature.GFX1250),
        group=16,
    ),
    Packed.from_instructions(
        "amdgpu.ext_packed_fp8.f16", "one FP8 byte of a word to f16",
        Instruction("f16.{src}", OCP_FAMILY, _F16, "x index", Feature.GFX1250,
                    in_rocdl=False, gfx12=_BYTE_SEL),
        group=1, selector=Selector.SOURCE,
    ),
    Packed.from_instructions(
        "amdgpu.ext_packed_fp8.pair.f16", "two FP8 to two f16",
        Instruction("pk.f16.{src}", OCP_FAMILY, _F16, "x", Feature.GFX1250, in_rocdl=False),
        group=2,
    ),
    Packed.from_instructions(
        "amdgpu.packed_trunc_2xfp8.f16", "two f16 to two FP8",
        Instruction("pk.{dst}.f16", _F16, OCP_FAMILY, "x", Feature.GFX1250, in_rocdl=False),
        group=2, may_ignore_fp16_ovfl=True,
    ),
    Packed.from_instructions(
        "amdgpu.packed_stoch_round_fp8.f16",
        "one f16 into one FP8 byte of a word, rounded by a seed",
        Instruction("sr.{dst}.f16", _F16, OCP_FAMILY, "x seed old index", Feature.GFX1250,
                    in_rocdl=False, gfx12=_BYTE_SEL),
        group=1, selector=Selector.DESTINATION, may_ignore_fp16_ovfl=True,
    ),
    Packed.from_instructions(
        "amdgpu.ext_packed_fp8.e5m3", "one E5M3 byte of a word to f32",
        Instruction("f32.fp8.e5m3", _E5M3, _F32, "x index", Feature.E5M3,
                    in_rocdl=False, gfx12=_BYTE_SEL),
        group=1, selector=Selector.SOURCE,
    ),
    Packed.from_instructions(
        "amdgpu.packed_trunc_2xfp8.e5m3", "two f32 into one E5M3 pair of a word",
        Instruction("pk.fp8.f32.e5m3", _F32, _E5M3, "x x old index", Feature.E5M3,
                    in_rocdl=False, gfx12=_HALF_AFTER_TWO_SOURCES),
        group=2, selector=Selector.DESTINATION,
    ),
    Packed.from_instructions(
        "amdgpu.packed_stoch_round_fp8.e5m3",
        "one f32 into one E5M3 byte of a word, rounded by a seed",
        Instruction("sr.fp8.f32.e5m3", _F32, _E5M3, "x seed old index", Feature.E5M3,
                    in_rocdl=False, gfx12=_BYTE_SEL),
        group=1, selector=Selector.DESTINATION,
    ),
)
# fmt: on
