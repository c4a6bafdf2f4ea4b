"""FP8 elements under an f32 scale, which is the block's maximum over the largest element."""

from dataclasses import dataclass, replace

import numpy as np

from fpconform.families.blocks.mx import clamping, over_largest
from fpconform.families.blocks.switches import (
    UNDECLARED,
    BlockSwitches,
    Fp8Scale,
    Steps,
    set_special_scales,
)
from fpconform.families.blocks.tensors.operations import Recipe, with_open_blocks
from fpconform.harness.answers import Expected, Match, reshape
from fpconform.harness.arrays import Bits, Operands, Rows
from fpconform.model.cases import Case
from fpconform.model.decimals import f32_bits
from fpconform.model.elementwise import SCALING_EXTF, SCALING_TRUNCF
from fpconform.model.encode import nearest_bits
from fpconform.model.exact import decode, is_power_of_two
from fpconform.model.formats import F32
from fpconform.model.policy.choices import FloatScale
from fpconform.model.tabulated.real import by_model, products, quotients
from fpconform.model.tolerance import near_answers, range_of_ulps

GREATEST_FLOOR = 2.0**-9
"""The floor of the CUDA kernels that clamp the scale at 1 / (448 * 512). Most are lower."""

# Under this maximum, a scale or its reciprocal may leave f32's normal range, whatever the floor.
_LEAST_JUDGED = 2.0**-100
_MANTISSA = (1 << F32.mantissa_bits) - 1


@dataclass(frozen=True)
class Fp8(Recipe):
    def row_case(self, case: Case) -> Case:
        policy = clamping(case.profile.policy_for(case.target, case.source), case.target)
        policy = replace(policy, float_scale=FloatScale.VALUE)
        profile = replace(case.profile, policy=policy, overrides={}, source_overrides={})
        operation = SCALING_EXTF if case.source.is_narrow else SCALING_TRUNCF
        return replace(case, operation=operation, profile=profile)

    def scales(self, case: Case, maxima: Bits, **tensor_scale: Bits) -> Expected:
        """The allowed scales. Where their range starts at zero, the block's elements are open."""
        switches = case.policy.of(BlockSwitches)
        floor, least_judged = 0.0, GREATEST_FLOOR
        if switches.least_amax != UNDECLARED:
            floor, least_judged = float(switches.least_amax), _LEAST_JUDGED
        maximum = self.row_case(case).conversion.read(maxima)
        in_f32 = maxima if case.source == F32 else nearest_bits(maximum, F32)
        counted = np.maximum(in_f32, f32_bits(floor))
        is_open = counted < f32_bits(least_judged)
        counted[is_open] = f32_bits(least_judged)

        scale = nearest_bits(over_largest(decode(F32, counted), case.target), F32)
        if switches.fp8_scale is Fp8Scale.POWER_OF_TWO:
            scale = (scale + _MANTISSA) & ~np.uint32(_MANTISSA)
        # The elements' allowance has room for the scale's, in either binade.
        ulps = switches.ulps // 2 if switches.fp8_scale is Fp8Scale.NEAR else 0
        is_range = is_open | bool(ulps)
        answer = Expected(
            np.where(is_open, 0, scale - ulps),
            np.where(is_range, Match.WITHIN, Match.EXACT).astype(np.uint8),
            np.where(is_range, scale + ulps, 0),
        )
        set_special_scales(answer, maximum, case.policy, F32)
        return answer

    def codes(self, case: Case, operands: Operands, scales: Expected) -> Expected:
        switches, conversion = case.policy.of(BlockSwitches), self.row_case(case).conversion
        x, is_open = operands["x"], scales.bits == 0
        is_range = scales.match == Match.WITHIN.value
        scale = np.where(is_range, scales.bits + (scales.other - scales.bits) // 2, scales.bits)
        scale[is_open] = f32_bits(1)
        has_exact_steps = ~is_range & switches.keeps_every_bit(case.source)

        def model(inputs: Bits, rows: Rows) -> Expected:
            value = conversion.value(inputs, scale[rows])
            exact = has_exact_steps[rows] & is_power_of_two(decode(F32, scale[rows]))
            return near_answers(value, case.target, case.policy, exact=exact, ulps=switches.ulps)

        if not (scale & _MANTISSA).any() and (has_exact_steps | is_open).all():
            flat = {"x": x.ravel(), "scale": scale.repeat(x.shape[1])}
            answer = reshape(self.row_case(case).evaluate(flat), x.shape)
        elif switches.quantiser_steps is Steps.F32:
            answer = quotients(conversion, x, scale.view(np.float32), model)
        else:
            answer = by_model(x, model)
        return with_open_blocks(answer, case.source, x, scales, is_open)

    def values(self, case: Case, operands: Operands) -> Expected:
        switches, conversion = case.policy.of(BlockSwitches), self.row_case(case).conversion
        x, scale = operands["x"], operands["scale"]

        def in_f32(inputs: Bits, rows: Rows) -> Expected:
            return conversion(inputs, scale[rows])

        def in_bf16(inputs: Bits, rows: Rows) -> Expected:
            value = conversion.value(inputs, scale[rows])
            return range_of_ulps(value, case.target, case.policy, switches.ulps)

        if switches.quantiser_steps is Steps.F32:
            return products(conversion, x, scale.view(np.float32), in_f32)
        return by_model(x, in_bf16)
