"""The path that each element must take through the output of -convert-arith-to-amdgpu.

The pass cuts a vector into blocks that share a scale, a block into words and a word into pairs.
"""

import math
from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import NamedTuple

import numpy as np

from fpconform.families.amd.lit.checks import ANY_VALUE, CheckLine, CheckLines, any_of
from fpconform.harness.arrays import Rows
from fpconform.harness.words import WORD_BITS
from fpconform.mlir.loop import Shape
from fpconform.model.cases import Case
from fpconform.model.decimals import float_value
from fpconform.model.formats import F32, Format

Dimensions = tuple[int, ...]

# The old word of the first pair. Later pairs overwrite it, or it is cut off.
_ANY_WORD = "{{undef|%[^ ]+}}"


class _Vector(NamedTuple):
    name: str
    dimensions: Dimensions


def expected_flow(case: Case, shape: Shape) -> list[CheckLine]:
    flow = _Flow(case, shape)
    result = flow.scaled() if case.conversion.is_scaled else flow.unscaled()
    return flow.checks.returning(result)


def _block_length(shape: Shape) -> int:
    """How many neighbours in the last dimension always share a scale."""
    owners = _scale_numbers(shape)[-1].ravel()
    return math.gcd(shape.converted[-1], *(len(list(run)) for _, run in groupby(owners)))


def _scale_numbers(shape: Shape) -> list[Rows]:
    """The scale at each position: as given, after the broadcast, and after the cast."""
    dimensions = shape.lanes if shape.scales is None else shape.scales
    given = np.arange(math.prod(dimensions)).reshape(dimensions)
    spread = np.broadcast_to(given, shape.lanes)
    return [given, spread, spread.reshape(shape.converted)]


def _vector_type(dimensions: Dimensions, element: Format) -> str:
    return f"vector<{'x'.join(map(str, dimensions))}x{element.name}>"


def _spans(length: int, size: int) -> Iterator[tuple[int, int]]:
    """The start and the length of each span. The last may be shorter than `size`."""
    return ((start, min(size, length - start)) for start in range(0, length, size))


class _Flow:
    def __init__(self, case: Case, shape: Shape) -> None:
        self.case, self.shape, self.checks = case, shape, CheckLines()
        self.widens = case.conversion.widens
        self.per_word = WORD_BITS // min(case.source.bits, case.target.bits)

    def unscaled(self) -> str:
        (x,), lanes = self.checks.arguments("x"), self.shape.lanes
        if self.case.policy.clamp_truncf and not self.widens:
            x = self._clamp(x)
        if self.widens and not lanes:
            return self._extend(x, 0, 1)
        if not lanes:
            return self._element(self._truncate([x], _ANY_WORD, 0), [0])
        whole = _Vector(x, lanes)
        flat = self._extend_all(whole) if self.widens else self._truncate_all(whole)
        return self._cast(flat, lanes).name

    def scaled(self) -> str:
        (x, scales), lanes = self.checks.arguments("x", "scale"), self.shape.converted
        if self.case.scale_format != F32:
            scales = self._widen_scales(scales)
        if not lanes:
            alone = _Vector(self.checks.value("alone", f"vector.broadcast {x} :"), (1,))
            convert = self._scaled_extend if self.widens else self._scaled_truncate
            return self._element(convert(alone, 0, scales), [0])
        length, result = _block_length(self.shape), _Vector(ANY_VALUE, lanes)
        sizes = (*(1 for _ in lanes[1:]), length)
        for place in np.ndindex(lanes):
            if place[-1] % length == 0:
                block = self._slice("block", _Vector(x, lanes), place, sizes)
                block = self._scaled_block(self._cast(block, (length,)), self._scale(scales, place))
                result = self._insert(self._cast(block, sizes), result, place)
        return result.name

    def _clamp(self, x: str) -> str:
        source, target, value = self.case.source, self.case.target, self.checks.value
        largest, infinity = float_value(target, target.largest), source.largest + 1
        texts = {
            "high": f"{largest:e}",
            "low": f"{-largest:e}",
            "inf": f"0x{infinity:X}",
            "minus_inf": f"0x{infinity | source.sign_mask:X}",
        }
        literal = "dense<{}>" if self.shape.lanes else "{}"
        high, low, inf, minus_inf = (
            value(name, f"arith.constant {literal.format(text)} :", "-DAG")
            for name, text in texts.items()
        )
        is_inf = value("is_inf", f"arith.cmpf oeq, {x}, {inf} :")
        is_minus_inf = value("is_minus_inf", f"arith.cmpf oeq, {x}, {minus_inf} :")
        is_nan = value("is_nan", f"arith.cmpf uno, {x}, {x} :")
        infinite = value("infinite", f"arith.ori {is_inf}, {is_minus_inf} :")
        kept = value("kept", f"arith.ori {infinite}, {is_nan} :")
        raised = value("raised", f"arith.maximumf {x}, {low} :")
        lowered = value("lowered", f"arith.minimumf {raised}, {high} :")
        return value("clamped", f"arith.select {kept}, {x}, {lowered} :")

    def _extend_all(self, x: _Vector) -> _Vector:
        count = math.prod(x.dimensions)
        flat, result = self._cast(x, (count,)), _Vector(ANY_VALUE, (count,))
        for start, length in _spans(count, self.per_word):
            word = self._slice("word", flat, (start,), (length,))
            for first, size in _spans(length, 2):
                # The index of a pair counts pairs, and that of one element counts bytes.
                wide = self._extend(word.name, first // size, size)
                if size == 2:
                    result = self._insert(_Vector(wide, (2,)), result, (start + first,))
                else:
                    insert = f"vector.insert {wide}, {result.name} [{start + first}] :"
                    result = result._replace(name=self.checks.value("result", insert))
        return result

    def _extend(self, word: str, index: int, size: int) -> str:
        types = f"{{{{.+}}}} to {'vector<2xf32>' if size == 2 else 'f32'}"
        wide = self.checks.value("wide", f"amdgpu.ext_packed_fp8 {word}[{index}] : {types}")
        if self.case.target == F32:
            return wide
        return self.checks.value("half", f"arith.truncf {wide} :")

    def _truncate_all(self, x: _Vector) -> _Vector:
        places = list(np.ndindex(x.dimensions))
        result = _Vector(ANY_VALUE, (len(places),))
        for start, length in _spans(len(places), self.per_word):
            word = _ANY_WORD
            for first, size in _spans(length, 2):
                pair = places[start + first : start + first + size]
                elements = (self._element(x.name, place) for place in pair)
                word = self._truncate(elements, word, first // 2)
            result = self._insert(self._first(word, self.per_word, length), result, (start,))
        return result

    def _truncate(self, pair: Iterable[str], old: str, index: int) -> str:
        # `pair` is lazy, because the pass extends each element before it extracts the next.
        values = [self._as_f32(element) for element in pair]
        a, b = values if len(values) == 2 else (values[0], "undef")
        packed = f"amdgpu.packed_trunc_2xfp8 {a}, {b} into {old}[word {index}] :"
        return self.checks.value("word", packed)

    def _as_f32(self, value: str) -> str:
        if self.case.source == F32:
            return value
        return self.checks.value("wide", f"arith.extf {value} :")

    def _widen_scales(self, scales: str) -> str:
        shape = self.shape
        if shape.scales is not None:
            scales = self.checks.value("spread", f"vector.broadcast {scales} :")
            scales = self._cast(_Vector(scales, shape.lanes), shape.converted).name
        return self.checks.value("scales", f"arith.extf {scales} :")

    def _scale(self, scales: str, place: Dimensions) -> str:
        """An f32 scale may be taken from before its broadcast or its cast."""
        if self.case.scale_format != F32 or self.shape.scales is None:
            return self._element(scales, place, "scale")
        if not self.shape.scales:
            return scales
        given, spread, cast = _scale_numbers(self.shape)
        places = [
            (np.unravel_index(cast[place], given.shape), given.shape),
            (np.unravel_index(np.ravel_multi_index(place, cast.shape), spread.shape), spread.shape),
            (place, cast.shape),
        ]
        reads = [f"{list(map(int, at))} : f32 from {_vector_type(of, F32)}" for at, of in places]
        return self.checks.value("scale", f"vector.extract {ANY_VALUE}{any_of(*reads)}")

    def _scaled_block(self, block: _Vector, scale: str) -> _Vector:
        result = _Vector(ANY_VALUE, block.dimensions)
        for start, length in _spans(block.dimensions[0], self.per_word):
            if self.widens:
                word = self._slice("word", block, (start,), (length,))
                for first, size in _spans(length, 2):
                    pair = self._first(self._scaled_extend(word, first // 2, scale), 2, size)
                    result = self._insert(pair, result, (start + first,))
            else:
                old = _ANY_WORD
                for first, size in _spans(length, 2):
                    pair = self._slice("pair", block, (start + first,), (size,))
                    old = self._scaled_truncate(pair, first // 2, scale, old)
                result = self._insert(self._first(old, self.per_word, length), result, (start,))
        return result

    def _scaled_extend(self, word: _Vector, index: int, scale: str) -> str:
        types = f"{{{{.+}}}} to {_vector_type((2,), self.case.target)}"
        extend = f"amdgpu.scaled_ext_packed {word.name}[{index}], {scale} : {types}"
        return self.checks.value("pair", extend)

    def _scaled_truncate(self, pair: _Vector, index: int, scale: str, old: str = _ANY_WORD) -> str:
        packed = f"amdgpu.packed_scaled_trunc {pair.name} into {old}[{index}], {scale} :"
        return self.checks.value("word", packed)

    def _element(self, vector: str, place: Iterable[int], name: str = "element") -> str:
        return self.checks.value(name, f"vector.extract {vector}{list(place)} :")

    def _first(self, vector: str, length: int, wanted: int) -> _Vector:
        return self._slice("part", _Vector(vector, (length,)), (0,), (wanted,))

    # The pass folds each of the next three away where it would change nothing.
    # LLVM 22 prints a brace before the offsets, and LLVM 24 does not.

    def _slice(self, name: str, whole: _Vector, place: Dimensions, sizes: Dimensions) -> _Vector:
        if sizes == whole.dimensions:
            return whole
        where = f"{{{{.?}}}}offsets = {list(place)}, sizes = {list(sizes)}"
        cut = self.checks.value(name, f"vector.extract_strided_slice {whole.name} {where}")
        return _Vector(cut, sizes)

    def _insert(self, part: _Vector, whole: _Vector, place: Dimensions) -> _Vector:
        if part.dimensions == whole.dimensions:
            return part
        where = f"{{{{.?}}}}offsets = {list(place)}"
        insert = f"vector.insert_strided_slice {part.name}, {whole.name} {where}"
        return whole._replace(name=self.checks.value("result", insert))

    def _cast(self, vector: _Vector, dimensions: Dimensions) -> _Vector:
        if dimensions == vector.dimensions:
            return vector
        return _Vector(self.checks.value("cast", f"vector.shape_cast {vector.name} :"), dimensions)
