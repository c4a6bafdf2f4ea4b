"""Operations on blocks of elements that share a scale."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from fpconform.harness.answers import Expected, reshape
from fpconform.harness.arrays import Bits, Operands
from fpconform.model.cases import Case, LeftOut
from fpconform.model.conversion import Elements
from fpconform.model.converter import Converter
from fpconform.model.formats import BF16, F16, F32, Format
from fpconform.model.layout import Column, Layout
from fpconform.model.policy.choices import ScaleUse

WIDE_SIDES = (F16, BF16, F32)

_SHORT_ROW = 32


@dataclass(frozen=True, kw_only=True)
class BlockOperation(Converter):
    def elements(self, case: Case) -> Elements:
        """Only MX's elements are plain conversions under their scale. The rest are recipes."""
        return replace(super().elements(case), converts=self.scale_use is not ScaleUse.NONE)

    def left_out(self, case: Case) -> LeftOut:
        return LeftOut("more than one block in a row, and so any layout", "--op 'tensor.*'")


@dataclass(frozen=True, kw_only=True)
class Block(BlockOperation):
    size: int
    recipe: Callable[..., Expected]
    """From the case and one-dimensional operands, by name, to the answers."""

    reduces_to: Format | None = None
    """If set, a block has one result of this format, and the recipe's `x` is its maximum."""

    has_scale: bool = False
    has_tensor_scale: bool = False

    def layout(self, case: Case) -> Layout:
        operands = {"x": Column(case.source.bits, self.size)}
        if self.has_scale:
            operands["scale"] = Column(case.scale_format.bits)
        if self.has_tensor_scale:
            operands["tensor_scale"] = Column(F32.bits, format=F32)
        return Layout(operands, self.reduces_to or case.target, 1 if self.reduces_to else self.size)

    def evaluate(self, case: Case, operands: Operands) -> Expected:
        inputs = self.element_operands(case, operands)
        answer = self.recipe(case, **{name: values.ravel() for name, values in inputs.items()})
        return reshape(answer, inputs["x"].shape)

    def element_operands(self, case: Case, operands: Operands) -> Operands:
        if self.reduces_to:
            return {**operands, "x": largest_magnitude(case.source, operands["x"])}
        size = operands["x"].shape[1]  # A tensor's last block may be short.
        return {
            name: values if name == "x" else np.repeat(values[:, None], size, axis=1)
            for name, values in operands.items()
        }


def largest_magnitude(source: Format, blocks: Bits) -> Bits:
    # Magnitudes sort as their values do, with NaN above Inf.
    sizes, width = (blocks & source.magnitude_mask).ravel(), blocks.shape[1]
    while width % 2 == 0 and width <= _SHORT_ROW:  # numpy is slow to reduce short rows.
        sizes, width = np.maximum(sizes[0::2], sizes[1::2]), width // 2
    largest: Bits = sizes.reshape(len(blocks), width).max(axis=1)
    return largest
