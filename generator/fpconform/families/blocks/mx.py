"""OCP MX blocks: 32 elements and an E8M0 scale. See docs/families/blocks.md."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from fpconform.families.blocks.block import WIDE_SIDES, Block
from fpconform.families.blocks.quantiser import Quantiser
from fpconform.families.blocks.switches import set_special_scales
from fpconform.harness.answers import Expected
from fpconform.harness.arrays import Bits
from fpconform.model.cases import Case
from fpconform.model.conversion import Conversion, rounded
from fpconform.model.exact import POINT, ZERO, Exact, decode, over
from fpconform.model.formats import F8E8M0FNU, F32, MX_FORMATS, Format
from fpconform.model.policy import Policy
from fpconform.model.policy.choices import Outcome, ScaleUse, Scaling
from fpconform.model.registers import exactly
from fpconform.model.tabulated import tabulated_answers

BLOCK_SIZE = 32

_ONE = 1 << POINT

# A rule takes a block's maximum, m * 2^f with 1 <= m < 2, to the scale's exponent.


def _floor(maximum: Exact, element: Format) -> Bits:
    exponent: Bits = maximum.exponent - element.largest_exponent
    return exponent


def _ceil(maximum: Exact, element: Format) -> Bits:
    exponent: Bits = _floor(maximum, element) + (maximum.significand > _ONE)
    return exponent


def _even(maximum: Exact, element: Format) -> Bits:
    rounds_up_from = 2 * _ONE - (_ONE >> (element.mantissa_bits + 1))
    return _floor(maximum, element) + (maximum.significand >= rounds_up_from)


def over_largest(maximum: Exact, element: Format) -> Exact:
    """The maxima over the element's largest value."""
    largest = decode(element, np.array([element.largest], element.dtype))
    return over(maximum, largest)


def by_quotient(maximum: Exact, element: Format, wide: Format, *, upward: bool) -> Bits:
    quotient = rounded(over_largest(maximum, element), wide)
    exponent = quotient.exponent
    if upward:
        exponent = exponent + (quotient.significand > _ONE)
    return np.where(quotient.kind == ZERO, F8E8M0FNU.least_exponent, exponent)


def _rceil(maximum: Exact, element: Format) -> Bits:
    return by_quotient(maximum, element, F32, upward=True)


def _floor_of_quotient(maximum: Exact, element: Format) -> Bits:
    return by_quotient(maximum, element, F32, upward=False)


@dataclass(frozen=True)
class ScaleRecipe:
    rule: Callable[[Exact, Format], Bits]

    def __call__(self, case: Case, x: Bits) -> Expected:
        maximum = case.conversion.read(x)
        code = np.clip(self.rule(maximum, case.target) + F8E8M0FNU.bias, 0, F8E8M0FNU.largest)
        scales = exactly(code.astype(F8E8M0FNU.dtype))
        set_special_scales(scales, maximum, case.policy, F8E8M0FNU)
        return scales


def _convert(case: Case, x: Bits, scale: Bits) -> Expected:
    return tabulated_answers(case.conversion, x, scale) or case.conversion(x, scale)


@dataclass(frozen=True, kw_only=True)
class _Elements(Block):
    def conversion(self, case: Case) -> Conversion:
        conversion = super().conversion(case)
        return replace(conversion, policy=clamping(conversion.policy, case.target))


def clamping(policy: Policy, target: Format) -> Policy:
    """MX clamps under any profile: its own scale rule leaves maxima above the largest element."""
    leaves_infinity_open = target.has_nan and policy.infinity is not Outcome.SATURATE
    return replace(
        policy,
        overflow=Outcome.SATURATE,
        infinity=Outcome.UNSPECIFIED if leaves_infinity_open else policy.infinity,
        scaling=Scaling.EXACT,
        narrowing_nan_scale=Outcome.UNSPECIFIED,
    )


SCALE_RULES = tuple(
    Block(
        name=f"mx.scale.{name}",
        summary=f"a block of 32 to its E8M0 scale, {how}",
        sources=WIDE_SIDES,
        targets=MX_FORMATS,
        size=BLOCK_SIZE,
        recipe=ScaleRecipe(rule),
        reduces_to=F8E8M0FNU,
    )
    for name, rule, how in (
        ("floor", _floor, "by its maximum's exponent, as MX 1.0 recommends"),
        ("ceil", _ceil, "by its maximum rounded up to a power of two"),
        ("rceil", _rceil, "by its maximum over the largest element, rounded up"),
        ("even", _even, "by its maximum rounded to the element's precision"),
    )
)
MISTAKEN_RULE = replace(
    SCALE_RULES[0],
    name="floor of the maximum over the largest element",
    recipe=ScaleRecipe(_floor_of_quotient),
)
"""A common misreading of `floor`. It is no operation: diagnosis and the audit look for it."""

QUANTIZE = _Elements(
    name="mx.quantize",
    summary="a block of 32 and its scale to clamped MX elements",
    sources=WIDE_SIDES,
    targets=MX_FORMATS,
    scale_use=ScaleUse.DIVIDE,
    size=BLOCK_SIZE,
    recipe=_convert,
    has_scale=True,
)
DEQUANTIZE = replace(
    QUANTIZE,
    name="mx.dequantize",
    summary="32 MX elements and their scale to f16, bf16 or f32",
    sources=MX_FORMATS,
    targets=WIDE_SIDES,
    scale_use=ScaleUse.MULTIPLY,
)
QUANTISERS = tuple(
    Quantiser(
        name=rule.name.replace("scale", "encode"),
        summary=f"a block of 32 to its scale by {rule.name}, and its elements",
        sources=WIDE_SIDES,
        targets=MX_FORMATS,
        chooses=rule,
        converts=QUANTIZE,
    )
    for rule in SCALE_RULES
)
MX = (*SCALE_RULES, QUANTIZE, DEQUANTIZE, *QUANTISERS)
