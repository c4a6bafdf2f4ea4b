"""Faults in choosing a block's scale."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from fpconform.diagnosis.hypothesis import Evidence, Hypothesis
from fpconform.families.blocks import nvfp4
from fpconform.families.blocks.block import Block
from fpconform.families.blocks.faults.fitting import mx_faults, nvfp4_divisor
from fpconform.families.blocks.faults.parts import last_rounding_faults
from fpconform.families.blocks.mx import MISTAKEN_RULE, SCALE_RULES, ScaleRecipe, by_quotient
from fpconform.harness.answers import Expected, Match
from fpconform.harness.arrays import Bits
from fpconform.model.conversion import rounded
from fpconform.model.decimals import f32_bits, float_value, floats
from fpconform.model.encode import nearest_bits
from fpconform.model.exact import FINITE, Exact
from fpconform.model.formats import BF16, F8E4M3FN, F8E8M0FNU, F16, Format

RULES = {rule.name.removeprefix("mx.scale."): rule for rule in (*SCALE_RULES, MISTAKEN_RULE)}
"""The scale rules that a backend may be found to follow, by name."""

_whole = partial(Hypothesis, moves_elements=True)
"""A hypothesis about the whole operation, not about one element's conversion."""


def _by_rule(rule: Block, seen: Evidence) -> Expected:
    return seen.evaluate(replace(seen.case, operation=rule))


def _negatives_ignored(seen: Evidence) -> Expected:
    x = seen.rows["x"]
    return seen.evaluate(x=np.where(x & seen.case.source.sign_mask, 0, x))


def _part_ignored(places: slice, seen: Evidence) -> Expected:
    x = seen.rows["x"].copy()
    x[:, places] = 0
    return seen.evaluate(x=x)


def _nans_ignored(seen: Evidence) -> Expected:
    x = seen.rows["x"]
    return seen.evaluate(x=np.where(seen.case.source.nans.holds(x), 0, x))


def _maximum_in_bf16(seen: Evidence) -> Expected:
    maximum = nearest_bits(rounded(seen.value, BF16), seen.case.source)
    return seen.evaluate(x=maximum[:, None])


def _quotient_rounded(wide: Format, seen: Evidence) -> Expected:
    exponent = by_quotient(seen.value, seen.case.target, wide, upward=True)
    codes = np.clip(exponent + F8E8M0FNU.bias, 0, F8E8M0FNU.largest)
    return seen.right_except(seen.value.kind == FINITE, codes)


def _tensor_scale_ignored(seen: Evidence) -> Expected:
    return seen.evaluate(tensor_scale=np.full_like(seen.rows["tensor_scale"], f32_bits(1)))


TENSOR_SCALE_IGNORED = _whole("tensor scale ignored", "", _tensor_scale_ignored)


def _exponent_wraps(recipe: ScaleRecipe, seen: Evidence) -> Expected:
    """Any large code fits, since kernels read a subnormal maximum's exponent in several ways."""
    code = recipe.rule(seen.value, seen.case.target) + F8E8M0FNU.bias
    wrapped = np.where(seen.got > F8E8M0FNU.bias, seen.got, code % (1 << F8E8M0FNU.bits))
    return seen.right_except((seen.value.kind == FINITE) & (code < 0), wrapped)


def _log2_in_f32(seen: Evidence) -> Expected:
    """Beside a power of two, log2 rounds to its exponent. Libraries may differ by an ulp."""
    element, maximum = seen.case.target, seen.value
    size = np.where(maximum.kind == FINITE, floats(maximum), 1)
    offset = F8E8M0FNU.bias - element.largest_exponent
    with np.errstate(all="ignore"):
        if seen.case.operation == RULES["rceil"]:
            size = (size / float_value(element, element.largest)).astype(np.float32).astype(float)
            offset = F8E8M0FNU.bias
        logarithm = np.log2(size)
        whole = np.rint(logarithm)
        near = abs(logarithm - whole) <= np.spacing(abs(whole).astype(np.float32))
        code: Bits = np.clip(whole + offset, 0, F8E8M0FNU.largest)
    rounds = (logarithm.astype(np.float32) == whole) | (near & (seen.got == code))
    return seen.right_except(rounds & (maximum.kind == FINITE), code)


def _nan_for_zeros(seen: Evidence) -> Expected:
    nan = seen.case.layout.result_format.canonical_nan
    any_nan = np.full_like(seen.right.match, Match.ANY_NAN)
    answers = Expected(np.full_like(seen.got, nan), any_nan, np.zeros_like(seen.got))
    return seen.right_except(seen.x == 0, answers)


def _scale_value(seen: Evidence) -> Exact:
    return nvfp4.scale_value(seen.case, **seen.operands)


def _unless_clamped(seen: Evidence, predicted: Expected) -> Expected:
    clamped = (seen.got == nvfp4.LEAST_SCALE_CODE) & (predicted.bits < nvfp4.LEAST_SCALE_CODE)
    return seen.right_except(~clamped, predicted)


def _subnormals_flushed(seen: Evidence) -> Expected:
    return seen.right_except(seen.right.bits < nvfp4.LEAST_SCALE_CODE, 0)


def scale_faults(operation: Block) -> Iterator[Hypothesis]:
    if isinstance(operation.recipe, ScaleRecipe):
        for name, rule in RULES.items():
            yield _whole("scale rule:", name, partial(_by_rule, rule))
        yield _whole("scale's exponent wraps", "", partial(_exponent_wraps, operation.recipe))
        if operation != RULES["even"]:
            yield _whole("log2 taken in f32", "", _log2_in_f32)
    yield _whole("the block's maximum ignores", "negative elements", _negatives_ignored)
    yield _whole("a block of zeros gets a NaN scale", "", _nan_for_zeros, least_results=1)
    yield _whole("NaN lost", "", _nans_ignored)
    for name, start in (("its last element", -1), ("its second half", operation.size // 2)):
        predict = partial(_part_ignored, slice(start, None))
        yield _whole("the block's maximum ignores", name, predict)
    if operation == RULES["rceil"]:
        for wide in (F16, BF16):
            kind = "the maximum over the largest element is rounded to"
            yield _whole(kind, wide.name, partial(_quotient_rounded, wide))
    if isinstance(operation.recipe, ScaleRecipe):
        yield from mx_faults(operation.recipe)
    if operation == nvfp4.SCALE:
        yield TENSOR_SCALE_IGNORED
        yield _whole("the block's maximum is rounded to", "bf16", _maximum_in_bf16)
        yield nvfp4_divisor()
        yield _whole("subnormal scales flushed", "", _subnormals_flushed)
        rounding = last_rounding_faults(F8E4M3FN, _scale_value, _unless_clamped)
        yield from (replace(fault, kind=f"in the scale: {fault.kind}") for fault in rounding)
