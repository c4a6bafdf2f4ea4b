"""The matrix's rows for blocks and PTX pairs. Each is shown only if some column has it."""

import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from fpconform.audit.notation import shown
from fpconform.audit.questions import Question
from fpconform.audit.rows import Topic
from fpconform.families.blocks import mx, nvfp4
from fpconform.families.ptx import operations as ptx
from fpconform.harness.arrays import Bits
from fpconform.model.decimals import float_value
from fpconform.model.formats import F4E2M1FN, F8E4M3FN, F8E8M0FNU, F32, Format
from fpconform.model.grid import UNIT_SCALE

_ONE = F32.bias << F32.mantissa_bits


def block_topics(narrow: Format) -> list[Topic]:
    if narrow not in mx.MX_FORMATS:
        return []
    found = [*_mx(narrow), *_ptx(narrow), *(_nvfp4() if narrow == F4E2M1FN else ())]
    return [replace(topic, optional=True) for topic in found]


def _topic(name: str, question: Question, first: int, size: int, **others: Bits) -> Topic:
    """A row of `x` that is `first` in every place."""
    x = np.full((1, size), first, question.source.dtype)
    return Topic(name, question, {"x": x, **others}, shown(question.source, first))


def _bits(value: float) -> int:
    return int(np.float32(value).view(np.uint32))


def _scale(code: int) -> Bits:
    return np.array([code], np.uint8)


def _mx(narrow: Format) -> Iterator[Topic]:
    for rule in mx.SCALE_RULES:
        yield Topic(f"scale rule, {rule.name.rpartition('.')[2]}", Question(rule, F32, narrow))
    floor = Question(mx.SCALE_RULES[0], F32, narrow)
    for name, value in (("zero", 0.0), ("NaN", math.nan), ("Inf", math.inf)):
        yield _topic(f"{name} block's scale", floor, _bits(value), mx.BLOCK_SIZE)
    over = _bits(2 * float_value(narrow, narrow.largest))
    quantize, dequantize = Question(mx.QUANTIZE, F32, narrow), Question(mx.DEQUANTIZE, narrow, F32)
    yield _topic("block overflow", quantize, over, mx.BLOCK_SIZE, scale=_scale(UNIT_SCALE))
    for code in (0, F8E8M0FNU.canonical_nan):
        name = f"block times scale {code}"
        yield _topic(name, dequantize, narrow.largest, mx.BLOCK_SIZE, scale=_scale(code))


def _nvfp4() -> Iterator[Topic]:
    scale = Question(nvfp4.SCALE, F32, F4E2M1FN, scale_format=F8E4M3FN)
    one = np.array([_ONE], np.uint32)
    for name, value in (("zero", 0.0), ("huge", 1e9), ("NaN", math.nan)):
        title = f"{name} NVFP4 block's scale"
        yield _topic(title, scale, _bits(value), nvfp4.BLOCK_SIZE, tensor_scale=one)


def _ptx(narrow: Format) -> Iterator[Topic]:
    for name, operation, value in (
        ("PTX -Inf", ptx.CVT, -math.inf),
        ("PTX NaN in", ptx.CVT, math.nan),
        ("PTX relu", ptx.CVT_RELU, -1.0),
    ):
        yield _topic(name, Question(operation, F32, narrow), _bits(value), ptx.PAIR)
