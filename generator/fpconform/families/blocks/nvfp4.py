"""NVFP4: 16 E2M1 elements, an E4M3 scale and an f32 tensor scale. See docs/families/blocks.md.

No standard defines its quantiser. The two-level operations are torchao's recipe, which rounds each
step to f32.
"""

from dataclasses import replace

import numpy as np

from fpconform.families.blocks.block import Block
from fpconform.harness.answers import Expected, Match
from fpconform.harness.arrays import Bits
from fpconform.model.cases import Case
from fpconform.model.conversion import rounded, unknown_where
from fpconform.model.encode import encode
from fpconform.model.exact import FINITE, Exact, decode, from_integers, over, times
from fpconform.model.formats import BF16, F4E2M1FN, F8E4M3FN, F16, F32
from fpconform.model.policy import Policy
from fpconform.model.policy.choices import Outcome
from fpconform.model.profiles.profile import OCP, Provenance
from fpconform.model.rounding import Rounding

TORCHAO = OCP.extend("torchao", "torchao 0.18's recipes for blocks", Provenance.OBSERVED)

BLOCK_SIZE = 16
LARGEST_ELEMENT = 6
LARGEST_SCALE = 448
LEAST_SCALE_CODE = 0x08  # 2^-6: the quantiser makes no subnormal scale.

_WIDE = (F16, BF16, F32)
_CLAMPING = Policy(overflow=Outcome.SATURATE, infinity=Outcome.SATURATE)


def _whole(number: int, like: Bits) -> Exact:
    return from_integers(np.full(len(like), number), np.zeros(len(like), np.int64))


def _read_scale(scale: Bits) -> Exact:
    value = decode(F8E4M3FN, scale)
    return unknown_where(value, value.negative)  # The scale is unsigned.


def _read_tensor_scale(tensor_scale: Bits) -> Exact:
    value = decode(F32, tensor_scale)
    return unknown_where(value, value.negative | (value.kind != FINITE))


def _tensor_scale(case: Case, x: Bits) -> Expected:
    quotient = over(decode(case.source, x), _whole(LARGEST_SCALE * LARGEST_ELEMENT, x))
    return encode(quotient, F32, Policy(), Rounding.NEAREST_EVEN)


def choose_scale(case: Case, x: Bits, tensor_scale: Bits) -> Expected:
    per_element = rounded(over(decode(case.source, x), _whole(LARGEST_ELEMENT, x)), F32)
    scale = rounded(over(per_element, _read_tensor_scale(tensor_scale)), F32)
    answer = encode(scale, F8E4M3FN, _CLAMPING, Rounding.NEAREST_EVEN)
    answer.bits[(answer.bits < LEAST_SCALE_CODE) & (answer.match == Match.EXACT)] = LEAST_SCALE_CODE
    return answer


def quantize(case: Case, x: Bits, scale: Bits, tensor_scale: Bits) -> Expected:
    inverse = rounded(over(_whole(1, x), _read_tensor_scale(tensor_scale)), F32)
    factor = rounded(over(inverse, _read_scale(scale)), F32)
    element = rounded(times(decode(case.source, x), factor), F32)
    return encode(element, F4E2M1FN, _CLAMPING, Rounding.NEAREST_EVEN)


def _dequantize(case: Case, x: Bits, scale: Bits, tensor_scale: Bits | None = None) -> Expected:
    factor = _read_scale(scale)
    if tensor_scale is not None:
        factor = rounded(times(factor, _read_tensor_scale(tensor_scale)), F32)
    # Without a tensor scale the product has six bits, and this rounding changes nothing.
    product = rounded(times(decode(F4E2M1FN, x), factor), F32)
    return encode(product, case.target, Policy(), Rounding.NEAREST_EVEN)


DEQUANTIZE = Block(
    name="nvfp4.dequantize",
    summary="16 E2M1 elements times their E4M3 scale",
    sources=(F4E2M1FN,),
    targets=_WIDE,
    scale_formats=(F8E4M3FN,),
    size=BLOCK_SIZE,
    recipe=_dequantize,
    has_scale=True,
)
DEQUANTIZE_TWO_LEVEL = replace(
    DEQUANTIZE,
    name="nvfp4.dequantize.two_level",
    summary="16 E2M1 elements times their scale and tensor scale, by torchao's recipe",
    has_tensor_scale=True,
    own_profile=TORCHAO,
)
QUANTIZE = replace(
    DEQUANTIZE_TWO_LEVEL,
    name="nvfp4.quantize",
    summary="a block of 16, its scale and tensor scale to E2M1, by torchao's recipe",
    sources=_WIDE,
    targets=(F4E2M1FN,),
    recipe=quantize,
)
SCALE = replace(
    QUANTIZE,
    name="nvfp4.scale",
    summary="a block of 16 and its tensor scale to its E4M3 scale, by torchao's recipe",
    recipe=choose_scale,
    reduces_to=F8E4M3FN,
    has_scale=False,
)
TENSOR_SCALE = replace(
    SCALE,
    name="nvfp4.tensor_scale",
    summary="a tensor of 16 to its f32 tensor scale, by torchao's recipe",
    recipe=_tensor_scale,
    reduces_to=F32,
    has_tensor_scale=False,
)
NVFP4 = (TENSOR_SCALE, SCALE, QUANTIZE, DEQUANTIZE, DEQUANTIZE_TWO_LEVEL)
