"""The audit's rows for blocks."""

import math
from collections.abc import Iterator

from fpconform.families import Edge
from fpconform.families.blocks import mx, nvfp4
from fpconform.families.blocks.faults.scales import RULES
from fpconform.model.cases import one_wave, plain_case
from fpconform.model.decimals import f32_bits, float_value
from fpconform.model.formats import F4E2M1FN, F8E8M0FNU, F32, MX_FORMATS, Format
from fpconform.model.grid import UNIT_SCALE

_MX = "OCP MX 1.0"
_TORCHAO = "torchao 0.18's recipe"


def block_edges(narrow: Format) -> Iterator[Edge]:
    if narrow in MX_FORMATS:
        yield from _mx(narrow)
    if narrow == F4E2M1FN:
        yield from _nvfp4()


def _mx(narrow: Format) -> Iterator[Edge]:
    floor = mx.SCALE_RULES[0]
    for name, rule in RULES.items():
        if rule in mx.SCALE_RULES:
            case = plain_case(rule, F32, narrow)
            citation = _MX if rule == floor else _TORCHAO
            yield Edge(f"scale rule, {name}", case, rules=RULES, source=citation)
    case = plain_case(floor, F32, narrow)
    for name, value in (("zero", 0.0), ("NaN", math.nan), ("Inf", math.inf)):
        yield Edge(f"{name} block's scale", case, one_wave(case, x=f32_bits(value)))
    case = plain_case(mx.QUANTIZE, F32, narrow)
    over = f32_bits(2 * float_value(narrow, narrow.largest))
    yield Edge("block overflow", case, one_wave(case, x=over, scale=UNIT_SCALE), source=_MX)
    case = plain_case(mx.DEQUANTIZE, narrow, F32)
    for scale in (0, F8E8M0FNU.canonical_nan):
        row = one_wave(case, x=narrow.largest, scale=scale)
        yield Edge(f"block times scale {scale}", case, row, source=_MX)


def _nvfp4() -> Iterator[Edge]:
    case = plain_case(nvfp4.SCALE, F32, F4E2M1FN)
    for name, value in (("zero", 0.0), ("huge", 1e9), ("NaN", math.nan)):
        row = one_wave(case, x=f32_bits(value), tensor_scale=f32_bits(1))
        yield Edge(f"{name} NVFP4 block's scale", case, row)
