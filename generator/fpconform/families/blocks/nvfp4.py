"""NVFP4: 16 E2M1 elements, an E4M3 scale and an f32 tensor scale. See docs/families/blocks.md.

No standard defines its quantiser. The two-level operations have two recipes: torchao's, which
rounds each step to f32, and one that allows those steps in any order.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from fpconform.families.blocks.block import WIDE_SIDES, Block
from fpconform.families.blocks.profiles import ANY_NVFP4, TORCHAO
from fpconform.families.blocks.quantiser import Quantiser, leave_open
from fpconform.families.blocks.switches import (
    BlockSwitches,
    Nvfp4Arithmetic,
    Steps,
    set_special_scales,
)
from fpconform.harness.answers import Expected, Match, choose, take
from fpconform.harness.arrays import Bits, Operands, Rows
from fpconform.model.cases import Case
from fpconform.model.conversion import in_chunks, rounded
from fpconform.model.decimals import f32_bits, floats
from fpconform.model.encode import encode
from fpconform.model.exact import (
    FINITE,
    INFINITE,
    ZERO,
    Exact,
    decode,
    from_integers,
    is_power_of_two,
    over,
    times,
    unknown_where,
)
from fpconform.model.formats import F4E2M1FN, F8E4M3FN, F32, Format
from fpconform.model.policy import Policy
from fpconform.model.policy.choices import Outcome
from fpconform.model.rounding import Rounding
from fpconform.model.tabulated.real import by_model, quotients
from fpconform.model.tolerance import near_answers, or_else, range_of_ulps, within_ulps
from fpconform.model.zeros import with_open_zeros

BLOCK_SIZE = 16
LARGEST_ELEMENT = 6
LARGEST_PRODUCT = LARGEST_ELEMENT * 448  # Under the largest scale.
LEAST_SCALE_CODE = 0x08  # 2^-6: torchao makes no subnormal scale.
CLAMPING = Policy(overflow=Outcome.SATURATE, infinity=Outcome.SATURATE)

_TENSOR_SCALE_ULPS = 4  # Three roundings can lose three, and two approximate reciprocals four.


def _is_torchao(case: Case) -> bool:
    return case.policy.of(BlockSwitches).nvfp4_arithmetic is Nvfp4Arithmetic.TORCHAO


def _nearest(target: Format, policy: Policy) -> Callable[[Exact], Expected]:
    return lambda value: encode(value, target, policy, Rounding.NEAREST_EVEN)


def _whole(number: int, like: Bits) -> Exact:
    return from_integers(np.full(len(like), number), np.zeros(len(like), np.int64))


def _read_scale(scale: Bits) -> Exact:
    value = decode(F8E4M3FN, scale)
    return unknown_where(value, value.negative)  # The scale is unsigned.


_SCALE_VALUES = floats(_read_scale(F8E4M3FN.every_code())).astype(np.float32)
"""The value of each scale's code, or NaN if the code is no scale."""


def _read_tensor_scale(tensor_scale: Bits) -> Exact:
    value = decode(F32, tensor_scale)
    return unknown_where(value, value.negative | (value.kind != FINITE))


def _tensor_scale(case: Case, x: Bits) -> Expected:
    maximum, top = case.conversion.read(x), _whole(LARGEST_PRODUCT, x)
    nearest = _nearest(F32, Policy())(over(maximum, top))
    if _is_torchao(case):
        return nearest
    least = np.maximum(nearest.bits, _TENSOR_SCALE_ULPS) - _TENSOR_SCALE_ULPS
    greatest = nearest.bits + _TENSOR_SCALE_ULPS
    # Some libraries keep the reciprocal. Where that overflows, they use f32's largest value or 1.
    greatest[rounded(over(top, maximum), F32).kind == INFINITE] = f32_bits(1)
    greatest[maximum.kind == ZERO] = F32.largest
    within = Expected(least, np.full_like(nearest.match, Match.WITHIN), greatest)
    leave_open(within, ~np.isin(maximum.kind, (ZERO, FINITE)))
    return within


def scale_value(case: Case, x: Bits, tensor_scale: Bits) -> Exact:
    """The values that are rounded to scales, for these maxima."""
    maximum, six = case.conversion.read(x), _whole(LARGEST_ELEMENT, x)
    t = _read_tensor_scale(tensor_scale)
    if _is_torchao(case):
        return rounded(over(rounded(over(maximum, six), F32), t), F32)
    return over(maximum, times(six, t))


def unclamped_scale(case: Case, x: Bits, tensor_scale: Bits) -> Expected:
    value, nearest = scale_value(case, x, tensor_scale), _nearest(F8E4M3FN, CLAMPING)
    if _is_torchao(case):
        return nearest(value)
    return within_ulps(value, nearest, case.policy.of(BlockSwitches).ulps)


def choose_scale(case: Case, x: Bits, tensor_scale: Bits) -> Expected:
    answer = unclamped_scale(case, x, tensor_scale)
    bits, match, other = answer.bits, answer.match, answer.other
    exact, either = match == Match.EXACT, match == Match.EITHER
    if _is_torchao(case):
        bits[exact & (bits < LEAST_SCALE_CODE)] = LEAST_SCALE_CODE
        return answer
    # A subnormal scale may be clamped. Near a threshold that makes three answers, and any number
    # may stand in for a scale of zero.
    is_open = (exact & (bits == 0)) | (either & (np.maximum(bits, other) < LEAST_SCALE_CODE))
    least = np.minimum(bits, other)[is_open]
    subnormal = exact & (bits < LEAST_SCALE_CODE)
    match[subnormal], other[subnormal] = Match.EITHER, LEAST_SCALE_CODE
    bits[is_open], match[is_open] = least, Match.WITHIN
    other[is_open] = np.where(least, LEAST_SCALE_CODE, F8E4M3FN.largest)
    has_tensor_scale = _read_tensor_scale(tensor_scale).kind == FINITE
    maximum = unknown_where(case.conversion.read(x), ~has_tensor_scale)
    set_special_scales(answer, maximum, case.policy, F8E4M3FN)
    return answer


def element_value(case: Case, x: Bits, scale: Bits, tensor_scale: Bits) -> Exact:
    """The values that are rounded to elements."""
    value, s, t = case.conversion.read(x), _read_scale(scale), _read_tensor_scale(tensor_scale)
    if _is_torchao(case):
        factor = rounded(over(rounded(over(_whole(1, x), t), F32), s), F32)
        return rounded(times(value, factor), F32)
    return unknown_where(over(value, times(s, t)), s.kind == ZERO)


def quantize(case: Case, x: Bits, scale: Bits, tensor_scale: Bits) -> Expected:
    return in_chunks(len(x), lambda rows: _elements(case, x[rows], scale[rows], tensor_scale[rows]))


def _elements(case: Case, x: Bits, scale: Bits, tensor_scale: Bits) -> Expected:
    switches = case.policy.of(BlockSwitches)
    # Under powers of two no step rounds, in any order, so a tie has one answer.
    powers = is_power_of_two(_read_scale(scale)) & is_power_of_two(_read_tensor_scale(tensor_scale))
    exact = (powers & switches.keeps_every_bit(case.source)) | _is_torchao(case)
    value = element_value(case, x, scale, tensor_scale)
    return near_answers(value, F4E2M1FN, _clamping(case), exact=exact, ulps=switches.ulps)


def _clamping(case: Case) -> Policy:
    return replace(case.policy, overflow=Outcome.SATURATE, infinity=Outcome.SATURATE)


@dataclass(frozen=True, kw_only=True)
class _Quantize(Block):
    def evaluate(self, case: Case, operands: Operands) -> Expected:
        x, scale, tensor_scale = operands["x"], operands["scale"], operands["tensor_scale"]

        def model(inputs: Bits, rows: Rows) -> Expected:
            return _elements(case, inputs, scale[rows], tensor_scale[rows])

        if case.policy.of(BlockSwitches).quantiser_steps is not Steps.F32:
            return by_model(x, model)
        with np.errstate(all="ignore"):
            divisors = _SCALE_VALUES.take(scale) * tensor_scale.view(np.float32)
        return quotients(replace(case.conversion, policy=_clamping(case)), x, divisors, model)


def _dequantize(
    case: Case, x: Bits, scale: Bits, tensor_scale: Bits | None = None, *, ulps_in_f32: int = 0
) -> Expected:
    """Under one tensor scale, a large call is answered from a table of every code and scale."""

    def answers(x: Bits, scale: Bits, tensor_scale: Bits | None) -> Expected:
        products = _products(case, x, scale, tensor_scale, ulps_in_f32)
        return with_open_zeros(products, case.target, case.policy)

    pairs = 1 << (F8E4M3FN.bits + F4E2M1FN.bits)
    if len(x) <= pairs or (tensor_scale is not None and (tensor_scale != tensor_scale[0]).any()):
        return answers(x, scale, tensor_scale)
    scales, codes = np.divmod(np.arange(pairs), 1 << F4E2M1FN.bits)
    table = answers(codes, scales, None if tensor_scale is None else tensor_scale[:pairs])
    return take(table, (scale.astype(np.uint16) << F4E2M1FN.bits | x).astype(np.intp))


def _dequantize_by_reciprocal(case: Case, x: Bits, scale: Bits, tensor_scale: Bits) -> Expected:
    return _dequantize(case, x, scale, tensor_scale, ulps_in_f32=_TENSOR_SCALE_ULPS)


def _products(
    case: Case, x: Bits, scale: Bits, tensor_scale: Bits | None, ulps_in_f32: int
) -> Expected:
    nearest = _nearest(case.target, case.policy)
    element, s = case.conversion.read(x), _read_scale(scale)
    scaled = times(element, s)  # It has six bits.
    if tensor_scale is None:
        return nearest(scaled)
    t = _read_tensor_scale(tensor_scale)
    stepwise = nearest(rounded(times(element, rounded(times(s, t), F32)), F32))
    if _is_torchao(case):
        return stepwise
    product, switches = times(scaled, t), case.policy.of(BlockSwitches)
    if switches.quantiser_steps is not Steps.F32:
        return range_of_ulps(product, case.target, case.policy, switches.ulps)
    if case.target == F32:
        as_written = or_else(nearest(product), stepwise)
        if not ulps_in_f32:
            return as_written
        near = range_of_ulps(product, F32, case.policy, ulps_in_f32)
        return choose(is_power_of_two(t) | (product.kind != FINITE), as_written, near)
    return choose(is_power_of_two(t), nearest(product), within_ulps(product, nearest))


DEQUANTIZE = Block(
    name="nvfp4.dequantize",
    summary="16 E2M1 elements times their E4M3 scale",
    sources=(F4E2M1FN,),
    targets=WIDE_SIDES,
    scale_formats=(F8E4M3FN,),
    size=BLOCK_SIZE,
    recipe=_dequantize,
    has_scale=True,
)
DEQUANTIZE_TWO_LEVEL = replace(
    DEQUANTIZE,
    name="nvfp4.dequantize.two_level",
    summary="16 E2M1 elements times their scale and tensor scale",
    has_tensor_scale=True,
    own_profiles=(TORCHAO, ANY_NVFP4),
)
DEQUANTIZE_BY_RECIPROCAL = replace(DEQUANTIZE_TWO_LEVEL, recipe=_dequantize_by_reciprocal)
"""The dequantiser of whole tensors, where libraries may divide by the tensor scale's reciprocal."""

QUANTIZE = _Quantize(
    name="nvfp4.quantize",
    summary="a block of 16, its scale and tensor scale to E2M1",
    sources=WIDE_SIDES,
    targets=(F4E2M1FN,),
    scale_formats=(F8E4M3FN,),
    own_profiles=(TORCHAO, ANY_NVFP4),
    size=BLOCK_SIZE,
    recipe=quantize,
    has_scale=True,
    has_tensor_scale=True,
)
SCALE = replace(
    DEQUANTIZE_TWO_LEVEL,
    name="nvfp4.scale",
    summary="a block of 16 and its tensor scale to its E4M3 scale",
    sources=WIDE_SIDES,
    targets=(F4E2M1FN,),
    recipe=choose_scale,
    reduces_to=F8E4M3FN,
    has_scale=False,
)
TENSOR_SCALE = replace(
    SCALE,
    name="nvfp4.tensor_scale",
    summary="a tensor of 16 to its f32 tensor scale",
    recipe=_tensor_scale,
    reduces_to=F32,
    has_tensor_scale=False,
)
ENCODE = Quantiser(
    name="nvfp4.encode",
    summary="a block of 16 and its tensor scale to its E4M3 scale and E2M1 elements",
    sources=WIDE_SIDES,
    targets=(F4E2M1FN,),
    scale_formats=(F8E4M3FN,),
    own_profiles=(ANY_NVFP4, TORCHAO),
    chooses=SCALE,
    converts=QUANTIZE,
)
NVFP4 = (TENSOR_SCALE, SCALE, QUANTIZE, DEQUANTIZE, DEQUANTIZE_TWO_LEVEL, ENCODE)
