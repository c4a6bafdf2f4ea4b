"""AMD's packed conversions, under the names of MLIR's amdgpu dialect. See docs/amd.md."""

from dataclasses import replace

from fpconform.families.amd.chips import FNUZ_FAMILY, OCP_FAMILY, SCALE_FEATURES, Feature
from fpconform.families.amd.packed import Packed, Selector
from fpconform.model.conversion import ScaleUse
from fpconform.model.formats import BF16, F4E2M1FN, F6E2M3FN, F6E3M2FN, F16, F32
from fpconform.model.rounding import Rounding

_FP8 = FNUZ_FAMILY + OCP_FAMILY
_FP6 = (F6E2M3FN, F6E3M2FN)
_FP4_AND_FP8 = (F4E2M1FN, *OCP_FAMILY)
_WIDE = (F16, BF16, F32)

EXT_PACKED_FP8 = Packed(
    name="amdgpu.ext_packed_fp8",
    summary="one FP8 byte of a word to f32",
    sources=_FP8,
    targets=(F32,),
    group=1,
    selector=Selector.SOURCE,
    features={F32: Feature.FP8_CONVERSION},
)
EXT_PACKED_FP8_PAIR = replace(
    EXT_PACKED_FP8,
    name="amdgpu.ext_packed_fp8.pair",
    summary="one FP8 pair of a word to two f32",
    group=2,
)
PACKED_TRUNC_2XFP8 = Packed(
    name="amdgpu.packed_trunc_2xfp8",
    summary="two f32 into one FP8 pair of a word",
    sources=(F32,),
    targets=_FP8,
    group=2,
    selector=Selector.DESTINATION,
    features={F32: Feature.FP8_CONVERSION},
)
PACKED_STOCH_ROUND_FP8 = replace(
    PACKED_TRUNC_2XFP8,
    name="amdgpu.packed_stoch_round_fp8",
    summary="one f32 into one FP8 byte of a word, rounded by a seed",
    roundings=(Rounding.STOCHASTIC,),
    group=1,
)

SCALED_EXT_PACKED = Packed(
    name="amdgpu.scaled_ext_packed",
    summary="one FP4 or FP8 pair of a word to f16, bf16 or f32, times a scale",
    sources=_FP4_AND_FP8,
    targets=_WIDE,
    scale_use=ScaleUse.MULTIPLY,
    scale_formats=(F32,),
    group=2,
    selector=Selector.SOURCE,
    features=SCALE_FEATURES,
)
PACKED_SCALED_TRUNC = replace(
    SCALED_EXT_PACKED,
    name="amdgpu.packed_scaled_trunc",
    summary="two f16, bf16 or f32, divided by a scale, into one FP4 or FP8 pair of a word",
    sources=_WIDE,
    targets=_FP4_AND_FP8,
    scale_use=ScaleUse.DIVIDE,
    selector=Selector.DESTINATION,
)

# The amdgpu dialect has no FP6 forms. These three are ROCDL operations and clang builtins only.
SCALED_EXT_PACKED32 = replace(
    SCALED_EXT_PACKED,
    name="amdgpu.scaled_ext_packed32",
    summary="32 FP6 to f16, bf16 or f32, times a scale",
    sources=_FP6,
    group=32,
    selector=Selector.NONE,
)
PACKED_SCALED_TRUNC32 = replace(
    PACKED_SCALED_TRUNC,
    name="amdgpu.packed_scaled_trunc32",
    summary="32 f16, bf16 or f32, divided by a scale, to FP6",
    targets=_FP6,
    group=32,
    selector=Selector.NONE,
    features={F16: Feature.F16_TO_FP6_SCALE, BF16: Feature.F16_TO_FP6_SCALE, F32: Feature.GFX950},
    interleaved_sources=(F32,),
)
PACKED_SCALED_STOCH_ROUND32 = replace(
    PACKED_SCALED_TRUNC32,
    name="amdgpu.packed_scaled_stoch_round32",
    summary="32 f16, bf16 or f32, divided by a scale, to FP6, rounded by a seed",
    roundings=(Rounding.STOCHASTIC,),
    features=dict.fromkeys(_WIDE, Feature.F16_TO_FP6_SCALE),
    interleaved_sources=(),
)

SCALED_EXT_PACKED8 = Packed(
    name="amdgpu.scaled_ext_packed8",
    summary="8 FP4 or FP8 to f16, bf16 or f32, times a scale chosen across the wave",
    sources=_FP4_AND_FP8,
    targets=_WIDE,
    scale_use=ScaleUse.MULTIPLY,
    group=8,
    selector=Selector.SCALE,
    features=dict.fromkeys(_WIDE, Feature.GFX1250),
)
SCALED_EXT_PACKED16 = replace(
    SCALED_EXT_PACKED8,
    name="amdgpu.scaled_ext_packed16",
    summary="16 FP6 to f16, bf16 or f32, times a scale chosen across the wave",
    sources=_FP6,
    group=16,
)

AMDGPU = (
    EXT_PACKED_FP8,
    EXT_PACKED_FP8_PAIR,
    PACKED_TRUNC_2XFP8,
    PACKED_STOCH_ROUND_FP8,
    SCALED_EXT_PACKED,
    PACKED_SCALED_TRUNC,
    SCALED_EXT_PACKED32,
    PACKED_SCALED_TRUNC32,
    PACKED_SCALED_STOCH_ROUND32,
    SCALED_EXT_PACKED8,
    SCALED_EXT_PACKED16,
)
