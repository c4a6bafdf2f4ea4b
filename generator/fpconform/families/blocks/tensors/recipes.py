"""The recipes, and the operations that they give."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from fpconform.families.blocks import mx, nvfp4
from fpconform.families.blocks.block import WIDE_SIDES, Block
from fpconform.families.blocks.quantiser import Quantiser
from fpconform.families.blocks.switches import FP8_FORMATS
from fpconform.families.blocks.tensors.fp8 import Fp8
from fpconform.families.blocks.tensors.operations import (
    Dequantize,
    Quantize,
    Recipe,
    TensorOperation,
    with_open_blocks,
)
from fpconform.families.blocks.tensors.tiling import TILE, WHOLE, Tiling
from fpconform.harness.answers import Expected, Match
from fpconform.harness.arrays import Bits, Operands
from fpconform.model.cases import Case
from fpconform.model.formats import F32, Format


@dataclass(frozen=True)
class Blockwise(Recipe):
    """The recipe of a pair of block operations."""

    quantiser: Quantiser
    dequantiser: Block

    @property
    def has_tensor_scale(self) -> bool:
        return self.dequantiser.has_tensor_scale

    def row_case(self, case: Case) -> Case:
        operation = self.dequantiser if case.source.is_narrow else self.quantiser
        return replace(case, operation=operation)

    def scales(self, case: Case, maxima: Bits, **tensor_scale: Bits) -> Expected:
        chooser = self.quantiser.scale_case(case)
        return self.quantiser.chooses.recipe(chooser, maxima, **tensor_scale)

    def codes(self, case: Case, operands: Operands, scales: Expected) -> Expected:
        codes = self.quantiser.under(case, operands, scales)
        is_open = scales.match == Match.WITHIN.value
        return with_open_blocks(codes, case.source, operands["x"], scales, is_open)

    def values(self, case: Case, operands: Operands) -> Expected:
        return self.row_case(case).evaluate(operands)


def _quantize(
    name: str, how: str, recipe: Recipe, tiling: Tiling, elements: tuple[Format, ...], scale: Format
) -> Quantize:
    return Quantize(
        name=f"tensor.quantize.{name}",
        summary=f"a matrix to {how}",
        sources=WIDE_SIDES,
        targets=elements,
        scale_formats=(scale,),
        tiling=tiling,
        recipe=recipe,
    )


def _of_blocks(name: str, how: str, quantiser: Quantiser, dequantiser: Block) -> Quantize:
    recipe, tiling = Blockwise(quantiser, dequantiser), Tiling(1, dequantiser.size)
    return _quantize(name, how, recipe, tiling, quantiser.targets, quantiser.scale_formats[0])


def _inverse(quantize: Quantize, name: str, how: str) -> Dequantize:
    return Dequantize(
        name=f"tensor.dequantize.{name}",
        summary=f"a matrix of {how}, to f16, bf16 or f32",
        sources=quantize.targets,
        targets=WIDE_SIDES,
        scale_formats=quantize.scale_formats,
        tiling=quantize.tiling,
        recipe=quantize.recipe,
    )


def _operations() -> Iterator[TensorOperation]:
    how = "MX elements with an E8M0 scale for each 32"
    by_rule = []
    for quantiser in mx.QUANTISERS:
        name, rule = quantiser.name.replace(".encode", ""), quantiser.chooses.name
        by_rule.append(_of_blocks(name, f"{how}, by {rule}", quantiser, mx.DEQUANTIZE))
    yield from (*by_rule, _inverse(by_rule[0], "mx", how))

    how = "E2M1 elements with an E4M3 scale for each 16, under a tensor scale"
    quantize = _of_blocks("nvfp4", how, nvfp4.ENCODE, nvfp4.DEQUANTIZE_BY_RECIPROCAL)
    yield from (quantize, _inverse(quantize, "nvfp4", how))

    for name, tiling, extent in (
        ("fp8.tensor", WHOLE, "in all"),
        ("fp8.row", Tiling(1, 0), "for each row"),
        ("fp8.1x128", Tiling(1, TILE), "for each 128 of a row"),
        ("fp8.128x128", Tiling(TILE, TILE), "for each tile of 128 by 128"),
    ):
        how = f"FP8 elements with one f32 scale {extent}"
        quantize = _quantize(name, how, Fp8(), tiling, FP8_FORMATS, F32)
        yield from (quantize, _inverse(quantize, name, how))


TENSOR_OPERATIONS = tuple(_operations())
